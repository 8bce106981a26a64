# Phrases for what one track does or is, where no library event says it. states.py has the rules.
# The syntax and the shorthands are those of actions.yaml.
#
#   caption_states  the library's action that a caption states with these words
#   stands_in       when that action is also the meaning of a query that says nothing else:
#                   always, or without_map

shorthand:
  travel: $go | walk | cycle | pedal
  way: "[down | along | up | on] [~<thing>] (road | street | roadway | ~highway | ~freeway | ~motorway)"
  pace: "[rate of] ($speed | speeds | rate)"

actions:
  stationary:
    caption_states: stopped
    phrases:
      - "[stay | remain | sit] (stationary | static | parked) | parks | abandoned"
      - (not | never) [ever] moved [at all] | never move
  active:
    phrases: [active]
  moving:
    phrases:
      - $travel | pass before(between) | come before(from [<ego>] (left | right)) | emerge | in motion | underway | =mobile | strolling
  forward:
    caption_states: steady_driving
    stands_in: always
    phrases:
      - $go [on] (forward | forwards | along !before(<object> | <place>) | ahead !before(of) | onward) [$way]
      - $go !before(on) $way
  straight:
    caption_states: steady_driving
    phrases:
      - ($travel | keep) straight [ahead | on | forward] !before(toward | towards | at <object>)
      - straight before(through | across)
  keeping_lane:
    phrases: ["(follow | keep [to | in] | (stay | remain) in | maintain) [own | same] lane !before(as) | lane keeping"]
  crawling:
    phrases:
      - (crawl | creep | inch | edge) [forward | along | ahead !before(of)]
      - "[$travel] [at] (crawl | crawling | creeping | walking | very (low | slow)) $pace"
      - "[$travel] very (slowly | slow) | very slowly $travel | barely move | $travel at crawl"
  slow:
    phrases:
      - "[$travel] [at] (low | slow | reduced) [magnitude] $pace"
      - "!after(accelerate | brake | decelerate) slowly !before(accelerate | brake | decelerate)"
      - =slow [moving] | $travel (slowly | =slow)
  fast:
    phrases:
      - "[$travel] [at] (high | fast | great | highway | excessive) [magnitude] $pace | at =speed"
      - $travel (=fast | quickly | rapidly | speedily) | (=fast | quickly | rapidly) $travel
      - =fast before(<object>) | speeding | speeds
  running:
    phrases:
      - (run | jog | sprint) !before(<thing> | <object>) | (running | jogging) before(<mention>)
  hard_acceleration:
    caption_states: accelerating
    phrases:
      - ($hard | high) (accelerate | acceleration | speed up) | (accelerate | speed up) $hard
  lateral_acceleration:
    phrases:
      - "[experience | undergo] [high | strong | significant | large] (lateral | sideways) acceleration"
      - accelerate (laterally | sideways)
  crossing:
    caption_states: crossing_path
    stands_in: without_map
    phrases:
      - "!after(<ego>) (cross | [cut | $walk | $go] across) (road | street | roadway) | =crossing traffic"
      - "!after(<ego>) (cross | ($walk | cut) across) !before(<place> | traffic | over | into | ~<thing> (line | bridge))"
  about_to_cross:
    phrases:
      - (wait | about | prepare | ready | stand waiting) to cross [road | street]
  jaywalking:
    phrases:
      - jaywalk | jay walk | illegally cross [road | street] | cross [road | street] (illegally | mid block | midblock)
  wrong_way:
    phrases:
      - "[$travel | face] [in | on] wrong (way | direction | side [of road]) | retrograde"
      - "[$travel] against ([flow of] traffic [flow] | flow)"
  unattended:
    phrases: ["unattended | unaccompanied | unsupervised | stray | off leash | riderless | loose"]
  lane_splitting:
    phrases: [lane split | split lane | filter through traffic]
  on_road:
    phrases: ['(in | on) before(^a | ^any) lane | block (before(^a | ^the) lane | traffic)']
  alone:
    phrases: [alone | lone | isolated | solitary | single before(<object>)]
  in_traffic:
    phrases:
      - in [heavy | dense | congested] traffic [jam] | in (congestion | queue) | on congested road
  dense:
    phrases: [(heavy | dense | congested) before(traffic)]
  abrupt:
    phrases: [$hard before(lane change | (change | switch) lane | merge | cut) | after(lane) $hard]
  off_road:
    phrases: [off road | offroad]
  closest:
    phrases: [(closest | nearest) before(<object>) !before(<object> to !before(<ego>)) | (closest | nearest) to <ego>]
    implied: [<object> to <ego>]
  plain:  # These add nothing to the class.
    phrases: ["(another | other | both | different | visible | separate) before(<object>) | at same time | simultaneously"]
  each_other:
    phrases: [each other | one another]

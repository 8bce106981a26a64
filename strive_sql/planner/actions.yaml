# The phrases for the library's events. The syntax of patterns is in patterns.py; articles and forms of
# "be" are invisible to them. The longest phrase wins; on a tie, the earliest, then the first listed.
#
#   events         the library events; by default, the action's name
#   by_side        the event to use instead when the query gives a side
#   by_ego         for an action between two parties: the event when it is the ego that acts
#   default_class  who is meant when the query names nobody; by default, vehicle
#   any_pair       among other conditions, an unnamed second party is any vehicle, not the ego
#   includes       actions that a caption states too, if their words are inside this one's
#   phrases        patterns that name the action
#   side           patterns elsewhere in the clause that give its side, or its `opposite_side`
#   implied        patterns elsewhere in the clause that the rule covers, or that name a party
#   examples       texts for the embedding fallback

shorthand:
  side: (left | right) [or [to] (left | right)] [hand]
  # Before a verb, a side may only say where its subject is: "the car on the left turns".
  side_first: "!after(on | in | from | to | at | <ego>) $side"
  side_last: $side !before(after | before | behind | away | next)
  into: into | in to | to | onto | in
  toward: to | toward | towards | into | onto
  ahead: "[!after(turn | lane) right | directly] (in front | ahead | infront)"
  ahead_of: $ahead of <object>
  their_lane: <object> [own | current | driving | travel] (lane | path | way) | (lane | path) of <object>
  shift: >-
    move | merge | change | switch | shift | pull | swerve | veer | drift | slide | slip | squeeze
    | dart | dive | jump | swing | steer | edge | ease | nose | sneak | barge | push | weave | cut
    | wedge | swoop | slot | duck | hop | nip | creep | wander | stray | tuck | muscle | lunge | inch
    | force | shove | sidle | scoot | transition | zip | force way | filter | dip | angle | nudge
  go: >-
    go | drive | move | travel | head | proceed | continue | roll | ride | cruise | carry on | advance
    | navigate | maneuver | manoeuvre
  walk: walk | step | dart | dash | jump | wander | stroll | rush | bolt | cycle
  hard: >-
    hard | harsh | harshly | heavy | heavily | sudden | suddenly | abrupt | abruptly | sharp
    | sharply | emergency | panic | aggressive | aggressively | violent | violently | strong
    | strongly | rapid | rapidly | severe | severely | forceful | forcefully | hastily | quick
    | quickly | intense | extreme | drastic | drastically | urgent | urgently | firmly | fast
  brake: brake | decelerate | deceleration | decel | breaking | breaks
  pedal: gas [pedal] | accelerator [pedal] | throttle
  halt: "[complete | full | dead | total] (=stop | =halt | standstill | stand still | =rest)"
  speed: =speed | pace | velocity | momentum
  steady: steady | constant | consistent | even | uniform | stable | same | fixed | unchanging | unvarying | regular
  sharp: sharp | tight | hairpin | hard | abrupt | sharply | tightly | abruptly
  almost: almost | nearly | close to | about to | all but
  hit: >-
    hit | strike | collide | crash | clip | ram | bump | smash | slam | plow | plough | sideswipe
    | side swipe | rear end | rearend | t bone | tbone | run (over | into | down) | knock [over | down]
  crash: collision | crash | accident | impact | wreck
  road: road | street | roadway | crosswalk | intersection | junction | highway
  close: close | closely | near | tight | tightly
  fixture: wall | tree | pole | post | fence | curb | kerb | building | median | divider | lamppost
  # Where the path names the event, any verb will do: "lumbers past us". The verb stays left over.
  verb: "!after(<thing>) ~<thing>"
  which_lane: >-
    another | other | next | adjacent | neighboring | neighbouring | different | new

# Details that any action may have.
details:
  - (by | of | from) <subject>
  - start | begin | initiate | continue | keep | proceed before(to) | in process of | actively

actions:
  near_miss:
    by_ego: near_miss
    default_class: road_user
    phrases:
      - near (miss | $crash | hit) | nearmiss | close (call | shave | encounter) | narrow (escape | miss)
      - $almost [get] ($hit | $crash) !before(brake | $pedal)
      - $almost (cause | make) ($crash | contact) | $almost run <object> (over | down)
      - (narrowly | barely | only) (miss | avoid | dodge | escape | clear) [$crash | $hit]
      - (avoid | avert | escape | prevent) ($crash | $hit) | $crash (avoided | averted)
      - miss <object> [by (inches | centimeters | centimetres | hair | whisker)]
      - (come | get | pass) (dangerously | perilously) close | (come within | within) inches
      - (low | short | small | critical) (ttc | time to collision)
    implied:
      - "!after(<mention>) (with | into | to | of | involving) <object>"
      - between <subject> and <object>
      - narrowly | barely | only | come
    examples: [almost crashes, nearly collides, narrowly escapes a crash, barely misses, a hair's breadth from disaster, scary near accident]

  collision:
    by_ego: collision
    default_class: any
    phrases:
      - $crash | collide | fender bender | pileup | pile up | make contact | smashup
      - rear end [$crash] | rearend | t bone [$crash] | tbone | sideswipe | side swipe | ram
      - (hit | strike | clip | bump | scrape | graze | smash | dent) (<object> | before($fixture | by))
      - (hit | struck) !before(<thing> | on | to | <number>)
      - ($hit | run | bang | smack | barrel | plunge | career) into [(back | rear | side) of] (<object> | before($fixture))
      - (~back [up] | ~reverse | ~skid | drive) into [(back | rear | side) of] (<object> !before(lane | path | way) | before($fixture))
      - (run | knock | mow) (over | down) (<object> | before(by)) | (run | knock) <object> (over | down | off)
      - after(get) (run | knock) (over | down)
    implied:
      - "!after(<mention>) (with | into | against | involving) <object>"
      - between <subject> and <object>
      - into
    examples: [crashes, collides, smashes into, traffic accident, wrecked in a crash, makes impact]

  cut_out:
    by_ego: being_left_behind
    phrases:
      - cut out | cutout
      - (leave | left | exit | vacate | depart [from] | clear | abandon | quit) $their_lane
      - ($shift | $go | get | turn | peel) [lane] ... (out of | out from | away from | off) $their_lane
      - (change | switch) lane from $their_lane | (out of | away from) $their_lane
      - after(<mention>) <object> follow ($shift [out | over] [(to | into) $which_lane] | leave) [lane]
      - ($shift | get) (out | away) from $ahead_of
      - $ahead [of <object>] ((leave | exit | vacate) lane | $shift out [of lane])
    implied: ["(of | from) $their_lane", "[from] $ahead_of", $ahead, of lane, lead | leading]
    examples: [leaves our lane, moves out of our lane, gets out of the way ahead]

  cut_in:
    by_side: {left: cut_in_from_left, right: cut_in_from_right}
    by_ego: being_cut_off
    phrases:
      - "[$side [side]] (cut in !before(front) | cutin)"
      - cut off | cutoff | cut <object> (off | up) | after(get) cut up
      - ($shift | come | get | cross) [lane] ... (into | in to | onto | to) $their_lane
      - (drive | ride | go) ... into $their_lane | $shift in $their_lane
      - (enter | join | invade | take | steal | (encroach | intrude | infringe) [on | upon | into]) $their_lane
      - (lane change | merge) by <subject> ($into $their_lane | $ahead_of)
      - (lane change | merge) ... $into $their_lane | !after(turn | left | right) into $their_lane
      - (appear | emerge | pop up | show up | end up) (in $their_lane | $ahead_of)
      - (cut | pull | dart | jump | squeeze) [in] $ahead_of
      - >-
        !before(=moving $ahead | (change | switch) lane [left | right] $ahead) ($shift | get) [lane]
        [in | over | out | back | into (lane | gap | space | spot)] [~left | ~right] $ahead_of
      - (cut | merge | squeeze | barge | dart | pull | swerve | slip | jump) [in | out] $ahead
      - (squeeze | barge | wedge | butt | muscle | push | force way | swoop | sneak | nose) in !before(<thing>)
      - "!after(<ego>) (merge [in] | $shift in) from [<ego>] $side [side | lane] !before([lane] $toward)"
      - cut into (lane | traffic | gap) | lane (intrusion | incursion | encroachment)
    side: ["(from | on) [<ego>] $side [side | lane]", "after(<mention>) (in | to) [<ego>] $side [side | lane]"]
    implied: ["[$into] $their_lane", $ahead_of, $ahead, on <object>, "from $which_lane lane"]
    examples: [cuts in, merges into our lane, forces its way in front, butts into the gap ahead, intrudes into the lane]

  overtaking:
    by_ego: being_overtaken
    any_pair: true
    phrases:
      - overtake | undertake | over take | outrun | outpace | leapfrog
      - pass <object> | (=pass | passes | passing) by (<object> | !before(<thing>))
      - "!after(<thing>) pass !before(<thing> | through | under | over | between | by <thing> | $ahead)"
      - passed before(by <subject> | on $side)
      - >-
        ($go | speed | zoom | fly | blow | race | whiz | whizz | zip | shoot | get | pull | rush | roar
        | blast | sail | tear | sweep | accelerate | slip | squeeze | come | breeze | streak | flash)
        [right] (past | by) (<object> | !before(<thing>))
      - $walk past !before(<thing> | <place>) | !after(stop | park | wait | stand) past <object> | ($go | get | pull) (around | round) <object> | (pull | surge | speed) ahead of <object>
    side: ["(on | from | to) [<ego>] $side [side] | on both side"]
    examples: [overtakes, passes by at speed, zooms past, gets past a slower one]

  tailgating:
    by_ego: being_tailgated
    any_pair: true
    phrases:
      - tailgate | tail gate | tailgater | tail <object>
      - (follow | trail) [<object>] [way | far | much] ([too] $close | at (short | close | unsafe | small) (distance | range | gap))
      - $close (follow | trail) | too $close behind
      - ($go | stay | sit | stick | follow | keep) [way | far | much] [too] $close behind
      - ($go | stay | sit | stick) [way | far | much] too close !before(to <thing>)
      - (ride | hug | on | glued to | stuck to | [right] up | sit on | right on) <object> [rear | back] (bumper | tail)
      - (ride | hug | glued to | sit on) [rear | back] (bumper | tail) [of <object>]
      - (short | unsafe | insufficient | small | low | tiny | little) (headway | time gap | following (distance | gap))
      - not (keep | leave | maintain) [safe | enough] [following] (distance | gap | room | space)
      - breathe down <object> neck
    implied: ["(behind | to | from) <object>", $close, too, $ahead, behind]
    examples: [follows too closely, tailgates, sits on the bumper, leaves no following distance]

  oncoming:
    by_ego: oncoming
    phrases:
      - oncoming | on coming | opposing before(<object>) | incoming
      - ((come | approach | pass [<object>]) [in | from] | from) (opposite | opposing | other) (direction | way)
      - from (opposite | opposing) (lane | side | carriageway) | (come | head) <ego> way | meet
      - (approach | come) [<object>] head on
    implied: ["(toward | towards | to) <object>", come, "(in | on) opposite lane"]
    examples: [comes from the opposite direction, oncoming traffic, travels the other way]

  crossing_path:
    by_ego: crossing_path
    default_class: road_user
    phrases:
      - (cross | intersect | (cut | $walk | $go | pass) across) ($their_lane | $ahead_of | path [with <object>])
      - (cross | (cut | $walk | $go) across) [road | street | roadway] $ahead [of <object>]
      - cross !before(traffic) [(path | way) of] <object> | crossed before(by | in front) | cross (path | way) | across path
      - (dart | dash | jump | step | bolt | run !before(ahead) | ($walk | run) out) $ahead [of <object>]
      - ($walk | run) [out] into $their_lane
      - pass $ahead_of | across ($their_lane | $ahead_of)
    implied: [$ahead_of, $ahead, $their_lane]
    examples: [crosses our path, traverses the road ahead]

  closing_in:
    by_ego: being_approached
    phrases:
      - (=close | closes | closing | closed) in !before(front) | closing (speed | fast | quickly | rapidly)
      - close (gap | distance) | (closing | closes | gain | bear down | creep up | sneak up) on <object>
      - catch up | catch <object> up | (get | draw | come | move | creep | edge | inch) (closer | nearer)
      - (get | draw | come) (close | near) (to <object> | !before(<thing> | to))
      - (come | run | roll | race | rush | speed) up [fast] (on | behind | to) <object>
      - (gap | distance) [(to | with) <object>] [keep] (shrink | decrease | narrow | close) | (shrinking | decreasing | narrowing) (gap | distance)
    implied: ["(on | to | with) <object>", fast | quickly | rapidly]
    examples: [closes in, cuts the distance, comes up fast, gets closer and closer, catches up, the gap shrinks, approaches rapidly]

  loss_of_control:
    phrases:
      - (lose | loss [of]) [<mention>] (control | traction | grip) | (control | traction) (loss | lost)
      - "[$go | spin | skid | slide | careen | veer | swerve] out of control | uncontrolled | uncontrollably"
      - spin [out | around | off] | spinout | skid [out] | fishtail | fish tail | hydroplane | aquaplane
      - (not | =cannot | unable to) (control | keep control [of]) [<subject>] | into spin
      - oversteer | understeer | jackknife | careen | tailspin | wipe out
      - slide (sideways | out !before(of) | around | off | across | before(on))
    examples: [rolls over, flips onto its roof, loses control, skids and spins, slides uncontrollably, wheels lose grip]

  u_turn:
    phrases:
      - u turn | uturn | u ey | uey | u ie | three point turn | about face | about turn
      - (turn | swing | loop) [<mention>] [back] (around | round) !before(corner | bend | curve | <mention>)
      - turnaround | double back | turn back | reverse (direction | course)
      - (180 | one eighty) [degree] [turn] !before(<number>) | turn 180 [degree]
    implied: [pull | hang | take | flip | "(go | head) back"]
    examples: [makes a u-turn, turns around, goes back the way it came]

  lane_change:
    events: [lane_change_left, lane_change_right]
    by_side: {left: lane_change_left, right: lane_change_right}
    phrases:
      - ($side_first | !after(left | right)) (lane (change | switch | shift | swap | merge) | lanechange) [[to] $side]
      - "[after(<ego>) $side] lane (=change | transition) !before(lane | to | $side)"
      - (change | switch | swap | shift | move | hop | jump | cross) [of | over] [one | <ego>] lane [over] [$side_last]
      - (change | switch | swap | shift | move | cross) [over | across] ~<number> lane [over] [$side_last]
      - ($shift | get | go | cross | drive) ... (into | to | onto) ... $side lane
      - ($shift | get | go | cross) [back | over] (into | to | onto) ($which_lane lane | [~<thing>] lane)
      - $shift [lane] before([back | over] $into <lane>)
      - (enter | take | join) ($side lane | $which_lane lane)
      - (merge | move | shift | change | switch | scoot | slide) [over] [one lane] [to | toward | towards] $side [lane] !before(side | turn | of)
      - (move | switch | change | shift | go) from (~<thing> | ~left | ~right | one) lane (to | into) [$which_lane | $side | ~<thing>] [lane]
      - (into | onto) ($side | $which_lane) lane | (over | across) one lane
      - merge | move over | (=leave | leaves | leaving | exit | depart [from] | $shift out of) [own | current | <ego>] lane
    side: ["!after(<mention> | next) [over] $toward [<ego>] $side [lane | side] | after(lane) on [<ego>] $side"]
    opposite_side: ["!after(<mention>) from $side [lane]"]
    implied: ["$toward $which_lane lane", over, into traffic]
    examples: [changes lanes, moves to another lane, switches lane, goes over one lane]

  turn:
    events: [turn_left, turn_right]
    by_side: {left: turn_left, right: turn_right}
    phrases:
      - (turn | corner) [off] [to | toward | towards] $side !before(lane | side)
      - "($side_first (turn | turner) | $side =turn) !before([to] $side)"
      - (take | make | hang | hook | swing | pull) !before($sharp) [~<thing> | ~next | ~<number> | ~first] $side (turn | !before(<thing>))
      - ~(unprotected | protected) $side !before(<thing>)
      - (go | head | steer | bear | swing) [to] $side !before(of | lane | side | past | by | behind | through | $ahead | into <object>)
      - after(sharp | tight | hard) $side !before(lane | side | <thing>)
      - turn !before(green | red | yellow | amber | out | up | down <number> | of) | (take | round) corner | cornering
      - (go | come | drive) (around | round) corner
    side: ["!after(<mention> | next) (to | toward | towards) [<ego>] $side !before(lane | side)"]
    implied: [take | complete, corner]
    examples: [makes a turn, turns at the junction, turns into a side street]

  sharp_turn:
    includes: [turn]
    phrases:
      - ($sharp | sudden | aggressive | fast) (turn | corner | bend | curve) | hairpin [turn | bend]
      - (sharp | tight | hard) before($side) | after(left | right) sharply | sharply before([to] $side)
      - (turn | corner) ($sharp | aggressively | fast) | (take | round) (corner | turn | bend) ($sharp | fast | aggressively)
      - (whip | tear | fly) (around | round) (corner | bend)
    implied: [take | round | very | negotiate]
    examples: [turns sharply, takes a tight corner, hairpin bend]

  swerving:
    phrases:
      - swerve | weave [in and out [of (lane | traffic)]] | zigzag | zig zag | veer | wobble | slalom | jink | sway | snake | meander
      - evasive [action | steering | maneuver | manoeuvre | move] | dodge | evade
      - (jerk | yank | wrench) [steering] wheel | (erratic | sudden | abrupt) steering | (steer | drive) erratically | erratic driving
      - "[$go | drift | swing | wander] ([from] side to side | all over (road | lane | place))"
      - (drift | wander | swing) (back and forth | left and right)
    implied: [take, "[from] side to side | back and forth | left and right", sudden | suddenly | sharply | abruptly, around !before(<object>) | all over road]
    examples: [swerves, weaves from side to side, sudden evasive steering, snakes along the road]

  hard_braking:
    includes: [slowing, coming_to_stop]
    phrases:
      - $hard ($brake | stop | halt | slowdown | slows | slowing | slow down) [down]
      - ($brake | stop | halt | slow [down]) ($hard | all of sudden | out of nowhere)
      - (slam | stomp | stamp | jam | stand | jump | mash | smash | hammer | pound) [$hard] [on] (brake | break | anchors) [pedal]
      - hit (brake | breaks) [$hard] | (apply | press | step on | use | on) brake $hard
      - (screech | skid | squeal | lurch | jerk | slam) to $halt | (come | brake) to ($hard | screeching) $halt
      - brake check | lock [up] (brake | wheels) | stop (dead | short) | aeb | drop anchor | brake (slam | slammed)
    implied: [$hard | very | really, to $halt, come to | apply]
    examples: [brakes hard, stops with a jolt, tyres screech, slams on the brakes, emergency stop, sudden violent deceleration]

  pulling_away:
    includes: [accelerating]
    phrases:
      - (pull | move | drive | set | take | start) off !before(<thing> | to) | (pull | drive | move) away | pull out !before(of (<object> | lane) | to)
      - (start | begin | resume) [to] (move | drive | roll | go) [forward | off | again] !before($toward | $side | backward | backwards | back | over | past | across)
      - (start | accelerate | move | launch | go | (pull | drive | move | set | take | start) (away | off | out) | speed up) ... from ($halt | stationary | stopped [position] | zero) !before(<mention>)
      - get (going | moving | underway | under way) | standing start | launch | depart !before(lane) | moves again
      - (start | go | proceed | accelerate | leave) before(from (<thing> | red | traffic))
      - start (up | again | forward) | (=leave | leaves | leaving) (curb | kerb) | (pull | drive | move) (away | out) from (curb | kerb)
    implied: [from ($halt | stationary), again, "after (stop | waiting)"]
    examples: [pulls away from a stop, starts moving, sets off, gets rolling again]

  coming_to_stop:
    includes: [slowing]
    phrases:
      - (come | slow | $brake | roll | draw | pull | grind | coast | ease | glide | creep | crawl | get) [down | up] to ($halt | ~<thing> $halt)
      - $verb to $halt
      - bring [<mention>] to $halt | (slow | $brake) [down] (and | until) (stop | halt | come to $halt)
      - (=stop | stops | stopping | =halt | halts | halting) [moving] | (complete | full) stop | cease (moving | to move)
      - (pull | draw) up !before(on) | pull ~over (and stop | !before(... $side))
    implied: [completely | fully]
    examples: [comes to a stop, slows to a halt, ceases to move, stops, ends up at rest, pauses]

  stopped:
    phrases:
      - stopped | halted | motionless | immobile | unmoving | idle | ~stalled | queued | queuing | queueing
      - (stand | sit | stay | remain | hold | keep) (still | stopped | motionless | idle | put | in place)
      - "[stand | sit | stay | remain | wait] at $halt !before(<thing>) | standstill | zero $speed"
      - (not | non | no longer | without) (=move | moving) !before($toward | $side | over | out | in front | away | fast | slowly | back | lane)
      - wait !before(time | list) | (standing | stands | sitting | sits) !before(on <mention> | up | water)
    implied: [remain | stay | sit | stand | completely | fully | wait]
    examples: [is stationary, is stuck in place, stands still, is at a standstill, stays in place]

  reversing:
    phrases:
      - "[$go] [in] reverse [gear] | back (up | out | away) | (backs | backing | backed) [in | into]"
      - after(<mention>) =back before(into | out) | backup
      - ($go | creep | inch | back | walk | slide) (backward | backwards) | (roll | drive | creep | inch) back !before($toward)
    implied: [up | out | backward | backwards]
    examples: [reverses, moves rearward, backs up, drives backwards]

  slowing:
    phrases:
      - slow down | slows | slowing | slowed | slowdown | after(to) =slow | after(<mention>) =slow !before(<thing>)
      - brake | decelerate | deceleration | after(<mention>) (breaking | breaks) !before(down | <thing>)
      - (reduce | lower | decrease | drop | lose | shed | cut | scrub | bleed | dump) [off] [<ego>] $speed
      - $speed ((drop | fall | taper | tail | bleed) [off] | decrease | reduction | decline | dwindle | (go | come) down)
      - (wind | bring | dial | take | knock) (down | off | back) $speed | (wind | bring) $speed down | (reduction | drop | decrease) (in | of) $speed
      - (tap | apply | press | touch | use | step on | feather | ride | pump | dab) [on] brake
      - (ease | let | lift | back | come) (off | up) [on | of] $pedal | ease (off | up) | (get | go) slower
    implied: [down, gradually | gently | slightly | lightly | bit | little]
    examples: [slows down, becomes slower, slackens its pace, reduces speed, decelerates, takes off some speed]

  accelerating:
    phrases:
      - (get | come | build | ramp) up to [~<thing>] $speed | quicken | hasten | (ramp | wind | step) up $speed
      - accelerate | acceleration | accel | speed [back] up | speedup | (speed | race | zoom) (off | away)
      - (pick up | gain | increase | gather | build [up] | raise | add | put on | boost) [<ego>] $speed | pick $speed up
      - $speed (increase | rise | climb | go up | pick up | build) | (increase | rise | gain | burst) (in | of) $speed
      - (hit | floor | punch | press | gun | mash | open | (step | stomp | stamp | get) on | give [more]) $pedal
      - (step | stomp) on !before(<thing> | <mention>) | (floors | floored | flooring | guns | gunned | gunning) !before(<thing>) | after(<mention>) (floor | gun) !before(<thing>)
      - (get | go | drive | move) faster !before(than) | put (foot | hammer) down | pedal to metal | full throttle
    implied: [and faster, gradually | gently | slightly | bit | little]
    examples: [speeds up, surges ahead, gets back up to speed, accelerates, gains speed, goes faster and faster]

  steady_driving:
    phrases:
      - "[$go | keep | maintain | hold | stay] [at | with | to] $steady [rate of] ($speed | rate | clip)"
      - (keep | maintain | hold | sustain) [<ego>] [current | ~<thing>] $speed [$steady] | $speed [stay | remain] $steady
      - ($go | flow) [along | forward] (steadily | steady | smoothly | normally | evenly) | (steady | steadily | smooth | normal) ($go | motion)
      - "[$go | keep | maintain | hold] [at] $steady before(<number>)"
      - cruise [along | control] | (keep | continue) (going | driving | moving) !before($side | backward | backwards)
    implied: [steadily, $steady $speed]
    examples: [drives at a constant speed, cruises steadily, keeps the same pace]

# Texts near the examples in meaning that no event expresses. A query nearest to one gets no guess.
counterexamples:
  [drives, is driving, moves, drives slowly, drives fast, is speeding, high speed, low speed, slow,
   fast, follows, follows the lane, stays in its lane, keeps its lane, lane markings, lane, road,
   street, highway, intersection, roundabout, traffic, heavy traffic, traffic jam, traffic light,
   red light, runs a red light, stop sign, crosswalk, sidewalk, walks, walking along the sidewalk,
   runs, rides, stands, yields, gives way, parks, parking lot, construction zone, tunnel, bridge,
   night, rain, snow, turn signal, brake lights, signals, honks, opens the door, wrong way, ahead,
   behind, nearby, next to, on the left, on the right, speed bump, speed limit, curve in the road,
   uphill, downhill, exits the highway, enters the intersection, approaches the intersection,
   crosses the intersection, passes a building, bus stop, bus lane, emergency, dangerous, broken down]

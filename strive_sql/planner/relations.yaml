# Phrases for how two tracks, or a track and a place, stand to each other. links.py and places.py
# have the rules. The noun after a phrase is its object. The fields are those of states.yaml.

shorthand:
  tight: directly | immediately | =close | closely | !after(turn | lane | make | take | to | on | from | <ego>) right
  queued: after(<mention>) !before(^has | ^have | ^having) <count> <vehicle>
  flank: "[hand] [side]"
  at_side: on | to | at | from | off
  as: "[as | to | of | with | from]"

verbs:
  facing:
    phrases: ["(face | facing) [toward | towards] | (point | orient | look | angle | aim) (at | toward | towards)"]
  facing_away:
    phrases: ["(face | point | orient | look) away [from]"]
  heading_toward:
    caption_states: closing_in
    phrases:
      - approach | nears | nearing | head for | (come | drive | head | $walk) [straight] at
      - ($travel | come | $walk) [straight] (toward | towards) | ($travel | come | $walk | pull) up to
  from_behind:
    phrases: ["(approach | come [up]) [<object>] from (behind | rear)"]
  moving_away:
    phrases: ["($travel | $walk | head) away [from] | (recede | retreat) [from] | pull away from | after(accelerate | reverse | swerve | up | then) away from"]
  faster:
    phrases: ["[$travel] (faster | quicker) than | =faster before(<object>)"]
  slower:
    phrases: ["[$travel] (slower | more slowly) than | =slower [moving] before(<object>)"]
  following:
    any_pair: true
    phrases: ["(follow | trail) [behind] !before(lane | road | path) | chase | pursue | (with | after(without)) =lead !before(<object>)"]
  leading:
    any_pair: true
    phrases: [(leads | leading | led) before(<object> | by) | with =trail]
  same_lane:
    phrases: ["(share | occupy) [same] lane [with | as] | share before(<lane> with)"]
  yielding:
    phrases:
      - (yield | give way) [to | for] | wait (for | on) before(<object>) | let <object> (pass | cross | go | through)
      - (yield to | wait for) <object> to (cross | pass | clear) [road | street]
  blocking:
    phrases: ["(block | obstruct | impede) !before(view) [(path | way) of | $their_lane]"]
  towing:
    phrases: [(tow | pull | haul) before(<object> | by)]
  accompanying:
    phrases: ["(push | walk | wheel | accompany | escort) before(<object> | by <subject>)"]
  surrounded:
    phrases: ["surrounded [by] | among | amongst | amid | in (middle | midst) of !before(<place> | two | 2)"]
  crossing_behind:
    phrases: ["(cross | ($walk | $go) across) [road | street] behind"]
  crossing_leftward:
    phrases: ["(cross | $walk | $go) [road | street] [$ahead [of <object>] | $their_lane] from right to left [$ahead [of <object>]]"]
  crossing_rightward:
    phrases: ["(cross | $walk | $go) [road | street] [$ahead [of <object>] | $their_lane] from left to right [$ahead [of <object>]]"]
  on_collision_course:
    phrases: ["[on] collision course [with] | (ttc | time to collision) [with | to | of]"]
  headway:
    phrases: ["[time] headway [to | of] | time gap [to | of] | after(<time> | <duration>) behind"]
  entering:
    phrases: ["enter | ($walk | $go | pull) [out] (into | onto)"]
  leaving:
    phrases: ["(leave | exit | clear | depart [from] | ($walk | $go | pull | come) (out of | off)) before(<place>)"]
  running_through:
    phrases: ["(run | roll through | ignore | blow through | rolling stop at) before(<object>)"]
  traversing:
    phrases:
      - ([$travel | pass] (through | across) | cross [over] | traverse | pass [over] | navigate) before([<thing>] <place>)

prepositions:
  with:
    phrases: ["!after($travel) with | with !before(traffic) | along with | together with | whose | in presence of | across before(oncoming)"]
  meanwhile:
    phrases: ["(encounter | see | observe | detect | come across) before(<object>)"]
  at:
    phrases: ["at | reach | arrive at | !after(<distance>) from before(<place> | stopsign) | at (middle | center | centre) of"]
  in:
    phrases: ["in | on | inside [of] | within | down | over | (use | occupy) before(<place>) | through | in (middle | center | centre) of before(<place>)"]
  outside:
    phrases: ["(outside [of] | off [of] | out of) before(<place>)"]
  into:
    phrases: ["(into | onto | in to | to) before(<place>)"]
  toward:
    phrases: ["toward | towards | before before(<place> | stopsign)"]
  because_of:
    phrases: ["(for | because of | due to | in response to | to avoid) before(<object>)"]
  near:
    phrases:
      - near [to | by] | nearby | =close (to | by) | around | by | in (vicinity | proximity) [of | to]
      - after(<distance>) [away | radius | distance] (of | from) | after(<distance>) (away | apart | radius)
  close:
    phrases:
      - "[in] =close (proximity | range) [to | of | with] | (very | extremely | too | dangerously) (=close | near) [to]"
      - =close together | closely | together | (attached | hitched | connected) to
  far:
    phrases: ["far [away] [from] | away from | distant"]
  beside:
    phrases:
      - "[$tight] (beside | alongside [of] | along side [of] | next to | adjacent [to]) | side by side [with] | abreast [of]"
  along:
    phrases: [along]
  between:
    phrases: ["[in | from] between | flanked by | in middle of before(two | 2)"]
  ahead:
    phrases: ["(ahead | in front | infront) [of] | (at | to) (<object> front | front [of]) | up ahead | forward of"]
  behind:
    phrases: ["[from] behind | in back [of] | (at | to | in) (<object> (rear | back) | before(^the | ^its) (rear | back) [of])"]
  directly_ahead:
    phrases: ["($tight | straight | dead) (ahead | in front) [of]"]
  directly_behind:
    phrases: [$tight behind]
  in_path:
    phrases:
      - in (<object> (path | way) | (path | way) [of])
      - after(turn | left | right) into (<object> (path | way | lane) | (path | way | lane) of)
  left:
    phrases: ["[$tight] $at_side (<object> left $flank | [immediate] left $flank [of [road | street]]) | left $flank of"]
  right:
    phrases: ["[$tight] $at_side (<object> right $flank | [immediate] right $flank [of [road | street]]) | right $flank of"]
  either_side:
    phrases:
      - $at_side ((either | one | before(^its)) side [of] | side of | <object> side | (left or [$at_side] right | right or left) $flank [of])
  both_sides:
    phrases: ["$at_side ((both | each) side [of [road | street]] | [both] (left and [$at_side] right | right and [$at_side] left) $flank [of])"]
  both_ends:
    phrases: ["[both] ((ahead | in front) [of] and behind | behind and (ahead | in front) [of])"]
  lead:
    phrases: ["(=lead | leading | preceding | =front) before(<object>)"]
  nth_ahead:
    phrases:
      - $queued (ahead | in front | up) [of]
      - <first> <vehicle> ahead [of]
  nth_behind:
    phrases:
      - $queued (behind | back) [of | from]
      - <first> <vehicle> back [of | from]
  in_same_lane:
    phrases: [in same lane $as]
  in_lane:
    phrases: ["in (before(^its | ^their | ^the) [own] lane | <object> [own] lane | lane of | row | line | convoy)"]
  next_lane:
    phrases:
      - in (adjacent | next | neighboring | neighbouring | other | another | different) lane [over] [to | of | from | than]
      - in lane (next | adjacent) to | one lane over [from]
  left_lane:
    phrases: ["in ([adjacent] left [hand | adjacent] lane [of] | [adjacent] lane (to | on) [<object>] left [of])"]
  right_lane:
    phrases: ["in ([adjacent] right [hand | adjacent] lane [of] | [adjacent] lane (to | on) [<object>] right [of])"]
  same_side:
    phrases: ["(on | in) same side [of road] $as"]
  opposite_side:
    phrases:
      - (on | in) (opposite | opposing | other | far) side [of road] $as
      - (on | in) (opposite | opposing | oncoming) lane $as | across (road | street) from
  same_direction:
    phrases:
      - "[face] ([in | with] same (direction | way | heading) $as | parallel [to | with])"
      - after($travel) with (before(traffic) | flow of)
  opposite_direction:
    caption_states: oncoming
    phrases:
      - "[face] [in | with] (opposite | opposing | other) (direction | way | heading) $as"
      - after($travel) opposite [to] | after(<mention>) =head on !before(<place> | <thing>)
  perpendicular:
    phrases:
      - "[face | orient] [in] (perpendicular | perpendicularly | at right angle) [direction] [to]"
      - =cross before(traffic)
  in_view:
    phrases: ["(in | within) ([field of | line of] (view | sight) of | <object> [field of] view) | visible (to | from)"]
  blind_spot:
    phrases: ["in (<object> blind spot | blind spot [area] [of])"]

# What each operator says of a track. {name} is a parameter, and a part in [brackets] is left out
# if a parameter in it has no value. A signal is worded as what the track does, or with !s as a track.

closest: comes closest to the ego in its clip
gate: has {field} {comparison} {value}
attribute: has the {name} "{value}"
metadata: in a log whose {key} is "{value}"
change: has {field} change[ {direction}][ by {minimum} or more] within {window_s} s
level: has {field} beyond {zero} (best at {one})
windowed: >-
  has a {statistic} {field} beyond {zero} (best at {one})[, from {before_s} s before][, to {after_s} s
  after]
rescaled: "{signal}"
above: "{signal}, with a score of {score} or more"
unless: is not known to be one that {signal}
ever: "{signal}[, or did so in the last {before_s} s][, or will in the next {after_s} s]"
while_ego: while the ego {signal}
lasting: "{signal}[, for {minimum_s} s or more]"
during: "{signal}"
event: has the event {name}[ with {target!s}]
containing: "{signal}, in a stretch in which it {marker}"
overall_change: "{signal}, while {field} changes[ by {minimum} or more]"
then: first {first}, and then[ within {within_s} s] {second}
relation: >-
  has[ {at_least} or more tracks, each] {others!s}[ within {within_m} m][, which with it in the ego's place {condition}][,
  counting the nearest {nearest}][, counting only number {nth} by distance]
between: is between {others!s} and {second!s}[, within {within_m} m of each]
stationary: stays in one place
moving: moves[ at {min_mps} m/s or more][ up to {max_mps} m/s]
accelerating: accelerates[ at {min_mps2} m/s² or more][ up to {max_mps2} m/s²]
braking: brakes[ at {min_mps2} m/s² or more]
lateral_acceleration: accelerates to its left[ at {min_mps2} m/s² or more][ up to {max_mps2} m/s²]
turning: turns[ {direction}][ by {min_deg}° or more]
changing_lanes: changes lanes[ to the {direction}]
on_road: is in a lane
on_lane_type: is in a {lane_type} lane
on_intersection: is on an intersection
near_intersection: is within {within_m} m of an intersection
in_drivable_area: is in the drivable area
at_crossing: is within {within_m} m of a pedestrian crossing
at_stop_sign: is up to {within_m} m before a stop sign
wrong_way: drives against its lane
jaywalking: jaywalks
without: >-
  is not one that {excluded}[, from {before_s} s before][ to {after_s} s after]
without ever: never {excluded}
while: while it {meanwhile}
while other: while there is {meanwhile!s} within {within_m} m
relation anywhere: while there is {others!s}
near: is within {within_m} m of[ {at_least} or more tracks, each] {others!s}
in_direction: >-
  has[ {at_least} or more tracks, each] {others!s} {side} within {within_m} m[, at most {margin_m} m out of
  line][, counting the nearest {nearest}]
facing: faces {others!s} within {within_m} m
heading_toward: heads toward {others!s} within {within_m} m
relative_heading: travels in the {direction} direction to {others!s} within {within_m} m
crossed_by: is crossed {side}[, {sense},] by {others!s} within {within_m} m
following: follows {others!s} within {within_m} m
same_lane: shares a lane with {others!s} within {within_m} m
side_of_road: is on the {side} side of the road as {others!s} within {within_m} m
nth_in_lane: has {others!s} as number {n} {side} in its lane
time_to_collision: is under {under_s} s from hitting {others!s}
headway: is under {under_s} s behind {others!s}
post_encroachment: covers the same ground as {others!s} within {under_s} s

# The same relations, as `swap` says them of the related track.
swap in_direction: >-
  is {place} {subject!s} within {within_m} m[, at most {margin_m} m out of line][, as one of {at_least}
  or more][, among the nearest {nearest}]
swap near: is within {within_m} m of {subject!s}[, as one of {at_least} or more]
swap following: is followed by {subject!s} within {within_m} m
swap crossed_by: crosses[ {sense}] {place} {subject!s} within {within_m} m
swap nth_in_lane: is number {n} {place} {subject!s} in its lane

# The library's events. The target is the ego unless the rule gives another.
event present: is in the scene
event overtaking: overtakes {target!s}
event being_overtaken: is overtaken by {target!s}
event oncoming: comes the other way to {target!s}
event crossing_path: crosses the path of {target!s}
event near_miss: nearly collides with {target!s}
event collision: collides with {target!s}
event cut_in: cuts in ahead of {target!s}
event cut_in_from_left: cuts in ahead of {target!s} from the left
event cut_in_from_right: cuts in ahead of {target!s} from the right
event cut_out: leaves the lane ahead of {target!s}
event being_cut_off: is cut off by {target!s}
event being_left_behind: has {target!s} leave its lane ahead of it
event closing_in: closes in on {target!s}
event being_approached: has {target!s} close in on it
event tailgating: tailgates {target!s}
event being_tailgated: is tailgated by {target!s}
event hard_braking: brakes hard
event slowing: slows down
event accelerating: accelerates
event coming_to_stop: comes to a stop
event pulling_away: pulls away
event stopped: is stopped
event steady_driving: drives steadily
event reversing: reverses
event turn_left: turns left
event turn_right: turns right
event sharp_turn: turns sharply
event u_turn: makes a U-turn
event lane_change_left: changes lanes to the left
event lane_change_right: changes lanes to the right
event swerving: swerves
event loss_of_control: loses control

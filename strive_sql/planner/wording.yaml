# What each operator says of a track. {name} is a parameter, and a part in [brackets] is left out
# if a parameter in it has no value. A signal is worded as what the track does, or else as a !track,
# as a !clause, or with !not. {some} is the others, with their count.

closest: comes closest to the ego in its clip
gate: has {field} {comparison} {value}
gate off: is outside the lanes
attribute: has the {name} "{value}"
metadata: in a log whose {key} is "{value}"
change: has {field} that changes[ by {minimum} or more] within {window_s} s
change up: has {field} that rises[ by {minimum} or more] within {window_s} s
change down: has {field} that falls[ by {minimum} or more] within {window_s} s
level: has {field} {beyond} {zero}
windowed: >-
  has {field} whose {statistic} is {beyond} {zero}[, from {before_s} s before][, to {after_s} s after]
rescaled: "{signal}"
above: "{signal}, with a score of {score} or more"
unless: "{signal!not}, as far as is known"
ever: "{signal} at some time[ from {before_s} s before][ up to {after_s} s later]"
while_ego: while the ego {signal}
lasting: "{signal}[, for {minimum_s} s or more]"
during: "{signal}"
event: has the event {name}[ with {target!track}]
containing: "{signal}, in a stretch in which it {marker}"
overall_change: "{signal}, with {field} that changes[ by {minimum} or more]"
then: first {first}, and then[ within {within_s} s] {second}
relation: >-
  has {some}[ within {within_m} m][, counting the nearest {nearest}][, counting only number {nth} by
  distance]
between: is between {others!track} and {second!track}[, within {within_m} m of each]
between plain: is between {others!track} and another like it[, within {within_m} m of each]
stationary: stays in one place
moving: moves[ at {min_mps} m/s or more][ up to {max_mps} m/s]
moving plain: is moving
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
without: "{excluded!not}[ from {before_s} s before][ to {after_s} s after]"
without ever: never {excluded}
while: while it {meanwhile}
while other: while {meanwhile!clause} (up to {within_m} m away)
relation anywhere: while {others!clause}
near: is within {within_m} m of {some}
in_direction: >-
  has {some} {side} within {within_m} m[, at most {margin_m} m out of line][, counting the nearest
  {nearest}]
facing: faces {some} within {within_m} m
heading_toward: heads toward {some} within {within_m} m
relative_heading same: travels in the same direction as {some} within {within_m} m
relative_heading opposite: travels in the opposite direction to {some} within {within_m} m
relative_heading perpendicular: travels at right angles to {some} within {within_m} m
crossed_by: is crossed {side}[, {sense},] by {some} within {within_m} m
following: follows {some} within {within_m} m
same_lane: shares a lane with {some} within {within_m} m
side_of_road: is on the {side} side of the road from {some} within {within_m} m
side_of_road same: is on the same side of the road as {some} within {within_m} m
nth_in_lane: has {others!track} as the {n} one {side} in its lane
time_to_collision: is under {under_s} s from hitting {some}
headway: is under {under_s} s behind {some}
post_encroachment: covers the same ground as {some} within {under_s} s

# The same relations, as `swap` says them of the related track.
symmetric: [relative_heading, same_lane, side_of_road, post_encroachment, time_to_collision]
swap in_direction: >-
  is {place} {subject!track} within {within_m} m[, at most {margin_m} m out of line][, as one of
  {at_least} or more][, among the nearest {nearest}]
swap near: is within {within_m} m of {subject!track}[, as one of {at_least} or more]
swap facing: is within {within_deg}° of straight ahead of {subject!track}, within {within_m} m
swap heading_toward: is approached by {subject!track} within {within_m} m
swap following: is followed by {subject!track} within {within_m} m
swap headway: is under {under_s} s ahead of {subject!track}
swap crossed_by: crosses[ {sense}] {place} {subject!track} within {within_m} m
swap nth_in_lane: is the {n} one {place} {subject!track} in its lane

# A relation with a condition: its limits, and the links of links.py that the condition may hold.
# Each is said of the relation's subject and of the related track, with {} for the other of the two.
pair: >-
  [ within {within_m} m][, counting the nearest {nearest}][, counting only number {nth} by distance]
swap pair: >-
  [ within {within_m} m][, as one of {at_least} or more][, among the nearest {nearest}][, as number
  {nth} by distance]
gap: ", with a gap {comparison} {value}"
links:
  ahead: ["has {} ahead", "is ahead of {}"]
  behind: ["has {} behind", "is behind {}"]
  left: ["has {} on its left", "is to the left of {}"]
  right: ["has {} on its right", "is to the right of {}"]
  in_path: ["has {} straight ahead", "is straight ahead of {}"]
  directly_behind: ["has {} straight behind", "is straight behind {}"]
  beside: ["has {} alongside on its left", "is alongside {} on the left"]
  beside_right: ["has {} alongside on its right", "is alongside {} on the right"]
  facing: ["faces {}", "is faced by {}"]
  facing_away: ["faces away from {}", "is at the back of {}"]
  head_on: ["points the opposite way to {}", "points the opposite way to {}"]
  in_view: ["has {} in view", "is in view of {}"]
  heading_toward: ["heads toward {}", "is approached by {}"]
  from_behind: ["is approached from behind by {}", "approaches {} from behind"]
  moving_away: ["moves away from {}", "is left behind by {}"]
  faster: ["is slower than {}", "is faster than {}"]
  following: ["follows {}", "is followed by {}"]
  same_lane: ["shares a lane with {}", "shares a lane with {}"]
  left_lane: ["has {} one lane to its left", "is one lane to the left of {}"]
  right_lane: ["has {} one lane to its right", "is one lane to the right of {}"]
  same_side: ["shares a side of the road with {}", "shares a side of the road with {}"]
  opposite_side: ["is across the road from {}", "is across the road from {}"]
  same_direction: ["travels the same way as {}", "travels the same way as {}"]
  opposite_direction: ["travels the opposite way to {}", "travels the opposite way to {}"]
  perpendicular: ["travels at right angles to {}", "travels at right angles to {}"]
  crossing_path: ["is crossed ahead by {}", "crosses ahead of {}"]
  crossing_behind: ["is crossed behind by {}", "crosses behind {}"]
  crossing_leftward: ["is crossed from right to left by {}", "crosses {} from right to left"]
  crossing_rightward: ["is crossed from left to right by {}", "crosses {} from left to right"]
  on_collision_course: ["is on course to hit {}", "is on course to be hit by {}"]
  headway: ["is under 1 s behind {}", "is under 1 s ahead of {}"]
  because_of: ["has {} roughly ahead", "is roughly ahead of {}"]
  yielding: ["yields to {}", "is given way by {}"]
  blocking: ["is blocked by {}", "blocks {}"]
  blind_spot: ["has {} in its blind spot", "is in the blind spot of {}"]
  passing: ["goes by {}", "is passed by {}"]
  overtaking: ["is overtaken by {}", "overtakes {}"]
  somewhere_left: ["has {} on its left", "is on the left of {}"]
  somewhere_right: ["has {} on its right", "is on the right of {}"]

# The library's events. The target is the ego unless the rule gives another.
event present: is in the scene
event overtaking: overtakes {target!track}
event being_overtaken: is overtaken by {target!track}
event oncoming: comes the other way to {target!track}
event crossing_path: crosses the path of {target!track}
event near_miss: nearly collides with {target!track}
event collision: collides with {target!track}
event cut_in: cuts in ahead of {target!track}
event cut_in_from_left: cuts in ahead of {target!track} from the left
event cut_in_from_right: cuts in ahead of {target!track} from the right
event cut_out: leaves the lane ahead of {target!track}
event being_cut_off: is cut off by {target!track}
event being_left_behind: has {target!track} leave its lane ahead of it
event closing_in: closes in on {target!track}
event being_approached: has {target!track} close in on it
event tailgating: tailgates {target!track}
event being_tailgated: is tailgated by {target!track}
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

# A track enters, leaves or shares the ego's lane. These events are scored on that track.
# lateral_m also changes when the ego changes lanes; lane_shift_m tells who moved.

cut_in:
  description: Moves into the ego's lane, up to 60 m ahead of it.
  sentence: "{} cuts into the ego lane"
  rule:
    any_of: [event: {name: cut_in_from_left}, event: {name: cut_in_from_right}]

cut_in_from_left:
  description: Cuts in from the ego's left.
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - &ahead_in_lane {all_of: [abs(lateral_m) < 1.3, along_m > 2, along_m < 60]}
        - &same_way {unless: road_angle_rad > 0.6}
        - ever: {signal: lateral_m > 2.2, before_s: 6}
        - &moved_right {change: {field: lane_shift_m, window_s: 6, scale: 1, direction: down, minimum: 1.5}}
        - &just_moved {change: {field: lane_shift_m, window_s: 2.5, scale: 1, minimum: 0.6}}
      gate_window_s: 0
      scores:
        - change: {field: lateral_m, window_s: 6, scale: 3.5, direction: down}
        - &near {level: {field: abs(along_m), zero: 70, one: 10}}
      weights: [2, 1]

cut_in_from_right:
  description: Cuts in from the ego's right.
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - *ahead_in_lane
        - *same_way
        - ever: {signal: lateral_m < -2.2, before_s: 6}
        - &moved_left {change: {field: lane_shift_m, window_s: 6, scale: 1, direction: up, minimum: 1.5}}
        - *just_moved
      gate_window_s: 0
      scores:
        - change: {field: lateral_m, window_s: 6, scale: 3.5, direction: up}
        - *near
      weights: [2, 1]

cut_out:
  description: Leaves the ego's lane, up to 60 m ahead of it.
  sentence: "{} cuts out of the ego lane"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - ever: {signal: {all_of: [*ahead_in_lane, *same_way]}, before_s: 5}
        - any_of:
            - all_of: [lateral_m > 2.3, *moved_left]
            - all_of: [lateral_m < -2.3, *moved_right]
        - *just_moved
      gate_window_s: 0
      scores:
        - &outwards {change: {field: abs(lateral_m), window_s: 6, scale: 3.5, direction: up}}
        - *near
      weights: [2, 1]

being_cut_off:
  description: The ego moves into its lane, up to 60 m ahead of it.
  sentence: "the ego cuts in ahead of {}"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - &behind_in_lane {all_of: [abs(lateral_m) < 1.3, along_m < -2, along_m > -60, speed_mps > 2]}
        - *same_way
        - ever: {signal: abs(lateral_m) > 2.2, before_s: 6}
        - &kept_lane {none_of: [*moved_left, *moved_right]}
        - &ego_moved {while_ego: {any_of: [*moved_left, *moved_right]}}
      gate_window_s: 0
      scores:
        - change: {field: abs(lateral_m), window_s: 6, scale: 3.5, direction: down}
        - *near
      weights: [2, 1]

being_left_behind:
  description: The ego leaves its lane, up to 60 m ahead of it.
  sentence: "the ego cuts out ahead of {}"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - ever: {signal: *behind_in_lane, before_s: 5}
        - abs(lateral_m) > 2.3
        - *kept_lane
        - *ego_moved
      gate_window_s: 0
      scores: [*outwards, *near]
      weights: [2, 1]

closing_in:
  description: Comes at least 6 m closer to the ego in its lane, from behind or head on.
  sentence: "{} closes in on the ego"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - &closing_in_lane
          lasting:
            signal: {all_of: [abs(lateral_m) < 1.6, closing_speed_mps > 1.5, gap_m < 40]}
            scale_s: 1
            minimum_s: 1.5
        - any_of:
            - along_m < 0
            - &head_on {all_of: [road_angle_rad > 2.5, speed_mps > 1]}
        - &closed {change: {field: gap_m, window_s: 6, scale: 25, direction: down, minimum: 6}}
      gate_window_s: 0
      scores: [*closed, &urgent {level: {field: ttc_s, zero: 12, one: 2}}]

being_approached:
  description: The ego comes at least 6 m closer to it, in lane and from behind.
  sentence: "the ego closes in on {}"
  rule:
    rule:
      gates: [*closing_in_lane, along_m > 0, unless: *head_on, *closed]
      gate_window_s: 0
      scores: [*closed, *urgent]

tailgating:
  description: Follows the ego with under 1 s of headway, for at least 2 s.
  sentence: "{} tailgates the ego"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - along_m < 0
        - &too_close
          lasting:
            signal: {all_of: [abs(lateral_m) < 1.5, headway_s < 1, unless: speed_mps < 4, *same_way]}
            scale_s: 1
            minimum_s: 2
      scores: [&headway {level: {field: headway_s, zero: 1.3, one: 0.3}}]

being_tailgated:
  description: The ego follows it with under 1 s of headway, for at least 2 s.
  sentence: "the ego tailgates {}"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates: [along_m > 0, *too_close]
      scores: [*headway]

# How a track steers. A turn must be tighter than a road's bend: a radius under 45 m.

turn_left:
  description: Turns left by at least 45° within 12 s. A U-turn ranks below a plain turn.
  sentence: "{} turns left"
  mining_rule: {turning: {direction: left}}
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - &left {change: {field: heading_rad, window_s: 12, scale: 1.57, direction: up, minimum: 0.785}}
        - ever:
            signal:
              lasting:
                signal: {all_of: [yaw_rate_radps > 0.08, unless: curvature_per_m < 0.022]}
                scale_s: 1
                minimum_s: 1
            before_s: 4
      gate_window_s: 0
      scores:
        - *left
        - &no_u_turn {unless: {ever: {signal: {event: {name: u_turn}}, before_s: 10, after_s: 10}}}
      weights: [3, 1]

turn_right:
  description: Turns right by at least 45° within 12 s. A U-turn ranks below a plain turn.
  sentence: "{} turns right"
  mining_rule: {turning: {direction: right}}
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - &right {change: {field: heading_rad, window_s: 12, scale: 1.57, direction: down, minimum: 0.785}}
        - ever:
            signal:
              lasting:
                signal: {all_of: [yaw_rate_radps < -0.08, unless: curvature_per_m > -0.022]}
                scale_s: 1
                minimum_s: 1
            before_s: 4
      gate_window_s: 0
      scores: [*right, *no_u_turn]
      weights: [3, 1]

sharp_turn:
  description: Turns by at least 80° within 4 s, either way.
  sentence: "{} turns sharply"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - lasting: {signal: {unless: abs(curvature_per_m) < 0.05}, scale_s: 1, minimum_s: 1.5}
      scores:
        - change: {field: heading_rad, window_s: 4, scale: 2.2, minimum: 1.4}

u_turn:
  description: Turns by at least 155° within 15 s, on a radius under 12 m.
  sentence: "{} makes a U-turn"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - lasting: {signal: {unless: abs(curvature_per_m) < 0.083}, scale_s: 1, minimum_s: 2.5}
      gate_window_s: 4
      scores:
        - change: {field: heading_rad, window_s: 15, scale: 3.14, minimum: 2.7}

lane_change_left:
  description: Moves into the lane on its left or, with no map, 2.3 m across the road within 8 s.
  sentence: "{} changes lanes to the left"
  rule:
    first_known:
      - rule:
          subject: {objects: [wheeled]}
          scores: [lasting: {signal: lane_change > 0, scale_s: 5}]
      - rule:
          subject: {objects: [wheeled]}
          gates: [unless: speed_mps < 1.5]
          gate_window_s: 0
          scores:
            - change: {field: lane_shift_m, window_s: 8, scale: 3.5, direction: up, minimum: 2.3}

lane_change_right:
  description: Moves into the lane on its right or, with no map, 2.3 m across the road within 8 s.
  sentence: "{} changes lanes to the right"
  rule:
    first_known:
      - rule:
          subject: {objects: [wheeled]}
          scores: [lasting: {signal: lane_change < 0, scale_s: 5}]
      - rule:
          subject: {objects: [wheeled]}
          gates: [unless: speed_mps < 1.5]
          gate_window_s: 0
          scores:
            - change: {field: lane_shift_m, window_s: 8, scale: 3.5, direction: down, minimum: 2.3}

swerving:
  description: Steers hard one way, the other, and back, without turning off.
  sentence: "{} swerves"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - change: {field: lateral_accel_mps2, window_s: 2.5, scale: 6, minimum: 2.5}
        - ever:
            signal: {change: {field: lateral_accel_mps2, window_s: 2.5, scale: 6, direction: up, minimum: 2.5}}
            before_s: 3
            after_s: 3
        - ever:
            signal: {change: {field: lateral_accel_mps2, window_s: 2.5, scale: 6, direction: down, minimum: 2.5}}
            before_s: 3
            after_s: 3
        - any_of:
            - all_of:
                - ever:
                    signal: {lasting: {signal: lateral_accel_mps2 > 0.9, scale_s: 1, minimum_s: 0.6}}
                    before_s: 3
                    after_s: 3
                - ever:
                    signal: {lasting: {signal: lateral_accel_mps2 < -0.9, scale_s: 1, minimum_s: 0.6}}
                    before_s: 3
                    after_s: 3
            # On a bend the force may never change sides, but the track still goes out and back.
            - all_of:
                - ever:
                    signal: {change: {field: lane_shift_m, window_s: 2.5, scale: 1, direction: up, minimum: 0.8}}
                    before_s: 3
                    after_s: 3
                - ever:
                    signal: {change: {field: lane_shift_m, window_s: 2.5, scale: 1, direction: down, minimum: 0.8}}
                    before_s: 3
                    after_s: 3
        - ever: {signal: {change: {field: heading_rad, window_s: 2, scale: 1, minimum: 0.07}}, before_s: 2, after_s: 2}
        - unless: {ever: {signal: {change: {field: heading_rad, window_s: 4, scale: 1, minimum: 0.785}}, after_s: 3}}
      gate_window_s: 0
      scores:
        - change: {field: lateral_accel_mps2, window_s: 5, scale: 8}

loss_of_control:
  description: Slides sideways at speed, or spins.
  sentence: "{} loses control"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - ever:
            signal:
              lasting:
                signal:
                  any_of:
                    - all_of: [speed_mps > 7, slip_rad > 0.18, slip_rad < 2.8]
                    - all_of: [speed_mps > 8, abs(yaw_rate_radps) > 1]
                scale_s: 1
                minimum_s: 0.3
            before_s: 1
            after_s: 1
        # More yaw than grip could give at this speed.
        - ever:
            signal:
              any_of:
                - all_of: [speed_mps > 7, abs(yaw_rate_radps) > 0.8]
                - all_of: [speed_mps > 11, abs(yaw_rate_radps) > 0.4]
            before_s: 2
            after_s: 2
      scores:
        - level: {field: abs(yaw_rate_radps), zero: 0, one: 1.5}
        - level: {field: slip_rad, zero: 0, one: 1}

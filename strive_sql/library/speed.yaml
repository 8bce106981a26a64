# How a track's speed changes. abs() lets a source give reversing as a negative speed.

hard_braking:
  description: Brakes at 3 m/s² or more for at least 0.8 s.
  sentence: "{} brakes hard"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - lasting: {signal: accel_mps2 < -3, scale_s: 1, minimum_s: 0.8}
        # Labels and trackers make speed spike: real braking has no surge just before it.
        - unless: {ever: {signal: accel_mps2 > 3, before_s: 4}}
      scores:
        - level: {field: accel_mps2, zero: 0, one: -7}

slowing:
  description: Loses at least 2 m/s within 5 s.
  sentence: "{} slows down"
  rule:
    rule:
      subject: {objects: [road_user]}
      scores:
        - change: {field: abs(speed_mps), window_s: 5, scale: 8, direction: down, minimum: 2}

accelerating:
  description: Gains at least 2 m/s within 5 s.
  sentence: "{} accelerates"
  mining_rule: {accelerating: {}}
  rule:
    rule:
      subject: {objects: [road_user]}
      scores:
        - change: {field: abs(speed_mps), window_s: 5, scale: 8, direction: up, minimum: 2}

coming_to_stop:
  description: Slows to a standstill, by at least 2 m/s within 8 s (1 m/s on foot).
  sentence: "{} comes to a stop"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - abs(speed_mps) < 0.4
        - any_of:
            - objects: [pedestrian, wheelchair, stroller, animal]
            - change: {field: abs(speed_mps), window_s: 8, scale: 2, direction: down, minimum: 2}
      gate_window_s: 0
      scores:
        - change: {field: abs(speed_mps), window_s: 8, scale: 8, direction: down, minimum: 1}

pulling_away:
  description: Moves off from a standstill, by at least 2 m/s within 6 s (1 m/s on foot).
  sentence: "{} pulls away"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - ever: {signal: abs(speed_mps) < 0.4, before_s: 6}
        - unless: slip_rad > 2.5
        - any_of:
            - objects: [pedestrian, wheelchair, stroller, animal]
            - change: {field: abs(speed_mps), window_s: 6, scale: 2, direction: up, minimum: 2}
      gate_window_s: 0
      scores:
        - change: {field: abs(speed_mps), window_s: 6, scale: 8, direction: up, minimum: 1}

stopped:
  description: Stands still for at least 2 s.
  sentence: "{} is stopped"
  rule:
    lasting: {signal: abs(speed_mps) < 0.5, scale_s: 10, minimum_s: 2}

steady_driving:
  description: Keeps its speed, lane and course for at least 4 s.
  sentence: "{} drives steadily"
  rule:
    rule:
      subject: {objects: [wheeled]}
      scores:
        - lasting:
            signal:
              all_of:
                - speed_mps > 3
                - level: {field: abs(accel_mps2), zero: 0.7, one: 0.2}
                - unless: abs(curvature_per_m) > 0.012
                - unless: {change: {field: lane_shift_m, window_s: 2, scale: 1, minimum: 0.9}}
                - unless: {change: {field: speed_mps, window_s: 5, scale: 2, minimum: 2}}
            scale_s: 15
            minimum_s: 4

reversing:
  description: Moves backwards for at least 2 s.
  sentence: "{} reverses"
  rule:
    rule:
      subject: {objects: [wheeled]}
      # Faster than this, it is more likely that the box points the wrong way.
      gates: [unless: {ever: {signal: abs(speed_mps) > 7, before_s: 2, after_s: 2}}]
      scores:
        - lasting: {signal: slip_rad > 2.5, scale_s: 4, minimum_s: 2}

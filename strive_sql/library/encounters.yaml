# A track passes, meets or crosses the ego. These events are scored on that track.

present:
  description: Is in the scene. Nearer tracks rank higher.
  rule:
    rule:
      scores:
        - objects: [any]
        - level: {field: distance_m, zero: 100, one: 0}
      weights: [1, 3]

overtaking:
  description: Passes the ego from behind, in the same direction.
  sentence: "{} overtakes the ego"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - &alongside
          all_of:
            - abs(along_m) < 12
            - abs(lateral_m) < 8
            - unless: road_angle_rad > 0.6
            - unless: speed_mps < 1.5
        - &level_with {ever: {signal: abs(along_m) < 3, before_s: 10, after_s: 10}}
        - ever: {signal: along_m < -4, before_s: 12}
        - ever: {signal: along_m > 4, after_s: 12}
      scores: [&close_by {level: {field: abs(lateral_m), zero: 10, one: 0}}]

being_overtaken:
  description: The ego passes it while it moves in the same direction.
  sentence: "the ego overtakes {}"
  rule:
    rule:
      subject: {objects: [wheeled]}
      gates:
        - *alongside
        - *level_with
        - ever: {signal: along_m > 4, before_s: 12}
        - ever: {signal: along_m < -4, after_s: 12}
      scores: [*close_by]

oncoming:
  description: Comes the other way on the ego's road, for at least 1 s.
  sentence: "{} is oncoming"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - lasting:
            signal:
              all_of: [road_angle_rad > 2.6, speed_mps > 1, along_m > 0, along_m < 100, abs(lateral_m) < 15]
            scale_s: 1
            minimum_s: 1
      scores:
        - level: {field: abs(lateral_m), zero: 16, one: 2}
        - level: {field: speed_mps, zero: 0, one: 12}

crossing_path:
  description: Crosses from one side of the ego's path to the other, up to 50 m ahead.
  sentence: "{} crosses the ego's path"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - all_of: [abs(lateral_m) < 4, along_m > 0, along_m < 50]
        - unless: {any_of: [road_angle_rad < 0.5, road_angle_rad > 2.64, speed_mps < 0.4]}
        - ever: {signal: {all_of: [abs(lateral_m) < 1.5, along_m > 0]}, before_s: 3, after_s: 3}
        - ever: {signal: lateral_m > 1.5, before_s: 6, after_s: 6}
        - ever: {signal: lateral_m < -1.5, before_s: 6, after_s: 6}
      scores:
        - level: {field: along_m, zero: 60, one: 5}

near_miss:
  description: Comes within 1.2 s and 3 m of hitting the ego, or within 0.5 m at speed, without contact.
  sentence: "{} nearly collides with the ego"
  rule:
    rule:
      subject: {objects: [road_user]}
      gates:
        - any_of:
            - lasting:
                signal:
                  all_of:
                    - ttc_s < 1.2
                    - closing_speed_mps > 1.5
                    # In the ego's lane, or about to cross it.
                    - any_of: [abs(lateral_m) < 2.5, ever: {signal: abs(lateral_m) < 1.5, after_s: 1.2}]
                scale_s: 1
                minimum_s: 0.2
            - all_of: [gap_m < 0.5, while_ego: speed_mps > 3, unless: speed_mps < 0.5]
            - all_of: [gap_m < 0.3, ever: {signal: closing_speed_mps > 3, before_s: 1}]
        - ever: {signal: gap_m < 3, after_s: 2.5}
        - unless: {ever: {signal: {event: {name: collision}}, before_s: 4, after_s: 4}}
      gate_window_s: 0
      scores:
        - level: {field: ttc_s, zero: 2, one: 0.4}
        - level: {field: gap_m, zero: 6, one: 0.3}

collision:
  description: Its box runs into the ego's.
  sentence: "{} collides with the ego"
  rule:
    rule:
      gates:
        - gap_m < 0.05
      gate_window_s: 0
      scores:
        - change: {field: gap_m, window_s: 1.5, scale: 6, direction: down, minimum: 0.5}

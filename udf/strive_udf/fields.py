"""The fields that ingest stores for every log where they are given or can be derived."""

FIELDS = {
    "x_m": "Position in the world frame.",
    "y_m": "Position in the world frame.",
    "yaw_rad": "Orientation in the world frame, as given.",
    "length_m": "Length of the box.",
    "width_m": "Width of the box.",
    "forward_m": "Position ahead of the ego, along its heading.",
    "left_m": "Position to the left of the ego.",
    "speed_mps": "Speed over the ground.",
    "accel_mps2": "Rate of change of speed.",
    "lateral_accel_mps2": "Acceleration across the direction of travel, positive to the left.",
    "yaw_rate_radps": "Rate of turn, positive to the left.",
    "heading_rad": "Smoothed orientation, not wrapped: a full left circle adds 2π.",
    "curvature_per_m": "Yaw rate over speed: 1 / radius, positive to the left.",
    "slip_rad": "Angle between heading and travel: 0 forwards, π/2 sideways, π in reverse.",
    "lane_shift_m": "The track's own travel across the road, positive to its left. "
    "Bends and turns add nothing.",
    "distance_m": "Distance from the ego's position.",
    "gap_m": "Least distance between the box and the ego's, 0 if they touch.",
    "closing_speed_mps": "How fast the distance from the ego shrinks.",
    "ttc_s": "Time until the box would touch the ego's at constant velocities, at most 20.",
    "headway_s": "Gap over the speed of whichever of the track and the ego is behind.",
    "along_m": "Position ahead of the ego, along the path that its lane follows.",
    "lateral_m": "Offset to the left of the path that the ego's lane follows.",
    "road_angle_rad": "Angle between heading and that path: 0 with the ego, π against it.",
}

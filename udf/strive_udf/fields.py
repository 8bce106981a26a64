"""The fields that rules can test. Ingest stores them wherever they are given or derivable."""

OWN_FIELDS = {
    "x_m": "Position in the world frame.",
    "y_m": "Position in the world frame.",
    "yaw_rad": "Orientation in the world frame, as given.",
    "length_m": "Length of the box.",
    "width_m": "Width of the box.",
    "speed_mps": "Speed over the ground.",
    "accel_mps2": "Rate of change of speed.",
    "lateral_accel_mps2": "Acceleration across the direction of travel, positive to the left.",
    "yaw_rate_radps": "Rate of turn, positive to the left.",
    "heading_rad": "Smoothed orientation, not wrapped: a full left circle adds 2π.",
    "curvature_per_m": "Yaw rate over speed: 1 / radius, positive to the left.",
    "slip_rad": "Angle between heading and travel: 0 forwards, π/2 sideways, π in reverse.",
    "lane_shift_m": "The track's own travel across the road, positive to its left. "
    "Bends and turns add nothing.",
    "extent_m": "The greatest distance between two of the track's positions.",
}

# In a relation's condition, the relation's subject takes the ego's place.
FROM_EGO_FIELDS = {
    "forward_m": "Position ahead of the ego, along its heading.",
    "left_m": "Position to the left of the ego.",
    "distance_m": "Distance from the ego's position.",
    "gap_m": "Least distance between the box and the ego's, 0 if they touch.",
    "closing_speed_mps": "How fast the distance from the ego shrinks.",
    "ttc_s": "Time until the box would touch the ego's at constant velocities, at most 20.",
    "headway_s": "Gap over the speed of whichever of the track and the ego is behind.",
    "along_m": "Position ahead of the ego, along the path that its lane follows.",
    "lateral_m": "Offset to the left of the path that the ego's lane follows.",
    "road_angle_rad": "Angle between heading and that path: 0 with the ego, π against it.",
}

# Unknown in a log that has no map.
LANE_FIELDS = {
    "lane": "The number of the track's lane in its log's map, or -1 for none.",
    "lane_type": "0 for no lane, 1 for a vehicle lane, 2 for a bus lane, 3 for a bike lane.",
    "lane_angle_rad": "Angle between travel and the best aligned lane here; 0 off the lanes.",
    "lane_change": "1 during a change to the lane on its left, -1 to its right, else 0.",
    "on_intersection": "1 if its lane crosses an intersection, else 0.",
    "in_drivable_area": "1 if its centre is in a drivable area, else 0.",
    "intersection_distance_m": "From its centre to the nearest intersection, at most 20.",
    "crossing_distance_m": "From its box to the nearest pedestrian crossing, at most 20.",
    "governed_lane": "For a stop sign, the number of the lane that must stop; else -1.",
}

# Only in a relation's condition. They describe the other track as the subject sees it.
PAIR_FIELDS = {
    "past_end_m": "How far its centre lies beyond the subject's front or rear; negative beside it.",
    "past_side_m": "How far its centre lies outside the subject's flanks.",
    "overlap_m": "How far its width reaches into the subject's, seen from the front.",
    "bearing_rad": "Its direction from the subject's heading, positive to the left.",
    "course_bearing_rad": "Its direction from the subject's direction of travel.",
    "course_angle_rad": "Angle between the two directions of travel, or headings under 1 m/s.",
    "onward_speed_mps": "Its own velocity along the subject's heading.",
    "leftward_speed_mps": "Its own velocity to the subject's left.",
    "pet_s": "Post-encroachment time: how long before or after now its box covers ground that "
    "the subject's covers now, at most 10.",
}
LANE_PAIR_FIELDS = {
    "same_lane": "1 if it is in the subject's lane, followed straight on in both directions.",
    "next_lane": "1 if it is on the subject's lane segment, or one that directly follows.",
    "neighbour_lane": "1 if it is on the segment to the left or right of the subject's.",
    "same_side": "1 if it is on the subject's side of the road.",
    "opposite_side": "1 if it is on the other side of the subject's road.",
    "in_governed_lane": "1 if the subject is a stop sign, and it is in the lane that must stop.",
}

FIELDS = OWN_FIELDS | FROM_EGO_FIELDS | LANE_FIELDS
CONDITION_FIELDS = PAIR_FIELDS | LANE_PAIR_FIELDS
RELATIVE_FIELDS = FROM_EGO_FIELDS | CONDITION_FIELDS
MAP_FIELDS = LANE_FIELDS | LANE_PAIR_FIELDS

# Smoothed box centres in one frame for each log, from which pair fields are computed.
SCENE_FIELDS = ("scene:x_m", "scene:y_m", "scene:yaw_rad", "scene:vx_mps", "scene:vy_mps")


def split_field(field: str) -> tuple[str, bool]:
    """Return the stored field's name, and whether its sign is dropped."""
    unsigned = field.startswith("abs(") and field.endswith(")")
    return field[4:-1] if unsigned else field, unsigned

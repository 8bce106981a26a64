"""The lane that each stop sign governs."""

import numpy as np
import shapely

from strive_sql.geometry.motion import Motion
from strive_sql.geometry.timeline import Reals, Timeline
from strive_sql.maps.lane_shapes import LaneShapes
from strive_udf.arrays import Mask

_REACH_M = 10.0
_FACING_RAD = np.radians(120)


def governed_lanes(
    shapes: LaneShapes, timeline: Timeline, motion: Motion, is_stop_sign: Mask
) -> Reals:
    """Return a lane or -1 for each track.

    Of the lanes near a sign and outside intersections, it is the one with an edge that ends
    nearest. Either edge counts, since signs also stand on the left; so lanes that the sign faces
    come first, or a one-way cross street could take it.
    """
    governed = np.full(len(is_stop_sign), -1.0)
    for track in np.flatnonzero(is_stop_sign).tolist():
        rows = timeline.rows(track)
        seen_m = np.column_stack([motion.x_m[rows], motion.y_m[rows]])
        seen_m = seen_m[np.isfinite(seen_m).all(axis=1)]
        if not len(seen_m):
            continue
        place_m = seen_m.mean(axis=0)
        sign = shapely.Point(place_m)
        lanes = shapes.regions.tree.query(sign, "dwithin", _REACH_M)
        lanes = lanes[~shapes.is_intersection[lanes]]
        if not len(lanes):
            continue
        facing = np.nansum(np.exp(1j * motion.heading_rad[rows]))
        is_faced = np.abs(np.angle(facing * np.exp(-1j * shapes.exit_rad[lanes]))) > _FACING_RAD
        to_end_m = np.linalg.norm(shapes.ends_m[:, lanes] - place_m, axis=2).min(axis=0)
        to_lane_m = shapely.distance(shapes.regions.shapes[lanes], sign)
        ranks = lanes, to_lane_m.round(4), to_end_m.round(4), ~is_faced | (facing == 0)
        governed[track] = lanes[np.lexsort(ranks)[0]]
    return governed

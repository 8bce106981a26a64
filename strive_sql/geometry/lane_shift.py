"""Each track's own travel across the road, with bends and turns left out."""

import numpy as np

from strive_sql.geometry import lane_changes, path_shape
from strive_sql.geometry.motion import Motion
from strive_sql.geometry.path import Path
from strive_sql.geometry.sideways import Placement
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.arrays import Mask

_SHORTEST_OWN_PATH_M = 40.0


def measure(timeline: Timeline, motion: Motion, placement: Placement, wheeled: Mask) -> Reals:
    """Return the shift: by offset from the ego's road while on it, else by the track's own path."""
    steps_m, on_road = placement.steps_m(), placement.on_road
    travel_m = np.hypot(motion.vx_mps, motion.vy_mps) * np.diff(timeline.t_s, prepend=0)
    travel_m[timeline.run_starts[:-1]] = 0
    off_road_m = np.add.reduceat(np.nan_to_num(travel_m) * ~on_road, timeline.track_starts[:-1])
    for track in np.flatnonzero(wheeled & (off_road_m > _SHORTEST_OWN_PATH_M)).tolist():
        rows = timeline.rows(track)
        t_s = timeline.t_s[rows]
        path = Path.driven(t_s, motion.x_m[rows], motion.y_m[rows], motion.heading_rad[rows])
        if changes := lane_changes.decide(path_shape.steps(path), []):
            own_m = np.interp(t_s, path.t_s, path_shape.shift_at(path.station_m, changes))
            steps_m[rows] = np.where(on_road[rows], steps_m[rows], np.diff(own_m, prepend=0))

    shift_m = np.cumsum(steps_m)
    shift_m -= timeline.spread(shift_m[timeline.track_starts[:-1]])
    return np.where(np.isnan(motion.x_m), np.nan, shift_m)

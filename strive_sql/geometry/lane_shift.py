"""Each track's own travel across the road, with bends and turns left out."""

import numpy as np

from strive_sql.geometry import lane_changes, path_shape
from strive_sql.geometry.motion import Motion
from strive_sql.geometry.path import Path
from strive_sql.geometry.sideways import Placement
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.arrays import Mask

_SHORTEST_OWN_PATH_M = 40.0
_SHORTEST_STRAY_M = 5.0


def measure(timeline: Timeline, motion: Motion, placement: Placement, wheeled: Mask) -> Reals:
    """Return the shift: by offset from the ego's road while on it, else by the track's own path."""
    steps_m, on_road = placement.steps_m(), placement.on_road
    travel_m = np.hypot(motion.vx_mps, motion.vy_mps) * np.diff(timeline.t_s, prepend=0)
    travel_m[timeline.run_starts[:-1]] = 0
    driven_m, off_road_m = (
        np.add.reduceat(np.nan_to_num(travel_m) * part, timeline.track_starts[:-1])
        for part in (True, ~on_road)
    )
    strays = wheeled & (driven_m > _SHORTEST_OWN_PATH_M) & (off_road_m > _SHORTEST_STRAY_M)
    for track in np.flatnonzero(strays).tolist():
        rows = timeline.rows(track)
        t_s = timeline.t_s[rows]
        path = Path.driven(t_s, motion.x_m[rows], motion.y_m[rows], motion.heading_rad[rows])
        for change in lane_changes.decide(path_shape.steps(path), []):
            own_m = np.interp(t_s, path.t_s, change.at(path.station_m))
            own_steps_m = np.diff(own_m, prepend=own_m[0])
            # The road measures no move that is partly off it, so the path gives all of that one.
            moving = own_steps_m != 0
            if not on_road[rows][moving].all():
                steps_m[rows][moving] = own_steps_m[moving]

    shift_m = np.cumsum(steps_m)
    shift_m -= timeline.spread(shift_m[timeline.track_starts[:-1]])
    return np.where(np.isnan(motion.x_m), np.nan, shift_m)

"""The line that a track drove, by distance along it (its station)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_sql.geometry.timeline import FINEST_STEP_S, Reals
from strive_udf.arrays import Ints

TIGHTEST_BEND_PER_M = 1 / 45  # Anything tighter is a corner.
_SPACING_M = 1.5  # Closer points would take their direction from noise.


@dataclass(frozen=True)
class Path:
    t_s: Reals
    x_m: Reals
    y_m: Reals
    station_m: Reals
    sideways_m: Reals  # The integral of direction: a line on a straight, a parabola on an arc.

    @classmethod
    def driven(cls, t_s: Reals, x_m: Reals, y_m: Reals, heading_rad: Reals) -> "Path":
        """Return the path without its stops and reversing. It has no points if none is known."""
        kept, station_m, sideways_m = _trace(t_s, x_m, y_m, heading_rad)
        return cls(t_s[kept], x_m[kept], y_m[kept], station_m, sideways_m)


@njit(cache=True, nogil=True)
def _trace(t_s: Reals, x_m: Reals, y_m: Reals, heading_rad: Reals) -> tuple[Ints, Reals, Reals]:
    kept = np.empty(len(x_m), np.int64)
    station_m, sideways_m = np.zeros(len(x_m)), np.zeros(len(x_m))
    count, direction_rad, looked_s = 0, 0.0, -np.inf
    for i in range(len(x_m)):
        if np.isnan(x_m[i] + y_m[i] + heading_rad[i]) or t_s[i] - looked_s < 0.75 * FINEST_STEP_S:
            continue
        looked_s = t_s[i]
        if count:
            dx_m, dy_m = x_m[i] - x_m[kept[count - 1]], y_m[i] - y_m[kept[count - 1]]
            if dx_m * np.cos(heading_rad[i]) + dy_m * np.sin(heading_rad[i]) < _SPACING_M:
                continue
            turn_rad = np.arctan2(dy_m, dx_m) - direction_rad
            direction_rad += turn_rad - 2 * np.pi * np.rint(turn_rad / (2 * np.pi))
            station_m[count] = station_m[count - 1] + np.hypot(dx_m, dy_m)
            sideways_m[count] = sideways_m[count - 1] + direction_rad * np.hypot(dx_m, dy_m)
        kept[count] = i
        count += 1
    return kept[:count], station_m[:count], sideways_m[:count]

"""Without a map, the road is the path that the ego drove, less its lane changes."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_sql.geometry.motion import Motion, wrap
from strive_sql.geometry.path import TIGHTEST_BEND_PER_M, Path
from strive_sql.geometry.path_shape import Step, shift_at
from strive_sql.geometry.sideways import Placement
from strive_sql.geometry.timeline import Reals, Timeline

_ONWARD_M = np.arange(4.0, 301.0, 4.0)  # The road is continued this far past both ends.
_ARC_FITS_M = (60.0, 35.0, 22.0, 12.0)  # The longest that is one arc is used.
_ARC_MISFIT_M = 0.04
_LONGEST_BEND_RAD = 1.2


@dataclass(frozen=True)
class Road:
    path: Path
    station_m: Reals
    x_m: Reals
    y_m: Reals
    direction_rad: Reals
    shift_m: Reals  # How far the ego's lane changes put its path to the left of the road.

    @classmethod
    def along(
        cls, path: Path, changes: list[Step], start_heading_rad: float, end_heading_rad: float
    ) -> "Road":
        shift_m = shift_at(path.station_m, changes)
        station_m, sideways_m = path.station_m, path.sideways_m - shift_m
        back_x, back_y = _continue(-station_m[::-1], sideways_m[::-1], start_heading_rad)
        on_x, on_y = _continue(station_m, sideways_m, end_heading_rad, 1)
        x_m = np.concatenate([path.x_m[0] - back_x[::-1], path.x_m, path.x_m[-1] + on_x])
        y_m = np.concatenate([path.y_m[0] - back_y[::-1], path.y_m, path.y_m[-1] + on_y])
        all_m = np.concatenate([-_ONWARD_M[::-1], station_m, station_m[-1] + _ONWARD_M])
        direction_rad = np.unwrap(np.arctan2(np.gradient(y_m), np.gradient(x_m)))
        return cls(path, all_m, x_m, y_m, direction_rad, np.interp(all_m, station_m, shift_m))

    def place(self, timeline: Timeline, motion: Motion) -> Placement:
        """Return where every sample lies on the road.

        The search starts from where the ego then was, so a road driven twice is no trouble.
        """
        near_m = np.interp(timeline.t_s, self.path.t_s, self.path.station_m)
        station_m, offset_m = _project(
            motion.x_m, motion.y_m, near_m, self.station_m, self.x_m, self.y_m, self.direction_rad
        )
        slope = np.diff(self.shift_m, prepend=0) / np.diff(self.station_m, prepend=-np.inf)
        direction_rad = np.interp(station_m, self.station_m, self.direction_rad - slope)
        return Placement.of(
            timeline,
            station_m,
            offset_m + np.interp(station_m, self.station_m, self.shift_m),
            np.abs(wrap(motion.heading_rad - direction_rad)),
            np.hypot(motion.vx_mps, motion.vy_mps),
            self.path.station_m[-1],
        )


def _continue(
    station_m: Reals, sideways_m: Reals, heading_rad: float, sense: int = -1
) -> tuple[Reals, Reals]:
    """Return points on the arc that the path ends on, from its end. Sense -1 is for its start."""
    curvature_per_m = 0.0
    back_m = station_m - station_m[-1]
    for fit_m in _ARC_FITS_M:
        last = back_m >= -fit_m
        if last.sum() < 5 or back_m[0] > -_ARC_FITS_M[-1]:
            break
        powers = np.vander(back_m[last], 3)
        (half_curvature, slope, _), misfit_m2, *_ = np.linalg.lstsq(powers, sideways_m[last])
        if misfit_m2.sum() < last.sum() * _ARC_MISFIT_M**2:
            gentle = abs(2 * half_curvature) < TIGHTEST_BEND_PER_M
            if gentle and np.cos(sense * slope - heading_rad) > 0.99:
                curvature_per_m, heading_rad = 2 * half_curvature * sense, sense * slope
            break
    step_m = _ONWARD_M[0]
    bend_rad = np.clip(
        curvature_per_m * (_ONWARD_M - step_m / 2), -_LONGEST_BEND_RAD, _LONGEST_BEND_RAD
    )
    direction_rad = heading_rad + bend_rad
    return np.cumsum(np.cos(direction_rad)) * step_m, np.cumsum(np.sin(direction_rad)) * step_m


@njit(cache=True, nogil=True)
def _project(
    x_m: Reals,
    y_m: Reals,
    near_m: Reals,
    station_m: Reals,
    road_x_m: Reals,
    road_y_m: Reals,
    direction_rad: Reals,
) -> tuple[Reals, Reals]:
    """Slide along the road until each point is square to it."""
    found_m, offset_m = np.full(len(x_m), np.nan), np.full(len(x_m), np.nan)
    cos, sin = np.cos(direction_rad), np.sin(direction_rad)
    for i in range(len(x_m)):
        at_m, stride_m, last_step_m = near_m[i], 30.0, 0.0
        for _ in range(0 if np.isnan(x_m[i] + y_m[i]) else 30):
            k = min(max(np.searchsorted(station_m, at_m) - 1, 0), len(station_m) - 2)
            share = (at_m - station_m[k]) / (station_m[k + 1] - station_m[k])
            dx_m = x_m[i] - road_x_m[k] - share * (road_x_m[k + 1] - road_x_m[k])
            dy_m = y_m[i] - road_y_m[k] - share * (road_y_m[k + 1] - road_y_m[k])
            ux, uy = cos[k] + share * (cos[k + 1] - cos[k]), sin[k] + share * (sin[k + 1] - sin[k])
            step_m = dx_m * ux + dy_m * uy
            if abs(step_m) < 0.2:
                found_m[i], offset_m[i] = at_m + step_m, dy_m * ux - dx_m * uy
                break
            if step_m * last_step_m < 0:
                stride_m = abs(last_step_m) / 2
            last_step_m = min(max(step_m, -stride_m), stride_m)
            at_m += last_step_m
    return found_m, offset_m

"""The lanes' geometry: where they lie, which way they run, and where a point is across one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_loaders.road_map import Lane, Points
from strive_sql.geometry.motion import wrap
from strive_sql.geometry.timeline import Reals
from strive_sql.maps.regions import Cells, Regions
from strive_udf.arrays import Ints

_TURN_RAD = np.radians(30)
_TANGENT_REACH_M = 1.0  # A chord, unlike the nearest segment, turns smoothly at a corner.


@dataclass(frozen=True)
class Visits:
    """Each pair of a sample and a lane that holds it."""

    rows: Ints
    lanes: Ints
    direction_rad: Reals  # Of the lane, at the sample.
    to_left_m: Reals  # From the sample to the lane's left boundary.
    to_right_m: Reals


class LaneShapes:
    """Arrays with a value for each lane."""

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.regions = Regions.outlined(
            [np.concatenate([lane.left_m, lane.right_m[::-1]]) for lane in lanes]
        )
        self.is_intersection = np.array([lane.is_intersection for lane in lanes], bool)
        self._sides = left, right = (
            _Boundaries([lane.left_m for lane in lanes]),
            _Boundaries([lane.right_m for lane in lanes]),
        )
        every = np.arange(len(lanes))
        self.ends_m = np.stack([left.last_m, right.last_m])
        self.course_rad = _angle(left.last_m - left.first_m + right.last_m - right.first_m)
        self.exit_rad = _angle(left.chord(every, np.inf) + right.chord(every, np.inf))
        entry_rad = _angle(left.chord(every, -np.inf) + right.chord(every, -np.inf))
        turn_rad = wrap(self.exit_rad - entry_rad)
        self.turn = np.sign(turn_rad) * (np.abs(turn_rad) > _TURN_RAD)  # 1 is left, 0 straight.

    def visits(self, cells: Cells) -> Visits:
        rows, lanes = self.regions.holding(cells)
        (to_left_m, left_chord_m), (to_right_m, right_chord_m) = (
            side.nearest(lanes, cells.x_m[rows], cells.y_m[rows]) for side in self._sides
        )
        return Visits(rows, lanes, _angle(left_chord_m + right_chord_m), to_left_m, to_right_m)


class _Boundaries:
    """One side of every lane, laid end to end."""

    def __init__(self, lines_m: Sequence[Points]) -> None:
        self._points_m = np.concatenate([np.empty((0, 2)), *lines_m])
        self._starts = np.cumsum([0, *map(len, lines_m)])
        steps_m = np.hypot(*np.diff(self._points_m, axis=0, prepend=0).T)
        steps_m[self._starts[:-1]] = 1  # Keeps the lines apart, without spending precision.
        self._station_m = np.cumsum(steps_m)
        self.first_m = self._points_m[self._starts[:-1]]
        self.last_m = self._points_m[self._starts[1:] - 1]

    def nearest(self, lanes: Ints, x_m: Reals, y_m: Reals) -> tuple[Reals, Points]:
        """Return the distance from each point to its lane's line, and the chord there."""
        distance_m, station_m = _project(
            x_m, y_m, lanes, self._points_m, self._starts, self._station_m
        )
        return distance_m, self.chord(lanes, station_m)

    def chord(self, lanes: Ints, station_m: Reals | float) -> Points:
        if not len(lanes):
            return np.empty((0, 2))
        ends_m = self._station_m[self._starts[lanes]], self._station_m[self._starts[lanes + 1] - 1]
        station_m = np.clip(station_m, *ends_m)
        span_m = np.clip([station_m - _TANGENT_REACH_M, station_m + _TANGENT_REACH_M], *ends_m)
        behind_m, ahead_m = np.stack(
            [np.interp(span_m, self._station_m, axis_m) for axis_m in self._points_m.T], axis=-1
        )
        chord_m: Points = ahead_m - behind_m
        return chord_m


def _angle(vectors: Points) -> Reals:
    return np.arctan2(vectors[:, 1], vectors[:, 0])


@njit(cache=True, nogil=True, error_model="numpy")
def _project(
    x_m: Reals, y_m: Reals, lines: Ints, points_m: Points, starts: Ints, stations_m: Reals
) -> tuple[Reals, Reals]:
    least_m2, station_m = np.full(len(lines), np.inf), np.zeros(len(lines))
    for i, line in enumerate(lines):
        for j in range(starts[line], starts[line + 1] - 1):
            x, y = x_m[i] - points_m[j, 0], y_m[i] - points_m[j, 1]
            dx, dy = points_m[j + 1, 0] - points_m[j, 0], points_m[j + 1, 1] - points_m[j, 1]
            share = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0), 1.0)
            gap_m2 = (x - share * dx) ** 2 + (y - share * dy) ** 2
            if gap_m2 < least_m2[i]:
                least_m2[i] = gap_m2
                station_m[i] = stations_m[j] + share * (stations_m[j + 1] - stations_m[j])
    return np.sqrt(least_m2), station_m

"""How far the shape of a path speaks for a lane change, as opposed to bends in the road.

In each window of the path, two explanations compete. Both start from an arc. The road's adds
two changes of curvature; the lane change's adds a sideways step, and at most one such change.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_sql.geometry.path import TIGHTEST_BEND_PER_M, Path
from strive_sql.geometry.timeline import Reals
from strive_udf.arrays import Ints

_POINTS = 33
_WINDOWS_S = (6.0, 8.5, 12.0, 17.0)
_STRIDE_S = 0.5
_SHORTEST_WINDOW_M = 25.0
_STEP_M = (2.2, 8.0)
_DURATION_S = (1.5, 11.0)
STEEPEST_SLOPE = 0.3  # Sideways over forwards, on average; a steeper step is two turns.
_FLOOR_M2 = _POINTS * 0.04**2  # Misfit that neither explanation needs to account for.
_BEND_COST = 1.5  # The step's explanation pays this factor for also changing the curvature.
_LEAST_ADVANTAGE = 2.0
_CONTEXTS = np.array([0.4, 0.7, 1.0])  # Road on each side of a step, in lengths of the step.


@dataclass(frozen=True)
class Step:
    """A possible lane change."""

    start_m: float
    end_m: float
    shift_m: float
    advantage: float  # The path's misfit without it over that with it.

    def at(self, station_m: Reals) -> Reals:
        return self.shift_m * ease((station_m - self.start_m) / (self.end_m - self.start_m))


def ease(share: Reals) -> Reals:
    eased: Reals = (1 - np.cos(np.pi * np.clip(share, 0, 1))) / 2
    return eased


_U = np.linspace(0, 1, _POINTS)
_ARCS = np.linalg.qr(np.vander(_U, 3))[0]
_OFF_ARC = np.eye(_POINTS) - _ARCS @ _ARCS.T
_BENDS = [_U**3, (_U - 0.5) ** 4, *(np.maximum(_U - at, 0) ** 2 for at in np.arange(1, 12) / 12)]
_STEP_SPANS = np.array(
    [
        (start, start + width)
        for width in (0.25, 0.33, 0.44, 0.58)
        for start in np.linspace(0, 1 - width, round((1 - width) * 20) + 1)
    ]
)
_SHAPES = np.array([*_BENDS, *(ease((_U - a) / (b - a)) for a, b in _STEP_SPANS)]) @ _OFF_ARC
_GRAM = _SHAPES @ _SHAPES.T


def steps(path: Path) -> list[Step]:
    """Return the steps that the path's shape suggests. They may overlap."""
    if len(path.t_s) < 2 or path.station_m[-1] < _SHORTEST_WINDOW_M:
        return []
    start_m, length_m = _windows(path)
    at_m = start_m[:, None] + length_m[:, None] * _U
    sideways_m = np.interp(at_m, path.station_m, path.sideways_m)
    advantage, step, shift_m = _compete(*_match(sideways_m), _GRAM, len(_BENDS))
    # A corner has more changes of curvature than the road's explanation allows for.
    bend_per_m = (
        np.abs(np.diff(sideways_m[:, :: _POINTS // 4], 2)).max(axis=1) / (length_m / 4) ** 2
    )
    spans_m = start_m[:, None] + length_m[:, None] * _STEP_SPANS[step]
    duration_s = np.diff(np.interp(spans_m, path.station_m, path.t_s))[:, 0]
    plausible = (
        (advantage > _LEAST_ADVANTAGE)
        & (bend_per_m < TIGHTEST_BEND_PER_M)
        & (np.abs(shift_m) < STEEPEST_SLOPE * np.diff(spans_m)[:, 0])
        & (duration_s > _DURATION_S[0])
        & (duration_s < _DURATION_S[1])
    )
    found = np.column_stack([spans_m, shift_m, advantage])[plausible]
    return [Step(*row) for row in found.tolist()]


def judge(path: Path, start_m: float, end_m: float, shift_m: float) -> Step:
    """Return this step, with how much more like a road the path is without it."""
    context_m = (end_m - start_m) * _CONTEXTS
    first_m, last_m = np.clip([start_m - context_m, end_m + context_m], 0, path.station_m[-1])
    at_m = first_m[:, None] + (last_m - first_m)[:, None] * _U
    sideways_m = np.interp(at_m, path.station_m, path.sideways_m)
    without_m = sideways_m - shift_m * ease((at_m - start_m) / (end_m - start_m))
    with_m2, without_m2 = (
        _road_misfits(*_match(values_m), _GRAM, len(_BENDS)) for values_m in (sideways_m, without_m)
    )
    return Step(start_m, end_m, shift_m, float(np.exp(np.log(with_m2 / without_m2).mean())))


def shift_at(station_m: Reals, changes: list[Step]) -> Reals:
    """Return how far to the left the steps have taken a track, at each of its path's stations."""
    steps_m = np.zeros(len(station_m) + 1)
    for change in changes:
        first, last = np.searchsorted(station_m, (change.start_m, change.end_m))
        steps_m[first : last + 1] += np.diff(
            change.at(station_m[first:last]), prepend=0, append=change.shift_m
        )
    return np.cumsum(steps_m[:-1])


def _match(sideways_m: Reals) -> tuple[Reals, Reals]:
    """Return each window's misfit to an arc, and how what is left matches each shape."""
    off_arc_m = (sideways_m - sideways_m[:, :1]) @ _OFF_ARC
    return (off_arc_m**2).sum(axis=1) + _FLOOR_M2, off_arc_m @ _SHAPES.T


def _windows(path: Path) -> tuple[Reals, Reals]:
    """Return where windows start, and their lengths. They are set in time, to suit the speed."""
    ticks_s = path.t_s[np.flatnonzero(np.diff(path.t_s // _STRIDE_S, prepend=-1))]
    reach_s = np.array(_WINDOWS_S)[:, None] / 2
    start_m = np.interp(ticks_s - reach_s, path.t_s, path.station_m).ravel()
    length_m = np.interp(ticks_s + reach_s, path.t_s, path.station_m).ravel() - start_m
    usable = length_m >= _SHORTEST_WINDOW_M
    return start_m[usable], length_m[usable]


@njit(cache=True, nogil=True)
def _fit_pair(match: Reals, gram: Reals, a: int, b: int) -> tuple[float, float]:
    """Return the sum of squares that shapes a and b explain together, and a's coefficient."""
    determinant = gram[a, a] * gram[b, b] - gram[a, b] ** 2
    of_a = (match[a] * gram[b, b] - match[b] * gram[a, b]) / determinant
    of_b = (match[b] * gram[a, a] - match[a] * gram[a, b]) / determinant
    return of_a * match[a] + of_b * match[b], of_a


@njit(cache=True, nogil=True)
def _road_misfits(squares_m2: Reals, matches: Reals, gram: Reals, bend_count: int) -> Reals:
    misfits_m2 = squares_m2.copy()
    for window in range(len(matches)):
        for a in range(bend_count):
            for b in range(a):
                left_m2 = squares_m2[window] - _fit_pair(matches[window], gram, a, b)[0]
                misfits_m2[window] = min(misfits_m2[window], left_m2)
    return misfits_m2


@njit(cache=True, nogil=True)
def _compete(
    squares_m2: Reals, matches: Reals, gram: Reals, bend_count: int
) -> tuple[Reals, Ints, Reals]:
    """Return, for each window, the road's misfit over the best step's, that step, and its size."""
    advantage, shift_m = np.zeros(len(matches)), np.zeros(len(matches))
    best_step = np.zeros(len(matches), np.int64)
    roads_m2 = _road_misfits(squares_m2, matches, gram, bend_count)
    for window in range(len(matches)):
        match, total_m2, road_m2 = matches[window], squares_m2[window], roads_m2[window]
        if road_m2 < _LEAST_ADVANTAGE * _FLOOR_M2:
            continue
        for step in range(bend_count, len(match)):
            for bend in range(-1, bend_count):
                size_m = match[step] / gram[step, step]
                misfit_m2 = total_m2 - size_m * match[step]
                if bend >= 0:
                    explained_m2, size_m = _fit_pair(match, gram, step, bend)
                    misfit_m2 = (total_m2 - explained_m2) * _BEND_COST
                if (
                    _STEP_M[0] < abs(size_m) < _STEP_M[1]
                    and road_m2 > advantage[window] * misfit_m2
                ):
                    advantage[window] = road_m2 / misfit_m2
                    best_step[window], shift_m[window] = step - bend_count, size_m
    return advantage, best_step, shift_m

"""Sideways moves of tracks, measured as offsets from a road."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_sql.geometry.motion import SPEED_ERROR_MPS
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.arrays import Ints, Mask

_ROAD_HALF_WIDTH_M = 14.0
_TURNED_OFF_COS = np.cos(0.7)
_SETTLED_SHARE = 0.65  # Of a move's steepest angle, which both of its ends must be under.
_PAUSED_SHARE = 0.15  # A move is over here, even if another to the same side follows.
_STILL_SLOPE = 1e-6  # Clean tracks run exactly straight, which is no part of their next move.
_TRUSTED_BEYOND_M = 60.0  # Further past the ends of the ego's path, the road is a guess.
_LARGEST_MOVE_M = 11.0


@dataclass(frozen=True)
class Placement:
    """Where each sample lies on a road, and the moves across it."""

    station_m: Reals
    offset_m: Reals
    angle_rad: Reals  # From 0, with the road, to π, against it.
    on_road: Mask
    moves: Ints  # A first and a last sample in each row.

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        station_m: Reals,
        offset_m: Reals,
        angle_rad: Reals,
        speed_mps: Reals,
        driven_m: float,
    ) -> "Placement":
        beyond_m = np.maximum(-station_m, station_m - driven_m)
        aligned = np.abs(np.cos(angle_rad)) > _TURNED_OFF_COS
        on_road = aligned & (np.abs(offset_m) < _ROAD_HALF_WIDTH_M) & (beyond_m < _TRUSTED_BEYOND_M)
        slope = timeline.smooth(offset_m, SPEED_ERROR_MPS)[1] / np.maximum(speed_mps, 1)
        moves = _moves(slope, on_road, timeline.run_starts)
        moves = moves[np.abs(np.diff(offset_m[moves])[:, 0]) < _LARGEST_MOVE_M]
        return cls(station_m, offset_m, angle_rad, on_road, moves)

    @classmethod
    def nowhere(cls, unknown: Reals) -> "Placement":
        return cls(unknown, unknown, unknown, unknown > 0, np.empty((0, 2), np.int64))

    def steps_m(self) -> Reals:
        """Return how far to its own left each sample has moved since the one before."""
        edges = np.zeros(len(self.offset_m) + 1, np.int64)
        edges[self.moves[:, 0] + 1] += 1
        edges[self.moves[:, 1] + 1] -= 1
        known = np.flatnonzero(self.on_road)
        steps_m = np.zeros(len(self.offset_m))
        steps_m[known] = np.diff(self.offset_m[known], prepend=0) * np.sign(
            np.cos(self.angle_rad[known])
        )
        return steps_m * np.cumsum(edges[:-1])


@njit(cache=True, nogil=True)
def _moves(slope: Reals, on_road: Mask, run_starts: Ints) -> Ints:
    """Return the stretches of travel to one side that start and end along the road.

    A track that turns off, or takes a bend that the ego has not reached, never settles again.
    """
    moves = np.empty((len(slope), 2), np.int64)
    count = 0
    for run in range(len(run_starts) - 1):
        first = last = -1
        top, opening, stays = 0.0, 0.0, True
        for i in range(run_starts[run], run_starts[run + 1] + 1):
            ended = i == run_starts[run + 1]
            if not ended and np.isnan(slope[i]):
                continue
            if last < 0 and not ended:
                first, opening = i, abs(slope[i])
            elif last >= 0 and (
                ended
                or top < _STILL_SLOPE
                or (slope[i] > 0) != (slope[last] > 0)
                or abs(slope[i]) < _PAUSED_SHARE * top
            ):
                # Only a move that the run's own ends cut off can be unsettled.
                closing = abs(slope[last]) if ended else 0.0
                if stays and first < last and max(opening, closing) <= _SETTLED_SHARE * top:
                    moves[count, 0], moves[count, 1] = first, last
                    count += 1
                first, top, opening, stays = last, 0.0, 0.0, on_road[last]
            if not ended:
                top, stays, last = max(top, abs(slope[i])), stays and on_road[i], i
    return moves[:count]

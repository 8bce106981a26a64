"""A batch in which each pair of tracks is one track: the other, as the subject sees it.

So every operator and library event that works from the ego works from any track.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from strive_udf import boxes, pair_kernels
from strive_udf.arrays import Floats, Ints, Signal
from strive_udf.batch import Batch
from strive_udf.evaluation import Evaluation
from strive_udf.fields import LANE_PAIR_FIELDS, RELATIVE_FIELDS
from strive_udf.node import Node
from strive_udf.pair_kernels import COS, HALF_LENGTH, HALF_WIDTH, OPENS_TRACK, SIN
from strive_udf.pairing import Pairs

_SLOW_MPS = 1.0
_ON_ROAD_M = 14.0
_ALONG_ROAD_RAD = 0.7
_LANE_BITS = dict(zip(LANE_PAIR_FIELDS, (1, 2, 4, 8, 16), strict=False))


class PairEvaluation(Evaluation):
    """Runs a relation's condition. What does not depend on the subject runs once, outside."""

    def __init__(self, outer: Evaluation, pairs: Pairs) -> None:
        self._outer, self._pairs = outer, pairs
        base, size = outer.batch, len(pairs.subject)
        firsts = np.flatnonzero(pairs.opens == OPENS_TRACK)
        track = base.track_of(pairs.other[firsts])
        super().__init__(
            Batch(
                base.t_ns[pairs.subject],
                np.append(np.flatnonzero(pairs.opens), size),
                np.append(firsts, size),
                base.track_log[track],
                base.track_category[track],
                base.logs,
                _PairFields(base, pairs).read,
            )
        )

    def of_ego(self, node: Node) -> Signal:
        return self._outer(node)[self._pairs.subject]

    def _compute(self, node: Node) -> Signal:
        return super()._compute(node) if node.is_relative else self._outer(node)[self._pairs.other]


def _between(one_rad: Floats, other_rad: Floats) -> Floats:
    """Return the signed angle from one direction to the other."""
    turn_rad = other_rad - one_rad
    return turn_rad - 2 * np.pi * np.rint(turn_rad / (2 * np.pi))


class _PairFields:
    """Has a property for each relative field."""

    def __init__(self, base: Batch, pairs: Pairs) -> None:
        self._base, self._pairs = base, pairs

    def read(self, name: str) -> Floats:
        if name in _LANE_BITS:
            return self._if_mapped(self._lane_bits & _LANE_BITS[name] > 0)
        values: Floats = getattr(self, name) if name in RELATIVE_FIELDS else self._theirs(name)
        return values

    def _ours(self, name: str) -> Floats:
        return self._base.field(name)[self._pairs.subject]

    def _theirs(self, name: str) -> Floats:
        return self._base.field(name)[self._pairs.other]

    def _own(self, row: int) -> Floats:
        values: Floats = self._pairs.scene[row][self._pairs.subject]
        return values

    def _turned(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        cos, sin = self._own(COS), self._own(SIN)
        return x * cos + y * sin, y * cos - x * sin

    @cached_property
    def _position_m(self) -> tuple[Floats, Floats]:
        return self._turned(self._pairs.dx_m, self._pairs.dy_m)

    @cached_property
    def _own_velocity_mps(self) -> tuple[Floats, Floats]:
        return self._turned(self._theirs("scene:vx_mps"), self._theirs("scene:vy_mps"))

    @cached_property
    def _relative_velocity_mps(self) -> tuple[Floats, Floats]:
        vx_mps, vy_mps = (
            self._theirs(name) - self._ours(name) for name in ("scene:vx_mps", "scene:vy_mps")
        )
        return vx_mps, vy_mps

    @cached_property
    def _turn_rad(self) -> Floats:
        return _between(self._ours("scene:yaw_rad"), self._theirs("scene:yaw_rad"))

    @cached_property
    def _on_road(self) -> tuple[Floats, Floats, Floats]:
        """Return the other's place along and across the subject's lane, and its angle to it."""
        # Two tracks on one arc are square to their mean heading. Others go by the subject's.
        turn_rad = _between(0 * self._turn_rad, 2 * self._turn_rad) / 2
        half_rad = np.where(np.abs(turn_rad) < _ALONG_ROAD_RAD, turn_rad / 2, 0)
        cos, sin = np.cos(half_rad), np.sin(half_rad)
        by_arc = (
            self.forward_m * cos + self.left_m * sin,
            self.left_m * cos - self.forward_m * sin,
            np.abs(self._turn_rad),
        )
        # The ego's road is better where both are on it, for it is free of their own steering.
        alignment = np.cos(self._ours("road_angle_rad"))
        sense, angle_rad = np.sign(alignment), self._theirs("road_angle_rad")
        shared = (np.abs(alignment) > np.cos(_ALONG_ROAD_RAD)) & (
            np.abs(self._ours("lateral_m")) < _ON_ROAD_M
        )
        shared &= ~np.isnan(self._theirs("lateral_m"))
        by_road = (
            sense * (self._theirs("along_m") - self._ours("along_m")),
            sense * (self._theirs("lateral_m") - self._ours("lateral_m")),
            np.where(sense > 0, angle_rad, np.pi - angle_rad),
        )
        along_m, lateral_m, angle_rad = np.where(shared, by_road, by_arc)
        return along_m, lateral_m, angle_rad

    @cached_property
    def _lane_bits(self) -> Ints:
        base, pairs = self._base, self._pairs
        firsts = np.flatnonzero(pairs.opens == OPENS_TRACK)
        pair_log = base.track_log[base.track_of(pairs.subject[firsts])]
        ours, theirs = (
            np.fmax(read("lane"), -1).astype(np.int64) for read in (self._ours, self._theirs)
        )
        return base.lane_bits(np.repeat(pair_log, np.diff(firsts, append=len(ours))), ours, theirs)

    def _if_mapped(self, holds: np.ndarray) -> Floats:
        return np.where(
            np.isnan(self._ours("lane") + self._theirs("lane")), np.float32(np.nan), holds
        )

    def _course_rad(self, read: Callable[[str], Floats]) -> Floats:
        vx_mps, vy_mps = read("scene:vx_mps"), read("scene:vy_mps")
        # Where the ego's motion is not given, the scene's velocities are only relative.
        travels = (np.hypot(vx_mps, vy_mps) >= _SLOW_MPS) & ~np.isnan(read("extent_m"))
        return np.where(travels, np.arctan2(vy_mps, vx_mps), read("scene:yaw_rad"))

    @property
    def forward_m(self) -> Floats:
        return self._position_m[0]

    @property
    def left_m(self) -> Floats:
        return self._position_m[1]

    @property
    def distance_m(self) -> Floats:
        return np.hypot(self._pairs.dx_m, self._pairs.dy_m)

    @cached_property
    def gap_m(self) -> Floats:
        pairs = self._pairs
        gap_m: Floats = pair_kernels.gaps(
            pairs.scene, pairs.subject, pairs.other, pairs.dx_m, pairs.dy_m
        )
        return gap_m

    @property
    def closing_speed_mps(self) -> Floats:
        return boxes.closing_speed(self._pairs.dx_m, self._pairs.dy_m, *self._relative_velocity_mps)

    @property
    def ttc_s(self) -> Floats:
        length_m, width_m = 2 * self._pairs.scene[HALF_LENGTH:, self._pairs.other]
        return boxes.gap_and_ttc(
            *self._position_m,
            np.nan_to_num(self._turn_rad),
            *self._turned(*self._relative_velocity_mps),
            length_m,
            width_m,
            2 * self._own(HALF_LENGTH),
            2 * self._own(HALF_WIDTH),
        )[1]

    @property
    def headway_s(self) -> Floats:
        follower_mps = np.where(
            self.along_m > 0, self._ours("speed_mps"), self._theirs("speed_mps")
        )
        return boxes.headway(self.gap_m, follower_mps)

    @property
    def along_m(self) -> Floats:
        return self._on_road[0]

    @property
    def lateral_m(self) -> Floats:
        return self._on_road[1]

    @property
    def road_angle_rad(self) -> Floats:
        return self._on_road[2]

    @property
    def past_end_m(self) -> Floats:
        return np.abs(self.forward_m) - self._own(HALF_LENGTH)

    @property
    def past_side_m(self) -> Floats:
        return np.abs(self.left_m) - self._own(HALF_WIDTH)

    @property
    def overlap_m(self) -> Floats:
        overlap_m: Floats = self._pairs.scene[HALF_WIDTH][self._pairs.other] - self.past_side_m
        return overlap_m

    @property
    def bearing_rad(self) -> Floats:
        return np.arctan2(self.left_m, self.forward_m)

    @property
    def course_bearing_rad(self) -> Floats:
        return _between(
            self._course_rad(self._ours), np.arctan2(self._pairs.dy_m, self._pairs.dx_m)
        )

    @property
    def course_angle_rad(self) -> Floats:
        return np.abs(_between(self._course_rad(self._ours), self._course_rad(self._theirs)))

    @property
    def onward_speed_mps(self) -> Floats:
        return self._own_velocity_mps[0]

    @property
    def leftward_speed_mps(self) -> Floats:
        return self._own_velocity_mps[1]

    @property
    def pet_s(self) -> Floats:
        base, pairs = self._base, self._pairs
        pet_s: Floats = pair_kernels.encroachment_times(
            base.t_ns, pairs.scene, pairs.subject, pairs.other, *base.run_bounds(pairs.other)
        )
        return pet_s

    @property
    def in_governed_lane(self) -> Floats:
        lane = self._theirs("lane")
        return self._if_mapped((lane >= 0) & (lane == self._ours("governed_lane")))

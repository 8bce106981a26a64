"""How lanes relate: ahead, beside, and across the road."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np

from strive_loaders.road_map import Lane
from strive_sql.maps.lane_shapes import LaneShapes
from strive_udf.arrays import Ints


class Link(IntEnum):
    """The bits that say what lane b is to lane a."""

    THROUGH = 1
    SELF_OR_NEXT = 2
    NEIGHBOUR = 4
    SAME_SIDE = 8
    OPPOSITE_SIDE = 16


class LaneGraph:
    def __init__(self, lanes: Sequence[Lane], shapes: LaneShapes) -> None:
        self._lanes = lanes
        self._course_rad: list[float] = shapes.course_rad.tolist()
        self._stands_alone: list[bool] = (shapes.is_intersection & (shapes.turn != 0)).tolist()
        # Argoverse 2's sensor maps leave out about half of the predecessors.
        self._after = [set(lane.successors) for lane in lanes]
        self._before = [set(lane.predecessors) for lane in lanes]
        for index, lane in enumerate(lanes):
            for other in lane.successors:
                self._before[other].add(index)
            for other in lane.predecessors:
                self._after[other].add(index)
        self._onward = [
            [self._best_aligned(lane, others) for lane, others in enumerate(links)]
            for links in (self._after, self._before)
        ]
        self._beside = [
            sorted(n for n in (lane.left_neighbour, lane.right_neighbour) if n is not None)
            for lane in lanes
        ]

    def links(self, lanes: Iterable[int]) -> Ints:
        """Return sorted rows of (a, b, bits) for the related pairs among these lanes."""
        wanted = set(lanes)
        sides: dict[int, tuple[set[int], int | None]] = {}

        def side(lane: int) -> tuple[set[int], int | None]:
            if lane not in sides:
                sides[lane] = self._side(lane)
            return sides[lane]

        rows = []
        for a in sorted(wanted):
            same, oncoming = side(a)
            bits: dict[int, int] = defaultdict(int)
            for bit, others in (
                (Link.THROUGH, self._through(a)),
                (Link.SELF_OR_NEXT, {a, *self._after[a]}),
                (Link.NEIGHBOUR, self._beside[a]),
                (Link.SAME_SIDE, same),
                (Link.OPPOSITE_SIDE, () if oncoming is None else side(oncoming)[0] - same),
            ):
                for b in wanted.intersection(others):
                    bits[b] |= bit
            rows += [(a, b, bits[b]) for b in sorted(bits)]
        return np.array(rows, np.int64).reshape(-1, 3)

    def side_of(self, a: int, b: int) -> int:
        """Return 1 if going from lane a to lane b crosses a's left line, -1 its right, else 0."""
        if b in self._after[a] or b in self._before[a]:
            return 0
        lane = self._lanes[a]
        if b in (lane.left_neighbour, lane.right_neighbour):
            return 1 if b == lane.left_neighbour else -1
        # One step may cross both the line and the joint between two stretches.
        ours, theirs = ({end, *self._after[end], *self._before[end]} for end in (a, b))
        left, right = (
            any(getattr(self._lanes[own], name) == b for own in ours)
            or getattr(lane, name) in theirs
            for name in ("left_neighbour", "right_neighbour")
        )
        return left - right

    def _alignment(self, a: int, b: int) -> float:
        # Rounded, so that a tie stays a tie when the map is turned.
        return round(math.cos(self._course_rad[a] - self._course_rad[b]), 9)

    def _best_aligned(self, lane: int, others: set[int]) -> int | None:
        if self._stands_alone[lane]:
            return None
        options = sorted(other for other in others if not self._stands_alone[other])
        return max(options, key=lambda other: self._alignment(lane, other), default=None)

    def _through(self, lane: int) -> list[int]:
        """Return the lane, those that continue it, and those that it continues."""
        chain = {lane: None}
        for onward in self._onward:
            step = onward[lane]
            while step is not None and step not in chain:
                chain[step] = None
                step = onward[step]
        return list(chain)

    def _side(self, lane: int) -> tuple[set[int], int | None]:
        """Return the lanes on this side of the road, and the first oncoming one beside them."""
        queue = self._through(lane)
        same, oncoming = set(queue), None
        for current in queue:
            for other in self._beside[current]:
                if other in same:
                    continue
                if self._alignment(current, other) > 0:
                    same.add(other)
                    queue.append(other)
                elif oncoming is None:
                    oncoming = other
        return same, oncoming

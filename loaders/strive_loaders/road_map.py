"""A vector map of the road, whatever the format. Points are rows of (x, y) in the log's world."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
LaneKind = Literal["vehicle", "bus", "bike"]


@dataclass(frozen=True, eq=False)
class Lane:
    """A stretch of one lane. Both boundaries run the way of its traffic.

    Links are indices into the map's lanes. A neighbour may carry oncoming traffic, and a link
    may be listed at only one of its ends.
    """

    left_m: Points
    right_m: Points
    kind: LaneKind = "vehicle"
    is_intersection: bool = False
    successors: tuple[int, ...] = ()
    predecessors: tuple[int, ...] = ()
    left_neighbour: int | None = None
    right_neighbour: int | None = None


@dataclass(frozen=True, eq=False)
class RoadMap:
    """A boundary has at least 2 points and an outline at least 3, all finite."""

    lanes: tuple[Lane, ...] = ()
    crossings_m: tuple[Points, ...] = ()
    drivable_areas_m: tuple[Points, ...] = ()

    def digest(self) -> bytes:
        """Return a hash of the content."""
        lines_m = [line_m for lane in self.lanes for line_m in (lane.left_m, lane.right_m)]
        lines_m += [*self.crossings_m, *self.drivable_areas_m]
        lanes = [
            f"{lane.kind} {lane.is_intersection} {lane.left_neighbour} {lane.right_neighbour} "
            f"{sorted(map(int, lane.successors))} {sorted(map(int, lane.predecessors))}"
            for lane in self.lanes
        ]
        digest = hashlib.sha256(f"{lanes} {len(self.crossings_m)} {[*map(len, lines_m)]}".encode())
        for line_m in lines_m:
            digest.update((line_m + 0.0).astype("<f8").tobytes())  # Adding 0 leaves one zero.
        return digest.digest()

    def moved(self, angle_rad: float, dx_m: float, dy_m: float) -> "RoadMap":
        """Return the map turned anticlockwise about the origin, and then shifted."""
        cos, sin = math.cos(angle_rad), math.sin(angle_rad)
        rotation, shift_m = np.array([[cos, sin], [-sin, cos]]), np.array([dx_m, dy_m])

        def move(points_m: Points) -> Points:
            moved_m: Points = points_m @ rotation + shift_m
            return moved_m

        return RoadMap(
            tuple(
                replace(lane, left_m=move(lane.left_m), right_m=move(lane.right_m))
                for lane in self.lanes
            ),
            tuple(map(move, self.crossings_m)),
            tuple(map(move, self.drivable_areas_m)),
        )

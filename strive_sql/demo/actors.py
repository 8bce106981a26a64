"""A road user, and the moves that every manoeuvre is made of."""

from dataclasses import dataclass, field
from random import Random

import numpy as np

from strive_sql.demo import kinematics
from strive_sql.demo.kinematics import CUBIC, MINIMUM_JERK, OFFSET, RATE_HZ, SLIP, SPEED, Floats
from strive_sql.demo.paths import Branch, Path

# Repeats make a class more common.
LIGHT_VEHICLES: tuple[str, ...] = ("car", "car", "car", "car", "van", "motorcycle")
ALL_BUT_BUSES = (*LIGHT_VEHICLES, "car", "van", "truck")
VEHICLES = (*ALL_BUT_BUSES, "bus")

# Shortest length, longest length and width.
_SIZES_M = {
    "ego": (4.8, 4.8, 1.9),
    "car": (4.0, 5.0, 1.85),
    "van": (5.0, 6.2, 2.05),
    "truck": (7.0, 11.0, 2.5),
    "bus": (10.5, 13.0, 2.55),
    "motorcycle": (2.0, 2.3, 0.8),
    "cyclist": (1.7, 1.9, 0.65),
    "pedestrian": (0.5, 0.7, 0.6),
    "cone": (0.35, 0.4, 0.35),
}
_NO_MOVES = np.empty((0, 5))

Span = tuple[float, float]  # start_s, end_s


@dataclass(slots=True, eq=False)
class Actor:
    """Follows the road, or its own branch, and is at station_m at anchor_s."""

    category: str
    length_m: float
    width_m: float
    speed_mps: float  # Before any move, as is the offset.
    offset_m: float
    anchor_s: float
    station_m: float = 0.0
    direction: float = 1.0  # -1 goes against the stations.
    wander_m: float = 0.11
    branch: Branch | None = None
    moves: list[tuple[int, int, float, float, float]] = field(default_factory=list)

    @classmethod
    def of_class(
        cls, rng: Random, category: str, speed_mps: float, offset_m: float, anchor_s: float
    ) -> "Actor":
        shortest_m, longest_m, width_m = _SIZES_M[category]
        length_m = shortest_m + (longest_m - shortest_m) * rng.random()
        return cls(category, length_m, width_m, speed_mps, offset_m, anchor_s)

    def change_speed(self, start_s: float, duration_s: float, change_mps: float) -> Span:
        """The acceleration peaks halfway, at 1.5 times its mean."""
        self.moves.append((SPEED, CUBIC, start_s, duration_s, change_mps))
        return start_s, start_s + duration_s

    def shift(
        self, start_s: float, duration_s: float, left_m: float, profile: int = MINIMUM_JERK
    ) -> Span:
        self.moves.append((OFFSET, profile, start_s, duration_s, left_m))
        return start_s, start_s + duration_s

    def slip(self, start_s: float, duration_s: float, angle_rad: float) -> Span:
        """Turn the body away from the direction of travel."""
        self.moves.append((SLIP, CUBIC, start_s, duration_s, angle_rad))
        return start_s, start_s + duration_s

    def distance_m(self, from_s: float, to_s: float) -> float:
        distance_m = self.speed_mps * (to_s - from_s)
        for kind, _, start_s, duration_s, change_mps in self.moves:
            if kind == SPEED:
                distance_m += kinematics.gained_m(to_s - start_s, duration_s, change_mps)
                distance_m -= kinematics.gained_m(from_s - start_s, duration_s, change_mps)
        return distance_m

    def trace(self, rng: Random, road: Path, pose: Floats) -> None:
        """Fill pose with the true x_m, y_m and yaw_rad, by frame."""
        path = self.branch.lay(road) if self.branch else road
        kinematics.trace(
            path.table,
            round(self.anchor_s * RATE_HZ),
            self.station_m - path.start_m,
            self.offset_m,
            self.speed_mps,
            self.direction,
            self.wander_m,
            max(self.speed_mps, 8.0) * (7 + 5 * rng.random()),
            10 * rng.random(),
            np.array(self.moves) if self.moves else _NO_MOVES,
            pose,
        )

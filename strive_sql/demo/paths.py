"""The shapes of roads, and of the turns and crossings that leave them."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from strive_sql.demo.kinematics import Floats, lay_path, pose_on

STRAIGHT = ("straight",)
MARKED_BENDS = ("arc", "entering_bend", "leaving_bend", "short_bend")
ANY_SHAPE = (*STRAIGHT * 3, *MARKED_BENDS, "s_bend")

_MIN_RADIUS_M = 60
_WORLD_M = 5000


class Bend(NamedTuple):
    """A change of heading, with a clothoid of ramp_m at each end."""

    angle_rad: float  # Positive to the left.
    radius_m: float
    ramp_m: float

    @property
    def length_m(self) -> int:
        return math.ceil(abs(self.angle_rad) * self.radius_m + self.ramp_m)

    def curvature_per_m(self) -> Floats:
        middles_m = np.arange(0.5, self.length_m)
        shape = np.minimum(np.minimum(middles_m, middles_m[::-1]), self.ramp_m + 0.5)
        curvature: Floats = shape * (self.angle_rad / shape.sum())
        return curvature


class Path(NamedTuple):
    """A path's table, and the station of its first row."""

    table: Floats
    start_m: float


class Branch(NamedTuple):
    """A path that meets the road at one place and angle, where its own station is 0."""

    station_m: float
    offset_m: float
    angle_rad: float
    bend: Bend | None = None

    def lay(self, road: Path) -> Path:
        x_m, y_m, heading_rad = pose_on(road.table, self.station_m - road.start_m, self.offset_m)
        curvature = self.bend.curvature_per_m() if self.bend else np.empty(0)
        return Path(lay_path(x_m, y_m, heading_rad + self.angle_rad, curvature), 0.0)


def lay_road(
    rng: Random, shape: str, speed_mps: float, first_m: float, last_m: float, marked: bool
) -> Path:
    """Lay a road whose shape shows between two stations, and around station 0 above all."""
    side = rng.choice((-1, 1))
    lateral_mps2 = rng.uniform(1.2 if marked else 0.4, 2.0)
    radius_m = max(speed_mps**2 / lateral_mps2, _MIN_RADIUS_M)
    ramp_m = rng.choice((0.0, speed_mps * rng.uniform(1.5, 3)))
    near_event_m = speed_mps * rng.uniform(-2.5, 2.5)

    def bend(length_m: float, max_angle_rad: float) -> Floats:
        angle_rad = min(length_m / radius_m, max_angle_rad)
        return Bend(side * angle_rad, radius_m, min(ramp_m, angle_rad * radius_m)).curvature_per_m()

    if shape == "straight":
        curvature, start_m = np.empty(0), 0.0
    elif shape == "arc":
        # The radius grows rather than let a slow road curl back on itself.
        length_m = last_m - first_m + 6 * speed_mps
        curvature = np.full(int(length_m), side / max(radius_m, length_m / 1.6))
        start_m = first_m - 2 * speed_mps
    elif shape == "entering_bend":
        curvature, start_m = bend(16 * speed_mps, 1.0), near_event_m
    elif shape == "leaving_bend":
        curvature = bend(16 * speed_mps, 1.0)
        start_m = near_event_m - len(curvature)
    elif shape == "short_bend":
        curvature = bend(rng.uniform(4, 7) * speed_mps, 0.7)
        start_m = near_event_m - len(curvature) / 2
    else:
        radius_m, ramp_m = 1.5 * radius_m, 2 * speed_mps
        half = bend(rng.uniform(4, 7) * speed_mps, 0.4)
        curvature, start_m = np.concatenate((half, -half)), near_event_m - len(half)

    x_m, y_m = rng.uniform(-_WORLD_M, _WORLD_M), rng.uniform(-_WORLD_M, _WORLD_M)
    return Path(lay_path(x_m, y_m, rng.uniform(-math.pi, math.pi), curvature), start_m)

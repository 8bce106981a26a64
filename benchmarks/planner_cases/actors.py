"""Road users and how they move. A scene runs from -5 s to 5 s, and its key moment is 0."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from planner_cases.town import LANE, STOP_LINE
from strive_udf.arrays import Floats

EAST, NORTH, WEST, SOUTH = 0, 90, 180, -90
LEFT, RIGHT = 1, -1
T_S = np.arange(-50, 51) / 10

Spells = tuple[tuple[float, float, float], ...]  # Each has a start, a duration and a total change.


@dataclass(frozen=True)
class Actor:
    """It has this speed and heading at first, and is at (x, y) at time 0, lane changes aside."""

    category: str
    x_m: float = 0
    y_m: float = LANE
    speed_mps: float = 0
    heading_deg: float = EAST
    gains_mps: Spells = ()
    turns_deg: Spells = ()
    shifts_m: Spells = ()
    is_aside: bool = False

    def accelerating(self, mps2: float = 2, at_s: float = -1.5, for_s: float = 3) -> Self:
        return replace(self, gains_mps=(*self.gains_mps, (at_s, for_s, mps2 * for_s)))

    def braking(self, mps2: float = 2.5, at_s: float = -1, for_s: float = 2) -> Self:
        return self.accelerating(-mps2, at_s, for_s)

    def turning(self, side: int, at_s: float = 0) -> Self:
        return replace(self, turns_deg=(*self.turns_deg, (at_s, 3, 90 * side)))

    def changing_lane(self, side: int, at_s: float = -1.5, by_m: float = 4) -> Self:
        return replace(self, shifts_m=(*self.shifts_m, (at_s, 3, by_m * side)))

    @property
    def aside(self) -> Self:
        """The same actor as scenery, which a rule need not relate."""
        return replace(self, is_aside=True)

    def row(self, count: int, east_m: float = 0, north_m: float = 0) -> tuple[Self, ...]:
        """Return copies at this spacing, centred on the actor."""
        places = (number - (count - 1) / 2 for number in range(count))
        return tuple(
            replace(self, x_m=self.x_m + place * east_m, y_m=self.y_m + place * north_m)
            for place in places
        )

    def poses(self) -> dict[str, Floats]:
        def progress(spells: Spells, ease: Callable[[Floats], Floats] = lambda u: u) -> Floats:
            parts = (by * ease(np.clip((T_S - at_s) / for_s, 0, 1)) for at_s, for_s, by in spells)
            return sum(parts, 0 * T_S)

        facing = np.exp(1j * np.radians(self.heading_deg + progress(self.turns_deg)))
        speed_mps = self.speed_mps + progress(self.gains_mps)
        velocity_mps = speed_mps * facing
        place_m = np.append(0, np.cumsum((velocity_mps[1:] + velocity_mps[:-1]) / 2 * np.diff(T_S)))
        shift_m = progress(self.shifts_m, lambda u: (1 - np.cos(np.pi * u)) / 2)
        place_m += complex(self.x_m, self.y_m) - place_m[T_S == 0] + 1j * facing * shift_m
        steered = np.exp(1j * np.arctan2(np.gradient(shift_m, T_S), abs(speed_mps)))
        return {"x_m": place_m.real, "y_m": place_m.imag, "yaw_rad": np.angle(facing * steered)}


# A van stands for "vehicle", so that a rule for cars alone fails.
ego, car, van, truck, bus = (partial(Actor, c) for c in ("ego", "car", "van", "truck", "bus"))
box_truck, truck_cab, trailer = (partial(Actor, c) for c in ("box_truck", "truck_cab", "trailer"))
motorcycle, bicycle, cyclist = (partial(Actor, c) for c in ("motorcycle", "bicycle", "cyclist"))
ped, dog, stroller = (partial(Actor, c) for c in ("pedestrian", "dog", "stroller"))
cone, barrel, bollard, barrier = (
    partial(Actor, c) for c in ("cone", "barrel", "bollard", "barrier")
)
STOP_SIGN = Actor("stop_sign", STOP_LINE - 1, -3, heading_deg=WEST)


def crosser(x_m: float, y_m: float = LANE) -> Actor:
    """Return a pedestrian who walks north, across the street."""
    return ped(x_m, y_m, 1.4, NORTH)

"""The stage that a scenario's script fills: lanes, actors and the events they act out."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from strive_loaders.log import EGO
from strive_sql.demo.actors import VEHICLES, Actor, Span
from strive_sql.demo.kinematics import CUBIC, MINIMUM_JERK, QUICK_START, RATE_HZ, SLOW_START
from strive_sql.demo.paths import ANY_SHAPE

LEFT, RIGHT = 1, -1

_LANE_CHANGE_PROFILES = (CUBIC, MINIMUM_JERK, QUICK_START, SLOW_START)


class Scripted(NamedTuple):
    event: str
    actor: Actor
    span: Span
    other: Actor | None


class Scene:
    """Station 0 is where the ego is at event_s, the moment that the script is built around.

    Lanes count leftwards from 0, where the ego starts.
    """

    def __init__(self, rng: Random, urban: bool, by_ego: bool) -> None:
        self.rng = rng
        self.urban = urban
        self.by_ego = by_ego  # Whether the ego plays the leading part.
        self.frames = rng.randint(15 * RATE_HZ, 20 * RATE_HZ) + 1
        self.duration_s = (self.frames - 1) / RATE_HZ
        self.event_s = rng.randint(6 * RATE_HZ, self.frames - 6 * RATE_HZ) / RATE_HZ
        self.cruise_mps = rng.uniform(8, 15) if urban else rng.uniform(20, 30)
        self.side = rng.choice((LEFT, RIGHT))

        self.shapes: Sequence[str] = ANY_SHAPE
        self.lane_m = rng.uniform(3.3, 3.7)
        self.outer_lane = {LEFT: rng.randint(0, 1), RIGHT: -rng.randint(0, 1)}
        self.edge_side = 0  # Where the script needs the road to end, so no lane is added.
        self.oncoming_lanes = rng.randint(1, 2) if urban else 2
        self.median_m = rng.uniform(0, 1) if urban else rng.uniform(3, 6)
        self.taken_lanes: set[int] = set()
        self.taken_oncoming_lanes: set[int] = set()

        self.ego = Actor.of_class(rng, EGO, self.cruise_mps, 0.0, self.event_s)
        self.actors = [self.ego]
        self.events: list[Scripted] = []

    @property
    def throughout(self) -> Span:
        return 0.0, self.duration_s

    def take_lane(self, lane: int) -> None:
        """Make sure that the road has this lane, and keep background traffic out of it."""
        self.taken_lanes.add(lane)
        self.outer_lane[LEFT] = max(self.outer_lane[LEFT], lane)
        self.outer_lane[RIGHT] = min(self.outer_lane[RIGHT], lane)

    def oncoming_offset_m(self, oncoming_lane: int) -> float:
        return (self.outer_lane[LEFT] + 1 + oncoming_lane) * self.lane_m + self.median_m

    def kerb_offset_m(self, side: int) -> float:
        if side == LEFT:
            return self.oncoming_offset_m(self.oncoming_lanes) - self.lane_m / 2
        return (self.outer_lane[RIGHT] - 0.5) * self.lane_m

    def lane_of(self, actor: Actor) -> int:
        """Return the lane in which the actor starts."""
        return round(actor.offset_m / self.lane_m)

    def cast(self, classes: Sequence[str], offset_m: float) -> Actor:
        category = self.rng.choice(classes)
        actor = Actor.of_class(self.rng, category, self.cruise_mps, offset_m, self.event_s)
        self.actors.append(actor)
        return actor

    def add(self, lane: int, classes: Sequence[str] = VEHICLES) -> Actor:
        """Add a vehicle that goes the ego's way."""
        self.take_lane(lane)
        return self.cast(classes, lane * self.lane_m)

    def subject(self, lane: int, classes: Sequence[str] = VEHICLES) -> Actor:
        """Return who acts alone: the ego, or else a new vehicle near it in this lane."""
        if self.by_ego:
            return self.ego
        actor = self.add(lane, classes)
        actor.station_m = self.rng.uniform(-10, 35)
        return actor

    def pair(self, lanes_apart: int, classes: Sequence[str] = VEHICLES) -> tuple[Actor, Actor]:
        """Return who acts, starting this many lanes to the left, and the other party."""
        if self.by_ego:
            return self.ego, self.add(-lanes_apart, classes)
        return self.add(lanes_apart, classes), self.ego

    def put_ahead(self, front: Actor, rear: Actor, gap_m: float) -> None:
        """Set the gap between two bumpers at event_s. The ego stays where it is."""
        apart_m = gap_m + (front.length_m + rear.length_m) / 2
        if front is self.ego:
            rear.station_m = -apart_m
        else:
            front.station_m = rear.station_m + apart_m

    def around_event(self, duration_s: float) -> Span:
        return self.event_s - duration_s / 2, self.event_s + duration_s / 2

    def note(self, event: str, actor: Actor, span: Span, other: Actor | None = None) -> None:
        self.events.append(Scripted(event, actor, span, other))

    def change_lane(self, actor: Actor, side: int, span: Span | None = None) -> Span:
        """Move over by one lane, by default crossing the line at about event_s."""
        quickest_s = 4.0 if actor.length_m > 7 else 3.0
        start_s, end_s = span = span or self.around_event(self.rng.uniform(quickest_s, 6))
        profile = self.rng.choice(_LANE_CHANGE_PROFILES)
        actor.shift(start_s, end_s - start_s, side * self.lane_m, profile)
        self.note("lane_change_left" if side == LEFT else "lane_change_right", actor, span)
        return span

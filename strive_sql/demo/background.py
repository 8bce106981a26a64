"""Uneventful traffic, in the lanes that the script leaves free and beside the road."""

from collections.abc import Iterator
from typing import NamedTuple

from strive_sql.demo.actors import VEHICLES, Actor
from strive_sql.demo.kinematics import RATE_HZ
from strive_sql.demo.scene import LEFT, RIGHT, Scene

_HEADWAY_S = 2.3
_LONGEST_VEHICLE_M = 13


class _Stream(NamedTuple):
    """A file of road users who share a speed, and so never catch each other up."""

    classes: tuple[str, ...]
    offset_m: float
    speed_mps: float
    direction: float
    weight: float
    holds_ego: bool = False


def _free_lanes(scene: Scene) -> list[int]:
    if scene.ego.moves or scene.ego.speed_mps != scene.cruise_mps:
        scene.take_lane(0)
    lanes = range(scene.outer_lane[RIGHT], scene.outer_lane[LEFT] + 1)
    free = [lane for lane in lanes if lane not in scene.taken_lanes]
    if not any(free):
        side = -scene.edge_side or scene.side
        scene.outer_lane[side] += side
        free.append(scene.outer_lane[side])
    return free


def _streams(scene: Scene) -> Iterator[_Stream]:
    rng, cruise_mps = scene.rng, scene.cruise_mps
    for lane in _free_lanes(scene):
        # Lanes to the left are mostly faster.
        faster_mps = max(-1, min(lane, 1)) * cruise_mps * rng.uniform(-0.03, 0.15)
        yield _Stream(VEHICLES, lane * scene.lane_m, cruise_mps + faster_mps, 1.0, 8, lane == 0)
    for lane in range(scene.oncoming_lanes):
        if lane not in scene.taken_oncoming_lanes:
            speed_mps = cruise_mps * rng.uniform(0.85, 1.1)
            yield _Stream(VEHICLES, scene.oncoming_offset_m(lane), speed_mps, -1.0, 1)
    right_m = scene.kerb_offset_m(RIGHT)
    if scene.urban:
        left_m = scene.kerb_offset_m(LEFT)
        yield _Stream(("cyclist",), right_m - 1.3, rng.uniform(4, 6), 1.0, 0.7)
        yield _Stream(("pedestrian",), right_m - 4.6, 1.4, rng.choice((-1.0, 1.0)), 1)
        yield _Stream(("pedestrian",), left_m + 2.5, 1.3, rng.choice((-1.0, 1.0)), 0.7)
    yield _Stream(("cone",), right_m - 3.0, 0.0, 1.0, 0.4)


def candidates(scene: Scene) -> Iterator[Actor]:
    """Yield road users that keep clear of each other and of scripted actors on the road.

    Each is within sight of the ego at some time. The caller checks them against branches.
    """
    rng, ego = scene.rng, scene.ego
    # Once the ego has turned off, its odometer no longer tells where it is along the road.
    last_s = scene.event_s if ego.branch else scene.duration_s - 3
    places = []
    for stream in _streams(scene):
        anchor_s = (
            scene.event_s if stream.holds_ego else int(rng.uniform(3, last_s) * RATE_HZ) / RATE_HZ
        )
        middle_m = 0.0 if stream.holds_ego else rng.uniform(-15, 25)
        middle_m += ego.distance_m(scene.event_s, anchor_s)
        for slot in (-1, 1) if stream.holds_ego else (-1, 0, 1):
            # Sorting by this draws places without replacement, in proportion to their weight.
            order = rng.random() ** (1 / stream.weight)
            places.append((order, stream, anchor_s, middle_m, slot))

    for _, stream, anchor_s, middle_m, slot in sorted(places, reverse=True):
        category = rng.choice(stream.classes)
        actor = Actor.of_class(rng, category, stream.speed_mps, stream.offset_m, anchor_s)
        spacing_m = _HEADWAY_S * stream.speed_mps + _LONGEST_VEHICLE_M
        actor.station_m = middle_m + slot * spacing_m * rng.uniform(1, 1.25)
        actor.direction = stream.direction
        yield actor

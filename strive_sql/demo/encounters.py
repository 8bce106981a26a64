"""Scripts for what happens between the ego and another road user."""

import math
from collections.abc import Sequence

from strive_sql.demo.actors import ALL_BUT_BUSES, LIGHT_VEHICLES, VEHICLES, Actor
from strive_sql.demo.manoeuvres import note_hard_braking, note_stop
from strive_sql.demo.paths import Branch
from strive_sql.demo.scene import LEFT, RIGHT, Scene

_CROSSING_SPEEDS_MPS = {"pedestrian": (1.2, 1.9), "cyclist": (3.5, 6.0)}


def close_gap_m(scene: Scene) -> float:
    """Return a gap at which a change of lane matters to whoever follows."""
    return scene.rng.uniform(7, min(1.6 * scene.cruise_mps, 30))


def _set_speeds(scene: Scene, faster: Actor, slower: Actor, difference_mps: float) -> None:
    """Keep both speeds plausible: the slow go faster in town, the fast slower on a highway."""
    slower.speed_mps = scene.cruise_mps - difference_mps * (0.4 if scene.urban else 0.8)
    faster.speed_mps = slower.speed_mps + difference_mps


def cut_in(scene: Scene, classes: Sequence[str] = ALL_BUT_BUSES) -> None:
    actor, follower = scene.pair(scene.side, classes)
    scene.take_lane(0)
    scene.put_ahead(actor, follower, close_gap_m(scene))
    faster_mps = scene.rng.uniform(-1.5, 2.5)
    actor.speed_mps += faster_mps
    if faster_mps < 0:
        follower.change_speed(scene.event_s, 3.0, faster_mps - 0.5)
    scene.note("cut_in", actor, scene.change_lane(actor, -scene.side), follower)


def cut_out(scene: Scene, classes: Sequence[str] = VEHICLES) -> None:
    actor, follower = scene.pair(0, classes)
    scene.take_lane(scene.side)
    scene.put_ahead(actor, follower, 5 + close_gap_m(scene))
    actor.speed_mps += scene.rng.uniform(-1, 0.4)
    scene.note("cut_out", actor, scene.change_lane(actor, scene.side), follower)


def closing_in(scene: Scene) -> None:
    """Catch up from behind, and match speed only once near."""
    actor, leader = scene.pair(0)
    closing_mps = scene.rng.uniform(3.5, 6 if scene.urban else 8)
    _set_speeds(scene, actor, leader, closing_mps)
    braking_s = closing_mps / scene.rng.uniform(1.4, 2)
    final_gap_m = 4 + leader.speed_mps * scene.rng.uniform(0.5, 0.8)
    scene.put_ahead(leader, actor, final_gap_m + closing_mps * braking_s / 2)
    braking = actor.change_speed(scene.event_s, braking_s, -closing_mps)
    scene.note("closing_in", actor, (scene.event_s - 5, braking[1]), leader)
    scene.note("slowing", actor, braking)


def tailgating(scene: Scene) -> None:
    actor, leader = scene.pair(0)
    scene.put_ahead(leader, actor, scene.cruise_mps * scene.rng.uniform(0.3, 0.65))
    scene.note("tailgating", actor, scene.throughout, leader)


def _pass(scene: Scene, passer: Actor, passed: Actor) -> None:
    """Pass in the next lane. From the same lane, pull out first and back in afterwards."""
    pulls_out = passer.offset_m == passed.offset_m
    faster_mps = scene.rng.uniform(5.5, 7) if pulls_out else scene.rng.uniform(2.5, 6)
    _set_speeds(scene, passer, passed, faster_mps)
    start_s, end_s = span = scene.around_event(
        (passer.length_m + passed.length_m + 10) / faster_mps
    )
    scene.note("overtaking", passer, span, passed)
    scene.note("being_overtaken", passed, span, passer)
    if pulls_out:
        scene.take_lane(LEFT)
        scene.change_lane(passer, LEFT, (start_s - 3.6, start_s))
        scene.note("cut_in", passer, scene.change_lane(passer, RIGHT, (end_s, end_s + 3.6)), passed)


def overtaking(scene: Scene) -> None:
    if scene.rng.random() < 0.4:
        _pass(scene, *scene.pair(0, VEHICLES if scene.by_ego else LIGHT_VEHICLES))
    else:
        _pass(scene, *scene.pair(LEFT))


def being_overtaken(scene: Scene) -> None:
    passed, passer = scene.pair(scene.rng.choice((RIGHT, RIGHT, RIGHT, LEFT)))
    _pass(scene, passer, passed)


def oncoming(scene: Scene, classes: Sequence[str] = VEHICLES) -> None:
    scene.outer_lane[LEFT] = 0
    scene.edge_side = LEFT
    scene.median_m = min(scene.median_m, 1.0)
    scene.taken_oncoming_lanes.add(0)
    actor = scene.cast(classes, scene.oncoming_offset_m(0))
    actor.direction = -1.0
    actor.speed_mps *= scene.rng.uniform(0.8, 1.05)
    approach_s = 80 / (actor.speed_mps + scene.cruise_mps)
    scene.note("oncoming", actor, (scene.event_s - approach_s, scene.event_s), scene.ego)


def _cross(scene: Scene, classes: Sequence[str], gap_m: float) -> Actor:
    """Add someone who is right in front of the ego at event_s, going across the road."""
    actor = scene.cast(classes, 0.0)
    actor.speed_mps = scene.rng.uniform(*_CROSSING_SPEEDS_MPS.get(actor.category, (6, 11)))
    station_m = gap_m + (scene.ego.length_m + actor.width_m) / 2
    actor.branch = Branch(station_m, 0.0, scene.side * math.pi / 2)
    scene.take_lane(0)
    crossing_s = (2 * scene.lane_m + actor.length_m) / actor.speed_mps
    scene.note("crossing_path", actor, scene.around_event(crossing_s), scene.ego)
    return actor


def crossing_path(scene: Scene) -> None:
    """Cross while the ego waits, or far enough ahead that it need not."""
    rng, ego = scene.rng, scene.ego
    classes = ("pedestrian", "pedestrian", "pedestrian", "cyclist", "car", "car", "van", "bus")
    if rng.random() < 0.4:
        ego.speed_mps = 0.0
        _cross(scene, classes, rng.uniform(4, 10))
        scene.note("stopped", ego, scene.throughout)
    else:
        ego.speed_mps = rng.uniform(6, 9)
        _cross(scene, classes, ego.speed_mps * rng.uniform(2.6, 3.6))


def _exact_pair(scene: Scene, lanes_apart: int) -> tuple[Actor, Actor]:
    """Return a pair that does not wander, because centimetres decide what happens."""
    actor, other = scene.pair(lanes_apart, ("car", "car", "car", "van", "truck"))
    actor.wander_m = other.wander_m = 0.0
    return actor, other


def _drift_alongside(scene: Scene, event: str, clearance_m: float) -> None:
    """Drift towards a vehicle in the blind spot, and jerk back."""
    actor, other = _exact_pair(scene, scene.side)
    scene.take_lane(0)
    scene.actors[-1].station_m = scene.rng.uniform(-2, 2)
    scene.actors[-1].speed_mps += scene.rng.uniform(-1.5, 1.5)
    drift_m = scene.lane_m - (actor.width_m + other.width_m) / 2 - clearance_m
    drift_s = scene.rng.uniform(1.8, 3)
    actor.shift(scene.event_s - drift_s, drift_s, -scene.side * drift_m)
    actor.shift(scene.event_s, 1.6, scene.side * drift_m)
    scene.note(event, actor, scene.around_event(1.6), other)
    if clearance_m < 0:
        other.shift(scene.event_s - 0.1, 1.0, -scene.side * 0.5)
        for shaken in (actor, other):
            scene.note("slowing", shaken, shaken.change_speed(scene.event_s, 2.5, -5.0))


def near_miss(scene: Scene) -> None:
    rng, kind = scene.rng, scene.rng.random()
    if kind < 0.25:
        _drift_alongside(scene, "near_miss", rng.uniform(0.2, 0.4))
        return
    if kind < 0.6 and scene.urban and scene.by_ego:
        actor, other = scene.ego, _cross(scene, ("pedestrian", "cyclist"), rng.uniform(0.5, 1))
        actor.wander_m = other.wander_m = 0.0
        closing_mps = actor.speed_mps
    else:
        actor, other = _exact_pair(scene, 0)
        closing_mps = rng.uniform(6, 10)
        _set_speeds(scene, actor, other, closing_mps)
        scene.put_ahead(other, actor, rng.uniform(0.4, 1))
        other.change_speed(scene.event_s + 0.5, 4.0, 3.0)
        scene.note("closing_in", actor, (scene.event_s - 5, scene.event_s), other)
    braking_s = closing_mps / rng.uniform(4.3, 5.5)
    braking = actor.change_speed(scene.event_s - braking_s, braking_s, -closing_mps)
    scene.note("near_miss", actor, (braking[0], scene.event_s + 0.5), other)
    note_hard_braking(scene, actor, braking)


def collision(scene: Scene) -> None:
    rng = scene.rng
    if rng.random() < 0.3:
        _drift_alongside(scene, "collision", -rng.uniform(0.1, 0.2))
        return
    actor, other = _exact_pair(scene, 0)
    closing_mps = rng.uniform(4, 8)
    _set_speeds(scene, actor, other, closing_mps)
    scene.put_ahead(other, actor, 0.0)
    # The bodies crumple until they share a speed. Length stands in for mass.
    share = actor.length_m**2 / (actor.length_m**2 + other.length_m**2)
    actor.change_speed(scene.event_s, 0.15, -(1 - share) * closing_mps)
    other.change_speed(scene.event_s, 0.15, share * closing_mps)
    scene.note("collision", actor, (scene.event_s - 0.2, scene.event_s + 0.5), other)
    scene.note("closing_in", actor, (scene.event_s - 5, scene.event_s), other)
    shared_mps = other.speed_mps + share * closing_mps
    for wreck, delay_s in ((actor, 0.3), (other, 0.3 + rng.uniform(1, 3) / shared_mps)):
        braking = wreck.change_speed(scene.event_s + delay_s, shared_mps / 4, -shared_mps)
        scene.note("slowing", wreck, braking)
        if braking[1] < scene.duration_s - 2:
            note_stop(scene, wreck, braking)

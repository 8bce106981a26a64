"""Scripts for what one vehicle does alone."""

import math

from strive_sql.demo.actors import LIGHT_VEHICLES, VEHICLES, Actor, Span
from strive_sql.demo.paths import STRAIGHT, Bend, Branch
from strive_sql.demo.scene import LEFT, RIGHT, Scene


def note_hard_braking(scene: Scene, actor: Actor, span: Span) -> None:
    scene.note("hard_braking", actor, span)
    scene.note("slowing", actor, span)


def note_stop(scene: Scene, actor: Actor, span: Span) -> None:
    scene.note("coming_to_stop", actor, span)
    scene.note("stopped", actor, (span[1], scene.duration_s))


def _change_speed(scene: Scene, actor: Actor, change_mps: float, mean_mps2: float) -> Span:
    duration_s = abs(change_mps) / mean_mps2
    return actor.change_speed(scene.event_s - duration_s / 2, duration_s, change_mps)


def steady_driving(scene: Scene) -> None:
    actor = scene.subject(scene.side)
    if not scene.by_ego:
        actor.speed_mps += scene.rng.uniform(-1, 1)
    scene.note("steady_driving", actor, scene.throughout)


def slowing(scene: Scene) -> None:
    actor, rng = scene.subject(scene.side), scene.rng
    change_mps = -rng.uniform(4, min(9, 0.6 * actor.speed_mps))
    scene.note("slowing", actor, _change_speed(scene, actor, change_mps, rng.uniform(1, 1.6)))


def hard_braking(scene: Scene) -> None:
    rng = scene.rng
    leads_ego = not scene.by_ego and rng.random() < 0.5
    actor = scene.subject(0 if leads_ego else scene.side)
    change_mps = -rng.uniform(6, min(14, actor.speed_mps - 1.5))
    start_s, end_s = span = _change_speed(scene, actor, change_mps, rng.uniform(3.8, 5.3))
    note_hard_braking(scene, actor, span)
    if leads_ego:
        scene.put_ahead(actor, scene.ego, 10 + scene.cruise_mps * rng.uniform(1.8, 2.4))
        # With room to spare, the ego answers late and brakes less hard.
        answer = scene.ego.change_speed(start_s + 0.7, 2 * (end_s - start_s), change_mps)
        scene.note("slowing", scene.ego, answer)


def accelerating(scene: Scene) -> None:
    actor, rng = scene.subject(scene.side), scene.rng
    change_mps = rng.uniform(4.5, min(9, 0.65 * actor.speed_mps))
    actor.speed_mps -= change_mps
    span = _change_speed(scene, actor, change_mps, rng.uniform(1.1, 1.9))
    scene.note("accelerating", actor, span)


def coming_to_stop(scene: Scene) -> None:
    actor = scene.subject(scene.side)
    actor.speed_mps = min(actor.speed_mps, 11.0)
    span = _change_speed(scene, actor, -actor.speed_mps, scene.rng.uniform(1.4, 1.9))
    note_stop(scene, actor, span)
    scene.note("slowing", actor, span)


def stopped(scene: Scene) -> None:
    actor = scene.subject(scene.side)
    actor.speed_mps = 0.0
    scene.note("stopped", actor, scene.throughout)


def pulling_away(scene: Scene) -> None:
    actor = scene.subject(scene.side)
    actor.speed_mps = 0.0
    span = _change_speed(scene, actor, min(scene.cruise_mps, 10.0), scene.rng.uniform(1.3, 2))
    scene.note("pulling_away", actor, span)
    scene.note("accelerating", actor, span)
    scene.note("stopped", actor, (0.0, span[0]))


def reversing(scene: Scene) -> None:
    actor, rng = scene.subject(RIGHT), scene.rng
    actor.speed_mps = 0.0
    speed_mps = rng.uniform(1.2, 2.8)
    start_s, end_s = span = scene.around_event(rng.uniform(5, 9))
    actor.change_speed(start_s, 2.0, -speed_mps)
    actor.change_speed(end_s - 2, 2.0, speed_mps)
    scene.note("reversing", actor, span)


def lane_change(scene: Scene, side: int) -> None:
    # Another vehicle stays out of the ego's lane, or this would be a cut-in or a cut-out.
    lane = 0 if scene.by_ego else side if scene.side == side else -2 * side
    actor = scene.subject(lane)
    scene.take_lane(lane + side)
    scene.change_lane(actor, side)


def _turn(scene: Scene, bend: Bend, lateral_mps2: float, classes: tuple[str, ...]) -> Span:
    """Slow down, turn off from the outermost lane, and speed up again."""
    side = scene.edge_side = LEFT if bend.angle_rad > 0 else RIGHT
    actor = scene.subject(side, classes)
    if actor.length_m > 6:
        # Its tail swings into the next lane, which is therefore left empty.
        actor.offset_m += side * scene.lane_m
        scene.take_lane(2 * side)
    scene.shapes = STRAIGHT
    scene.outer_lane[side] = scene.lane_of(actor)
    actor.branch = Branch(actor.station_m - bend.length_m / 2, actor.offset_m, 0.0, bend)
    actor.station_m, actor.offset_m = bend.length_m / 2, 0.0

    turn_mps = math.sqrt(lateral_mps2 * bend.radius_m)
    actor.speed_mps = max(min(actor.speed_mps, turn_mps + 5), turn_mps)
    start_s, end_s = span = scene.around_event(bend.length_m / turn_mps)
    actor.change_speed(start_s - 4, 4.0, turn_mps - actor.speed_mps)
    actor.change_speed(end_s, 5.0, actor.speed_mps - turn_mps)
    return span


def turn(scene: Scene, side: int, sharp: bool = False) -> None:
    rng = scene.rng
    if sharp:
        angle_deg, radius_m = rng.uniform(95, 125), rng.uniform(6, 8)
        lateral_mps2, classes = rng.uniform(3.8, 5), LIGHT_VEHICLES
    else:
        angle_deg, radius_m = rng.uniform(75, 100), rng.uniform(10, 14) + 4 * (side == LEFT)
        lateral_mps2, classes = rng.uniform(1.4, 2.4), VEHICLES
    bend = Bend(side * math.radians(angle_deg), radius_m, rng.uniform(3, 6))
    span = _turn(scene, bend, lateral_mps2, classes)
    scene.note("turn_left" if side == LEFT else "turn_right", scene.actors[-1], span)
    if sharp:
        scene.note("sharp_turn", scene.actors[-1], span)


def sharp_turn(scene: Scene) -> None:
    turn(scene, scene.side, sharp=True)


def u_turn(scene: Scene) -> None:
    bend = Bend(math.pi, scene.rng.uniform(5, 6.5), 3.0)
    span = _turn(scene, bend, scene.rng.uniform(1.6, 2.6), LIGHT_VEHICLES)
    # The median is as wide as it takes for the turn to end in the far oncoming lane.
    scene.oncoming_lanes, scene.median_m = 2, 2 * (bend.radius_m - scene.lane_m)
    scene.taken_oncoming_lanes.add(1)
    scene.note("u_turn", scene.actors[-1], span)


def swerving(scene: Scene) -> None:
    """Dart aside and back, as if round a pothole, or weave from side to side."""
    rng = scene.rng
    actor = scene.subject(0)
    if not scene.by_ego:
        scene.put_ahead(actor, scene.ego, scene.cruise_mps * rng.uniform(2, 2.5))
    scene.take_lane(LEFT)
    scene.take_lane(RIGHT)
    reach_m, legs = rng.choice(
        ((rng.uniform(1.2, 2), (1, -1)), (rng.uniform(0.8, 1.1), (1, -2, 2, -1)))
    )
    peak_mps2 = rng.uniform(2.5, 3.5 if actor.length_m > 7 else 5)
    # A minimum-jerk shift peaks at 5.77 times its distance over its duration squared.
    durations_s = [math.sqrt(5.77 * abs(leg) * reach_m / peak_mps2) for leg in legs]
    start_s, _ = span = scene.around_event(sum(durations_s))
    for leg, duration_s in zip(legs, durations_s, strict=True):
        _, start_s = actor.shift(start_s, duration_s, scene.side * leg * reach_m)
    scene.note("swerving", actor, span)


def loss_of_control(scene: Scene) -> None:
    """Fishtail, then either catch the slide or spin to a halt in the next lane."""
    rng, side = scene.rng, scene.side
    actor = scene.subject(2 * side, ("car", "car", "van"))
    lane = scene.lane_of(actor)
    scene.take_lane(lane - side)
    scene.take_lane(lane + side)
    actor.speed_mps = min(max(actor.speed_mps, 13.0), 24.0)
    spins = rng.random() < 0.5
    swing_rad, swing_s = side * rng.uniform(0.25, 0.45), rng.uniform(0.9, 1.2)
    start_s = now_s = scene.event_s - 2.5
    for swing in (1, -2) if spins else (1, -2, 1.7, -0.7):
        # The car drifts the way that its nose points, a little later.
        actor.shift(now_s + swing_s / 2, 1.4 * swing_s, 1.5 * swing * swing_rad)
        _, now_s = actor.slip(now_s, swing_s, swing * swing_rad)
    if spins:
        slide_s = actor.speed_mps / 5
        actor.slip(now_s, slide_s, side * rng.uniform(2, 4))
        actor.shift(now_s, slide_s, side * 0.8 * scene.lane_m)
        slide = actor.change_speed(now_s, slide_s, -actor.speed_mps)
        now_s = slide[1]
    else:
        slide = actor.change_speed(start_s, now_s - start_s, -0.35 * actor.speed_mps)
    scene.note("loss_of_control", actor, (start_s, now_s))
    scene.note("slowing", actor, slide)

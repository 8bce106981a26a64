"""The rules for what one track does. states.yaml has the words for each."""

from collections.abc import Callable

from strive_sql.planner.attachment import ON_FOOT, is_of
from strive_sql.planner.syntax import Party, Phrase
from strive_sql.planner.tokens import Quantity
from strive_udf.calls import Rule, all_of, any_of, by_map_or_else, call, gate, within

STILL_MPS = 0.5
WHOLE_TRACK_S = 3600
# Where "slow" ends and "fast" starts.
_PACE_MPS = {"on foot": (1, 2), "cycling": (3, 7), "driving": (5, 15)}
_CRAWL_MPS = 2
_HARD_MPS2 = 2
_SIDEWAYS_MPS2 = 1
_JOLTS = gate("abs(lateral_accel_mps2)", ">=", _HARD_MPS2)
_ACROSS_LANE = all_of(gate("lane", ">=", 0), *within("lane_angle_rad", 0.5, 2.64))
CROSSES = by_map_or_else(
    any_of(call("at_crossing", within_m=0), call("on_intersection"), _ACROSS_LANE),
    call("event", name="crossing_path"),
)


def objects(*classes: str) -> Rule:
    return call("objects", classes=list(classes))


def given(op: str, **arguments: object) -> Rule:
    """Return a call without the arguments that are None."""
    return call(op, **{name: value for name, value in arguments.items() if value is not None})


def either(rules: list[Rule]) -> Rule:
    return any_of(*rules) if len(rules) > 1 else next(iter(rules), None)


def both(*rules: Rule) -> Rule:
    """Return all_of these, as flat as it can be. A rule that is None is left out."""
    parts = [p for r in rules if r for p in (r["signals"] if r["op"] == "all_of" else [r])]
    return all_of(*parts) if len(parts) > 1 else next(iter(parts), None)


def lacking(subject: Rule, excluded: Rule, window_s: float | None = None) -> Rule:
    return given("without", signal=subject, excluded=excluded, before_s=window_s, after_s=window_s)


def moving(subject: Rule, min_mps: float | None = None, max_mps: float | None = None) -> Rule:
    if subject and subject["op"] == "moving" and min_mps is max_mps is subject.get("min_mps"):
        return subject
    return given("moving", subject=subject, min_mps=min_mps, max_mps=max_mps)


def event(name: str, subject: Rule = None, target: Rule = None) -> Rule:
    return given("event", name=name, subject=subject, target=target)


def rule(phrase: Phrase, party: Party, subject: Rule) -> Rule:
    """Return the subject narrowed by a phrase of one track, or None if no rule says it."""
    name, quantity = phrase.action.name, phrase.quantity
    if phrase.head.test:
        return both(subject, phrase.head.test)
    if quantity:
        return _measured(name, quantity, subject)
    if phrase.action.events:
        sides = phrase.action.by_side or {}
        sided = [event for side, event in sides.items() if side in phrase.head.sides]
        return either([event(each, subject) for each in sided or phrase.action.events])
    if name in ("slow", "fast"):
        is_cycling = is_of(party, ["cyclist", "bicycle", "scooter"])
        slow_mps, fast_mps = _PACE_MPS[
            "on foot" if is_of(party, ON_FOOT) else "cycling" if is_cycling else "driving"
        ]
        return moving(subject, max_mps=slow_mps) if name == "slow" else moving(subject, fast_mps)
    if name == "stationary" and party.is_ego:
        # A log may have the ego's speed and no positions.
        return call("first_known", signals=[call(name, subject=subject), event("stopped", subject)])
    if name == "alone":
        return lacking(
            subject, call("near", subject=objects(*party.classes), others=objects(*party.classes))
        )
    return STATES[name](subject) if name in STATES else None


def _measured(name: str, quantity: Quantity, subject: Rule) -> Rule:
    kind, low, high = quantity
    if kind == "speed":
        is_moving = name == "moving" and (high is None or high > STILL_MPS)
        return moving(subject, low or (STILL_MPS if is_moving else 0), high)
    if kind != "rate" or name == "measure":
        return None
    if name == "lateral_acceleration":
        return both(subject, *within("abs(lateral_accel_mps2)", low, high))
    if name in ("slowing", "hard_braking"):
        braking = call("braking", subject=subject, min_mps2=low or 0.1)
        return both(braking, gate("accel_mps2", ">=", high and -high))
    return given(
        "accelerating", subject=subject, min_mps2=low or min(0.1, high or 0), max_mps2=high
    )


def _shorthand(op: str, **arguments: object) -> Callable[[Rule], Rule]:
    return lambda subject: call(op, subject=subject, **arguments)


STATES: dict[str, Callable[[Rule], Rule]] = {
    "plain": lambda subject: subject,
    "stationary": _shorthand("stationary"),
    "active": lambda subject: lacking(subject, call("stationary")),
    "moving": moving,
    "forward": lambda subject: both(moving(subject), call("unless", signal=event("reversing"))),
    "straight": lambda subject: lacking(
        moving(subject), any_of(call("turning"), call("changing_lanes")), 2
    ),
    "keeping_lane": lambda subject: lacking(moving(subject), call("changing_lanes"), 2),
    "crawling": _shorthand("moving", max_mps=_CRAWL_MPS),
    "running": _shorthand("moving", min_mps=_PACE_MPS["on foot"][1]),
    "hard_acceleration": _shorthand("accelerating", min_mps2=_HARD_MPS2),
    "lateral_acceleration": lambda subject: any_of(
        call("lateral_acceleration", subject=subject, min_mps2=_SIDEWAYS_MPS2),
        call("lateral_acceleration", subject=subject, max_mps2=-_SIDEWAYS_MPS2),
    ),
    "crossing": lambda subject: both(moving(subject), CROSSES),
    "about_to_cross": lambda subject: call(
        "at_crossing", subject=moving(subject, 0, STILL_MPS), within_m=3
    ),
    "lane_splitting": lambda subject: call(
        "between", subject=moving(subject), others=objects("vehicle"), within_m=3
    ),
    "on_road": _shorthand("on_road"),
    "jaywalking": _shorthand("jaywalking"),
    "wrong_way": _shorthand("wrong_way"),
    "unattended": lambda subject: lacking(
        subject, call("near", subject=subject, others=objects("pedestrian"))
    ),
    "in_traffic": _shorthand("near", others=objects("vehicle"), within_m=15, at_least=3),
    "dense": lambda subject: call("near", subject=subject, others=subject, within_m=20, at_least=5),
    "abrupt": lambda subject: both(subject, call("ever", signal=_JOLTS, before_s=2, after_s=2)),
    "off_road": lambda subject: lacking(subject, call("in_drivable_area")),
    "closest": _shorthand("closest"),
}

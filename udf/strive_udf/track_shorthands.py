"""Shorthands for what one track does, and for where it is on the map."""

from strive_udf.calls import Rule, all_of, any_of, call, gate, lasting, within
from strive_udf.parameters import SIGNAL, SUBJECT, choice, degrees, metres, seconds
from strive_udf.registry import Parameter, shorthand

_STATIONARY_M = 3
_TURNING_RADPS = 0.015
_MAP_REACH_M = 19  # Distances to the map are stored up to 20 m.
_SIDES = choice("direction", "Which way.", "any", "left", "right")
_MOVES = call("unless", signal=gate("extent_m", "<", _STATIONARY_M))
# A tracker's box may swing round as it settles on a parked car.
_ROLLING = call(
    "unless",
    signal=call(
        "none_of",
        signals=[call("ever", signal=gate("abs(speed_mps)", ">", 0.2), before_s=1, after_s=1)],
    ),
)


def _bounds(unit: str, low: float | None) -> tuple[Parameter, Parameter]:
    return Parameter(f"min_{unit}", "number", "The least.", low), Parameter(
        f"max_{unit}", "number", "The most."
    )


def _rate(field: str, low: float | None, high: float | None) -> Rule:
    """A stationary track's true rate is 0, whatever its jitter says."""
    zero_fits = (low is None or low <= 0) and (high is None or high >= 0)
    known = gate(f"abs({field})", ">=", 0) if low is None and high is None else None
    measured = all_of(_MOVES, known, *within(field, low, high))
    return any_of(measured, gate("extent_m", "<", _STATIONARY_M) if zero_fits else None)


@shorthand(
    SUBJECT, metres("extent_m", "Its positions lie closer together than this.", _STATIONARY_M)
)
def stationary(subject: Rule, extent_m: float) -> Rule:
    """Holds for tracks that stay in one place all the time that they are seen."""
    return all_of(subject, gate("extent_m", "<", extent_m))


@shorthand(SUBJECT, *_bounds("mps", 0.5))
def moving(subject: Rule, min_mps: float, max_mps: float | None) -> Rule:
    """Holds where the speed is in a range. A stationary track's counts as 0."""
    return all_of(subject, _rate("abs(speed_mps)", min_mps, max_mps))


@shorthand(SUBJECT, *_bounds("mps2", 0.65))
def accelerating(subject: Rule, min_mps2: float, max_mps2: float | None) -> Rule:
    """Holds where the acceleration is in a range. A stationary track's counts as 0."""
    return all_of(subject, _rate("accel_mps2", min_mps2, max_mps2))


@shorthand(SUBJECT, Parameter("min_mps2", "number", "The least deceleration.", 1, low=0))
def braking(subject: Rule, min_mps2: float) -> Rule:
    """Holds where a track that is not stationary loses speed this fast."""
    return all_of(subject, _rate("accel_mps2", None, -min_mps2))


@shorthand(SUBJECT, *_bounds("mps2", None))
def lateral_acceleration(subject: Rule, min_mps2: float | None, max_mps2: float | None) -> Rule:
    """Holds where the acceleration to the track's left is in a range."""
    return all_of(subject, _rate("lateral_accel_mps2", min_mps2, max_mps2))


@shorthand(SUBJECT, _SIDES, degrees("min_deg", "The least turn, in all.", 45))
def turning(subject: Rule, direction: str, min_deg: float) -> Rule:
    """Holds all through a turn to one side, however wide."""
    steering = {
        "left": gate("yaw_rate_radps", ">", _TURNING_RADPS),
        "right": gate("yaw_rate_radps", "<", -_TURNING_RADPS),
    }
    turns = (
        call(
            "overall_change",
            signal=all_of(signal, _ROLLING),
            field="heading_rad",
            scale=1.57,
            minimum=min_deg / 57.29578,
        )
        for side, signal in steering.items()
        if direction in ("any", side)
    )
    return all_of(subject, _MOVES, any_of(*turns))


@shorthand(SUBJECT, _SIDES)
def changing_lanes(subject: Rule, direction: str) -> Rule:
    """Holds all through a lane change: by the map, or else by the track's shift across the road."""
    sides = ("left", "right") if direction == "any" else (direction,)
    return any_of(*(call("event", name=f"lane_change_{side}", subject=subject) for side in sides))


@shorthand(SUBJECT)
def on_road(subject: Rule) -> Rule:
    """Holds where the track's centre is in a lane."""
    return all_of(subject, gate("lane", ">=", 0))


@shorthand(SUBJECT, choice("lane_type", "The lane's use.", "vehicle", "bus", "bike"))
def on_lane_type(subject: Rule, lane_type: str) -> Rule:
    """Holds where the track's lane is of this type."""
    return all_of(subject, gate("lane_type", "=", ("vehicle", "bus", "bike").index(lane_type) + 1))


@shorthand(SUBJECT)
def on_intersection(subject: Rule) -> Rule:
    """Holds where the track's lane crosses an intersection."""
    return all_of(subject, gate("on_intersection", "=", 1))


@shorthand(SUBJECT, metres("within_m", "From the track's centre.", 5, _MAP_REACH_M))
def near_intersection(subject: Rule, within_m: float) -> Rule:
    """Holds on or near an intersection."""
    return all_of(subject, gate("intersection_distance_m", "<=", within_m))


@shorthand(SUBJECT)
def in_drivable_area(subject: Rule) -> Rule:
    """Holds where the track's centre is in a drivable area."""
    return all_of(subject, gate("in_drivable_area", "=", 1))


@shorthand(SUBJECT, metres("within_m", "From the track's box.", 1, _MAP_REACH_M))
def at_crossing(subject: Rule, within_m: float) -> Rule:
    """Holds on or near a pedestrian crossing."""
    return all_of(subject, gate("crossing_distance_m", "<=", within_m))


@shorthand(SUBJECT, metres("within_m", "How far before the sign.", 10, 100))
def at_stop_sign(subject: Rule, within_m: float) -> Rule:
    """Holds where a track faces a stop sign, in the lane that must stop. The sign is related."""
    before = all_of(
        *within("forward_m", -1, within_m),
        gate("abs(left_m)", "<", 7),
        gate("course_angle_rad", ">=", 1.57),
        gate("in_governed_lane", "=", 1),
    )
    signs = call("objects", classes=["stop_sign"])
    return call(
        "swap",
        signal=call(
            "relation", subject=signs, others=subject, condition=before, within_m=within_m + 7
        ),
    )


@shorthand(SUBJECT)
def wrong_way(subject: Rule) -> Rule:
    """Holds where a wheeled track drives against its lane for 1 s or more, off intersections."""
    against = all_of(gate("lane_angle_rad", ">", 2.36), gate("on_intersection", "=", 0))
    drives = all_of(_MOVES, gate("speed_mps", ">", 1), gate("slip_rad", "<", 2.5))
    driven = call("containing", signal=lasting(against, 1), marker=drives)
    return all_of(subject, call("objects", classes=["wheeled"]), driven)


@shorthand(SUBJECT)
def jaywalking(subject: Rule) -> Rule:
    """Holds where a pedestrian is in a lane for 1 s or more, over 1 m from any crossing."""
    in_road = all_of(gate("lane", ">=", 0), gate("crossing_distance_m", ">", 1))
    return all_of(subject, call("objects", classes=["pedestrian"]), lasting(in_road, 1))


@shorthand(
    SIGNAL,
    Parameter(
        "excluded", "signal", "What must be known not to hold on the same track.", required=True
    ),
    seconds("before_s", "It must not have held this long before, either.", 0),
    seconds("after_s", "Nor this long after.", 0),
)
def without(signal: Rule, excluded: Rule, before_s: float, after_s: float) -> Rule:
    """Holds while one thing happens and another does not."""
    nearby = call(
        "ever", signal=call("during", signal=excluded), before_s=before_s, after_s=after_s
    )
    return all_of(call("during", signal=signal), call("none_of", signals=[nearby]))


@shorthand(
    SIGNAL,
    Parameter("meanwhile", "signal", "What happens at the same time.", required=True),
    choice(
        "by", "Whether the same track does that, or another, which is related.", "same", "other"
    ),
    metres("within_m", "The largest gap to that other track.", 50),
)
def while_(signal: Rule, meanwhile: Rule, by: str, within_m: float) -> Rule:
    """Holds while two things happen at once."""
    one, two = call("during", signal=signal), call("during", signal=meanwhile)
    return (
        all_of(one, two)
        if by == "same"
        else call("relation", subject=one, others=two, within_m=within_m)
    )

"""Shorthands for common relations. Each holds for the subject, and relates the others."""

from math import radians
from typing import Any

from strive_udf.calls import Rule, all_of, any_of, by_map_or_else, call, gate, within
from strive_udf.parameters import AT_LEAST, OTHERS, WHO, choice, count, degrees, metres, reach
from strive_udf.registry import Parameter, shorthand

_HALF_LANE_M = 1.8
_SIDE = choice("side", "Which face of the subject.", "ahead", "behind", "left", "right")
# For each face: the axis and its sense, the distance past the face, and that outside its edges.
_FACES = {
    "ahead": ("forward_m", ">", "past_end_m", "past_side_m"),
    "behind": ("forward_m", "<", "past_end_m", "past_side_m"),
    "left": ("left_m", ">", "past_side_m", "past_end_m"),
    "right": ("left_m", "<", "past_side_m", "past_end_m"),
}
_SAME_WAY = gate("course_angle_rad", "<=", radians(60))
_IN_LANE_BY_GEOMETRY = all_of(
    gate("abs(lateral_m)", "<", _HALF_LANE_M),
    call("unless", signal=gate("road_angle_rad", ">", radians(60))),
)
_IN_LANE = by_map_or_else(gate("same_lane", "=", 1), _IN_LANE_BY_GEOMETRY)


def _relation(subject: Rule, others: Rule, condition: Rule, within_m: float, **more: Any) -> Rule:
    return call(
        "relation", subject=subject, others=others, condition=condition, within_m=within_m, **more
    )


def _past(side: str) -> Rule:
    axis, sense, past, _ = _FACES[side]
    return all_of(gate(axis, sense, 0), gate(past, ">", 0))


@shorthand(WHO, OTHERS, reach(10), AT_LEAST)
def near(subject: Rule, others: Rule, within_m: float, at_least: int) -> Rule:
    """Holds where others are near."""
    return _relation(subject, others, None, within_m, at_least=at_least)


@shorthand(
    WHO,
    OTHERS,
    _SIDE,
    reach(50),
    metres("margin_m", "How far outside the edges of that face their centres may lie.", None),
    AT_LEAST,
    count("nearest", "Relate only this many."),
)
def in_direction(
    subject: Rule, others: Rule, side: str, within_m: float, margin_m: float | None, **counts: Any
) -> Rule:
    """Holds where the centres of others lie past one face of the subject."""
    return _relation(
        subject,
        others,
        all_of(_past(side), gate(_FACES[side][3], "<=", margin_m)),
        within_m,
        **counts,
    )


@shorthand(WHO, OTHERS, degrees("within_deg", "Either side of its heading.", 22.5), reach(50))
def facing(subject: Rule, others: Rule, within_deg: float, within_m: float) -> Rule:
    """Holds where the subject points at another."""
    return _relation(subject, others, gate("abs(bearing_rad)", "<=", radians(within_deg)), within_m)


@shorthand(
    WHO,
    OTHERS,
    degrees("within_deg", "Either side of its direction of travel.", 22.5),
    Parameter("min_mps", "number", "The least speed, and the least closing speed.", 0.5, low=0),
    reach(50),
)
def heading_toward(
    subject: Rule, others: Rule, within_deg: float, min_mps: float, within_m: float
) -> Rule:
    """Holds where the subject travels toward another, and gets closer."""
    toward = all_of(
        gate("abs(course_bearing_rad)", "<=", radians(within_deg)),
        gate("closing_speed_mps", ">=", min_mps),
    )
    return _relation(call("moving", subject=subject, min_mps=min_mps), others, toward, within_m)


@shorthand(
    WHO, OTHERS, choice("direction", "Within 45°.", "same", "opposite", "perpendicular"), reach(50)
)
def relative_heading(subject: Rule, others: Rule, direction: str, within_m: float) -> Rule:
    """Holds where another travels with, against or across the subject, and one of them moves."""
    low_deg, high_deg = {"same": (0, 45), "perpendicular": (45, 135), "opposite": (135, 181)}[
        direction
    ]
    moves = gate("abs(speed_mps)", ">=", 1)
    angle = within("course_angle_rad", radians(low_deg), radians(high_deg))
    return _relation(
        subject, others, all_of(*angle, any_of(moves, call("while_ego", signal=moves))), within_m
    )


@shorthand(
    WHO,
    OTHERS,
    _SIDE,
    choice("sense", "Clockwise is from left to right, ahead.", "any", "clockwise", "anticlockwise"),
    metres("within_m", "How far past that face.", 10, 1000),
    metres("margin_m", "How far from the subject's axis the crossing lasts.", 5, 1000),
)
def crossed_by(
    subject: Rule, others: Rule, side: str, sense: str, within_m: float, margin_m: float
) -> Rule:
    """Holds while another moves across one face of the subject, into or out of its line."""
    axis, toward, past, outside = _FACES[side]
    lengthwise = axis == "forward_m"
    speed, offset = (
        ("leftward_speed_mps", "left_m") if lengthwise else ("onward_speed_mps", "forward_m")
    )
    anticlockwise = 1 if (toward == ">") == lengthwise else -1
    crossings = []
    for name, sign in ("anticlockwise", anticlockwise), ("clockwise", -anticlockwise):
        if sense in ("any", name):
            goes = gate(speed, ">" if sign > 0 else "<", 0.2 * sign)
            moves = call(
                "containing", signal=all_of(goes, _past(side)), marker=gate(outside, ">", 0)
            )
            stretch = all_of(moves, gate(f"abs({offset})", "<=", margin_m))
            # A fast track may step over the line between two samples, so both sides count too.
            for half in "<", ">":
                reached = any_of(gate(outside, "<=", 0), gate(offset, half, 0))
                marker = all_of(reached, gate(past, "<=", within_m))
                stretch = call("containing", signal=stretch, marker=marker)
            crossings.append(stretch)
    movers = call("moving", subject=others, min_mps=0.2)
    return _relation(subject, movers, any_of(*crossings), within_m + margin_m)


@shorthand(WHO, OTHERS, metres("within_m", "From the subject's front to the other's centre.", 25))
def following(subject: Rule, others: Rule, within_m: float) -> Rule:
    """Holds where another is ahead in the subject's lane, facing the same way."""
    by_map = any_of(
        all_of(gate("next_lane", "=", 1), gate("abs(left_m)", "<", 5)),
        all_of(gate("neighbour_lane", "=", 1), gate("overlap_m", ">", 0)),
    )
    ahead = all_of(
        _past("ahead"),
        gate("past_end_m", "<=", within_m),
        call("unless", signal=call("none_of", signals=[_SAME_WAY])),
    )
    return _relation(
        subject, others, all_of(ahead, by_map_or_else(by_map, _IN_LANE_BY_GEOMETRY)), within_m + 5
    )


@shorthand(WHO, OTHERS, reach(100))
def same_lane(subject: Rule, others: Rule, within_m: float) -> Rule:
    """Holds where another is in the subject's lane: by the map, or else by geometry."""
    return _relation(subject, others, _IN_LANE, within_m)


@shorthand(WHO, OTHERS, choice("side", "Of the subject's road.", "same", "opposite"), reach(100))
def side_of_road(subject: Rule, others: Rule, side: str, within_m: float) -> Rule:
    """Holds where another is on the same or the opposite side of the road."""
    return _relation(subject, others, gate(f"{side}_side", "=", 1), within_m)


@shorthand(
    WHO,
    OTHERS,
    count("n", "1 is the nearest.", 1),
    choice("side", "Along the lane.", "ahead", "behind"),
    reach(100),
)
def nth_in_lane(subject: Rule, others: Rule, n: int, side: str, within_m: float) -> Rule:
    """Holds where the lane has an n-th other ahead or behind, and relates that one alone."""
    return _relation(subject, others, all_of(_past(side), _IN_LANE), within_m, nth=n)


def _under(field: str, under_s: float) -> Rule:
    return call("level", field=field, zero=under_s, one=0)


@shorthand(
    WHO,
    OTHERS,
    Parameter("under_s", "number", "The time that scores 0.", 2, low=0.01, high=20),
    reach(80),
)
def time_to_collision(subject: Rule, others: Rule, under_s: float, within_m: float) -> Rule:
    """Scores how soon the subject's box would hit another, if both kept their velocities."""
    return _relation(
        subject,
        others,
        all_of(_under("ttc_s", under_s), gate("closing_speed_mps", ">", 0.5)),
        within_m,
    )


@shorthand(
    WHO,
    OTHERS,
    Parameter("under_s", "number", "The time that scores 0.", 1, low=0.01, high=20),
    reach(80),
)
def headway(subject: Rule, others: Rule, under_s: float, within_m: float) -> Rule:
    """Scores how soon the subject would cover the gap to another that is ahead in its lane."""
    return _relation(
        subject, others, all_of(_under("headway_s", under_s), _past("ahead"), _IN_LANE), within_m
    )


@shorthand(
    WHO,
    OTHERS,
    Parameter("under_s", "number", "The time that scores 0.", 2, low=0.01, high=10),
    degrees(
        "min_angle_deg", "Between their courses. 0 also takes tracks that follow each other.", 30
    ),
    reach(50),
)
def post_encroachment(
    subject: Rule, others: Rule, under_s: float, min_angle_deg: float, within_m: float
) -> Rule:
    """Scores how shortly before or after the subject another's box covers the same ground."""
    across = gate("course_angle_rad", ">=", radians(min_angle_deg) or None)
    return _relation(subject, others, all_of(_under("pet_s", under_s), across), within_m)

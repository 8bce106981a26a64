"""The rules for how two tracks stand to each other. relations.yaml has the words for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

from strive_sql.planner.coverage import TooLargeError
from strive_sql.planner.states import STILL_MPS, both, either, event, given
from strive_sql.planner.tokens import Quantity
from strive_udf import pair_shorthands  # noqa: F401  It registers the operators that links name.
from strive_udf.calls import Rule, all_of, any_of, call, gate, within
from strive_udf.registry import OPERATORS

_FURTHEST_M = 1000
_MOST_CHOICES = 8


@dataclass(frozen=True)
class Link:
    """A relation's operator and arguments, as said of a subject and an object."""

    op: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # Whether the object is the operator's subject: "ahead of a bus" is seen from the bus.
    is_reversed: bool | None = False  # None if it makes no difference.
    is_required: bool = False  # Whether the operator's subject needs all its options, not one.

    def flipped(self) -> "Link":
        return self if self.is_reversed is None else replace(self, is_reversed=not self.is_reversed)

    @property
    def reach_m(self) -> float:
        return float(_with_defaults(self.op, self.arguments)["within_m"])


Options = tuple[Link, ...]  # Any one of them will do.


def _link(op: str, is_reversed: bool | None = False, **arguments: Any) -> Options:
    return (Link(op, arguments, is_reversed),)


def _where(*conditions: Rule, within_m: float, is_reversed: bool | None = False) -> Options:
    return _link("relation", is_reversed, condition=both(*conditions), within_m=within_m)


def _on(*sides: str, **arguments: Any) -> Options:
    return tuple(Link("in_direction", {"side": side, **arguments}, True) for side in sides)


def _on_both(*sides: str) -> Options:
    return tuple(replace(link, is_required=True) for link in _on(*sides))


def _subject(signal: Rule) -> Rule:
    return call("while_ego", signal=signal)


def _lane_over(low_m: float, high_m: float) -> Options:
    return _where(*within("lateral_m", low_m, high_m), within_m=50, is_reversed=True)


_MOVES = gate("abs(speed_mps)", ">=", STILL_MPS)
_IN_FRONT = all_of(gate("forward_m", ">", 0), gate("past_end_m", ">", 0))
_GOES_BY = all_of(
    _subject(_MOVES),
    gate("past_end_m", "<", 5),
    call("ever", signal=_IN_FRONT, before_s=10),
    call("ever", signal=gate("forward_m", "<", 0), after_s=10),
)
_GAINS = all_of(  # It catches up from behind, or draws away in front.
    gate("course_angle_rad", "<", 0.8),
    any_of(
        all_of(gate("forward_m", "<", 0), gate("closing_speed_mps", ">", STILL_MPS)),
        all_of(gate("forward_m", ">", 0), gate("closing_speed_mps", "<", -STILL_MPS)),
    ),
)
_GIVES_WAY = all_of(
    call("unless", signal=call("stationary")),
    any_of(gate("abs(speed_mps)", "<", 2), gate("accel_mps2", "<", -0.5)),
)

LINKS: dict[str, Options] = {
    "near": _link("near", None),
    "with": _link("near", None),
    "meanwhile": _link("near", None, within_m=50),
    "close": _link("near", None, within_m=5),
    "at": _link("near", None, within_m=5),
    "accompanying": _link("near", None, within_m=3),
    "surrounded": _link("near", at_least=3),
    "beside": _on("left", "right", within_m=5, margin_m=3),
    "ahead": _on("ahead"),
    "behind": _on("behind"),
    "left": _on("left"),
    "right": _on("right"),
    "either_side": _on("left", "right"),
    "both_sides": _on_both("left", "right"),
    "both_ends": _on_both("ahead", "behind"),
    "directly_ahead": _on("ahead", within_m=25, margin_m=1),
    "directly_behind": _on("behind", within_m=25, margin_m=1),
    "in_path": _on("ahead", margin_m=1),
    "towing": _link("in_direction", side="behind", within_m=3, margin_m=1),
    "because_of": _link("in_direction", side="ahead", within_m=20, margin_m=5),
    "facing": _link("facing"),
    "facing_away": _where(gate("abs(bearing_rad)", ">=", 2.36), within_m=50),
    "in_view": _link("facing", True, within_deg=60),
    "heading_toward": _link("heading_toward"),
    "toward": _link("heading_toward"),
    "from_behind": _where(
        gate("forward_m", "<", 0),
        gate("past_side_m", "<", 5),
        gate("closing_speed_mps", ">=", STILL_MPS),
        within_m=50,
        is_reversed=True,
    ),
    "moving_away": _where(
        _subject(_MOVES),
        gate("abs(course_bearing_rad)", ">=", 2),
        gate("closing_speed_mps", "<=", -STILL_MPS),
        within_m=50,
    ),
    "faster": _where(_GAINS, within_m=50, is_reversed=True),
    "slower": _where(_GAINS, within_m=50),
    "following": _link("following"),
    "leading": _link("following", True),
    "same_lane": _link("same_lane", None),
    "in_same_lane": _link("same_lane", None),
    "in_lane": _link("same_lane", None),
    "left_lane": _lane_over(1.8, 5.4),
    "right_lane": _lane_over(-5.4, -1.8),
    "next_lane": _lane_over(1.8, 5.4) + _lane_over(-5.4, -1.8),
    "same_side": _link("side_of_road", None, side="same"),
    "opposite_side": _link("side_of_road", None, side="opposite"),
    "same_direction": _link("relative_heading", None, direction="same"),
    "opposite_direction": _link("relative_heading", None, direction="opposite"),
    "oncoming": _link("relative_heading", None, direction="opposite"),
    "perpendicular": _link("relative_heading", None, direction="perpendicular"),
    "crossing_path": _link("crossed_by", True),
    "crossing_behind": _link("crossed_by", True, side="behind"),
    "crossing_leftward": _link("crossed_by", True, sense="anticlockwise"),
    "crossing_rightward": _link("crossed_by", True, sense="clockwise"),
    "on_collision_course": _link("time_to_collision"),
    "headway": _link("headway"),
    "yielding": _where(_subject(_GIVES_WAY), _MOVES, _IN_FRONT, within_m=15),
    "blocking": _where(
        _IN_FRONT,
        gate("past_side_m", "<", 1),
        gate("abs(speed_mps)", "<", STILL_MPS),
        within_m=15,
        is_reversed=True,
    ),
    "blind_spot": _where(
        *within("abs(bearing_rad)", 1.75, 2.7),
        gate("past_side_m", ">", 0),
        within_m=5,
        is_reversed=True,
    ),
}
HEAD_ON = _where(gate("course_angle_rad", ">=", 2.36), within_m=50, is_reversed=None)
_OPPOSED = ("facing", "facing_away", "heading_toward", "toward", "moving_away", "in_view")


def reciprocal(name: str, options: Options) -> list[Options]:
    """Both must face "each other", while either may follow "each other"."""
    if name in _OPPOSED:
        return [options, HEAD_ON]
    is_symmetric = name in ("beside", "collision", "near_miss") or options[0].is_reversed is None
    return [options if is_symmetric else options + tuple(link.flipped() for link in options)]


def passing(side: str | None, is_overtaking: bool) -> Options:
    """The side is that of the one passed, on which the other goes by."""
    if is_overtaking:
        on_side = gate("left_m", ">" if side == "left" else "<", 0)
        return _where(event("overtaking"), on_side, within_m=50, is_reversed=True)
    on_side = side and gate("left_m", "<" if side == "left" else ">", 0)
    return _where(_GOES_BY, on_side, within_m=10)


def measured(options: Options, quantity: Quantity) -> Options | None:
    """Return the links with a distance or a time, or None if they take no such thing."""
    kind, low, high = quantity
    limit = high or low
    if kind in ("time", "duration") and "under_s" in _with_defaults(options[0].op, {}):
        is_valid = limit is not None and 0.01 <= limit <= 20
        return (
            tuple(replace(each, arguments={"under_s": limit}) for each in options)
            if is_valid
            else None
        )
    if kind != "distance":
        return None
    if options[0].op == "relation":  # Its condition may need to see the pair from further off.
        gaps = within("gap_m", low, high)
        return tuple(
            link
            for each in options
            for link in _where(
                each.arguments["condition"],
                *gaps,
                within_m=max(each.reach_m, high or 0, 2 * (low or 0)),
                is_reversed=each.is_reversed,
            )
        )
    far: dict[str, Any] = {"beyond_m": low} if low else {}
    far["within_m"] = high if high is not None else min(max(100, 2 * (low or 0)), _FURTHEST_M)
    return tuple(replace(each, arguments={**each.arguments, **far}) for each in options)


def relate(
    subject: Rule,
    others: Rule,
    links: Sequence[Options],
    subject_count: int = 1,
    other_count: int = 1,
) -> Rule:
    """Return the rule that holds for the subject where one pair has all of the links."""
    if prod(map(len, links)) > _MOST_CHOICES:
        raise TooLargeError
    choices = list(product(*links))
    required = next((link for each in links for link in each if link.is_required), None)
    if required and required.is_reversed:  # "Pedestrians on both sides of a bus."
        flipped = [tuple(link.flipped() for link in each) for each in links]
        others = relate(others, subject, flipped)
    rules = [_relate(subject, others, each, subject_count, other_count) for each in choices]
    return both(*rules) if required and not required.is_reversed else either(rules)


def company(subject: Rule, count: int, within_m: float) -> Rule:
    """Return the rule that holds where so many of the subject's tracks are together."""
    if count < 2:
        return subject
    return given("near", subject=subject, others=subject, within_m=within_m, at_least=count - 1)


def _relate(
    subject: Rule, others: Rule, links: Sequence[Link], subject_count: int, other_count: int
) -> Rule:
    forward = [link for link in links if link.is_reversed is False]
    backward = [link for link in links if link.is_reversed]
    neutral = [link for link in links if link.is_reversed is None]
    (backward if backward or (subject_count > 1 and not forward) else forward).extend(neutral)
    reach_m = max(link.reach_m for link in links)
    parts = []
    if forward:
        found = _merged(subject, others, forward, other_count)
        parts.append(found if backward else company(found, subject_count, reach_m))
    if backward and other_count > 1 and not forward:
        # A relation counts only its others, so find those that fit and count them from here.
        fitting = _merged(others, subject, backward, subject_count)
        parts.append(
            call("near", subject=subject, others=fitting, within_m=reach_m, at_least=other_count)
        )
    elif backward:
        parts.append(call("swap", signal=_merged(others, subject, backward, subject_count)))
    return both(*parts)


def _merged(subject: Rule, others: Rule, links: Sequence[Link], at_least: int) -> Rule:
    """Return one relation with the conditions of all the links, as a shorthand if one will do."""
    counted = {"at_least": at_least} if at_least > 1 else {}
    first = links[0]
    taken = {parameter.name for parameter in _parameters(first.op)}
    if len(links) == 1 and taken >= {*first.arguments, *counted}:
        return call(first.op, subject=subject, others=others, **{**first.arguments, **counted})
    conditions, reaches_m = [], []
    for link in links:
        full = written_out(link, subject, others)
        subject, others = full["subject"], full["others"]
        conditions += [full.get("condition"), gate("gap_m", ">", link.arguments.get("beyond_m"))]
        reaches_m.append(("within_m" not in link.arguments, full["within_m"]))
        at_least = max(at_least, full.get("at_least") or 1)
    return given(
        "relation",
        subject=subject,
        others=others,
        condition=both(*conditions),
        within_m=min(reaches_m)[1],  # A distance that was asked for outranks a default.
        at_least=at_least if at_least > 1 else None,
    )


def written_out(link: Link, subject: Rule, others: Rule) -> Rule:
    """Return the arguments of the relation that a link stands for."""
    arguments = {name: value for name, value in link.arguments.items() if name != "beyond_m"}
    full = {"subject": subject, "others": others, **arguments}
    is_shorthand = link.op != "relation"
    return OPERATORS[link.op].kernel(**_with_defaults(link.op, full)) if is_shorthand else full


def _parameters(op: str) -> Sequence[Any]:
    # The relation itself is declared beside its kernels, which take a second to import.
    return OPERATORS["near" if op == "relation" else op].parameters


def _with_defaults(op: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {parameter.name: parameter.default for parameter in _parameters(op)} | dict(arguments)

"""Recognises, in the condition of a relation, the links that it was merged from."""

from collections.abc import Iterable, Sequence
from functools import cache

from strive_sql.planner import links
from strive_sql.planner.states import event
from strive_udf.calls import Rule, gate

_LINKS = links.LINKS | {
    "beside_right": links.LINKS["beside"][1:],
    "head_on": links.HEAD_ON,
    "passing": links.passing(None, is_overtaking=False),
}
_PARTS = {  # Of a passing on one side.
    "overtaking": event("overtaking"),
    "somewhere_left": gate("left_m", ">", 0),
    "somewhere_right": gate("left_m", "<", 0),
}


def split(condition: Rule, names: Iterable[str]) -> tuple[list[str], list[Rule]]:
    """Return which of the named links the condition holds, and the parts that are of none."""
    parts = _parts(condition)
    found: list[str] = []
    taken: list[Rule] = []
    for name, own in _by_size(tuple(names)):
        if all(part in parts for part in own) and any(part not in taken for part in own):
            found.append(name)
            taken += own
    return found, [part for part in parts if part not in taken]


@cache
def _by_size(names: tuple[str, ...]) -> Sequence[tuple[str, list[Rule]]]:
    """The longer go first, since "follows" includes "has ahead"."""
    known = [(name, _parts(_condition(name))) for name in names]
    return sorted(known, key=lambda each: -len(each[1]))


def _condition(name: str) -> Rule:
    if name in _PARTS:
        return _PARTS[name]
    return links.written_out(_LINKS[name][0], None, None).get("condition")


def _parts(rule: Rule) -> list[Rule]:
    if rule is None:
        return []
    is_list = rule["op"] == "all_of"
    return [part for each in rule["signals"] for part in _parts(each)] if is_list else [rule]

"""Recognises, in the condition of a relation, the links that it was merged from."""

from collections.abc import Iterable, Sequence
from functools import cache

from strive_sql.planner import links
from strive_udf.calls import Rule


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
    known = [(name, _parts(links.condition(name))) for name in names]
    return sorted(known, key=lambda each: -len(each[1]))


def _parts(rule: Rule) -> list[Rule]:
    if rule is None:
        return []
    is_list = rule["op"] == "all_of"
    return [part for each in rule["signals"] for part in _parts(each)] if is_list else [rule]

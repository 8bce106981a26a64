"""The changes that a rule allows, read from the registry's description of its operators."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from strive_udf.calls import any_of
from strive_udf.fields import LANE_PAIR_FIELDS, split_field
from strive_udf.fitting.records import Rule
from strive_udf.language import OPERATORS
from strive_udf.registry import Parameter

Path = tuple[str | int, ...]

CODES = {"lane", "lane_type", "lane_change", "on_intersection", "in_drivable_area"}
CODES |= {"governed_lane", *LANE_PAIR_FIELDS}
_IN_FIELD_UNITS = ("value", "scale", "minimum", "zero", "one")
_NEGATING = ("unless", "none_of")
_LOOSER_IF_LARGER = ("before_s", "after_s", "within_s", "within_m", "window_s", "gate_window_s")


@dataclass(frozen=True)
class Number:
    """One number in a rule."""

    path: Path
    value: float
    parameter: Parameter
    name: str  # Numbers of one name move together, which keeps left and right alike.
    field: str | None  # The field in whose unit it is.
    loosens: int  # 1 if the rule holds more widely as its size grows, -1 if less, else 0.


@dataclass(frozen=True)
class Part:
    """An operator in a rule."""

    path: Path
    rule: Rule
    sign: int  # -1 under a negation.
    graded: bool  # Whether more than its holding counts.


def parts(rule: Rule, path: Path = (), sign: int = 1, graded: bool = True) -> Iterator[Part]:
    yield Part(path, rule, sign, graded)
    op = rule["op"]
    for parameter in OPERATORS[op].parameters:
        name, value = parameter.name, rule.get(parameter.name)
        if value and parameter.kind in ("signal", "signals"):
            negated = op in _NEGATING or name == "excluded"
            crisp = negated or op == "ever" or (op == "rule" and name != "scores")
            children = enumerate(value) if parameter.kind == "signals" else [(None, value)]
            for place, child in children:
                step = (name,) if place is None else (name, place)
                yield from parts(
                    child, path + step, -sign if negated else sign, graded and not crisp
                )


def fields_of(rule: Rule) -> list[str]:
    named = (part.rule["field"] for part in parts(rule) if "field" in part.rule)
    return list(dict.fromkeys(split_field(field)[0] for field in named))


def events_of(rule: Rule) -> set[str]:
    return {part.rule["name"] for part in parts(rule) if part.rule["op"] == "event"}


def numbers(rule: Rule) -> list[Number]:
    """Return the numbers that may be scaled. A 0 is a sign test or a switch, so it stays."""
    return [number for part in parts(rule) for number in _own_numbers(part) if number.value]


def _own_numbers(part: Part) -> Iterator[Number]:
    rule = part.rule
    field = split_field(rule.get("field", ""))[0]
    if field in CODES or rule.get("comparison") in ("=", "!="):
        return
    subject = ", ".join(fields_of(rule))
    for parameter in OPERATORS[rule["op"]].parameters:
        name, value = parameter.name, rule.get(parameter.name, parameter.default)
        if parameter.kind == "numbers":
            for place, item in enumerate(value or ()):
                path = (*part.path, name, place)
                yield Number(path, item, parameter, f"weight {place + 1}", None, 0)
        elif parameter.kind == "number" and value and (part.graded or "scale" not in name):
            yield Number(
                (*part.path, name),
                value,
                parameter,
                f"{rule['op']}({subject}).{name} {abs(value):g}",
                field if name in _IN_FIELD_UNITS else None,
                part.sign * _loosens(rule, name, value),
            )


def _loosens(rule: Rule, name: str, value: float) -> int:
    if rule["op"] == "gate":
        return 1 if rule["comparison"].startswith("<") == (value > 0) else -1
    if name in _LOOSER_IF_LARGER or name.startswith("max_"):
        return 1
    return -1 if name.startswith("min") else 0


def rounded(value: float) -> float:
    return float(f"{value:.2g}")


def at(rule: Any, path: Path) -> Any:
    for step in path:
        rule = rule[step]
    return rule


def replaced(rule: Any, path: Path, value: Any) -> Any:
    """Return a copy with one value changed. The rest is shared, so rules are never edited."""
    if not path:
        return value
    copy = rule.copy()
    copy[path[0]] = replaced(rule[path[0]], path[1:], value) if path[1:] else value
    return copy


def scaled(rule: Rule, factors: list[tuple[Number, float]]) -> Rule:
    for number, factor in factors:
        parameter = number.parameter
        holder = at(rule, number.path[:-1])
        step = number.path[-1]
        value = holder[step] if isinstance(step, int) else holder.get(step, number.value)
        within = min(max(rounded(value * factor), parameter.low), parameter.high)
        rule = replaced(rule, number.path, within)
    return rule


def droppable(rule: Rule) -> dict[str, list[Path]]:
    """Return the conditions and scores that can go, with mirror images under one name."""
    found = defaultdict(list)
    for part in parts(rule):
        if not part.path or not isinstance(part.path[-1], int):
            continue
        holder, name = at(rule, part.path[:-2]), part.path[-2]
        siblings = len(holder[name]) + len(holder.get("scores") or ()) * (name == "gates")
        inside = {inner.rule["op"] for inner in parts(part.rule)}
        # Who the rule is about, and which tracks it relates, are not for the labels to say.
        fixed = "objects" in inside or not (fields_of(part.rule) or "event" in inside)
        if holder["op"] in ("rule", "all_of") and siblings > 1 and not fixed:
            sizes = " ".join(f"{abs(number.value):g}" for number in numbers(part.rule))
            found[f"{part.rule['op']}({', '.join(fields_of(part.rule))}) {sizes}"].append(part.path)
    return {name: paths for name, paths in found.items() if not _empties(rule, paths)}


def _empties(rule: Rule, paths: list[Path]) -> bool:
    taken = Counter(path[:-1] for path in paths if path[-2] == "signals")
    return any(count == len(at(rule, path)) for path, count in taken.items())


def dropped(rule: Rule, paths: list[Path]) -> Rule:
    for *holder_path, name, place in reversed(paths):
        holder = at(rule, tuple(holder_path)).copy()
        for column in (name, "weights") if name == "scores" else (name,):
            if holder.get(column):
                holder[column] = [item for i, item in enumerate(holder[column]) if i != place]
        rule = replaced(rule, tuple(holder_path), holder)
    return rule


def pieces(rule: Rule) -> list[Rule]:
    """Return the gates and scores that make up a rule, so that each can count for itself."""
    if rule["op"] == "first_known":
        return pieces(rule["signals"][-1])
    if rule["op"] == "any_of":  # Mirror images: take each piece from whichever side has it.
        sides = [pieces(side) for side in rule["signals"]]
        if len(set(map(len, sides))) > 1:
            return []
        alike = (list({repr(p): p for p in each}.values()) for each in zip(*sides, strict=True))
        return [any_of(*each) if each[1:] else each[0] for each in alike]
    found = [*(rule.get("gates") or ()), *(rule.get("scores") or ())]
    return list({repr(piece): piece for piece in found}.values()) if found[1:] else []


def opened(rule: Rule, events: Any) -> Rule:
    """Return the rule with equal weights written out and, if it only lists events, their rules."""
    if rule["op"] == "any_of" and all(s.keys() == {"op", "name"} for s in rule["signals"]):
        return rule | {"signals": [opened(events[s["name"]], events) for s in rule["signals"]]}
    for part in parts(rule):
        if len(scores := part.rule.get("scores") or ()) > 1 and not part.rule.get("weights"):
            rule = replaced(rule, (*part.path, "weights"), [1] * len(scores))
    return rule

"""Says a rule in plain words."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

# These register their defaults, and unlike the other operators they import no Numba.
from strive_udf import pair_shorthands, track_shorthands  # noqa: F401
from strive_udf.calls import Rule
from strive_udf.registry import OPERATORS

_NOUNS = {
    "ego": "the ego",
    "any": "any track",
    "wheeled": "a wheeled track",
    "other": "an unclassed track",
    "vulnerable": "a vulnerable road user",
}
_SIDES = {"left": "on its left", "right": "on its right"}
_PLACES = {"ahead": "ahead of", "left": "to the left of", "right": "to the right of"}
_JOINERS = {"any_of": " or ", "first_known": ", or if that is unknown "}
_PART = re.compile(r"\[([^\]]*)\]|([^\[]+)")
_SLOT = re.compile(r"\{(\w+)(!s)?\}")


def describe(rule: Rule) -> str:
    """Return the tracks that a valid rule holds for, such as "a bus that is on an intersection"."""
    noun, deeds = _split(rule)
    return f"{noun or _NOUNS['any']} that {' and '.join(deeds)}" if deeds else noun or _NOUNS["any"]


def _split(rule: Rule) -> tuple[str | None, list[str]]:
    """Return who the rule is about, if it says, and what they do."""
    op = rule["op"]
    if op == "objects":
        return " or ".join(map(_noun, rule["classes"])), []
    if op in _JOINERS:
        return _alternatives(rule["signals"], _JOINERS[op])
    if op == "none_of":
        return None, [f"is not one that {_predicate(part)}" for part in rule["signals"]]
    if op == "swap":
        return _swapped(rule["signal"])
    lists = (rule.get(key) or () for key in ("signals", "gates", "scores"))
    parts = [rule.get("subject"), *(part for items in lists for part in items)]
    noun, deeds = None, []
    for its_noun, its_deeds in map(_split, filter(None, parts)):
        if noun and its_noun and its_noun != noun:
            deeds.append(f"is {its_noun}")
        noun = noun or its_noun
        deeds += its_deeds
    if op in ("all_of", "rule"):
        return noun, deeds
    inner = rule.get("first") or rule.get("signal")
    noun = _split(inner)[0] if inner and op not in ("unless", "while_ego") else noun
    if op == "without":
        deeds = _split(rule["signal"])[1]
    return noun, [*deeds, _deed(rule, noun)]


def _swapped(relation: Rule) -> tuple[str | None, list[str]]:
    if not relation.get("others") or relation.get("second"):
        return None, [f"is related to {_other(relation)}"]
    noun, deeds = _split(relation["others"])
    if f"swap {relation['op']}" in _templates():
        return noun, [*deeds, _deed(relation, noun, "swap ")]
    deed = _deed(relation | {"others": "it"}, None)
    return noun, [*deeds, f"is where {_other(relation['subject'])} {deed}"]


def _alternatives(rules: list[Rule], joiner: str) -> tuple[str | None, list[str]]:
    nouns, deeds = zip(*map(_split, rules), strict=True)
    if len(set(nouns)) == 1 and all(deeds):
        return nouns[0], [f"({joiner.join(map(' and '.join, deeds))})"]
    return joiner.join(map(_other, rules)), []


def _deed(rule: Rule, noun: str | None, prefix: str = "") -> str:
    op = rule["op"]
    declared = OPERATORS[op].parameters if op in OPERATORS and OPERATORS[op].is_shorthand else ()
    given = {name: value for name, value in rule.items() if value is not None}
    values = {"second": rule.get("others")} | {p.name: p.default for p in declared} | given
    if "side" in values:
        values["place"] = _PLACES.get(values["side"], values["side"])
        values["side"] = _SIDES.get(values["side"], values["side"])
    unsaid = {name for name, value in values.items() if value in (None, "any", 0)}
    unsaid |= {"at_least"} if values.get("at_least") == 1 else set()
    others = ", ".join(f"{name} {{{name}}}" for name in given if name not in ("op", "subject"))
    name = "while other" if values.get("by") == "other" else prefix + op
    template = _templates().get(name, f"meets {op} ({others})")
    kept = "".join(
        optional or required
        for optional, required in _PART.findall(template)
        if all(name in values.keys() - unsaid for name, _ in _SLOT.findall(optional))
    )
    return _SLOT.sub(lambda slot: _value(values[slot[1]], bool(slot[2]), noun), kept)


def _value(value: Any, is_track: bool, noun: str | None) -> str:
    if isinstance(value, dict):
        return _other(value) if is_track else _predicate(value, noun)
    return f"{value:g}" if isinstance(value, int | float) else str(value)


def _predicate(rule: Rule, known_noun: str | None = None) -> str:
    noun, deeds = _split(rule)
    deeds = [f"is {noun}", *deeds] if noun not in (None, known_noun) else deeds
    return f"({' and '.join(deeds)})" if len(deeds) > 1 else "".join(deeds) or "is there"


def _other(rule: Rule) -> str:
    """Brackets show where the description of another track ends."""
    return describe(rule) if rule["op"] == "objects" else f"({describe(rule)})"


def _noun(name: str) -> str:
    return _NOUNS.get(name) or f"{'an' if name[0] in 'aeiou' else 'a'} {name.replace('_', ' ')}"


@cache
def _templates() -> dict[str, str]:
    return dict(yaml.safe_load(files(__package__).joinpath("wording.yaml").read_bytes()))

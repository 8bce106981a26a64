"""Says a rule in plain words."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from strive_sql.planner.states import CROSSES, WHOLE_TRACK_S, objects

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
_NARROWING = ("without", "while")  # These add a clause to what their signal says.
_CIRCUMSTANCES = ("while ", "in a log ")  # These follow a comma, and not "that".
_ANYWHERE_M = 1000
_PART = re.compile(r"\[([^\]]*)\]|([^\[]+)")
_SLOT = re.compile(r"\{(\w+)(!s)?\}")

_Words = tuple[str | None, list[str]]  # Who a rule is about, if it says, and what they do.


def describe(rule: Rule) -> str:
    """Return the tracks that a valid rule holds for, such as "a bus that is on an intersection"."""
    noun, deeds = _split(rule)
    said = _listed(deeds)
    link = ", " if said.startswith(_CIRCUMSTANCES) else " that "
    return link.join(filter(None, [noun or _NOUNS["any"], said]))


def _split(rule: Rule) -> _Words:
    op = rule["op"]
    if op == "objects":
        return " or ".join(map(_noun, rule["classes"])), []
    if rule == CROSSES:
        return None, ["crosses the road"]
    if op in _JOINERS:
        return _alternatives(rule["signals"], _JOINERS[op])
    if op == "none_of":
        return None, [f"is not one that {_predicate(part)}" for part in rule["signals"]]
    if op == "unless" and rule["signal"]["op"] == "none_of":
        return None, [
            " or ".join(map(_predicate, rule["signal"]["signals"])) + " (where that is known)"
        ]
    if op == "swap":
        return _swapped(rule["signal"])
    lists = (rule.get(key) or () for key in ("signals", "gates", "scores"))
    narrowed = rule["signal"] if op in _NARROWING else rule.get("subject")
    noun, deeds = _together([narrowed, *(part for items in lists for part in items)])
    if op in ("all_of", "rule"):
        return noun, deeds
    inner = rule.get("first") or rule.get("signal")
    if inner and op not in ("unless", "while_ego", *_NARROWING):
        noun = _split(inner)[0]
    return noun, [*deeds, _deed(rule, noun)]


def _together(rules: list[Rule]) -> _Words:
    noun, deeds = None, []
    for its_noun, its_deeds in map(_split, filter(None, rules)):
        if noun and its_noun and its_noun != noun:
            deeds.append(f"is {its_noun}")
        noun = noun or its_noun
        deeds += its_deeds
    return noun, deeds


def _swapped(relation: Rule) -> _Words:
    if not relation.get("others") or relation.get("second"):
        return None, [f"is related to {_other(relation)}"]
    noun, deeds = _split(relation["others"])
    if f"swap {relation['op']}" in _templates():
        return noun, [*deeds, _deed(relation, noun, f"swap {relation['op']}")]
    deed = _deed(relation | {"others": "it"}, None)
    return noun, [*deeds, f"is where {_other(relation['subject'])} {deed}"]


def _alternatives(rules: list[Rule], joiner: str) -> _Words:
    nouns, deeds = zip(*map(_split, rules), strict=True)
    if len(set(nouns)) > 1 or not all(deeds):
        return f",{joiner.lstrip(',')}".join(map(describe, rules)), []
    # What they start with is said once: "turns left or right".
    options = [_listed(each) for each in deeds]
    starts, _, ends = zip(*(option.rpartition(" ") for option in options), strict=True)
    if starts[0] and len(set(starts)) == 1:
        return nouns[0], [f"{starts[0]} {joiner.join(ends)}"]
    return nouns[0], [f"({joiner.join(options)})"]


def _deed(rule: Rule, noun: str | None, template_name: str | None = None) -> str:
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
    general = _templates().get(op, f"meets {op} ({others})")
    template = _templates().get(template_name or f"{op} {_variant(given)}", general)
    kept = "".join(
        optional or required
        for optional, required in _PART.findall(template)
        if all(name in values.keys() - unsaid for name, _ in _SLOT.findall(optional))
    )
    values.setdefault("target", objects("ego"))
    return _SLOT.sub(lambda slot: _value(values[slot[1]], bool(slot[2]), noun), kept)


def _variant(given: Rule) -> str:
    """Return the word that picks a more particular template, if there is one."""
    if given.keys() == {"op", "subject", "others", "within_m"}:
        return "anywhere" if given["within_m"] >= _ANYWHERE_M else ""
    if given.get("before_s") == given.get("after_s") == WHOLE_TRACK_S:
        return "ever"
    return str(given.get("name") or given.get("by"))


def _value(value: Any, is_track: bool, noun: str | None) -> str:
    if isinstance(value, dict):
        return _other(value) if is_track else _predicate(value, noun)
    return f"{value:g}" if isinstance(value, int | float) else str(value)


def _predicate(rule: Rule, known_noun: str | None = None) -> str:
    noun, deeds = _split(rule)
    deeds = [f"is {noun}", *deeds] if noun not in (None, known_noun) else deeds
    return f"({_listed(deeds)})" if len(deeds) > 1 else "".join(deeds) or "is there"


def _listed(deeds: list[str]) -> str:
    own = " and ".join(deed for deed in deeds if not deed.startswith(_CIRCUMSTANCES))
    return ", ".join(filter(None, [own, *(d for d in deeds if d.startswith(_CIRCUMSTANCES))]))


def _other(rule: Rule) -> str:
    """Brackets show where the description of another track ends."""
    return describe(rule) if rule["op"] == "objects" else f"({describe(rule)})"


def _noun(name: str) -> str:
    return _NOUNS.get(name) or f"{'an' if name[0] in 'aeiou' else 'a'} {name.replace('_', ' ')}"


@cache
def _templates() -> dict[str, str]:
    return dict(yaml.safe_load(files(__package__).joinpath("wording.yaml").read_bytes()))

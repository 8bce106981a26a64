"""Says a rule in plain words, by the templates in wording.yaml."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from strive_sql.planner import conditions, phrasing
from strive_sql.planner.states import CROSSES, WHOLE_TRACK_S, objects

# These register their defaults, and unlike the other operators they import no Numba.
from strive_udf import pair_shorthands, taxonomy, track_shorthands  # noqa: F401
from strive_udf.calls import Rule
from strive_udf.registry import OPERATORS

_SIDES = {"left": "on its left", "right": "on its right"}
_PLACES = {"ahead": "ahead of", "left": "to the left of", "right": "to the right of"}
_JOINERS = {"any_of": " or ", "first_known": ", or if that is unknown "}
_NARROWING = ("without", "while")  # These add a clause to what their signal says.
_CIRCUMSTANCES = ("while ", "in a log ")  # These follow a comma, and not "that".
_AMOUNTS = ("value", "zero", "one", "minimum")  # Of a field, and so in its unit.
_ANYWHERE_M = 1000
_PART = re.compile(r"\[([^\]]*)\]|([^\[]+)")
_SLOT = re.compile(r"\{(\w+)(?:!(\w+))?\}")

_Classes = tuple[str, ...]
_Words = tuple[_Classes, list[str]]  # Who a rule is about, if it says, and what they do.


def describe(rule: Rule) -> str:
    """Return the tracks that a valid rule holds for, such as "a bus that is on an intersection"."""
    if rule["op"] in _JOINERS and len({_split(each)[0] for each in rule["signals"]}) > 1:
        return f",{_JOINERS[rule['op']].lstrip(',')}".join(map(describe, rule["signals"]))
    classes, deeds = _split(rule)
    said = _listed(deeds)
    link = ", " if said.startswith(_CIRCUMSTANCES) else " that "
    link = ", when it " if classes == ("ego",) and link == " that " else link
    return link.join(filter(None, [phrasing.one(classes or ["any"]), said]))


def _split(rule: Rule) -> _Words:
    op = rule["op"]
    if op == "objects":
        return tuple(rule["classes"]), []
    if rule == CROSSES:
        return (), ["crosses the road"]
    if op in _JOINERS:
        return _alternatives(rule["signals"], _JOINERS[op])
    if op == "none_of":
        return (), [_value(part, "not", ()) for part in rule["signals"]]
    if op == "unless" and rule["signal"]["op"] == "none_of":
        choices = " or ".join(map(_predicate, rule["signal"]["signals"]))
        return (), [f"{choices} (where that is known)"]
    if op == "swap":
        return _swapped(rule["signal"])
    lists = (rule.get(key) or () for key in ("signals", "gates", "scores"))
    narrowed = rule["signal"] if op in _NARROWING else rule.get("subject")
    classes, deeds = _together([narrowed, *(part for items in lists for part in items)])
    if op in ("all_of", "rule"):
        return classes, deeds
    inner = rule.get("first") or rule.get("signal")
    if inner and op not in ("unless", "while_ego", *_NARROWING):
        classes = _split(inner)[0]
    if op == "relation" and rule.get("condition"):
        return classes, [*deeds, _pair(rule, is_swapped=False)]
    return classes, [*deeds, _deed(rule, classes)]


def _together(rules: list[Rule]) -> _Words:
    classes: _Classes = ()
    deeds = []
    for its_classes, its_deeds in map(_split, filter(None, rules)):
        deeds += _being(its_classes, classes) if classes else []
        classes = classes or its_classes
        deeds += its_deeds
    return classes, list(dict.fromkeys(deeds))


def _being(classes: _Classes, known: _Classes) -> list[str]:
    """Say what a track is, unless that follows from what it is known to be."""
    is_wider = known and taxonomy.expand(known) < taxonomy.expand(classes)
    return [] if classes in ((), known) or is_wider else [f"is {phrasing.one(classes)}"]


def _swapped(relation: Rule) -> _Words:
    if relation["op"] == "all_of" and relation["signals"][-1]["op"] == "swap":
        *tests, swap = relation["signals"]  # The related track is tested, and swapped back.
        if others := swap["signal"].get("others"):
            return _split(
                swap["signal"] | {"others": {"op": "all_of", "signals": [*tests, others]}}
            )
    if not relation.get("others") or not relation.get("subject") or relation.get("second"):
        return (), [f"is related to {_track(relation)}"]
    classes, deeds = _split(relation["others"])
    if relation["op"] == "relation":
        return classes, [*deeds, _pair(relation, is_swapped=True)]
    if f"swap {relation['op']}" in _templates():
        return classes, [*deeds, _deed(relation, classes, f"swap {relation['op']}")]
    is_said = relation["op"] in _templates()["symmetric"]
    turned = {"others": relation["subject"] if is_said else "it"}
    deed = _deed(relation | turned, ())
    return classes, [*deeds, deed if is_said else f"is where {_track(relation['subject'])} {deed}"]


def _pair(relation: Rule, is_swapped: bool) -> str:
    """Say a relation's condition of its subject, or if it is swapped of the related track."""
    other = relation.get("subject" if is_swapped else "others") or objects("any")
    names, rest = conditions.split(relation.get("condition"), _templates()["links"])
    deeds = [_templates()["links"][name][is_swapped] for name in names]
    if is_swapped:  # A condition is tested on the related track, as the subject sees it.
        deeds += [_predicate(p | {"target": "{}"}) for p in rest if p["op"] == "event"]
        rest = [part for part in rest if part["op"] != "event"]
    gaps = [part for part in rest if part["op"] == "gate" and part["field"] == "gap_m"]
    rest = [part for part in rest if part not in gaps]
    first, *more = deeds or ["is near {}" if is_swapped else "has {}"]
    named = _track(other) if is_swapped else _in_words(relation)["some"]
    limits = _deed(relation, (), "swap pair" if is_swapped else "pair")
    again = phrasing.again(_split(other)[0])
    said = [first.replace("{}", named) + limits, *(d.replace("{}", again) for d in more)]
    tests = _listed([_predicate(p | {"target": "it"} if p["op"] == "event" else p) for p in rest])
    where = (
        f" (where, seen from {again}, it {tests})" if is_swapped else f" (where {again} {tests})"
    )
    apart = "".join(_deed(gap, (), "gap") for gap in gaps)
    return " and ".join(said) + apart + (where if rest else "")


def _alternatives(rules: list[Rule], joiner: str) -> _Words:
    classes, deeds = zip(*map(_split, rules), strict=True)
    if len(set(classes)) > 1 or not all(deeds):
        every = tuple(dict.fromkeys(sum(classes, ()))) if all(classes) else ()
        return every, [f"({joiner.join(map(_predicate, rules))})"] if any(deeds) else []
    shared = [deed for deed in deeds[0] if all(deed in each for each in deeds)]
    options = [_listed([deed for deed in each if deed not in shared]) for each in deeds]
    if not all(options):
        return classes[0], shared
    return classes[0], [*shared, phrasing.either(options, joiner)]


def _deed(rule: Rule, classes: _Classes, template_name: str | None = None) -> str:
    op = rule["op"]
    declared = OPERATORS[op].parameters if op in OPERATORS and OPERATORS[op].is_shorthand else ()
    given = {name: value for name, value in rule.items() if value is not None}
    values = {p.name: p.default for p in declared} | given
    unsaid = {name for name, value in values.items() if value in (None, "any", 0)}
    unsaid |= {"at_least"} if values.get("at_least") == 1 else set()
    others = ", ".join(f"{name} {{{name}}}" for name in given if name not in ("op", "subject"))
    general = _templates().get(op, f"meets {op} ({others})")
    variants = (template_name, f"{op} {_variant(given)}", f"{op} {_variant(values)}")
    template = next((_templates()[name] for name in variants if name in _templates()), general)
    kept = "".join(
        optional or required
        for optional, required in _PART.findall(template)
        if all(name in values.keys() - unsaid for name, _ in _SLOT.findall(optional))
    )
    values = {"target": objects("ego")} | values | _in_words(values)
    return _SLOT.sub(lambda slot: _value(values[slot[1]], slot[2], classes), kept)


def _in_words(values: dict[str, Any]) -> dict[str, str]:
    """Return the parameters that are not said as they are written, and the slots made of two."""
    words: dict[str, str] = {}
    if side := values.get("side"):
        words |= {"place": _PLACES.get(side, side), "side": _SIDES.get(side, side)}
    if name := values.get("field"):
        amounts = (key for key in _AMOUNTS if values.get(key) is not None)
        words |= {key: phrasing.amount(name, values[key]) for key in amounts}
        words["field"] = phrasing.field(name)
        words["comparison"] = phrasing.comparison(values.get("comparison", ""))
        words["beyond"] = "under" if values.get("zero", 0) > values.get("one", 0) else "over"
    if "n" in values:
        words["n"] = phrasing.ordinal(values["n"])
    if isinstance(others := values.get("others"), dict):
        words["some"] = _some(others, values.get("at_least") or 1, others == values.get("subject"))
    return words


def _variant(given: Rule) -> str:
    """Return the word that picks a more particular template, if there is one."""
    if given.keys() <= {"op", "subject", "others", "within_m"}:
        return "anywhere" if given.get("within_m", 0) >= _ANYWHERE_M else "plain"
    if given.get("before_s") == given.get("after_s") == WHOLE_TRACK_S:
        return "ever"
    if given.get("field") == "lane" and given["comparison"] == "<":
        return "off"
    return str(given.get("name") or given.get("by") or given.get("direction") or given.get("side"))


def _value(value: Any, manner: str | None, classes: _Classes) -> str:
    if not isinstance(value, dict):
        return f"{value:g}" if isinstance(value, int | float) else str(value)
    if manner == "track":
        return _track(value)
    if manner == "clause":
        who, deeds = _split(value)
        return f"{phrasing.one(who or ['any'])} {_listed(deeds) or 'is there'}"
    deed = _predicate(value, classes)
    return phrasing.negated(deed) if manner == "not" else deed


def _predicate(rule: Rule, known: _Classes = ()) -> str:
    classes, deeds = _split(rule)
    deeds = [*_being(classes, known), *deeds]
    return f"({_listed(deeds)})" if len(deeds) > 1 else "".join(deeds) or "is there"


def _listed(deeds: list[str]) -> str:
    own = " and ".join(deed for deed in deeds if not deed.startswith(_CIRCUMSTANCES))
    return ", ".join(filter(None, [own, *(d for d in deeds if d.startswith(_CIRCUMSTANCES))]))


def _track(rule: Rule) -> str:
    return _some(rule, 1, False)


def _some(rule: Rule, count: int, is_alike: bool) -> str:
    """Return so many other tracks. Brackets show where their description ends."""
    classes, deeds = _split(rule)
    if is_alike and deeds:
        return "another like it" if count == 1 else f"{count} or more others like it"
    if count == 1:
        noun, which = phrasing.one(classes or ["any"]), "which"
    else:
        noun, which = f"{count} or more {phrasing.many(classes or ['any'])}", "each of which"
    return f"{noun} ({which} {_listed(deeds)})" if deeds else noun


@cache
def _templates() -> dict[str, Any]:
    return dict(yaml.safe_load(files(__package__).joinpath("wording.yaml").read_bytes()))

"""Reads numbers with their bounds and units: "at least three", "within 20 ft", "over 50 km/h"."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from strive_sql.planner.tokens import NUMBER, Kind, Quantity, Token, words_of

GROUP_SIZE = 3

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_VALUES = {word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split())}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_VAGUE = {"multiple": 2, "couple": 2, "pair": 2, "few": 3, "several": 3, "many": 5, "numerous": 5}
_ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th")

_METRES = "(?:m|meters?|metres?)"
_SECONDS = "(?:s|secs?|seconds?)"
_PER = "(?:per|an|a|/)"
# Longer names come first.
_UNITS: tuple[tuple[str, Kind, float], ...] = (
    (rf"m/s\^?2|{_METRES} {_PER} {_SECONDS} (?:squared|per second)|m/s squared", "rate", 1),
    ("g", "rate", 9.81),
    (f"m/s|mps|{_METRES} {_PER} {_SECONDS}", "speed", 1),
    (f"km/hr?|kmh|kph|(?:km|kilometers?|kilometres?) {_PER} (?:h|hour)", "speed", 1 / 3.6),
    (f"mph|miles? {_PER} hour", "speed", 0.44704),
    (f"(?:ft|feet) {_PER} {_SECONDS}", "speed", 0.3048),
    (_METRES, "distance", 1),
    ("ft|feet|foot", "distance", 0.3048),
    ("yards?|yd", "distance", 0.9144),
    ("car lengths?", "distance", 4.5),
    (_SECONDS, "duration", 1),
    ("minutes?|mins?", "duration", 60),
)
# A larger number is left over, since no rule could take it.
_LARGEST = {"count": 999, "distance": 1000, "speed": 1000, "rate": 1000, "duration": 1800}
_ROUGHLY = 0.1

_MORE = r"(?:more|greater|faster|farther|further|longer|higher|harder) than|over|above|beyond|>"
_LESS = r"(?:less|fewer|slower|closer|nearer|shorter|lower) than|under|below|<"
_BOUNDS = {
    "at_most": f"(?:no|not) (?:{_MORE}|exceeding)|at most|up to|within(?: a)?|<=|≤|maximum of",
    "at_least": f"(?:no|not) (?:{_LESS})|at least|>=|≥|minimum of",
    "more": f"{_MORE}|exceed(?:s|ing)?|in excess of",
    "less": _LESS,
    "exactly": "exactly|only",
    "about": "about|around|roughly|approximately|between|from",
}
_GROUP = "(?:group|crowd|cluster|bunch|pack|row|line|queue|convoy|platoon|gathering)s?"
_COMPOUND = f"(?:{'|'.join(_TENS.split())}) (?:{'|'.join(_ONES.split()[1:10])})"
_NUMBER = rf"(?:[0-9]+(?:\.[0-9]+)?|{_COMPOUND}|{'|'.join(_VALUES)})"
_OPEN_END = r"(?:or|and) (?:more|faster|longer|above|over|greater|less|fewer|slower|below|under)|\+"
_ANY_BOUND = "|".join(f"(?P<{name}>{words})" for name, words in _BOUNDS.items())
_ANY_UNIT = "|".join(names for names, _, _ in _UNITS)
_QUANTITY = re.compile(
    rf"(?<!\S)(?:(?:(?P<group>{_GROUP}) of )?"
    "(?:(?:at |with |for )?(?:a )?(?:(?:speeds?|velocity|distance|rate) (?:of )?)?)"
    f"(?:(?:{_ANY_BOUND}) )?(?:(?:about|distance of|radius of) )?"
    f"(?P<first>{_NUMBER})(?: (?:to |and )?(?P<second>{_NUMBER}))?(?: (?P<end>{_OPEN_END}))?"
    f"(?: (?P<unit>{_ANY_UNIT})(?: (?P<last_end>{_OPEN_END})(?! than))?)?"
    f"|(?P<vague>{'|'.join(_VAGUE)})(?: of)?"
    f"|(?:(?P<large>large|big|dense) |small )?(?P<bare_group>{_GROUP})(?P<of> of)?"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}))(?!\S)"
)
# These belong to "at 5 m/s" and "between 5 and 10 m", but not to the count in "with two cars".
_PREPOSITION = re.compile("(?:(?:at(?! least| most)|with|for|between|from|around|within|a) )*")

_SIZE = re.compile("(?:longer|shorter) than")
_ELSE_BEFORE = re.compile(r"\b(?:(?:wider|narrower|taller|bigger|larger|smaller) than|by) $")
_ELSE_AFTER = re.compile(r" (?:faster|slower|long|wide|tall|high|in (?:length|width|height))\b")
_TRAVELS = re.compile(
    r"\b(?:mov|driv|drove|travel|revers|walk|roll|go|went|slid|drift|shift|swerv|skid|creep|back)"
    r"(?:e|es|s|l?ed|l?ing)? (?:(?:back|forward|backward|sideways|up|left|right)s? )?$"
)
_GAP_AFTER = re.compile(
    r" (?:from|of|behind|ahead|in front|in back|away|apart|beside|next|alongside|before|past"
    r"|(?:to|on) \w+ (?:\w+ )?(?:of|side))\b"
)


def merge(singles: Sequence[Token]) -> list[Token]:
    """Return the tokens, with the words of each quantity as one."""
    text = " ".join(token.form for token in singles)
    tokens: list[Token] = []
    done = 0
    for found in _QUANTITY.finditer(text):
        quantity = _read(found)
        if quantity is None or _measures_something_else(found, quantity.kind):
            continue
        preposition = _PREPOSITION.match(text, found.start()) if not found["unit"] else None
        offset = preposition.end() if preposition else found.start()
        start, end = text.count(" ", 0, offset), text.count(" ", 0, found.end()) + 1
        own = singles[start].keys if end == start + 1 else frozenset()
        keys = own | {NUMBER, f"<{quantity.kind}>"}
        words = words_of(singles[start:end])
        tokens += singles[done:start]
        tokens.append(replace(singles[end - 1], words=words, keys=keys, quantity=quantity))
        done = end
    return [*tokens, *singles[done:]]


def _measures_something_else(found: re.Match[str], kind: Kind) -> bool:
    """Whether it is a size, a way travelled or a difference. No rule checks those."""
    if kind not in ("distance", "speed"):
        return False
    before, after = found.string[: found.start()][-40:], found.string[found.end() :]
    if _ELSE_BEFORE.search(before) or _ELSE_AFTER.match(after) or _SIZE.search(found[0]):
        return not found[0].startswith(("within", "at "))
    is_travelled = found[0].startswith("for ") or _TRAVELS.search(before)
    is_gap = found[0].startswith(("within", "at ", "with ")) or _GAP_AFTER.match(after)
    return kind == "distance" and bool(is_travelled) and not is_gap


def _read(found: re.Match[str]) -> Quantity | None:
    if found["vague"]:
        return Quantity("count", _VAGUE[found["vague"]])
    if found["bare_group"]:
        is_group = found["of"] or found["bare_group"].startswith(("group", "crowd", "cluster"))
        return (
            Quantity("group", 2 * GROUP_SIZE if found["large"] else GROUP_SIZE)
            if is_group
            else None
        )
    if found["ordinal"]:
        return Quantity("ordinal", _first_match(_ORDINALS, found["ordinal"]) + 1)
    kind: Kind = "count"
    factor = 1.0
    if found["unit"]:
        _, kind, factor = _UNITS[_first_match((unit[0] for unit in _UNITS), found["unit"])]
    values = sorted(_value(text) * factor for text in (found["first"], found["second"]) if text)
    if values[-1] > _LARGEST[kind] or (kind == "count" and any(value % 1 for value in values)):
        return None
    bound = next((name for name in _BOUNDS if found[name]), "about")
    if end := found["end"] or found["last_end"]:
        bound = (
            "at_most" if end.endswith(("less", "fewer", "slower", "below", "under")) else "at_least"
        )
    low, high = values if len(values) == 2 else _range(kind, bound, values[0])
    if kind == "duration" and high is not None and not found[0].startswith("for "):
        kind = "time"
    return Quantity(
        "group" if found["group"] and kind == "count" else kind, _round(low), _round(high)
    )


def _range(kind: Kind, bound: str, value: float) -> tuple[float | None, float | None]:
    step = 1 if kind == "count" else 0
    if bound in ("at_least", "more"):
        return value + step * (bound == "more"), None
    if bound in ("at_most", "less"):
        return None, max(value - step * (bound == "less"), 0)
    if kind == "speed" or (bound == "exactly" and kind != "count"):
        return value * (1 - _ROUGHLY), value * (1 + _ROUGHLY)
    if bound == "exactly" or not value:
        return value, value
    return (None, value) if kind == "distance" else (value, None)


def _value(text: str) -> float:
    return sum(_VALUES[word] if word in _VALUES else float(word) for word in text.split())


def _first_match(patterns: Iterable[str], text: str) -> int:
    return next(n for n, pattern in enumerate(patterns) if re.fullmatch(pattern, text))


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 2) if value % 1 else int(value)

"""The small rules of English that wording.py needs: articles, plurals, negation and units."""

import re
from collections.abc import Sequence
from math import degrees

_NOUNS = {
    "ego": "the ego",
    "any": "any track",
    "wheeled": "a wheeled track",
    "other": "an unclassed track",
    "vulnerable": "a vulnerable road user",
}
_UNITS = {
    "per_m": " per m",
    "m": " m",
    "s": " s",
    "mps": " m/s",
    "mps2": " m/s²",
    "rad": "°",
    "radps": "°/s",
}
_FIELD = re.compile(rf"(abs\()?(.*?)(?:_({'|'.join(_UNITS)}))?\)?")
_ABBREVIATIONS = {"accel": "acceleration", "ttc": "time to collision", "pet": "encroachment time"}
_COMPARISONS = {">": "over", ">=": "of at least", "<": "under", "<=": "of at most", "=": "of"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def one(classes: Sequence[str]) -> str:
    return _or([_NOUNS.get(name) or _with_article(name.replace("_", " ")) for name in classes])


def many(classes: Sequence[str]) -> str:
    nouns = (one([name]).partition(" ")[2] for name in classes)
    return _or([f"{noun}es" if noun.endswith("s") else f"{noun}s" for noun in nouns])


def again(classes: Sequence[str]) -> str:
    """Return the words for a track that has been named."""
    if list(classes) == ["ego"]:
        return one(classes)
    return f"that {one(classes).partition(' ')[2] if len(classes) == 1 else 'track'}"


def ordinal(number: int) -> str:
    return _ORDINALS[number - 1] if number <= len(_ORDINALS) else f"number {number}"


def negated(deed: str) -> str:
    """Turn "is near" into "is not near", and "crosses" into "does not cross"."""
    verb, space, rest = deed.partition(" ")
    if deed.startswith("("):
        return f"is not one that {deed}"
    if " and " in re.sub(r"\(.*\)", "", deed):
        return f"is not one that ({deed})"
    if verb == "is":
        return f"is {rest[4:]}" if rest.startswith("not ") else f"is not {rest}"
    if not verb.endswith("s") or verb == "does":
        return f"is not one that {deed}"
    bare = "have" if verb == "has" else re.sub("(?<=ss)es$|s$", "", verb)
    return f"does not {bare}{space}{rest}"


def either(options: Sequence[str], joiner: str) -> str:
    """Say once what all start and end with, if one word differs: "turns left or right"."""
    rows = [option.split(" ") for option in options]
    if len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
        columns = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
        if sum(len(column) > 1 for column in columns) == 1:
            return " ".join(joiner.join(column) for column in columns)
    return f"({joiner.join(options)})"


def field(name: str) -> str:
    """Turn "abs(lateral_accel_mps2)" into "an absolute lateral acceleration"."""
    absolute, stem, _ = _field_parts(name)
    words = [_ABBREVIATIONS.get(word, word) for word in stem.split("_")]
    offset = ["offset"] if stem in ("forward", "left", "along", "lateral") else []
    return _with_article(" ".join(["absolute"] * bool(absolute) + words + offset))


def amount(name: str, value: float) -> str:
    """Return a value of the field with its unit."""
    unit = _UNITS.get(_field_parts(name)[2], "")
    return f"{round(degrees(value), 1) if '°' in unit else value:.4g}{unit}"


def comparison(sign: str) -> str:
    return _COMPARISONS.get(sign, "other than")


def _field_parts(name: str) -> tuple[str, ...]:
    found = _FIELD.fullmatch(name)
    return found.groups("") if found else ("", name, "")


def _with_article(noun: str) -> str:
    return f"{'an' if noun.startswith(tuple('aeiou')) else 'a'} {noun}"


def _or(nouns: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(nouns[:-1]), nouns[-1]]))

"""Which words of a query an LLM's rule leaves unchecked.

The model names the words that its rule expresses, so one that it overlooks is left over.
"""

import re

from strive_sql.llm import language
from strive_sql.llm.question import Json, array_of, one_of, texts
from strive_sql.planner import Leftover, Plan
from strive_udf import taxonomy

_PUNCTUATION = ",.;:!?()\"'"
_FILLER = re.compile(
    "an?|the|its|their|that|which|who|is|are|was|were|be|being|has|have|does|do"
    "|and|of|to|in|into|on|at|with"
)
_WEATHER = re.compile(
    r"\b(?:(?:rain|snow|fog|mist|sleet|storm|frost|drizzl|hail)(?:e|s|y|gy|ing)?"
    r"|ic[ey]|wet|slippery|windy|sunny|weather)\b",
    re.IGNORECASE,
)
_CAUSE = re.compile(r"\b(?:because|(?:due|owing) to|caused by|to avoid)\b", re.IGNORECASE)
_PLACES = ("lane", "lanes", "crossing", "crossings", "crosswalk", "sign", "signs")


def is_qualified(query: str) -> bool:
    """Whether the query plainly names weather or a cause, whatever the model says."""
    return bool(_WEATHER.search(query) or _CAUSE.search(query))


def words(text: str) -> list[str]:
    return [word for each in text.split() if (word := each.strip(_PUNCTUATION))]


def schema(query: str) -> Json:
    found = words(query)
    return array_of(one_of(dict.fromkeys(found)), len(found))


def read(answer: Json) -> frozenset[str]:
    return frozenset(words(" ".join(texts(answer, "expressed")).casefold()))


def leftovers(
    query: str, rule: Json, expressed: frozenset[str], offline: Plan
) -> tuple[Leftover, ...]:
    """A word that the grammar read is structure, which no caption can vouch for."""
    searchable = {each.word for each in offline.leftover if each.searchable}
    parts = language.parts(rule)
    found = words(query)
    forms = [word.casefold() for word in found]
    return tuple(
        Leftover(word, word in searchable)
        for word, form, following in zip(found, forms, [*forms[1:], ""], strict=True)
        if not _FILLER.fullmatch(form)
        and not (form in expressed and _could_check(parts, form, following))
    )


def _could_check(parts: list[Json], word: str, following: str) -> bool:
    """Refute the claims that the rule itself shows to be false."""
    if _WEATHER.search(word) or _CAUSE.search(word):
        return any(part["op"] == "metadata" for part in parts)
    if any(character.isdigit() for character in word):
        return any(part["op"] not in ("event", "objects") for part in parts)
    name = next((n for n in taxonomy.CLASSES if word in (n, f"{n}s", f"{n}es")), None)
    # The ego is implied by many operators, and often called the car. "Bus lane" names no bus.
    if name in (None, "ego", "other", "sign") or following in _PLACES:
        return True
    classes = taxonomy.expand(each for part in parts for each in part.get("classes", ()))
    return name in classes or (name == "car" and "ego" in classes)

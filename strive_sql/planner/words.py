"""Splits any text into words that remember their place and spelling."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

_APOSTROPHES = "'\u2019\u02bc`"

# Runs on the text's shape, in which every letter, mark or digit outside ASCII is an "x", and
# every symbol a "$". That keeps scripts with combining marks whole, which \w does not.
_WORD = re.compile(
    r"""
      \d+(?:[.,:]\d+)*(?=(?:k?m|ft|mph|kph|kmh|s)\b)  # The 30 of 30km/h
    | \d+(?:[.,:]\d+)*[a-z0-9]*                     # 3.5, 2nd
    | k?m/(?:hr?|s(?:\$?2|x)?)\b | w/o\b            # m/s, m/s^2, m/s²
    | [a-z]+n't\b
    | (?<=[a-z0-9])'(?:s|re|m|ve|d|ll)\b
    | [a-z0-9]+
    | (?<!\S)-(?=[a-z])                             # -night, as search engines negate
    | [$%]+ | [,;./&]
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    form: str  # Lower case, in compatibility form.


def split(query: str) -> list[Word]:
    """Return the words, symbols and clause punctuation of the query."""
    words = []
    for found in _WORD.finditer("".join(map(_shape, query))):
        text = query[found.start() : found.end()]
        form = re.sub(f"[{_APOSTROPHES}]", "'", unicodedata.normalize("NFKC", text).casefold())
        words.append(Word(text, found.start(), form))
    return words


def sentences(text: str) -> list[list[Word]]:
    """Return the words of each sentence."""
    runs = groupby(split(text), key=lambda word: word.form == ".")
    return [list(run) for is_stop, run in runs if not is_stop]


def without(query: str, words: Iterable[Word]) -> str:
    """Return the query less these words, and less characters that PostgreSQL cannot store."""
    characters = [" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in query]
    for word in words:
        characters[word.start : word.start + len(word.text)] = " " * len(word.text)
    return " ".join("".join(characters).split())


@lru_cache(1024)
def _shape(character: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    kind = unicodedata.category(character)[0]
    if kind == "S":
        return "$"
    if character.isascii():
        return character
    return "x" if kind in "LMN" else " "

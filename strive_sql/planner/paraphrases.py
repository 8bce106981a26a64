"""Finds the user's event that a query describes in other words.

Nearness in meaning is not enough: "a bus waits at a red light" is near "a bus waits while people
board". So the description must also account for the words that the grammar leaves over.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strive_sql.planner import known
from strive_sql.planner.fallback import Encode
from strive_sql.planner.lexer import Lexer
from strive_sql.planner.tokens import words_of
from strive_sql.planner.vocabulary import Action
from strive_udf import taxonomy
from strive_udf.calls import Rule

# Cosine similarities under all-MiniLM-L6-v2, between texts and between single words.
_SAME_TEXT = 0.97
_RELATED_TEXT = 0.35
_SYNONYM = 0.65
# A score is the texts' similarity, plus so much if all the leftover words are accounted for,
# and less so much if what the grammar knows of the two differs.
_ACCOUNTED_BONUS = 0.3
_DIFFERENCE_PENALTY = 0.3
_LEAST_SCORE = 0.75
_LEAST_ACCOUNTED = 0.5
_LEAST_LETTERS = 4
_SAME_CONFIDENCE = 0.95
_GUESS_CONFIDENCE = 0.75
_CACHED = 256
_VEHICLES = taxonomy.expand(["vehicle"])  # A description says "car" for any of them.


class Text(NamedTuple):
    """A query or a description, as the grammar reads it."""

    lexer: Lexer
    rule: Rule  # None unless it expresses every word, and is more than events of the library.
    unknown: tuple[str, ...]  # The leftover words that a caption could hold.


class Paraphrase(NamedTuple):
    event: str
    confidence: float
    is_same: bool  # Whether the query says just what the description does.
    description: Text


class Paraphrases:
    def __init__(self, encode: Encode, read: Callable[[str], Text]) -> None:
        self._vectors = lru_cache(_CACHED)(lambda texts: encode(texts))
        self._read = lru_cache(_CACHED)(read)

    def find(self, query: Text, embedding: NDArray[np.float32]) -> Paraphrase | None:
        events = query.lexer.context.events
        similarities = self._vectors(tuple(text for _, text in events)) @ embedding
        found = []
        for at in np.argsort(-similarities)[:3]:  # Reading a description takes time.
            (name, text), similarity = events[at], float(similarities[at])
            if similarity < _RELATED_TEXT:
                break
            description = self._read(text)
            if similarity >= _SAME_TEXT or (query.rule and query.rule == description.rule):
                return Paraphrase(name, _SAME_CONFIDENCE, True, description)
            share = self._accounted_share(query.unknown, name, description)
            differs = _differs(query, description)
            score = similarity + _ACCOUNTED_BONUS * share - _DIFFERENCE_PENALTY * differs
            if share >= _LEAST_ACCOUNTED and score >= _LEAST_SCORE:
                confidence = min(similarity, _GUESS_CONFIDENCE)
                found.append((score, Paraphrase(name, confidence, False, description)))
        return max(found, key=lambda each: each[0])[1] if found else None

    def _accounted_share(self, unknown: Sequence[str], name: str, description: Text) -> float:
        """Return the share of the words whose stem or synonym is in the name or description."""
        own = (*name.split("_"), *(word.form for word in words_of(description.lexer.tokens)))
        rest = [word for word in unknown if not any(_are_akin(word, each) for each in own)]
        count = len(unknown) - len(rest)
        if rest:
            nearest = (self._vectors(tuple(rest)) @ self._vectors(own).T).max(axis=1)
            count += int((nearest >= _SYNONYM).sum())
        return count / len(unknown) if unknown else 0


def _are_akin(*pair: str) -> bool:
    """Whether one word's stem is or starts the other's, as "side" starts "sideways"."""
    short, long = sorted(map(known.stem, pair), key=len)
    return short == long or (min(map(len, pair)) >= _LEAST_LETTERS and long.startswith(short))


def _differs(query: Text, description: Text) -> bool:
    """Whether the query has another verb or actor, or only one word: "ice", but no braking."""
    asked, described = _verbs(query), _verbs(description)
    is_setting = bool(described) and not asked and len(query.unknown) == 1
    actors, others = _classes(query), _classes(description)
    is_of_others = bool(actors and others) and actors.isdisjoint(others)
    return is_setting or is_of_others or not asked - {"moving"} <= described


def _classes(text: Text) -> frozenset[str]:
    classes = taxonomy.expand(name for token in text.lexer.tokens for name in token.classes)
    return classes | _VEHICLES if classes & _VEHICLES else classes


def _verbs(text: Text) -> set[str]:
    actions = (each.meaning for each in text.lexer.chosen)
    return {a.name for a in actions if isinstance(a, Action) and a.kind != "preposition"}

"""Guesses what unknown words mean, from the examples nearest in meaning."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from strive_sql.planner.lexer import Lexer
from strive_sql.planner.patterns import Match
from strive_sql.planner.phrases import Found
from strive_sql.planner.tokens import BOUNDARY, Token, words_of
from strive_sql.planner.vocabulary import Action, Vocabulary

Encode = Callable[[Sequence[str]], NDArray[np.float32]]

# The frame selects the driving sense of a verb. Taking away the examples' mean then removes what
# the frame adds to every vector, which would otherwise make all texts look alike.
_FRAME = "the car {}"

# Cosine similarities under all-MiniLM-L6-v2. Opposites lie close together in its space, so the
# margin over the runner-up matters as much as the threshold.
_ON_TOPIC = 0.25
_THRESHOLD = 0.55
_MARGIN = 0.1
_GUESS_CONFIDENCE = 0.75


class Fallback:
    def __init__(self, encode: Encode, vocabulary: Vocabulary) -> None:
        self._encode = encode
        self._examples: list[tuple[str, Action | None]] = [
            *((text, action) for action in vocabulary.actions.values() for text in action.examples),
            *((text, None) for text in vocabulary.counterexamples),
        ]
        self._vectors: NDArray[np.float32] | None = None
        self._lock = threading.Lock()
        self._settings = vocabulary.words["settings"]

    def action(self, lexer: Lexer, query: NDArray[np.float32]) -> tuple[Found, float] | None:
        """Return the library's action and the confidence, if no verb of the query is known."""
        actions = (each.meaning for each in lexer.chosen if isinstance(each.meaning, Action))
        if any(action.kind != "preposition" and action.name != "moving" for action in actions):
            return None
        span = self._predicate(lexer)
        if span is None:
            return None
        predicate = words_of(lexer.tokens[span.start : span.end])
        guess = self._guess(" ".join(word.text for word in predicate), query)
        # The span matches no token, so its words stay left over: a guess vouches for none.
        return guess and (Found(span, guess[0]), min(guess[1], _GUESS_CONFIDENCE))

    def _predicate(self, lexer: Lexer) -> Match | None:
        """Return the first run of unknown words after the subject, where the verb should be."""
        tokens = lexer.tokens
        subject = next((at for at, token in enumerate(tokens) if token.classes), -1)
        for first in (subject + 1, 0):
            end = first
            while end < len(tokens) and not self._ends_predicate(tokens[end]):
                end += 1
            if not lexer.unplaced.isdisjoint(range(first, end)):
                return Match(first, end)
        return None

    def _ends_predicate(self, token: Token) -> bool:
        return token.form in self._settings or bool(token.classes) or BOUNDARY in token.keys

    def _guess(self, predicate: str, query: NDArray[np.float32]) -> tuple[Action, float] | None:
        """Return the action nearest to the predicate and its similarity, if it clearly leads.

        The whole query's vector only says whether the text is about driving: in it, classes and
        scenery outweigh the verb.
        """
        examples = self._example_vectors()
        if (examples @ query).max() < _ON_TOPIC:
            return None
        centre = examples.mean(axis=0)
        framed = self._encode([_FRAME.format(predicate)])
        similarities = _unit(examples - centre) @ _unit(framed - centre)[0]
        order = np.argsort(-similarities)
        best, action = float(similarities[order[0]]), self._examples[order[0]][1]
        rival = next(at for at in order if self._examples[at][1] is not action)
        if action and best >= _THRESHOLD and best - similarities[rival] >= _MARGIN:
            return action, best
        return None

    def _example_vectors(self) -> NDArray[np.float32]:
        # Encoded on first use, so that a worker starts at once.
        with self._lock:
            if self._vectors is None:
                self._vectors = self._encode([_FRAME.format(text) for text, _ in self._examples])
            return self._vectors


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    unit_rows: NDArray[np.float32] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return unit_rows

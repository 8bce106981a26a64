"""Guesses the action of words that no pattern knows, from the examples nearest in meaning."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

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


class Fallback:
    def __init__(self, encode: Encode, vocabulary: Vocabulary) -> None:
        self._encode = encode
        self._examples: list[tuple[str, Action | None]] = [
            *((text, action) for action in vocabulary.actions for text in action.examples),
            *((text, None) for text in vocabulary.counterexamples),
        ]
        self._vectors: NDArray[np.float32] | None = None
        self._lock = threading.Lock()

    def guess(self, predicate: str, query: NDArray[np.float32]) -> tuple[Action, float] | None:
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

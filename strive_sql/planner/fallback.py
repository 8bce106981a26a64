"""Guesses the action of words that no pattern knows, from the examples nearest in meaning."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from strive_sql.planner.vocabulary import Action, Vocabulary

Encode = Callable[[Sequence[str]], NDArray[np.float32]]

# Cosine similarities under all-MiniLM-L6-v2. Opposites lie close together in its space, so the
# margin over the runner-up matters as much as the threshold.
_THRESHOLD = 0.6
_MARGIN = 0.06


class Fallback:
    def __init__(self, encode: Encode, vocabulary: Vocabulary) -> None:
        self._encode = encode
        self._examples: list[tuple[str, Action | None]] = [
            *((text, action) for action in vocabulary.actions for text in action.examples),
            *((text, None) for text in vocabulary.counterexamples),
        ]
        self._vectors: NDArray[np.float32] | None = None
        self._lock = threading.Lock()

    def guess(self, embedding: NDArray[np.float32]) -> tuple[Action, float] | None:
        """Return the nearest action and its similarity, if it clearly beats all others."""
        similarities = self._example_vectors() @ embedding
        order = np.argsort(-similarities)
        best, action = float(similarities[order[0]]), self._examples[order[0]][1]
        rival = next(at for at in order if self._examples[at][1] is not action)
        if action and best >= _THRESHOLD and best - similarities[rival] >= _MARGIN:
            return action, best
        return None

    def _example_vectors(self) -> NDArray[np.float32]:
        # Encoded on first use, so that starting up costs nothing and most workers never pay.
        with self._lock:
            if self._vectors is None:
                self._vectors = self._encode([text for text, _ in self._examples])
            return self._vectors

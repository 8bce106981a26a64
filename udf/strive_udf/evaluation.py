"""Run rule trees on one batch."""

from typing import NamedTuple

import numpy as np

from strive_udf.arrays import UNKNOWN, Ints, Signal
from strive_udf.batch import Batch
from strive_udf.node import Node
from strive_udf.registry import OPERATORS

_KEPT_SAMPLES = 16_000_000  # Bounds the memory that shared subtrees may hold on to.


class Links(NamedTuple):
    """The pairs of samples for which a relation holds, or is unknown."""

    subject: Ints
    other: Ints
    strength: Signal


class Evaluation:
    """Gives a node's signal, and remembers recent ones. Signals are shared: never write to one."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.links: dict[Node, Links] = {}
        self._signals: dict[Node, Signal] = {}

    def __call__(self, node: Node) -> Signal:
        signal = self._signals.pop(node, None)
        if signal is None:
            signal = self._compute(node)
        self._signals[node] = signal
        while len(self._signals) > max(2, _KEPT_SAMPLES // len(self.batch)):
            del self._signals[next(iter(self._signals))]
        return signal

    def of_ego(self, node: Node) -> Signal:
        ego_sample = self.batch.ego_samples
        return np.where(ego_sample < 0, UNKNOWN, self(node)[ego_sample])

    def _compute(self, node: Node) -> Signal:
        signal: Signal = OPERATORS[node.op].kernel(self, **node.arguments)
        return signal

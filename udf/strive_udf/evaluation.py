"""Run rule trees on one batch."""

from strive_udf.arrays import Signal
from strive_udf.batch import Batch
from strive_udf.node import Node
from strive_udf.registry import OPERATORS

_KEPT_SAMPLES = 16_000_000  # Bounds the memory that shared subtrees may hold on to.


class Evaluation:
    """Gives a node's signal, and remembers recent ones. Signals are shared: never write to one."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._signals: dict[Node, Signal] = {}

    def __call__(self, node: Node) -> Signal:
        signal = self._signals.pop(node, None)
        if signal is None:
            signal = OPERATORS[node.op].kernel(self, **node.arguments)
        self._signals[node] = signal
        while len(self._signals) > max(1, _KEPT_SAMPLES // len(self.batch)):
            del self._signals[next(iter(self._signals))]
        return signal

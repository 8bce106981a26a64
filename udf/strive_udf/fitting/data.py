"""A collection's signals, decoded once, and the part of them that one event is fitted on."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from strive_udf import taxonomy
from strive_udf.arrays import Floats, Ints, Mask
from strive_udf.batch import Batch, Logs

_KEPT_BYTES = 300_000_000


class Data:
    """Batches, each with its logs' keys, in the order of those keys."""

    def __init__(self, batches: Iterable[tuple[Batch, Ints]]) -> None:
        pairs = list(batches)
        self._batches = [batch for batch, _ in pairs]
        self._columns: dict[tuple[int, str], Floats] = {}
        self._kept_bytes = 0
        self._first_logs = np.cumsum([0, *(len(keys) for _, keys in pairs)])
        self.log_keys = _joined(keys for _, keys in pairs)
        self.track_log = _joined(
            batch.track_log + first
            for batch, first in zip(self._batches, self._first_logs, strict=False)
        )
        self.track_category = _joined(batch.track_category for batch in self._batches)
        self.track_samples = _joined(np.diff(batch.track_starts) for batch in self._batches)

    def tracks_of(self, classes: Iterable[str]) -> Mask:
        return np.isin(self.track_category, [taxonomy.CLASSES.index(name) for name in classes])

    def subset(self, tracks: Mask) -> Batch:
        """Return these tracks as one batch. Logs keep their places in `log_keys`."""
        splits = np.cumsum([len(batch.track_log) for batch in self._batches])[:-1]
        parts = [
            (number, batch, batch.spread(kept))
            for number, (batch, kept) in enumerate(
                zip(self._batches, np.split(tracks, splits), strict=True)
            )
            if kept.any()
        ]
        run_samples = _joined(
            np.diff(b.run_starts)[kept[b.run_starts[:-1]]] for _, b, kept in parts
        )

        def of_logs(name: str) -> Any:
            return np.concatenate([getattr(batch.logs, name) for batch in self._batches])

        def fetched(name: str) -> Any:
            return cache(lambda: [v for b in self._batches for v in getattr(b.logs, name)()])

        return Batch(
            _joined(batch.t_ns[kept] for _, batch, kept in parts),
            np.append(0, np.cumsum(run_samples)),
            np.append(0, np.cumsum(self.track_samples[tracks])),
            self.track_log[tracks],
            self.track_category[tracks],
            Logs(
                *map(of_logs, ("clip_ns", "clip_count", "has_map")),
                *map(fetched, ("lane_links", "metadata")),
            ),
            lambda name: np.concatenate([self._column(n, name)[kept] for n, _, kept in parts]),
        )

    def _column(self, number: int, name: str) -> Floats:
        if (number, name) in self._columns:
            return self._columns[number, name]
        values = self._batches[number].read(name)
        # Events read the batches in one order, so evicting old columns would never give a hit.
        if self._kept_bytes + values.nbytes <= _KEPT_BYTES:
            self._columns[number, name] = values
            self._kept_bytes += values.nbytes
        return values


def _joined(parts: Iterable[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *parts])

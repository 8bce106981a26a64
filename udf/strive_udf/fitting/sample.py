"""Choose the labelled rows that an event is fitted on, and split them into folds by log."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from strive_udf import taxonomy
from strive_udf.arrays import Floats, Ints, Mask
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.fitting.data import Data
from strive_udf.fitting.records import Labels

_FEW_SAMPLES = 150_000  # Leaving logs out of fewer than this would save nothing.
_MOST_SAMPLES = 4_000_000
_MOST_POSITIVE_LOGS = 1000
_NEGATIVES_PER_POSITIVE = 4
_LEAST_NEGATIVE_LOGS = 150


@dataclass(frozen=True)
class Rows:
    log: Ints  # Its place in Data.log_keys.
    clip: Ints  # As Batch.clip_of gives it.
    positive: Mask
    classes: Mask  # A column for each of taxonomy.CLASSES.
    weight: Floats
    stands_for: Floats  # How many rows of the collection, when only some were drawn.

    @classmethod
    def of(cls, labels: Labels, data: Data) -> "Rows":
        """Return the labels that have a weight, and whose logs are in the data."""
        key, number = np.divmod(np.asarray(labels.clip_id, np.int64), CLIPS_PER_LOG)
        log = np.searchsorted(data.log_keys, key)
        weight = np.ones(len(key)) if labels.weight is None else np.asarray(labels.weight, float)
        classes = np.array([_class_mask(frozenset(names)) for names in labels.classes], np.bool_)
        rows = cls(
            log,
            log * CLIPS_PER_LOG + number,
            np.asarray(labels.positive, np.bool_),
            classes.reshape(len(key), len(taxonomy.CLASSES)),
            weight,
            np.ones(len(key)),
        )
        kept = np.flatnonzero(np.isin(key, data.log_keys) & (weight > 0))
        return rows[kept[np.argsort(rows.clip[kept], kind="stable")]]

    def __len__(self) -> int:
        return len(self.log)

    def __getitem__(self, kept: Ints | Mask) -> "Rows":
        return Rows(*(getattr(self, column.name)[kept] for column in fields(self)))

    def logs_with(self, rows: Mask) -> Ints:
        return np.unique(self.log[rows])


@cache
def _class_mask(names: frozenset[str]) -> list[bool]:
    members = taxonomy.expand(names)
    return [name in members for name in taxonomy.CLASSES]


def draw(
    rows: Rows, log_samples: Ints, strength: Callable[[Rows], Floats], rng: np.random.Generator
) -> Rows:
    """Return the rows of enough logs to fit on, each weighted for the logs left out.

    Plain negatives tell least, so they are thinned first. Those that the rule already scores
    are drawn apart from them.
    """
    if log_samples[np.unique(rows.log)].sum() <= _FEW_SAMPLES:
        return rows
    positives = rows.logs_with(rows.positive)
    hard = np.setdiff1d(rows.logs_with(strength(rows) > 0), positives)
    plain = np.setdiff1d(rows.log, np.append(positives, hard))
    count = min(len(positives), _MOST_POSITIVE_LOGS)
    strata = positives, hard, plain
    wanted = count, count, max(_LEAST_NEGATIVE_LOGS, _NEGATIVES_PER_POSITIVE * count)
    counts = np.minimum(wanted, [len(logs) for logs in strata])
    samples = sum(n * log_samples[logs].mean() for n, logs in zip(counts, strata, strict=True) if n)
    stands_for = np.zeros(len(log_samples))
    for logs, n in zip(strata, np.ceil(counts * min(1, _MOST_SAMPLES / samples)), strict=True):
        stands_for[rng.choice(logs, int(n), replace=False)] = len(logs) / max(n, 1)
    rows = Rows(rows.log, rows.clip, rows.positive, rows.classes, rows.weight, stands_for[rows.log])
    return rows[rows.stands_for > 0]


def folds(rows: Rows, count: int, rng: np.random.Generator) -> Ints:
    """Return each row's fold. A log stays whole, and logs with positives are dealt out evenly."""
    logs, place = np.unique(rows.log, return_inverse=True)
    has_positive = np.bincount(place, rows.positive) > 0
    order = np.lexsort((rng.random(len(logs)), has_positive))
    return (np.argsort(order) % count)[place]

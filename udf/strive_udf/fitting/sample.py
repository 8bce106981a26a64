"""Choose the labelled rows that an event is fitted on, and split them into folds by log."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from strive_udf import taxonomy
from strive_udf.arrays import Floats, Ints, Mask
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.fitting.data import Data
from strive_udf.fitting.records import Labels

_FEW_SAMPLES = 150_000  # Leaving logs out of fewer than this would save nothing.
_MOST_SAMPLES = 1_500_000
_LEAST_NEGATIVE_LOGS = 120  # Of each kind.
_LEAST_LOGS = 30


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
    rows: Rows, log_samples: Ints, nearness: Callable[[Rows], Floats], rng: np.random.Generator
) -> Rows:
    """Return the rows of enough logs to fit on, each weighted for the logs left out.

    Negatives that come near to meeting the rule tell most, so the others are thinned first.
    """
    if log_samples[np.unique(rows.log)].sum() <= _FEW_SAMPLES:
        return rows
    positives = rows.logs_with(rows.positive)
    negatives = np.setdiff1d(rows.log, positives)
    near = np.zeros(len(log_samples))
    np.maximum.at(near, rows.log, nearness(rows))
    count = max(_LEAST_NEGATIVE_LOGS, len(positives))
    order = np.lexsort((rng.random(len(negatives)), -near[negatives]))
    strata = positives, *np.split(negatives[order], [count])
    counts = np.minimum(count, [len(logs) for logs in strata])
    samples = sum(n * log_samples[logs].mean() for n, logs in zip(counts, strata, strict=True) if n)
    # Too many samples thin every stratum, but never below what the folds need.
    counts = np.maximum(counts * min(1, _MOST_SAMPLES / samples), np.minimum(counts, _LEAST_LOGS))
    stands_for = np.zeros(len(log_samples))
    for logs, n in zip(strata, counts.astype(int), strict=True):
        stands_for[rng.choice(logs, n, replace=False)] = len(logs) / max(n, 1)
    rows = replace(rows, stands_for=stands_for[rows.log])
    return rows[rows.stands_for > 0]


def folds(rows: Rows, count: int, rng: np.random.Generator) -> Ints:
    """Return each row's fold. A log stays whole, and logs with positives are dealt out evenly."""
    logs, place = np.unique(rows.log, return_inverse=True)
    has_positive = np.bincount(place, rows.positive) > 0
    order = np.lexsort((rng.random(len(logs)), has_positive))
    return (np.argsort(order) % count)[place]

"""Choose the fusion weights that rank a collection's true events best.

Weak labels come from the captions that the text branches search, so by those labels the text
branches never err. The rules are a second witness, who has not read the captions. Where the best
rules are sure and the captions disagree, the captions are wrong. That gives each label a
probability of being true, and the weights are those with the best expected AP.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from strive_udf.arrays import Floats, Mask

RRF_OFFSET = 60  # As in strive.run_plan.
_STEPS = (0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_BANDS = np.array([0.5, 1, 1.5, 2.5, 4, 8])  # Of the rule's ranks, in counts of positives.


@dataclass(frozen=True)
class Query:
    """One query's rankings of the captioned clips."""

    ranks: Floats  # A row each for rule, dense and text, with infinity for no rank.
    positive: Mask
    certain: Mask  # Labelled by a user, not by a caption.


def fit_weights(queries: list[Query]) -> tuple[float, float, float]:
    """Return the weights of rule, dense and text, which add up to 1."""
    grid = np.array([(1 - d - t, d, t) for d, t in product(_STEPS, repeat=2) if d + t < 0.96])
    recall, false_share = caption_quality(queries)
    total = sum(
        _expected_aps(grid @ (1 / (RRF_OFFSET + query.ranks)), _truth(query, recall, false_share))
        for query in queries
    )
    rule, dense, text = grid[np.argmax(total)].round(6).tolist()
    return rule, dense, text


def caption_quality(queries: list[Query]) -> tuple[float, float]:
    """Return the share of events that captions state, and of their statements that are false.

    A rule's own errors look like the captions', so only the third that agree best are heard.
    """
    recalls, false_shares = [], []
    for query in queries:
        rank, positive = query.ranks[0, ~query.certain], query.positive[~query.certain]
        count = positive.sum()
        sure, rejected = rank <= count / 2, rank > len(rank) / 2
        if sure.any() and rejected.any():
            recalls.append((positive[sure].sum() + 1) / (sure.sum() + 2))
            false_rate = (positive[rejected].sum() + 0.5) / rejected.sum()
            false_shares.append(false_rate * (len(rank) - count) / count)
    if not recalls:
        return 1.0, 0.0
    best = -(-len(recalls) // 3)
    recall, false_share = np.sort(recalls)[-best:].mean(), np.sort(false_shares)[:best].mean()
    # Captions that seem wrong more often than right say more about the rules.
    return max(float(recall), 0.5), min(float(false_share), 0.5)


def _truth(query: Query, recall: float, false_share: float) -> Floats:
    """Return each clip's probability of holding the event, given its label and its rule rank."""
    count = query.positive.sum()
    rank = np.minimum(query.ranks[0], 2 * len(query.positive))
    bands = np.where(np.isinf(query.ranks[0]), -1, np.searchsorted(_BANDS * count, rank))
    band = np.unique(bands, return_inverse=True)[1]
    middles, rates = (np.bincount(band, v) / np.bincount(band) for v in (rank, query.positive))
    order = np.argsort(middles)
    stated = np.interp(rank, middles[order], np.minimum.accumulate(rates[order]))

    false_rate = min(false_share * count / max(len(rank) - count, 1), recall / 2)
    prior = np.clip((stated - false_rate) / (recall - false_rate), 1e-3, 1 - 1e-3)
    if_true = prior * np.where(query.positive, recall, 1 - recall)
    if_false = (1 - prior) * np.where(query.positive, false_rate, 1 - false_rate)
    return np.where(query.certain, query.positive, if_true / (if_true + if_false))


def _expected_aps(scores: Floats, truth: Floats) -> Floats:
    """Return the AP under each row of scores. A clip that no branch ranks is not found."""
    found = scores[0] > 0
    ordered = truth[found][np.argsort(-scores[:, found], kind="stable")]
    precision = (np.cumsum(ordered, axis=1) - ordered + 1) / np.arange(1, found.sum() + 1)
    aps: Floats = (ordered * precision).sum(axis=1) / truth.sum()
    return aps

"""Choose the fusion weights that rank a collection's true events best.

Weak labels come from the captions that the text branches search, so by those labels the text
branches never err. The rules are a second witness, who has not read the captions. Where the best
rules are sure and the captions disagree, the captions are wrong. That gives each label a
probability of being true, and the weights are those with the best expected AP.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from strive_udf.arrays import Floats, Ints, Mask

_RRF_OFFSET = 60  # As in strive.run_plan.
_USUAL = (0.8, 0.1, 0.1)  # The planner's, where the rule covers the query.
_STEPS = (0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_STANDARD_ERRORS = 1.5
_BANDS = np.geomspace(0.25, 16, 19)  # Of the rule's ranks, in counts of positives.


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
    aps = np.mean(
        [
            _expected_aps(grid @ (1 / (_RRF_OFFSET + q.ranks)), _truth(q, recall, false_share))
            for q in queries
        ],
        axis=0,
    )
    # One label can move the mean by about this much, so a smaller gain is no reason to move.
    good = grid[aps >= aps.max() - 1 / sum(query.positive.sum() for query in queries)]
    rule, dense, text = good[np.argmin(np.square(good - _USUAL).sum(axis=1))].round(6).tolist()
    return rule, dense, text


def caption_quality(queries: list[Query]) -> tuple[float, float]:
    """Return the share of events that captions state, and of their statements that are false.

    A rule's own errors look like the captions', so only the sixth that agree best are heard.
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
    best = -(-len(recalls) // 6)
    recall, false_share = np.sort(recalls)[-best:].mean(), np.sort(false_shares)[:best].mean()
    # Captions that seem wrong more often than right say more about the rules.
    return max(float(recall), 0.5), min(float(false_share), 0.5)


def _truth(query: Query, recall: float, false_share: float) -> Floats:
    """Return each clip's probability of holding the event, given its label and its rule rank."""
    count, rank = query.positive.sum(), query.ranks[0]
    band = np.unique(np.searchsorted(_BANDS * count, rank), return_inverse=True)[1]
    hits = np.bincount(band[query.positive], minlength=band.max() + 1)
    rates, sizes = _falling_rates(hits, np.bincount(band))
    false_rate = min(false_share * count / max(len(rank) - count, 1), recall / 2)

    # A rate that chance could make of the captions' own errors is no fault of the rule's.
    def is_near(rate: float) -> Mask:
        near: Mask = np.abs(rates - rate) <= _STANDARD_ERRORS * np.sqrt(rate * (1 - rate) / sizes)
        return near

    prior = (rates - false_rate) / (recall - false_rate)
    prior = np.where(is_near(recall) == is_near(false_rate), prior, is_near(recall))
    prior = np.clip(prior, 1e-3, 1 - 1e-3)[band]
    if_true = prior * np.where(query.positive, recall, 1 - recall)
    if_false = (1 - prior) * np.where(query.positive, false_rate, 1 - false_rate)
    return np.where(query.certain, query.positive, if_true / (if_true + if_false))


def _falling_rates(hits: Ints, sizes: Ints) -> tuple[Floats, Ints]:
    """Pool bands until the rate only falls. Return the rate and size of each band's pool."""
    pools: list[Ints] = []
    for hit, size in zip(hits, sizes, strict=True):
        pools.append(np.array([hit, size, 1]))
        while len(pools) > 1 and pools[-1][0] * pools[-2][1] >= pools[-2][0] * pools[-1][1]:
            pools.append(pools.pop() + pools.pop())
    pooled_hits, pooled_sizes, _ = np.repeat(pools, [int(pool[2]) for pool in pools], axis=0).T
    return pooled_hits / pooled_sizes, pooled_sizes


def _expected_aps(scores: Floats, truth: Floats) -> Floats:
    """Return the AP under each row of scores. A clip that no branch ranks is not found."""
    found = scores[0] > 0
    ordered = truth[found][np.argsort(-scores[:, found], kind="stable")]
    precision = (np.cumsum(ordered, axis=1) - ordered + 1) / np.arange(1, found.sum() + 1)
    aps: Floats = (ordered * precision).sum(axis=1) / truth.sum()
    return aps

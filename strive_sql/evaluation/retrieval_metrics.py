"""The measures of one ranking, as trec_eval defines them."""

from collections.abc import Mapping, Sequence, Set
from statistics import fmean

CUTOFFS = (1, 3, 5, 10)
METRICS = (*(f"acc_at_{k}" for k in CUTOFFS), "mrr", "map")


def measure(ranking: Sequence[str], relevant: Set[str]) -> dict[str, float]:
    """Return each of METRICS for distinct ids, best first."""
    ranks = [rank for rank, found in enumerate(ranking, 1) if found in relevant]
    if not ranks:
        return dict.fromkeys(METRICS, 0.0)
    precision = sum(count / rank for count, rank in enumerate(ranks, 1)) / len(relevant)
    figures = *(float(ranks[0] <= k) for k in CUTOFFS), 1 / ranks[0], precision
    return dict(zip(METRICS, figures, strict=True))


def means(measures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {metric: fmean(each[metric] for each in measures) for metric in METRICS}

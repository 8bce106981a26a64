"""Judge a ranking against labels that may be wrong."""

import numpy as np

from strive_udf.arrays import Floats, Ints, Mask

_DRAWS = 200
_MOST_NOISE = 0.35
_LEAST_PRECISION = 1 / 3  # Captions leave many events unsaid, so true precision is higher.
_LEAST_RECALL = 0.25


class Ranking:
    """Rows by falling strength. Tied rows are found together, so no order among them is lucky."""

    def __init__(self, strength: Floats) -> None:
        self.strength = strength
        self._order = np.argsort(-strength, kind="stable")
        ordered = strength[self._order]
        self._ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))

    def counts(self, positive: Mask, weight: Floats) -> tuple[Floats, Floats]:
        """Return the weight of the positives and of all rows, down to each distinct strength."""
        ordered = weight[..., self._order]
        hits = np.cumsum(ordered * positive[self._order], axis=-1)
        return hits[..., self._ends], np.cumsum(ordered, axis=-1)[..., self._ends]

    def aps(self, positive: Mask, weights: Floats) -> Floats:
        """Return the average precision under each row of weights; 0 with no positives."""
        hits, found = self.counts(positive, weights)
        gains = np.diff(hits, prepend=0) * hits / np.maximum(found, 1e-12)
        result: Floats = gains.sum(axis=-1) / np.maximum(hits[..., -1], 1e-12)
        return result

    def ap(self, positive: Mask, weight: Floats) -> float:
        return float(self.aps(positive, weight))

    def threshold(self, positive: Mask, weight: Floats) -> float | None:
        """Return the strength from which F1 is best, with wrong labels taken out of the counts.

        There is none if the rule cannot find a fair share of the events without many false ones.
        """
        hits, found = self.counts(positive, weight)
        levels = self.strength[self._order[self._ends]]
        # Positives in the lower half of the ranking are taken for noise, which runs both ways.
        half = min(int(np.searchsorted(found, found[-1] / 2)), int((levels > 0).sum()) - 1)
        rest = found[-1] - found[half]
        noise = min((hits[-1] - hits[half]) / rest, _MOST_NOISE) if rest > 0 else 0.0
        true_hits = (hits - noise * found) / (1 - 2 * noise)
        events = max(true_hits[-1], 1e-9)
        needed = np.maximum(_LEAST_PRECISION * found, _LEAST_RECALL * events)
        if not (usable := (levels > 0) & (true_hits >= needed)).any():
            return None
        best = int(np.argmax(usable * true_hits / (found + events)))
        below = levels[best + 1] if best + 1 < len(levels) else 0.0
        return _roundest(float(below), float(levels[best]))


def _roundest(low: float, high: float) -> float:
    """Return the shortest number near the middle that is above low, and at most high."""
    shortest = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 9))
    return next((number for number in shortest if low < number <= high), high)


def compare(
    before: Ranking,
    after: list[Ranking],
    positive: Mask,
    weights: Floats,
    log: Ints,
    rng: np.random.Generator,
) -> tuple[float, float, float]:
    """Return the mean AP before and after, with a row of weights for each ranking after.

    Then the standard error of their difference, by a Bayesian bootstrap over logs.
    """
    logs, place = np.unique(log, return_inverse=True)
    draws = rng.exponential(size=(_DRAWS, len(logs)))
    draws[0] = 1
    aps = np.zeros((2, _DRAWS))
    for ranking, weight in zip(after, weights, strict=True):
        kept = np.flatnonzero(weight)
        drawn = weight[kept] * draws[:, place[kept]]
        aps += [Ranking(r.strength[kept]).aps(positive[kept], drawn) for r in (before, ranking)]
    aps /= len(after)
    return float(aps[0, 0]), float(aps[1, 0]), float(np.std(aps[1] - aps[0]))

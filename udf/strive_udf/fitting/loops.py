"""The compiled loops of the search for terms."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from strive_udf.arrays import Floats, Ints, Signal

LEVELS = 32  # Of each feature. A value's code is its nearest level, or this for an unknown one.
_WIDE = 14  # In levels. A steeper ramp may fit the luck of a few labels, so it has to gain more.
_SOFTNESS = 0.3


@njit(cache=True, nogil=True)
def pool(scores: Signal, weights: Floats, starts: Ints) -> tuple[Floats, Floats, Floats]:
    """Return each row's best weighted sum, and the mean scores of the moments near that best.

    Then each moment's share in those means. Scores have a line for each term.
    """
    count = len(starts) - 1
    best, means = np.zeros(count), np.zeros((count, len(weights)))
    shares = np.zeros(scores.shape[1])
    for term in range(len(weights)):
        line, weight = scores[term], weights[term]
        for moment in range(len(shares)):
            shares[moment] += weight * line[moment]
    for row in range(count):
        first, own = starts[row], shares[starts[row] : starts[row + 1]]
        top = total = 0.0
        for moment in range(len(own)):
            top = max(top, own[moment])
        for moment in range(len(own)):
            below = (top - own[moment]) / _SOFTNESS
            own[moment] = np.exp(-below) if below < 5 else 0.0
            total += own[moment]
        for moment in range(len(own)):
            if own[moment]:
                own[moment] /= total
                for term in range(len(weights)):
                    means[row, term] += own[moment] * scores[term, first + moment]
        best[row] = top
    return best, means, shares


@njit(cache=True, nogil=True)
def best_ramps(
    codes: NDArray[np.uint8],
    levels: Floats,
    slope: Floats,
    bend: Floats,
    ridge: float,
    steep_cost: float,
) -> Floats:
    """Return, for each feature, its best ramp: gain less cost, cost, zero and one.

    The gain is that of one Newton step. Slope and bend are the likelihood's first two derivatives
    at each moment.
    """
    sums = np.zeros((len(levels), LEVELS + 1, 2))
    for k in range(len(codes)):
        if not bend[k]:
            continue
        line = codes[k]
        for feature in range(len(levels)):
            sums[feature, line[feature], 0] += slope[k]
            sums[feature, line[feature], 1] += bend[k]
    total = bend.sum()
    drift = slope.sum() / total
    found = np.zeros((len(levels), 4))
    # Running sums over the levels x, of slope times 1 and x, and of bend times 1, x and x².
    g, gx, h, hx, hxx = np.zeros((5, LEVELS + 1))
    for feature in range(len(levels)):
        for i in range(LEVELS):
            x, bent = levels[feature, i], sums[feature, i, 1]
            sloped = sums[feature, i, 0] - drift * bent
            g[i + 1], gx[i + 1] = g[i] + sloped, gx[i] + sloped * x
            h[i + 1], hx[i + 1], hxx[i + 1] = h[i] + bent, hx[i] + bent * x, hxx[i] + bent * x * x
        for i in range(0, LEVELS, 2):
            for j in range(i + 2, LEVELS, 2):
                low, high = levels[feature, i], levels[feature, j]
                cost = steep_cost * max(np.log(_WIDE / (j - i)), 0)
                for side in range(2 if high - low > 1e-6 else 0):
                    zero, span = (low, high - low) if side else (high, low - high)
                    full_g, full_h = (g[-1] - g[j], h[-1] - h[j]) if side else (g[i], h[i])
                    m0, m1, m2 = h[j] - h[i], hx[j] - hx[i], hxx[j] - hxx[i]
                    pull = full_g + (gx[j] - gx[i] - zero * (g[j] - g[i])) / span
                    mean = full_h + (m1 - zero * m0) / span
                    square = full_h + (m2 - 2 * zero * m1 + zero * zero * m0) / span**2
                    gain = pull**2 / (max(square - mean**2 / total, 0) + ridge) / 2
                    if pull > 0 and gain - cost > found[feature, 0]:
                        found[feature, 0], found[feature, 1] = gain - cost, cost
                        found[feature, 2], found[feature, 3] = zero, zero + span
    return found


def warm_up() -> None:
    one = np.ones(1)
    pool(np.ones((1, 1), np.float32), one, np.arange(2))
    best_ramps(np.zeros((1, 1), np.uint8), np.zeros((1, LEVELS)), one, one, 1.0, 1.0)

"""The compiled loops of the search for terms."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from strive_udf.arrays import Floats, Ints, Mask, Signal

LEVELS = 32  # Of each feature. A value's code is its nearest level, or this for an unknown one.
_WIDE = 14  # In levels. A steeper ramp may fit the luck of a few labels, so it has to gain more.
_SOFTNESS = 0.3  # In log odds.


@njit(cache=True, nogil=True)
def pool(scores: Signal, weights: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """Return each row's best weighted sum, and the mean scores of the moments near that best.

    Scores have a line for each term.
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
    return best, means


@njit(cache=True, nogil=True)
def tally(
    codes: NDArray[np.uint8], contends: Mask, starts: Ints, slope: Floats, bend: Floats
) -> Floats:
    """Sum the rows' slopes and bends by feature and level, for falling and for rising ramps.

    A new term would pick, of a row's contending moments, the one that it scores highest.
    """
    count = codes.shape[1]
    sums = np.zeros((2, count, LEVELS + 1, 2))
    lows, highs = np.empty(count, np.uint8), np.empty(count, np.uint8)
    for row in range(len(bend)):
        if not bend[row]:
            continue
        lows[:], highs[:] = LEVELS, 0
        for moment in range(starts[row], starts[row + 1]):
            if contends[moment]:
                line = codes[moment]
                for feature in range(count):
                    code = line[feature]
                    lows[feature] = min(lows[feature], code)
                    highs[feature] = max(highs[feature], code + 1 if code < LEVELS else 0)
        for feature in range(count):
            for side, code in enumerate((np.int64(lows[feature]), np.int64(highs[feature]) - 1)):
                sums[side, feature, code, 0] += slope[row]
                sums[side, feature, code, 1] += bend[row]
    return sums


@njit(cache=True, nogil=True)
def best_ramps(sums: Floats, levels: Floats, ridge: float, steep_cost: float) -> Floats:
    """Return each feature's best ramp: one Newton step's gain less the cost, cost, zero and one."""
    found = np.zeros((len(levels), 4))
    # Running sums over the levels x, of slope times 1 and x, and of bend times 1, x and x².
    g, gx, h, hx, hxx = np.zeros((5, LEVELS + 1))
    costs = steep_cost * np.maximum(np.log(_WIDE / np.arange(1, LEVELS + 1)), 0)
    for side, feature in np.ndindex(2, len(levels)):
        slope, bend = sums[side, feature, :, 0], sums[side, feature, :, 1]
        total = bend.sum() + 1e-12
        drift = slope.sum() / total
        for i in range(LEVELS):
            x, bent, sloped = levels[feature, i], bend[i], slope[i] - drift * bend[i]
            g[i + 1], gx[i + 1] = g[i] + sloped, gx[i] + sloped * x
            h[i + 1], hx[i + 1], hxx[i + 1] = h[i] + bent, hx[i] + bent * x, hxx[i] + bent * x * x
        for i in range(0, LEVELS, 2):
            for j in range(i + 2, LEVELS, 2):
                low, high = levels[feature, i], levels[feature, j]
                if high - low < 1e-6:
                    continue
                zero, span = (low, high - low) if side else (high, low - high)
                full_g, full_h = (g[-1] - g[j], h[-1] - h[j]) if side else (g[i], h[i])
                m0, m1, m2 = h[j] - h[i], hx[j] - hx[i], hxx[j] - hxx[i]
                pull = full_g + (gx[j] - gx[i] - zero * (g[j] - g[i])) / span
                mean = full_h + (m1 - zero * m0) / span
                square = full_h + (m2 - 2 * zero * m1 + zero * zero * m0) / span**2
                cost = costs[j - i - 1]
                gain = pull**2 / (max(square - mean**2 / total, 0) + ridge) / 2 - cost
                if pull > 0 and gain > found[feature, 0]:
                    found[feature, 0], found[feature, 1] = gain, cost
                    found[feature, 2], found[feature, 3] = zero, zero + span
    return found


def warm_up() -> None:
    one, starts = np.ones(1), np.arange(2)
    pool(np.ones((1, 1), np.float32), one, starts)
    sums = tally(np.zeros((1, 1), np.uint8), one > 0, starts, one, one)
    best_ramps(sums, np.zeros((1, LEVELS)), 1.0, 1.0)

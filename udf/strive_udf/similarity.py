"""TraVEL's distance between the ego's motion in two clips, and an exact search by it.

A profile has the shape (2, points): log-warped lateral displacement, then speed. A channel is
either finite or, if unknown, all NaN. Nothing here touches a database.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from strive_udf.arrays import Floats, Ints

Profiles = NDArray[np.float32]
Distances = NDArray[np.float64]

POINTS = 32
SCALE_CLIPS = 64  # How large a sample `scales_of` is given.
_WARP_UNITS = np.array([[4.0], [1.0]])  # m and m/s. The warp is linear below about these.
_WEIGHTS = np.array([1.0, 2.0])
_PERCENTILE = 95
_LEAST_SCALE = 0.25  # Else, where all clips drive straight, noise would decide.
_ROUNDING = 1e-9  # A bound and a distance add their terms in different orders.
_ROUND_CLIPS = 32


def profiles_of(lateral_m: Floats, speed_mps: Floats) -> Profiles:
    """Return the profiles of signals whose last axis is time."""
    signals = np.stack([lateral_m, speed_mps], axis=-2)
    warped: Floats = np.sign(signals) * np.log1p(np.abs(signals) / _WARP_UNITS)
    return warped.astype("<f4")


def scales_of(sample: Profiles) -> Distances:
    """Return each channel's 95th percentile of the distances between all pairs in the sample."""
    rows = [_dtw(profile, sample[i + 1 :]) for i, profile in enumerate(sample)]
    channels = (channel[~np.isnan(channel)] for channel in np.concatenate(rows).T)
    scales = [np.percentile(channel, _PERCENTILE) if len(channel) else 0 for channel in channels]
    return np.maximum(scales, _LEAST_SCALE)


def distances(query: Profiles, others: Profiles, scales: Distances) -> Distances:
    """Return the distance from one profile to each of the others: 0 if alike, about 1 if not."""
    found: Distances = _combined(_dtw(query, others), query, scales)
    return found


def lower_bounds(query: Profiles, others: Profiles, scales: Distances) -> Distances:
    """Return values that `distances` never falls below, in linear time."""
    bounds: Distances = _combined(_dtw_bound(query, others), query, scales)
    return bounds * (1 - _ROUNDING)


def nearest(
    query: Profiles, batches: Iterable[tuple[Ints, Profiles]], scales: Distances, k: int
) -> tuple[Ints, Distances]:
    """Return the ids and distances of the k nearest profiles. Ties go to the lower id."""
    best_ids, best = np.empty(0, np.int64), np.empty(0)
    limit, round_size = np.inf, max(k, _ROUND_CLIPS)
    for ids, others in batches if k else ():
        bounds = lower_bounds(query, others, scales)
        waiting = np.flatnonzero(bounds <= limit)
        waiting = waiting[np.argsort(bounds[waiting])]
        while len(waiting):
            now, waiting = waiting[:round_size], waiting[round_size:]
            best_ids = np.concatenate([best_ids, ids[now]])
            best = np.concatenate([best, distances(query, others[now], scales)])
            kept = np.lexsort((best_ids, best))[:k]
            best_ids, best = best_ids[kept], best[kept]
            if len(best) == k:
                limit = best[-1]
                waiting = waiting[bounds[waiting] <= limit]
    return best_ids, best


@njit(cache=True)
def _combined(by_channel: Distances, query: Profiles, scales: Distances) -> Distances:
    """A channel that the query lacks is left out. One that the other clip lacks counts as 1."""
    weights = _WEIGHTS * ~np.isnan(query[:, 0])
    total = np.zeros(len(by_channel))
    for channel, weight in enumerate(weights / weights.sum()):
        for clip, value in enumerate(by_channel[:, channel]):
            total[clip] += weight * (1 if np.isnan(value) else value / scales[channel])
    return total


@njit(cache=True)
def _dtw(query: Profiles, others: Profiles) -> Distances:
    """Return, for each channel, the root of the cheapest path's squared differences per point."""
    count, channels, points = others.shape
    result = np.empty((count, channels))
    for first in range(0, count, _ROUND_CLIPS):
        part = slice(first, first + _ROUND_CLIPS)
        for channel in range(channels):
            a, b = query[channel], others[part, channel].T.copy()
            result[part, channel] = np.sqrt(_cheapest(a, b) / points)
    return result


@njit(cache=True)
def _cheapest(a: Profiles, b: Profiles) -> Distances:
    """Each column of b is a clip, so that the inner loop can use vector instructions."""
    points, count = b.shape
    before, costs = np.full((points + 1, count), np.inf), np.empty((points + 1, count))
    before[0] = 0
    for value in a:
        costs[0] = np.inf
        for j in range(points):
            diagonal, above, left, here = before[j], before[j + 1], costs[j], costs[j + 1]
            for clip in range(count):
                step = min(min(diagonal[clip], above[clip]), left[clip])
                here[clip] = step + (np.float64(value) - b[j, clip]) ** 2
        before, costs = costs, before
    cheapest: Distances = before[points]
    return cheapest


@njit(cache=True, fastmath={"reassoc"})
def _dtw_bound(query: Profiles, others: Profiles) -> Distances:
    """Every path joins the ends, and joins each inner point to a value in the query's range."""
    count, channels, points = others.shape
    result = np.empty((count, channels))
    for channel in range(channels):
        a = query[channel].astype(np.float64)
        low, high = a.min(), a.max()
        for clip in range(count):
            b = others[clip, channel]
            cost = (a[0] - b[0]) ** 2 + (a[-1] - b[-1]) ** 2
            for j in range(1, points - 1):
                cost += max(max(low - b[j], b[j] - high), 0.0) ** 2
            result[clip, channel] = np.sqrt(cost / points)
    return result

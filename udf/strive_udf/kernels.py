"""Compiled loops over whole batches. A run is a stretch of one track that has no gap.

Callers pass arrays of one length, with times that increase within each run. Indexes in the
hot loops are unsigned, which spares Numba's test for negative ones.
"""

import numpy as np
from numba import njit

from strive_udf.arrays import Floats, Ints, Mask, Signal

_ONE = np.uint64(1)
_EDGE_SHARE = 0.03  # A change starts and ends this share away from its two extremes.
_NOISE_SHARE = 0.1  # While a value still falls back within this share, its change has not begun.


@njit(cache=True, nogil=True)
def change(
    values: Floats, t_ns: Ints, run_starts: Ints, window_ns: int, up: bool, down: bool
) -> Signal:
    """Return how far each value is above (up) or below (down) any within the past window.

    The window is split in two. Extremes from each sample to the split are tabled, and those
    since the split are running, so a sample costs the same at any window and any timing.
    """
    result = np.empty(len(values), np.float32)
    longest = np.max(run_starts[1:] - run_starts[:-1])
    lows, highs = np.empty(longest, values.dtype), np.empty(longest, values.dtype)
    top, bottom = np.array([np.inf, -np.inf], values.dtype)
    for run in range(len(run_starts) - 1):
        start, end = run_starts[run], run_starts[run + 1]
        x, t, out = values[start:end], t_ns[start:end], result[start:end]
        first = split = np.uint64(0)
        low, high = top, bottom
        for i in range(np.uint64(end - start)):
            while t[first] < t[i] - window_ns:
                first += _ONE
            if first >= split:
                low, high = top, bottom
                j = split = i + _ONE
                while j > first:
                    j -= _ONE
                    low = x[j] if x[j] < low else low  # A NaN loses every comparison.
                    high = x[j] if x[j] > high else high
                    lows[j], highs[j] = low, high
                low, high = top, bottom
            value = x[i]
            low = value if value < low else low
            high = value if value > high else high
            rise = value - (lows[first] if lows[first] < low else low)
            fall = (highs[first] if highs[first] > high else high) - value
            larger = rise if rise > fall else fall
            out[i] = larger if up and down else rise if up else fall
    return result


@njit(cache=True, nogil=True)
def change_bounds(
    values: Floats, t_ns: Ints, at: Ints, run_start: Ints, window_ns: int, up: bool, down: bool
) -> tuple[Ints, Ints]:
    """Return the first and last sample of the change that ends at each of the given ones."""
    firsts, lasts = at.copy(), at.copy()
    for hit in range(len(at)):
        end = first = at[hit]
        size = 0.0
        i = end
        while i >= run_start[hit] and t_ns[end] - t_ns[i] <= window_ns:
            rise = values[end] - values[i]
            if abs(rise) > abs(size) and (up if rise > 0 else down):
                first, size = i, rise
            i -= 1
        if size == 0:
            continue
        origin = values[first]
        for i in range(first, end + 1):
            share = (values[i] - origin) / size
            falls_back = i > first and (values[i] - values[i - 1]) / size < 0
            if share <= (_NOISE_SHARE if falls_back else _EDGE_SHARE):
                firsts[hit] = i
            elif share >= 1 - _EDGE_SHARE:
                lasts[hit] = i
                break
    return firsts, lasts


@njit(cache=True, nogil=True)
def ever(signal: Signal, t_ns: Ints, run_starts: Ints, before_ns: int, after_ns: int) -> Signal:
    """Return yes where the signal holds within the window, unknown if none of it is known."""
    result = np.empty(len(signal), np.float32)
    never = np.iinfo(np.int64).min
    for run in range(len(run_starts) - 1):
        start, end = run_starts[run], run_starts[run + 1]
        x, t, out = signal[start:end], t_ns[start:end], result[start:end]
        count, ahead = np.uint64(end - start), np.uint64(0)
        held_ns = known_ns = never
        holding = failing = 0
        for i in range(count):
            holding += x[i] > 0
            failing += x[i] == 0
        if holding == len(x) or failing == len(x):  # Most runs are all one or all the other.
            out[:] = np.inf if holding else 0.0
            continue
        for i in range(count):
            while ahead < count and t[ahead] <= t[i] + after_ns:
                held_ns = t[ahead] if x[ahead] > 0 else held_ns
                known_ns = t[ahead] if x[ahead] >= 0 else known_ns
                ahead += _ONE
            since_ns = t[i] - before_ns
            out[i] = np.inf if held_ns >= since_ns else 0.0 if known_ns >= since_ns else np.nan
    return result


@njit(cache=True, nogil=True)
def lasting(signal: Signal, t_ns: Ints, run_starts: Ints, minimum_ns: int, scale_ns: int) -> Signal:
    """Give each stretch where the signal holds its mean score times its length over the scale."""
    result = signal.copy()
    for run in range(len(run_starts) - 1):
        start, end = run_starts[run], run_starts[run + 1]
        i = start
        while i < end:
            first, total = i, 0.0
            while i < end and signal[i] > 0:
                total += min(signal[i], 1.0)
                i += 1
            if i > first:
                # It reaches halfway to the samples beside it, so the rate does not bias it.
                length_ns = (
                    t_ns[i - 1] + t_ns[min(i, end - 1)] - t_ns[first] - t_ns[max(first - 1, start)]
                ) / 2
                strength = total / (i - first) * length_ns / scale_ns
                for j in range(first, i):
                    result[j] = strength if length_ns >= minimum_ns else 0.0
            i += 1
    return result


@njit(cache=True, nogil=True)
def stretch_bounds(signal: Signal, at: Ints, run_start: Ints, run_end: Ints) -> tuple[Ints, Ints]:
    """Return the first and last sample of the stretch of signal around each of the given ones."""
    firsts, lasts = at.copy(), at.copy()
    for hit in range(len(at)):
        if hit and firsts[hit - 1] <= at[hit] <= lasts[hit - 1]:
            firsts[hit], lasts[hit] = firsts[hit - 1], lasts[hit - 1]
            continue
        while firsts[hit] > run_start[hit] and signal[firsts[hit] - 1] > 0:
            firsts[hit] -= 1
        while lasts[hit] + 1 < run_end[hit] and signal[lasts[hit] + 1] > 0:
            lasts[hit] += 1
    return firsts, lasts


@njit(cache=True, nogil=True)
def peaks(signal: Signal, run_starts: Ints, several: Mask) -> Ints:
    """Return each run's strongest sample or, where `several` is set, that of each of its events.

    Two peaks are separate events if the signal falls under half of both between them.
    """
    found = np.empty(len(signal), np.int64)
    count = 0
    for run in range(len(run_starts) - 1):
        start = run_starts[run]
        x = signal[start : run_starts[run + 1]]
        peak, valley, best = np.float32(0), np.float32(0), np.uint64(0)
        if several[run]:
            for i in range(np.uint64(len(x))):
                if peak > 0 and x[i] < peak / 2:
                    found[count] = start + np.int64(best)
                    count += 1
                    peak, valley = np.float32(0), x[i]
                elif x[i] > peak and x[i] > 2 * valley:
                    peak, best = x[i], np.uint64(i)
                elif x[i] < valley:
                    valley = x[i]
        else:
            for i in range(np.uint64(len(x))):
                peak = x[i] if x[i] > peak else peak
            while peak > 0 and x[best] != peak:
                best += _ONE
        if peak > 0:
            found[count] = start + np.int64(best)
            count += 1
    return found[:count].copy()


@njit(cache=True, nogil=True)
def ego_samples(t_ns: Ints, run_starts: Ints, run_log: Ints, is_ego: Mask) -> Ints:
    """Return the ego's sample nearest to each time within its runs, which come first in a log."""
    nearest = np.full(len(t_ns), -1)
    opens_run = np.zeros(len(t_ns) + 1, np.bool_)
    first = end = 0
    for run in range(len(run_log)):
        opens_run[run_starts[run]] = True
        if run == 0 or run_log[run] != run_log[run - 1]:
            first = end = run_starts[run]
        if is_ego[run]:
            end = run_starts[run + 1]
        later = first + np.searchsorted(t_ns[first:end], t_ns[run_starts[run]])
        for i in range(run_starts[run], run_starts[run + 1]):
            while later < end and t_ns[later] < t_ns[i]:
                later += 1
            if later < end and t_ns[later] == t_ns[i]:
                nearest[i] = later
            elif later < end and not opens_run[later]:
                nearest[i] = later - (t_ns[i] - t_ns[later - 1] <= t_ns[later] - t_ns[i])
    return nearest


@njit(cache=True, nogil=True)
def stretches(signal: Signal, run_starts: Ints) -> tuple[Ints, Ints, Signal]:
    """Return the first sample, last sample and peak of each stretch in which the signal holds."""
    firsts, lasts = np.empty(len(signal), np.int64), np.empty(len(signal), np.int64)
    tops = np.empty(len(signal), np.float32)
    count = 0
    for run in range(len(run_starts) - 1):
        i, end = np.uint64(run_starts[run]), np.uint64(run_starts[run + 1])
        while i < end:
            if signal[i] > 0:
                firsts[count], top = i, signal[i]
                while i < end and signal[i] > 0:
                    top = max(top, signal[i])
                    i += _ONE
                lasts[count], tops[count] = i - _ONE, top
                count += 1
            i += _ONE
    return firsts[:count].copy(), lasts[:count].copy(), tops[:count].copy()


@njit(cache=True, nogil=True)
def paint(signal: Signal, firsts: Ints, lasts: Ints, strengths: Signal) -> None:
    """Raise each stretch of the signal to at least its strength."""
    for k in range(len(firsts)):
        part, strength = signal[firsts[k] : lasts[k] + 1], strengths[k]
        for i in range(len(part)):
            part[i] = part[i] if part[i] > 0 and not strength > part[i] else strength

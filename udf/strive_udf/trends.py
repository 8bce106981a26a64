"""The operators that calibration builds with: statistics over a window, and a score's scale."""

import numpy as np
from numba import njit

from strive_udf.arrays import NO, Floats, Ints, Signal
from strive_udf.batch import Batch
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.operators import read_field
from strive_udf.parameters import FIELD, SIGNAL, choice, seconds, to_ns
from strive_udf.registry import Parameter, operator

_LARGEST_STRENGTH = 1e30
STATISTICS = ("mean", "total", "net", "highest", "lowest", "range")
_MEAN, _TOTAL, _NET, _HIGHEST = range(4)
_ONE = np.uint64(1)  # Unsigned indexes spare Numba's test for negative ones.


@operator(
    FIELD,
    Parameter("zero", "number", "The value that scores 0.", required=True),
    Parameter("one", "number", "The value that scores 1; it may be the lower.", required=True),
    choice(
        "statistic",
        "The mean over time, the integral (total), the last value less the first (net), an"
        " extreme, or the highest less the lowest (range).",
        *STATISTICS,
    ),
    seconds("before_s", "How far the window reaches back.", 0),
    seconds("after_s", "How far it reaches ahead.", 0),
)
def windowed(
    run: Evaluation,
    field: str,
    statistic: str,
    before_s: float,
    after_s: float,
    zero: float,
    one: float,
) -> Signal:
    """Scores a statistic of a field around each time, on a straight line from zero to one.

    The field runs straight from sample to sample, and the window stops at a gap or a blank.
    """
    batch = run.batch
    measured = measure(batch, read_field(batch, field), statistic, before_s, after_s)
    share = (measured - zero) / (one - zero)
    return np.clip(share, 0, _LARGEST_STRENGTH).astype(np.float32)


@operator(
    SIGNAL,
    Parameter("zero", "number", "The score that becomes 0.", required=True, low=0),
    Parameter("one", "number", "The higher score that becomes 1.", required=True, low=0),
)
def rescaled(run: Evaluation, signal: Node, zero: float, one: float) -> Signal:
    """Stretches the signal's score, on a straight line from zero to one."""
    with np.errstate(over="ignore"):  # A strength that overflows is a plain yes.
        return np.maximum((run(signal) - np.float32(zero)) / np.float32(one - zero), NO)


def measure(
    batch: Batch,
    values: Floats,
    statistic: str,
    before_s: float,
    after_s: float,
    at: Ints | None = None,
) -> Floats:
    """Return the statistic at these samples, which must not decrease; by default at all."""
    samples = np.arange(len(batch)) if at is None else at

    def slide(code: int, sign: float = 1.0) -> Floats:
        window_ns = to_ns(before_s), to_ns(after_s)
        result: Floats = _slide(
            values, sign, batch.t_ns, batch.run_starts, samples, *window_ns, code
        )
        return result

    if statistic == "lowest":
        return -slide(_HIGHEST, -1.0)
    if statistic == "range":
        return slide(_HIGHEST) + slide(_HIGHEST, -1.0)
    return slide(STATISTICS.index(statistic))


@njit(cache=True, nogil=True)
def _slide(
    values: Floats,
    sign: float,
    t_ns: Ints,
    run_starts: Ints,
    at: Ints,
    before_ns: int,
    after_ns: int,
    code: int,
) -> Floats:
    result = np.full(len(at), np.nan)
    longest = np.max(run_starts[1:] - run_starts[:-1])
    copies, areas, falling = np.empty(longest), np.empty(longest), np.empty(longest, np.uint64)
    k = run = 0
    while k < len(at):
        if np.isnan(values[at[k]]):
            k += 1
            continue
        while run_starts[run + 1] <= at[k]:
            run += 1
        start = end = at[k]
        while start > run_starts[run] and not np.isnan(values[start - 1]):
            start -= 1
        while end < run_starts[run + 1] and not np.isnan(values[end]):
            end += 1
        x, t, known = copies[: end - start], t_ns[start:end], values[start:end]
        for i in range(len(x)):
            x[i] = sign * known[i]
        # The samples from first to last lie in the window. `falling` queues their later maxima.
        first = last = head = np.uint64(0)
        tail, count = _ONE, np.uint64(len(x))
        areas[0], falling[0] = 0.0, 0
        while k < len(at) and at[k] < end:
            from_ns = max(t_ns[at[k]] - before_ns, t[0])
            to_ns = min(t_ns[at[k]] + after_ns, t[-1])
            while last + _ONE < count and t[last + _ONE] <= to_ns:
                previous, last = last, last + _ONE
                if code == _HIGHEST:
                    while tail > head and x[falling[tail - _ONE]] <= x[last]:
                        tail -= _ONE
                    falling[tail] = last
                    tail += _ONE
                elif code != _NET:
                    step = (x[last] + x[previous]) * (t[last] - t[previous])
                    areas[last] = areas[previous] + step
            while t[first] < from_ns:
                first += _ONE
            opening, closing = x[first], x[last]
            early_ns, late_ns = t[first] - from_ns, to_ns - t[last]
            if early_ns:
                opening += (x[first - _ONE] - opening) * (early_ns / (t[first] - t[first - _ONE]))
            if late_ns:
                closing += (x[last + _ONE] - closing) * (late_ns / (t[last + _ONE] - t[last]))
            if code == _HIGHEST:
                while falling[head] < first:
                    head += _ONE
                result[k] = max(x[falling[head]], opening, closing)
            elif code == _NET:
                result[k] = closing - opening
            else:
                area = areas[last] - areas[first]
                area += (opening + x[first]) * early_ns + (closing + x[last]) * late_ns
                if code == _TOTAL:
                    result[k] = area / 2e9
                else:
                    result[k] = area / 2 / (to_ns - from_ns) if to_ns > from_ns else opening
            k += 1
    return result


@njit(cache=True, nogil=True)
def crests(signal: Signal, at: Ints, run_start: Ints, run_end: Ints) -> tuple[Ints, Ints]:
    """Return the first and last sample around each given one that has over half its strength."""
    firsts, lasts = at.copy(), at.copy()
    for hit in range(len(at)):
        half = min(signal[at[hit]], _LARGEST_STRENGTH) / 2
        while firsts[hit] > run_start[hit] and signal[firsts[hit] - 1] > half:
            firsts[hit] -= 1
        while lasts[hit] + 1 < run_end[hit] and signal[lasts[hit] + 1] > half:
            lasts[hit] += 1
    return firsts, lasts

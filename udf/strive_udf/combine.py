"""Ways to merge signals: three-valued logic, the weighted average, and per-clip reductions."""

from collections.abc import Iterable, Sequence

import numpy as np

from strive_udf.arrays import NO, UNKNOWN, YES, Floats, Ints, Mask, Signal
from strive_udf.batch import Batch

_YES_BITS, _UNKNOWN_BITS = YES.view(np.uint32), UNKNOWN.view(np.uint32)


def crisp(holds: Mask, unknown: Mask | None = None) -> Signal:
    """Return yes, no or unknown. Multiplying bits is several times faster than np.where."""
    bits = holds * _YES_BITS
    if unknown is not None and unknown.any():
        bits |= unknown * _UNKNOWN_BITS
    return bits.view(np.float32)


def both(left: Signal, right: Signal) -> Signal:
    """Return the weaker signal. A no settles it, even beside an unknown."""
    weaker: Signal = np.minimum(left, right)
    if np.isnan(weaker.min(initial=0)):
        bits = weaker.view(np.uint32)
        bits *= (left != 0) & (right != 0)
    return weaker


def either(left: Signal, right: Signal) -> Signal:
    """Return the stronger signal. One that holds settles it, even beside an unknown."""
    stronger = np.fmax(left, right)
    return np.where(stronger > 0, stronger, np.maximum(left, right))


def average(terms: Iterable[Signal], weights: Sequence[float]) -> Signal:
    """Return the weighted mean of the scores or, where all are saturated, of the strengths.

    An unknown term gives no evidence, and the mean is unknown only if every term is.
    """
    capped: Floats | np.float32 = NO
    uncapped: Floats | np.float32 = NO
    saturated: Mask | np.bool_ = np.True_
    unknown: Mask | np.bool_ = np.True_
    for term, weight in zip(terms, weights, strict=True):
        if weight:
            share = np.float32(weight / sum(weights))
            known = np.fmax(term, NO)
            score = np.minimum(known, np.float32(1))
            capped = capped + share * score
            uncapped = uncapped + share * np.where(known == YES, score, known)
            saturated = saturated & (term >= 1)
            unknown = unknown & np.isnan(term)
    mean = np.where(saturated, np.maximum(uncapped, np.float32(1)), capped)
    return np.where(unknown, UNKNOWN, mean)


def segment_peaks(batch: Batch, values: Floats) -> Floats:
    """Return the largest known value in each track's part of each clip."""
    return np.fmax.reduceat(values, batch.segments[0][:-1])


def clip_peaks(clip: Ints, values: Floats) -> Floats:
    """Return, for each segment, the largest known value among the segments of its clip."""
    largest = np.full(clip.max() + 1, np.nan, values.dtype)
    np.fmax.at(largest, clip, values)
    return largest[clip]


def spread(batch: Batch, per_segment: Signal) -> Signal:
    return np.repeat(per_segment, np.diff(batch.segments[0]))


def rescale(batch: Batch, signal: Signal, targets: Signal) -> Signal:
    """Return the signal with its shape kept, and each segment's peak moved to its target."""
    finite = np.where(signal == YES, np.float32(1), signal)
    peaks = segment_peaks(batch, finite)
    shape = finite / spread(batch, np.where(peaks > 0, peaks, np.float32(1)))
    heights = np.where(targets == YES, np.float32(1), np.fmax(targets, NO))
    return np.multiply(shape, spread(batch, heights), dtype=np.float32)

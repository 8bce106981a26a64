"""Operators on whole stretches of time: when things happen, and in what order."""

import numpy as np

from strive_udf import combine, evidence, kernels
from strive_udf.arrays import Floats, Ints, Signal
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.operators import read_field
from strive_udf.parameters import FIELD, SIGNAL, SMALLEST_SCALE, SUBJECT, seconds, to_ns
from strive_udf.registry import Parameter, operator


@operator(SIGNAL)
def during(run: Evaluation, signal: Node) -> Signal:
    """Holds while the signal's changes happen, where the signal itself holds after them."""
    if not evidence.has_changes(signal):
        return run(signal)
    if signal.op in ("any_of", "first_known"):
        parts = (Node("during", {"signal": part}) for part in signal["signals"])
        return run(Node(signal.op, {"signals": tuple(parts)}))
    if signal.op == "above":
        events = Node("during", {"signal": signal["signal"]})
        return run(Node("above", signal.arguments | {"signal": events}))
    batch, values = run.batch, run(signal)
    at = kernels.peaks(values, batch.run_starts, np.ones(len(batch.run_starts), np.bool_))
    return _painted(values, *evidence.window(run, signal, at), values[at])


@operator(
    Parameter("name", "text", "A name from strive.events.", required=True),
    SUBJECT,
    Parameter(
        "target",
        "signal",
        "For an event that involves the ego, the tracks that take its place, within 80 m.",
    ),
)
def event(run: Evaluation, subject: Node, definition: Node) -> Signal:
    """Holds while a track of the subject does an event of the library, with that event's score."""
    return combine.both(run(subject), run(Node("during", {"signal": definition})))


@operator(
    SIGNAL,
    Parameter("marker", "signal", "What must hold at some time in the stretch.", required=True),
)
def containing(run: Evaluation, signal: Node, marker: Node) -> Signal:
    """Keeps each stretch of the signal in which the marker holds at some time."""
    values, marks = run(signal), run(marker)
    first, last, _ = kernels.stretches(values, run.batch.run_starts)
    held, unknown = (
        (total := np.cumsum(mask))[last] - total[first] + mask[first] > 0
        for mask in (marks > 0, np.isnan(marks))
    )
    return combine.both(values, _painted(values, first, last, combine.crisp(held, unknown & ~held)))


@operator(
    SIGNAL,
    FIELD,
    Parameter("scale", "number", "The change that scores 1.", required=True, low=SMALLEST_SCALE),
    Parameter("minimum", "number", "A smaller change scores 0.", 0, low=0),
)
def overall_change(
    run: Evaluation, signal: Node, field: str, scale: float, minimum: float
) -> Signal:
    """Scores each stretch of the signal by how much a field differs between its two ends."""
    values, measured = run(signal), read_field(run.batch, field)
    first, last, _ = kernels.stretches(values, run.batch.run_starts)
    size = np.abs(measured[last] - measured[first])
    return _painted(values, first, last, size * (size >= minimum) / scale)


@operator(
    Parameter("first", "signal", "What happens first.", required=True),
    Parameter("second", "signal", "What starts later and ends later.", required=True),
    seconds(
        "within_s", "The longest time from the end of the first to the start of the second.", 5
    ),
)
def then(run: Evaluation, first: Node, second: Node, within_s: float) -> Signal:
    """Holds from the start of one thing to the end of another that follows on the same track."""
    batch = run.batch
    earlier, later = (run(Node("during", {"signal": node})) for node in (first, second))
    a_first, a_last, a_peak = kernels.stretches(earlier, batch.run_starts)
    b_first, b_last, b_peak = kernels.stretches(later, batch.run_starts)
    # Stretches are in order and apart, so the first that follows one is found by a search.
    b = np.maximum(
        np.searchsorted(b_first, a_first, side="right"),
        np.searchsorted(b_last, a_last, side="right"),
    )
    a = np.flatnonzero(b < len(b_first))
    b = b[a]
    soon = batch.t_ns[b_first[b]] - batch.t_ns[a_last[a]] <= to_ns(within_s)
    soon &= b_first[b] < batch.run_bounds(a_first[a])[1]
    a, b = a[soon], b[soon]
    # Where either part is unknown, so is the sequence.
    return _painted(
        np.minimum(earlier, later), a_first[a], b_last[b], np.minimum(a_peak[a], b_peak[b])
    )


def _painted(background: Signal, first: Ints, last: Ints, strength: Floats) -> Signal:
    """Return these strengths on these stretches. Elsewhere no, or unknown as the background is."""
    signal = combine.crisp(np.zeros(len(background), np.bool_), np.isnan(background))
    kernels.paint(signal, first, last, strength.astype(np.float32))
    return signal

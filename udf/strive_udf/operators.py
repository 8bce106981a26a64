"""The basic operators. Each gives a signal for every track and time."""

from functools import reduce

import numpy as np

from strive_udf import combine, kernels, packing, taxonomy
from strive_udf.arrays import NO, Floats, Signal
from strive_udf.batch import Batch
from strive_udf.evaluation import Evaluation
from strive_udf.fields import split_field
from strive_udf.node import Node
from strive_udf.parameters import FIELD, SIGNAL, SIGNALS, SMALLEST_SCALE, SUBJECT, seconds, to_ns
from strive_udf.registry import Parameter, operator

_LARGEST_STRENGTH = 1e30
_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "!=": np.not_equal,
}


def read_field(batch: Batch, field: str) -> Floats:
    name, unsigned = split_field(field)
    values = batch.field(name)
    if unsigned:
        values = np.abs(values)
    values.flags.writeable = False  # Numba would compile each kernel again for writable input.
    return values


@operator(Parameter("classes", "classes", "Names of classes, groups or subclasses.", required=True))
def objects(run: Evaluation, classes: tuple[str, ...]) -> Signal:
    """Holds for tracks of these classes."""
    batch, finer = run.batch, [name for name in classes if name in taxonomy.SUBCLASSES]
    wanted = taxonomy.expand(set(classes) - set(finer))
    chosen = np.array([name in wanted for name in taxonomy.CLASSES])[batch.track_category]
    if finer:
        codes = batch.field(packing.attribute_field("subclass"))[batch.track_starts[:-1]]
        chosen |= np.isin(codes, [packing.label_code(name) for name in finer])
    return batch.spread(combine.crisp(chosen))


@operator(SUBJECT)
def closest(run: Evaluation, subject: Node) -> Signal:
    """Holds for the one track of the subject that comes closest to the ego in each clip."""
    batch, selected = run.batch, run(subject)
    clip = batch.segments[1]
    nearness = combine.segment_peaks(
        batch, np.where(selected > 0, -batch.field("distance_m"), np.nan)
    )
    tied = np.flatnonzero(nearness == combine.clip_peaks(clip, nearness))
    chosen = np.zeros(len(clip), np.bool_)
    chosen[tied[np.unique(clip[tied], return_index=True)[1]]] = True
    kept = combine.both(selected, combine.spread(batch, combine.crisp(chosen)))
    return np.where(np.isnan(selected), selected, kept)


@operator(
    FIELD,
    Parameter("comparison", "choice", "How to compare.", required=True, choices=(*_COMPARISONS,)),
    Parameter("value", "number", "The threshold, in the field's unit.", required=True),
)
def gate(run: Evaluation, field: str, comparison: str, value: float) -> Signal:
    """Holds where the comparison is true."""
    values = read_field(run.batch, field)
    # A float64 threshold, so that the answer is the same whatever else is in the batch.
    return combine.crisp(_COMPARISONS[comparison](values, np.float64(value)), np.isnan(values))


@operator(
    Parameter("name", "text", "A text column of the tracks, or source_category.", required=True),
    Parameter("value", "text", "The text, in the same letter case.", required=True),
)
def attribute(run: Evaluation, name: str, value: str) -> Signal:
    """Holds where a text attribute has this value."""
    codes = run.batch.field(packing.attribute_field(name))
    return combine.crisp(codes == packing.label_code(value), np.isnan(codes))


@operator(
    Parameter("key", "text", "A key of strive.logs.metadata.", required=True),
    Parameter("value", "text", "Its value as text, in any letter case.", required=True),
)
def metadata(run: Evaluation, key: str, value: str) -> Signal:
    """Holds all through logs whose metadata has this value. Unknown in logs without the key."""
    stored = [log.get(key) for log in run.batch.logs.metadata()]
    equal = np.array([str(found).lower() == value.lower() for found in stored])
    unknown = np.array([found is None for found in stored])
    return run.batch.spread(combine.crisp(equal & ~unknown, unknown)[run.batch.track_log])


@operator(
    FIELD,
    seconds("window_s", "The longest time that the change may take.", low=0.001, required=True),
    Parameter("scale", "number", "The change that scores 1.", required=True, low=SMALLEST_SCALE),
    Parameter("direction", "choice", "Which changes count.", "any", choices=("any", "up", "down")),
    Parameter("minimum", "number", "A smaller change scores 0.", 0, low=0),
)
def change(
    run: Evaluation, field: str, window_s: float, scale: float, direction: str, minimum: float
) -> Signal:
    """Scores the largest change of a field from within the past window up to now."""
    batch = run.batch
    size: Signal = kernels.change(
        read_field(batch, field),
        batch.t_ns,
        batch.run_starts,
        to_ns(window_s),
        direction != "down",
        direction != "up",
    )
    if minimum:
        size *= size >= minimum
    with np.errstate(over="ignore"):  # A strength that overflows is a plain yes.
        size /= np.float32(scale)
    return size


@operator(
    FIELD,
    Parameter("zero", "number", "The value that scores 0.", required=True),
    Parameter("one", "number", "The value that scores 1; it may be the lower.", required=True),
)
def level(run: Evaluation, field: str, zero: float, one: float) -> Signal:
    """Scores a field's value, on a straight line from zero to one."""
    share = (read_field(run.batch, field) - np.float64(zero)) / (one - zero)
    return np.clip(share, 0, _LARGEST_STRENGTH).astype(np.float32)


@operator(SIGNALS)
def all_of(run: Evaluation, signals: tuple[Node, ...]) -> Signal:
    """Holds where all hold at once, with the lowest score."""
    return reduce(combine.both, map(run, signals))


@operator(SIGNALS)
def any_of(run: Evaluation, signals: tuple[Node, ...]) -> Signal:
    """Holds where any holds, with the highest score."""
    return reduce(combine.either, map(run, signals))


@operator(SIGNALS)
def none_of(run: Evaluation, signals: tuple[Node, ...]) -> Signal:
    """Holds where all are known, and none holds."""
    strongest = any_of(run, signals)
    return combine.crisp(strongest == 0, np.isnan(strongest))


@operator(SIGNALS)
def first_known(run: Evaluation, signals: tuple[Node, ...]) -> Signal:
    """Gives the first signal that is known, so that a later one can stand in for a map."""
    signal = run(signals[0])
    for fallback in signals[1:]:
        if (unknown := np.isnan(signal)).any():
            signal = np.where(unknown, run(fallback), signal)
    return signal


@operator(
    SIGNAL,
    Parameter("score", "number", "The least score, before the cap at 1.", required=True, low=0),
)
def above(run: Evaluation, signal: Node, score: float) -> Signal:
    """Keeps the signal where it reaches a score, and is 0 elsewhere."""
    strength = run(signal)
    return np.where(strength < np.float64(score), NO, strength)


@operator(SIGNAL)
def unless(run: Evaluation, signal: Node) -> Signal:
    """Holds where the signal does not hold, or is unknown."""
    return combine.crisp(~(run(signal) > 0))


@operator(
    SIGNAL,
    seconds("before_s", "How far to look back.", 0),
    seconds("after_s", "How far to look ahead.", 0),
)
def ever(run: Evaluation, signal: Node, before_s: float, after_s: float) -> Signal:
    """Holds where the signal holds on the same track at some time nearby."""
    return _ever(run.batch, run(signal), before_s, after_s)


def _ever(batch: Batch, signal: Signal, before_s: float, after_s: float) -> Signal:
    held: Signal = kernels.ever(
        signal, batch.t_ns, batch.run_starts, to_ns(before_s), to_ns(after_s)
    )
    return held


@operator(SIGNAL)
def while_ego(run: Evaluation, signal: Node) -> Signal:
    """Gives every track the signal of the ego at that time, or in a condition, of the subject."""
    return run.of_ego(signal)


@operator(
    SIGNAL,
    seconds("scale_s", "The duration that scores 1.", low=0.001, required=True),
    seconds("minimum_s", "A shorter stretch scores 0.", 0),
)
def lasting(run: Evaluation, signal: Node, scale_s: float, minimum_s: float) -> Signal:
    """Scores each stretch where the signal holds, by its duration times its mean score."""
    batch = run.batch
    strength: Signal = kernels.lasting(
        run(signal), batch.t_ns, batch.run_starts, to_ns(minimum_s), to_ns(scale_s)
    )
    return strength


@operator(
    SUBJECT,
    Parameter("gates", "signals", "Conditions: unless all hold, the score is 0.", ()),
    Parameter("scores", "signals", "Graded terms, averaged. With none, the score is 1.", ()),
    Parameter(
        "aggregate",
        "choice",
        "A clip scores as its best track (any), or halfway from that to the mean of the subject's"
        " tracks (consensus).",
        "any",
        choices=("any", "consensus"),
    ),
    Parameter(
        "binding",
        "choice",
        "Gates and scores must hold for one track in one window (track), or each anywhere in the"
        " clip (clip).",
        "track",
        choices=("track", "clip"),
    ),
    Parameter("weights", "numbers", "One for each score; equal by default.", (), low=0),
    seconds(
        "gate_window_s",
        "With track binding, the gates must hold together at some moment this far back. By"
        " default, the longest window_s among the scores.",
    ),
)
def rule(
    run: Evaluation,
    subject: Node,
    gates: tuple[Node, ...],
    scores: tuple[Node, ...],
    aggregate: str,
    binding: str,
    weights: tuple[float, ...],
    gate_window_s: float | None,
) -> Signal:
    """Scores the subject's tracks that pass the gates, by the weighted average of the scores."""
    batch = run.batch
    selected = run(subject)
    if subject.op != "objects":
        selected = combine.crisp(selected > 0, np.isnan(selected))
    signal = selected
    if scores:
        weights = weights or (1.0,) * len(scores)
        graded = run(scores[0]) if len(scores) == 1 else combine.average(map(run, scores), weights)
        signal = graded if selected.min() > 0 else combine.both(selected, graded)
    if binding == "clip":
        signal = _bind_to_clip(run, signal, selected, gates, scores, weights)
    elif gates:
        if gate_window_s is None:
            changes = (node for score in scores for node in score.walk() if node.op == "change")
            gate_window_s = max((node["window_s"] for node in changes), default=0)
        signal = combine.both(signal, _ever(batch, all_of(run, gates), gate_window_s, 0))
    return _consensus(batch, signal, selected) if aggregate == "consensus" else signal


def _bind_to_clip(
    run: Evaluation,
    signal: Signal,
    selected: Signal,
    gates: tuple[Node, ...],
    scores: tuple[Node, ...],
    weights: tuple[float, ...],
) -> Signal:
    """Let each score take its own best moment, and each gate its own track and moment."""
    batch = run.batch

    def peaks(node: Node) -> Signal:
        return combine.segment_peaks(batch, combine.both(selected, run(node)))

    if len(scores) > 1:
        signal = combine.rescale(batch, signal, combine.average(map(peaks, scores), weights))
    for condition in gates:
        held = combine.clip_peaks(batch.segments[1], peaks(condition))
        signal = combine.both(
            signal, combine.spread(batch, combine.crisp(held > 0, np.isnan(held)))
        )
    return signal


def _consensus(batch: Batch, signal: Signal, selected: Signal) -> Signal:
    clip = batch.segments[1]
    score = np.minimum(np.fmax(combine.segment_peaks(batch, signal), NO), 1)
    track_count = np.bincount(clip, combine.segment_peaks(batch, selected) > 0)
    mean = (np.bincount(clip, score) / np.maximum(track_count, 1))[clip]
    best = combine.clip_peaks(clip, score)
    targets = (best + mean) / 2 * score / np.where(best > 0, best, 1)
    return combine.rescale(batch, signal, targets.astype(np.float32))

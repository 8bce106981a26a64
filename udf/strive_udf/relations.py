"""Operators that relate tracks to each other."""

from collections.abc import Iterator

import numpy as np

from strive_udf import combine, pair_kernels, pairing
from strive_udf.arrays import UNKNOWN, Floats, Ints, Mask, Signal
from strive_udf.evaluation import Evaluation, Links
from strive_udf.node import RELATIONS, Node
from strive_udf.pair_fields import PairEvaluation
from strive_udf.parameters import AT_LEAST, OTHERS, SIGNAL, WHO, count, degrees, reach
from strive_udf.registry import Parameter, operator

_INSTANT = ("gate", "level", "all_of", "any_of", "none_of", "unless", "first_known", "while_ego")
_NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))


@operator(
    WHO,
    OTHERS,
    Parameter(
        "condition",
        "signal",
        "Tested on each other track, with the subject in the ego's place. It sees a pair only"
        " while within reach.",
    ),
    reach(50),
    AT_LEAST,
    count("nearest", "Relate only this many, by the gap between the boxes."),
    count("nth", "Relate only the n-th nearest."),
)
def relation(run: Evaluation, **arguments: Node | float | None) -> Signal:
    """Holds for the subject where enough of the others are within reach and meet a condition."""
    node = Node("relation", arguments)
    found = links(run, node)
    return combine.both(run(node["subject"]), _signal(run, node, found.subject, found.strength))


@operator(
    WHO,
    OTHERS,
    Parameter("second", "signal", "The tracks on the other side; by default, others again."),
    reach(10),
    degrees("least_angle_deg", "The least angle at the subject between the two.", 135),
)
def between(run: Evaluation, **arguments: Node | float | None) -> Signal:
    """Holds for the subject where it has one track on one side of it, and a second across."""
    node = Node("between", arguments)
    found = links(run, node)
    return combine.both(run(node["subject"]), _signal(run, node, found.subject, found.strength))


@operator(SIGNAL)
def swap(run: Evaluation, signal: Node) -> Signal:
    """Swaps a relation's roles: holds for its related tracks, and relates its subject."""
    found = links(run, signal)
    return _signal(run, signal, found.other, found.strength)


def links(run: Evaluation, node: Node) -> Links:
    """Return the pairs that make a node hold. For logic and time, those of its relations."""
    if node not in run.links:
        if node.op == "relation":
            found = _filled(run, _joined(list(_relate(run, **node.arguments))), node["others"])
        elif node.op == "between":
            found = _flank(run, **node.arguments)
        elif node.op == "swap":
            subject, other, strength = links(run, node["signal"])
            found = Links(other, subject, strength)
        else:
            subject, other, strength = _joined([links(run, part) for part in linking_parts(node)])
            found = _possible(Links(subject, other, combine.both(strength, run(node)[subject])))
        run.links[node] = found
    return run.links[node]


def linking_parts(node: Node) -> list[Node]:
    """Return the children whose related tracks are also the node's."""
    if node.op in (*RELATIONS, "none_of", "unless"):
        return []
    return [child for child in node.children() if child.has_relation]


def _signal(run: Evaluation, node: Node, samples: Ints, strength: Signal) -> Signal:
    """Give each sample its strongest link. With none it is no, if that could have been seen."""
    batch = run.batch
    blind = np.isnan(batch.field("scene:x_m"))
    if node.needs_map:
        blind |= batch.spread(~batch.logs.has_map[batch.track_log])
    unknown = np.isnan(strength)
    blind[samples[unknown]] = True
    signal = np.zeros(len(batch), np.float32)
    np.maximum.at(signal, samples[~unknown], strength[~unknown])
    signal[blind & (signal == 0)] = UNKNOWN
    return signal


def _pairs(
    run: Evaluation, subject: Node, others: Node, condition: Node | None, within_m: float
) -> Iterator[tuple[PairEvaluation, pairing.Pairs, Signal]]:
    batch = run.batch
    subjects, candidates = run(subject) != 0, run(others) != 0
    if not subjects.any() or not candidates.any():
        return
    if condition and any(part.is_relative and part.op not in _INSTANT for part in condition.walk()):
        # The condition looks back or ahead, to times at which the two need not qualify.
        subjects, candidates = (
            batch.spread(np.logical_or.reduceat(mask, batch.track_starts[:-1]))
            for mask in (subjects, candidates)
        )
    for pairs in pairing.find(batch, pairing.scene_of(batch), subjects, candidates, within_m):
        seen = PairEvaluation(run, pairs)
        strength = combine.both(run(subject)[pairs.subject], run(others)[pairs.other])
        yield seen, pairs, combine.both(strength, seen(condition)) if condition else strength


def _relate(
    run: Evaluation,
    subject: Node,
    others: Node,
    condition: Node | None,
    within_m: float,
    at_least: int,
    nearest: int | None,
    nth: int | None,
) -> Iterator[Links]:
    for seen, pairs, strength in _pairs(run, subject, others, condition, within_m):
        rows = np.flatnonzero(strength != 0)
        if at_least > 1 or nearest or nth:
            by_gap = (seen.batch.field("gap_m")[rows],) if nearest or nth else ()
            rows = rows[np.lexsort((*by_gap, pairs.subject[rows]))]
            kept, sure = _count(pairs.subject[rows], strength[rows] > 0, at_least, nearest, nth)
            rows = rows[kept]
            yield Links(
                pairs.subject[rows],
                pairs.other[rows],
                np.where(sure[kept], strength[rows], UNKNOWN),
            )
        else:
            yield Links(pairs.subject[rows], pairs.other[rows], strength[rows])


def _count(
    subject: Ints, holds: Mask, at_least: int, nearest: int | None, nth: int | None
) -> tuple[Mask, Mask]:
    """Return which pairs may be related and which surely are: unknown ones could go either way."""
    first, end = np.searchsorted(subject, subject), np.searchsorted(subject, subject, side="right")
    held = np.concatenate([[0], np.cumsum(holds)])
    best_place, worst_place = held[:-1] - held[first] + 1, np.arange(len(subject)) - first + 1
    kept, sure = end - first >= at_least, holds & (held[end] - held[first] >= at_least)
    if nearest:
        kept &= best_place <= nearest
    if nth:
        kept &= (best_place <= nth) & (worst_place >= nth)
        sure &= best_place == worst_place
    return kept, sure


def _flank(
    run: Evaluation,
    subject: Node,
    others: Node,
    second: Node | None,
    within_m: float,
    least_angle_deg: float,
) -> Links:
    def side(tracks: Node) -> tuple[Links, Floats]:
        parts = list(_pairs(run, subject, tracks, None, within_m))
        found = _joined(
            [Links(pairs.subject, pairs.other, strength) for _, pairs, strength in parts]
        )
        directions_rad = [np.arctan2(pairs.dy_m, pairs.dx_m) for _, pairs, _ in parts]
        order = np.argsort(found.subject, kind="stable")
        return _rows(found, order), np.concatenate([_NO_LINKS.strength, *directions_rad])[order]

    def across(a: Mask, b: Mask) -> list[Mask]:
        first, last = _rows(one, a), _rows(two, b)
        lows, highs = (
            np.searchsorted(last.subject, first.subject, side=end) for end in ("left", "right")
        )
        marks = pair_kernels.opposite_pairs(
            first.subject,
            first.other,
            one_rad[a],
            lows,
            highs,
            last.other,
            two_rad[b],
            np.radians(least_angle_deg),
        )
        a, b = a.copy(), b.copy()
        a[a], b[b] = marks
        return [a, b]

    one, one_rad = side(others)
    two, two_rad = side(second) if second else (one, one_rad)
    possible = across(one.strength != 0, two.strength != 0)
    sure = across(one.strength > 0, two.strength > 0)
    sides = []
    for i, (found, tracks) in enumerate(((one, others), (two, second or others))):
        found = found._replace(strength=np.where(sure[i], found.strength, UNKNOWN))
        sides.append(_filled(run, _rows(found, possible[i]), tracks))
    return _joined(sides)


def _filled(run: Evaluation, found: Links, others: Node) -> Links:
    """Also link the samples that lie between a slower subject's, so their stretches are whole."""
    batch = run.batch
    rows, skipped = pair_kernels.skipped_samples(
        batch.t_ns, batch.run_starts, found.subject, found.other
    )
    if not len(rows):
        return found
    strength = combine.both(found.strength[rows], run(others)[skipped])
    return _joined([found, _possible(Links(found.subject[rows], skipped, strength))])


def _rows(found: Links, rows: Ints | Mask) -> Links:
    return Links(found.subject[rows], found.other[rows], found.strength[rows])


def _possible(found: Links) -> Links:
    return _rows(found, found.strength != 0)


def _joined(parts: list[Links]) -> Links:
    return Links(*map(np.concatenate, zip(_NO_LINKS, *parts, strict=True)))

"""Every occurrence of a rule in a batch, with the tracks that take part and when."""

from typing import NamedTuple

import numpy as np

from strive_udf import kernels, relations
from strive_udf.arrays import Ints, Signal
from strive_udf.batch import Batch
from strive_udf.evaluation import Evaluation
from strive_udf.node import RELATIONS, Node
from strive_udf.parameters import to_ns


class Intervals(NamedTuple):
    track: Ints
    start_ns: Ints
    end_ns: Ints
    score: Signal


def mine(run: Evaluation, rule: Node, merge_ns: int) -> tuple[Intervals, Intervals]:
    """Return the referred and the related intervals. A track's that are this close are joined."""
    rule = Node("during", {"signal": rule})
    referred = run(rule)
    related = (
        _related(run, rule, np.minimum(np.fmax(referred, 0), 1))
        if rule.has_relation
        else referred[:0]
    )
    return _intervals(run.batch, referred, merge_ns), _intervals(run.batch, related, merge_ns)


def _related(run: Evaluation, rule: Node, scores: Signal) -> Signal:
    """Hand each occurrence's score down the tree, to the tracks that made it hold."""
    batch = run.batch
    related = np.zeros(len(batch), np.float32)
    wanted = {rule: scores}

    def hand(node: Node | None, signal: Signal) -> None:
        if node and node.has_relation:
            wanted[node] = np.maximum(wanted.get(node, signal), signal)

    for node in rule.walk():
        if (signal := wanted.pop(node, None)) is None:
            continue
        if node.op in RELATIONS:
            subject, other, strength = relations.links(run, node)
            holds = strength > 0
            reached = np.zeros(len(batch), np.float32)
            np.maximum.at(reached, other[holds], signal[subject[holds]])
            related = np.maximum(related, reached)
            near, far = signal * (run(node) > 0), reached
            while node.op == "swap":
                node, near, far = node["signal"], far, near
            if node.op in RELATIONS:
                hand(node["subject"], near)
                hand(node["others"], far)
                hand(node.arguments.get("second"), far)
        elif node.op == "while_ego":
            related = np.maximum(related, at_ego := _at_ego(batch, signal))
            hand(node["signal"], at_ego)
        else:
            if node.op == "ever":  # Seen from the child, the window is the other way round.
                window_ns = to_ns(node["after_s"]), to_ns(node["before_s"])
                signal = np.minimum(
                    kernels.ever(signal, batch.t_ns, batch.run_starts, *window_ns), 1
                )
            for part in relations.linking_parts(node):
                hand(part, signal)
    return related


def _at_ego(batch: Batch, signal: Signal) -> Signal:
    moved, seen = np.zeros(len(batch), np.float32), batch.ego_samples >= 0
    np.maximum.at(moved, batch.ego_samples[seen], signal[seen])
    return moved


def _intervals(batch: Batch, signal: Signal, merge_ns: int) -> Intervals:
    first, last, peak = kernels.stretches(
        signal, batch.run_starts if len(signal) else batch.run_starts[:1]
    )
    track, start_ns, end_ns = batch.track_of(first), batch.t_ns[first], batch.t_ns[last]
    opens = np.ones(len(first), np.bool_)
    opens[1:] = (track[1:] != track[:-1]) | (start_ns[1:] - end_ns[:-1] > merge_ns)
    starts = np.flatnonzero(opens)
    score = np.minimum(np.maximum.reduceat(peak, starts), 1)
    return Intervals(track[starts], start_ns[starts], np.maximum.reduceat(end_ns, starts), score)

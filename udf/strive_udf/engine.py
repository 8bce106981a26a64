"""Score rules on a batch: the best event of each clip, with its track and time window."""

from typing import NamedTuple

import numpy as np

from strive_udf import evidence, kernels, taxonomy
from strive_udf.arrays import YES, Ints, Signal
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node


class Hits(NamedTuple):
    clip: Ints  # As Batch.clip_of gives it.
    track: Ints
    strength: Signal
    start_ns: Ints
    end_ns: Ints


def hits(run: Evaluation, rule: Node, per_class: bool = False) -> Hits:
    """Return the strongest event in each clip, or of each class in each clip.

    A rule runs over whole logs, and an event belongs to the clip that holds its middle.
    So one that straddles two clips is found whole, and once.
    """
    batch, signal = run.batch, run(rule)
    several = batch.logs.clip_count[batch.track_log[batch.run_track]] > 1
    at = kernels.peaks(signal, batch.run_starts, several)
    track = batch.track_of(at)
    strength = np.where(signal[at] == YES, np.float32(1), signal[at])
    log, kind = batch.track_log[track], batch.track_category[track] * per_class
    if not several.any():  # Each log is a clip, so only its winner needs a window.
        best = _strongest(log, kind, strength)
        at, track, strength, log, kind = (
            at[best],
            track[best],
            strength[best],
            log[best],
            kind[best],
        )
    first, last = evidence.window(run, rule, at)
    # The middle sample, because the middle time may lie in a gap that has no clip.
    clip = batch.clip_of(log, batch.t_ns[(first + last) // 2])
    best = _strongest(clip, kind, strength) if several.any() else np.arange(len(at))
    return Hits(
        clip[best], track[best], strength[best], batch.t_ns[first[best]], batch.t_ns[last[best]]
    )


def _strongest(group: Ints, kind: Ints, strength: Signal) -> Ints:
    key = group * len(taxonomy.CLASSES) + kind
    order = np.lexsort((-strength, key))
    return np.compress(np.diff(key[order], prepend=-1) != 0, order)


def classes_needed(rule: Node) -> frozenset[str]:
    """Return the classes whose signals can affect the rule's hits."""
    nodes = rule.walk()
    scored: dict[Node, frozenset[str]] = {}
    for node in reversed(nodes):
        scored[node] = _classes_scored(node, scored)
    needed = scored[rule]
    for node in nodes:
        flat = node.op == "rule" and (node["binding"], node["aggregate"]) == ("track", "any")
        if node.op == "while_ego":
            needed |= {"ego"}
        elif node.op in ("closest", "rule", "relation", "between") and not flat:
            # These compare tracks with each other.
            sides = (node.arguments.get(name) for name in ("subject", "others", "second"))
            needed = needed.union(*(scored[side] for side in sides if side))
    return needed


def _classes_scored(node: Node, scored: dict[Node, frozenset[str]]) -> frozenset[str]:
    everything = frozenset(taxonomy.CLASSES)
    if node.op == "objects":
        return taxonomy.expand(node["classes"])
    if node.op == "swap" and node["signal"].op == "relation":
        return scored[node["signal"]["others"]]
    if node.op in ("none_of", "unless", "while_ego", "swap"):
        return everything
    if node.op in ("rule", "relation", "between"):
        return scored[node["subject"]]
    parts = [scored[part] for part in node.children()]
    return (
        frozenset().union(*parts)
        if node.op in ("any_of", "first_known")
        else everything.intersection(*parts)
    )

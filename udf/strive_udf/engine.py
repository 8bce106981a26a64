"""Score rules on a batch: the best event of each clip, with its track and time window."""

from typing import NamedTuple

import numpy as np

from strive_udf import evidence, kernels, packing, taxonomy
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
    several = batch.clip_count[batch.track_log[batch.run_track]] > 1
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
    needed = _classes_scored(rule)
    for node in rule.walk():
        flat = node.op == "rule" and (node["binding"], node["aggregate"]) == ("track", "any")
        if node.op in ("closest", "rule") and not flat:
            needed |= _classes_scored(node["subject"])  # These compare tracks with each other.
        elif node.op == "while_ego":
            needed |= {"ego"}
    return needed


def _classes_scored(node: Node) -> frozenset[str]:
    if node.op == "objects":
        return taxonomy.expand(node["classes"])
    everything = frozenset(taxonomy.CLASSES)
    if node.op in ("none_of", "unless", "while_ego"):
        return everything
    parts = [node["subject"]] if node.op == "rule" else node.children()
    scored = [_classes_scored(part) for part in parts]
    return frozenset().union(*scored) if node.op == "any_of" else everything.intersection(*scored)


def warm_up() -> None:
    """Compile every kernel into Numba's cache, so that no user's query waits for that."""
    ints = np.arange(2)
    layout = packing.pack_layout(ints[:1], ints, ints)
    t_ns, starts, _, _ = packing.unpack_layouts(layout, ints[1:])
    for encoding, size in (packing.Encoding.FLOAT32, 4), (packing.Encoding.FLOAT64, 8):
        values = packing.unpack_columns(bytes(size), t_ns, t_ns + encoding, starts, starts)
        values.flags.writeable = False
        kernels.change(values, t_ns, starts, 1, True, True)
        kernels.change_bounds(values, t_ns, t_ns, t_ns, 1, True, True)
    signal = np.ones(1, np.float32)
    kernels.ever(signal, t_ns, starts, 1, 1)
    kernels.lasting(signal, t_ns, starts, 1, 1)
    kernels.stretch_bounds(signal, t_ns, t_ns, t_ns)
    kernels.peaks(signal, starts, signal > 0)
    kernels.ego_samples(t_ns, starts, t_ns, signal > 0)

"""Find the time window of the event behind a signal's peak."""

import numpy as np

from strive_udf import kernels, trends
from strive_udf.arrays import Ints
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.operators import read_field
from strive_udf.parameters import to_ns


def window(run: Evaluation, node: Node, at: Ints) -> tuple[Ints, Ints]:
    """Return the first and last sample of each event: its changes, or else while it holds."""
    first, last = _motion(run, node, at)
    still = first > last
    if still.any():
        first[still], last[still] = _stretch(run, node, at[still])
    return first, last


def has_changes(node: Node) -> bool:
    """Whether the node scores on changes, and so holds later than its events happen."""
    parts = node.children() if node.op == "first_known" else _scoring_parts(node)
    return node.op in ("change", "rescaled") or any(map(has_changes, parts))


def _stretch(run: Evaluation, node: Node, at: Ints) -> tuple[Ints, Ints]:
    bounds: tuple[Ints, Ints] = kernels.stretch_bounds(run(node), at, *run.batch.run_bounds(at))
    return bounds


def _motion(run: Evaluation, node: Node, at: Ints) -> tuple[Ints, Ints]:
    """Return the span of the changes and stretches that score at each sample; empty if none."""
    batch = run.batch
    if node.op == "lasting":
        return _stretch(run, node, at)
    if node.op == "change":
        bounds: tuple[Ints, Ints] = kernels.change_bounds(
            read_field(batch, node["field"]),
            batch.t_ns,
            at,
            batch.run_bounds(at)[0],
            to_ns(node["window_s"]),
            node["direction"] != "down",
            node["direction"] != "up",
        )
        return bounds
    first, last = np.full(len(at), len(batch)), np.full(len(at), -1)
    for part in _scoring_parts(node):
        holds = run(part)[at] > 0
        if holds.any():
            part_first, part_last = _motion(run, part, at[holds])
            first[holds] = np.minimum(first[holds], part_first)
            last[holds] = np.maximum(last[holds], part_last)
    if node.op == "rescaled":  # It may hold all the time, but it is high only at its events.
        still = first > last
        first[still], last[still] = trends.crests(
            run(node), at[still], *batch.run_bounds(at[still])
        )
    return first, last


def _scoring_parts(node: Node) -> tuple[Node, ...]:
    if node.op == "rule":
        return tuple(node["scores"] or node["gates"])
    return tuple(node.children()) if node.op in ("all_of", "any_of", "above", "rescaled") else ()

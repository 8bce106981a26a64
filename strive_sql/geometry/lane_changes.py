"""Decide where a track changed lanes, with no map.

When another vehicle's offset from the ego's path steps aside, one of the two changed lanes.
Vehicles that drove the same stretch are witnesses: the story with fewer lane changes wins,
and the shape of the ego's own path counts as a further vote.
"""

from bisect import bisect
from dataclasses import dataclass, replace

import numpy as np

from strive_sql.geometry import path_shape
from strive_sql.geometry.path import Path
from strive_sql.geometry.path_shape import Step
from strive_sql.geometry.sideways import Placement
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.arrays import Mask

_SHIFT_M = (1.2, 8.0)
_SHORTEST_STEP_M = 6.0
_ADVANTAGE_PER_VOTE = 3.0
_MOST_SHAPE_VOTES = 2.5
_TIED_VOTES = 0.15  # Noise alone gives this much. In a tie, the ego kept its lane.
_LEAST_SEEN_SHARE = 0.6  # Of a step, that a witness must have driven past.
_TOLERANCE_SHARE = 0.35


@dataclass(frozen=True)
class Trail:
    """A witness's offset from the ego's path, by increasing station."""

    station_m: Reals
    offset_m: Reals


def of_ego(path: Path, timeline: Timeline, placement: Placement, witnessing: Mask) -> list[Step]:
    """Return the ego's lane changes, from the traffic's placement on its uncorrected path."""
    station_m, offset_m = placement.station_m, placement.offset_m
    usable = witnessing & placement.on_road & (station_m > 0) & (station_m < path.station_m[-1])
    firsts, lasts = placement.moves.T
    size_m = np.abs(offset_m[lasts] - offset_m[firsts])
    seen = []
    for first, last in placement.moves[(size_m > _SHIFT_M[0]) & witnessing[firsts]]:
        rows = first + np.flatnonzero(usable[first : last + 1])
        if len(rows) > 2 and (step := _opposite_step(path, _trail(placement, rows))):
            seen.append(step)
    shaped = path_shape.steps(path)
    if not seen and not shaped:
        return []
    by_track = np.split(np.flatnonzero(usable), np.cumsum(usable)[timeline.track_starts[1:-1] - 1])
    trails = [_trail(placement, rows) for rows in by_track if len(rows) > 2]
    # A witness measures a step better than the path's shape can.
    return decide(shaped, trails, decide(seen, trails))


def decide(steps: list[Step], trails: list[Trail], settled: list[Step] | None = None) -> list[Step]:
    """Return the settled steps and those that win their vote, in order and not overlapping."""
    ends_m = np.array([trail.station_m[[0, -1]] for trail in trails]).reshape(-1, 2)
    accepted = list(settled or [])
    voted = []
    for step in steps:
        if not _overlaps(step, accepted):
            near = np.flatnonzero((ends_m[:, 0] < step.end_m) & (ends_m[:, 1] > step.start_m))
            voted.append(_vote(step, [trails[i] for i in near]))
    for votes, step in sorted(voted, key=lambda entry: -entry[0]):
        if votes > _TIED_VOTES and not _overlaps(step, accepted):
            accepted.insert(bisect(accepted, step.start_m, key=lambda other: other.start_m), step)
    return accepted


def _trail(placement: Placement, rows: np.ndarray) -> Trail:
    rows = rows[np.argsort(placement.station_m[rows])]
    return Trail(placement.station_m[rows], placement.offset_m[rows])


def _opposite_step(path: Path, move: Trail) -> Step | None:
    """Return the ego's step that would explain a witness's move, if a lane change could."""
    size_m = move.offset_m[-1] - move.offset_m[0]
    if not _SHIFT_M[0] < abs(size_m) < _SHIFT_M[1]:
        return None
    progress = np.maximum.accumulate((move.offset_m - move.offset_m[0]) / size_m)
    early_m, late_m = np.interp((0.15, 0.85), progress, move.station_m)
    tail_m = (late_m - early_m) * 0.51  # What an eased step has left beyond those shares.
    start_m, end_m = early_m - tail_m, late_m + tail_m
    if end_m - start_m < max(_SHORTEST_STEP_M, abs(size_m) / path_shape.STEEPEST_SLOPE):
        return None
    return path_shape.judge(path, start_m, end_m, -size_m)


def _vote(step: Step, trails: list[Trail]) -> tuple[float, Step]:
    """Return the step's net votes, and the step at the size that its witnesses saw."""
    votes = np.log(step.advantage) / np.log(_ADVANTAGE_PER_VOTE)
    votes = min(max(votes, -_MOST_SHAPE_VOTES), _MOST_SHAPE_VOTES) - 1
    agreeing = []
    for trail in trails:
        ends_m = np.clip((step.start_m, step.end_m), trail.station_m[0], trail.station_m[-1])
        before_m, after_m = step.at(ends_m)
        if (after_m - before_m) / step.shift_m > _LEAST_SEEN_SHARE:
            from_m, to_m = np.interp(ends_m, trail.station_m, trail.offset_m)
            share = (from_m - to_m) / (after_m - before_m)
            if abs(share - 1) < _TOLERANCE_SHARE:
                agreeing.append(share)
            votes -= share < _TOLERANCE_SHARE
    if agreeing:
        step = replace(step, shift_m=step.shift_m * float(np.median(agreeing)))
    return votes + len(agreeing), step


def _overlaps(step: Step, accepted: list[Step]) -> bool:
    margin_m = (step.end_m - step.start_m) / 4  # Two lane changes in a row may share their tails.
    following = bisect(accepted, step.end_m - margin_m, key=lambda other: other.start_m)
    return following > 0 and accepted[following - 1].end_m > step.start_m + margin_m

"""Lane changes: a track crosses the line to a neighbouring lane, and stays there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from strive_sql.geometry.motion import SPEED_ERROR_MPS, Motion
from strive_sql.geometry.timeline import Reals, Timeline
from strive_sql.maps.lane_graph import LaneGraph
from strive_sql.maps.lane_shapes import Visits
from strive_udf.arrays import Ints, Mask

_CLEAR_M = 0.5  # A centre that is nearer to a line than this is still on it.
_DRIFT_MPS = 0.1
_STEEPEST_RAD = np.radians(60)  # Any steeper is crossing the road.
_LONGEST_GAP_S = 0.5  # Neighbouring lanes may have a strip of no lane between them.
_TURN_RAD = np.radians(45)
_TURNING_RADPS = 0.05


@dataclass(frozen=True)
class _Crossing:
    """Steps over one line, from the sample `first` to the sample `last`."""

    first: int
    last: int
    line_m: float  # Where the line is, on the track's sideways coordinate.
    side: int  # 1 if it ends up on the track's left, -1 on its right, 0 back where it was.


def detect(
    graph: LaneGraph, visits: Visits, chosen: Ints, timeline: Timeline, motion: Motion
) -> Reals:
    """Return 1 through a change to the track's left, -1 to its right, and otherwise 0."""
    change = np.zeros(len(chosen))
    rows = np.flatnonzero(chosen >= 0)
    if not len(rows):
        return change
    # From here on, arrays hold only the samples on lanes, in spells that nothing interrupts.
    visit, t_s = chosen[rows], timeline.t_s[rows]
    lanes, direction_rad = visits.lanes[visit], visits.direction_rad[visit]
    vx_mps, vy_mps, heading_rad = motion.vx_mps[rows], motion.vy_mps[rows], motion.heading_rad[rows]
    course_rad = np.arctan2(vy_mps, vx_mps)
    heading_rad = np.where(np.isnan(heading_rad), course_rad, heading_rad)
    facing = np.where(np.cos(heading_rad - direction_rad) < 0, -1, 1)
    is_along = np.abs(np.cos(course_rad - direction_rad)) >= np.cos(_STEEPEST_RAD)
    is_along |= np.abs(np.cos(heading_rad - direction_rad)) >= np.cos(_STEEPEST_RAD)
    is_usable = is_along & ~_turning(timeline, motion)[rows]
    continues = np.diff(np.searchsorted(timeline.run_starts, rows, side="right")) == 0
    continues &= (np.diff(rows) == 1) | (np.diff(t_s) <= _LONGEST_GAP_S)
    continues &= is_usable[1:] & is_usable[:-1]
    starts = np.flatnonzero(np.concatenate([[True], ~continues, [True]]))

    # The sideways coordinate follows each lane's middle, and is carried from lane to lane.
    to_left_m, to_right_m = visits.to_left_m[visit], visits.to_right_m[visit]
    offset_m, half_width_m = facing * (to_right_m - to_left_m) / 2, (to_right_m + to_left_m) / 2
    dx_m, dy_m = np.diff(motion.x_m[rows]), np.diff(motion.y_m[rows])
    across_m = facing[1:] * (dy_m * np.cos(direction_rad[1:]) - dx_m * np.sin(direction_rad[1:]))
    switches = np.diff(lanes) != 0
    steps_m = np.where(switches, across_m, np.diff(offset_m))
    sideways_m = np.append(0, np.cumsum(np.where(continues, steps_m, 0)))
    drift_mps = Timeline(t_s, starts, starts).smooth(sideways_m, SPEED_ERROR_MPS)[1]

    crossings = []
    for i in np.flatnonzero(switches & continues).tolist():
        if side := int(facing[i]) * graph.side_of(lanes[i], lanes[i + 1]):
            line_m = sideways_m[i] - offset_m[i] + side * half_width_m[i]
            crossings.append(_Crossing(i, i + 1, line_m, side))
    for spell, steps in groupby(crossings, lambda step: int(starts.searchsorted(step.last))):
        span = range(starts[spell - 1], starts[spell])
        for crossing in _completed(list(steps), sideways_m, span):
            first, last = crossing.first, crossing.last
            while first > span.start and crossing.side * drift_mps[first - 1] > _DRIFT_MPS:
                first -= 1
            while last + 1 < span.stop and crossing.side * drift_mps[last + 1] > _DRIFT_MPS:
                last += 1
            change[rows[first] : rows[last] + 1] = crossing.side
    return change


def _completed(steps: list[_Crossing], sideways_m: Reals, span: range) -> Iterator[_Crossing]:
    """Join the steps to and fro over one line, and yield those from well clear to well clear."""
    joined = steps[:1]
    for step in steps[1:]:
        open_ = joined[-1]
        if np.abs(sideways_m[open_.last : step.last] - open_.line_m).max() < _CLEAR_M:
            joined[-1] = replace(open_, last=step.last, side=int(np.sign(open_.side + step.side)))
        else:
            joined.append(step)
    firsts = [span.start, *(crossing.last for crossing in joined)]
    stops = [*(crossing.first + 1 for crossing in joined[1:]), span.stop]
    for crossing, first, stop in zip(joined, firsts, stops, strict=False):
        before_m = crossing.side * (crossing.line_m - sideways_m[first : crossing.first + 1])
        after_m = crossing.side * (sideways_m[crossing.last : stop] - crossing.line_m)
        if min(before_m.max(), after_m.max()) >= _CLEAR_M:
            yield crossing


def _turning(timeline: Timeline, motion: Motion) -> Mask:
    """Mark the stretches in which a track keeps turning one way, and by a corner's worth."""
    rate_radps = np.nan_to_num(motion.yaw_rate_radps)
    way = np.sign(rate_radps) * (np.abs(rate_radps) > _TURNING_RADPS)
    starts = np.union1d(timeline.run_starts, np.flatnonzero(np.diff(way)) + 1)
    turned_rad = motion.heading_rad[starts[1:] - 1] - motion.heading_rad[starts[:-1]]
    return np.repeat(way[starts[:-1]] * turned_rad > _TURN_RAD, np.diff(starts))

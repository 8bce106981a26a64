"""One lane for each sample, where lanes overlap."""

import heapq

import numpy as np

from strive_sql.geometry.timeline import Reals, Timeline
from strive_sql.maps.lane_shapes import LaneShapes, Visits
from strive_udf.arrays import Ints

_TURNING_RADPS = 0.15


def choose(
    shapes: LaneShapes, visits: Visits, timeline: Timeline, yaw_rate_radps: Reals, angle_rad: Reals
) -> Ints:
    """Return the visit that counts for each sample, or -1. `angle_rad` is of travel, per visit.

    The lane that holds most of a track's unassigned samples takes them, until none is left.
    A tie goes to a lane that turns as the track does, and then to the best aligned.
    """
    chosen = np.full(len(timeline.t_s), -1)
    if not len(visits.rows):
        return chosen
    tracks = np.searchsorted(timeline.track_starts, visits.rows, side="right")
    keys = tracks * len(shapes.turn) + visits.lanes
    order = np.argsort(keys, kind="stable")
    claims = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    rate_radps, angle_rad = np.nan_to_num(yaw_rate_radps[visits.rows]), np.nan_to_num(angle_rad)

    def rank(index: int) -> tuple[int, bool, float, int]:
        claim = claims[index]
        mean_radps = float(rate_radps[claim].sum()) / len(claim)
        turn = (mean_radps > _TURNING_RADPS) - (mean_radps < -_TURNING_RADPS)
        # Rounded, so that arithmetic noise never decides between lanes that run alike.
        mean_rad = round(float(angle_rad[claim].sum()) / len(claim), 4)
        return -len(claim), turn != shapes.turn[visits.lanes[claim[0]]], mean_rad, index

    # Claims only shrink, so one need not be ranked again until it comes to the top.
    queue = sorted(map(rank, range(len(claims))))
    while queue:
        index = heapq.heappop(queue)[-1]
        claim = claims[index]
        free = claims[index] = claim[chosen[visits.rows[claim]] < 0]
        if len(free) == len(claim):
            chosen[visits.rows[free]] = free
        elif len(free):
            heapq.heappush(queue, rank(index))
    return chosen

"""The same log in another frame, in a mirror, or at twice the rate."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from scenes import wrap
from strive_loaders.road_map import RoadMap

_SIDED_FIELDS = ("y_m", "left_m", "yaw_rad", "yaw_rate_radps")


def moved(log, angle_rad=0.0, dx_m=0.0, dy_m=0.0, later_ns=0):
    """Turn the log about the origin, then shift it in space and time."""
    place_m = (log.fields["x_m"] + 1j * log.fields["y_m"]) * np.exp(1j * angle_rad)
    pose = {"x_m": place_m.real + dx_m, "y_m": place_m.imag + dy_m}
    if "yaw_rad" in log.fields:
        pose["yaw_rad"] = wrap(log.fields["yaw_rad"] + angle_rad)
    return replace(
        log,
        fields=log.fields | pose,
        timestamp_ns=log.timestamp_ns + later_ns,
        map=log.map and log.map.moved(angle_rad, dx_m, dy_m),
    )


def mirrored(log):
    fields = {name: -v if name in _SIDED_FIELDS else v for name, v in log.fields.items()}
    return replace(log, fields=fields, map=log.map and mirrored_map(log.map))


def mirrored_map(road_map):
    flip = np.array([1, -1])
    lanes = tuple(
        replace(
            lane,
            left_m=lane.right_m * flip,
            right_m=lane.left_m * flip,
            left_neighbour=lane.right_neighbour,
            right_neighbour=lane.left_neighbour,
        )
        for lane in road_map.lanes
    )
    areas = road_map.crossings_m, road_map.drivable_areas_m
    return RoadMap(lanes, *(tuple(each * flip for each in kind) for kind in areas))


def interpolated(log):
    """Put a sample halfway between each two of a track that no gap parts."""
    earlier, later, counts = [], [], [0]
    for first, end in pairwise(log.track_starts):
        steps_ns = np.diff(log.timestamp_ns[first:end])
        joined = steps_ns <= 3 * np.median(steps_ns) if len(steps_ns) else []
        halves = np.union1d(2 * np.arange(first, end), 2 * (first + np.flatnonzero(joined)) + 1)
        earlier += (halves // 2).tolist()
        later += ((halves + 1) // 2).tolist()
        counts.append(len(earlier))

    def halfway(name, values):
        step = values[later] - values[earlier]
        return values[earlier] + (wrap(step) if name == "yaw_rad" else step) / 2

    t_ns = log.timestamp_ns
    return replace(
        log,
        track_starts=np.array(counts),
        timestamp_ns=t_ns[earlier] + (t_ns[later] - t_ns[earlier]) // 2,
        fields={name: halfway(name, values) for name, values in log.fields.items()},
        attributes={name: values[earlier] for name, values in log.attributes.items()},
    )

"""Cut simulated traffic into what one car's front camera sees, and say what happened in it.

The events come from SUMO's lane-change records and lane ids alone, never from a rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from sumo_traffic import RATE_HZ, ROAD_M, Traffic

_CLIP_FRAMES = 15 * RATE_HZ
_HALF_CHANGE_FRAMES = 2 * RATE_HZ  # SUMO records the moment when the lane line is crossed.
_RANGE_M = 80
_HALF_VIEW_RAD = np.radians(60)
_LEADER_M = 60
_ROAD_END_M = 200  # Vehicles appear and vanish at the road's ends.
_TRIGGERED_SHARE = 0.5


@dataclass(frozen=True)
class Event:
    event: str  # cut_in, cut_out or lane_change
    category: str
    towards: str  # left or right
    time_s: float
    vehicle: int


@dataclass(frozen=True)
class Clip:
    poses: pl.DataFrame  # The ego and the vehicles in view, with range_m and bearing_rad.
    events: list[Event]


def cut(traffic: Traffic, count: int, rng: np.random.Generator) -> list[Clip]:
    """Return clips, less those that show only part of a lane change, which have no clear truth."""
    drawn = (_clip(traffic, ego, first) for ego, first in _draws(traffic, rng))
    return list(islice(filter(None, drawn), count))


def _draws(traffic: Traffic, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Yield egos and first frames: at random, or near a lane change, as a triggered dashcam is."""
    poses = traffic.poses
    changes = poses.join(traffic.changes, ["frame", "vehicle"], maintain_order="left")
    used = set()
    while len(used) < poses.height // _CLIP_FRAMES // 2:
        source = changes if rng.random() < _TRIGGERED_SHARE else poses
        anchor = source.row(int(rng.integers(source.height)), named=True)
        behind_m = anchor["station_m"] - pl.col("station_m")
        near = _during(poses, anchor["frame"], anchor["frame"]).filter(
            behind_m.is_between(0, _LEADER_M), category="car"
        )
        first = anchor["frame"] - int(rng.integers(_CLIP_FRAMES))
        if near.height:
            ego = int(rng.choice(near["vehicle"]))
            if not any((ego, first // _CLIP_FRAMES + step) in used for step in (-1, 0, 1)):
                used.add((ego, first // _CLIP_FRAMES))
                yield ego, first


def _during(poses: pl.DataFrame, first: int, last: int) -> pl.DataFrame:
    start, end = np.searchsorted(poses["frame"].to_numpy(), (first, last + 1))
    return poses[start:end]


def _clip(traffic: Traffic, ego: int, first: int) -> Clip | None:
    last = first + _CLIP_FRAMES - 1
    poses = _during(traffic.poses, first, last)
    inside = pl.col("station_m").is_between(_ROAD_END_M, ROAD_M - _ROAD_END_M)
    own = poses.filter(inside, vehicle=ego)
    if own.height < _CLIP_FRAMES:
        return None
    start_m, end_m = own["station_m"][0], own["station_m"][-1] + 2 * _RANGE_M
    poses = poses.filter(pl.col("station_m").is_between(start_m, end_m))
    dx_m, dy_m = (pl.col(name) - pl.col(f"{name}_ego") for name in ("x_m", "y_m"))
    turn_rad = pl.arctan2(dy_m, dx_m) - pl.col("yaw_rad_ego")
    is_ego = pl.col("vehicle") == ego
    in_view = (pl.col("range_m") < _RANGE_M) & (pl.col("bearing_rad").abs() < _HALF_VIEW_RAD)
    poses = (
        poses.join(own, "frame", suffix="_ego", maintain_order="left")
        .with_columns(
            category=pl.when(is_ego).then(pl.lit("ego")).otherwise("category"),
            timestamp_s=(pl.col("frame") - first) / RATE_HZ,
            range_m=(dx_m**2 + dy_m**2).sqrt(),
            bearing_rad=pl.arctan2(turn_rad.sin(), turn_rad.cos()),
        )
        .filter(is_ego | in_view)
    )
    events = []
    reach = _HALF_CHANGE_FRAMES
    changes = traffic.changes.filter(pl.col("frame").is_between(first - reach, last + reach))
    frames, vehicles = poses["frame"].to_numpy(), poses["vehicle"].to_numpy()
    for frame, vehicle, from_lane, to_lane in changes.iter_rows():
        seen = np.count_nonzero((np.abs(frames - frame) <= reach) & (vehicles == vehicle))
        if seen > 2 * reach:
            events += _events(poses.filter(frame=frame), vehicle, from_lane, to_lane)
        elif seen > reach // 2:
            return None
    return Clip(poses, events)


def _events(scene: pl.DataFrame, vehicle: int, from_lane: int, to_lane: int) -> list[Event]:
    """Return a lane change, which is also a cut if the vehicle becomes or was the ego's leader."""
    mover = scene.row(by_predicate=pl.col("vehicle") == vehicle, named=True)
    start_m, end_m, lane = mover["station_m_ego"], mover["station_m"], mover["lane_ego"]
    between = scene.filter(pl.col("station_m").is_between(start_m, end_m, "none"), lane=lane)
    names = ["lane_change"]
    if 0 < end_m - start_m < _LEADER_M and between.is_empty():
        names += ["cut_in"] * (to_lane == lane) + ["cut_out"] * (from_lane == lane)
    towards = "left" if to_lane > from_lane else "right"
    time_s = mover["timestamp_s"]
    return [Event(name, mover["category"], towards, time_s, vehicle) for name in names]

"""The track table that a single camera's pipeline would give. The ego's own pose stays exact."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter
from sumo_traffic import RATE_HZ

_DRIFT_S = 1.0  # A depth network makes much the same error in neighbouring frames.
_SWAP_M = 12.0


@dataclass(frozen=True)
class Camera:
    """The defaults are a perfect one."""

    depth_scale: float = 1.0  # Of ranges, and so of sizes and sideways offsets too.
    range_error: float = 0.0  # As a share of the range. Half of its variance drifts slowly.
    bearing_error_rad: float = 0.0
    yaw_error_rad_per_m: float = 0.0
    dropped_share: float = 0.0
    dropped_share_per_m: float = 0.0
    switches_per_s: float = 0.0  # Of each track.


FAULTS = {
    "scale": {"depth_scale": 0.7},
    "noise": {"range_error": 0.04, "bearing_error_rad": 0.004, "yaw_error_rad_per_m": 0.002},
    "drops": {"dropped_share": 0.05, "dropped_share_per_m": 0.0015},
    "switches": {"switches_per_s": 1 / 30},
}


def with_faults(names: list[str]) -> Camera:
    return Camera(**{key: value for name in names for key, value in FAULTS[name].items()})


def observe(poses: pl.DataFrame, camera: Camera, rng: np.random.Generator) -> pl.DataFrame:
    """Return one clip's tracks, and their true vehicles. All cameras draw the same noise."""
    poses = poses.sort("vehicle", "frame")
    is_other = (poses["category"] != "ego").to_numpy()
    true_m = poses["range_m"].to_numpy()
    white, drifting, bearing, yaw = rng.normal(size=(4, poses.height))
    memory = np.exp(-1 / (RATE_HZ * _DRIFT_S))
    drifting = lfilter([np.sqrt(1 - memory**2)], [1, -memory], drifting)
    scale = np.where(is_other, camera.depth_scale, 1)
    range_m = true_m * scale * (1 + camera.range_error * (white + drifting) / np.sqrt(2))
    ray_rad = poses["yaw_rad_ego"] + poses["bearing_rad"] + camera.bearing_error_rad * bearing
    dropped, switched = rng.random((2, poses.height))
    is_dropped = is_other & (dropped < camera.dropped_share + camera.dropped_share_per_m * true_m)
    track_ids = _track_ids(poses, is_other & (switched < camera.switches_per_s / RATE_HZ))
    return poses.select(
        "vehicle",
        "timestamp_s",
        track_id=pl.Series(np.where(is_other, track_ids.astype(str), "ego")),
        category="category",
        x_m=pl.col("x_m_ego") + range_m * ray_rad.cos(),
        y_m=pl.col("y_m_ego") + range_m * ray_rad.sin(),
        yaw_rad=pl.col("yaw_rad") + camera.yaw_error_rad_per_m * true_m * yaw,
        length_m=pl.col("length_m") * scale,
        width_m=pl.col("width_m") * scale,
    ).filter(~is_dropped)


def _track_ids(poses: pl.DataFrame, is_switch: np.ndarray) -> np.ndarray:
    """At a switch, a track trades ids with a neighbour of its class, or else gets a new one."""
    frame, vehicle, category = (poses[name].to_numpy() for name in ("frame", "vehicle", "category"))
    place_m = poses["x_m"].to_numpy() + 1j * poses["y_m"].to_numpy()
    ids = vehicle.copy()
    for row in sorted(np.flatnonzero(is_switch), key=frame.__getitem__):
        rivals = (frame == frame[row]) & (category == category[row]) & (vehicle != vehicle[row])
        apart_m = np.where(rivals, np.abs(place_m - place_m[row]), np.inf)
        rival, later = apart_m.argmin(), frame >= frame[row]
        old_id, new_id = ids[row], ids.max() + 1
        if apart_m[rival] < _SWAP_M:
            new_id = ids[rival]
            ids[later & (vehicle == vehicle[rival])] = old_id
        ids[later & (vehicle == vehicle[row])] = new_id
    return ids

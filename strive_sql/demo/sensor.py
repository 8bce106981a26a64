"""What the ego's tracker reports of the true poses."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from strive_sql.demo.kinematics import RATE_HZ, Floats

FIELDS = ("x_m", "y_m", "yaw_rad", "length_m", "width_m")

_RANGE_M = 150.0
_EGO_NOISE_M, _EGO_NOISE_RAD = 0.02, 0.003
_NOISE_M, _NOISE_PER_M, _NOISE_RAD = 0.08, 0.003, 0.02
_DROPPED_SHARE = 0.02
_FRAME_NS = 1_000_000_000 // RATE_HZ


@njit(cache=True)
def observe(
    poses: Floats,
    tracks: Floats,
    start_ns: int,
    noise: float,
    normal: NDArray[np.float32],
    uniform: NDArray[np.float32],
    track_starts: NDArray[np.int64],
    timestamp_ns: NDArray[np.int64],
    fields: Floats,
) -> None:
    """Fill a log's columns, the last three arguments. The ego is the first track.

    Each row of tracks is (first frame seen, last frame seen, length_m, width_m).
    """
    row = 0
    for track in range(len(tracks)):
        track_starts[track] = row
        for frame in range(int(tracks[track, 0]), int(tracks[track, 1]) + 1):
            x_m, y_m = poses[track, 0, frame], poses[track, 1, frame]
            noise_m, noise_rad = _EGO_NOISE_M, _EGO_NOISE_RAD
            if track > 0:
                dx_m, dy_m = x_m - poses[0, 0, frame], y_m - poses[0, 1, frame]
                range_m = math.sqrt(dx_m * dx_m + dy_m * dy_m)
                # A track starts with a detection, so only later frames can be dropped.
                dropped = uniform[track, frame] < _DROPPED_SHARE * noise
                if range_m > _RANGE_M or (dropped and row > track_starts[track]):
                    continue
                noise_m, noise_rad = _NOISE_M + _NOISE_PER_M * range_m, _NOISE_RAD
            yaw_rad = poses[track, 2, frame] + noise * noise_rad * normal[track, frame, 2]
            timestamp_ns[row] = start_ns + frame * _FRAME_NS
            fields[0, row] = x_m + noise * noise_m * normal[track, frame, 0]
            fields[1, row] = y_m + noise * noise_m * normal[track, frame, 1]
            fields[2, row] = yaw_rad - math.tau * np.floor(yaw_rad * (1 / math.tau) + 0.5)
            fields[3, row], fields[4, row] = tracks[track, 2], tracks[track, 3]
            row += 1
    track_starts[len(tracks)] = row

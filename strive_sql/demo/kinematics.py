"""Compiled kernels that turn paths and moves into poses.

A path is a table with a row per metre of its curved part, and runs straight beyond both ends.
A place on it is a station (metres along it) and an offset (metres to its left).
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RATE_HZ = 10

# What a move changes. Slip is the angle between the body and its direction of travel.
SPEED, OFFSET, SLIP = range(3)
# How a move unfolds.
CUBIC, MINIMUM_JERK, QUICK_START, SLOW_START = range(4)

_X, _Y, _HEADING, _COS, _SIN, _CURVATURE = range(6)


@njit(cache=True)
def lay_path(x_m: float, y_m: float, heading_rad: float, curvature_per_m: Floats) -> Floats:
    """Return the path that starts at this pose and has one curvature for each metre."""
    path = np.empty((len(curvature_per_m) + 1, 6))
    cos, sin = math.cos(heading_rad), math.sin(heading_rad)
    for metre in range(len(path)):
        curvature = curvature_per_m[metre] if metre < len(curvature_per_m) else 0.0
        path[metre, _X], path[metre, _Y], path[metre, _HEADING] = x_m, y_m, heading_rad
        path[metre, _COS], path[metre, _SIN], path[metre, _CURVATURE] = cos, sin, curvature
        chord_cos, chord_sin = _rotate(cos, sin, curvature / 2)
        x_m += chord_cos
        y_m += chord_sin
        heading_rad += curvature
        cos, sin = _rotate(cos, sin, curvature)
    return path


@njit(cache=True)
def _rotate(cos: float, sin: float, small_rad: float) -> tuple[float, float]:
    """Turn a unit vector. A series is several times faster than sin and cos, and enough here."""
    squared = small_rad * small_rad
    by_cos = 1 - squared * (1 / 2 - squared * (1 / 24))
    by_sin = small_rad * (1 - squared * (1 / 6 - squared * (1 / 120)))
    return cos * by_cos - sin * by_sin, sin * by_cos + cos * by_sin


@njit(cache=True)
def _locate(path: Floats, station_m: float) -> tuple[int, float, float]:
    """Return the row at or before a station, and the distance and turn from that row."""
    row = min(max(int(station_m), 0), len(path) - 1)
    beyond_m = station_m - row
    return row, beyond_m, path[row, _CURVATURE] * max(beyond_m, 0.0)


@njit(cache=True)
def pose_on(path: Floats, station_m: float, offset_m: float) -> tuple[float, float, float]:
    """Return x_m, y_m and the path's heading at a place."""
    row, beyond_m, turn_rad = _locate(path, station_m)
    chord_cos, chord_sin = _rotate(path[row, _COS], path[row, _SIN], turn_rad / 2)
    cos, sin = _rotate(path[row, _COS], path[row, _SIN], turn_rad)
    return (
        path[row, _X] + beyond_m * chord_cos - offset_m * sin,
        path[row, _Y] + beyond_m * chord_sin + offset_m * cos,
        path[row, _HEADING] + turn_rad,
    )


@njit(cache=True)
def _progress(profile: int, u: float) -> float:
    """Rise from 0 to 1 as u does, starting and ending at rest."""
    if profile == CUBIC:
        return u * u * (3 - 2 * u)
    if profile == MINIMUM_JERK:
        return u * u * u * (10 - 15 * u + 6 * u * u)
    if profile == QUICK_START:
        return u * u * (6 - 8 * u + 3 * u * u)
    return u * u * u * (4 - 3 * u)


@njit(cache=True)
def gained_m(elapsed_s: float, duration_s: float, change_mps: float) -> float:
    """Return the distance that a cubic change of speed has added, this long after it began."""
    u = min(max(elapsed_s / duration_s, 0.0), 1.0)
    return change_mps * (duration_s * u * u * u * (1 - u / 2) + max(elapsed_s - duration_s, 0.0))


@njit(cache=True)
def _wave(cycles: float) -> float:
    """A cheap stand-in for a sine, as smooth as far as its second derivative."""
    u: float = 2 * (cycles - np.floor(cycles)) - 1
    return u * (1 - u * u) * (7 - 3 * u * u) * 0.4352


@njit(cache=True, error_model="numpy")
def trace(
    path: Floats,
    anchor_frame: int,
    anchor_station_m: float,
    start_offset_m: float,
    start_speed_mps: float,
    direction: float,
    wander_m: float,
    wander_length_m: float,
    wander_phase: float,
    moves: Floats,
    pose: Floats,
) -> None:
    """Fill pose (x_m, y_m and yaw_rad, by frame) for an actor that passes a station at a frame.

    Each row of moves is (what changes, profile, start_s, duration_s, amount).
    """
    frames = pose.shape[1]
    odometer_m, offset_m, yaw_rad = np.empty(frames), np.empty(frames), pose[2]
    for frame in range(frames):
        odometer_m[frame] = start_speed_mps * frame * (1 / RATE_HZ)
        offset_m[frame] = start_offset_m
        yaw_rad[frame] = 0.0 if direction > 0 else math.pi

    for move in range(len(moves)):
        kind, profile = int(moves[move, 0]), int(moves[move, 1])
        start_s, duration_s, amount = moves[move, 2], moves[move, 3], moves[move, 4]
        changed = offset_m if kind == OFFSET else yaw_rad
        for frame in range(frames):
            elapsed_s = frame * (1 / RATE_HZ) - start_s
            if kind == SPEED:
                odometer_m[frame] += gained_m(elapsed_s, duration_s, amount)
            elif elapsed_s > 0:
                changed[frame] += amount * _progress(profile, min(elapsed_s / duration_s, 1.0))

    # Wander follows distance, not time, so that a stopped vehicle stands still.
    cycles_per_m = 1 / wander_length_m
    for frame in range(frames):
        cycles = odometer_m[frame] * cycles_per_m + wander_phase
        offset_m[frame] += wander_m * (_wave(cycles) + 0.4 * _wave(1.7 * cycles))
        odometer_m[frame] = direction * (odometer_m[frame] + 2 * wander_m * _wave(0.7 * cycles))

    for step in (-1, 1):
        station_m, frame, slope = anchor_station_m, anchor_frame, 0.0
        while 0 <= frame < frames:
            x_m, y_m, heading_rad = pose_on(path, station_m, offset_m[frame])
            before, after = max(frame - 1, 0), min(frame + 1, frames - 1)
            run_m = odometer_m[after] - odometer_m[before]
            if abs(run_m) > 0.01:
                slope = (offset_m[after] - offset_m[before]) / run_m
            pose[0, frame], pose[1, frame] = x_m, y_m
            if step > 0 or frame != anchor_frame:
                yaw_rad[frame] += heading_rad + math.atan(slope)

            # The inside of a bend is shorter, so the same speed passes more stations there.
            moved_m = odometer_m[after if step > 0 else before] - odometer_m[frame]
            row, _, turn_rad = _locate(path, station_m + moved_m)
            shortcut_m = offset_m[frame] * (path[row, _HEADING] + turn_rad - heading_rad)
            station_m += moved_m + shortcut_m / (1 - offset_m[frame] * path[row, _CURVATURE])
            frame += step


@njit(cache=True)
def gets_in_the_way(pose: Floats, other: Floats, ahead_m: float, aside_m: float) -> bool:
    """Return whether the other's centre ever enters a box around pose, reaching this far."""
    for frame in range(pose.shape[1]):
        dx_m, dy_m = other[0, frame] - pose[0, frame], other[1, frame] - pose[1, frame]
        if abs(dx_m) < ahead_m + aside_m and abs(dy_m) < ahead_m + aside_m:
            cos, sin = math.cos(pose[2, frame]), math.sin(pose[2, frame])
            if abs(dx_m * cos + dy_m * sin) < ahead_m and abs(dy_m * cos - dx_m * sin) < aside_m:
                return True
    return False

"""How each track moves: velocity, heading, and what follows from them."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from strive_sql.geometry.timeline import Reals, Timeline, median
from strive_udf.arrays import Ints, Mask

SPEED_ERROR_MPS = 0.12
_ACCEL_ERROR_MPS2 = 0.3
_YAW_RATE_ERROR_RADPS = 0.02
_MOVING_MPS = 0.7  # Below this, the direction of travel is mostly noise.
_FASTEST_SPIN_RADPS = 3.0
_SPIKE_RAD = 0.15
_MOST_SPIKE_POINTS = 32  # Keeps the cost of a sample bounded at any rate.
_SPIKE_WINDOW_S = 0.52  # Either side. No usual rate puts a sample on its edge.


@dataclass(frozen=True)
class Motion:
    """Smoothed state in one fixed frame. Heading is not wrapped."""

    x_m: Reals
    y_m: Reals
    vx_mps: Reals
    vy_mps: Reals
    heading_rad: Reals
    yaw_rate_radps: Reals


def wrap(angle_rad: Reals) -> Reals:
    return angle_rad - 2 * np.pi * np.rint(angle_rad / (2 * np.pi))


def unwrap(timeline: Timeline, angle_rad: Reals, may_flip: Mask) -> Reals:
    """Return continuous angles. On tracks that may flip, a sudden half turn is taken out."""
    unwrapped: Reals = _unwrap(angle_rad, timeline.t_s, timeline.track_starts, may_flip)
    return unwrapped


def estimate(timeline: Timeline, x_m: Reals, y_m: Reals, yaw_rad: Reals, wheeled: Mask) -> Motion:
    """Return each track's motion. One with no yaw is taken to face the way that it travels."""
    (x_m, y_m), (vx_mps, vy_mps) = timeline.smooth_vector(x_m, y_m, SPEED_ERROR_MPS)
    course_rad = np.where(
        np.hypot(vx_mps, vy_mps) > _MOVING_MPS, np.arctan2(vy_mps, vx_mps), np.nan
    )
    angle_rad = unwrap(timeline, timeline.prefer(yaw_rad, course_rad), wheeled)
    angle_rad = _despike(angle_rad, timeline.t_s, timeline.run_starts)
    held_rad = _hold(angle_rad, timeline.track_starts)
    # A heading outlasts a stop or a blank yaw, as long as the track is still seen.
    angle_rad = np.where(np.isnan(x_m), angle_rad, held_rad)
    return Motion(x_m, y_m, vx_mps, vy_mps, *timeline.smooth(angle_rad, _YAW_RATE_ERROR_RADPS))


def own_fields(
    timeline: Timeline, motion: Motion, given_speed_mps: Reals, given_yaw_rate_radps: Reals
) -> dict[str, Reals]:
    """Return the fields that describe a track alone."""
    travel_mps = np.hypot(motion.vx_mps, motion.vy_mps)
    speed_mps = timeline.prefer(given_speed_mps, travel_mps)
    yaw_rate_radps = timeline.prefer(given_yaw_rate_radps, motion.yaw_rate_radps)
    moving = np.abs(speed_mps) > _MOVING_MPS
    still = np.where(np.isnan(speed_mps), np.nan, 0.0)
    divisor_mps = np.where(moving, np.abs(speed_mps), 1.0)

    # Positions tell sideways force better than speed times a tracker's noisy yaw rate does.
    _, (ax_mps2, ay_mps2) = timeline.smooth_vector(motion.vx_mps, motion.vy_mps, _ACCEL_ERROR_MPS2)
    across_mps2 = (motion.vx_mps * ay_mps2 - motion.vy_mps * ax_mps2) / divisor_mps
    slip_rad = np.abs(wrap(np.arctan2(motion.vy_mps, motion.vx_mps) - motion.heading_rad))
    slip_rad = np.where(speed_mps < 0, np.pi, slip_rad)
    return {
        "speed_mps": speed_mps,
        "accel_mps2": timeline.smooth(np.abs(speed_mps), _ACCEL_ERROR_MPS2)[1],
        "lateral_accel_mps2": np.where(
            moving, timeline.prefer(across_mps2, speed_mps * yaw_rate_radps), still
        ),
        "yaw_rate_radps": yaw_rate_radps,
        "heading_rad": timeline.prefer(motion.heading_rad, timeline.integrate(yaw_rate_radps)),
        "curvature_per_m": np.where(moving, yaw_rate_radps / divisor_mps, still),
        "slip_rad": np.where(moving, slip_rad, still),
    }


@njit(cache=True, nogil=True)
def _unwrap(angle_rad: Reals, t_s: Reals, track_starts: Ints, may_flip: Mask) -> Reals:
    result = angle_rad.copy()
    for track in range(len(may_flip)):
        previous, flipped_votes = -1, 0
        for i in range(track_starts[track], track_starts[track + 1]):
            if np.isnan(angle_rad[i]):
                continue
            if previous >= 0:
                sudden = (t_s[i] - t_s[previous]) * _FASTEST_SPIN_RADPS < np.pi / 2
                after_stop = previous < i - 1
                period = np.pi if may_flip[track] and (sudden or after_stop) else 2 * np.pi
                result[i] -= period * np.rint((result[i] - result[previous]) / period)
            flipped_votes += 1 if np.cos(result[i] - angle_rad[i]) < 0 else -1
            previous = i
        if flipped_votes > 0:
            for i in range(track_starts[track], track_starts[track + 1]):
                result[i] += np.pi
    return result


@njit(cache=True, nogil=True)
def _despike(angle_rad: Reals, t_s: Reals, run_starts: Ints) -> Reals:
    """In runs that spin impossibly fast, give angles far from the median around them that median.

    A turn of any speed is its own median, so only a leap and its return are taken out.
    """
    result = angle_rad.copy()
    for run in range(len(run_starts) - 1):
        known = run_starts[run] + np.flatnonzero(
            ~np.isnan(angle_rad[run_starts[run] : run_starts[run + 1]])
        )
        x, t, spins = angle_rad[known], t_s[known], False
        for i in range(1, len(x)):
            spins |= abs(x[i] - x[i - 1]) > _FASTEST_SPIN_RADPS * (t[i] - t[i - 1])
        for i in range(len(x) if spins else 0):
            k, most = 0, min(i, len(x) - 1 - i, _MOST_SPIKE_POINTS)
            while k < most and t[i + k + 1] - t[i - k - 1] < 2 * _SPIKE_WINDOW_S:
                k += 1
            usual_rad = median(x[i - k : i + k + 1].copy())
            if abs(x[i] - usual_rad) > _SPIKE_RAD:
                result[known[i]] = usual_rad
    return result


@njit(cache=True, nogil=True)
def _hold(values: Reals, track_starts: Ints) -> Reals:
    """Fill each track's blanks with the value before them, or else with its first."""
    result = values.copy()
    for track in range(len(track_starts) - 1):
        first, end = track_starts[track], track_starts[track + 1]
        for i in range(first + 1, end):
            result[i] = result[i - 1] if np.isnan(result[i]) else result[i]
        for i in range(end - 2, first - 1, -1):
            result[i] = result[i + 1] if np.isnan(result[i]) else result[i]
    return result

"""Clearance and time to contact between two boxes, in the frame of the first.

A size is a half length and a half width. The second box is turned by the angle of (cos, sin).
"""

import numpy as np
from numba import njit

from strive_udf.arrays import Floats

LONGEST_TTC_S = 20.0
Size = tuple[float, float]


@njit(cache=True, nogil=True)
def _corner_gap_m2(
    x_m: float, y_m: float, cos: float, sin: float, moved: Size, fixed: Size
) -> float:
    least_m2 = np.inf
    for along_m in (-moved[0], moved[0]):
        for across_m in (-moved[1], moved[1]):
            dx_m = max(abs(x_m + along_m * cos - across_m * sin) - fixed[0], 0.0)
            dy_m = max(abs(y_m + along_m * sin + across_m * cos) - fixed[1], 0.0)
            least_m2 = min(least_m2, dx_m * dx_m + dy_m * dy_m)
    return least_m2


@njit(cache=True, nogil=True)
def _reach_m(ux: float, uy: float, cos: float, sin: float, first: Size, second: Size) -> float:
    """Return how far apart along an axis the centres may be while the boxes' shadows meet."""
    along, across = abs(ux * cos + uy * sin), abs(uy * cos - ux * sin)
    return first[0] * abs(ux) + first[1] * abs(uy) + second[0] * along + second[1] * across


@njit(cache=True, nogil=True)
def touch(x_m: float, y_m: float, cos: float, sin: float, first: Size, second: Size) -> bool:
    for ux, uy in ((1.0, 0.0), (0.0, 1.0), (cos, sin), (-sin, cos)):
        if abs(x_m * ux + y_m * uy) > _reach_m(ux, uy, cos, sin, first, second):
            return False
    return True


@njit(cache=True, nogil=True)
def gap(x_m: float, y_m: float, cos: float, sin: float, first: Size, second: Size) -> float:
    if touch(x_m, y_m, cos, sin, first, second):
        return 0.0
    back_x_m, back_y_m = -x_m * cos - y_m * sin, x_m * sin - y_m * cos
    one_m2 = _corner_gap_m2(x_m, y_m, cos, sin, second, first)
    return float(np.sqrt(min(one_m2, _corner_gap_m2(back_x_m, back_y_m, cos, -sin, first, second))))


@njit(cache=True, nogil=True, error_model="numpy")
def _gaps_and_ttcs(rows: Floats) -> tuple[Floats, Floats]:
    gap_m, ttc_s = np.full(rows.shape[1], np.nan), np.full(rows.shape[1], np.nan)
    for i in range(rows.shape[1]):
        x_m, y_m, cos, sin, vx_mps, vy_mps = (
            rows[0, i],
            rows[1, i],
            rows[2, i],
            rows[3, i],
            rows[4, i],
            rows[5, i],
        )
        first, second = (rows[6, i], rows[7, i]), (rows[8, i], rows[9, i])
        if np.isnan(x_m + y_m):
            continue
        gap_m[i] = gap(x_m, y_m, cos, sin, first, second)
        if np.isnan(vx_mps + vy_mps):
            continue
        enter_s, leave_s = 0.0, LONGEST_TTC_S
        for ux, uy in ((1.0, 0.0), (0.0, 1.0), (cos, sin), (-sin, cos)):
            reach_m = _reach_m(ux, uy, cos, sin, first, second)
            apart_m, rate_mps = x_m * ux + y_m * uy, vx_mps * ux + vy_mps * uy
            if rate_mps != 0:
                one_s, other_s = (-reach_m - apart_m) / rate_mps, (reach_m - apart_m) / rate_mps
                enter_s = max(enter_s, min(one_s, other_s))
                leave_s = min(leave_s, max(one_s, other_s))
            elif abs(apart_m) > reach_m:
                leave_s = -1.0
        ttc_s[i] = enter_s if enter_s <= leave_s else LONGEST_TTC_S
    return gap_m, ttc_s


def gap_and_ttc(
    x_m: Floats,
    y_m: Floats,
    angle_rad: Floats,
    vx_mps: Floats,
    vy_mps: Floats,
    length_m: Floats,
    width_m: Floats,
    first_length_m: Floats | float,
    first_width_m: Floats | float,
) -> tuple[Floats, Floats]:
    """Return the gap, and the time until the boxes overlap on all four of their axes."""
    halves_m = (size_m / 2 for size_m in (first_length_m, first_width_m, length_m, width_m))
    columns = x_m, y_m, np.cos(angle_rad), np.sin(angle_rad), vx_mps, vy_mps, *halves_m
    result: tuple[Floats, Floats] = _gaps_and_ttcs(
        np.array(np.broadcast_arrays(*columns), np.float64)
    )
    return result


def headway(gap_m: Floats, follower_mps: Floats) -> Floats:
    return np.minimum(gap_m / np.maximum(np.abs(follower_mps), 0.01), LONGEST_TTC_S)


def closing_speed(x_m: Floats, y_m: Floats, vx_mps: Floats, vy_mps: Floats) -> Floats:
    speed_mps: Floats = -(x_m * vx_mps + y_m * vy_mps) / np.maximum(np.hypot(x_m, y_m), 0.01)
    return speed_mps

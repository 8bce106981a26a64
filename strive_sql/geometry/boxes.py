"""Clearance and time to contact between boxes, in the frame of the first."""

import numpy as np
from numba import njit

from strive_sql.geometry.timeline import Reals

LONGEST_TTC_S = 20.0


@njit(cache=True, nogil=True)
def _corner_gap_m(
    x_m: float,
    y_m: float,
    cos: float,
    sin: float,
    moved: tuple[float, float],
    fixed: tuple[float, float],
) -> float:
    """Return the least distance from a moved box's corners to a box at the origin."""
    least_m2 = np.inf
    for along_m in (-moved[0], moved[0]):
        for across_m in (-moved[1], moved[1]):
            dx_m = max(abs(x_m + along_m * cos - across_m * sin) - fixed[0], 0.0)
            dy_m = max(abs(y_m + along_m * sin + across_m * cos) - fixed[1], 0.0)
            least_m2 = min(least_m2, dx_m * dx_m + dy_m * dy_m)
    return float(np.sqrt(least_m2))


@njit(cache=True, nogil=True, error_model="numpy")
def gap_and_ttc(
    x_m: Reals,
    y_m: Reals,
    angle_rad: Reals,
    vx_mps: Reals,
    vy_mps: Reals,
    length_m: Reals,
    width_m: Reals,
    first_length_m: float,
    first_width_m: float,
) -> tuple[Reals, Reals]:
    """Return the gap, and the time until the boxes overlap on all four of their axes."""
    gap_m, ttc_s = np.full(len(x_m), np.nan), np.full(len(x_m), np.nan)
    first = (first_length_m / 2, first_width_m / 2)
    for i in range(len(x_m)):
        x, y, second = x_m[i], y_m[i], (length_m[i] / 2, width_m[i] / 2)
        if np.isnan(x + y):
            continue
        cos, sin = np.cos(angle_rad[i]), np.sin(angle_rad[i])
        touching, enter_s, leave_s = True, 0.0, LONGEST_TTC_S
        for ux, uy in ((1.0, 0.0), (0.0, 1.0), (cos, sin), (-sin, cos)):
            reach_m = first[0] * abs(ux) + first[1] * abs(uy)
            reach_m += second[0] * abs(ux * cos + uy * sin) + second[1] * abs(uy * cos - ux * sin)
            apart_m, rate_mps = x * ux + y * uy, vx_mps[i] * ux + vy_mps[i] * uy
            touching = touching and abs(apart_m) <= reach_m
            if rate_mps != 0:
                one_s, other_s = (-reach_m - apart_m) / rate_mps, (reach_m - apart_m) / rate_mps
                enter_s = max(enter_s, min(one_s, other_s))
                leave_s = min(leave_s, max(one_s, other_s))
            elif abs(apart_m) > reach_m:
                leave_s = -1.0
        gap_m[i] = 0.0
        if not touching:
            gap_m[i] = min(
                _corner_gap_m(x, y, cos, sin, second, first),
                _corner_gap_m(-x * cos - y * sin, x * sin - y * cos, cos, -sin, first, second),
            )
        if not np.isnan(vx_mps[i] + vy_mps[i]):
            ttc_s[i] = enter_s if enter_s <= leave_s else LONGEST_TTC_S
    return gap_m, ttc_s

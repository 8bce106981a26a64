"""When each track was seen, and calculus on values sampled at those times."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from strive_udf.arrays import Ints

Reals = NDArray[np.float64]
Vector = tuple[Reals, Reals]

# Closer samples count as one: they may share their noise, and results must not depend on the rate.
FINEST_STEP_S = 0.1
_GAP_INTERVALS = 3
_SHORTEST_HALF_WIDTH_S = 0.5
_LONGEST_HALF_WIDTH_S = 2.0
_NOISE_POINTS = 30
_SHORTEST_RUN_S = 0.35  # Too short to tell motion from noise.
# The smallest jump, in metres and in standard deviations of the noise.
_JUMP = (0.3, 10.0)
_LANE_JUMP = (1.3, 6.0)
_JUMP_ACCEL_MPS2 = 30.0  # No road user can leave its neighbouring steps this fast.
_MAX_POINTS_A_SIDE = 32  # Keeps the cost of a sample bounded at any rate.


@dataclass(frozen=True)
class Timeline:
    t_s: Reals
    track_starts: Ints
    run_starts: Ints  # A run ends with its track, or at a gap.

    @classmethod
    def of(cls, t_ns: Ints, track_starts: Ints) -> "Timeline":
        return cls(t_ns / 1e9, track_starts, _run_starts(t_ns, track_starts))

    def split_at_jumps(self, x_m: Reals, y_m: Reals, across_sight_m: Reals) -> "Timeline":
        """Also end runs where a position jumps, as on relocalisation or an identity switch."""
        parts_m = _turned(x_m, y_m, -self._noise_axis_rad(x_m, y_m))
        sizes = (_jump_sizes(part_m, self.t_s, self.run_starts, *_JUMP) for part_m in parts_m)
        jumps = np.union1d(np.flatnonzero(np.hypot(*sizes) > 1), self._lane_jumps(across_sight_m))
        return replace(self, run_starts=np.union1d(self.run_starts, jumps)) if len(jumps) else self

    def _lane_jumps(self, across_m: Reals) -> Ints:
        """Return jumps into the next lane, which a camera's noise in range would hide.

        They may be close to the noise, so the samples further out must show the jump too.
        """
        at = np.flatnonzero(_jump_sizes(across_m, self.t_s, self.run_starts, *_LANE_JUMP) > 1)
        run = np.searchsorted(self.run_starts, at, side="right")
        around = at + np.array([[-6], [-2], [1], [5]])
        around = np.clip(around, self.run_starts[run - 1], self.run_starts[run] - 1)
        steps_m, steps_s = (np.diff(values[around], axis=0) for values in (across_m, self.t_s))
        pace_mps = (steps_m[0] + steps_m[2]) / (steps_s[0] + steps_s[2])
        lasting: Ints = at[np.abs(steps_m[1] - pace_mps * steps_s[1]) > _LANE_JUMP[0]]
        return lasting

    def rows(self, track: int) -> slice:
        return slice(self.track_starts[track], self.track_starts[track + 1])

    def spread(self, per_track: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_track, self.track_starts[1:] - self.track_starts[:-1])

    def prefer(self, given: Reals, derived: Reals) -> Reals:
        """Return the given values on tracks that have any, and the derived ones on the rest."""
        has_any = np.logical_or.reduceat(~np.isnan(given), self.track_starts[:-1])
        return np.where(self.spread(has_any), given, derived)

    def smooth(self, values: Reals, slope_error: float) -> tuple[Reals, Reals]:
        """Return the values without noise, and their rate of change per second.

        Noisy runs get wider windows, to bring the rate's standard error down to slope_error.
        """
        fitted: tuple[Reals, Reals] = _smooth(values, self.t_s, self.run_starts, slope_error)
        return fitted

    def smooth_vector(self, x: Reals, y: Reals, slope_error: float) -> tuple[Vector, Vector]:
        """Smooth along and across each track's noisiest direction, which is so in any frame."""
        axis_rad = self._noise_axis_rad(x, y)
        along, across = (self.smooth(part, slope_error) for part in _turned(x, y, -axis_rad))
        return _turned(along[0], across[0], axis_rad), _turned(along[1], across[1], axis_rad)

    def _noise_axis_rad(self, x: Reals, y: Reals) -> Reals:
        return self.spread(_noise_axes_rad(x, y, self.t_s, self.track_starts))

    def integrate(self, rate: Reals) -> Reals:
        """Return the integral along each track, which starts at 0; unknown where the rate is."""
        integral: Reals = _integrate(rate, self.t_s, self.track_starts)
        return integral


def _turned(x: Reals, y: Reals, angle_rad: Reals) -> Vector:
    """Rotate vectors. With no angle, a track that has only one coordinate keeps it."""
    cos, sin, turns = np.cos(angle_rad), np.sin(angle_rad), angle_rad != 0
    return np.where(turns, x * cos - y * sin, x), np.where(turns, x * sin + y * cos, y)


@njit(cache=True, nogil=True)
def _noise_axes_rad(x: Reals, y: Reals, t_s: Reals, track_starts: Ints) -> Reals:
    """Return the line along which each track's velocity changes most from step to step."""
    axes_rad = np.empty(len(track_starts) - 1)
    for track in range(len(axes_rad)):
        cos = sin = 0.0  # Of twice the angle, so that opposite changes add up.
        for i in range(track_starts[track] + 1, track_starts[track + 1] - 1):
            before_s, after_s = t_s[i] - t_s[i - 1], t_s[i + 1] - t_s[i]
            dx = (x[i + 1] - x[i]) * before_s - (x[i] - x[i - 1]) * after_s
            dy = (y[i + 1] - y[i]) * before_s - (y[i] - y[i - 1]) * after_s
            weight = np.sqrt(dx * dx + dy * dy) * before_s * after_s
            if weight > 0:
                cos += (dx * dx - dy * dy) / weight
                sin += 2 * dx * dy / weight
        axes_rad[track] = np.arctan2(sin, cos) / 2
    return axes_rad


@njit(cache=True, nogil=True)
def median(values: Reals) -> float:
    """Return the upper median, and reorder the values. Compiles far faster than np.median."""
    middle, low, high = len(values) // 2, 0, len(values) - 1
    while low < high:
        pivot, i, j = values[middle], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = (i if j < middle else low), (j if middle < i else high)
    return float(values[middle])


@njit(cache=True, nogil=True)
def _run_starts(t_ns: Ints, track_starts: Ints) -> Ints:
    starts = np.empty(len(t_ns) + 1, np.int64)
    scratch = np.empty(len(t_ns))
    count = 0
    for track in range(len(track_starts) - 1):
        first, end = track_starts[track], track_starts[track + 1]
        starts[count] = first
        count += 1
        if end - first < 2:
            continue
        for i in range(first + 1, end):
            scratch[i] = t_ns[i - 1] - t_ns[i]  # Negated, for the lower median.
        longest_ns = -_GAP_INTERVALS * median(scratch[first + 1 : end])
        for i in range(first + 1, end):
            if t_ns[i] - t_ns[i - 1] > longest_ns:
                starts[count] = i
                count += 1
    starts[count] = len(t_ns)
    return starts[: count + 1].copy()


@njit(cache=True, nogil=True)
def _noise(values: Reals, t_s: Reals) -> tuple[Reals, int]:
    """Return the standard deviation of noise, and how many samples count as one.

    It is how far samples sit off their neighbours, piece by piece: it grows with a track's range.
    """
    skip = max(int(FINEST_STEP_S * (len(t_s) - 1) / (t_s[-1] - t_s[0]) + 0.25), 1)
    x, t = values[::skip], t_s[::skip]
    noise, offsets = np.zeros(len(values)), np.empty(len(x))
    pieces = max(1, len(x) // _NOISE_POINTS)
    for piece in range(pieces):
        first, end, count = piece * len(x) // pieces, (piece + 1) * len(x) // pieces, 0
        for i in range(max(first, 1), min(end, len(x) - 1)):
            share = (t[i] - t[i - 1]) / (t[i + 1] - t[i - 1])
            offsets[count] = abs(x[i] - x[i - 1] - share * (x[i + 1] - x[i - 1]))
            count += not np.isnan(offsets[count])
        if count > 2:
            noise[first * skip : end * skip] = 1.21 * median(offsets[:count])
    return noise, skip


@njit(cache=True, nogil=True)
def _jump_sizes(
    values_m: Reals, t_s: Reals, run_starts: Ints, smallest_m: float, deviations: float
) -> Reals:
    """Return how far each step is from the median pace of the five around it; 1 is a jump."""
    sizes = np.zeros(len(values_m))
    paces_mps = np.empty(5)
    for run in range(len(run_starts) - 1):
        rows = slice(run_starts[run], run_starts[run + 1])
        x, t, size = values_m[rows], t_s[rows], sizes[rows]
        if len(x) < 6:
            continue
        noise_m, skip = _noise(x, t)
        piece = _NOISE_POINTS * skip
        for i in range(skip, len(x) if len(x) > 5 * skip else 0, skip):
            first = min(max(i // skip - 3, 0), (len(x) - 1) // skip - 5) * skip
            for j in range(5):
                a, b = first + j * skip, first + (j + 1) * skip
                paces_mps[j] = (x[b] - x[a]) / (t[b] - t[a])
            if np.isnan(paces_mps.sum()):
                continue
            pace_mps, dt_s = median(paces_mps), t[i] - t[i - skip]
            # One piece's estimate of the noise may be low by chance.
            before, after = max(i - piece, 0), min(i + piece, len(x) - 1)
            usual_m = max(noise_m[i], (noise_m[before] + noise_m[after]) / 2)
            least_m = max(smallest_m, deviations * usual_m, _JUMP_ACCEL_MPS2 * dt_s**2)
            largest_m = 1e-9
            for j in range(i - skip + 1, i + 1):
                size[j] = abs(x[j] - x[j - 1] - pace_mps * (t[j] - t[j - 1]))
                largest_m = max(largest_m, size[j])
            # Of the steps that count as one, those that made the jump get its size.
            for j in range(i - skip + 1, i + 1):
                size[j] *= abs(x[i] - x[i - skip] - pace_mps * dt_s) / least_m / largest_m
    return sizes


@njit(cache=True, nogil=True, error_model="numpy")
def _smooth(values: Reals, t_s: Reals, run_starts: Ints, slope_error: float) -> tuple[Reals, Reals]:
    """Fit a line around each known sample, with Epanechnikov weights."""
    levels, slopes = values.copy(), np.full(len(values), np.nan)
    known, known_x, known_t = np.empty(len(values), np.int64), values.copy(), t_s.copy()
    for run in range(len(run_starts) - 1):
        count = 0
        for i in range(run_starts[run], run_starts[run + 1]):
            if not np.isnan(values[i]):
                known[count], known_x[count], known_t[count] = i, values[i], t_s[i]
                count += 1
        if count < 2 or known_t[count - 1] - known_t[0] < _SHORTEST_RUN_S:
            continue
        x, t = known_x[:count], known_t[:count]
        noise, skip = _noise(x, t)
        interval_s = skip * (t[-1] - t[0]) / (count - 1)
        first = last = 0
        wanted_s = 0.0
        for i in range(count):
            if i == 0 or noise[i] != noise[i - 1]:
                wanted_s = (2.14 * interval_s * (noise[i] / slope_error) ** 2) ** (1 / 3)
            # Near an end the window has one side, which must then reach further.
            half_s = max(wanted_s, 2.4 * wanted_s - 1.4 * min(t[i] - t[0], t[-1] - t[i]))
            half_s = min(max(half_s, _SHORTEST_HALF_WIDTH_S), _LONGEST_HALF_WIDTH_S)
            while first > 0 and t[first - 1] > t[i] - half_s:
                first -= 1
            while t[first] <= t[i] - half_s:
                first += 1
            while last + 1 < count and t[last + 1] < t[i] + half_s:
                last += 1
            while t[last] >= t[i] + half_s:
                last -= 1
            low, high = max(min(first, i - 1), 0), min(max(last, i + 1), count - 1)
            reach_s = max(half_s, 1.05 * max(t[i] - t[low], t[high] - t[i]))
            stride = 1 + (high - low) // (2 * _MAX_POINTS_A_SIDE)
            curve = 1 / reach_s**2
            w = wt = wtt = wx = wtx = 0.0
            for j in range(low, high + 1, stride):
                dt, dx = t[j] - t[i], x[j] - x[i]
                weight = 1 - curve * dt * dt
                w += weight
                wt += weight * dt
                wtt += weight * dt * dt
                wx += weight * dx
                wtx += weight * dt * dx
            slope = (w * wtx - wt * wx) / (w * wtt - wt * wt)
            # A glimpse of a noisy track says nothing of its speed. Sparse ones only look noisy.
            unsure = noise[i] ** 2 * skip > (6 * slope_error) ** 2 * (wtt - wt * wt / w) * stride
            slopes[known[i]] = np.nan if unsure and interval_s < _SHORTEST_HALF_WIDTH_S else slope
            if noise[i] > slope_error / 8:  # Fitting would only round the corners of a clean run.
                levels[known[i]] += (wx - slope * wt) / w
    return levels, slopes


@njit(cache=True, nogil=True)
def _integrate(rate: Reals, t_s: Reals, track_starts: Ints) -> Reals:
    integral = np.full(len(rate), np.nan)
    for track in range(len(track_starts) - 1):
        total, previous = 0.0, -1
        for i in range(track_starts[track], track_starts[track + 1]):
            if not np.isnan(rate[i]):
                if previous >= 0:
                    total += (rate[i] + rate[previous]) / 2 * (t_s[i] - t_s[previous])
                integral[i], previous = total, i
    return integral

"""Slow, obvious versions of the kernels. They share no code with the package.

A run is a list of (time, value). A signal is 0 for no, NaN for unknown and infinite for yes.
"""

import operator
from itertools import groupby, pairwise
from math import cos, hypot, inf, isnan, nan, sin
from statistics import fmean, median_low

import numpy as np

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def run_starts(times):
    """Return the first index, and those that follow over 3 times the median interval."""
    steps = [later - earlier for earlier, later in pairwise(times)]
    return [0, *(i for i, step in enumerate(steps, 1) if step > 3 * median_low(steps))]


def change(run, window, direction):
    size = {"any": abs, "up": operator.pos, "down": operator.neg}[direction]
    return [
        largest(size(value - earlier) for then, earlier in run if 0 <= now - then <= window)
        for now, value in run
    ]


def change_span(run, end, window, direction):
    """Return the indexes at which the largest change up to one is 3% and 97% done.

    It starts later if it falls back while under 10% done.
    """
    size = {"any": abs, "up": operator.pos, "down": operator.neg}[direction]
    now, value = run[end]
    earlier = [i for i, (t, v) in enumerate(run) if 0 <= now - t <= window and not isnan(v)]
    start = max(earlier, key=lambda i: (size(value - run[i][1]), i))
    done = {i: (run[i][1] - run[start][1]) / (value - run[start][1]) for i in range(start, end + 1)}
    last = min(i for i, share in done.items() if share >= 0.97)
    idle = (i for i in range(start, last) if done[i] <= 0.03 or done[i - 1] > done[i] <= 0.1)
    return max(idle), last


def ever(run, before, after):
    nearby = ([v for t, v in run if now - before <= t <= now + after] for now, _ in run)
    return [crisp(largest(values)) for values in nearby]


def windowed(run, statistic, before, after):
    """Join the samples with straight lines, up to the blanks, and measure each one's window."""
    result = [nan] * len(run)
    for known in stretches([not isnan(value) for _, value in run]):
        times, values = zip(*(run[i] for i in known), strict=True)
        for i, now in zip(known, times, strict=True):
            start, end = max(now - before, times[0]), min(now + after, times[-1])
            at = [start, *(t for t in times if start < t < end), end]
            line = np.interp(at, times, values)
            total = np.trapezoid(line, at)
            result[i] = {
                "mean": total / (end - start) if end > start else line[0],
                "total": total,
                "net": line[-1] - line[0],
                "highest": max(line),
                "lowest": min(line),
                "range": max(line) - min(line),
            }[statistic]
    return result


def stretches(values):
    """Return the indexes of each unbroken stretch of values above 0."""
    groups = groupby(range(len(values)), lambda i: values[i] > 0)
    return [list(indexes) for holds, indexes in groups if holds]


def lasting(run, minimum, scale):
    times, values = [t for t, _ in run], [value for _, value in run]
    edges = [times[0], *((a + b) / 2 for a, b in pairwise(times)), times[-1]]
    result = list(values)
    for stretch in stretches(values):
        length = edges[stretch[-1] + 1] - edges[stretch[0]]
        mean = fmean(min(values[i], 1) for i in stretch)
        for i in stretch:
            result[i] = mean * length / scale if length >= minimum else 0
    return result


def separate_peaks(values):
    """Return the peaks that a fall to under half parts from every stronger or earlier equal one."""

    def parted(i, j):
        return any(value < values[i] / 2 for value in values[min(i, j) : max(i, j)])

    return [
        i
        for i, value in enumerate(values)
        if value > 0
        and all(parted(i, j) for j, v in enumerate(values) if v > value or (v == value and j < i))
    ]


def nearest(runs, now):
    """Return the time nearest to now, the earlier of two, or None if no run covers it."""
    covering = [t for run in runs if run[0] <= now <= run[-1] for t in run]
    return min(covering, key=lambda t: abs(t - now), default=None)


def largest(values):
    return max((value for value in values if not isnan(value)), default=nan)


def crisp(value):
    return nan if isnan(value) else inf if value > 0 else 0


def all_of(values):
    return 0 if 0 in values else nan if any(map(isnan, values)) else min(values)


def any_of(values):
    return largest(values) if largest(values) > 0 else nan if any(map(isnan, values)) else 0


def negated(value):
    return nan if isnan(value) else crisp(value == 0)


def first_known(values):
    return next((value for value in values if not isnan(value)), nan)


def compare(value, comparison, threshold):
    return nan if isnan(value) else crisp(COMPARISONS[comparison](value, threshold))


def average(values, weights):
    terms = [(value, weight) for value, weight in zip(values, weights, strict=True) if weight]
    if all(isnan(value) for value, _ in terms):
        return nan
    if all(value >= 1 for value, _ in terms):
        return sum((1 if v == inf else v) * weight for v, weight in terms) / sum(weights)
    return sum(score(value) * weight for value, weight in terms) / sum(weights)


def score(strength):
    return min(strength, 1) if strength > 0 else 0


def local_line(times, values, at, half_width):
    """Return the level and slope of the Epanechnikov-weighted line around one time."""
    inside = (abs(times - at) < half_width) & ~np.isnan(values)
    offsets = times[inside] - at
    reach = max(half_width, 1.05 * abs(offsets).max())  # So that the outermost sample counts.
    slope, level = np.polyfit(offsets, values[inside], 1, w=np.sqrt(1 - (offsets / reach) ** 2))
    return level, slope


def corners(x, y, angle, length, width):
    """Return a box's corners, anticlockwise."""
    return [
        (
            x + (i * length * cos(angle) - j * width * sin(angle)) / 2,
            y + (i * length * sin(angle) + j * width * cos(angle)) / 2,
        )
        for i, j in ((1, 1), (-1, 1), (-1, -1), (1, -1))
    ]


def _edges(polygon):
    return list(pairwise([*polygon, polygon[0]]))


def _side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _to_segment(point, a, b):
    dx, dy = b[0] - a[0], b[1] - a[1]
    share = min(max(((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx**2 + dy**2), 0), 1)
    return hypot(a[0] + share * dx - point[0], a[1] + share * dy - point[1])


def polygon_gap(one, other):
    pairs = (one, other), (other, one)
    inside = any(all(_side(a, b, p[0]) >= 0 for a, b in _edges(q)) for p, q in pairs)
    crossing = any(
        _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0
        for a, b in _edges(one)
        for c, d in _edges(other)
    )
    if inside or crossing:
        return 0.0
    return min(_to_segment(point, a, b) for p, q in pairs for point in p for a, b in _edges(q))


def time_to_touch(fixed, moving, vx, vy, longest):
    """Step on by the time in which the gap could close, which never skips a contact."""
    t = 0.0
    while t < longest:
        gap = polygon_gap(fixed, [(x + vx * t, y + vy * t) for x, y in moving])
        if gap < 1e-6:
            return t
        t += gap / hypot(vx, vy) if vx or vy else inf
    return longest

"""Slow, obvious versions of the kernels and operators. They share no code with the package.

A run is a list of (time, value). A signal is 0 for no, NaN for unknown and infinite for yes.
"""

import operator
from itertools import groupby, pairwise
from math import ceil, cos, hypot, inf, isnan, nan, sin
from statistics import fmean, median_low

import numpy as np

_COMPARISONS = {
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


def ever(run, before, after):
    nearby = ([v for t, v in run if now - before <= t <= now + after] for now, _ in run)
    return [crisp(largest(values)) for values in nearby]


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


def average(values, weights):
    terms = [(value, weight) for value, weight in zip(values, weights, strict=True) if weight]
    if all(isnan(value) for value, _ in terms):
        return nan
    if all(value >= 1 for value, _ in terms):
        return sum((1 if v == inf else v) * weight for v, weight in terms) / sum(weights)
    return sum(score(value) * weight for value, weight in terms) / sum(weights)


def score(strength):
    return min(strength, 1) if strength > 0 else 0


class Scene:
    """Evaluates a rule's JSON on one log. A signal is a dict by track id and time in seconds."""

    def __init__(self, tracks):
        self.tracks = {track.id: track for track in tracks}
        self.samples = [(track.id, t) for track in tracks for t in track.t_s.tolist()]
        self.runs = [
            (track.id, run.tolist())
            for track in tracks
            for run in np.split(track.t_s, run_starts(track.t_s.tolist())[1:])
        ]
        times = [t for _, t in self.samples]
        first, duration = min(times), max(times) - min(times)
        count = max(ceil(duration / 30), 1)
        # A sample on a boundary belongs to the earlier clip.
        self.clip = {t: max(ceil((t - first) * count / (duration or 1)) - 1, 0) for t in times}

    def signal(self, rule):
        return getattr(self, f"_{rule['op']}")(**{k: v for k, v in rule.items() if k != "op"})

    def peaks(self, signal):
        """Return the largest value by track id and clip."""
        found = {}
        for (track_id, t), value in signal.items():
            key = track_id, self.clip[t]
            found[key] = largest([found.get(key, nan), value])
        return found

    def flat_scores(self, op, subject, gates, scores, weights, binding, aggregate):
        """Return the flat rule's score by track id and clip."""
        selected = self._pointwise(lambda values: inf if values[0] > 0 else 0, [subject])
        members = [key for key, value in self.peaks(selected).items() if value > 0]

        def best(rule):
            values = self.signal(rule)
            return self.peaks({key: all_of([selected[key], values[key]]) for key in values})

        result = dict.fromkeys(self.peaks(selected), 0)
        if binding == "track":
            peaks = self.peaks(self._rule(subject, gates, scores, weights))
            result |= {key: score(peaks[key]) for key in members}
        else:
            gate_peaks, score_peaks = list(map(best, gates)), list(map(best, scores))
            for key in members:
                peers = [other for other in members if other[1] == key[1]]
                if all(any(peaks[peer] > 0 for peer in peers) for peaks in gate_peaks):
                    terms = [peaks[key] for peaks in score_peaks]
                    result[key] = score(average(terms, weights)) if terms else 1
        if aggregate == "consensus":
            for clip in {clip for _, clip in members}:
                own = {key: result[key] for key in members if key[1] == clip}
                if top := max(own.values()):
                    agreed = (top + fmean(own.values())) / 2
                    result |= {key: value / top * agreed for key, value in own.items()}
        return result

    def _column(self, name, blank=nan):
        return {
            (track.id, t): track.columns[name][i] if name in track.columns else blank
            for track in self.tracks.values()
            for i, t in enumerate(track.t_s.tolist())
        }

    def _field(self, name):
        if name.startswith("abs("):
            return {key: abs(value) for key, value in self._field(name[4:-1]).items()}
        return {key: float(value) for key, value in self._column(name).items()}

    def _by_run(self, kernel, signal, *arguments):
        return {
            (track_id, t): value
            for track_id, run in self.runs
            for t, value in zip(
                run, kernel([(t, signal[track_id, t]) for t in run], *arguments), strict=True
            )
        }

    def _pointwise(self, merge, rules):
        signals = [self.signal(rule) for rule in rules]
        return {key: merge([signal[key] for signal in signals]) for key in self.samples}

    def _objects(self, classes):
        if "any" in classes:
            return dict.fromkeys(self.samples, inf)
        return {key: crisp(self.tracks[key[0]].category in classes) for key in self.samples}

    def _closest(self, subject):
        selected, distance = self.signal(subject), self._field("distance_m")
        seen = [key for key in self.samples if selected[key] > 0 and not isnan(distance[key])]
        winner = {}
        for track_id, t in sorted(seen, key=distance.get):
            winner.setdefault(self.clip[t], track_id)
        return {k: v if winner.get(self.clip[k[1]]) == k[0] else 0 for k, v in selected.items()}

    def _gate(self, field, comparison, value):
        holds = _COMPARISONS[comparison]
        return {
            k: nan if isnan(v) else crisp(holds(v, value)) for k, v in self._field(field).items()
        }

    def _attribute(self, name, value):
        texts = self._column(name, None)
        return {key: nan if text is None else crisp(text == value) for key, text in texts.items()}

    def _change(self, field, window_s, scale, direction, minimum):
        sizes = self._by_run(change, self._field(field), window_s, direction)
        return {key: 0 if size < minimum else size / scale for key, size in sizes.items()}

    def _level(self, field, zero, one):
        shares = {key: (value - zero) / (one - zero) for key, value in self._field(field).items()}
        return {key: 0 if share < 0 else share for key, share in shares.items()}

    def _all_of(self, signals):
        return self._pointwise(all_of, signals)

    def _any_of(self, signals):
        return self._pointwise(any_of, signals)

    def _none_of(self, signals):
        return {k: nan if isnan(v) else crisp(v == 0) for k, v in self._any_of(signals).items()}

    def _unless(self, signal):
        return {key: 0 if value > 0 else inf for key, value in self.signal(signal).items()}

    def _ever(self, signal, before_s, after_s):
        return self._by_run(ever, self.signal(signal), before_s, after_s)

    def _lasting(self, signal, scale_s, minimum_s):
        return self._by_run(lasting, self.signal(signal), minimum_s, scale_s)

    def _while_ego(self, signal):
        values = self.signal(signal)
        runs = [run for track_id, run in self.runs if track_id == "ego"]
        return {key: values.get(("ego", nearest(runs, key[1])), nan) for key in self.samples}

    def _rule(self, subject, gates, scores, weights):
        parts = [self._pointwise(lambda values: inf if values[0] > 0 else 0, [subject])]
        if len(scores) == 1:
            parts.append(self.signal(scores[0]))
        elif scores:
            parts.append(self._pointwise(lambda values: average(values, weights), scores))
        if gates:
            parts.append(self._by_run(ever, self._all_of(gates), _longest_window(scores), 0))
        return {key: all_of([part[key] for part in parts]) for key in self.samples}


def _longest_window(part):
    if isinstance(part, dict):
        return max(part.get("window_s", 0), _longest_window(list(part.values())))
    return max(map(_longest_window, part), default=0) if isinstance(part, list) else 0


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

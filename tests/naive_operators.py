"""Slow, obvious versions of the basic and temporal operators, on the fields that ingest stores."""

import json
from math import ceil, inf, isnan, nan
from statistics import fmean

import numpy as np

from naive import (
    all_of,
    any_of,
    average,
    change,
    change_span,
    compare,
    crisp,
    ever,
    first_known,
    largest,
    lasting,
    nearest,
    negated,
    run_starts,
    score,
    separate_peaks,
    stretches,
    windowed,
)

ANY = {"op": "objects", "classes": ["any"]}
_GROUPS = {"wheeled": ("ego", "car", "bus"), "road_user": ("ego", "car", "bus", "pedestrian")}


def parts(rule):
    """Return the operators directly under one."""
    items = (item for v in rule.values() for item in (v if isinstance(v, list) else [v]))
    return [item for item in items if isinstance(item, dict)]


def _scaled(values, zero, one):
    shares = {key: (value - zero) / (one - zero) for key, value in values.items()}
    return {key: 0 if share < 0 else share for key, share in shares.items()}


class Scene:
    """Evaluates a rule's JSON on one log. A signal is a dict by track id and time in seconds."""

    def __init__(self, tracks, events, metadata):
        self.events, self.metadata, self._known = events, metadata, {}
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
        if (text := json.dumps(rule)) not in self._known:
            self._known[text] = self._compute(**rule)
        return self._known[text]

    def _compute(self, op, **arguments):
        return getattr(self, f"_{op}")(**arguments)

    def peaks(self, signal):
        """Return the largest value by track id and clip."""
        found = {}
        for (track_id, t), value in signal.items():
            key = track_id, self.clip[t]
            found[key] = largest([found.get(key, nan), value])
        return found

    def flat_scores(self, op, subject, gates, scores, weights, binding, aggregate):
        """Return the flat rule's score by track id and clip."""
        selected = self._pointwise(lambda values: crisp(values[0]), [subject])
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
        classes = [member for name in classes for member in _GROUPS.get(name, [name])]
        return {key: crisp(self.tracks[key[0]].category in classes) for key in self.samples}

    def _closest(self, subject=ANY):
        selected, distance = self.signal(subject), self._field("distance_m")
        seen = [key for key in self.samples if selected[key] > 0 and not isnan(distance[key])]
        winner = {}
        for track_id, t in sorted(seen, key=distance.get):
            winner.setdefault(self.clip[t], track_id)
        return {
            k: v if isnan(v) or winner.get(self.clip[k[1]]) == k[0] else 0
            for k, v in selected.items()
        }

    def _gate(self, field, comparison, value):
        return {key: compare(v, comparison, value) for key, v in self._field(field).items()}

    def _metadata(self, key, value):
        found = self.metadata.get(key)
        return dict.fromkeys(self.samples, crisp(found.lower() == value.lower()) if found else nan)

    def _attribute(self, name, value):
        texts = self._column(name, None)
        return {key: nan if text is None else crisp(text == value) for key, text in texts.items()}

    def _change(self, field, window_s, scale, direction="any", minimum=0):
        sizes = self._by_run(change, self._field(field), window_s, direction)
        return {key: 0 if size < minimum else size / scale for key, size in sizes.items()}

    def _level(self, field, zero, one):
        return _scaled(self._field(field), zero, one)

    def _windowed(self, field, zero, one, statistic="mean", before_s=0, after_s=0):
        measured = self._by_run(windowed, self._field(field), statistic, before_s, after_s)
        return _scaled(measured, zero, one)

    def _rescaled(self, signal, zero, one):
        return _scaled(self.signal(signal), zero, one)

    def _above(self, signal, score):
        return {key: 0 if value < score else value for key, value in self.signal(signal).items()}

    def _all_of(self, signals):
        return self._pointwise(all_of, signals)

    def _any_of(self, signals):
        return self._pointwise(any_of, signals)

    def _none_of(self, signals):
        return {key: negated(value) for key, value in self._any_of(signals).items()}

    def _first_known(self, signals):
        return self._pointwise(first_known, signals)

    def _unless(self, signal):
        return {key: 0 if value > 0 else inf for key, value in self.signal(signal).items()}

    def _ever(self, signal, before_s=0, after_s=0):
        return self._by_run(ever, self.signal(signal), before_s, after_s)

    def _lasting(self, signal, scale_s, minimum_s=0):
        return self._by_run(lasting, self.signal(signal), minimum_s, scale_s)

    def _while_ego(self, signal):
        values = self.signal(signal)
        runs = [run for track_id, run in self.runs if track_id == "ego"]
        return {key: values.get(("ego", nearest(runs, key[1])), nan) for key in self.samples}

    def _rule(self, subject=ANY, gates=(), scores=(), weights=(), gate_window_s=None):
        terms = [self._pointwise(lambda values: crisp(values[0]), [subject])]
        weights = weights or [1] * len(scores)
        if len(scores) == 1:
            terms.append(self.signal(scores[0]))
        elif scores:
            terms.append(self._pointwise(lambda values: average(values, weights), scores))
        if gates:
            if gate_window_s is None:
                gate_window_s = max(map(self._longest_window, scores), default=0)
            terms.append(self._by_run(ever, self._all_of(gates), gate_window_s, 0))
        return self._meet(*terms)

    def _longest_window(self, rule):
        return max([rule.get("window_s", 0), *map(self._longest_window, self._written_out(rule))])

    def _written_out(self, rule):
        name = {"event": rule.get("name"), "changing_lanes": "lane_change_left"}.get(rule["op"])
        return parts(rule) + ([self.events[name]] if name else [])

    def _meet(self, *signals):
        return {key: all_of([signal[key] for signal in signals]) for key in self.samples}

    def _stretches(self, signal):
        """Return, for each run, its keys and the keys of each stretch in which the signal holds."""
        runs = ([(track_id, t) for t in run] for track_id, run in self.runs)
        return [
            (keys, [[keys[i] for i in each] for each in stretches([signal[key] for key in keys])])
            for keys in runs
        ]

    def _painted(self, backgrounds, spans):
        """Give each span of keys its value. Elsewhere it is no, if all backgrounds are known."""
        result = {k: nan if any(isnan(b[k]) for b in backgrounds) else 0 for k in self.samples}
        for keys, value in spans:
            result |= {key: value for key in keys if not result[key] > 0 or value > result[key]}
        return result

    def _scoring(self, rule):
        if rule["op"] == "rule":
            return rule.get("scores") or rule.get("gates", [])
        return parts(rule) if rule["op"] in ("all_of", "any_of", "above", "rescaled") else []

    def _has_changes(self, rule):
        inner = rule["signals"] if rule["op"] == "first_known" else self._scoring(rule)
        return rule["op"] in ("change", "rescaled") or any(map(self._has_changes, inner))

    def _stretch_at(self, rule, keys, at):
        values = self.signal(rule)
        return next(each for each in stretches([values[key] for key in keys]) if at in each)

    def _evidence(self, rule, keys, at):
        """Return the indexes that bound the changes and durations that score at one index."""
        if rule["op"] == "lasting":
            return self._stretch_at(rule, keys, at)
        if rule["op"] == "change":
            values = self._field(rule["field"])
            run = [(key[1], values[key]) for key in keys]
            return change_span(run, at, rule["window_s"], rule.get("direction", "any"))
        held = [part for part in self._scoring(rule) if self.signal(part)[keys[at]] > 0]
        found = [i for part in held for i in self._evidence(part, keys, at)]
        if rule["op"] == "rescaled" and not found:
            values = [self.signal(rule)[key] for key in keys]
            high = [value > values[at] / 2 or value == inf for value in values]
            return next(each for each in stretches(high) if at in each)
        return found

    def _during(self, signal):
        if not self._has_changes(signal):
            return self.signal(signal)
        if signal["op"] in ("any_of", "first_known"):
            inner = [{"op": "during", "signal": part} for part in signal["signals"]]
            return self.signal(signal | {"signals": inner})
        if signal["op"] == "above":
            return self._above({"op": "during", "signal": signal["signal"]}, signal["score"])
        values, spans = self.signal(signal), []
        for keys, _ in self._stretches(values):
            for at in separate_peaks([values[key] for key in keys]):
                span = self._evidence(signal, keys, at) or self._stretch_at(signal, keys, at)
                spans.append((keys[min(span) : max(span) + 1], values[keys[at]]))
        return self._painted([values], spans)

    def _event(self, name, subject=ANY):
        return self._meet(self.signal(subject), self._during(self.events[name]))

    def _containing(self, signal, marker):
        return self._marked(self.signal(signal), self.signal(marker))

    def _marked(self, values, marks):
        result = dict(values)
        for _, found in self._stretches(values):
            for keys in found:
                held = crisp(any_of([marks[key] for key in keys]))
                result |= {key: all_of([values[key], held]) for key in keys}
        return result

    def _overall_change(self, signal, field, scale, minimum=0):
        values, measured = self.signal(signal), self._field(field)
        sizes = [
            (keys, abs(measured[keys[-1]] - measured[keys[0]]))
            for _, found in self._stretches(values)
            for keys in found
        ]
        return self._painted([values], [(k, 0 if s < minimum else s / scale) for k, s in sizes])

    def _then(self, first, second, within_s=5):
        one, two, spans = self._during(first), self._during(second), []
        for (keys, earlier), (_, later) in zip(*map(self._stretches, (one, two)), strict=True):
            for a in earlier:
                b = next((b for b in later if b[0] > a[0] and b[-1] > a[-1]), None)
                if b and b[0][1] - a[-1][1] <= within_s:
                    strength = min(max(map(one.get, a)), max(map(two.get, b)))
                    spans.append(([key for key in keys if a[0] <= key <= b[-1]], strength))
        return self._painted([one, two], spans)

    def _without(self, signal, excluded, before_s=0, after_s=0):
        nearby = self._by_run(ever, self._during(excluded), before_s, after_s)
        return self._meet(self._during(signal), {k: negated(v) for k, v in nearby.items()})

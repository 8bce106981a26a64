"""Slow, obvious versions of the relations, in which every pair is tried.

A link is a strength, by the subject's key and the other's.
"""

from cmath import phase
from functools import cached_property
from itertools import groupby, product
from math import inf, isnan, nan, radians

from naive import all_of, any_of, crisp, nearest
from naive_operators import ANY, Scene, parts
from naive_pairs import LANE_BITS, Pair, Sample

_MAP_FIELDS = {"lane", "lane_change", "in_governed_lane", *LANE_BITS}
_MAP_OPERATORS = {
    *("on_road", "on_lane_type", "on_intersection", "near_intersection", "in_drivable_area"),
    *("at_crossing", "at_stop_sign", "wrong_way", "jaywalking", "side_of_road"),
}
_PAIR_FIELDS = {
    *("forward_m", "left_m", "distance_m", "gap_m", "closing_speed_mps", "ttc_s", "headway_s"),
    *("along_m", "lateral_m", "road_angle_rad", "past_end_m", "past_side_m", "overlap_m"),
    *("bearing_rad", "course_bearing_rad", "course_angle_rad", "onward_speed_mps"),
    *("leftward_speed_mps", "pet_s", "in_governed_lane", *LANE_BITS),
}


def _relates(rule):
    named = rule["op"] in ("swap", "at_stop_sign") or rule.get("by") == "other"
    return named or "others" in rule or "target" in rule


def during(signal):
    return {"op": "during", "signal": signal}


def _bare(field):
    return field.removeprefix("abs(").removesuffix(")")


class Sightings(Scene):
    """A scene whose tracks are pairs, for as long as they stay within reach."""

    def __init__(self, outer, within_m):
        self.outer, self.events, self._known = outer, outer.events, {}
        self.pairs, self.runs = {}, []
        for (ids, _), row in outer.pairs.items():
            for close, group in groupby(row, lambda pair: bool(pair) and pair.gap_m <= within_m):
                if close:
                    found = {(ids, pair.ours.key[1]): pair for pair in group}
                    self.pairs |= found
                    self.runs.append((ids, [t for _, t in found]))
        self.samples = list(self.pairs)

    def each(self, test):
        return {key: test(pair) for key, pair in self.pairs.items()}

    def _is_relative(self, rule):
        if _relates(rule) or rule["op"] == "closest":
            return False
        own = rule["op"] == "while_ego" or _bare(rule.get("field", "")) in _PAIR_FIELDS
        return own or any(map(self._is_relative, self._written_out(rule)))

    def _compute(self, **rule):
        if self._is_relative(rule):
            return super()._compute(**rule)
        values = self.outer.signal(rule)
        return self.each(lambda pair: values[pair.theirs.key])

    def _column(self, name):
        if name in _PAIR_FIELDS:
            return self.each(lambda pair: getattr(pair, name))
        values = self.outer._column(name)
        return self.each(lambda pair: values[pair.theirs.key])

    def _while_ego(self, signal):
        values = self.outer.signal(signal)
        return self.each(lambda pair: values[pair.ours.key])


class Relations(Scene):
    """A scene with relations. A method named `_links_x` gives the links of operator x."""

    def __init__(self, tracks, events, metadata, lane_links):
        super().__init__(tracks, events, metadata)
        self.lane_links = lane_links  # None without a map.
        samples = (Sample(track, i) for track in tracks for i in range(len(track.t_s)))
        self.at = {sample.key: sample for sample in samples}
        self.run_of = {(track_id, t): run for track_id, run in self.runs for t in run}

    @cached_property
    def pairs(self):
        """Return a pair, or None, for each sample of one run against each run of another track."""
        runs = [[self.at[track_id, t] for t in run] for track_id, run in self.runs]
        return {
            ((ours[0].track.id, theirs[0].track.id), (i, j)): [self._pair(s, theirs) for s in ours]
            for (i, ours), (j, theirs) in product(enumerate(runs), repeat=2)
            if ours[0].track is not theirs[0].track
        }

    def _pair(self, ours, run):
        now, at = ours.key[1], {sample.key[1]: sample for sample in run}
        if not min(at) <= now <= max(at):
            return None
        before, after = max(t for t in at if t <= now), min(t for t in at if t >= now)
        share = (now - before) / (after - before or 1)
        position = (1 - share) * at[before].position + share * at[after].position
        if isnan(abs(position - ours.position)):
            return None
        return Pair(ours, at[nearest([list(at)], now)], run, position, self.lane_links or {})

    def _needs_map(self, rule):
        needing = map(self._needs_map, self._written_out(rule))
        own = rule["op"] in _MAP_OPERATORS or _bare(rule.get("field", "")) in _MAP_FIELDS
        return own or (all if rule["op"] == "first_known" else any)(needing)

    def _compute(self, **rule):
        if not _relates(rule):
            return super()._compute(**rule)
        held = {key: [] for key in self.samples}
        for (ours, _), strength in self.links(rule).items():
            held[ours].append(strength)
        unchecked = self.lane_links is None and self._needs_map(rule)
        result = {
            key: any_of([*values, nan if unchecked or isnan(abs(self.at[key].position)) else 0])
            for key, values in held.items()
        }
        if rule["op"] in ("swap", "at_stop_sign"):
            return result
        subject = during(rule["signal"]) if rule["op"] == "while" else rule.get("subject", ANY)
        if rule["op"] == "heading_toward":
            subject = {"op": "moving", "subject": subject, "min_mps": rule.get("min_mps", 0.5)}
        return self._meet(self.signal(subject), result)

    def links(self, rule):
        if _relates(rule):
            arguments = {name: value for name, value in rule.items() if name != "op"}
            found = getattr(self, f"_links_{rule['op']}")(**arguments)
        else:
            found, own = {}, self.signal(rule)
            for part in [] if rule["op"] in ("none_of", "unless") else parts(rule):
                for link, strength in self.links(part).items():
                    found[link] = any_of([found.get(link, 0), all_of([strength, own[link[0]]])])
        return {link: strength for link, strength in found.items() if strength != 0}

    def _filled(self, links, others):
        """Let each link stand for all of the other's samples that are nearest in time to it."""
        wanted = self.signal(others)
        return {
            (ours, (theirs[0], t)): all_of([strength, wanted[theirs[0], t]])
            for (ours, theirs), strength in links.items()
            for t in self.run_of[theirs]
            if t == theirs[1] or nearest([self.run_of[ours]], t) == ours[1]
        }

    def related(self, rule, wanted):
        """Return the keys of the tracks that make a rule hold at the wanted keys."""
        if not _relates(rule):
            inner = [] if rule["op"] in ("none_of", "unless") else parts(rule)
            return {key for part in inner for key in self.related(part, wanted)}
        held = [link for link, value in self.links(rule).items() if value > 0 and link[0] in wanted]
        near = {ours for ours, _ in held}
        found = far = {theirs for _, theirs in held}
        while rule["op"] == "swap":
            rule, near, far = rule["signal"], far, near
        for name, keys in ("subject", near), ("others", far), ("second", far):
            found = found | (self.related(rule[name], keys) if name in rule else set())
        return found

    def _link(self, subject, others, *arguments, **options):
        return self._filled(self._paired(subject, others, *arguments, **options), others)

    def _paired(self, subject, others, within_m, test=None, condition=None, **counts):
        """Link the pairs that pass a test of each, or a condition on all the sightings."""
        seen, ours, theirs = Sightings(self, within_m), self.signal(subject), self.signal(others)
        values = condition(seen) if condition else seen.each(test or (lambda _: inf))
        options = {}
        for key, pair in sorted(seen.pairs.items(), key=lambda item: item[1].gap_m):
            strength = all_of([ours[pair.ours.key], theirs[pair.theirs.key], values[key]])
            if strength != 0:
                options.setdefault(pair.ours.key, []).append((pair.theirs.key, strength))
        return {
            (key, other): all_of([strength, _counted([s for _, s in row], place, **counts)])
            for key, row in options.items()
            for place, (other, strength) in enumerate(row)
        }

    def _links_relation(self, subject, others, condition=None, within_m=50, **counts):
        tested = (lambda seen: seen.signal(condition)) if condition else None
        return self._link(subject, others, within_m, condition=tested, **counts)

    def _links_swap(self, signal):
        return {link[::-1]: strength for link, strength in self.links(signal).items()}

    def _links_between(self, subject, others, second=None, within_m=10, least_angle_deg=135):
        pairs = Sightings(self, within_m).pairs.values()
        offset = {(pair.ours.key, pair.theirs.key): pair.offset for pair in pairs}
        sides = others, second or others
        one, two = (self._paired(subject, side, within_m) for side in sides)
        found = {}
        for a, b in product(one, two):
            apart = a[0] == b[0] and a[1] != b[1]
            if apart and abs(phase(offset[a] / offset[b])) >= radians(least_angle_deg):
                held = {a: all_of([one[a], crisp(two[b])])}, {b: all_of([two[b], crisp(one[a])])}
                for links, side in zip(held, sides, strict=True):
                    for link, strength in self._filled(links, side).items():
                        found[link] = any_of([found.get(link, 0), strength])
        return found

    def _links_event(self, name, target, subject=ANY):
        seen = {"subject": target, "others": subject, "condition": during(self.events[name])}
        found, own = (
            self._links_swap({"op": "relation", "within_m": 80} | seen),
            self.signal(subject),
        )
        return {link: all_of([strength, own[link[0]]]) for link, strength in found.items()}


def _counted(strengths, place, at_least=1, nearest=inf, nth=None):
    """Return whether the counts admit one of a subject's options, which are sorted by gap.

    Every way is tried in which the unknown options could turn out.
    """
    ways = list(
        product(
            *([True] if s > 0 or i == place else [False, True] for i, s in enumerate(strengths))
        )
    )

    def verdict(test):
        answers = set(map(test, ways))
        return nan if len(answers) > 1 else crisp(answers.pop())

    among_nearest = crisp(sum(s > 0 for s in strengths[:place]) < nearest)
    enough = verdict(lambda way: sum(way) >= at_least)
    return all_of([enough, among_nearest, verdict(lambda way: nth in (None, sum(way[:place]) + 1))])

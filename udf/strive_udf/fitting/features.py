"""The windowed statistics that may become terms of a rule, tabled so that one pass scores all."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strive_udf import trends
from strive_udf.arrays import Floats, Ints, Signal
from strive_udf.calls import call
from strive_udf.fields import FIELDS
from strive_udf.fitting import space
from strive_udf.fitting.loops import LEVELS
from strive_udf.fitting.records import Rule
from strive_udf.fitting.study import Study, best_of_rows, capped, spans
from strive_udf.operators import read_field

_STEP_NS = 1_000_000_000
_PROBES = 12
_WINDOWS_S = ((3, 0), (0, 3), (30, 30))
_OWN = ("speed_mps", "accel_mps2", "lateral_accel_mps2", "yaw_rate_radps", "curvature_per_m")
_RELATIVE = ("along_m", "lateral_m", "road_angle_rad", "closing_speed_mps", "gap_m")
_NO_ORIGIN = ("heading_rad", "lane_shift_m")  # Only their changes mean anything.
_SHARES = 1 / (1 + np.exp(-np.linspace(-4.6, 4.6, LEVELS)))  # Dense in the tails: events are rare.
_ENOUGH_FOR_LEVELS = 4000
_LARGEST_VALUE = 1e14  # A rule cannot hold a number much larger.


class Feature(NamedTuple):
    field: str
    statistic: str
    before_s: float
    after_s: float


class Term(NamedTuple):
    feature: Feature
    zero: float
    one: float

    @classmethod
    def rounded(cls, feature: Feature, zero: float, one: float) -> "Term":
        digits = 1 - math.floor(math.log10(abs(one - zero)))
        return cls(feature, round(zero, digits) + 0.0, round(one, digits) + 0.0)

    def rule(self) -> Rule:
        arguments = {name: value for name, value in self.feature._asdict().items() if value}
        rule: Rule = call("windowed", **arguments, zero=self.zero, one=self.one)
        return rule


class Table:
    """Each row's moments: one a second, on each track that the row speaks of.

    Every feature is known only at the probes: each row's moments that come nearest to meeting
    the rule. Nothing here depends on a label, so all folds share it.
    """

    def __init__(self, study: Study, rule: Rule) -> None:
        self._study, self._rule, batch = study, rule, study.batch
        starts = batch.segments[0]
        opens = np.diff(batch.t_ns // _STEP_NS, prepend=-1) != 0
        opens[starts[:-1]] = opens[batch.run_starts[:-1]] = True
        self._samples = np.flatnonzero(opens)
        row, segment = study.members
        firsts, ends = np.searchsorted(self._samples, [starts[segment], starts[segment + 1]])
        self._place = spans(firsts, ends)
        self._counts = ends - firsts
        self.row = np.repeat(row, self._counts)
        self._values: dict[Feature, Signal] = {}

    @cached_property
    def features(self) -> list[Feature]:
        study = self._study
        relative = _RELATIVE if study.parse(self._rule).is_relative else ("lateral_m",)
        users = sorted(set(study.fields) - FIELDS.keys())
        wanted = *space.fields_of(self._rule), *_OWN, *_NO_ORIGIN, *relative, *users
        return [
            feature
            for name in dict.fromkeys(wanted)
            if name in study.fields and name not in space.CODES
            for feature in _features_of(name, study.batch.field(name))
        ]

    @cached_property
    def probes(self) -> Ints:
        # The jitter spreads a row's probes over its moments, where the rule prefers none.
        near = np.random.default_rng(0).random(len(self.row)) * 0.3
        for piece in self._rule, *space.pieces(self._rule):
            near += self.scores_of(piece)
        at = np.flatnonzero(np.repeat(self._study.nearest_segments(self._rule), self._counts))
        return at[best_of_rows(self.row[at], near[at], _PROBES)]

    @cached_property
    def coded(self) -> tuple[Floats, NDArray[np.uint8]]:
        """Return each feature's levels, and each probe's nearest level of each."""
        batch = self._study.batch
        at, place = np.unique(self._samples[self._place[self.probes]], return_inverse=True)
        levels = np.zeros((len(self.features), LEVELS))
        codes = np.full((len(self.features), len(at)), LEVELS, np.uint8)
        fields = {name: read_field(batch, name) for name in {each.field for each in self.features}}

        @lru_cache(2)  # A range follows its two extremes.
        def measured(feature: Feature) -> Floats:
            if feature.statistic == "range":
                high, low = (measured(feature._replace(statistic=s)) for s in ("highest", "lowest"))
                return high - low
            return trends.measure(batch, fields[feature.field], *feature[1:], at)

        for feature, its_levels, line in zip(self.features, levels, codes, strict=True):
            self._study.recorder.beat()
            values = measured(feature)
            known = np.abs(values) < _LARGEST_VALUE
            if len(values := values[known]):
                some = np.sort(values[:: 1 + len(values) // _ENOUGH_FOR_LEVELS])
                its_levels[:] = some[(_SHARES * len(some)).astype(int)]
                line[known] = np.searchsorted((its_levels[1:] + its_levels[:-1]) / 2, values)
        return levels, np.ascontiguousarray(codes.T[place])

    def scores(self, term: Term) -> Signal:
        if term.feature not in self._values:
            batch, (field, statistic, before_s, after_s) = self._study.batch, term.feature
            values = read_field(batch, field)
            values = trends.measure(batch, values, statistic, before_s, after_s, self._samples)
            values = np.clip(values, -_LARGEST_VALUE, _LARGEST_VALUE)
            self._values[term.feature] = values[self._place].astype(np.float32)
        return capped((self._values[term.feature] - term.zero) / (term.one - term.zero))

    def scores_of(self, rule: Rule) -> Signal:
        """Return the rule's best score from each moment to the next."""
        signal = self._study.run(self._study.parse(rule))
        return capped(np.fmax.reduceat(signal, self._samples)[self._place])


def _features_of(name: str, values: Floats) -> Iterator[Feature]:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high:
        return
    forms: dict[str, tuple[str, ...]] = {
        name: ("net", "range") if name in _NO_ORIGIN else trends.STATISTICS
    }
    is_position = name.endswith("_m") and not name.endswith("_per_m")
    if low < 0 < high and name not in _NO_ORIGIN:
        # How near a position comes to 0 matters. Of a rate, only its size does.
        forms[f"abs({name})"] = trends.STATISTICS if is_position else ("mean", "total", "highest")
    if is_position:  # A jump shows where a tracker mixed up two objects.
        yield Feature(name, "range", 1, 1)
    for field, statistics in forms.items():
        if "mean" in statistics:
            yield Feature(field, "mean", 0, 0)
        yield from (Feature(field, each, *window) for window in _WINDOWS_S for each in statistics)

"""Score candidate rules on one event's labelled rows, and keep the record of the trials."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from strive_udf import combine, engine, kernels, rules, taxonomy
from strive_udf.arrays import YES, Floats, Ints, Mask, Signal
from strive_udf.batch import Batch
from strive_udf.calls import all_of, any_of, call
from strive_udf.evaluation import Evaluation
from strive_udf.fields import FIELDS
from strive_udf.fitting import space
from strive_udf.fitting.data import Data
from strive_udf.fitting.metrics import Ranking
from strive_udf.fitting.records import Rule, Trial
from strive_udf.fitting.sample import Rows, draw
from strive_udf.node import Node

_REPORT_EVERY_S = 0.1
_KEPT_RELATIONS = 8
_NEAREST_TRACKS = 2


class Recorder:
    """Hands trials to the caller in small lots."""

    def __init__(self, on_trials: Callable[[list[Trial]], object]) -> None:
        self.count = 0
        self._on_trials = on_trials
        self._waiting: list[Trial] = []
        self._due_s = time.monotonic() + _REPORT_EVERY_S

    def add(self, trial: Trial) -> None:
        self.count += 1
        self._waiting.append(trial)
        self.beat()

    def beat(self) -> None:
        if time.monotonic() >= self._due_s:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._on_trials(waiting)
        self._due_s = time.monotonic() + _REPORT_EVERY_S


class Study:
    """Rankings depend on no label, so the searches of all folds share them."""

    def __init__(
        self,
        batch: Batch,
        rows: Rows,
        vocabulary: rules.Vocabulary,
        fields: Collection[str] | None,
        recorder: Recorder,
    ) -> None:
        self.batch, self.rows, self.vocabulary, self.recorder = batch, rows, vocabulary, recorder
        known = dict.fromkeys([*FIELDS, *sorted(vocabulary.fields)])
        self.fields = [name for name in known if fields is None or name in fields]
        self.run = Evaluation(batch)
        self._pieces: dict[str, Node] = {}
        self._rankings: dict[str, Ranking] = {}

    @classmethod
    def drawn(
        cls,
        data: Data,
        rows: Rows,
        classes: Collection[str],
        rule: Rule,
        vocabulary: rules.Vocabulary,
        fields: Collection[str] | None,
        recorder: Recorder,
        rng: np.random.Generator,
    ) -> "Study":
        """Return a study of the tracks of these classes, in as many of the logs as it takes."""
        tracks = data.tracks_of(classes)

        def study(rows: Rows) -> Study:
            batch = data.subset(tracks & np.isin(data.track_log, rows.log))
            return cls(batch, rows, vocabulary, fields, recorder)

        def nearness(rows: Rows) -> Floats:
            whole, found = study(rows), np.zeros(len(rows))
            np.maximum.at(found, whole.members[0], whole._nearness(rule))
            return found

        samples = np.bincount(data.track_log, data.track_samples * tracks, len(data.log_keys))
        return study(draw(rows, samples, nearness, rng))

    def parse(self, rule: Rule) -> Node:
        return rules.parse(self._with_known_pieces(rule), self.vocabulary)

    def _with_known_pieces(self, rule: Rule) -> Rule:
        """Put trees in place of gates and scores: most are as in the last candidate."""
        if rule["op"] in ("any_of", "first_known"):
            return rule | {"signals": [*map(self._with_known_pieces, rule["signals"])]}
        lists = (name for name in ("gates", "scores") if rule.get(name))
        return rule | {name: [*map(self._piece, rule[name])] for name in lists}

    def _piece(self, rule: Rule) -> Node:
        if (key := repr(rule)) not in self._pieces:
            self._pieces[key] = rules.parse(rule, self.vocabulary, ranks=False)
        return self._pieces[key]

    def _nearness(self, rule: Rule) -> Floats:
        """Return, for each of the members, how many of the rule's pieces it meets at once."""
        met = np.zeros(len(self.batch), np.float32)
        for piece in rule, *space.pieces(rule):
            met += capped(self.run(self.parse(piece)))
        return combine.segment_peaks(self.batch, met)[self.members[1]]

    def nearest_segments(self, rule: Rule) -> Mask:
        return best_of_rows(self.members[0], self._nearness(rule), _NEAREST_TRACKS)

    def narrowed(self, rule: Rule) -> "Study":
        """Return a study of only the tracks that come nearest to meeting the rule, and the ego."""
        batch, segment = self.batch, self.members[1][self.nearest_segments(rule)]
        kept = batch.track_category == taxonomy.CLASSES.index("ego")
        kept[batch.track_of(batch.segments[0][segment])] = True
        fewer = Data([(batch, np.arange(len(batch.logs.clip_ns)))]).subset(kept)
        return Study(fewer, self.rows, self.vocabulary, self.fields, self.recorder)

    def allowed(self, rule: Any, start: Rule) -> Rule:
        """Return a proposal from outside, if it can stand in for the rule that it started from."""
        # As deep as it will lie in the mining rule.
        held = call("during", signal=call("above", signal=rule, score=0))
        rules.parse(any_of(all_of(held)), self.vocabulary)
        if lacking := set(space.fields_of(rule)) - {*self.fields, *space.fields_of(start)}:
            raise ValueError(f"{', '.join(sorted(lacking))} cannot be used. Use another field.")
        if named := space.events_of(rule) - space.events_of(start):
            raise ValueError(f"The event {min(named)} cannot be used. Write its conditions out.")
        return dict(rule)

    def ranking(self, rule: Rule) -> Ranking:
        key = repr(rule)
        if key not in self._rankings:
            if len(self.run.links) > _KEPT_RELATIONS:
                self.run.links.clear()
            self._rankings[key] = Ranking(self._strengths(self.parse(rule)))
            self.recorder.beat()
        return self._rankings[key]

    @cached_property
    def members(self) -> tuple[Ints, Ints]:
        """Return the pairs of a row and a segment (a track's part of a clip) that it speaks of."""
        starts = self.batch.segments[0][:-1]
        track = self.batch.track_of(starts)
        return self._pairs(
            self.batch.clip_of(self.batch.track_log[track], self.batch.t_ns[starts]), track
        )

    def _pairs(self, clip: Ints, track: Ints) -> tuple[Ints, Ints]:
        """Match rows to the places in these lists that have their clip and one of their classes."""
        order = np.argsort(clip, kind="stable")
        firsts, ends = np.searchsorted(clip[order], [self.rows.clip, self.rows.clip + 1])
        row = np.repeat(np.arange(len(self.rows)), ends - firsts)
        place = order[spans(firsts, ends)]
        kept = self.rows.classes[row, self.batch.track_category[track[place]]]
        return row[kept], place[kept]

    @cached_property
    def _whole_logs(self) -> bool:
        return bool((self.batch.logs.clip_count[self.batch.track_log] == 1).all())

    def _strengths(self, node: Node) -> Signal:
        """Return each row's strength, as the stored scores of this event would give it."""
        if self._whole_logs:  # Then an event's window cannot move it to another clip.
            signal, runs = self.run(node), self.batch.run_starts
            at = kernels.peaks(signal, runs, np.zeros(len(runs), np.bool_))
            peaks = np.zeros(len(self.batch.track_log), np.float32)
            np.maximum.at(peaks, self.batch.track_of(at), signal[at])
            found, (row, place) = np.where(peaks == YES, np.float32(1), peaks), self.members
        else:
            hits = engine.hits(self.run, Node("during", {"signal": node}), per_class=True)
            found, (row, place) = hits.strength, self._pairs(hits.clip, hits.track)
        strength = np.zeros(len(self.rows), np.float32)
        np.maximum.at(strength, row, found[place])
        return strength


@dataclass
class Search:
    """One search's view of a study: the labels that it may see, and what it has spent."""

    study: Study
    proposer: str
    budget: int
    target_ap: float
    rng: np.random.Generator
    fold: int | None
    seen: Floats  # 1 for each row that it may see, else 0.
    round: int = 0

    @cached_property
    def weight(self) -> Floats:
        return self.study.rows.weight * self.study.rows.stands_for * self.seen

    def ap(self, rule: Rule) -> float:
        return self.study.ranking(rule).ap(self.study.rows.positive, self.weight)

    @cached_property
    def positives(self) -> int:
        return int(self.seen @ self.study.rows.positive)

    def is_over(self, best_ap: float) -> bool:
        return self.budget <= 0 or best_ap >= self.target_ap

    def attempt(self, change: str, rule: Rule, to_beat: float) -> float:
        """Spend a trial on a rule, and return its AP: 0 if it breaks a limit of the language."""
        try:
            ap = self.ap(rule)
        except rules.RuleError as error:
            self.record(change, None, error=str(error))
            return 0.0
        self.record(change, ap, rule if ap > to_beat else None)
        return ap

    def record(
        self, change: str, ap: float | None, rule: Rule | None = None, error: str | None = None
    ) -> None:
        self.budget -= 1
        self.study.recorder.add(
            Trial(self.proposer, self.fold, self.round, change, rule, ap, error)
        )


def capped(strength: Signal) -> Signal:
    return np.minimum(np.fmax(strength, np.float32(0)), np.float32(1))


def best_of_rows(row: Ints, merit: Floats, count: int) -> Mask:
    """Mark the best few entries of each row. Rows must not decrease."""
    chosen = np.empty(len(row), np.bool_)
    chosen[np.lexsort((-merit, row))] = np.arange(len(row)) - np.searchsorted(row, row) < count
    return chosen


def spans(firsts: Ints, ends: Ints) -> Ints:
    """Return the numbers from each first up to its end, joined."""
    counts = ends - firsts
    return np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)

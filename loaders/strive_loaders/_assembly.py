"""Turns rows in any order into checked, sorted logs.

Whole batches of logs go through NumPy together, so that a small log costs only its slices.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from strive_loaders._labels import BLANK, Labels
from strive_loaders._messages import quoted
from strive_loaders._table import Rows, Table
from strive_loaders._times import NS_PER_S
from strive_loaders.errors import MalformedLogError
from strive_loaders.log import EGO, MAX_LOG_HOURS, MAX_LOG_SAMPLES, Log

_BATCH_ROWS = 1 << 16  # Small enough for a batch's columns to stay in the processor's cache.
_NS_PER_HOUR = 3600 * NS_PER_S


@dataclass(frozen=True)
class Samples:
    """A table's converted columns, still in the file's order."""

    table: Table
    logs: Labels
    tracks: Labels
    categories: Labels
    timestamp_ns: NDArray[np.int64]
    fields: dict[str, NDArray[np.float64]]
    attributes: dict[str, Labels]


def is_ego_category(category: str | None) -> bool:
    letters = "".join(filter(str.isalnum, category or ""))
    return letters.lower() in ("ego", "egovehicle")


def assemble(samples: Samples) -> Iterator[Log | MalformedLogError]:
    """Yield each log, or its first error, in order of log id."""
    log_codes = samples.logs.codes
    errors = samples.table.first_errors(log_codes)
    is_ego = np.array([is_ego_category(name) for name in samples.categories.names])

    # Sorting runs of rows is enough to group them, and most files have one run per log.
    run_starts = _starts(log_codes)
    run_order = np.argsort(log_codes[run_starts[:-1]], kind="stable")
    run_lengths = np.diff(run_starts)[run_order]
    run_starts = run_starts[run_order]
    first_runs = _starts(log_codes[run_starts])
    log_starts = np.append(0, np.cumsum(run_lengths))[first_runs]

    for log in np.flatnonzero(np.diff(log_starts) > MAX_LOG_SAMPLES).tolist():
        errors[log] = samples.table.error(
            run_starts[first_runs[log]],
            f"log {quoted(samples.logs.names[log])} has "
            f"{log_starts[log + 1] - log_starts[log]:,} rows, and the limit is "
            f"{MAX_LOG_SAMPLES:,}. Split it into several log_ids.",
        )
    for first, end in pairwise(_starts(log_starts[:-1] // _BATCH_ROWS).tolist()):
        runs = slice(first_runs[first], first_runs[end])
        rows = _expand(run_starts[runs], run_lengths[runs])
        if failed := [log for log in range(first, end) if log in errors]:
            rows = rows[~np.isin(log_codes[rows], failed)]
        logs = dict(_Batch(samples, rows, is_ego, errors).logs()) if len(rows) else {}
        for log in range(first, end):
            yield errors[log] if log in errors else logs[log]


class _Batch:
    """Some whole logs, sorted and checked. Faults are added to `errors`, by log code."""

    def __init__(
        self,
        samples: Samples,
        rows: Rows,
        is_ego_by_category: NDArray[np.bool_],
        errors: dict[int, MalformedLogError],
    ) -> None:
        self._samples = samples
        self._errors = errors
        self._sort(rows)
        first_rows = self._rows[self._track_starts[:-1]]
        self._track_logs = samples.logs.codes[first_rows]
        self._track_ids = samples.tracks.names[samples.tracks.codes[first_rows]]
        self._track_categories = self._commonest_categories()
        self._first_tracks = _starts(self._track_logs)
        self._log_starts = self._track_starts[self._first_tracks]
        self._name_egos(is_ego_by_category[self._track_categories])
        self._check_durations()

    def logs(self) -> Iterator[tuple[int, Log]]:
        samples, starts = self._samples, self._log_starts[:-1]
        fields = []
        for name, column in samples.fields.items():
            values = column.take(self._rows)
            is_blank = np.logical_and.reduceat(np.isnan(values), starts)
            fields.append((name, values, is_blank.tolist()))
        attributes = []
        for name, labels in samples.attributes.items():
            codes = labels.codes.take(self._rows)
            is_blank = np.logical_and.reduceat(codes == BLANK, starts)
            attributes.append((name, labels.names[codes], is_blank.tolist()))

        source = str(samples.table.path)
        track_ids = tuple(self._track_ids)
        categories = tuple(samples.categories.names[self._track_categories])
        # Each log's track_starts, counted from its own first row, laid end to end.
        track_counts = np.diff(self._first_tracks)
        bounds = self._track_starts[_expand(self._first_tracks[:-1], track_counts + 1)]
        bounds -= np.repeat(starts, track_counts + 1)
        for index, (log, (first, end), (start, stop)) in enumerate(
            zip(
                self._track_logs[self._first_tracks[:-1]].tolist(),
                pairwise(self._first_tracks.tolist()),
                pairwise(self._log_starts.tolist()),
                strict=True,
            )
        ):
            rows = slice(start, stop)
            yield (
                log,
                Log(
                    samples.logs.names[log],
                    source,
                    track_ids[first:end],
                    categories[first:end],
                    bounds[first + index : end + index + 1],
                    self._times_ns[rows],
                    {name: all_[rows] for name, all_, blank in fields if not blank[index]},
                    {name: all_[rows] for name, all_, blank in attributes if not blank[index]},
                ),
            )

    def _fail(self, row: int, problem: str) -> None:
        log = int(self._samples.logs.codes[row])
        if log not in self._errors:
            log_id = quoted(self._samples.logs.names[log])
            self._errors[log] = self._samples.table.error(row, f"in log {log_id}, {problem}")

    def _sort(self, rows: Rows) -> None:
        """Order the rows by log, track and time, and keep one of each exact repeat."""
        samples = self._samples
        logs, tracks = samples.logs.codes.take(rows), samples.tracks.codes.take(rows)
        tracks -= tracks.min()
        keys = (logs - logs[0]).astype(np.int64) * (int(tracks.max()) + 1) + tracks
        # NumPy sorts keys of up to 16 bits in linear time.
        keys = keys.astype(np.min_scalar_type(keys.max()))
        order = np.argsort(keys, kind="stable")
        rows, keys = rows.take(order), keys.take(order)
        times_ns = samples.timestamp_ns.take(rows)
        continues_track = keys[1:] == keys[:-1]
        if (continues_track & (times_ns[1:] <= times_ns[:-1])).any():
            order = np.lexsort((times_ns, keys))
            rows, times_ns = rows.take(order), times_ns.take(order)
            is_repeat = continues_track & (times_ns[1:] == times_ns[:-1])
            self._check_repeats(rows[:-1][is_repeat], rows[1:][is_repeat])
            is_kept = np.append(True, ~is_repeat)
            rows, keys, times_ns = rows[is_kept], keys[is_kept], times_ns[is_kept]
        self._rows, self._times_ns, self._track_starts = rows, times_ns, _starts(keys)

    def _check_repeats(self, earlier: Rows, later: Rows) -> None:
        samples = self._samples
        labels = {"category": samples.categories, **samples.attributes}
        columns = samples.fields | {name: column.codes for name, column in labels.items()}
        for name, column in columns.items():
            one, other = column[earlier], column[later]
            conflicts = np.flatnonzero((one != other) & ~(np.isnan(one) & np.isnan(other)))
            _, firsts = np.unique(samples.logs.codes[later[conflicts]], return_index=True)
            for conflict in conflicts[firsts]:
                row = later[conflict]
                self._fail(
                    row,
                    f"track {quoted(samples.tracks.names[samples.tracks.codes[row]])} has the same "
                    f"time as in row {samples.table.line(earlier[conflict])} but another {name}. "
                    "Keep one row per track and time.",
                )

    def _commonest_categories(self) -> NDArray[np.int32]:
        codes = self._samples.categories.codes.take(self._rows)
        starts = self._track_starts[:-1]
        commonest = np.maximum.reduceat(codes, starts)
        if (np.minimum.reduceat(codes, starts) != commonest).any():
            tracks = np.repeat(np.arange(len(starts)), np.diff(self._track_starts))
            base = len(self._samples.categories.names)
            pairs, counts = np.unique((tracks * base + codes)[codes != BLANK], return_counts=True)
            # The sort is stable, so a tie goes to the first name, whatever the rows' order.
            ranked = pairs[np.lexsort((-counts, pairs // base))]
            winners = ranked[_starts(ranked // base)[:-1]]
            commonest[winners // base] = winners % base
        for track in np.flatnonzero(commonest == BLANK).tolist():
            self._fail_track(track, "has no category. Fill it in on at least one row.")
        return commonest

    def _fail_track(self, track: int, problem: str) -> None:
        row = self._rows[self._track_starts[track] : self._track_starts[track + 1]].min()
        self._fail(row, f"track {quoted(self._track_ids[track])} {problem}")

    def _name_egos(self, is_ego: NDArray[np.bool_]) -> None:
        egos = np.flatnonzero(is_ego)
        for index in np.flatnonzero(np.diff(self._track_logs[egos]) == 0):
            self._fail_track(
                egos[index + 1],
                f"is a second ego, besides {quoted(self._track_ids[egos[index]])}. "
                "Give the ego one track_id, or give each drive its own log_id.",
            )
        for track in np.flatnonzero(~is_ego & (self._track_ids == EGO)).tolist():
            category = self._samples.categories.names[self._track_categories[track]]
            self._fail_track(
                track,
                f"has the ego's id but the category {quoted(category)}. "
                "Set its category to ego, or give it another track_id.",
            )
        self._track_ids[egos] = EGO

    def _check_durations(self) -> None:
        first_ns = np.minimum.reduceat(self._times_ns, self._log_starts[:-1])
        last_ns = np.maximum.reduceat(self._times_ns, self._log_starts[:-1])
        spans_ns = (last_ns - first_ns).view(np.uint64)  # The difference may pass 63 bits.
        for index in np.flatnonzero(spans_ns > MAX_LOG_HOURS * _NS_PER_HOUR):
            span = slice(self._log_starts[index], self._log_starts[index + 1])
            rows, times_ns = self._rows[span], self._times_ns[span]
            self._fail(
                rows[times_ns.argmax()],
                f"this row is {spans_ns[index] / _NS_PER_HOUR:,.1f} hours after row "
                f"{self._samples.table.line(rows[times_ns.argmin()])}, and a log may last "
                f"{MAX_LOG_HOURS}. Check both times and their unit, or split the log.",
            )


def _starts(values: NDArray[np.integer]) -> Rows:
    """Return where each run of equal values starts, and then where the last one ends."""
    return np.concatenate(([0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]))


def _expand(starts: Rows, lengths: Rows) -> Rows:
    """Return the ranges that have these starts and lengths, end to end."""
    ends = np.cumsum(lengths)
    rows: Rows = np.repeat(starts - (ends - lengths), lengths)
    rows += np.arange(len(rows))
    return rows

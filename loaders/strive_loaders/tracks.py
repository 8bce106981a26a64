"""The track table: one row per track and time."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from strive_loaders import _columns, _labels, _numbers, _table_files, _times
from strive_loaders._assembly import Samples, assemble
from strive_loaders._labels import BLANK, MAX_ID_CHARACTERS, Labels
from strive_loaders._messages import malformed, quoted
from strive_loaders._table import Table
from strive_loaders.source import Candidate, Format, Item

_KEYS = (*_columns.IDS, "category", *_columns.TIMES)


def _resembles(candidate: Candidate) -> bool:
    columns = candidate.columns
    has_time = not columns.isdisjoint(_columns.TIMES)
    has_track = "track_id" in columns
    if "caption" in columns and not (has_track and has_time):
        return False
    if has_track or any(columns.issuperset(pair) for pair in _columns.POSITIONS):
        return True
    # One sign alone is no proof: a metadata table may well have a category or a time.
    signs = (
        _columns.lookalike("track_id", columns) is not None,
        "category" in columns,
        not columns.isdisjoint(("timestamp_s", "timestamp_ns")),
        not columns.isdisjoint(_columns.MOTION),
    )
    return sum(signs) >= 2


def _locate(candidate: Candidate) -> Path:
    _check_columns(candidate.path, candidate.columns)
    return candidate.path


def _check_columns(path: Path, columns: Collection[str]) -> None:
    needed = ["track_id", "category"]
    if not any(name in columns for name in _columns.TIMES):
        needed.append("timestamp_s")
    for pair in _columns.POSITIONS:
        if any(name in columns for name in pair):
            needed += pair
    # Taking the file's stem instead would merge all of its logs into one.
    if _columns.lookalike("log_id", columns):
        needed.append("log_id")
    for name in needed:
        _columns.require(path, "track", name, columns)
    if "x" in columns and "y" in columns and not {"x_m", "forward_m"}.intersection(columns):
        raise malformed(
            path,
            "columns x and y have no unit or frame. "
            "Name them x_m and y_m (world), or forward_m and left_m (from the ego).",
        )


def _read(path: Path) -> Iterator[Item]:
    table = _table_files.read(path, _columns.FIELDS)
    columns = table.frame.columns
    _check_columns(path, columns)
    samples = Samples(
        table,
        logs=_log_ids(table),
        tracks=_labels.identifiers(table, "track_id"),
        categories=_labels.text(table, "category", MAX_ID_CHARACTERS),
        timestamp_ns=_times.nanoseconds(table, next(t for t in _columns.TIMES if t in columns)),
        fields={name: _numbers.floats(table, name) for name in _columns.FIELDS if name in columns},
        attributes={},
    )
    for name, dtype in sorted(table.frame.schema.items()):
        if name in _KEYS or name in _columns.FIELDS or dtype.is_nested() or dtype == pl.Binary:
            continue
        if (values := _numbers.floats_if_numeric(table, name)) is not None:
            samples.fields[name] = values
        else:
            samples.attributes[name] = _attribute(table, name)
    yield from assemble(samples)


def _log_ids(table: Table) -> Labels:
    if "log_id" not in table.frame.columns:
        stem = _table_files.stem(table.path)
        if len(stem) > MAX_ID_CHARACTERS or not stem.isprintable():
            raise malformed(
                table.path,
                f"the name {quoted(stem)} cannot serve as a log_id. "
                "Rename the file, or add a log_id column.",
            )
        return Labels.constant(stem, table.frame.height)
    logs = _labels.text(table, "log_id", MAX_ID_CHARACTERS)
    # The row could belong to any log, so none is known to be whole.
    if logs.codes.min() == BLANK:
        raise table.error(int(logs.codes.argmin()), "log_id is blank. Fill it in on every row.")
    return logs


def _attribute(table: Table, name: str) -> Labels:
    labels = _labels.text(table, name)
    names = labels.names[:-1]
    if all(name.lower() in ("true", "false") for name in names):
        return Labels(labels.codes, np.array([*map(str.lower, names), None], object))
    return labels


FORMAT = Format("tracks", holds_logs=True, resembles=_resembles, locate=_locate, read=_read)

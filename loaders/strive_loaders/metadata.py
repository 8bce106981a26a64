"""The metadata table: one row of facts per log."""

import datetime
import math
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from strive_loaders import _columns, _labels, _numbers, _table_files
from strive_loaders._labels import BLANK, Labels
from strive_loaders._messages import quoted
from strive_loaders._table import Table
from strive_loaders.log import LogMetadata
from strive_loaders.source import Candidate, Format, Item

_EXACT_WHOLE_FLOATS = 2**53


def _resembles(candidate: Candidate) -> bool:
    columns = candidate.columns
    return "log_id" in columns or _columns.lookalike("log_id", columns) is not None


def _locate(candidate: Candidate) -> Path:
    _columns.require(candidate.path, "metadata", "log_id", candidate.columns)
    return candidate.path


def _read(path: Path) -> Iterator[Item]:
    table = _table_files.read(path)
    _columns.require(path, "metadata", "log_id", table.frame.columns)
    logs = _labels.identifiers(table, "log_id")
    _reject_repeats(table, logs)
    untyped = table.find_untyped()
    columns = {
        name: _values(table, name, name in untyped)
        for name in table.frame.columns
        if name != "log_id"
    }
    errors = table.first_errors(logs.codes)
    codes, rows = np.unique(logs.codes, return_index=True)
    source = str(path)
    for log, row in zip(codes.tolist(), rows.tolist(), strict=True):
        facts = {name: values[row] for name, values in columns.items() if values[row] is not None}
        yield errors.get(log) or LogMetadata(logs.names[log], source, facts)


def _reject_repeats(table: Table, logs: Labels) -> None:
    _, firsts, groups = np.unique(logs.codes, return_index=True, return_inverse=True)
    first_rows = firsts[groups]
    is_repeat = (first_rows != np.arange(len(groups))) & (logs.codes != BLANK)

    def cause(row: int) -> str:
        log_id = quoted(logs.names[logs.codes[row]])
        return f"log_id {log_id} is also in row {table.line(first_rows[row])}"

    # With this many repeats it is some other table, and none of it should pass as metadata.
    if 2 * np.count_nonzero(is_repeat) >= len(is_repeat):
        row = int(is_repeat.argmax())
        raise table.error(
            row,
            f"{cause(row)}, but a metadata table has one row per log. Merge the rows; or, for "
            "tracks, add track_id, category and timestamp_s; or, for captions, add caption.",
        )
    table.reject(is_repeat, lambda row: f"{cause(row)}. Keep one row of metadata per log.")


def _values(table: Table, name: str, is_untyped: bool) -> list[Any]:
    """Return a column as JSON values, with None for blanks."""
    column = table.frame[name]
    if column.dtype in (pl.String, pl.Binary):
        labels = _labels.text(table, name)
        texts: list[Any] = labels.names[labels.codes].tolist()
        return _infer(table, pl.Series(name, texts, pl.String)) if is_untyped else texts
    if column.dtype == pl.Float32:
        column = column.cast(pl.String).cast(pl.Float64)  # Keeps 0.1 from becoming 0.10000000149.
    values = [_json(value) for value in column.to_list()]
    if column.dtype.is_nested():
        table.reject(
            np.array([_has_nul(value) for value in values]),
            lambda _: f"{name} contains a NUL character, which PostgreSQL cannot store. Remove it.",
        )
    return values


def _infer(table: Table, texts: pl.Series) -> list[Any]:
    """Type text by what most of its column holds. A word among numbers stays a word."""
    filled = texts.set(_numbers.is_blank(texts), None)
    if filled.count() and filled.str.to_lowercase().is_in(("true", "false")).all():
        return (filled.str.to_lowercase() == "true").to_list()
    if not filled.str.contains("[0-9]").any() or _numbers.has_codes(filled):
        return texts.to_list()
    plain = _numbers.plain(table, filled)
    numbers = plain.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    is_ambiguous = plain.is_null() & filled.is_not_null()
    is_decimal = numbers.is_not_null() & plain.str.contains(".", literal=True)
    if (
        2 * (numbers.count() + len(filled.filter(is_ambiguous))) < filled.count()
        # Long serial numbers must keep their digits, and versions 1.1 and 1.10 their difference.
        or (numbers.abs() >= _EXACT_WHOLE_FLOATS).any()
        or numbers.filter(is_decimal).n_unique() < plain.filter(is_decimal).n_unique()
    ):
        return texts.to_list()
    table.reject(
        is_ambiguous.to_numpy(), lambda row: _numbers.why_not_a_number(texts.name, texts[row])
    )
    return [
        text if number is None else _json(number)
        for text, number in zip(filled.to_list(), numbers.to_list(), strict=True)
    ]


def _json(value: Any) -> Any:
    match value:
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case float():
            if not math.isfinite(value):
                return None
            return int(value) if value.is_integer() and abs(value) < _EXACT_WHOLE_FLOATS else value
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return _json(value.total_seconds())
        case bytes():
            return value.hex()
        case list():
            return [_json(item) for item in value]
        case dict():
            items = ((str(key), _json(item)) for key, item in value.items())
            return {key: item for key, item in items if item is not None}
    return value


def _has_nul(value: Any) -> bool:
    if isinstance(value, dict):
        return _has_nul([*value, *value.values()])
    if isinstance(value, list):
        return any(map(_has_nul, value))
    return isinstance(value, str) and "\0" in value


FORMAT = Format("metadata", holds_logs=False, resembles=_resembles, locate=_locate, read=_read)

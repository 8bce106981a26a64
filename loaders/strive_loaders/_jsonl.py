"""JSON Lines: one object per line."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from strive_loaders import _columns, _text_files
from strive_loaders._messages import damaged, malformed
from strive_loaders._table import Rows, Table

_INSPECTED_LINES = 1000
_BLOCK_BYTES = 1 << 20
# Python's json module writes these, though JSON has no such values.
_NOT_A_NUMBER = re.compile(rb'(?<!\\)(":\s*)NaN(?=\s*[,}])')
_INFINITY = re.compile(rb'(?<!\\)(":\s*)(-?Infinity)(?=\s*[,}])')
_KEY_OF_BARE_VALUE = re.compile(rb'"([^"\\]*)"\s*:\s*[-0-9tf]')
_KEY = re.compile(r'"([^"\\]*)"\s*:')


def headings(path: Path) -> list[str]:
    """Return the keys near the top of the file, even if its lines are damaged."""
    head = _text_files.read_bytes(path, _text_files.HEAD_BYTES)
    if b"\0" in head.partition(b"\n")[0]:
        raise _text_files.not_utf8(path, 1)
    text = head.decode(errors="replace")
    keys: dict[str, None] = {}
    for line in text.split("\n"):
        try:
            keys.update(dict.fromkeys(json.loads(line).keys()))
        except (ValueError, AttributeError, RecursionError):
            continue
    return list(keys or dict.fromkeys(_KEY.findall(text)))


def read(path: Path) -> Table:
    data = _text_files.read_bytes(path)
    try:
        frame = _parse(data)
    except pl.exceptions.PolarsError:
        frame = _parse_leniently(path, data)

    def count_lines() -> Rows:
        lines = pl.read_lines(data).to_series()
        return np.flatnonzero((lines.str.strip_chars() != "").to_numpy()) + 1

    def find_untyped() -> set[str]:
        keys = set(_KEY_OF_BARE_VALUE.findall(data))
        return {_columns.normalise(key.decode(errors="replace")) for key in keys}

    return Table(path, _merge_spellings(path, frame), count_lines, find_untyped)


def _parse(data: bytes) -> pl.DataFrame:
    # Inspecting every line for its keys and types costs four times the parse, so try without.
    with suppress(pl.exceptions.PolarsError):
        frame = _parse_as_inferred(data, _INSPECTED_LINES)
        if _has_every_value(frame, data):
            return frame
    return _parse_as_inferred(data, None)


def _has_every_value(frame: pl.DataFrame, data: bytes) -> bool:
    """Account for every colon in the file: one left over may follow a key that was missed."""
    content = np.frombuffer(data, np.uint8)
    colons = sum(
        np.count_nonzero(content[start : start + _BLOCK_BYTES] == ord(":"))
        for start in range(0, len(content), _BLOCK_BYTES)
    )
    values = sum(column.count() for column in frame)
    if colons == values:
        return True
    in_text = sum(
        int(column.str.count_matches(":", literal=True).sum())
        for column in frame.select(pl.col(pl.String))
    )
    return bool(colons == values + in_text + data.count(b'":null') + data.count(b'": null'))


def _parse_as_inferred(data: bytes, inspected_lines: int | None) -> pl.DataFrame:
    schema = dict(pl.scan_ndjson(data, infer_schema_length=inspected_lines).collect_schema())
    for key, dtype in schema.items():
        # One 7.0 among whole numbers would otherwise round them all to floats.
        if dtype.is_float() and _columns.normalise(key) in (*_columns.IDS, "timestamp_ns"):
            schema[key] = pl.String()
    return pl.read_ndjson(data, schema=schema)


def _parse_leniently(path: Path, data: bytes) -> pl.DataFrame:
    """Parse NaN and keys whose values differ in type, or say which line is at fault."""
    data = _INFINITY.sub(rb'\1"\2"', _NOT_A_NUMBER.sub(rb"\1null", data))
    try:
        return _parse(data)
    except pl.exceptions.PolarsError:
        keys = {key: pl.String for record in _records(path, data) for key in record}
    try:
        return pl.read_ndjson(data, schema=keys)
    except pl.exceptions.PolarsError as error:
        raise damaged(path, "JSON Lines", error) from error


def _records(path: Path, data: bytes) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(io.StringIO(_text_files.decode(path, data)), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
            raise malformed(
                path, f"the line is not valid JSON ({cause}). Write one object per line.", number
            ) from error
        if not isinstance(record, dict):
            raise malformed(path, "the line is no JSON object. Write one object per line.", number)
        yield record


def _merge_spellings(path: Path, frame: pl.DataFrame) -> pl.DataFrame:
    """Name the columns, joining keys that different lines spell differently."""
    columns: dict[str, pl.Series] = {}
    for column in frame:
        name = _columns.normalise(column.name)
        if name in columns:
            other = columns[name]
            if column.dtype != other.dtype or (column.is_not_null() & other.is_not_null()).any():
                _columns.normalise_all(path, [other.name, column.name])
            columns[name] = other.fill_null(column)
        elif name:
            columns[name] = column
    return pl.DataFrame(columns)

"""Delimited text, with the header and the separator found by the column names."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from strive_loaders import _columns, _text_files
from strive_loaders._messages import malformed, quoted
from strive_loaders._table import Rows, Table

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 50
_BATCH_ROWS = 100_000
_CLOSING_FENCE = re.compile(rb"(?<=\n)```\s*\Z")


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    headings: list[str]


def headings(path: Path) -> list[str]:
    """Return the header's cells, or none if no line near the top names a known column."""
    header = _find_header(path, _text_files.read_bytes(path, _text_files.HEAD_BYTES))
    return header.headings if header else []


def read(path: Path, float_columns: tuple[str, ...]) -> Table:
    data = _text_files.read_bytes(path)
    # In a table pasted from Markdown, the opening fence passes for a title.
    if closing := _CLOSING_FENCE.search(data, max(len(data) - _text_files.HEAD_BYTES, 0)):
        data = data[: closing.start()]
    header = _find_header(path, data[: _text_files.HEAD_BYTES])
    if header is None:
        raise malformed(path, "has no header. Put the column names in the first row.")
    names = _columns.normalise_all(path, header.headings, header.line)
    cells = _parse_quickly(data, header, [name in float_columns for name in names])
    if cells is None:
        cells = _parse_leniently(path, data, header)

    def count_lines() -> Rows:
        spans = np.ones(cells.height, np.int64)
        for column in cells.select(pl.col(pl.String)):
            spans += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
        return header.line + 1 + np.cumsum(spans) - spans

    named = [cells[:, index].alias(name) for index, name in enumerate(names) if name]
    table = Table(path, pl.DataFrame(named), count_lines, lambda: names)
    _refuse_unnamed_values(table, cells, names)
    _refuse_cut_off_row(table, data, header)
    return _without_repeated_headers(table, header, names)


def _find_header(path: Path, head: bytes) -> _Header | None:
    lines = head.decode(errors="replace").split("\n", _MAX_TITLE_LINES + 1)[: _MAX_TITLE_LINES + 1]
    best, best_score = None, 0
    for number, line in enumerate(lines, start=1):
        for separator in [mark for mark in _SEPARATORS if mark in line] or ",":
            cells = next(_reader([line.replace("\r", "")], separator), [])
            known = _columns.KNOWN.intersection(map(_columns.normalise, cells))
            # An id counts double, so that a title that says "Category" loses to log_id.
            score = len(known) + len(known.intersection(_columns.IDS))
            if score > best_score:
                best, best_score = _Header(number, separator, cells), score
        if best_score >= 3:
            return best
    if b"\0" in head.partition(b"\n")[0]:
        raise _text_files.not_utf8(path, 1)
    if best is None and re.search(r"\b(log|track)_id\b", lines[0], re.IGNORECASE):
        raise malformed(
            path, "the columns cannot be told apart. Separate them with , ; | or tabs.", 1
        )
    return best


def _reader(lines: list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _parse_quickly(data: bytes, header: _Header, is_float: list[bool]) -> pl.DataFrame | None:
    """Parse a file that keeps to RFC 4180, or return None."""
    if f'{header.separator} "'.encode() in data[: _text_files.HEAD_BYTES]:
        return None  # Polars would keep these quotes as part of the value.
    as_text: list[pl.DataType] = [pl.String()] * len(is_float)
    as_floats: list[pl.DataType] = [pl.Float64() if wanted else pl.String() for wanted in is_float]
    for dtypes in [as_floats, as_text] if any(is_float) else [as_text]:
        try:
            return pl.read_csv(
                data,
                separator=header.separator,
                skip_lines=header.line - 1,
                infer_schema=False,
                new_columns=[str(index) for index in range(len(dtypes))],
                schema_overrides=dtypes,
            )
        except pl.exceptions.PolarsError:
            continue
    return None


def _parse_leniently(path: Path, data: bytes, header: _Header) -> pl.DataFrame:
    """Parse stray quotes and spare separators, or say which line is at fault."""
    schema = {str(index): pl.String for index in range(len(header.headings))}
    rows = _lenient_rows(path, _text_files.decode(path, data), header)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pl.DataFrame(batch, schema, orient="row"))
    return pl.concat(batches)


def _lenient_rows(path: Path, text: str, header: _Header) -> Iterator[list[str]]:
    width = len(header.headings)
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise malformed(
                    path,
                    f"the row has {len(cells)} values but the header has {width}. "
                    f"Put double quotes around values that contain {header.separator!r}.",
                    line,
                )
            yield cells[:width] + [""] * (width - len(cells))
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise malformed(
            path,
            f"the row's quotes do not pair up ({error}). "
            'Close each quoted value, and write a quote inside one as "".',
            line,
        ) from error


def _refuse_unnamed_values(table: Table, cells: pl.DataFrame, names: list[str]) -> None:
    # Unnamed columns on the left are a data frame's index, or a spreadsheet's margin.
    first_named = next(index for index, name in enumerate(names) if name)
    for index in range(first_named, len(names)):
        if not names[index] and len(rows := (cells[:, index].str.strip_chars() != "").arg_true()):
            raise table.error(
                rows[0],
                f"column {index + 1} holds {quoted(cells[rows[0], index])} but has no name. "
                "Name the column in the header, or remove it.",
            )


def _refuse_cut_off_row(table: Table, data: bytes, header: _Header) -> None:
    last_line = data[data.rfind(b"\n") + 1 :].decode(errors="replace").strip("\r\x1a")
    if '"' in last_line or not last_line.strip() or table.frame.is_empty():
        return
    if last_line.count(header.separator) + 1 < sum(map(bool, header.headings)):
        raise table.error(
            table.frame.height - 1,
            "the file ends in the middle of a row. Copy it again, or complete the row.",
        )


def _without_repeated_headers(table: Table, header: _Header, names: list[str]) -> Table:
    """Drop the headers that joining files end to end leaves among the rows."""
    if any(dtype != pl.String for dtype in table.frame.dtypes):
        return table
    is_header = pl.all_horizontal(
        pl.col(name).str.strip_chars(" \ufeff") == heading.strip()
        for name, heading in zip(names, header.headings, strict=True)
        if name
    )
    return table.without(table.frame.select(is_header).to_series())

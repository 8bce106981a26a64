"""Opens a table, whichever kind of file holds it."""

from pathlib import Path

import polars as pl

from strive_loaders import _columns, _csv, _jsonl, _parquet
from strive_loaders._messages import malformed
from strive_loaders._table import Table

_PARQUET = (".parquet", ".pq")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
# Most .txt and .json files in a folder are something else, so these load only when named.
_SEARCHED = (".csv", ".tsv", ".jsonl", ".ndjson", *_PARQUET)
_READABLE = (*_SEARCHED, ".txt", ".json")


def stem(path: Path) -> str:
    return _unzipped(path).stem


def column_names(path: Path, *, named: bool) -> frozenset[str]:
    """Return the normalised names from the file's head; none if it is no table."""
    suffix = _suffix(path)
    if suffix not in (_READABLE if named else _SEARCHED):
        return frozenset()
    if path.stat().st_size == 0:
        raise malformed(path, "the file is empty. Export it again, or remove it.")
    reader = _parquet if suffix in _PARQUET else _jsonl if suffix in _JSON_LINES else _csv
    return frozenset(map(_columns.normalise, reader.headings(path))) - {""}


def read(path: Path, float_columns: tuple[str, ...] = ()) -> Table:
    """Return the rows that are not empty. Naming the numeric columns only saves time."""
    suffix = _suffix(path)
    if suffix in _PARQUET:
        table = _parquet.read(path)
    elif suffix in _JSON_LINES:
        table = _jsonl.read(path)
    else:
        table = _csv.read(path, float_columns)
    table = _without_empty_rows(table)
    if table.frame.is_empty():
        raise malformed(path, "the table has no rows. Export it again, or remove it.")
    return table


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _suffix(path: Path) -> str:
    return _unzipped(path).suffix.lower()


def _without_empty_rows(table: Table) -> Table:
    is_empty = pl.repeat(True, table.frame.height, eager=True)
    # Numbers go first: one full column of them settles it without a look at any text.
    for column in sorted(table.frame, key=lambda column: column.dtype == pl.String):
        if column.dtype == pl.String:
            is_empty &= column.str.strip_chars().fill_null("") == ""
        else:
            is_empty &= column.is_null()
        if not is_empty.any():
            break
    return table.without(is_empty)

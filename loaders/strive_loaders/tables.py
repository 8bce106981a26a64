"""Typed columns from a table that is no log, such as ground truth. Any bad row fails the file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from strive_loaders import _columns, _labels, _numbers, _table_files, _times
from strive_loaders._messages import damaged, malformed, quoted, unreadable
from strive_loaders._table import Table

__all__ = ["Columns", "open_table", "quoted"]

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), 1)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0"), 0)


class Columns:
    """Converts columns. Blank cells, and all the cells of an absent column, are null."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __contains__(self, name: str) -> bool:
        return name in self._table.frame.columns

    def require(
        self, needed: Sequence[str], known: Sequence[str], ignored: Sequence[str] = ()
    ) -> None:
        """Raise if a needed column is absent, or if any known one seems to be misspelt."""
        unknown = set(self._table.frame.columns) - {*known, *ignored}
        for name in known:
            if name in self:
                continue
            similar = _columns.lookalike(name, unknown) if len(name) > 1 else None
            if similar or name in needed:
                remedy = f"Rename {quoted(similar)} to {name}" if similar else "Add it"
                raise malformed(self._table.path, f"the table has no {name} column. {remedy}.")

    def text(self, name: str) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.String())
        labels = _labels.text(self._table, name)
        return pl.Series(name, labels.names.tolist(), pl.String).gather(labels.codes)

    def floats(self, name: str) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.Float64())
        return pl.Series(name, _numbers.floats(self._table, name), nan_to_null=True)

    def nanoseconds(self, name: str) -> pl.Series:
        return pl.Series(name, _times.nanoseconds(self._table, name))

    def choices(self, name: str, codes: Mapping[str, int], remedy: str) -> pl.Series:
        """Return each cell's code. The keys of `codes` are in lower case."""
        cells = self.text(name)
        spellings = cells.unique().drop_nulls()
        plain = spellings.str.to_lowercase().str.replace(r"[.,]0+$", "")
        code_of_spelling = plain.replace_strict(codes, default=None, return_dtype=pl.Int64)
        values = cells.replace_strict(spellings, code_of_spelling, default=None).cast(pl.Int64)
        is_bad = values.is_null() & cells.is_in(
            spellings.filter(~_numbers.is_blank(spellings)).implode()
        )
        self._table.reject(
            is_bad.fill_null(False).to_numpy(),
            lambda row: f"{name} is {quoted(cells[row])}. {remedy}",
        )
        return values

    def flags(self, name: str) -> pl.Series:
        return self.choices(name, _FLAGS, "Write true or false.").cast(pl.Boolean)

    def reject(self, is_bad: pl.Series, problem: str) -> None:
        """Note bad rows. The earliest of all is raised when the table is closed."""
        self._table.reject(is_bad.fill_null(False).to_numpy(), lambda _: problem)

    def place(self, row: int) -> str:
        return f"{self._table.path}, row {self._table.line(row)}"

    def _nulls(self, name: str, dtype: pl.DataType) -> pl.Series:
        return pl.repeat(None, self._table.frame.height, dtype=dtype, eager=True).alias(name)


@contextmanager
def open_table(path: Path, float_columns: tuple[str, ...] = ()) -> Iterator[Columns]:
    """Open a CSV, Parquet or JSON Lines file. Naming the numeric columns only saves time."""
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise malformed(
            path, "is a pickle, and opening one can run code. Convert it to Parquet or CSV."
        )
    try:
        table = _table_files.read(path, float_columns)
        yield Columns(table)
    except OSError as error:
        raise unreadable(path, error) from error
    except pl.exceptions.PanicException as error:  # Some damage shows only when a value is used.
        raise damaged(path, "table", error) from error
    for fault in table.first_errors(np.zeros(table.frame.height, np.int32)).values():
        raise fault

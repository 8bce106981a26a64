"""A table as parsed from any kind of file, with what is needed to report its bad rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders._messages import malformed
from strive_loaders.errors import MalformedLogError

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class _Fault:
    rows: Rows
    describe: Callable[[int], str]


@dataclass
class Table:
    """Cells under normalised column names. A row is an index into `frame`.

    Converters call `reject` instead of raising, so that a bad cell fails only its own log.
    """

    path: Path
    frame: pl.DataFrame
    count_lines: Callable[[], Rows]  # Each row's number in the file; only errors need it.
    # The text columns in which the file may have meant numbers; only metadata needs them.
    find_untyped: Callable[[], Collection[str]] = tuple
    _faults: list[_Fault] = field(default_factory=list)

    @cached_property
    def _lines(self) -> Rows:
        return self.count_lines()

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def error(self, row: int, problem: str) -> MalformedLogError:
        return malformed(self.path, problem, self.line(row))

    def reject(self, is_bad: NDArray[np.bool_], describe: Callable[[int], str]) -> None:
        """Note the rows that cannot be loaded; `describe` gives a row's cause and remedy."""
        if is_bad.any():
            self._faults.append(_Fault(np.flatnonzero(is_bad), describe))

    def first_errors(self, log_codes: NDArray[np.int32]) -> dict[int, MalformedLogError]:
        """Return the error of the earliest rejected row of each log that has one."""
        earliest: dict[int, tuple[int, _Fault]] = {}
        for fault in self._faults:
            logs, firsts = np.unique(log_codes[fault.rows], return_index=True)
            for log, row in zip(logs.tolist(), fault.rows[firsts].tolist(), strict=True):
                if log not in earliest or row < earliest[log][0]:
                    earliest[log] = (row, fault)
        return {log: self.error(row, fault.describe(row)) for log, (row, fault) in earliest.items()}

    def without(self, is_dropped: pl.Series) -> "Table":
        """Return the table less some rows, with the others keeping their numbers."""
        if not is_dropped.any():
            return self
        is_kept = ~is_dropped.fill_null(False)
        return Table(
            self.path,
            self.frame.filter(is_kept),
            lambda: self._lines[is_kept.to_numpy()],
            self.find_untyped,
        )

"""Parquet files."""

from pathlib import Path

import numpy as np
import polars as pl

from strive_loaders import _columns
from strive_loaders._messages import damaged
from strive_loaders._table import Table

# Polars panics on some damaged pages, and reports others as OSError.
PARSER_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def headings(path: Path) -> list[str]:
    with path.open("rb") as file:
        try:
            return pl.scan_parquet(file).collect_schema().names()
        except PARSER_ERRORS as error:
            raise damaged(path, "Parquet", error) from error


def read(path: Path) -> Table:
    # An open file, because Polars reads patterns and partitions into a path.
    with path.open("rb") as file:
        try:
            cells = pl.read_parquet(file)
        except PARSER_ERRORS as error:
            raise damaged(path, "Parquet", error) from error
    names = _columns.normalise_all(path, cells.columns)
    frame = pl.DataFrame({name: column for name, column in zip(names, cells, strict=True) if name})
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    return Table(path, frame, lambda: np.arange(1, frame.height + 1))

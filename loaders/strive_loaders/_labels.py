"""Columns of text, each distinct value cleaned and checked once."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders._messages import quoted
from strive_loaders._table import Table

MAX_ID_CHARACTERS = 200
BLANK = -1


@dataclass(frozen=True)
class Labels:
    """Row i holds names[codes[i]]. Names are sorted, and end with the None that BLANK picks."""

    codes: NDArray[np.int32]
    names: NDArray[np.object_]

    @classmethod
    def constant(cls, name: str, row_count: int) -> "Labels":
        return cls(np.zeros(row_count, np.int32), np.array([name, None], object))


def text(table: Table, name: str, max_characters: int | None = None) -> Labels:
    """Return a column as trimmed text."""
    column = table.frame[name]
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise table.error(0, f"{name} holds lists or objects. Give each row one plain value.")
    # Ids often come in long runs, and comparing neighbours is much cheaper than hashing.
    starts_run = column.ne_missing(column.shift()).scatter(0, True)
    has_runs = 4 * starts_run.sum() < len(column)
    values = _as_text(table, column.filter(starts_run) if has_runs else column)
    spellings = values.unique().drop_nulls()
    cleaned = spellings.str.strip_chars().str.replace_many(["\r\n", "\u00a0"], ["\n", " "])
    names = cleaned.filter(cleaned != "").unique().sort()
    code_of_spelling = np.append(_positions(cleaned, names), np.int32(BLANK))
    codes = code_of_spelling[_positions(values, spellings)]
    if has_runs:
        codes = np.repeat(codes, np.diff(starts_run.arg_true().to_numpy(), append=len(column)))
    labels = Labels(codes, np.array([*names.to_list(), None], object))

    def reject(is_bad_name: pl.Series, problem: str) -> None:
        if is_bad_name.any():
            table.reject(
                np.append(is_bad_name.to_numpy(), False)[codes],
                lambda row: f"{name} {quoted(labels.names[codes[row]])} {problem}",
            )

    reject(
        names.str.contains("\0", literal=True),
        "contains a NUL character, which PostgreSQL cannot store. Remove it.",
    )
    if max_characters is not None:
        reject(
            names.str.len_chars() > max_characters,
            f"is longer than {max_characters} characters. Shorten it.",
        )
    return labels


def identifiers(table: Table, name: str) -> Labels:
    """Return a column that every row must fill."""
    labels = text(table, name, MAX_ID_CHARACTERS)
    table.reject(labels.codes == BLANK, lambda _: f"{name} is blank. Fill it in on every row.")
    return labels


def _positions(values: pl.Series, among: pl.Series) -> NDArray[np.int32]:
    positions = values.cast(pl.Enum(among), strict=False).to_physical()
    return positions.cast(pl.Int32).fill_null(BLANK).to_numpy()


def _as_text(table: Table, values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        # Data frames turn whole numbers into floats as soon as one is missing.
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_temporal():
        return values.dt.to_string("iso:strict" if values.dtype == pl.Datetime else "iso")
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise table.error(0, f"{values.name} is not UTF-8 text. Store it as text.") from error

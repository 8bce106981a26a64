"""Columns of numbers, however they are spelled."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders import _columns
from strive_loaders._messages import quoted
from strive_loaders._table import Table

_BLANKS = ("", "na", "n/a", "#n/a", "<na>", "null", "none", "nan", r"\n")
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_SAMPLE_ROWS = 2000

_DECIMAL_COMMA = r"^[+-]?([0-9]*|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+([eE][+-]?[0-9]+)?$"
_DECIMAL_POINT = r"^[+-]?([0-9]*|[0-9]{1,3}(,[0-9]{3})+)\.[0-9]+([eE][+-]?[0-9]+)?$"
_GROUPED_WHOLE = r"^[+-]?[1-9][0-9]{0,2}((,[0-9]{3}){2,}|(\.[0-9]{3}){2,})$"
_GROUPED_BY_SPACES = r"^[+-]?[0-9]{1,3}([\s'\u2019][0-9]{3})+([.,][0-9]+)?$"
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_CODE = r"^\s*0[0-9]+\s*$"


class _Style(NamedTuple):
    decimal_mark: str | None  # None where nothing settles it.
    groups_thousands: bool


def floats(table: Table, name: str) -> NDArray[np.float64]:
    """Return a column that must be numeric, with NaN for blanks."""
    column = table.frame[name]
    if column.dtype == pl.String:
        return _checked(table, name, *_parse(table, column))
    if not column.dtype.is_numeric() and column.dtype != pl.Null:
        raise table.error(0, f"{name} holds {column.dtype} values. Store it as numbers.")
    return _checked(table, name, column.cast(pl.Float64), None)


def floats_if_numeric(table: Table, name: str) -> NDArray[np.float64] | None:
    """Return a column as `floats` does if at least half of its values are numbers."""
    column = table.frame[name]
    if column.dtype != pl.String:
        return floats(table, name) if column.dtype.is_numeric() else None
    if not column.str.contains("[0-9]").any() or has_codes(column):
        return None
    values, is_word = _parse(table, column)
    if is_word is not None:
        # A number that could be read two ways is still a number, and deserves its error.
        unclear = _count(is_word & column.str.strip_chars().str.contains(_AMBIGUOUS))
        if _count(is_word) - unclear > values.count() + unclear:
            return None
    return _checked(table, name, values, is_word)


def has_codes(column: pl.Series) -> bool:
    """Say whether reading the text as numbers would lose leading zeros, as in 0007."""
    return column.str.contains(_CODE).any()


def is_blank(column: pl.Series) -> pl.Series:
    """Mark the text that stands for a missing number."""
    return column.str.strip_chars().str.to_lowercase().is_in(_BLANKS).fill_null(True)


def plain(table: Table, column: pl.Series) -> pl.Series:
    """Respell numbers with a decimal point and no grouping; null where that is a guess."""
    mark, groups_thousands = _style(table)
    cell = pl.col("cell")
    has_other_mark = cell.str.contains(_AMBIGUOUS) & ~cell.str.contains(mark or ".", literal=True)
    respelled = (
        pl.when(has_other_mark & (not groups_thousands))
        .then(None)
        .when(has_other_mark | cell.str.contains(_GROUPED_WHOLE))
        .then(cell.str.replace_all("[.,]", ""))
        .when(cell.str.contains(_DECIMAL_COMMA) & (mark != "."))
        .then(cell.str.replace_many([".", ","], ["", "."]))
        .when(cell.str.contains(_DECIMAL_POINT))
        .then(cell.str.replace_all(",", "", literal=True))
        .otherwise(cell)
    )
    unspaced = (
        pl.when(cell.str.contains(_GROUPED_BY_SPACES))
        .then(cell.str.replace_all(r"[\s'\u2019]", ""))
        .otherwise(cell)
    )
    trimmed = column.str.strip_chars().str.replace("\u2212", "-", literal=True)
    cells = trimmed.to_frame("cell").select(cell=unspaced)
    return cells.select(respelled.alias(column.name)).to_series()


def cast(table: Table, column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Convert text to numbers, with null for whatever is not one."""
    values = column.cast(dtype, strict=False)
    is_unread = values.is_null() & column.is_not_null()
    if _style(table).decimal_mark == ",":
        values = column.str.replace(",", ".", literal=True).cast(dtype, strict=False)
        is_unread &= values.is_null()
        is_unread |= column.str.contains(".", literal=True)  # It may separate thousands.
    if not is_unread.any():
        return values
    rows = is_unread.arg_true()
    respelled = plain(table, column.gather(rows)).cast(dtype, strict=False)
    return values.scatter(rows, respelled)


def why_not_a_number(name: str, cell: str) -> str:
    spelling = pl.Series([cell.strip()])
    if spelling.str.contains(_AMBIGUOUS).item():
        return (
            f"{name} is {quoted(cell)}, which may have a decimal mark or a thousands separator. "
            "Write numbers with a decimal point and no thousands separators."
        )
    if spelling.str.contains(_DECIMAL_COMMA).item():
        return (
            f"{name} is {quoted(cell)}, but the file's other numbers have a decimal point. "
            "Use one decimal mark throughout."
        )
    return (
        f"{name} is {quoted(cell)}, which is not a number. Write a bare number, or leave it blank."
    )


def _style(table: Table) -> _Style:
    """Tell how the file writes numbers, from those that can be read only one way."""
    sample = table.frame.gather_every(1 + table.frame.height // _SAMPLE_ROWS)
    sample = sample.drop(*_columns.IDS, "category", "caption", strict=False)
    texts = [column for column in sample if column.dtype == pl.String]
    cells = pl.concat([pl.Series(dtype=pl.String), *texts])
    if not cells.str.contains(",", literal=True).any():
        return _Style(".", groups_thousands=False)
    cells = cells.str.strip_chars().str.replace_all(r"[\s'\u2019\u2212]", "")
    cells = cells.filter(~cells.str.contains(_AMBIGUOUS))
    commas = _count(cells.str.contains(_DECIMAL_COMMA))
    points = _count(cells.str.contains(_DECIMAL_POINT)) + sum(
        _count(column.fill_nan(None) % 1 != 0) for column in sample if column.dtype.is_float()
    )
    mark = "," if commas > points else "." if points else None
    grouped = r"[0-9]\.[0-9]{3}[.,][0-9]" if mark == "," else r"[0-9],[0-9]{3}[.,][0-9]"
    return _Style(mark, groups_thousands=cells.str.contains(grouped).any())


def _count(flags: pl.Series) -> int:
    return int(flags.sum())


def _parse(table: Table, column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Return the numbers, and which cells are neither numbers nor blank if any might be."""
    values = cast(table, column, pl.Float64())
    if values.null_count() == column.null_count():
        return values, None
    return values, values.is_null() & ~is_blank(column)


def _checked(
    table: Table, name: str, values: pl.Series, is_word: pl.Series | None
) -> NDArray[np.float64]:
    if is_word is not None:
        table.reject(is_word.to_numpy(), lambda row: why_not_a_number(name, table.frame[row, name]))
    array = values.to_numpy()
    if np.fmax.reduce(array) > _FLOAT32_MAX or np.fmin.reduce(array) < -_FLOAT32_MAX:
        table.reject(
            np.abs(array) > _FLOAT32_MAX,
            lambda row: (
                f"{name} is {array[row]}, which is infinite or beyond ±3.4e38. "
                "Correct it, or leave it blank."
            ),
        )
    return array

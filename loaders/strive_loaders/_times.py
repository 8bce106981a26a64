"""Columns of times, as exact nanoseconds."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders import _numbers
from strive_loaders._messages import quoted
from strive_loaders._table import Table

NS_PER_S = 10**9
_NS_PER_TICK = {"ms": 10**6, "us": 10**3, "ns": 1}
_MAX_S = 9.2e9  # What 64 bits of nanoseconds hold: the years 1678 to 2261.
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9]{2}:[0-9]{2}:[0-9]{2}"
_ROUNDED_BY_SPREADSHEET = r"^\s*[0-9][.,][0-9]{1,5}E\+[1-9][0-9]\s*$"


def nanoseconds(table: Table, name: str) -> NDArray[np.int64]:
    """Return timestamp_ns, timestamp_s or timestamp. Dates count from 1970, in UTC."""
    column = table.frame[name]
    if isinstance(dtype := column.dtype, (pl.Datetime, pl.Duration)):
        times_ns = _scaled(column.to_physical(), _NS_PER_TICK[dtype.time_unit])
    elif _holds_dates(column):
        times_ns = _from_iso(column)
    elif name == "timestamp":
        raise table.error(
            0,
            f"timestamp is {quoted(column[0])}, which has no unit and is no ISO 8601 time. "
            "Name the column timestamp_s or timestamp_ns, or write 2024-05-17T09:30:00.1Z.",
        )
    elif not column.dtype.is_numeric() and column.dtype not in (pl.String, pl.Null):
        raise table.error(0, f"{name} holds {column.dtype} values. Store it as numbers.")
    elif name == "timestamp_ns":
        times_ns = _from_nanoseconds(table, column)
    else:
        times_ns = _from_seconds(table, column)
    if times_ns.has_nulls():
        table.reject(times_ns.is_null().to_numpy(), lambda row: _why_not_a_time(column, row))
    return times_ns.fill_null(0).to_numpy()


def _holds_dates(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return False
    sample = column.drop_nulls().head(100).str.strip_chars()
    return 2 * sample.str.contains(_ISO).sum() > len(sample)


def _from_iso(column: pl.Series) -> pl.Series:
    spelled = column.str.strip_chars().str.to_uppercase().str.replace(" ", "T", literal=True)
    spelled = spelled.str.replace_many([" ", "UTC", ","], ["", "Z", "."])
    zoned, naive = (
        spelled.str.to_datetime(pattern, time_unit="ns", strict=False).to_physical()
        for pattern in ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f")
    )
    year = spelled.str.head(4)
    return zoned.fill_null(naive).set(((year < "1678") | (year > "2261")).fill_null(True), None)


def _from_nanoseconds(table: Table, column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column.cast(pl.Int64, strict=False)
    if column.dtype == pl.String:
        times_ns = column.cast(pl.Int64, strict=False)
        if not times_ns.has_nulls():
            return times_ns
        column = column.set(column.str.contains(_ROUNDED_BY_SPREADSHEET).fill_null(True), None)
        column = _numbers.cast(table, column, pl.Decimal(38, 9))
    whole = column.cast(pl.Int64, strict=False)
    # A fraction of a nanosecond means that the column is in some other unit.
    return whole.set((whole.cast(column.dtype) != column).fill_null(True), None)


def _from_seconds(table: Table, column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return _scaled(column.cast(pl.Int64, strict=False), NS_PER_S)
    if column.dtype == pl.Float64:
        return _from_float_seconds(column.to_numpy())
    # As decimal text, where 0.1 is exact.
    exact_s = _numbers.cast(table, column.cast(pl.String), pl.Decimal(38, 9))
    return exact_s.to_physical().cast(pl.Int64, strict=False)


def _from_float_seconds(times_s: NDArray[np.float64]) -> pl.Series:
    """Round to the last decimal place that a float of each size can hold."""
    if times_s.min() > -(2**21) and times_s.max() < 2**21:
        scaled = times_s * NS_PER_S
        return pl.Series(np.rint(scaled, out=scaled).astype(np.int64))
    is_valid = np.abs(times_s) < _MAX_S
    fraction_s, whole_s = np.modf(np.where(is_valid, times_s, 0.0))
    size_s = np.abs(whole_s)
    step_ns = np.select([size_s >= 2**29, size_s >= 2**26, size_s >= 2**23], [1000, 100, 10], 1)
    fraction_ns = np.rint(fraction_s * NS_PER_S / step_ns).astype(np.int64) * step_ns
    times_ns = pl.Series(whole_s.astype(np.int64) * NS_PER_S + fraction_ns)
    return times_ns.set(pl.Series(~is_valid), None)


def _scaled(ticks: pl.Series, ns_per_tick: int) -> pl.Series:
    limit = int(_MAX_S) * NS_PER_S // ns_per_tick
    return ticks.set(~ticks.is_between(-limit, limit).fill_null(False), None) * ns_per_tick


def _why_not_a_time(column: pl.Series, row: int) -> str:
    name, cell = column.name, column.slice(row, 1).cast(pl.String)
    if _numbers.is_blank(cell).item():
        return f"{name} is blank. Give every row a time, or remove the row."
    shown = f"{name} is {quoted(cell.item())}"
    if name == "timestamp_ns" and cell.str.contains(_ROUNDED_BY_SPREADSHEET).item():
        return f"{shown}, which a spreadsheet has rounded. Export the column with all its digits."
    if cell.cast(pl.Float64, strict=False).item() is not None and not _holds_dates(column):
        if name == "timestamp_ns":
            return f"{shown}, which is no 64-bit whole number. For seconds, name it timestamp_s."
        return f"{shown}, which is too large for seconds. Correct it, or check the column's unit."
    if cell.str.contains(r"^\s*[+-]?[0-9]+[.,][0-9]+\s*$").item() and not _holds_dates(column):
        return _numbers.why_not_a_number(name, cell.item())
    return (
        f"{shown}, which cannot be read as a time. "
        "Use numbers throughout, or ISO 8601 throughout (2024-05-17T09:30:00.1Z)."
    )

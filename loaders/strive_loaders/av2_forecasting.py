"""Argoverse 2 motion-forecasting scenarios: a Parquet file of tracks, with a map beside it."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders import _av2_map, _labels, _numbers, _parquet
from strive_loaders._assembly import Samples, assemble
from strive_loaders._labels import MAX_ID_CHARACTERS, Labels
from strive_loaders._messages import malformed, quoted
from strive_loaders._table import Table
from strive_loaders.log import EGO, Log
from strive_loaders.source import Candidate, Format, Item

_AV = "AV"
_TEXTS = ("scenario_id", "track_id", "object_type", "focal_track_id", "city")
_CLOCK = ("start_timestamp", "end_timestamp", "num_timestamps")
_STATE = ("timestep", "position_x", "position_y", "heading", "velocity_x", "velocity_y")
_TELLTALES = frozenset(("scenario_id", "focal_track_id", "object_type", "num_timestamps"))
_STANDSTILL_MPS, _SUDDEN_MPS = 0.5, 2.0
_REMEDY = "Use the data set's own file."


def _resembles(candidate: Candidate) -> bool:
    # A track table that was converted from a scenario may have kept its columns.
    return (
        candidate.path.suffix.lower() in (".parquet", ".pq")
        and len(candidate.columns & _TELLTALES) >= 3
        and "category" not in candidate.columns
    )


def _owns(path: Path) -> bool:
    scenario_id = path.stem.removeprefix("log_map_archive_")
    return (
        path.match(_av2_map.ARCHIVES)
        and path.with_name(f"scenario_{scenario_id}.parquet").is_file()
    )


def _read(path: Path) -> Iterator[Item]:
    table = _read_table(path)
    scenario_id, focal_id, city = (
        _constant(table, name) for name in ("scenario_id", "focal_track_id", "city")
    )
    samples = Samples(
        table,
        logs=Labels.constant(scenario_id, table.frame.height),
        tracks=_labels.identifiers(table, "track_id"),
        categories=_labels.text(table, "object_type", MAX_ID_CHARACTERS),
        timestamp_ns=_timestamps_ns(table),
        fields={
            "x_m": _numbers.floats(table, "position_x"),
            "y_m": _numbers.floats(table, "position_y"),
            "yaw_rad": _numbers.floats(table, "heading"),
            "speed_mps": np.hypot(*(_numbers.floats(table, f"velocity_{axis}") for axis in "xy")),
        },
        attributes={},
    )
    metadata = {"city": city, "focal_track_id": EGO if focal_id == _AV else focal_id}
    archives = [found for found in path.parent.glob(_av2_map.ARCHIVES) if scenario_id in found.name]
    for item in assemble(samples):
        if isinstance(item, Log):
            fields = item.fields | {"speed_mps": _speeds_without_padding_mps(item)}
            item = replace(item, fields=fields, metadata=metadata, map=_av2_map.read(archives))
        yield item


def _speeds_without_padding_mps(log: Log) -> NDArray[np.float64]:
    """The files give a moving track no velocity in up to three steps at an end: that is unknown."""
    speed_mps = log.fields["speed_mps"].copy()
    for track_mps in np.split(speed_mps, log.track_starts[1:-1]):
        for end_mps in track_mps[:4], track_mps[:-5:-1]:
            first = np.argmax(end_mps > _STANDSTILL_MPS)
            if end_mps[first] > _SUDDEN_MPS:
                end_mps[:first] = np.nan
    return speed_mps


def _read_table(path: Path) -> Table:
    table = _parquet.read(path)
    for name in (*_TEXTS, *_CLOCK, *_STATE):
        if name not in table.frame.columns:
            raise malformed(path, f"there is no {name} column. {_REMEDY}")
        dtype = table.frame[name].dtype
        if not (dtype.is_numeric() or (name in _TEXTS and dtype == pl.String)):
            raise malformed(path, f"{name} has the wrong type. {_REMEDY}")
    if table.frame.is_empty():
        raise malformed(path, "the table has no rows. Copy or export it again.")
    frame = table.frame.with_columns(pl.col(_TEXTS).cast(pl.String)).with_columns(
        object_type=pl.when(track_id=_AV).then(pl.lit(EGO)).otherwise("object_type")
    )
    return replace(table, frame=frame)


def _constant(table: Table, name: str) -> str:
    """Return, as text, what a column says of the whole scenario."""
    labels = _labels.identifiers(table, name)
    differs = labels.codes != labels.codes[0]
    if differs.any() or labels.codes[0] == _labels.BLANK:
        raise table.error(
            int(differs.argmax()), f"{name} must be filled in, the same on every row. {_REMEDY}"
        )
    return str(labels.names[0])


def _timestamps_ns(table: Table) -> NDArray[np.int64]:
    # The data set stores nanoseconds as floats, 64 ns apart. Their shortest decimals are rounder,
    # as the recorded times were.
    first_ns, last_ns, count = clock = [Decimal(_constant(table, name)) for name in _CLOCK]
    is_sound = all(value.is_finite() and 0 <= value < 2**63 for value in clock) and count >= 1
    if not is_sound or last_ns - first_ns < count - 1:
        raise table.error(
            0, f"there cannot be {count} timestamps from {first_ns} to {last_ns} ns. {_REMEDY}"
        )
    steps, step_of_row = np.unique(_numbers.floats(table, "timestep"), return_inverse=True)
    is_bad = ~((steps >= 0) & (steps < int(count)) & (steps == np.floor(steps)))
    if is_bad.any():
        row = int(is_bad[step_of_row].argmax())
        raise table.error(
            row,
            f"timestep is {quoted(table.frame['timestep'][row])}, and must be a whole number "
            f"from 0 to {count - 1}. {_REMEDY}",
        )
    span_ns, intervals = int(last_ns - first_ns), max(int(count) - 1, 1)
    times_ns = [int(first_ns) + int(step) * span_ns // intervals for step in steps]
    return np.array(times_ns, np.int64)[step_of_row]


FORMAT = Format(
    "av2-forecasting",
    holds_logs=True,
    resembles=_resembles,
    locate=lambda candidate: candidate.path,
    read=_read,
    owns=_owns,
)

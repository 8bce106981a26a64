"""Argoverse 2 sensor logs: boxes in the ego's frame, and the ego's poses in the city's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from strive_loaders import _av2_map, _labels, _numbers, _times
from strive_loaders._assembly import Samples, assemble, is_ego_category
from strive_loaders._labels import MAX_ID_CHARACTERS, Labels
from strive_loaders._messages import damaged, malformed
from strive_loaders._parquet import PARSER_ERRORS
from strive_loaders._table import Table
from strive_loaders.log import EGO, Log
from strive_loaders.source import Candidate, Format, Item

EGO_LENGTH_M = 4.877
EGO_WIDTH_M = 2.0
EGO_HEIGHT_M = 1.473
EGO_BOX_OFFSET_M = 1.422  # The pose is the rear axle's, and the box's centre is ahead of it.

_ANNOTATIONS = ("annotations_with_ego.feather", "annotations.feather")
_POSES = "city_SE3_egovehicle.feather"
_SUBFOLDERS = ("map", "sensors", "calibration")
_QUATERNION = ("qw", "qx", "qy", "qz")
_TRANSLATION = ("tx_m", "ty_m", "tz_m")
_POSE_COLUMNS = ("timestamp_ns", *_QUATERNION, *_TRANSLATION)
_BOX_COLUMNS = (*_POSE_COLUMNS, "track_uuid", "category", "length_m", "width_m", "height_m")
_CITY = re.compile(r"____([A-Z]{3})_city_")

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Poses:
    """Rigid transforms. The arrays have a row per component, and a column per pose."""

    timestamp_ns: NDArray[np.int64]
    quaternion: Floats
    translation_m: Floats


def _resembles(candidate: Candidate) -> bool:
    return candidate.path.name in (*_ANNOTATIONS, _POSES)


def _owns(path: Path) -> bool:
    return path.name in _SUBFOLDERS and (path.parent / _POSES).is_file()


def _locate(candidate: Candidate) -> Path:
    if not _resembles(candidate):
        raise malformed(
            candidate.path, "is no part of an Argoverse 2 sensor log. Give the log's folder."
        )
    _files(candidate.path.parent)
    return candidate.path.parent


def _files(folder: Path) -> tuple[Path, Path]:
    annotations = [folder / name for name in _ANNOTATIONS if (folder / name).is_file()]
    if annotations and (folder / _POSES).is_file():
        return annotations[0], folder / _POSES
    missing = _POSES if annotations else _ANNOTATIONS[-1]
    raise malformed(
        folder, f"this Argoverse 2 sensor log has no {missing}. Copy it into the folder."
    )


def _read(folder: Path) -> Iterator[Item]:
    annotations_path, poses_path = _files(folder)
    city_from_ego = _poses(_read_table(poses_path, _POSE_COLUMNS))
    table = _with_ego(_read_table(annotations_path, _BOX_COLUMNS))
    ego_from_box = _poses(table)
    city_from_ego = _at_times(city_from_ego, ego_from_box.timestamp_ns, table)

    rotation = city_from_ego.quaternion
    position_m = _rotate(rotation, ego_from_box.translation_m) + city_from_ego.translation_m
    heading = _rotate(rotation, _rotate(ego_from_box.quaternion, np.array([[1.0], [0.0], [0.0]])))
    is_ego = (table.frame["track_uuid"] == EGO).fill_null(False).to_numpy()
    samples = Samples(
        table,
        logs=Labels.constant(folder.resolve().name, table.frame.height),
        tracks=_labels.identifiers(table, "track_uuid"),
        categories=_labels.text(table, "category", MAX_ID_CHARACTERS),
        timestamp_ns=ego_from_box.timestamp_ns,
        fields={
            "x_m": position_m[0],
            "y_m": position_m[1],
            "z_m": position_m[2],
            "forward_m": ego_from_box.translation_m[0],
            "left_m": ego_from_box.translation_m[1],
            "yaw_rad": np.arctan2(heading[1], heading[0]),
            "length_m": _numbers.floats(table, "length_m"),
            "width_m": _numbers.floats(table, "width_m"),
            "height_m": _numbers.floats(table, "height_m"),
            "box_offset_m": np.where(is_ego, EGO_BOX_OFFSET_M, np.nan),
        },
        attributes={},
    )
    archives = list((folder / "map").glob(_av2_map.ARCHIVES))
    for item in assemble(samples):
        if isinstance(item, Log):
            road_map = _av2_map.read(archives)
            item = replace(item, source=str(folder), metadata=_metadata(archives), map=road_map)
        yield item


def _read_table(path: Path, columns: tuple[str, ...]) -> Table:
    with path.open("rb") as file:
        try:
            frame = pl.read_ipc(file)
        except PARSER_ERRORS as error:
            raise damaged(path, "Feather", error) from error
    if "height_m" not in frame.columns:  # Only exports need it.
        frame = frame.with_columns(height_m=pl.lit(None, pl.Float64))
    for name in columns:
        if name not in frame.columns:
            raise malformed(path, f"there is no {name} column. Use the data set's own file.")
        is_text = name in ("track_uuid", "category")
        if frame[name].dtype.is_nested() or not (is_text or frame[name].dtype.is_numeric()):
            raise malformed(path, f"{name} has the wrong type. Use the data set's own file.")
    if frame.is_empty():
        raise malformed(path, "the table has no rows. Copy or export it again.")
    return Table(path, frame.select(columns), lambda: np.arange(1, frame.height + 1))


def _with_ego(table: Table) -> Table:
    """Put the ego at the origin at every annotated time, in place of the file's own ego."""
    boxes = table.frame.with_columns(pl.col("track_uuid", "category").cast(pl.String))
    spellings = sorted(filter(is_ego_category, boxes["category"].unique()))
    boxes = boxes.with_row_index("row", offset=1)
    ego = boxes.filter(pl.col("timestamp_ns").is_first_distinct()).with_columns(
        **dict.fromkeys((*_QUATERNION[1:], *_TRANSLATION), 0.0),
        qw=1.0,
        track_uuid=pl.lit(EGO),
        category=pl.lit(spellings[0] if spellings else EGO),
        length_m=pl.lit(EGO_LENGTH_M),
        width_m=pl.lit(EGO_WIDTH_M),
        height_m=pl.lit(EGO_HEIGHT_M),
    )
    others = boxes.filter(~boxes["category"].is_in(spellings).fill_null(False))
    frame = pl.concat([others, ego], how="vertical_relaxed")
    return Table(table.path, frame, lambda: frame["row"].cast(pl.Int64).to_numpy())


def _poses(table: Table) -> _Poses:
    timestamp_ns = _times.nanoseconds(table, "timestamp_ns")
    quaternion = np.stack([_numbers.floats(table, name) for name in _QUATERNION])
    translation_m = np.stack([_numbers.floats(table, name) for name in _TRANSLATION])
    norm = np.linalg.norm(quaternion, axis=0)
    table.reject(
        norm == 0,
        lambda _: "qw, qx, qy and qz are all 0, which is no rotation. Write a unit quaternion.",
    )
    for error in table.first_errors(np.zeros(len(timestamp_ns), np.int32)).values():
        raise error
    return _Poses(timestamp_ns, quaternion / norm, translation_m)


def _at_times(poses: _Poses, timestamp_ns: NDArray[np.int64], boxes: Table) -> _Poses:
    order = np.argsort(poses.timestamp_ns, kind="stable")
    picks = order.take(np.searchsorted(poses.timestamp_ns[order], timestamp_ns), mode="clip")
    is_missing = poses.timestamp_ns[picks] != timestamp_ns
    if is_missing.any():
        row = int(is_missing.argmax())
        raise boxes.error(
            row,
            f"{_POSES} has no pose at timestamp_ns={timestamp_ns[row]}. "
            "Use the pose file of the same log.",
        )
    return _Poses(
        timestamp_ns, poses.quaternion.take(picks, axis=1), poses.translation_m.take(picks, axis=1)
    )


def _rotate(quaternion: Floats, vectors: Floats) -> Floats:
    twice_cross = 2 * _cross(quaternion[1:], vectors)
    rotated: Floats = vectors + quaternion[0] * twice_cross + _cross(quaternion[1:], twice_cross)
    return rotated


def _cross(a: Floats, b: Floats) -> Floats:
    # np.cross wants the components last, where it is several times slower.
    return np.stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def _metadata(archives: list[Path]) -> dict[str, str]:
    for path in archives:
        if match := _CITY.search(path.name):
            return {"city": match[1]}
    return {}


FORMAT = Format(
    "av2-sensor", holds_logs=True, resembles=_resembles, locate=_locate, read=_read, owns=_owns
)

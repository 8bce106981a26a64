"""The table that holds mining's ground truth or predictions: a row per object and frame."""

from enum import IntEnum
from pathlib import Path

import polars as pl

from strive_loaders.tables import open_table


class Label(IntEnum):
    REFERRED_OBJECT = 0
    RELATED_OBJECT = 1
    OTHER_OBJECT = 2


SEQUENCE = ("log_id", "prompt")
FRAME = (*SEQUENCE, "timestamp_ns")

_BOX = ("track_id", "label", "x", "y")
_EGO = ("ego_x", "ego_y")
_UNSCORED = ("z", "ego_z", "length", "width", "height", "yaw")
_KNOWN = (*FRAME, *_BOX, *_EGO, "score", "evaluated", "is_positive")
_LABEL_CODES = {
    spelling: label.value for label in Label for spelling in (str(label.value), label.name.lower())
}


def read_boxes(path: Path) -> pl.DataFrame:
    """Return the columns that are scored, in the file's order.

    A row with no track_id is a frame with no objects. `is_positive` is there only if the file has
    it, because a null in it marks a frame that nobody could judge.
    """
    with open_table(path, ("x", "y", *_EGO, "score", *_UNSCORED)) as columns:
        has_only_flags = "is_positive" in columns and not any(name in columns for name in _BOX)
        needed = [*FRAME] if has_only_flags else [*FRAME, *_BOX]
        if any(name in columns for name in _EGO):
            needed += _EGO
        columns.require(needed, _KNOWN, ignored=_UNSCORED)
        boxes = pl.DataFrame(
            [
                *map(columns.text, SEQUENCE),
                columns.nanoseconds("timestamp_ns"),
                columns.text("track_id"),
                columns.choices(
                    "label", _LABEL_CODES, "Write 0 (referred), 1 (related) or 2 (other)."
                ),
                *map(columns.floats, ("x", "y", *_EGO, "score")),
                columns.flags("evaluated"),
            ]
        )
        for name in SEQUENCE:
            columns.reject(boxes[name].is_null(), f"{name} is blank. Fill it in on every row.")
        is_box = boxes.select(pl.any_horizontal(pl.col(_BOX).is_not_null())).to_series()
        for name in (*_BOX, *_EGO, "score", "evaluated"):
            if name in columns:
                columns.reject(
                    is_box & boxes[name].is_null(), f"{name} is blank. Fill it in for every object."
                )
        columns.reject(
            is_box & ~boxes.select(pl.struct(*FRAME, "track_id").is_first_distinct()).to_series(),
            "this track is already in this frame. Keep one row per log, prompt, time and track.",
        )
        if "is_positive" in columns:
            boxes = boxes.with_columns(columns.flags("is_positive"))
            flag = pl.col("is_positive")
            columns.reject(
                boxes.select(flag.ne_missing(flag.first().over(FRAME))).to_series(),
                "is_positive differs within this frame. Give all of a frame's rows one value.",
            )
    return boxes.with_columns(pl.col("score").fill_null(1.0), pl.col("evaluated").fill_null(True))

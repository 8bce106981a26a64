"""The ceiling on the distorted tracks: boosted trees, told which track did what, and when.

They read the fields that rules read, but learn from exact labels, which no caption could give.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sumo_data import QUERIES

from strive_loaders import tracks
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import trends
from strive_udf.batch import Batch
from strive_udf.taxonomy import CLASSES

_STRIDE = 4  # Neighbouring samples say much the same.
_NEGATIVE_SHARE = 0.3
_SIDEWAYS = ("lateral_m", "lane_shift_m")
_OTHERS = ("along_m", "road_angle_rad", "speed_mps", "accel_mps2", "lateral_accel_mps2")
_WINDOWS_S = ((0.5, 0.5), (1, 1), (2, 2), (3, 3), (1, 0), (0, 1), (2, 0), (0, 2), (4, 0), (0, 4))
_SAMPLE = ("log_id", "track_id", "timestamp_s")


def rank(folder: Path) -> list[list[str]]:
    """Return the test logs for each query, best first."""
    (train, known), (test, unknown) = (_samples(folder / split) for split in ("train", "test"))
    moments = pl.read_parquet(folder / "train" / "moments.parquet")
    drawn = np.random.default_rng(0).random(train.height) < _NEGATIVE_SHARE
    ranked = []
    for wanted in QUERIES.values():
        rows = train.with_row_index().join(moments.filter(**wanted), _SAMPLE, "semi")["index"]
        is_event = np.isin(np.arange(train.height), rows)
        used = is_event | drawn
        model = HistGradientBoostingClassifier(
            learning_rate=0.06, max_iter=150, l2_regularization=5, early_stopping=False
        ).fit(known[used], is_event[used])
        scored = test.with_columns(score=model.predict_proba(unknown)[:, 1])
        # A log scores as its best second or so, since one sample may be a fluke.
        best = scored.group_by("log_id").agg(pl.col("score").top_k(3).mean())
        ranked.append(best.sort("score", "log_id", descending=True)["log_id"].to_list())
    return ranked


def _samples(folder: Path) -> tuple[pl.DataFrame, np.ndarray]:
    """Return some samples' names, and their features."""
    logs = [pack(log) for log in tracks.FORMAT.read(folder / "distorted.parquet")]
    batch = as_batch(logs)
    at = np.arange(0, len(batch), _STRIDE)
    names = [
        (packed.log.log_id, track_id)
        for packed in logs
        for block in packed.blocks
        for track_id in block.track_ids
    ]
    samples = pl.DataFrame(names, _SAMPLE[:2], orient="row")[batch.track_of(at)]
    samples = samples.with_columns(timestamp_s=batch.t_ns[at] / 1e9)
    return samples, np.column_stack(list(_features(batch, at)))


def _features(batch: Batch, at: np.ndarray) -> Iterator[np.ndarray]:
    def measure(
        field: str, statistic: str, before_s: float, after_s: float, at: np.ndarray | None = None
    ) -> np.ndarray:
        return trends.measure(batch, batch.field(field), statistic, before_s, after_s, at)

    category = batch.track_category[batch.track_of(at)]
    yield from (category == CLASSES.index(name) for name in ("ego", "car"))
    for field in _SIDEWAYS:
        yield from (measure(field, "net", *window, at) for window in _WINDOWS_S)
    yield from (measure("lateral_m", "mean", *window, at) for window in _WINDOWS_S)
    for field in _OTHERS:
        yield from (measure(field, each, 2, 2, at) for each in ("mean", "net", "range"))
    for field in "lane_shift_m", "yaw_rate_radps":
        for window in (2, 2), (2, 0), (0, 2), (0, 4):
            yield measure(field, "net", *window)[batch.ego_samples[at]]
    first, end = batch.run_bounds(at)
    yield from (batch.t_ns[at] - batch.t_ns[first], batch.t_ns[end - 1] - batch.t_ns[at])
    yield batch.t_ns[at]  # The road ahead is a guess in a log's last seconds.

"""The four metrics of Argoverse 2 scenario mining, from two box tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from strive_sql.evaluation.box_table import FRAME, SEQUENCE, Label
from strive_sql.evaluation.hota import Boxes, best_hota

MAX_RANGE_M = 50.0
METRICS = ("hota_temporal", "hota_track", "timestamp_balanced_accuracy", "log_balanced_accuracy")

_IS_REFERRED = pl.col("label") == Label.REFERRED_OBJECT.value


@dataclass(frozen=True)
class PromptScores:
    prompt: str
    log_count: int
    hota_temporal: float
    hota_track: float
    timestamp_balanced_accuracy: float
    log_balanced_accuracy: float
    score_threshold: float  # HOTA-Temporal's best, which both accuracies use too.


def score_mining(truth: pl.DataFrame, predictions: pl.DataFrame) -> list[PromptScores]:
    """Score each prompt of the truth, on the truth's frames. Both are as `read_boxes` gives."""
    frames = _frames(truth, predictions)
    true_boxes, predicted_boxes = (
        _by_prompt(_scored_boxes(table, frames), frames) for table in (truth, predictions)
    )
    return [
        _score_prompt(prompt, own_frames, true_boxes[prompt], predicted_boxes[prompt])
        for prompt, own_frames in _by_prompt(frames, frames).items()
    ]


def overall(scores: Sequence[PromptScores]) -> dict[str, float]:
    """Return each metric's mean over the prompts."""
    return {metric: fmean(getattr(row, metric) for row in scores) for metric in METRICS}


def _frames(truth: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """Number the truth's frames, and attach the flags that either side gives them."""
    kept = [pl.col("ego_x", "ego_y").drop_nulls().first().name.prefix("true_")]
    if "is_positive" in truth.columns:
        kept.append(pl.col("is_positive").first())
    frames = truth.group_by(FRAME).agg(kept)
    if "is_positive" in predictions.columns:
        flags = predictions.group_by(FRAME).agg(is_flagged=pl.col("is_positive").any())
        frames = frames.join(flags, FRAME, "left")
    else:
        frames = frames.with_columns(is_flagged=False)
    return frames.sort("prompt", "log_id", "timestamp_ns").with_row_index("frame")


def _scored_boxes(table: pl.DataFrame, frames: pl.DataFrame) -> pl.DataFrame:
    """Return the boxes in range, of the tracks that are referred to in range at some time."""
    dx_m, dy_m = (pl.col(axis) - pl.coalesce(f"ego_{axis}", f"true_ego_{axis}") for axis in "xy")
    is_in_range = ((dx_m**2 + dy_m**2).sqrt() <= MAX_RANGE_M).fill_null(True)
    track = (*SEQUENCE, "track_id")
    return (
        table.lazy()
        .filter("evaluated", pl.col("track_id").is_not_null())
        .join(frames.lazy(), FRAME, maintain_order="left")
        .filter(is_in_range)
        .filter(_IS_REFERRED.any().over(track))
        .with_row_index("row")
        .select("prompt", "frame", "label", "x", "y", "score", track=pl.first("row").over(track))
        .sort("frame", maintain_order=True)
        .collect()
    )


def _by_prompt(table: pl.DataFrame, frames: pl.DataFrame) -> dict[str, pl.DataFrame]:
    parts = table.partition_by("prompt", as_dict=True)
    prompts = frames["prompt"].unique(maintain_order=True)
    return {prompt: parts.get((prompt,), table.clear()) for prompt in prompts}


def _score_prompt(
    prompt: str, frames: pl.DataFrame, truth: pl.DataFrame, predicted: pl.DataFrame
) -> PromptScores:
    hota_track, _ = best_hota(_arrays(truth), _arrays(predicted))
    truth, predicted = truth.filter(_IS_REFERRED), predicted.filter(_IS_REFERRED)
    hota_temporal, threshold = best_hota(_arrays(truth), _arrays(predicted))

    frame = pl.col("frame")
    is_true = frame.is_in(truth["frame"].implode())
    has_prediction = frame.is_in(
        predicted["frame"].filter(predicted["score"] >= threshold).implode()
    )
    outcomes = frames.select(
        "log_id",
        is_true=pl.col("is_positive") if "is_positive" in frames.columns else is_true,
        is_predicted=has_prediction | pl.col("is_flagged").fill_null(False),
    )
    # A prediction in a frame that nobody could judge still makes its log a predicted one.
    logs = outcomes.group_by("log_id").agg(pl.col("is_true", "is_predicted").max())
    accuracies = _balanced_accuracy(outcomes), _balanced_accuracy(logs)
    return PromptScores(prompt, logs.height, hota_temporal, hota_track, *accuracies, threshold)


def _arrays(boxes: pl.DataFrame) -> Boxes:
    return Boxes(
        frame=boxes["frame"].cast(pl.Int64).to_numpy(),
        track=boxes["track"].rank("dense").cast(pl.Int64).to_numpy(),
        xy_m=boxes.select("x", "y").to_numpy(),
        score=boxes["score"].to_numpy(),
    )


def _balanced_accuracy(cases: pl.DataFrame) -> float:
    """Return the mean of the two recalls. Unjudged cases are skipped; a recall of none is 1."""
    is_right = cases["is_true"] == cases["is_predicted"]
    classes = is_right.filter(cases["is_true"]), is_right.filter(~cases["is_true"])
    return fmean(int(hits.sum()) / len(hits) if len(hits) else 1.0 for hits in classes)

"""Scoring a file of predictions, or what the database mines, against ground truth."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from strive_loaders.errors import StriveError
from strive_sql.client import Client
from strive_sql.evaluation import stored_logs
from strive_sql.evaluation.box_table import FRAME, SEQUENCE, read_boxes
from strive_sql.evaluation.mining_metrics import MAX_RANGE_M, PromptScores, score_mining
from strive_sql.evaluation.occurrences import mine_all
from strive_sql.evaluation.predictions import predict
from strive_sql.evaluation.queries import assign, read_queries

_SAME_OBJECT_M = 0.5


@dataclass(frozen=True)
class Evaluation:
    scores: list[PromptScores]
    warnings: list[str]
    refusals: dict[str, str] = field(default_factory=dict)  # By prompt: why it was not mined.


def evaluate_predictions(truth_path: Path, predictions_path: Path) -> Evaluation:
    truth, predictions = read_boxes(truth_path), read_boxes(predictions_path)
    true_frames, frames = truth.select(FRAME).unique(), predictions.select(FRAME).unique()
    comparable = frames.join(true_frames, SEQUENCE, "semi")
    if comparable.is_empty():
        raise StriveError(
            f"{predictions_path}: none of its pairs of log_id and prompt is in {truth_path}. "
            "Spell both the same way in the two files."
        )
    stray = comparable.join(true_frames, FRAME, "anti")
    if stray.height == comparable.height:
        raise StriveError(
            f"{predictions_path}: none of its timestamps is a frame of {truth_path}. "
            "Give timestamp_ns exactly as the truth does."
        )
    unasked = frames.join(true_frames, SEQUENCE, "anti").select(SEQUENCE).unique()
    unanswered = true_frames.join(frames, SEQUENCE, "anti").select(SEQUENCE).unique()
    warnings = [
        f"{predictions_path}: {problem}: {rows.height:,}, such as {rows.sort(pl.all()).row(0)}."
        for rows, problem in (
            (unasked, "pairs of log and prompt ignored, as the truth lacks them"),
            (stray, "frames ignored, as the truth lacks them"),
            (unanswered, "pairs of log and prompt with no rows, scored as empty"),
        )
        if not rows.is_empty()
    ]
    return Evaluation(score_mining(truth, predictions), warnings)


def evaluate_database(
    client: Client,
    truth_path: Path,
    queries_path: Path | None = None,
    collection: str | None = None,
) -> Evaluation:
    """Mine each prompt of the truth on its logs, by its rule in the queries or else its text."""
    queries = [] if queries_path is None else read_queries(queries_path)
    truth = read_boxes(truth_path)
    frames = truth.select(FRAME).unique().sort(FRAME)
    sequences = frames.select(SEQUENCE).unique(maintain_order=True).rows()
    collections = stored_logs.locate(client, truth_path, {log for log, _ in sequences}, collection)
    mined = mine_all(client, assign(queries, sequences), collection)

    asked = {*sequences, *((None, prompt) for _, prompt in sequences)}
    unused = [query.prompt for query in queries if (query.log_id, query.prompt) not in asked]
    warnings = []
    if unused:
        names = stored_logs.some(list(dict.fromkeys(unused)))
        warnings.append(f"{queries_path}: rows ignored, as the truth lacks them: {names}.")
    parts = []
    for (log_id,), own_frames in frames.partition_by("log_id", as_dict=True).items():
        samples = stored_logs.read_samples(client, collections[log_id], log_id)
        warnings += _check_frames(truth_path, log_id, own_frames, samples)
        occurrences = mined.occurrences.filter(log_id=log_id)
        parts.append(predict(samples, occurrences, own_frames).with_columns(log_id=pl.lit(log_id)))
    predictions = _with_evaluated(pl.concat(parts), truth)
    return Evaluation(score_mining(truth, predictions), warnings, mined.refusals)


def _check_frames(
    truth_path: Path, log_id: str, frames: pl.DataFrame, samples: pl.DataFrame
) -> list[str]:
    if samples.is_empty():
        raise StriveError(
            f"{truth_path}: log {log_id!r} has no world positions to compare with it. "
            "Load the log again with x_m and y_m."
        )
    times = frames.select("timestamp_ns").unique()
    absent = times.join(samples, "timestamp_ns", "anti").height
    if absent == times.height:
        raise StriveError(
            f"{truth_path}: none of its timestamps for log {log_id!r} is in the loaded log. "
            "Give timestamp_ns exactly as strive.samples does."
        )
    problem = f"log {log_id!r} has no samples in {absent:,} of its {times.height:,} frames"
    return [f"{truth_path}: {problem}, so nothing is predicted there."] if absent else []


def _with_evaluated(predictions: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    """Leave out the objects that the truth leaves out, which would count as false otherwise."""
    range_m = ((pl.col("x") - pl.col("ego_x")) ** 2 + (pl.col("y") - pl.col("ego_y")) ** 2).sqrt()
    # The range check deals with the many far ones, which would only swell the join.
    is_near = (range_m <= MAX_RANGE_M + _SAME_OBJECT_M).fill_null(True)
    left_out = truth.filter(~pl.col("evaluated"), is_near).select(*FRAME, true_x="x", true_y="y")
    apart_m = ((pl.col("x") - pl.col("true_x")) ** 2 + (pl.col("y") - pl.col("true_y")) ** 2).sqrt()
    numbered = predictions.with_row_index("row")
    twins = numbered.select(*FRAME, "row", "x", "y").join(left_out, FRAME)
    rows = twins.filter(apart_m <= _SAME_OBJECT_M)["row"]
    return predictions.with_columns(evaluated=~numbered["row"].is_in(rows.implode()))

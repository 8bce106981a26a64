"""Writing an Argoverse 2 scenario-mining submission."""

import os
import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from strive_loaders.errors import StriveError
from strive_sql.client import Client
from strive_sql.evaluation import stored_logs
from strive_sql.evaluation.box_table import FRAME, SEQUENCE, Label
from strive_sql.evaluation.occurrences import mine_all
from strive_sql.evaluation.predictions import benchmark_frames, predict
from strive_sql.evaluation.queries import assign, read_queries

_PICKLE_SUFFIXES = (".pkl", ".pickle")
_PICKLE_PROTOCOL = 4  # Fixed, so that the evaluator's Python need not be as new as this one.
_POSITION, _SIZE = ("x", "y", "z"), ("length", "width", "height")
_EGO_POSITION = ("ego_x", "ego_y", "ego_z")


@dataclass(frozen=True)
class Export:
    sequence_count: int  # Pairs of log and prompt.
    positive_count: int  # Those with a referred object.
    refusals: dict[str, str]  # By prompt: why it was not mined.


def export_av2(
    client: Client, queries_path: Path, output: Path, collection: str | None = None
) -> Export:
    """Mine the queries, and write a submission (.pkl) or a table of predictions (.parquet)."""
    suffix = output.suffix.lower()
    if suffix not in (*_PICKLE_SUFFIXES, ".parquet"):
        raise StriveError(
            f"{output}: the name does not say what to write. "
            "End it with .pkl for a submission, or .parquet for a table."
        )
    if output.resolve() == queries_path.resolve():
        raise StriveError(f"{output}: this is the queries file. Give --output another name.")
    queries = read_queries(queries_path)
    named = {query.log_id for query in queries if query.log_id is not None}
    collections = stored_logs.locate(client, queries_path, named, collection) if named else {}
    if any(query.log_id is None for query in queries):
        collections = stored_logs.locate(client, queries_path, None, collection)
    prompts_of: dict[str, set[str]] = {log_id: set() for log_id in collections}
    for query in queries:
        for log_id in collections if query.log_id is None else [query.log_id]:
            prompts_of[log_id].add(query.prompt)
    sequences = [(log, prompt) for log, prompts in prompts_of.items() for prompt in sorted(prompts)]

    with _replacing(output) as file:  # First, so that a bad path fails before the mining.
        mined = mine_all(client, assign(queries, sequences), collection)
        table = pl.concat(
            _log_table(client, collections[log_id], log_id, prompts, mined.occurrences)
            for log_id, prompts in prompts_of.items()
        )
        if suffix == ".parquet":
            table.write_parquet(file)
        else:
            pickle.dump(submission(table), file, _PICKLE_PROTOCOL)
    positives = table.filter(label=Label.REFERRED_OBJECT.value).select(SEQUENCE).unique()
    return Export(len(sequences), positives.height, mined.refusals)


def submission(table: pl.DataFrame) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """Regroup a table of predictions, sorted by frame, as lists of frames."""
    arrays = {
        "track_id": table["track_id"].to_numpy().astype(np.int32),
        "score": table["score"].to_numpy().astype(np.float32),
        "label": table["label"].to_numpy().astype(np.int32),
        "name": np.array([label.name for label in Label])[table["label"].to_numpy()],
        "translation_m": table.select(_POSITION).to_numpy(),
        "size": table.select(_SIZE).to_numpy().astype(np.float32),
        "yaw": table["yaw"].to_numpy().astype(np.float32),
    }
    starts = table.select(pl.struct(FRAME).is_first_distinct().arg_true()).to_series()
    heads = table.select(*FRAME, *_EGO_POSITION)[starts].iter_rows()
    sequences: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for head, (start, end) in zip(heads, pairwise([*starts, table.height]), strict=True):
        log_id, prompt, timestamp_ns, *ego_m = head
        # The ego's position stays a list: the evaluator indexes every array by object.
        frame = {"timestamp_ns": timestamp_ns, "ego_translation_m": ego_m}
        frame |= {name: values[start:end].copy() for name, values in arrays.items()}
        sequences.setdefault((log_id, prompt), []).append(frame)
    return sequences


def _log_table(
    client: Client, collection: str, log_id: str, prompts: set[str], occurrences: pl.DataFrame
) -> pl.DataFrame:
    samples = stored_logs.read_samples(client, collection, log_id)
    times = benchmark_frames(samples).to_frame()
    frames = pl.DataFrame({"prompt": sorted(prompts)}).join(times, how="cross")
    boxes = predict(samples, occurrences.filter(log_id=log_id), frames)
    if times.is_empty() or boxes.drop_nulls("ego_x")["timestamp_ns"].n_unique() < times.height:
        raise StriveError(
            f"Log {log_id!r} of collection {collection!r} lacks the ego's x_m and y_m in some "
            "frame, which a submission needs. Load it with them, or leave it out by giving "
            "--collection or a log_id column."
        )
    track_ids = pl.Enum(samples["track_id"].unique().sort())
    return boxes.select(
        pl.lit(log_id).alias("log_id"),
        "prompt",
        "timestamp_ns",
        pl.col("track_id").cast(track_ids).to_physical().cast(pl.Int64),
        "label",
        pl.col("label").replace_strict({label.value: label.name for label in Label}).alias("name"),
        *_POSITION,
        *_SIZE,
        "yaw",
        *_EGO_POSITION,
        "score",
        track_uuid="track_id",
    )


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a draft that takes the file's place only once it is complete."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        file = draft.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StriveError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Name a file in a folder that you can write to."
        ) from error

"""Read logs from the tables, a batch at a time, with the caller's rights."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import plpy

from strive_udf import taxonomy
from strive_udf.arrays import Ints
from strive_udf.batch import Batch, Blocks, Columns
from strive_udf.rules import Vocabulary

# Small enough to stay in the processor's cache, and for a cancel to be noticed at once.
_BATCH_SAMPLES = 120_000
_BATCH_LOGS = 1000
_BLOCKS_PER_LOG = 256
_CLASS_NUMBERS = {name: number for number, name in enumerate(taxonomy.CLASSES)}

_VOCABULARY = """
    SELECT
        ARRAY(SELECT DISTINCT unnest(fields) FROM scope) AS fields,
        ARRAY(SELECT DISTINCT unnest(attributes) FROM scope) AS attributes,
        (SELECT coalesce(json_object_agg(event, rule), '{}') FROM strive.events) AS events
"""
_SCOPE = """
    WITH scope AS (SELECT * FROM strive.collections WHERE collection = coalesce($1, collection))
"""
_LOGS = f"""
    SELECT
        string_agg(int8send(log_key) || int8send(sample_count) || int8send(clip_ns)
            || int8send(clip_count), '' ORDER BY log_key) AS numbers,
        array_agg(collection ORDER BY log_key) AS collections,
        array_agg(log_id ORDER BY log_key) AS log_ids
    FROM (
        SELECT log_key, sample_count, clip_ns, clip_count, collection, log_id
        FROM strive.logs
        WHERE log_key > $1 AND ($2 IS NULL OR collection = $2) AND ($3 IS NULL OR log_id = ANY ($3))
        ORDER BY log_key
        LIMIT {_BATCH_LOGS}
    ) page
"""
# Aggregates follow the order of a sorted subquery, so one call gives whole joined columns.
_BLOCKS = f"""
    SELECT
        string_agg(int8send(log_key * {_BLOCKS_PER_LOG} + block) || int8send(sample_count), '') AS numbers,
        string_agg(category, ' ') AS categories,
        string_agg(track_ids, '\\x00') AS track_ids,
        string_agg(layout, '') AS layouts
    FROM (
        SELECT * FROM strive.blocks
        WHERE log_key = ANY ($1::bigint[]) AND category = ANY ($2)
        ORDER BY log_key, block
    ) b
"""
_COLUMNS = f"""
    SELECT
        string_agg(int8send(log_key * {_BLOCKS_PER_LOG} + block) || int8send(encoding), '') AS numbers,
        string_agg(data, '') AS data
    FROM (
        SELECT * FROM strive.signals
        WHERE log_key = ANY ($1::bigint[]) AND field = $3 AND category = ANY ($2)
        ORDER BY log_key, block
    ) s
"""


@dataclass(frozen=True)
class StoredBatch:
    """A batch, with the names of its logs and tracks."""

    batch: Batch
    log_keys: Ints
    collections: list[str]
    log_ids: list[str]
    track_ids: list[str]


def query(statement: str, types: tuple[str, ...], *arguments: Any) -> dict[str, Any]:
    """Run a statement that gives one row."""
    row: dict[str, Any] = _prepared(statement, types).execute(arguments)[0]
    return row


def vocabulary(collection: str | None) -> Vocabulary:
    row = query(_SCOPE + _VOCABULARY, ("text",), collection)
    return Vocabulary(row["fields"], row["attributes"], json.loads(row["events"]))


def batches(
    classes: Collection[str], collection: str | None, log_ids: list[str] | None
) -> Iterator[StoredBatch]:
    """Yield the tracks of these classes, in the order of the logs' keys."""
    last_key = 0
    while True:
        page = query(_LOGS, ("bigint", "text", "text[]"), last_key, collection, log_ids)
        if page["numbers"] is None:
            return
        keys, sample_counts, clip_ns, clip_counts = _numbers(page["numbers"], 4)
        # A log goes with the batch that it ends in, so a large log starts one of its own.
        ends = np.flatnonzero(np.diff(np.cumsum(sample_counts) // _BATCH_SAMPLES, append=-1)) + 1
        for part in map(slice, [0, *ends[:-1]], ends):
            if found := _read(keys[part], clip_ns[part], clip_counts[part], sorted(classes)):
                batch, track_ids = found
                names = page["collections"][part], page["log_ids"][part]
                yield StoredBatch(batch, keys[part], *names, track_ids)
        last_key = int(keys[-1])


def _read(
    keys: Ints, clip_ns: Ints, clip_counts: Ints, classes: list[str]
) -> tuple[Batch, list[str]] | None:
    selection = (f"{{{str(keys.tolist())[1:-1]}}}", classes)
    row = query(_BLOCKS, ("text", "text[]"), *selection)
    if row["numbers"] is None:
        return None
    block_keys, sample_counts = _numbers(row["numbers"], 2)
    blocks = Blocks(
        np.searchsorted(keys, block_keys // _BLOCKS_PER_LOG),
        np.array([_CLASS_NUMBERS[name] for name in row["categories"].split()]),
        sample_counts,
        row["layouts"],
    )
    batch = Batch(blocks, clip_ns, clip_counts, partial(_columns, selection, block_keys))
    return batch, row["track_ids"].decode().split("\0")


def _columns(selection: tuple[str, list[str]], block_keys: Ints, field: str) -> Columns:
    row = query(_COLUMNS, ("text", "text[]", "text"), *selection, field)
    keys, encodings = _numbers(row["numbers"] or b"", 2)
    return Columns(np.searchsorted(block_keys, keys), encodings, row["data"] or b"")


def _numbers(data: bytes, count: int) -> Ints:
    return np.frombuffer(data, ">i8").reshape(-1, count).T.astype(np.int64, order="C")


@cache
def _prepared(statement: str, types: tuple[str, ...]) -> Any:
    return plpy.prepare(statement, types)

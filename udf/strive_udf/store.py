"""Read logs from the tables, a batch at a time, with the caller's rights."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import plpy

from strive_udf import taxonomy
from strive_udf.arrays import Ints
from strive_udf.batch import BLOCKS_PER_LOG, Batch, Blocks, Columns, Logs
from strive_udf.rules import Vocabulary

# Small enough to stay in the processor's cache, and for a cancel to be noticed at once.
_BATCH_SAMPLES = 400_000
_PAGE_LOGS = 4000
_CLASS_NUMBERS = {name: number for number, name in enumerate(taxonomy.CLASSES)}

_IF_CALIBRATED = """
    SELECT array_agg(collection ORDER BY collection) AS names
    FROM strive.collections
    WHERE EXISTS (SELECT FROM strive.event_versions WHERE is_active)
"""
# Aggregates follow the order of a sorted subquery, so one call gives whole joined columns.
_LOGS = f"""
    SELECT
        string_agg(
            int8send(log_key) || int8send(start_ns) || int8send(sample_count)
                || int8send(clip_ns) || int8send(clip_count * 2 + has_map::integer),
            ''
        ) AS numbers,
        array_agg(collection) AS collections,
        array_agg(log_id) AS log_ids
    FROM (
        SELECT log_key, start_ns, sample_count, clip_ns, clip_count, has_map, collection, log_id
        FROM strive.logs
        WHERE log_key > $1 AND {{collection}} AND {{log_ids}}
        ORDER BY log_key
        LIMIT {_PAGE_LOGS}
    ) page
"""
_BLOCKS = """
    SELECT
        string_agg(int8send(block_key) || int8send(sample_count), '') AS numbers,
        string_agg(category, ' ') AS categories,
        string_agg(track_ids, '\\x00') AS track_ids,
        string_agg(layout, '') AS layouts
    FROM (
        SELECT block_key, sample_count, category, track_ids, layout
        FROM strive.blocks
        WHERE {logs} AND category = ANY ($2)
        ORDER BY log_key, block_key
    ) b
"""
_COLUMNS = """
    SELECT
        string_agg(int8send(block_key * 4 + encoding), '') AS numbers,
        string_agg(data, '') AS data
    FROM (
        SELECT block_key, encoding, data
        FROM strive.signals
        WHERE field = $1 AND block_key = ANY ($2::bigint[])
        ORDER BY block_key
    ) s
"""
_LANE_LINKS = """
    SELECT array_agg(m.lane_links ORDER BY log_key) AS lane_links
    FROM unnest($1::bigint[]) AS log_key LEFT JOIN strive.maps m USING (log_key)
"""
_METADATA = """
    SELECT array_agg(metadata ORDER BY log_key) AS metadata
    FROM strive.logs WHERE log_key = ANY ($1::bigint[])
"""


@dataclass(frozen=True)
class StoredBatch:
    """A batch, with the names of its logs and tracks."""

    batch: Batch
    log_keys: Ints
    start_ns: Ints
    collections: list[str]
    log_ids: list[str]
    track_ids: list[str]


def query(statement: str, types: tuple[str, ...], *arguments: Any) -> dict[str, Any]:
    """Run a statement that gives one row."""
    row: dict[str, Any] = _prepared(statement, types).execute(arguments)[0]
    return row


def execute(statement: str, types: tuple[str, ...], *arguments: Any) -> int:
    """Run a statement that writes, and return how many rows it changed."""
    count: int = _prepared(statement, types).execute(arguments).nrows()
    return count


def vocabulary(collection: str | None) -> Vocabulary:
    """Return a collection's names and rules; for None, all names and the uncalibrated rules."""
    row = query("SELECT strive.vocabulary($1) AS names", ("text",), collection)
    return Vocabulary(**json.loads(row["names"]))


def vocabularies(collection: str | None) -> dict[str | None, Vocabulary]:
    """Return the vocabulary for all in scope or, if their rules differ, one for each collection."""
    shared = vocabulary(collection)
    if collection is not None or not (names := query(_IF_CALIBRATED, ())["names"]):
        return {collection: shared}
    return {
        name: replace(vocabulary(name), fields=shared.fields, attributes=shared.attributes)
        for name in names
    }


def batches(
    classes: Collection[str], collection: str | None, log_ids: list[str] | None
) -> Iterator[StoredBatch]:
    """Yield the tracks of these classes, in the order of the logs' keys."""
    # One statement for each kind of filter, so that each keeps a plan that suits it.
    statement = _LOGS.format(
        collection="true" if collection is None else "collection = $2",
        log_ids="true" if log_ids is None else "log_id = ANY ($3)",
    )
    last_key = 0
    while True:
        page = query(statement, ("bigint", "text", "text[]"), last_key, collection, log_ids)
        if page["numbers"] is None:
            return
        keys, start_ns, sample_counts, clip_ns, counts_and_maps = _numbers(page["numbers"], 5)
        clip_counts, has_map = counts_and_maps // 2, counts_and_maps % 2 > 0
        # A log goes with the batch that it ends in, so a large log starts one of its own.
        ends = np.flatnonzero(np.diff(np.cumsum(sample_counts) // _BATCH_SAMPLES, append=-1)) + 1
        for part in map(slice, [0, *ends[:-1]], ends):
            logs = Logs(
                clip_ns[part],
                clip_counts[part],
                has_map[part],
                cache(partial(_lane_links, keys[part])),
                cache(partial(_metadata, keys[part])),
            )
            if found := _read(keys[part], logs, sorted(classes)):
                batch, track_ids = found
                names = page["collections"][part], page["log_ids"][part]
                yield StoredBatch(batch, keys[part], start_ns[part], *names, track_ids)
        last_key = int(keys[-1])


def _read(keys: Ints, logs: Logs, classes: list[str]) -> tuple[Batch, list[str]] | None:
    if keys[-1] - keys[0] == len(keys) - 1:
        where, keys_text = (
            "log_key BETWEEN ($1::bigint[])[1] AND ($1::bigint[])[2]",
            array_text(keys[[0, -1]]),
        )
    else:
        where, keys_text = "log_key = ANY ($1::bigint[])", array_text(keys)
    row = query(_BLOCKS.format(logs=where), ("text", "text[]"), keys_text, classes)
    if row["numbers"] is None:
        return None
    block_keys, sample_counts = _numbers(row["numbers"], 2)
    blocks = Blocks(
        np.searchsorted(keys, block_keys // BLOCKS_PER_LOG),
        np.array([_CLASS_NUMBERS[name] for name in row["categories"].split()]),
        sample_counts,
        row["layouts"],
    )
    batch = Batch.unpack(blocks, logs, partial(_columns, array_text(block_keys), block_keys))
    return batch, row["track_ids"].decode().split("\0")


def _columns(keys_text: str, block_keys: Ints, field: str) -> Columns:
    row = query(_COLUMNS, ("text", "text"), field, keys_text)
    keys, encodings = np.divmod(_numbers(row["numbers"] or b"", 1).ravel(), 4)
    return Columns(np.searchsorted(block_keys, keys), encodings, row["data"] or b"")


def _lane_links(keys: Ints) -> list[bytes | None]:
    links: list[bytes | None] = query(_LANE_LINKS, ("text",), array_text(keys))["lane_links"]
    return links


def _metadata(keys: Ints) -> list[dict[str, Any]]:
    return list(map(json.loads, query(_METADATA, ("text",), array_text(keys))["metadata"]))


def array_text(numbers: Ints) -> str:
    return f"{{{str(numbers.tolist())[1:-1]}}}"


def _numbers(data: bytes, count: int) -> Ints:
    return np.frombuffer(data, ">i8").reshape(-1, count).T.astype(np.int64, order="C")


@cache
def _prepared(statement: str, types: tuple[str, ...]) -> Any:
    return plpy.prepare(statement, types)

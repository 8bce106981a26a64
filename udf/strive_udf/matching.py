"""The bodies of the SQL functions that run a rule on the stored logs."""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import plpy
from numpy.typing import NDArray

from strive_udf import engine, mining, store, taxonomy
from strive_udf.arrays import Ints, Signal
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.calls import call
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.parameters import to_ns
from strive_udf.rule_arguments import checked, decoded
from strive_udf.sql_errors import sql_error

_LONGEST_MERGE_S = 3600
_UNMAPPED = """
    SELECT count(*), (array_agg(log_id ORDER BY log_key))[:5] AS names
    FROM strive.logs
    WHERE NOT has_map AND collection = coalesce($1, collection)
        AND ($2 IS NULL OR log_id = ANY ($2))
"""
_SCORE_UNITS = 10**7  # What single precision holds.

Scan = Iterator[tuple[store.StoredBatch, Evaluation, Node]]


class ScoreRow(NamedTuple):
    """As in strive.event_scores."""

    log_key: int
    clip_id: int
    start_s: float
    end_s: float
    strength: float
    event: str
    category: str
    track_id: str


def match(
    rule_json: str | None, k: int | None, collection: str | None, log_ids: list[str] | None
) -> list[Any]:
    """Return the result as whole columns, best first: a call for each row costs far more."""
    store.query("SELECT strive.check_arguments($1, $2)", ("text", "integer"), collection, k)
    parts: list[list[NDArray[Any]]] = []
    for stored, run, rule in _scan(rule_json, collection, log_ids):
        hits = engine.hits(run, rule)
        log, number = np.divmod(hits.clip, CLIPS_PER_LOG)
        names = (stored.collections, log), (stored.log_ids, log), (stored.track_ids, hits.track)
        texts = [_named(*name) for name in names]
        clip_id = stored.log_keys[log] * CLIPS_PER_LOG + number
        parts.append([hits.strength, clip_id, hits.start_ns, hits.end_ns, *texts])
        if k is not None and sum(len(part[0]) for part in parts) > 2 * k:
            parts = [_best(parts, k)]
    if not parts:
        return [None] * 7
    strength, clip_id, start_ns, end_ns, *texts = _best(parts, k)
    numbers = map(store.array_text, (clip_id, _score_units(strength), start_ns, end_ns))
    return [*(column.tolist() for column in texts), *numbers]


def _best(parts: list[list[NDArray[Any]]], k: int | None) -> list[NDArray[Any]]:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(-columns[0], kind="stable")[:k]
    return [column[order] for column in columns]


def mine(
    rule_json: str | None, collection: str | None, log_ids: list[str] | None, merge_s: float | None
) -> Iterator[list[Any]]:
    """Give the result a batch at a time, as columns, in the order of the logs."""
    store.query("SELECT strive.check_arguments($1)", ("text",), collection)
    if merge_s is None or not 0 <= merge_s <= _LONGEST_MERGE_S:
        raise sql_error(f"merge_s is {merge_s}. Give 0 to {_LONGEST_MERGE_S} seconds.")
    return _occurrences(_scan(rule_json, collection, log_ids, ranks=False), merge_s)


def _occurrences(scan: Scan, merge_s: float) -> Iterator[list[Any]]:
    for stored, run, rule in scan:
        roles = mining.mine(run, rule, to_ns(merge_s))
        track, start_ns, end_ns, score = (
            np.concatenate([getattr(role, name) for role in roles]) for name in roles[0]._fields
        )
        related = np.arange(len(track)) >= len(roles[0].track)
        order = np.lexsort((start_ns, related, stored.batch.track_log[track]))
        if len(order):
            track, log = track[order], stored.batch.track_log[track[order]]
            names = (stored.collections, log), (stored.log_ids, log), (stored.track_ids, track)
            times_ns = (stored.start_ns[log] + t_ns[order] for t_ns in (start_ns, end_ns))
            numbers = related[order].astype(np.int64), _score_units(score[order]), *times_ns
            yield [*(_named(*name).tolist() for name in names), *map(store.array_text, numbers)]


def needs_map(rule_json: str | None, collection: str | None) -> bool:
    return any(tree.needs_map for tree in _trees(rule_json, collection, False).values())


def _warn_of_unchecked_logs(collection: str | None, log_ids: list[str] | None) -> None:
    row = store.query(_UNMAPPED, ("text", "text[]"), collection, log_ids)
    if row["count"]:
        unnamed = row["count"] - len(row["names"])
        names = ", ".join(row["names"]) + f" and {unnamed:,} more" * bool(unnamed)
        plpy.warning(
            f"The rule needs a map, and these logs have none: {names}. "
            "Its map conditions neither hold nor fail there. strive.unchecked_logs lists them."
        )


def _named(names: list[str], rows: Ints) -> NDArray[Any]:
    return np.array(names, object)[rows]


def _score_units(strength: Signal) -> Ints:
    return np.clip(np.rint(strength.astype(np.float64) * _SCORE_UNITS), 1, _SCORE_UNITS).astype(
        np.int64
    )


def best_hits(
    rule_json: str, k: int | None, collection: str | None, log_ids: list[str] | None
) -> list[ScoreRow]:
    """Return what `match` does, with classes and uncapped strengths."""
    best: list[ScoreRow] = []
    for stored, run, rule in _scan(rule_json, collection, log_ids):
        best += _rows("", stored, engine.hits(run, rule))
        if k is not None:
            best = heapq.nlargest(k, best, key=lambda row: row.strength)
    return best


def score_events(
    events: list[str], collection: str | None, log_ids: list[str] | None
) -> Iterator[ScoreRow]:
    for scope, vocabulary in store.vocabularies(collection).items():
        trees = {name: checked(call("event", name=name), vocabulary) for name in events}
        classes = frozenset().union(*map(engine.classes_needed, trees.values()))
        for stored in store.batches(classes, scope, log_ids):
            run = Evaluation(stored.batch)
            for name, tree in trees.items():
                yield from _rows(name, stored, engine.hits(run, tree, per_class=True))


def _rows(event: str, stored: store.StoredBatch, hits: engine.Hits) -> Iterator[ScoreRow]:
    for clip, track, strength, start_ns, end_ns in zip(*(c.tolist() for c in hits), strict=True):
        log, number = divmod(clip, CLIPS_PER_LOG)
        key = int(stored.log_keys[log])
        category = taxonomy.CLASSES[stored.batch.track_category[track]]
        window_s = start_ns / 1e9, end_ns / 1e9
        clip_id = key * CLIPS_PER_LOG + number
        yield ScoreRow(key, clip_id, *window_s, strength, event, category, stored.track_ids[track])


def _scan(
    rule_json: str | None, collection: str | None, log_ids: list[str] | None, ranks: bool = True
) -> Scan:
    """Give each batch in scope, with the rule as its collection's calibration makes it."""
    # Checked now, because PL/Python puts a message of its own over an iterator's error.
    trees = _trees(rule_json, collection, ranks)
    if any(tree.needs_map for tree in trees.values()):
        _warn_of_unchecked_logs(collection, log_ids)
    return (
        (stored, Evaluation(stored.batch), tree)
        for scope, tree in trees.items()
        for stored in store.batches(engine.classes_needed(tree), scope, log_ids)
    )


def _trees(rule_json: str | None, collection: str | None, ranks: bool) -> dict[str | None, Node]:
    rule = decoded(rule_json)
    trees = {
        scope: checked(rule, vocabulary, ranks)
        for scope, vocabulary in store.vocabularies(collection).items()
    }
    distinct = set(trees.values())
    return trees if len(distinct) > 1 else {collection: distinct.pop()}

"""The bodies of the SQL functions that run a rule on the stored logs."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import plpy
from numpy.typing import NDArray

from strive_udf import engine, mining, rules, store, taxonomy
from strive_udf.arrays import Ints, Signal
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.parameters import to_ns
from strive_udf.sql_errors import sql_error

_MAX_RULE_CHARACTERS = 100_000
_LONGEST_MERGE_S = 3600
_UNMAPPED = """
    SELECT count(*), (array_agg(log_id ORDER BY log_key))[:5] AS names
    FROM strive.logs
    WHERE NOT has_map AND collection = coalesce($1, collection)
        AND ($2 IS NULL OR log_id = ANY ($2))
"""
_SCORE_UNITS = 10**7  # What single precision holds.


def match(
    rule_json: str | None, k: int | None, collection: str | None, log_ids: list[str] | None
) -> list[Any]:
    """Return the result as whole columns, best first: a call for each row costs far more."""
    store.query("SELECT strive.check_arguments($1, $2)", ("text", "integer"), collection, k)
    rule = _parse(rule_json, collection)
    _warn_of_unchecked_logs(rule, collection, log_ids)
    parts: list[list[NDArray[Any]]] = []
    for stored, hits in _scan(rule, collection, log_ids):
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
    """Yield the result a batch at a time, as columns, in the order of the logs."""
    store.query("SELECT strive.check_arguments($1)", ("text",), collection)
    if merge_s is None or not 0 <= merge_s <= _LONGEST_MERGE_S:
        raise sql_error(f"merge_s is {merge_s}. Give 0 to {_LONGEST_MERGE_S} seconds.")
    rule = _parse(rule_json, collection)
    _warn_of_unchecked_logs(rule, collection, log_ids)
    for stored in store.batches(engine.classes_needed(rule), collection, log_ids):
        roles = mining.mine(Evaluation(stored.batch), rule, to_ns(merge_s))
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
    return _parse(rule_json, collection).needs_map


def _warn_of_unchecked_logs(rule: Node, collection: str | None, log_ids: list[str] | None) -> None:
    if rule.needs_map:
        row = store.query(_UNMAPPED, ("text", "text[]"), collection, log_ids)
        if row["count"]:
            more = f" and {row['count'] - len(row['names']):,} more" * (
                row["count"] > len(row["names"])
            )
            plpy.warning(
                f"The rule needs a map, and these logs have none: {', '.join(row['names'])}{more}. "
                "Its map conditions neither hold nor fail there. strive.unchecked_logs lists them."
            )


def _named(names: list[str], rows: Ints) -> NDArray[Any]:
    return np.array(names, object)[rows]


def _score_units(strength: Signal) -> Ints:
    return np.clip(np.rint(strength.astype(np.float64) * _SCORE_UNITS), 1, _SCORE_UNITS).astype(
        np.int64
    )


def score_event(event: str) -> Iterator[tuple[Any, ...]]:
    rule = _parse(json.dumps({"op": "event", "name": event}), None)
    for stored, hits in _scan(rule, None, None, per_class=True):
        for clip, track, strength, start_ns, end_ns in zip(
            *(c.tolist() for c in hits), strict=True
        ):
            log, number = divmod(clip, CLIPS_PER_LOG)
            key = int(stored.log_keys[log])
            category = taxonomy.CLASSES[stored.batch.track_category[track]]
            track_id = stored.track_ids[track]
            yield (
                key,
                key * CLIPS_PER_LOG + number,
                category,
                track_id,
                strength,
                start_ns / 1e9,
                end_ns / 1e9,
            )


def _parse(rule_json: str | None, collection: str | None) -> Node:
    if rule_json is not None and len(rule_json) > _MAX_RULE_CHARACTERS:
        raise sql_error(
            f"rule: over {_MAX_RULE_CHARACTERS:,} characters. Split it into smaller rules."
        )
    try:
        return rules.parse(json.loads(rule_json or "null"), store.vocabulary(collection))
    except RecursionError:
        raise sql_error(
            f"rule: nested over {rules.MAX_DEPTH} deep. Split it into smaller rules."
        ) from None
    except rules.RuleError as error:
        raise sql_error(str(error)) from None


def _scan(
    rule: Node, collection: str | None, log_ids: list[str] | None, per_class: bool = False
) -> Iterator[tuple[store.StoredBatch, engine.Hits]]:
    for stored in store.batches(engine.classes_needed(rule), collection, log_ids):
        yield stored, engine.hits(Evaluation(stored.batch), rule, per_class)

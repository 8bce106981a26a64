"""The bodies of the SQL functions that run a rule on the stored logs."""

import heapq
import json
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from strive_udf import engine, rules, store, taxonomy
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node
from strive_udf.sql_errors import sql_error

_MAX_RULE_CHARACTERS = 100_000
_SCORE_DECIMALS = 7  # What single precision holds.


def match(
    rule_json: str | None, k: int | None, collection: str | None, log_ids: list[str] | None
) -> Iterator[tuple[Any, ...]]:
    store.query("SELECT strive.check_arguments($1, $2)", ("text", "integer"), collection, k)
    rule = _parse(rule_json, collection)
    rows: list[tuple[float, tuple[Any, ...]]] = []
    for stored, hits in _scan(rule, collection, log_ids):
        log, number = np.divmod(hits.clip, CLIPS_PER_LOG)
        score = np.clip(
            hits.strength.astype(np.float64).round(_SCORE_DECIMALS), 10**-_SCORE_DECIMALS, 1
        )
        columns = zip(
            map(stored.collections.__getitem__, log.tolist()),
            map(stored.log_ids.__getitem__, log.tolist()),
            (stored.log_keys[log] * CLIPS_PER_LOG + number).tolist(),
            map(stored.track_ids.__getitem__, hits.track.tolist()),
            score.tolist(),
            (hits.start_ns / 1e9).tolist(),
            (hits.end_ns / 1e9).tolist(),
            strict=True,
        )
        rows += zip(hits.strength.tolist(), columns, strict=True)
        if k is not None and len(rows) > 2 * k:
            rows = heapq.nlargest(k, rows, key=itemgetter(0))
    rows.sort(key=itemgetter(0), reverse=True)
    return map(itemgetter(1), rows[:k])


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

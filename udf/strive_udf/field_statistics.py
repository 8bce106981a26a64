"""How a collection's fields are distributed, from a sample of its logs."""

from typing import Any

import numpy as np

from strive_udf import store, taxonomy
from strive_udf.fields import FIELDS

_PERCENTILES = (1, 5, 25, 50, 75, 95, 99)
_PROBES = 200
_SAMPLE_BUDGET = 400_000

# Evenly spaced probes of the index, so the cost does not grow with the collection. They are
# taken in a scattered order until the budget is spent, and any log that exceeds it comes last.
_SAMPLED_LOGS = f"""
    WITH scope AS NOT MATERIALIZED (SELECT * FROM strive.logs WHERE {{collection}}),
    probed AS (
        SELECT DISTINCT l.*
        FROM (SELECT min(log_key) AS low, max(log_key) AS high FROM scope) bounds
        CROSS JOIN generate_series(0, {_PROBES}) AS probe
        CROSS JOIN LATERAL (
            SELECT log_key, collection, log_id, sample_count
            FROM scope
            WHERE log_key >= low + (high - low) * probe / {_PROBES}
            ORDER BY log_key
            LIMIT 1
        ) l
    ),
    ordered AS (
        SELECT *, sum(sample_count) OVER (
            ORDER BY sample_count > {_SAMPLE_BUDGET}, hashint8(log_key), log_key
        ) AS running_count
        FROM probed
    )
    SELECT array_agg(collection) AS collections, array_agg(log_id) AS log_ids
    FROM ordered
    WHERE running_count <= {_SAMPLE_BUDGET} OR running_count = sample_count
"""


def of(collection: str | None) -> list[dict[str, Any]]:
    """Return a row for each field that the sample has, over all its tracks and times."""
    store.query("SELECT strive.check_arguments($1)", ("text",), collection)
    condition = "true" if collection is None else "collection = $1"
    sampled = store.query(_SAMPLED_LOGS.format(collection=condition), ("text",), collection)
    log_ids: dict[str, list[str]] = {}
    for name, log_id in zip(sampled["collections"] or (), sampled["log_ids"] or (), strict=True):
        log_ids.setdefault(name, []).append(log_id)
    batches = [
        stored.batch
        for name, ids in log_ids.items()
        for stored in store.batches(taxonomy.CLASSES, name, ids)
    ]
    if not batches:
        return []
    step = -(-sum(map(len, batches)) // _SAMPLE_BUDGET)
    rows = []
    for field in dict.fromkeys([*FIELDS, *sorted(store.vocabulary(collection).fields)]):
        values = np.concatenate([batch.read(field)[::step] for batch in batches], dtype=float)
        known = np.sort(values[np.isfinite(values)])
        if len(known):
            percentiles = np.percentile(known, _PERCENTILES)
            figures = {
                "known_share": len(known) / len(values),
                "mean": known.mean(),
                "std": known.std(),
                **{f"p{p:02}": v for p, v in zip(_PERCENTILES, percentiles, strict=True)},
            }
            rows.append({"field": field} | {k: float(f"{v:.4g}") for k, v in figures.items()})
    return rows

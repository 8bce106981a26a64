"""Finding logs in the database, and reading their boxes."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from strive_loaders.errors import StriveError
from strive_sql.client import Client

_NAMES_SHOWN = 3
_MEASURES = ("x", "y", "z", "length", "width", "height", "yaw")
_SAMPLE_SCHEMA = {"track_id": pl.String, "timestamp_ns": pl.Int64} | dict.fromkeys(
    _MEASURES, pl.Float64
)
_LOGS = """
SELECT log_id, array_agg(collection ORDER BY collection) FROM strive.logs
WHERE (%(collection)s::text IS NULL OR collection = %(collection)s)
  AND (%(log_ids)s::text[] IS NULL OR log_id = ANY (%(log_ids)s))
GROUP BY log_id ORDER BY log_id
"""
_SAMPLES = """
SELECT track_id, timestamp_ns, x_m, y_m, (fields -> 'z_m')::float8,
       length_m, width_m, (fields -> 'height_m')::float8, yaw_rad
FROM strive.samples WHERE collection = %s AND log_id = %s
"""


def locate(
    client: Client, source: Path, log_ids: Collection[str] | None, collection: str | None
) -> dict[str, str]:
    """Return each log's collection. `source` is the file that asks; None asks for every log."""
    wanted = None if log_ids is None else sorted(log_ids)
    with client.explained_errors():
        cursor = client.connection.execute(_LOGS, {"collection": collection, "log_ids": wanted})
        found: dict[str, list[str]] = dict(cursor.fetchall())
    where = "" if collection is None else f" in collection {collection!r}"
    remedy = "Run `strive-sql ingest` first" + (", or correct --collection." if where else ".")
    if missing := [log_id for log_id in wanted or () if log_id not in found]:
        logs = "log {} is" if len(missing) == 1 else "logs {} are"
        raise StriveError(f"{source}: {logs.format(some(missing))} not loaded{where}. {remedy}")
    if not found:
        raise StriveError(f"{source}: there are no logs{where} to mine. {remedy}")
    for log_id, collections in found.items():
        if len(collections) > 1:
            raise StriveError(
                f"{source}: log {log_id!r} is in the collections {some(collections)}. "
                "Choose one with --collection."
            )
    return {log_id: collections[0] for log_id, collections in found.items()}


def read_samples(client: Client, collection: str, log_id: str) -> pl.DataFrame:
    """Return a log's boxes under the box table's column names, sorted by time and then track."""
    with client.explained_errors():
        rows = client.connection.execute(_SAMPLES, [collection, log_id], binary=True).fetchall()
    samples = pl.DataFrame(rows, _SAMPLE_SCHEMA, orient="row").drop_nulls(["x", "y"])
    return samples.with_columns(pl.col(_MEASURES).fill_null(0.0)).sort("timestamp_ns", "track_id")


def some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")

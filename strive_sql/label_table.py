"""Load a file of a user's own labels."""

from pathlib import Path

import polars as pl

from strive_loaders.tables import open_table
from strive_sql.client import Client, DatabaseError

_COLUMNS = ("log_id", "event", "is_positive", "category", "start_s", "end_s")
_NEEDED = _COLUMNS[:3]
_ADD = "SELECT strive.add_label(%s, %s, %s, %s, %s, %s, %s)"


def load(client: Client, path: Path, collection: str) -> int:
    """Store all the file's labels, or none, and return how many it has."""
    with open_table(path) as columns:
        columns.require(_NEEDED, _COLUMNS)
        rows = pl.DataFrame(
            [
                columns.text("log_id"),
                columns.text("event").str.to_lowercase(),
                columns.flags("is_positive").alias("is_positive"),
                columns.text("category").str.to_lowercase().fill_null("any"),
                columns.floats("start_s"),
                columns.floats("end_s"),
            ]
        )
        for name in _NEEDED:
            columns.reject(rows[name].is_null(), f"{name} is blank. Fill it in on every row.")
        verdict = pl.col("is_positive")
        earlier = verdict.first().over(name for name in _COLUMNS if name != "is_positive")
        columns.reject(
            rows.select(verdict != earlier).to_series(),
            "an earlier row gives the opposite label. Keep one of the two.",
        )
    with client.explained_errors(), client.connection.transaction():
        client.connection.execute("SELECT strive.check_arguments(%s)", [collection])
        for number, row in enumerate(rows.iter_rows()):
            try:
                with client.explained_errors():
                    client.connection.execute(_ADD, [collection, *row])
            except DatabaseError as error:
                raise DatabaseError(f"{columns.place(number)}: {error}") from error.__cause__
    return rows.n_unique()

"""Running queries through strive_mine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from psycopg.errors import InvalidParameterValue, OperationalError

from strive_loaders.errors import StriveError
from strive_sql.client import Client, DatabaseError
from strive_sql.evaluation.queries import Query

SCHEMA = {
    "log_id": pl.String,
    "track_id": pl.String,
    "role": pl.String,
    "start_ns": pl.Int64,
    "end_ns": pl.Int64,
    "score": pl.Float64,
}


@dataclass(frozen=True)
class Mined:
    occurrences: pl.DataFrame  # SCHEMA's columns, and prompt.
    refusals: dict[str, str]  # The reason for each prompt whose text could not be mined.


def mine_all(
    client: Client, log_ids_of: Mapping[Query, Sequence[str]], collection: str | None
) -> Mined:
    """Run each query once, over all of its logs. A faulty rule is an error; a refusal is not."""
    tables, refusals = [], {}
    for query, log_ids in log_ids_of.items():
        try:
            if query.rule_sql is None:
                found = client.mine(query=query.prompt, collection=collection, log_ids=log_ids)
            else:
                found = client.mine_rule(query.rule_sql, collection=collection, log_ids=log_ids)
        except DatabaseError as error:
            reason = " ".join(f"{line.rstrip('.')}." for line in str(error).splitlines())
            if query.rule_sql is None and isinstance(error.__cause__, InvalidParameterValue):
                found, refusals[query.prompt] = [], reason
            elif query.rule_sql is None or isinstance(error.__cause__, OperationalError):
                raise
            else:
                raise StriveError(
                    f"{query.place}: rule_sql fails: {reason} Correct the rule, "
                    "or leave it blank to mine the prompt's text."
                ) from error
        table = pl.DataFrame(
            {name: [getattr(row, name) for row in found] for name in SCHEMA}, SCHEMA
        )
        tables.append(table.with_columns(prompt=pl.lit(query.prompt)))
    return Mined(pl.concat(tables), refusals)

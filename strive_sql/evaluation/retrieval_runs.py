"""The two halves of strive_search, called apart so that a plan can be edited between them."""

from typing import Any

from psycopg.types.json import Jsonb

from strive_sql.client import Client

PlanRow = dict[str, Any]  # A strive.plan, as JSON.

_RANKING = """
SELECT log_id FROM strive.run_plan(jsonb_populate_record(NULL::strive.plan, %s), %s::integer, %s)
GROUP BY log_id ORDER BY min(rank)
"""


def json_of(client: Client, function: str, *arguments: object) -> Any:
    """Return what one of our SQL functions gives, as decoded JSON."""
    statement = f"SELECT to_jsonb({function}({', '.join(['%s'] * len(arguments))}))"
    with client.explained_errors():
        return client.connection.execute(statement, arguments).fetchall()[0][0]


def ranked_logs(client: Client, plan: PlanRow, k: int, collection: str) -> list[str]:
    """Return the logs of the best k clips, each at the place of its best clip."""
    with client.explained_errors():
        rows = client.connection.execute(_RANKING, [Jsonb(plan), k, collection])
        return [log_id for (log_id,) in rows]

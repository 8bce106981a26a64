"""Keep a database's classes and built-in events equal to this package's."""

import psycopg
from psycopg.types.json import Jsonb

from strive_sql import library
from strive_udf import taxonomy
from strive_udf.sql_builders import rule_sql


def sync(connection: psycopg.Connection) -> None:
    """Write the classes and events. The server scores again those whose meaning has changed."""
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM strive.classes")
        cursor.executemany(
            "INSERT INTO strive.classes VALUES (%s, %s)",
            [
                (name, sorted(taxonomy.expand([name])))
                for name in (*taxonomy.CLASSES, *taxonomy.GROUPS)
            ],
        )
        rows = [
            vars(event) | {"event": name, "rule_sql": rule_sql(event.rule), "is_builtin": True}
            for name, event in library.events().items()
        ]
        cursor.execute("SELECT strive.ship_events(%s)", [Jsonb(rows)])

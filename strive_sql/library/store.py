"""Keep a database's copy of the library, and its stored scores, equal to this package's."""

import psycopg
from psycopg.types.json import Jsonb

from strive_sql import library
from strive_udf import rules, taxonomy
from strive_udf.node import Node
from strive_udf.sql_builders import rule_sql


def stored_rules(connection: psycopg.Connection) -> dict[str, Node]:
    """Return the database's events as trees."""
    return _trees(dict(connection.execute("SELECT event, rule FROM strive.events ORDER BY event")))


def sync(connection: psycopg.Connection) -> None:
    """Write the classes and events, and score again each event whose meaning has changed."""
    events = library.events()
    try:
        before = stored_rules(connection)
    except rules.RuleError:  # Written for operators that have changed since.
        before = {}
    after = _trees({name: event.rule for name, event in events.items()})
    changed = [name for name, tree in after.items() if before.get(name) != tree]
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM strive.classes")
        cursor.executemany(
            "INSERT INTO strive.classes VALUES (%s, %s)",
            [
                (name, sorted(taxonomy.expand([name])))
                for name in (*taxonomy.CLASSES, *taxonomy.GROUPS)
            ],
        )
        cursor.execute("DELETE FROM strive.events")
        cursor.executemany(
            "INSERT INTO strive.events VALUES (%s, %s, %s, %s)",
            [(name, e.description, rule_sql(e.rule), Jsonb(e.rule)) for name, e in events.items()],
        )
        if stale := [*changed, *(before.keys() - after.keys())]:
            cursor.execute("DELETE FROM strive.event_scores WHERE event = ANY (%s)", [stale])
        cursor.execute(
            "INSERT INTO strive.event_scores "
            "(event, log_key, clip_id, category, track_id, strength, start_s, end_s) "
            "SELECT * FROM unnest(%s::text[]) AS name, strive.score_event(name) "
            "WHERE EXISTS (SELECT FROM strive.logs)",
            [changed],
        )


def _trees(events: dict[str, object]) -> dict[str, Node]:
    vocabulary = rules.Vocabulary(events=events)
    return {name: rules.parse({"op": "event", "name": name}, vocabulary) for name in events}

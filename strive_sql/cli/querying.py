"""The commands that ask questions. Rich is slow to import, and JSON output does without it."""

import sys
from dataclasses import fields
from decimal import Decimal
from typing import Annotated

import typer

import strive_sql
from strive_loaders.errors import StriveError
from strive_sql.cli.json_output import as_objects, print_json
from strive_sql.cli.options import AsJson, Database

_SCENARIO = typer.Argument(help="The scenario, in plain English.")
_Count = Annotated[int, typer.Option("-k", min=0, help="How many clips.")]
_Collection = Annotated[str | None, typer.Option(help="Only this collection.")]


def search(
    text: Annotated[str, _SCENARIO],
    k: _Count = 20,
    collection: _Collection = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Find the clips that best fit a scenario."""
    with strive_sql.connect(db) as client:
        found = client.search(text, k, collection)
        if not as_json:
            from strive_sql.cli import results

            results.show_search(found, client.explain(text, collection))
            return
        print_json([vars(result) for result in found])
        if not found and (unmatched := client.explain(text, collection).unmatched):
            print(f"Not checked: {unmatched!r}", file=sys.stderr)


def similar(
    clip_id: Annotated[int, typer.Argument(help="From `search --json`, or from strive.clips.")],
    k: _Count = 20,
    by: Annotated[str, typer.Option(help="What to compare.")] = "motion",
    collection: _Collection = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Find the clips in which the ego moves most like in this one."""
    with strive_sql.connect(db) as client:
        found = client.similar(clip_id, k, by, collection)
    if as_json:
        print_json([vars(clip) for clip in found])
        return
    from strive_sql.cli import results

    names = [field.name for field in fields(strive_sql.SimilarClip)]
    shown = (vars(clip) | {"score": Decimal(f"{clip.score:.3f}")} for clip in found)
    results.show_rows(names, [[*row.values()] for row in shown])


def mine(
    text: Annotated[str | None, _SCENARIO] = None,
    rule: Annotated[str | None, typer.Option(metavar="SQL", help="A rule, not a text.")] = None,
    collection: _Collection = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """List every occurrence of a scenario, with the tracks that take part."""
    if (text is None) == (rule is None):
        raise StriveError("Give either a scenario in plain English, or --rule.")
    with strive_sql.connect(db) as client:
        found = (
            client.mine(text or "", collection)
            if rule is None
            else client.mine_rule(rule, collection)
        )
        if as_json:
            print_json([vars(occurrence) for occurrence in found])
            return
        starts = "SELECT collection, log_id, start_ns FROM strive.logs WHERE log_id = ANY (%s)"
        logs = client.connection.execute(starts, [list({row.log_id for row in found})])
        starts_ns = {(name, log_id): start_ns for name, log_id, start_ns in logs}
    from strive_sql.cli import results

    results.show_occurrences(found, starts_ns)


def explain(
    text: Annotated[str, _SCENARIO],
    collection: _Collection = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Show how a scenario is read: in plain words, and as SQL to copy and edit."""
    with strive_sql.connect(db) as client:
        plan = client.explain(text, collection)
    if as_json:
        print_json([vars(plan)])
    else:
        from strive_sql.cli import results

        results.show_plan(plan, collection)


def sql(
    statement: Annotated[
        str, typer.Argument(help="SQL. Of several, the last one's rows are shown.")
    ],
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Run SQL as the owner, and print the rows."""
    with strive_sql.connect(db) as client, client.explained_errors():
        cursor = client.connection.execute(statement)
        while cursor.nextset():
            pass
        names = [column.name for column in cursor.description or ()]
        rows = cursor.fetchall() if names else []
    if not names:
        print(cursor.statusmessage or "", file=sys.stderr)
    if as_json:
        print_json(as_objects(names, rows))
    elif names:
        from strive_sql.cli import results

        results.show_rows(names, rows)

"""The commands for users' own events."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import strive_sql
from strive_sql.cli.json_output import print_json
from strive_sql.cli.options import AsJson, Database

app = typer.Typer(help="List the events, and manage your own.", no_args_is_help=True)


@app.command("list")
def list_events(
    collection: Annotated[str | None, typer.Option(help="Show its calibrated versions.")] = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """List the built-in events and your own. --json adds their rules."""
    with strive_sql.connect(db) as client:
        events = client.events(collection)
    if as_json:
        print_json([vars(event) for event in events])
        return
    from strive_sql.cli import results

    results.show_rows(
        ["event", "origin", "version", "description"],
        [
            (e.event, "built in" if e.is_builtin else "saved", e.version, e.description)
            for e in events
        ],
    )


@app.command()
def save(
    name: Annotated[str, typer.Argument(help="Such as bus_pulls_out.")],
    description: Annotated[str, typer.Argument(help="In the words that people would search for.")],
    rule: Annotated[str, typer.Option(metavar="SQL", help="Calls of the operators.")],
    db: Database = None,
) -> None:
    """Add or replace an event, and score it on every log."""
    with strive_sql.connect(db) as client:
        client.save_event(name, description, rule)
    print(f"Saved {name}.", file=sys.stderr)


@app.command()
def load(
    path: Annotated[Path, typer.Argument(help="A YAML file of events.", readable=False)],
    db: Database = None,
) -> None:
    """Save all the events of a file or, if one has a fault, none."""
    with strive_sql.connect(db) as client:
        names = client.load_events(path)
    print(f"Saved {', '.join(names)}.", file=sys.stderr)


@app.command()
def drop(name: str, db: Database = None) -> None:
    """Remove an event of your own, with its scores and versions."""
    with strive_sql.connect(db) as client:
        client.drop_event(name)
    print(f"Dropped {name}.", file=sys.stderr)

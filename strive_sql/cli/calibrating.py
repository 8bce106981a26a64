"""The commands that label, calibrate and roll back."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import strive_sql
from strive_sql.cli.options import AsJson, Database

if TYPE_CHECKING:
    from strive_sql.client import CalibratedEvent

_INTERRUPTED = 130


def calibrate(
    collection: Annotated[str, typer.Option(help="Whose captions and labels to fit.")] = "default",
    apply_to: Annotated[
        str | None, typer.Option(help="The collection to use the result, if another.")
    ] = None,
    event: Annotated[list[str] | None, typer.Option(help="Only this event. May repeat.")] = None,
    labeller: Annotated[str, typer.Option(help="Who reads captions: grammar or llm.")] = "grammar",
    proposer: Annotated[str, typer.Option(help="numerical, random or llm.")] = "numerical",
    seed: int = 0,
    budget: Annotated[int | None, typer.Option(help="Trials for each search.")] = None,
    target_ap: Annotated[float, typer.Option(help="Stop a search at this AP.")] = 0.99,
    resume: Annotated[bool, typer.Option(help="Go on with a run that stopped.")] = True,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Fit the events and the fusion weights to a collection's captions and labels."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from strive_sql.cli.json_output import print_json
    from strive_sql.cli.terminal import console

    err = console(stderr=True)
    if err.is_terminal:  # The bar takes the place of the notices.
        logging.getLogger("strive_sql").setLevel(logging.WARNING)
    columns = "Calibrating", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=err, transient=True, disable=not err.is_terminal)
    task = bar.add_task("", total=None)
    with strive_sql.connect(db) as client:
        try:
            with bar:
                results = client.calibrate(
                    *(collection, apply_to, event or None, labeller, proposer),
                    *(seed, budget, target_ap, resume),
                    on_progress=lambda done, total: bar.update(task, completed=done, total=total),
                )
        except KeyboardInterrupt:
            err.print("Stopped. The finished events are kept: run the same command to go on.")
            raise typer.Exit(_INTERRUPTED) from None
        weights = client.connection.execute(
            "SELECT rule_weight, dense_weight, text_weight FROM strive.fusion_weights "
            "WHERE collection = %s",
            [apply_to or collection],
        ).fetchone()
    if as_json:
        print_json([vars(result) for result in results])
        return
    _show(results)
    if weights:
        print("Fusion weights: rule {:g}, dense {:g}, text {:g}".format(*weights))


def _show(results: Sequence["CalibratedEvent"]) -> None:
    from strive_sql.cli.results import show_rows

    rows = [
        (
            each.event,
            each.positives,
            *(None if ap is None else f"{ap:.3f}" for ap in (each.ap_before, each.ap_after)),
            f"{f'version {each.version}' if each.adopted else 'kept'}: {each.reason}",
        )
        for each in results
        if each.positives
    ]
    if rows:
        show_rows(["Event", "Positives", "AP before", "AP after", "Result"], rows)
    if unlabelled := [each.event for each in results if not each.positives]:
        print(f"Kept, with no positive label: {', '.join(unlabelled)}")


def label(
    path: Annotated[
        Path, typer.Argument(help="A table of log_id, event and is_positive.", readable=False)
    ],
    collection: Annotated[str, typer.Option(help="The collection of its logs.")] = "default",
    db: Database = None,
) -> None:
    """Load your own labels, which take precedence over captions in a calibration."""
    from strive_sql import label_table
    from strive_sql.cli.terminal import counted

    with strive_sql.connect(db) as client:
        count = label_table.load(client, path, collection)
    print(f"Stored {counted(count, 'label')} in collection {collection!r}.", file=sys.stderr)


def rollback(
    collection: Annotated[str, typer.Option(help="The collection that uses it.")] = "default",
    event: Annotated[str | None, typer.Option(help="Undo only this event's change.")] = None,
    db: Database = None,
) -> None:
    """Undo a collection's last calibration. Repeat it to go further back."""
    statement = "SELECT * FROM strive.roll_back(%s, %s)"
    with strive_sql.connect(db) as client, client.explained_errors():
        rows = client.connection.execute(statement, [collection, event]).fetchall()
    for calibration_id, restored, version in rows:
        state = "as they were" if version is None else f"back to version {version}"
        print(f"Undid calibration {calibration_id}: {restored} {state}")

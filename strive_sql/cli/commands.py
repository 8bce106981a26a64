"""The commands. Each imports what it needs when it runs, so that the quick ones stay quick."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

import strive_sql
from strive_loaders.errors import StriveError
from strive_sql.cli import calibrating, events, llm, querying
from strive_sql.cli.options import AsJson, Database

app = typer.Typer(
    help="Find scenarios in driving logs, from SQL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
db_app = typer.Typer(help="Control the embedded server.", no_args_is_help=True)
app.add_typer(db_app, name="db")
app.add_typer(events.app, name="event")
evaluate_app = typer.Typer(help="Score results against ground truth.", no_args_is_help=True)
app.add_typer(evaluate_app, name="evaluate")
export_app = typer.Typer(help="Write results in a benchmark's format.", no_args_is_help=True)
app.add_typer(export_app, name="export")
app.add_typer(llm.app, name="llm")

ServerUser = Annotated[str | None, typer.Option(help="The OS user that PostgreSQL runs as.")]

_DEMO_QUERY = "bus cuts into ego lane"


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell(record.getMessage())


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("strive_sql").addHandler(_Notices())
    logging.getLogger("strive_sql").setLevel(logging.INFO)
    try:
        app()
    except StriveError as error:
        _tell(f"error: {error}")
        sys.exit(1)


def _tell(message: str) -> None:
    """Print a message that may quote the user's data, on standard error."""
    from strive_sql.cli.terminal import printable

    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


@app.command()
def demo(
    clips: Annotated[int, typer.Option(min=1, help="How many drives to make.")] = 232,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    db: Database = None,
) -> None:
    """Load seeded synthetic traffic into the collection "demo", and search it."""
    from strive_sql.cli import loading, results
    from strive_sql.demo import items, traffic

    with strive_sql.connect(db) as client:
        loading.run(
            "Making synthetic traffic",
            lambda progress: client.load(items(traffic(clips, seed)), "demo", True, progress),
            total=clips,
        )
        print(f'\nSynthetic traffic: strive-sql search "{_DEMO_QUERY}" -k 5 --collection demo')
        results.show_search(
            client.search(_DEMO_QUERY, 5, "demo"), client.explain(_DEMO_QUERY, "demo")
        )


@app.command()
def ingest(
    paths: Annotated[
        list[Path], typer.Argument(help="Files, or folders to search.", readable=False)
    ],
    collection: Annotated[str, typer.Option(help="One source of perception.")] = "default",
    format: Annotated[
        str | None,
        typer.Option(
            help="av2-sensor, av2-forecasting, tracks, captions or metadata. Recognised by default."
        ),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite logs that differ.")] = False,
    db: Database = None,
) -> None:
    """Load logs, captions and metadata."""
    from strive_sql.cli import loading

    with strive_sql.connect(db) as client:
        loading.run(
            "Loading", lambda progress: client.ingest(paths, collection, format, replace, progress)
        )


for command in querying.search, querying.similar, querying.mine, querying.explain, querying.sql:
    app.command()(command)
app.command()(calibrating.label)
app.command()(calibrating.calibrate)
app.command()(calibrating.rollback)


@app.command()
def install(
    pg_config: Annotated[Path, typer.Option(help="The pg_config of your PostgreSQL.")],
    server_user: ServerUser = None,
    python: Annotated[Path | None, typer.Option(help="The Python that PL/Python embeds.")] = None,
) -> None:
    """On your own server's host: put the extension's files and strive_udf in place."""
    from strive_sql.server import extension

    extension.install(pg_config, server_user, python)
    print(
        "Installed. Next, run `strive-sql worker` here, then `strive-sql init --db URL`.",
        file=sys.stderr,
    )


@app.command()
def worker(
    socket: Annotated[Path | None, typer.Option(help="The server's strive.worker_address.")] = None,
    server_user: ServerUser = None,
) -> None:
    """On your own server's host: run the model worker."""
    from strive_sql.worker import serve

    serve(socket, server_user)


@app.command()
def init(db: Database = None) -> None:
    """Create or upgrade the extension and the tables."""
    from strive_sql.server import embedded, setup

    setup.init(db or embedded.url())
    print("The database is ready.", file=sys.stderr)


@evaluate_app.command()
def mining(
    truth: Annotated[Path, typer.Option(help="A table of labelled boxes.", readable=False)],
    predictions: Annotated[
        Path | None, typer.Option(help="Score this table, not the database.", readable=False)
    ] = None,
    queries: Annotated[
        Path | None, typer.Option(help="A table of prompt and rule_sql.", readable=False)
    ] = None,
    collection: Annotated[str | None, typer.Option(help="Mine only this collection.")] = None,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Score mining by HOTA and balanced accuracy, as Argoverse 2 does."""
    from strive_sql.cli import evaluating

    evaluating.mining(truth, predictions, queries, collection, as_json, db)


@evaluate_app.command()
def retrieval(
    judgements: Annotated[
        Path, typer.Option(help="A table of query and log_id, or TREC qrels.", readable=False)
    ],
    queries: Annotated[
        Path | None, typer.Option(help="A table of query and query_id.", readable=False)
    ] = None,
    collection: Annotated[
        str | None, typer.Option(help="By default, the one that holds the judged logs.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many clips to rank.")] = 1000,
    ablations: Annotated[
        bool, typer.Option("--ablations", help="Also score the search with parts taken out.")
    ] = False,
    as_json: AsJson = False,
    db: Database = None,
) -> None:
    """Score searches by Acc@k, MRR and mAP."""
    from strive_sql.cli.retrieval import run

    run(judgements, queries, collection, k, ablations, as_json, db)


@export_app.command()
def av2(
    queries: Annotated[
        Path, typer.Option(help="A table of prompt, rule_sql and log_id.", readable=False)
    ],
    output: Annotated[Path, typer.Option(help="A .pkl, or a .parquet table.", readable=False)],
    collection: Annotated[str | None, typer.Option(help="Mine only this collection.")] = None,
    db: Database = None,
) -> None:
    """Mine prompts, and write an Argoverse 2 scenario-mining submission."""
    from strive_sql.cli import evaluating

    evaluating.export_av2(queries, output, collection, db)


@db_app.command()
def url(
    reader: Annotated[bool, typer.Option("--reader", help="For the read-only role.")] = False,
) -> None:
    """Print the embedded server's libpq URL, with its password."""
    from strive_sql.server import embedded

    print(embedded.url(reader))


@db_app.command()
def start() -> None:
    """Start the embedded server and its worker, installing them if need be."""
    from strive_sql.server import embedded

    embedded.ensure_running()
    print("The server is running.", file=sys.stderr)


@db_app.command()
def stop() -> None:
    """Stop the embedded server and its worker."""
    from strive_sql.server import embedded

    print(
        "The server has stopped." if embedded.stop() else "The server was not running.",
        file=sys.stderr,
    )

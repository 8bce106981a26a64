"""Options that several commands share."""

from typing import Annotated

import typer

DB_OPTION = typer.Option(
    "--db",
    envvar="STRIVE_DATABASE_URL",
    metavar="URL",
    help="A server to use, not the embedded one.",
)
Database = Annotated[str | None, DB_OPTION]
AsJson = Annotated[bool, typer.Option("--json", help="Print one array of objects.")]

"""strive-sql llm: set, show, check and unset the LLM that this host's worker uses."""

import os
import sys
from typing import Annotated

import typer

from strive_sql.llm import settings
from strive_sql.llm.errors import NoLlmError

app = typer.Typer(help="Choose the LLM of this host's worker.", no_args_is_help=True)

_TRIAL_QUERY = "a bus brakes hard"


@app.command("set")
def set_(
    url: Annotated[str, typer.Option(help="An OpenAI-compatible base URL, ending in /v1.")],
    model: Annotated[str, typer.Option(help="The model's name at that endpoint.")],
    ask_key: Annotated[
        bool, typer.Option("--ask-key", help=f"Prompt for it. By default, {settings.KEY_VARIABLE}.")
    ] = False,
    timeout_s: Annotated[
        float, typer.Option(help="For one answer, with its retries and repairs.")
    ] = settings.DEFAULT_TIMEOUT_S,
) -> None:
    """Use an LLM for the queries that the grammar does not cover. No restart is needed."""
    from strive_sql.server import lifecycle
    from strive_sql.server.home import current_home
    from strive_udf import worker_client

    key = os.environ.get(settings.KEY_VARIABLE, "")
    if ask_key:
        key = typer.prompt("Key", hide_input=True, err=True)
    chosen = settings.Settings(url, model, key.strip(), timeout_s)
    with lifecycle.explained(current_home()):
        lifecycle.create_home(current_home())
        settings.save(chosen)
    show()
    if chosen.url.lower().startswith("http:") and not chosen.is_local:
        print("This URL is not encrypted: the network can read what is sent.", file=sys.stderr)
    if timeout_s >= worker_client.DEFAULT_TIMEOUT_S:
        print(f"Raise strive.worker_timeout_s above {timeout_s:g}, too.", file=sys.stderr)


@app.command()
def show() -> None:
    """Print the settings, but not the key."""
    if (chosen := settings.load()) is None:
        print("No LLM is set, so nothing is sent to one.")
        return
    print(f"url: {chosen.url}\nmodel: {chosen.model}\nkey: {'set' if chosen.key else 'none'}")
    print(f"timeout_s: {chosen.timeout_s:g}\nfile: {settings.path()}")


@app.command()
def check() -> None:
    """Send the LLM one fixed query, to see that it answers."""
    from strive_sql.llm import matcher
    from strive_sql.llm.client import Llm

    if (chosen := settings.load()) is None:
        raise NoLlmError
    match = Llm(chosen).ask(matcher.question(_TRIAL_QUERY, {}))
    print(f'It matched "{_TRIAL_QUERY}" to {match.event or "no event"} ({match.confidence:g}).')


@app.command()
def unset() -> None:
    """Stop using an LLM, and delete its key."""
    from strive_sql.server import lifecycle
    from strive_sql.server.home import current_home

    with lifecycle.explained(current_home()):
        settings.path().unlink(missing_ok=True)
    show()

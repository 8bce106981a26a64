"""The built-in events: the YAML files in this folder."""

from functools import cache
from pathlib import Path

from strive_sql.library.files import Event, read

__all__ = ["Event", "events"]


@cache
def events() -> dict[str, Event]:
    paths = sorted(Path(__file__).parent.glob("*.yaml"))
    return {name: event for path in paths for name, event in read(path, is_builtin=True).items()}

"""Consoles on which users' text stays text."""

from rich.console import Console

_UNWRAPPED_WIDTH = 100_000
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _UNWRAPPED_WIDTH  # In a pipe, a row stays one line.
    return made


def printable(value: object) -> str:
    """Return the value on one line, with its control characters escaped."""
    return str(value).translate(_CONTROLS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

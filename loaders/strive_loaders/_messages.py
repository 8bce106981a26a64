"""The one shape that every loader's error takes."""

from pathlib import Path

from strive_loaders.errors import MalformedLogError

_MAX_QUOTED_CHARACTERS = 60


def malformed(path: Path, problem: str, row: int | None = None) -> MalformedLogError:
    """Return a one-line error. `problem` gives the cause and then the remedy."""
    place = f"{path}" if row is None else f"{path}, row {row}"
    return MalformedLogError(" ".join(f"{place}: {problem}".splitlines()))


def unreadable(path: Path, error: OSError) -> MalformedLogError:
    return malformed(
        path, f"cannot be opened ({error.strerror or error}). Check the path and its permissions."
    )


def damaged(path: Path, kind: str, error: BaseException) -> MalformedLogError:
    detail = str(error).partition("\n")[0][:120]
    return malformed(path, f"is not a readable {kind} file ({detail}). Copy or export it again.")


def quoted(value: object) -> str:
    """Show a user's value briefly, with its control characters escaped."""
    text = str(value)
    if len(text) > _MAX_QUOTED_CHARACTERS:
        text = text[:_MAX_QUOTED_CHARACTERS] + "..."
    return repr(text)

"""Finding the package's files, and writing ones that other processes may be reading."""

import importlib
import os
from pathlib import Path


def package_folder(name: str) -> Path:
    """Return a package's folder. In an editable install, it need not be inside its parent's."""
    return Path(importlib.import_module(name).__path__[0])


def write_whole(path: Path, text: str, mode: int = 0o644) -> None:
    """Replace a file, so that neither a reader nor a crash ever meets a part of it."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        os.fchmod(file.fileno(), mode)  # Whatever the umask is.
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)

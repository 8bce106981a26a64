"""Finds what can be loaded among files and folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from strive_loaders import registry
from strive_loaders._messages import malformed, unreadable
from strive_loaders.errors import MalformedLogError
from strive_loaders.source import Candidate, Format, Source

__all__ = ["Discovery", "Source", "discover"]

_WHAT_LOADS = (
    "Give an Argoverse 2 log or scenario, or a .csv, .parquet or .jsonl table of tracks "
    "(track_id, category, timestamp_s), captions (log_id, caption) or metadata (log_id)."
)


@dataclass(frozen=True)
class Discovery:
    """What to load, what cannot be loaded, and the files that are something else."""

    sources: list[Source] = field(default_factory=list)
    errors: list[MalformedLogError] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)


def discover(paths: Sequence[Path], format: str | None = None) -> Discovery:
    """Search the paths, reading only the heads of files.

    With `format`, a named file is read as that format, and a folder gives only that format.
    """
    search = _Search(None if format is None else registry.named(format), frozenset(paths))
    for path in paths:
        if not search.visit(path):
            wanted = "nothing that can be loaded" if format is None else f"no {format} files"
            search.found.errors.append(malformed(path, f"the folder has {wanted}. {_WHAT_LOADS}"))
    return search.found


class _Search:
    def __init__(self, wanted: Format | None, named_paths: frozenset[Path]) -> None:
        self.found = Discovery()
        self._wanted = wanted
        self._named_paths = named_paths
        self._outcomes: dict[tuple[object, bool], bool] = {}
        self._located: set[object] = set()

    def visit(self, path: Path) -> bool:
        """Search a file or folder once, and say whether it gave a source or an error."""
        named = path in self._named_paths
        try:
            if not path.exists():
                if named:
                    raise malformed(path, "there is no such file or folder. Check the path.")
                self.found.skipped.append(path)  # A broken link.
                return False
            is_folder = path.is_dir()
            key = (_identity(path), named and not is_folder)
            if key not in self._outcomes:
                self._outcomes[key] = True  # What a raised error leaves.
                self._outcomes[key] = self._folder(path, key) if is_folder else self._file(path)
            return self._outcomes[key]
        except MalformedLogError as error:
            self._report(error)
        except OSError as error:
            self._report(unreadable(path, error))
        return True

    def _report(self, error: MalformedLogError) -> None:
        # Each file of a log that is kept as a folder leads to the same error.
        if not self.found.errors or str(self.found.errors[-1]) != str(error):
            self.found.errors.append(error)

    def _folder(self, path: Path, key: tuple[object, bool]) -> bool:
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
        self._outcomes[key] = False  # A link back to this folder finds nothing new.
        outcomes = [self.visit(child) for child in children if not _is_owned(child)]
        return any(outcomes)

    def _file(self, path: Path) -> bool:
        candidate = Candidate(path, named=path in self._named_paths)
        # Opening a pipe or a device could wait for ever.
        chosen = self._choose(candidate) if path.is_file() else None
        if chosen is None:
            if candidate.named:
                raise malformed(path, f"the format is not recognised. {_WHAT_LOADS}")
            self.found.skipped.append(path)
            return False
        location = chosen.locate(candidate)
        if (identity := _identity(location)) not in self._located:
            self._located.add(identity)
            self.found.sources.append(Source(location, chosen))
        return True

    def _choose(self, candidate: Candidate) -> Format | None:
        if candidate.named and self._wanted:
            return self._wanted
        chosen = next((known for known in registry.FORMATS if known.resembles(candidate)), None)
        return chosen if self._wanted in (None, chosen) else None


def _is_owned(path: Path) -> bool:
    return any(known.owns(path) for known in registry.FORMATS)


def _identity(path: Path) -> object:
    status = path.stat()
    # Some network file systems number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()

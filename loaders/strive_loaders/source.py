"""What a format provides, and what discovery hands to ingest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from polars.exceptions import PanicException

from strive_loaders import _table_files
from strive_loaders._messages import damaged, unreadable
from strive_loaders.errors import MalformedLogError
from strive_loaders.log import Log, LogCaptions, LogMetadata

Item = Log | LogCaptions | LogMetadata | MalformedLogError


@dataclass(frozen=True)
class Candidate:
    """A file that may belong to some format."""

    path: Path
    named: bool  # By the user, as opposed to found in a folder.

    @cached_property
    def columns(self) -> frozenset[str]:
        """The normalised column names, or none if the file is no table."""
        return _table_files.column_names(self.path, named=self.named)


@dataclass(frozen=True)
class Format:
    """A loader. `locate` and `read` raise MalformedLogError for a fault of the whole file."""

    name: str
    holds_logs: bool
    resembles: Callable[[Candidate], bool]  # True of damaged files too, so they are reported.
    locate: Callable[[Candidate], Path]  # Checks it cheaply, and gives the path to read.
    read: Callable[[Path], Iterator[Item]]
    # Whether a file or folder is part of a log beside it, and so is neither searched nor skipped.
    owns: Callable[[Path], bool] = lambda _: False


@dataclass(frozen=True)
class Source:
    """A file or folder in a known format."""

    path: Path
    _format: Format = field(repr=False)

    @property
    def format(self) -> str:
        return self._format.name

    @property
    def holds_logs(self) -> bool:
        """Whether it gives logs, as opposed to captions or metadata about them."""
        return self._format.holds_logs

    def read(self) -> Iterator[Item]:
        """Yield the content. Errors are yielded too, so that a bad log fails alone."""
        try:
            yield from self._format.read(self.path)
        except MalformedLogError as error:
            yield error
        except OSError as error:
            yield unreadable(self.path, error)
        except PanicException as error:  # Polars meets some damage only when a value is used.
            yield damaged(self.path, self.format, error)

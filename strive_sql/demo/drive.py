"""What the generator gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from strive_loaders.log import Caption, Log, LogCaptions


@dataclass(frozen=True)
class KnownEvent:
    """Something that was scripted, in seconds from the log's start."""

    event: str
    track_id: str  # Who does it. For being_overtaken, that is who gets passed.
    category: str
    start_s: float
    end_s: float
    other_track_id: str | None = None


@dataclass(frozen=True)
class Drive:
    """One synthetic log and the truth about it.

    The scenario's own event comes first in `events`, then those that it certainly implies.
    What happens by the way is not listed: background traffic passes, is passed, comes the
    other way and drives steadily, and a cut-in may leave a gap that counts as tailgating.
    """

    log: Log
    scenario: str
    events: tuple[KnownEvent, ...]
    caption: str | None


def items(drives: Iterable[Drive]) -> Iterator[Log | LogCaptions]:
    """Yield the drives as a loader would."""
    for drive in drives:
        if drive.caption:
            yield LogCaptions(drive.log.log_id, drive.log.source, (Caption(drive.caption),))
        yield drive.log

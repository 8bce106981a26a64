"""What every loader gives, whatever the format."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strive_loaders.road_map import RoadMap

EGO = "ego"
MAX_LOG_SAMPLES = 10_000_000
MAX_LOG_HOURS = 72


@dataclass(frozen=True)
class Log:
    """The tracks of one drive, as columns sorted by track and then by time.

    Track i owns rows track_starts[i]:track_starts[i + 1], and its times strictly increase.
    The ego, if there is one, has EGO as its track id.
    """

    log_id: str
    source: str  # Where it came from, for messages.
    track_ids: tuple[str, ...]
    source_categories: tuple[str, ...]  # One per track, spelled as in the source.
    track_starts: NDArray[np.int64]
    timestamp_ns: NDArray[np.int64]  # On the source's clock.
    fields: dict[str, NDArray[np.float64]]  # Finite, or NaN for unknown.
    attributes: dict[str, NDArray[np.object_]] = field(default_factory=dict)  # str or None.
    metadata: dict[str, Any] = field(default_factory=dict)  # JSON values.
    map: RoadMap | None = None  # In the frame of x_m and y_m.


@dataclass(frozen=True)
class Caption:
    """A description of a log, or of part of it, in seconds from the log's start."""

    text: str
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class LogCaptions:
    """All that one file says in words about one log."""

    log_id: str
    source: str
    captions: tuple[Caption, ...]


@dataclass(frozen=True)
class LogMetadata:
    """One row of a metadata table."""

    log_id: str
    source: str
    metadata: dict[str, Any]  # JSON values.

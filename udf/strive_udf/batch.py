"""The signals of some whole logs, as flat columns that kernels run over in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strive_udf import kernels, packing, taxonomy
from strive_udf.arrays import Floats, Ints, Mask

# A clip's id is its log's key times this, plus its number within the log.
CLIPS_PER_LOG = 10_000
BLOCKS_PER_LOG = 100  # Likewise for a block's key.
_LANES = 1 << 21  # A key holds a log and two lanes.


@dataclass(frozen=True)
class Blocks:
    """One entry a block, in the order of their logs."""

    log: Ints  # Counted within the batch.
    category: Ints  # Position in taxonomy.CLASSES.
    sample_count: Ints
    layouts: bytes


@dataclass(frozen=True)
class Columns:
    """One field's stored columns, for the blocks that have it."""

    block: Ints
    encoding: Ints
    data: bytes


@dataclass(frozen=True)
class Logs:
    """One entry a log. The functions fetch what few rules need."""

    clip_ns: Ints
    clip_count: Ints
    has_map: Mask
    lane_links: Callable[[], list[bytes | None]]
    metadata: Callable[[], list[dict[str, Any]]]


@dataclass
class Batch:
    """Samples sorted by log, class, track and time. Fields are read when first used."""

    t_ns: Ints
    run_starts: Ints
    track_starts: Ints
    track_log: Ints
    track_category: Ints
    logs: Logs
    read: Callable[[str], Floats]

    def __post_init__(self) -> None:
        self._fields: dict[str, Floats] = {}

    @classmethod
    def unpack(cls, blocks: Blocks, logs: Logs, fetch: Callable[[str], Columns]) -> "Batch":
        t_ns, run_starts, track_starts, block_tracks = packing.unpack_layouts(
            blocks.layouts, blocks.sample_count
        )

        def read(name: str) -> Floats:
            columns = fetch(name)
            return packing.unpack_columns(
                columns.data, columns.block, columns.encoding, block_tracks, track_starts
            )

        log, category = (np.repeat(v, np.diff(block_tracks)) for v in (blocks.log, blocks.category))
        return cls(t_ns, run_starts, track_starts, log, category, logs, read)

    def __len__(self) -> int:
        return len(self.t_ns)

    def field(self, name: str) -> Floats:
        if name not in self._fields:
            self._fields[name] = self.read(name)
        return self._fields[name]

    def spread(self, per_track: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_track, np.diff(self.track_starts))

    @cached_property
    def run_track(self) -> Ints:
        return self.track_of(self.run_starts[:-1])

    def track_of(self, samples: Ints) -> Ints:
        return np.searchsorted(self.track_starts, samples, side="right") - 1

    def run_bounds(self, samples: Ints) -> tuple[Ints, Ints]:
        following = np.searchsorted(self.run_starts, samples, side="right")
        return self.run_starts[following - 1], self.run_starts[following]

    def clip_of(self, log: Ints, t_ns: Ints) -> Ints:
        """Return clip ids, with the logs' places in the batch for their keys."""
        return log * CLIPS_PER_LOG + t_ns // self.logs.clip_ns[log]

    @cached_property
    def segments(self) -> tuple[Ints, Ints]:
        """Return where each track's part of each clip starts, and its clip, counted from 0."""
        starts, clip = self.track_starts, self.track_log
        if (self.logs.clip_count > 1).any():
            clip = self.clip_of(self.spread(self.track_log), self.t_ns)
            starts = np.union1d(starts, np.flatnonzero(np.diff(clip)) + 1)
            clip = clip[starts[:-1]]
        return starts, np.unique(clip, return_inverse=True)[1]

    @cached_property
    def _lane_links(self) -> tuple[Ints, Ints]:
        """Return the sorted keys of all logs' linked lanes, then one past them, and their bits."""
        tables = [np.frombuffer(data or b"", "<i8") for data in self.logs.lane_links()]
        one, other, bits = np.concatenate([*tables, (0, 0, 0)]).reshape(-1, 3).T
        log = np.repeat(np.arange(len(tables) + 1), [*(len(each) // 3 for each in tables), 1])
        return (log * _LANES + one) * _LANES + other, bits

    def lane_bits(self, log: Ints, one: Ints, other: Ints) -> Ints:
        """Return the bits that say what one lane is to another; none for lane -1."""
        linked, bits = self._lane_links
        keys = (log * _LANES + one) * _LANES + other
        row = np.searchsorted(linked, keys)
        found: Ints = bits[row] * ((linked[row] == keys) & (one >= 0) & (other >= 0))
        return found

    @cached_property
    def ego_samples(self) -> Ints:
        """Return, for each sample, the ego's nearest in time; -1 where the ego was not seen."""
        is_ego = self.track_category[self.run_track] == taxonomy.CLASSES.index("ego")
        samples: Ints = kernels.ego_samples(
            self.t_ns, self.run_starts, self.track_log[self.run_track], is_ego
        )
        return samples

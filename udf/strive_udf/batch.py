"""The signals of some whole logs, as flat columns that kernels run over in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from strive_udf import kernels, packing, taxonomy
from strive_udf.arrays import Floats, Ints

# A clip's id is its log's key times this, plus its number within the log.
CLIPS_PER_LOG = 10_000
BLOCKS_PER_LOG = 100  # Likewise for a block's key.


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


class Batch:
    """Samples sorted by log, class, track and time. Fields are fetched when first used."""

    def __init__(
        self, blocks: Blocks, clip_ns: Ints, clip_count: Ints, fetch: Callable[[str], Columns]
    ) -> None:
        self.t_ns, self.run_starts, self.track_starts, self._block_tracks = packing.unpack_layouts(
            blocks.layouts, blocks.sample_count
        )
        tracks_per_block = np.diff(self._block_tracks)
        self.track_log = np.repeat(blocks.log, tracks_per_block)
        self.track_category = np.repeat(blocks.category, tracks_per_block)
        self.clip_count = clip_count
        self._clip_ns = clip_ns
        self._fetch = fetch
        self._fields: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self.t_ns)

    def field(self, name: str) -> Floats:
        if name not in self._fields:
            columns = self._fetch(name)
            self._fields[name] = packing.unpack_columns(
                columns.data, columns.block, columns.encoding, self._block_tracks, self.track_starts
            )
        return self._fields[name]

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
        return log * CLIPS_PER_LOG + t_ns // self._clip_ns[log]

    @cached_property
    def segments(self) -> tuple[Ints, Ints]:
        """Return where each track's part of each clip starts, and its clip, counted from 0."""
        starts, clip = self.track_starts, self.track_log
        if (self.clip_count > 1).any():
            clip = self.clip_of(np.repeat(self.track_log, np.diff(starts)), self.t_ns)
            starts = np.union1d(starts, np.flatnonzero(np.diff(clip)) + 1)
            clip = clip[starts[:-1]]
        return starts, np.unique(clip, return_inverse=True)[1]

    @cached_property
    def ego_samples(self) -> Ints:
        """Return, for each sample, the ego's nearest in time; -1 where the ego was not seen."""
        is_ego = self.track_category[self.run_track] == taxonomy.CLASSES.index("ego")
        samples: Ints = kernels.ego_samples(
            self.t_ns, self.run_starts, self.track_log[self.run_track], is_ego
        )
        return samples

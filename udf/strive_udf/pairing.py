"""Find the pairs of samples, on different tracks of one log, whose boxes are within reach."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from strive_udf import pair_kernels, taxonomy
from strive_udf.arrays import Floats, Ints, Mask
from strive_udf.batch import Batch
from strive_udf.pair_kernels import FIRST, LAST, RUN, SLOT

_CELLS = 1 << 15  # Along each axis. Pieces beyond share the edge cells, which is only slower.
_CHUNK_PAIRS = 400_000
_USUAL_SIZES_M = np.array([taxonomy.USUAL_SIZES_M[name] for name in taxonomy.CLASSES], np.float32)


@dataclass(frozen=True)
class Pairs:
    """Sorted by the subject's track, the other's track, and time."""

    scene: Floats
    subject: Ints
    other: Ints
    dx_m: Floats
    dy_m: Floats
    opens: Ints


def scene_of(batch: Batch) -> Floats:
    """Return every sample's box, in the rows that pair_kernels names."""
    scene = np.empty((6, len(batch)), np.float32)
    scene[pair_kernels.X], scene[pair_kernels.Y] = (
        batch.field("scene:x_m"),
        batch.field("scene:y_m"),
    )
    yaw_rad = batch.field("scene:yaw_rad").astype(np.float32, copy=False)
    np.cos(yaw_rad, out=scene[pair_kernels.COS])
    np.sin(yaw_rad, out=scene[pair_kernels.SIN])
    for axis, name in enumerate(("length_m", "width_m")):
        row = scene[pair_kernels.HALF_LENGTH + axis]
        row[:] = batch.field(name)
        if not row.min() > 0:
            row[:] = np.where(
                row > 0, row, batch.spread(_USUAL_SIZES_M[batch.track_category, axis])
            )
        row /= 2
    return scene


def find(
    batch: Batch, scene: Floats, subjects: Mask, others: Mask, within_m: float
) -> Iterator[Pairs]:
    """Yield the pairs in chunks of bounded size. One chunk has all of a subject track's pairs."""
    ours, circles = pair_kernels.pieces(batch.t_ns, batch.run_starts, scene, subjects)
    theirs, other_circles = pair_kernels.pieces(batch.t_ns, batch.run_starts, scene, others)
    if not len(ours) or not len(theirs):
        return
    cell_m = within_m + circles[:, 2].max() + other_circles[:, 2].max()
    slot_count = int(batch.t_ns.max()) // pair_kernels.SLOT_NS + 1

    def cell_keys(pieces: Ints, around: Floats) -> Ints:
        moment = batch.track_log[batch.run_track[pieces[:, RUN]]] * slot_count + pieces[:, SLOT]
        column, row = np.clip(around[:, :2].T // cell_m + _CELLS // 2, 1, _CELLS - 2).astype(
            np.int64
        )
        keys: Ints = (moment * _CELLS + column) * _CELLS + row
        return keys

    other_keys = cell_keys(theirs, other_circles)
    order = np.argsort(other_keys)
    other_keys, theirs, other_circles = other_keys[order], theirs[order], other_circles[order]
    bands = cell_keys(ours, circles)[:, None] + np.array([-_CELLS, 0, _CELLS])
    lows, highs = np.searchsorted(other_keys, bands - 1), np.searchsorted(other_keys, bands + 2)

    track, other_track = batch.run_track[ours[:, RUN]], batch.run_track[theirs[:, RUN]]
    most_pairs = (highs - lows).sum(axis=1) * (ours[:, LAST] - ours[:, FIRST] + 1)
    chunk = (np.cumsum(np.bincount(track, most_pairs)) // _CHUNK_PAIRS)[track]
    starts = np.flatnonzero(np.diff(chunk, prepend=-1))
    for part in map(slice, starts, [*starts[1:], None]):
        a, b = pair_kernels.near_pieces(
            circles[part], other_circles, lows[part], highs[part], within_m
        )
        a += part.start
        pair = track[a] * len(batch.track_log) + other_track[b]
        order = np.lexsort((theirs[b, FIRST], a, pair))
        order = order[track[a[order]] != other_track[b[order]]]
        new_pair = np.diff(pair[order], prepend=-1) != 0
        found = pair_kernels.near_samples(
            batch.t_ns,
            scene,
            ours[a[order]],
            theirs[b[order]],
            new_pair,
            subjects,
            others,
            within_m,
        )
        if len(found[0]):
            yield Pairs(scene, *found)

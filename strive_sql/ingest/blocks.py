"""Turn a log into its stored blocks, and blocks into a batch for the rule engine."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strive_loaders.log import EGO, Log
from strive_sql.geometry.derive import derive
from strive_sql.geometry.timeline import Timeline
from strive_sql.ingest import motion_profile
from strive_sql.ingest.categories import classify, subclassify
from strive_udf import packing
from strive_udf.arrays import Floats, Ints
from strive_udf.batch import Batch, Blocks, Columns, Logs
from strive_udf.taxonomy import CLASSES

LONGEST_CLIP_NS = 30_000_000_000


@dataclass(frozen=True)
class Block:
    category: str
    track_ids: list[str]
    sample_count: int
    layout: bytes
    columns: dict[str, tuple[packing.Encoding, bytes]]
    labels: list[str]  # The texts behind the attributes' codes.


@dataclass(frozen=True)
class PackedLog:
    log: Log
    start_ns: int
    end_ns: int
    clip_ns: int
    clip_numbers: list[int]  # Only of clips that hold samples.
    blocks: list[Block]
    lane_links: bytes | None
    motion_profiles: dict[int, bytes]  # By clip number.

    @property
    def unmapped_categories(self) -> set[str]:
        tracks = zip(self.log.track_ids, self.log.source_categories, strict=True)
        return {name for track_id, name in tracks if track_id != EGO and classify(name) == "other"}


def content_hash(log: Log) -> bytes:
    """Return a digest of what the source says, whatever its format and its order of rows."""
    order = sorted(range(len(log.track_ids)), key=log.track_ids.__getitem__)
    rows, starts = _regroup(log.track_starts, order)
    tracks = [(log.track_ids[track], log.source_categories[track]) for track in order]
    texts = {name: values[rows].tolist() for name, values in log.attributes.items()}
    described = json.dumps([tracks, sorted(log.fields), texts, log.metadata], sort_keys=True)
    digest = hashlib.sha256(
        described.encode() + starts.tobytes() + log.timestamp_ns[rows].tobytes()
    )
    for _, values in sorted(log.fields.items()):
        digest.update(np.nan_to_num(values[rows] + 0.0, nan=np.inf).data)  # One zero, and one NaN.
    if log.map:
        digest.update(log.map.digest())
    return digest.digest()


def pack(log: Log) -> PackedLog:
    classes = [
        "ego" if track_id == EGO else classify(category)
        for track_id, category in zip(log.track_ids, log.source_categories, strict=True)
    ]
    order = sorted(range(len(classes)), key=lambda i: (CLASSES.index(classes[i]), log.track_ids[i]))
    rows, track_starts = _regroup(log.track_starts, order)
    classes = [classes[track] for track in order]
    start_ns, end_ns = int(log.timestamp_ns.min()), int(log.timestamp_ns.max())
    t_ns = log.timestamp_ns[rows] - start_ns
    timeline = Timeline.of(t_ns, track_starts)
    categories = [log.source_categories[track] for track in order]
    subclasses = [subclassify(category) for category in categories]
    given = {name: values[rows] for name, values in log.fields.items()}
    is_stop_sign = np.array([name == "stop_sign" for name in subclasses])
    columns, lane_links = derive(timeline, classes, given, log.map, is_stop_sign)

    texts = {name: values[rows] for name, values in log.attributes.items()}
    for name, per_track in ("source_category", categories), ("subclass", subclasses):
        texts[name] = timeline.spread(np.array(per_track, object))
    columns |= {
        packing.attribute_field(name): _codes(values.tolist()) for name, values in texts.items()
    }

    blocks = []
    for category in dict.fromkeys(classes):
        first, count = classes.index(category), classes.count(category)
        starts = track_starts[first : first + count + 1]
        part = slice(starts[0], starts[-1])
        runs = timeline.run_starts[
            slice(*np.searchsorted(timeline.run_starts, (part.start, part.stop + 1)))
        ]
        packed = {
            name: packing.pack_column(v[part], starts - part.start) for name, v in columns.items()
        }
        blocks.append(
            Block(
                category,
                [log.track_ids[track] for track in order[first : first + count]],
                int(part.stop - part.start),
                packing.pack_layout(t_ns[part], starts - part.start, runs - part.start),
                {name: column for name, column in packed.items() if column},
                sorted({text for values in texts.values() for text in set(values[part]) - {None}}),
            )
        )

    # Equal clips, so that the last is no sliver.
    duration_ns = end_ns - start_ns
    clip_ns = duration_ns // max(1, -(-duration_ns // LONGEST_CLIP_NS)) + 1
    clip_numbers = np.flatnonzero(np.bincount(t_ns // clip_ns)).tolist()
    ego_rows = timeline.rows(classes.index("ego")) if "ego" in classes else slice(0)
    ego = {name: columns[name][ego_rows] for name in motion_profile.FIELDS}
    profiles = motion_profile.of_clips(t_ns[ego_rows], ego, clip_ns, duration_ns)
    return PackedLog(log, start_ns, end_ns, clip_ns, clip_numbers, blocks, lane_links, profiles)


def as_batch(logs: Sequence[PackedLog]) -> Batch:
    """Return what the server would read back for these logs."""
    blocks = [block for log in logs for block in log.blocks]

    def fetch(field: str) -> Columns:
        held = {i: block.columns[field] for i, block in enumerate(blocks) if field in block.columns}
        encodings = np.array([encoding for encoding, _ in held.values()], np.int64)
        return Columns(
            np.array([*held], np.int64), encodings, b"".join(data for _, data in held.values())
        )

    return Batch.unpack(
        Blocks(
            np.repeat(np.arange(len(logs)), [len(log.blocks) for log in logs]),
            np.array([CLASSES.index(block.category) for block in blocks]),
            np.array([block.sample_count for block in blocks]),
            b"".join(block.layout for block in blocks),
        ),
        Logs(
            np.array([log.clip_ns for log in logs]),
            np.array([len(log.clip_numbers) for log in logs]),
            np.array([log.lane_links is not None for log in logs]),
            lambda: [log.lane_links for log in logs],
            lambda: [log.log.metadata for log in logs],
        ),
        fetch,
    )


def _regroup(track_starts: Ints, order: list[int]) -> tuple[Ints, Ints]:
    """Return the rows of the tracks in this order, and where each track then starts."""
    counts = np.diff(track_starts)[order]
    starts = np.concatenate([[0], np.cumsum(counts)])
    return np.arange(starts[-1]) + np.repeat(track_starts[order] - starts[:-1], counts), starts


def _codes(texts: list[str | None]) -> Floats:
    code = {text: np.nan if text is None else packing.label_code(text) for text in set(texts)}
    return np.array([code[text] for text in texts])

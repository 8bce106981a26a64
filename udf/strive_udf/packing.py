"""The stored form of signals. A block is the tracks of one class in one log.

A block's layout is little-endian int64: its span count, its frame count, its frame interval,
the frames' times in ns from the log's start, then three numbers a span: first frame, frame
count, what it opens. Frames on an even grid have an interval, and only the first is listed.
A span is a stretch of one track on consecutive frames. Each field is a column in sample order.
"""

import hashlib
from enum import IntEnum

import numpy as np
from numba import njit

from strive_udf.arrays import Floats, Ints

_OPENS_RUN, _OPENS_TRACK = 1, 2
_LATEST_NS = 2**50
_DAMAGED = "Stored signals are damaged. Load the log again with --replace."


class Encoding(IntEnum):
    FLOAT32 = 0
    FLOAT64 = 1
    FLOAT64_PER_TRACK = 2


def attribute_field(name: str) -> str:
    """Return the name of the column that holds a text attribute's codes."""
    return f"text:{name}"


def label_code(label: str) -> float:
    """Return the number under which a text attribute's value is stored: 48 bits of its hash."""
    return float(int.from_bytes(hashlib.blake2b(label.encode(), digest_size=6).digest()))


def pack_layout(t_ns: Ints, track_starts: Ints, run_starts: Ints) -> bytes:
    frames_ns, frame = np.unique(t_ns, return_inverse=True)
    steps_ns = np.diff(frames_ns)
    interval_ns = steps_ns.min() if len(steps_ns) and not (steps_ns % steps_ns.min()).any() else 0
    if interval_ns:
        frames_ns, frame = frames_ns[:1], (t_ns - frames_ns[0]) // interval_ns
    opens = np.zeros(len(t_ns), np.int64)
    opens[run_starts[:-1]] = _OPENS_RUN
    opens[track_starts[:-1]] = _OPENS_TRACK
    firsts = np.flatnonzero((opens > 0) | (np.diff(frame, prepend=0) != 1))
    spans = np.column_stack([frame[firsts], np.diff(firsts, append=len(t_ns)), opens[firsts]])
    header = [len(spans), len(frames_ns), interval_ns]
    return np.concatenate([header, frames_ns, spans.ravel()]).tobytes()


def pack_column(values: Floats, track_starts: Ints) -> tuple[Encoding, bytes] | None:
    """Return the smallest encoding that loses nothing, or None if no value is known."""
    if np.isnan(values).all():
        return None
    firsts = values[track_starts[:-1]]
    if np.repeat(firsts, track_starts[1:] - track_starts[:-1]).tobytes() == values.tobytes():
        return Encoding.FLOAT64_PER_TRACK, firsts.astype("<f8").tobytes()
    if values.dtype == np.float32:
        return Encoding.FLOAT32, values.tobytes()
    return Encoding.FLOAT64, values.tobytes()


def unpack_layouts(layouts: bytes, sample_counts: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Return times, run starts, track starts and each block's first track, for joined blocks."""
    if len(layouts) % 8 or (sample_counts <= 0).any():
        raise ValueError(_DAMAGED)
    unpacked: tuple[Ints, Ints, Ints, Ints] = _unpack_layouts(
        np.frombuffer(layouts, "<i8"), sample_counts
    )
    return unpacked


def unpack_columns(
    data: bytes, blocks: Ints, encodings: Ints, block_tracks: Ints, track_starts: Ints
) -> Floats:
    """Return a field for all samples from the given blocks' joined columns; NaN elsewhere."""
    sample_count = int(track_starts[-1])
    if len(data) == 4 * sample_count and not encodings.any():
        return np.frombuffer(data, "<f4")
    known = (blocks >= 0) & (blocks < len(block_tracks) - 1)
    if not (known & (encodings >= 0) & (encodings < len(Encoding))).all():
        raise ValueError(_DAMAGED)
    values = np.full(sample_count, np.nan)
    _unpack_columns(
        np.frombuffer(data, np.uint8), blocks, encodings, block_tracks, track_starts, values
    )
    return values


@njit(cache=True, nogil=True)
def _unpack_layouts(words: Ints, sample_counts: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    t_ns = np.empty(sample_counts.sum(), np.int64)
    run_starts = np.empty(len(words) // 3 + 1, np.int64)
    track_starts = np.empty_like(run_starts)
    block_tracks = np.empty(len(sample_counts) + 1, np.int64)
    word = sample = runs = tracks = 0
    for block in range(len(sample_counts)):
        block_tracks[block] = tracks
        block_end = sample + sample_counts[block]
        if word + 3 > len(words) or not sample < block_end <= len(t_ns):
            raise ValueError(_DAMAGED)
        span_count, frame_count, interval_ns = words[word], words[word + 1], words[word + 2]
        left = len(words) - word - 3
        if not (0 < frame_count <= left and 0 < span_count <= (left - frame_count) // 3):
            raise ValueError(_DAMAGED)
        frames_ns = words[word + 3 : word + 3 + frame_count]
        word += 3 + frame_count
        backwards = False
        for i in range(1, frame_count):
            backwards |= frames_ns[i] <= frames_ns[i - 1]
        if backwards or words[word + 2] != _OPENS_TRACK:
            raise ValueError(_DAMAGED)
        for _ in range(span_count):
            first, count, opens = words[word], words[word + 1], words[word + 2]
            word += 3
            listed = interval_ns != 0 or count <= frame_count - first
            if first < 0 or not listed or not 0 < count <= block_end - sample:
                raise ValueError(_DAMAGED)
            if opens:
                run_starts[runs] = sample
                runs += 1
            if opens == _OPENS_TRACK:
                track_starts[tracks] = sample
                tracks += 1
            target = t_ns[sample : sample + count]
            if interval_ns:
                opening_ns = frames_ns[0] + first * interval_ns
                for i in range(len(target)):
                    target[i] = opening_ns + i * interval_ns
            else:
                source = frames_ns[first : first + count]
                for i in range(len(target)):
                    target[i] = source[i]
            # Kernels rely on this to stay inside their arrays.
            disordered = target[0] < 0 or target[-1] > _LATEST_NS
            disordered |= opens != _OPENS_TRACK and target[0] <= t_ns[sample - 1]
            if disordered or not 0 <= interval_ns <= _LATEST_NS // count:
                raise ValueError(_DAMAGED)
            sample += count
        if sample != block_end:
            raise ValueError(_DAMAGED)
    if word != len(words):
        raise ValueError(_DAMAGED)
    run_starts[runs] = track_starts[tracks] = sample
    block_tracks[-1] = tracks
    return t_ns, run_starts[: runs + 1], track_starts[: tracks + 1], block_tracks


@njit(cache=True, nogil=True)
def _unpack_columns(
    data: Ints, blocks: Ints, encodings: Ints, block_tracks: Ints, track_starts: Ints, out: Floats
) -> None:
    byte = 0
    for column in range(len(blocks)):
        starts = track_starts[block_tracks[blocks[column]] : block_tracks[blocks[column] + 1] + 1]
        target = out[starts[0] : starts[-1]]
        per_track = encodings[column] == Encoding.FLOAT64_PER_TRACK
        single = encodings[column] == Encoding.FLOAT32
        size = (len(starts) - 1 if per_track else len(target)) * (4 if single else 8)
        if byte + size > len(data):
            raise ValueError(_DAMAGED)
        stored = data[byte : byte + size]
        byte += size
        if single:
            singles = stored.view(np.float32)
            for i in range(len(target)):
                target[i] = singles[i]
            continue
        doubles = stored.view(np.float64)
        if per_track:
            for track in range(len(doubles)):
                out[starts[track] : starts[track + 1]] = doubles[track]
        else:
            for i in range(len(target)):
                target[i] = doubles[i]
    if byte != len(data):
        raise ValueError(_DAMAGED)

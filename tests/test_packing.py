"""The stored form of signals."""

from math import nan

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pytest import mark, raises

from scenes import clock, log, track
from strive_sql.ingest.blocks import content_hash, pack
from strive_udf import packing
from strive_udf.packing import Encoding

seeded = settings(deadline=None, derandomize=True, database=None, max_examples=80)

# A track maps each of its frames to whether a gap comes before it.
TRACKS = st.dictionaries(st.integers(0, 20), st.booleans(), min_size=1, max_size=8)


@st.composite
def layouts(draw):
    tracks = [sorted(each.items()) for each in draw(st.lists(TRACKS, min_size=1, max_size=3))]
    frames, gaps = np.array([sample for each in tracks for sample in each]).T
    t_ns = draw(st.sampled_from([0, 7])) + frames * 100_000_000 + frames**2 * draw(st.booleans())
    track_starts = np.cumsum([0, *map(len, tracks)])
    return t_ns, track_starts, np.union1d(track_starts, np.flatnonzero(gaps))


def join(blocks):
    data = b"".join(packing.pack_layout(*block) for block in blocks)
    return data, np.array([len(t_ns) for t_ns, _, _ in blocks])


@seeded
@given(st.lists(layouts(), min_size=1, max_size=3))
def test_joined_layouts_round_trip(blocks):
    t_ns, run_starts, track_starts, block_tracks = packing.unpack_layouts(*join(blocks))

    times, tracks, runs = zip(*blocks, strict=True)
    assert_array_equal(t_ns, np.concatenate(times))
    assert_array_equal(np.diff(track_starts), np.concatenate([np.diff(each) for each in tracks]))
    assert_array_equal(np.diff(run_starts), np.concatenate([np.diff(each) for each in runs]))
    assert_array_equal(block_tracks, np.cumsum([0, *(len(each) - 1 for each in tracks)]))


@seeded
@given(st.lists(layouts(), min_size=1, max_size=3), st.data())
def test_joined_columns_round_trip_in_any_mix_of_encodings(blocks, data):
    _, _, track_starts, block_tracks = packing.unpack_layouts(*join(blocks))
    columns = []
    for t_ns, starts, _ in blocks:
        width, constant = data.draw(st.sampled_from([32, 64])), data.draw(st.booleans())
        count = len(starts) - 1 if constant else len(t_ns)
        numbers = st.just(nan) | st.floats(width=width, allow_nan=False, allow_infinity=False)
        values = np.array(data.draw(st.lists(numbers, min_size=count, max_size=count)))
        columns.append(
            np.repeat(values, np.diff(starts) if constant else 1).astype(f"f{width // 8}")
        )
    packed = [packing.pack_column(v, block[1]) for v, block in zip(columns, blocks, strict=True)]
    held = {number: column for number, column in enumerate(packed) if column}

    values = packing.unpack_columns(
        b"".join(stored for _, stored in held.values()),
        np.array(list(held), np.int64),
        np.array([encoding for encoding, _ in held.values()], np.int64),
        block_tracks,
        track_starts,
    )

    assert_array_equal(values, np.concatenate(columns))


@mark.parametrize(
    ("values", "encoding", "size"),
    [
        (np.array([1, 2, 3], np.float32), Encoding.FLOAT32, 12),
        (np.array([0.1, 0.2, nan]), Encoding.FLOAT64, 24),
        (np.array([0.1, 0.1, nan]), Encoding.FLOAT64_PER_TRACK, 16),
    ],
)
def test_a_column_takes_the_encoding_that_suits_it(values, encoding, size):
    chosen, data = packing.pack_column(values, np.array([0, 2, 3]))

    assert (chosen, len(data)) == (encoding, size)


def test_a_column_with_no_known_value_is_not_stored():
    assert packing.pack_column(np.full(3, nan), np.array([0, 3])) is None


def test_an_even_clock_costs_the_same_at_any_length():
    short, long = (pack(log(track("1", "car", clock(s)))).blocks[0].layout for s in (1, 100))

    assert len(short) == len(long)


@seeded
@given(st.lists(layouts(), min_size=1, max_size=2))
def test_a_layout_of_the_wrong_length_is_refused(blocks):
    data, counts = join(blocks)

    for damaged in *(data[:size] for size in range(len(data))), data + bytes(8):
        with raises(ValueError, match="damaged"):
            packing.unpack_layouts(damaged, counts)
    for wrong in counts + 1, counts - 1, -counts:
        with raises(ValueError, match="damaged"):
            packing.unpack_layouts(data, wrong)


@settings(seeded, max_examples=40)
@given(st.lists(layouts(), min_size=1, max_size=2))
def test_a_changed_word_is_refused_or_leaves_a_layout_that_is_safe_to_read(blocks):
    data, counts = join(blocks)
    for position in range(len(data) // 8):
        for word in 0, 1, 2, 3, 30, -1, 2**40, 2**56, 2**62, 2**63 - 1, -(2**63):
            words = np.frombuffer(data, "<i8").copy()
            words[position] = word
            try:
                t_ns, runs, tracks, _ = packing.unpack_layouts(words.tobytes(), counts)
            except ValueError as error:
                assert "damaged" in str(error)
                continue
            assert runs[0] == 0 and runs[-1] == len(t_ns) == counts.sum()
            assert (np.diff(runs) > 0).all() and set(tracks) <= set(runs)
            assert t_ns.min() >= 0 and t_ns.max() <= 2**50
            assert set(np.flatnonzero(np.diff(t_ns) <= 0) + 1) <= set(tracks)


@mark.parametrize(
    ("encoding", "size"),
    [(Encoding.FLOAT32, 20), (Encoding.FLOAT64, 40), (Encoding.FLOAT64_PER_TRACK, 16)],
)
def test_a_column_of_the_wrong_length_is_refused(encoding, size):
    for wrong in set(range(50)) - {size}:
        with raises(ValueError, match="damaged"):
            packing.unpack_columns(
                bytes(wrong), *map(np.array, ([0], [encoding], [0, 2], [0, 2, 5]))
            )


@mark.parametrize(("block", "encoding"), [(-1, 1), (1, 1), (9, 1), (0, 3), (0, -1)])
def test_a_column_of_an_unknown_block_or_encoding_is_refused(block, encoding):
    with raises(ValueError, match="damaged"):
        packing.unpack_columns(bytes(40), *map(np.array, ([block], [encoding], [0, 2], [0, 2, 5])))


@mark.parametrize(
    ("t_s", "clips"),
    [([0], [0]), ([0, 30], [0]), ([0, 30.001], [0, 1]), ([0, 1, 2, 119, 120], [0, 3])],
)
def test_clips_last_at_most_thirty_seconds_and_none_is_empty(t_s, clips):
    assert pack(log(track("1", "car", t_s))).clip_numbers == clips


def test_the_content_hash_ignores_the_order_of_tracks_and_nothing_that_they_say():
    car, bus = track("1", "car", [0, 1], a=[0, nan]), track("2", "bus", [0], colour="red")
    others = [
        log(car.having(a=[0, 0]), bus),
        log(car, bus.having(colour="blue")),
        log(track("1", "car", [0, 2], a=[0, nan]), bus),
        log(track("1", "van", [0, 1], a=[0, nan]), bus),
    ]

    digest = content_hash(log(car, bus))

    assert digest == content_hash(log(bus, car.having(a=[-0.0, -nan])))
    assert digest not in map(content_hash, others)

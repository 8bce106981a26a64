"""The motion distance and the pruned search, against slow transcriptions of their definitions."""

import math
from functools import cache
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from strive_udf import similarity


def naive_dtw(a, b):
    @cache
    def cheapest(i, j):
        if i < 0 or j < 0:
            return 0 if i == j else math.inf
        steps = cheapest(i - 1, j), cheapest(i, j - 1), cheapest(i - 1, j - 1)
        return (float(a[i]) - float(b[j])) ** 2 + min(steps)

    return math.sqrt(cheapest(len(a) - 1, len(b) - 1) / len(b))


def naive_distance(query, other, scales):
    speed = naive_dtw(query[1], other[1]) / scales[1]
    if math.isnan(query[0][0]):
        return speed
    lateral = 1 if math.isnan(other[0][0]) else naive_dtw(query[0], other[0]) / scales[0]
    return (lateral + 2 * speed) / 3


def walks(seed, count, points, coarse):
    """Random profiles, a fifth of them with no lateral channel. Coarse ones often tie."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 0.3, (count, 2, points)).cumsum(axis=2) + rng.normal(0, 1, (count, 2, 1))
    values[rng.random(count) < 0.2, 0] = np.nan
    return (values.round() if coarse else values).astype(np.float32)


SEEDS = st.integers(0, 2**32)
SCALES = st.tuples(st.floats(0.25, 4), st.floats(0.25, 4)).map(np.array)
repeatable = settings(deadline=None, derandomize=True)  # The first call compiles the kernels.


@repeatable
@given(SEEDS, st.integers(2, similarity.POINTS), st.booleans(), SCALES)
def test_distances_match_their_definition_and_never_fall_below_the_bound(
    seed, points, coarse, scales
):
    profiles = walks(seed, 6, points, coarse)

    found = similarity.distances(profiles[0], profiles, scales)

    assert found == approx([naive_distance(profiles[0], other, scales) for other in profiles])
    assert found[0] == 0
    assert (similarity.lower_bounds(profiles[0], profiles, scales) <= found).all()


@repeatable
@given(SEEDS, st.integers(2, 12), st.booleans(), SCALES, st.integers(0, 700), st.integers(1, 9))
def test_pruning_gives_what_comparing_every_clip_gives(seed, points, coarse, scales, k, parts):
    profiles, k = walks(seed, 600, points, coarse), k if k > 500 else k % 30
    ids = np.random.default_rng(seed).permutation(600)
    batches = zip(np.array_split(ids, parts), np.array_split(profiles, parts), strict=True)

    found_ids, found = similarity.nearest(profiles[0], batches, scales, k)

    everything = zip(similarity.distances(profiles[0], profiles, scales), ids, strict=True)
    assert list(zip(found, found_ids, strict=True)) == sorted(everything)[:k]


def test_a_distance_worked_by_hand():
    lateral_m, speed_mps = 4 * (math.e - 1), math.e**2 - 1  # 1 and 2, once warped.
    left, right = similarity.profiles_of(
        np.array([[0, 0, 0, lateral_m], [0, 0, 0, -lateral_m]]),
        np.array([[speed_mps] * 4, [0, speed_mps, speed_mps, speed_mps]]),
    )

    # In each channel one pair of points is 2 apart, which gives sqrt(4 / 4).
    assert similarity.distances(left, right[None], np.array([0.5, 4])) == approx((2 + 2 / 4) / 3)


def test_the_same_manoeuvre_at_another_moment_is_at_no_distance():
    early, late = similarity.profiles_of(
        np.array([[0, 2, 3.5, 3.5, 3.5], [0, 0, 0, 2, 3.5]]),
        np.array([[9, 5, 5, 5, 5.0], [9, 9, 9, 9, 5.0]]),
    )

    assert similarity.distances(early, late[None], np.ones(2)) == 0


def test_scales_are_the_95th_percentile_of_the_known_pairs():
    sample = walks(0, 15, 8, coarse=False)
    known = [[row for row in sample[:, channel] if not np.isnan(row[0])] for channel in (0, 1)]

    assert len(known[0]) < len(known[1])
    assert similarity.scales_of(sample) == approx(
        [np.percentile([naive_dtw(*pair) for pair in combinations(rows, 2)], 95) for rows in known]
    )


def test_scales_have_a_floor_where_clips_are_alike_or_alone():
    for count in 1, 5:
        assert similarity.scales_of(np.ones((count, 2, 8), np.float32)).tolist() == [0.25, 0.25]

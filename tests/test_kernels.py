"""Each compiled loop, against its definition."""

from math import inf, isnan, nan
from statistics import median_high

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx, mark

import naive
from strive_sql.geometry import motion, road, timeline
from strive_sql.geometry.timeline import Timeline
from strive_udf import boxes, combine, kernels

seeded = settings(deadline=None, derandomize=True, database=None, max_examples=80)

VALUES = st.just(nan) | st.integers(-40, 40).map(lambda quarters: quarters / 4)
STRENGTHS = st.sampled_from([0, 0, nan, inf, 0.125, 0.25, 0.5, 0.75, 1, 3])
DIRECTIONS = st.sampled_from(["any", "up", "down"])
SEEDS = st.integers(0, 2**32).map(np.random.default_rng)


def runs_of(values):
    # Small whole times, so pairs often land exactly on a window's edge.
    run = st.dictionaries(st.integers(0, 30), values, min_size=1, max_size=16)
    return st.lists(run.map(lambda at: sorted(at.items())), min_size=1, max_size=3)


def starts_of(runs):
    return np.cumsum([0, *map(len, runs)])


def flatten(runs, dtype=np.float32):
    t_ns, values = zip(*(sample for run in runs for sample in run), strict=True)
    return np.array(values, dtype), np.array(t_ns), starts_of(runs)


def flatten_field(runs, dtype):
    values, t_ns, starts = flatten(runs, dtype)
    values.flags.writeable = False  # As the operators pass it.
    return values, t_ns, starts


def joined(kernel, runs, *arguments):
    return [value for run in runs for value in kernel(run, *arguments)]


@mark.parametrize("dtype", [np.float32, np.float64])
@seeded
@given(runs_of(VALUES), st.integers(1, 12), DIRECTIONS)
def test_change_matches_its_definition(dtype, runs, window, direction):
    up, down = direction != "down", direction != "up"

    sizes = kernels.change(*flatten_field(runs, dtype), window, up, down)

    assert_array_equal(sizes, joined(naive.change, runs, window, direction))


def test_change_counts_samples_exactly_one_window_apart():
    field = flatten_field([[(0, 0), (4, 7)], [(0, 0), (5, 7)]], np.float32)

    assert kernels.change(*field, 4, True, True).tolist() == [0, 7, 0, 0]


def test_change_keeps_small_steps_of_large_doubles():
    field = flatten_field([[(0, 5e6), (1, 5e6 + 0.01)]], np.float64)

    assert kernels.change(*field, 1, True, True)[1] == approx(0.01)


@seeded
@given(runs_of(VALUES), st.integers(1, 12), DIRECTIONS)
def test_change_bounds_hold_nearly_all_of_the_change(runs, window, direction):
    values, t_ns, starts = flatten_field(runs, np.float64)
    sizes = np.array(joined(naive.change, runs, window, direction))
    at = np.flatnonzero(sizes > 0)
    run_start = np.repeat(starts[:-1], np.diff(starts))[at]

    first, last = kernels.change_bounds(
        values, t_ns, at, run_start, window, direction != "down", direction != "up"
    )

    rise = values[last] - values[first]
    assert ((run_start <= first) & (first < last) & (last <= at)).all()
    assert (t_ns[at] - t_ns[first] <= window).all()
    assert ({"any": abs(rise), "up": rise, "down": -rise}[direction] >= 0.87 * sizes[at]).all()
    assert [*zip(first - run_start, last - run_start, strict=True)] == [
        naive.change_span(run, end, window, direction)
        for run in runs
        for end, size in enumerate(naive.change(run, window, direction))
        if size > 0
    ]


def test_a_change_starts_after_the_noise_before_it_and_not_at_its_lowest_point():
    values = np.array([0, 0.5, 0.9, 0.6, 0.8, 0.7, 3, 7, 10])
    run = list(enumerate(values))

    bounds = kernels.change_bounds(
        values, np.arange(9), np.array([8]), np.array([0]), 8, True, True
    )

    assert np.ravel(bounds).tolist() == [5, 8] == [*naive.change_span(run, 8, 8, "any")]


@seeded
@given(runs_of(STRENGTHS), st.integers(0, 8), st.integers(0, 8))
def test_ever_matches_its_definition(runs, before, after):
    held = kernels.ever(*flatten(runs), before, after)

    assert_array_equal(held, joined(naive.ever, runs, before, after))


@seeded
@given(runs_of(STRENGTHS), st.integers(0, 8), st.integers(1, 8))
def test_lasting_matches_its_definition(runs, minimum, scale):
    strength = kernels.lasting(*flatten(runs), minimum, scale)

    assert_allclose(strength, joined(naive.lasting, runs, minimum, scale), rtol=1e-6)


@seeded
@given(runs_of(STRENGTHS))
def test_stretch_bounds_stop_at_a_no_an_unknown_or_a_gap(runs):
    signal, _, starts = flatten(runs)
    at = np.flatnonzero(signal > 0)
    run = np.searchsorted(starts, at, side="right") - 1

    first, last = kernels.stretch_bounds(signal, at, starts[run], starts[run + 1])

    assert list(zip(first, last, strict=True)) == [
        (start + stretch[0], start + stretch[-1])
        for start, samples in zip(starts, runs, strict=False)
        for stretch in naive.stretches([value for _, value in samples])
        for _ in stretch
    ]


@mark.parametrize("several", [False, True])
@seeded
@given(runs_of(STRENGTHS))
def test_peaks_match_their_definition(several, runs):
    signal, _, starts = flatten(runs)

    found = kernels.peaks(signal, starts, np.full(len(runs), several))

    expected = []
    for start, run in zip(starts, runs, strict=False):
        values = [value for _, value in run]
        peaks = naive.separate_peaks(values)
        strongest = sorted(peaks, key=lambda i: -values[i])[:1]
        expected += [start + i for i in (peaks if several else strongest)]
    assert found.tolist() == expected


TIMES = st.sets(st.integers(0, 30), min_size=1, max_size=10).map(sorted)


@seeded
@given(st.lists(st.tuples(st.just([]) | TIMES, st.integers(1, 9), TIMES), min_size=1, max_size=3))
def test_ego_samples_are_the_nearest_in_the_same_log_and_never_across_a_gap(logs):
    runs, run_log, is_ego, expected = [], [], [], []
    for number, (ego, cut, other) in enumerate(logs):
        ego_runs, offset = [run for run in (ego[:cut], ego[cut:]) if run], len(expected)
        for run in *ego_runs, other:
            runs.append(run)
            run_log.append(number)
            is_ego.append(run is not other)
            times = [naive.nearest(ego_runs, t) for t in run]
            expected += [-1 if t is None else offset + ego.index(t) for t in times]

    found = kernels.ego_samples(
        np.concatenate(runs), starts_of(runs), np.array(run_log), np.array(is_ego)
    )

    assert found.tolist() == expected


@mark.parametrize(("fast", "slow"), [(combine.both, naive.all_of), (combine.either, naive.any_of)])
def test_logic_has_three_values(fast, slow):
    pairs = [(a, b) for a in (0, nan, inf, 0.5, 2) for b in (0, nan, inf, 0.5, 2)]

    merged = fast(*np.array(pairs, np.float32).T.copy())

    assert_array_equal(merged, [slow(pair) for pair in pairs])


@seeded
@given(st.lists(st.tuples(STRENGTHS, st.integers(0, 3)), min_size=1).filter(lambda t: t[0][1]))
def test_average_matches_its_definition(terms):
    values, weights = zip(*terms, strict=True)

    mean = combine.average(np.array(values, np.float32)[:, None], weights)

    assert_allclose(mean, [naive.average(values, weights)], rtol=1e-5)


@seeded
@given(st.lists(st.integers(-5, 5), min_size=1))
def test_median_is_the_upper_one(values):
    assert timeline.median(np.array(values, float)) == median_high(values)


@seeded
@given(st.lists(st.lists(st.sampled_from([1, 1, 2, 3, 4, 6, 7]), min_size=1), min_size=1))
def test_a_gap_is_over_three_times_the_tracks_median_interval(steps):
    tracks = [np.cumsum(each).tolist() for each in steps]
    starts = starts_of(tracks)

    found = Timeline.of(np.concatenate(tracks), starts).run_starts

    expected = [s + i for s, t in zip(starts, tracks, strict=False) for i in naive.run_starts(t)]
    assert found.tolist() == [*expected, starts[-1]]


def one_run(t_s):
    ends = np.array([0, len(t_s)])
    return Timeline(t_s, ends, ends)


@mark.parametrize(("noise", "slope_error", "half_width_s"), [(0.02, 0.12, 0.5), (2, 0.12, 2)])
@settings(seeded, max_examples=10)
@given(SEEDS)
def test_smoothing_is_a_weighted_line_fit_that_widens_with_noise(
    noise, slope_error, half_width_s, rng
):
    t_s = np.cumsum(rng.uniform(0.07, 0.13, 60))
    values = 5e6 + np.sin(t_s / 2) + noise * (-1.0) ** np.arange(60) / 2
    values[rng.integers(0, 60)] = nan
    inner = np.flatnonzero(~np.isnan(values) & (t_s > 1) & (t_s < t_s[-1] - 1))

    levels, slopes = one_run(t_s).smooth(values, slope_error)

    expected = np.array([naive.local_line(t_s, values, t_s[i], half_width_s) for i in inner])
    assert_allclose(np.column_stack([levels, slopes])[inner], expected, rtol=0, atol=1e-6)
    assert_array_equal(np.isnan(levels), np.isnan(values))


@seeded
@given(SEEDS, st.sampled_from([0.01, 0.1, 0.5, 1]), st.floats(-40, 40))
def test_smoothing_keeps_a_line_at_any_rate_and_never_reaches_across_a_gap(rng, step_s, slope):
    t_s = np.cumsum(rng.uniform(0.5, 1.5, 300)) * step_s
    values = slope * t_s + 100 * (np.arange(300) >= 150)

    line = Timeline(t_s, np.array([0, 300]), np.array([0, 150, 300]))
    levels, slopes = line.smooth(values, 0.12)

    assert_allclose(levels, values, atol=1e-6)
    assert_allclose(slopes, slope, atol=1e-6)


@seeded
@given(runs_of(VALUES))
def test_integrals_are_trapezoids_between_known_samples_of_one_track(tracks):
    rates, t, starts = flatten(tracks, float)

    integral = Timeline(t.astype(float), starts, starts).integrate(rates)

    expected = []
    for samples in tracks:
        for now, rate in samples:
            known = [(v, then) for then, v in samples if then <= now and not isnan(v)]
            expected.append(nan if isnan(rate) else np.trapezoid(*zip(*known, strict=True)))
    assert_allclose(integral, expected, atol=1e-9)


@seeded
@given(SEEDS, st.booleans())
def test_unwrapping_restores_a_heading_and_undoes_flipped_boxes(rng, may_flip):
    true_rad = rng.uniform(-3, 3) + np.cumsum(rng.uniform(-0.1, 0.3, 80))
    seen_rad = motion.wrap(true_rad + np.pi * (rng.random(80) < 0.15) * may_flip)

    found_rad = motion.unwrap(one_run(np.arange(80) / 10), seen_rad, np.array([may_flip]))

    assert_allclose(np.diff(found_rad), np.diff(true_rad), atol=1e-9)
    assert np.cos(found_rad[0] - true_rad[0]) == approx(1)


@settings(seeded, max_examples=150)
@given(SEEDS)
def test_box_gap_and_time_to_collision_match_brute_force(rng):
    x_m, y_m = rng.uniform(-12, 12, 2)
    angle_rad = rng.choice([0, np.pi / 2, rng.uniform(-7, 7)])
    vx_mps, vy_mps = (rng.normal(0, 2, 2) - np.array([x_m, y_m]) / 3) * (rng.random(2) < 0.8)
    size_m = rng.uniform(0.5, 12), rng.uniform(0.5, 3)
    state = np.array([x_m, y_m, angle_rad, vx_mps, vy_mps, *size_m])[:, None]

    (gap_m,), (ttc_s,) = boxes.gap_and_ttc(*state, 4.6, 1.9)

    ego, other = naive.corners(0, 0, 0, 4.6, 1.9), naive.corners(x_m, y_m, angle_rad, *size_m)
    assert gap_m == approx(naive.polygon_gap(ego, other), abs=1e-9)
    assert ttc_s == approx(naive.time_to_touch(ego, other, vx_mps, vy_mps, 20), abs=1e-3)


@seeded
@given(SEEDS, st.sampled_from([-2000, -200, -50, 50, 200, 2000]))
def test_projection_finds_the_station_and_offset_on_an_arc(rng, radius_m):
    def place(station_m, offset_m):
        angle_rad = station_m / radius_m
        arm_m = radius_m - offset_m
        return arm_m * np.sin(angle_rad), radius_m - arm_m * np.cos(angle_rad)

    road_m = np.arange(-100.0, 100.0, 2)
    station_m, offset_m = rng.uniform(-60, 60, 20), rng.uniform(-12, 12, 20)
    station_m[0] = offset_m[0] = nan

    found = road._project(
        *place(station_m, offset_m), np.zeros(20), road_m, *place(road_m, 0), road_m / radius_m
    )

    assert_allclose(found, [station_m, offset_m], atol=0.07)

"""The fields that ingest derives, from every form of the track table."""

from math import inf, nan, pi

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx, mark

import scenes
from scenes import LANE_M, clock, from_ego, lane_change, log, on_road, stored, track
from strive_udf.fields import FIELDS

pytestmark = mark.filterwarnings("error::RuntimeWarning")

T_S = clock(16)
WORLD = {"x_m", "y_m", "yaw_rad", "heading_rad"}
SIGNED = {
    *("y_m", "yaw_rad", "heading_rad", "left_m", "lateral_m", "lane_shift_m"),
    *("yaw_rate_radps", "curvature_per_m", "lateral_accel_mps2"),
    *("scene:y_m", "scene:yaw_rad", "scene:vy_mps"),
}


def assert_steady(fields, tolerance=0.02, **expected):
    """Check the middle half of a track, where smoothing has both sides."""
    for name, value in expected.items():
        count = len(fields[name])
        middle = slice(count // 4, count - count // 4)
        wanted = np.broadcast_to(value, count)[middle]
        assert_allclose(fields[name][middle], wanted, atol=tolerance, err_msg=name)


def cut_in(t_s=T_S, curvature_per_m=1 / 300):
    lane = lane_change(t_s, 1, 0, 6, 4)
    return [
        on_road("ego", "ego", t_s, 12, curvature_per_m=curvature_per_m),
        on_road("bus", "bus", t_s, 12, 25, lane, curvature_per_m),
    ]


def busy_bend():
    return [
        *cut_in(),
        on_road("car", "car", T_S, 15, -20, -1, 1 / 300),
        on_road("van", "van", T_S, -10, 180, 2, 1 / 300),
    ]


def moved(each, angle_rad, east_m, north_m):
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return each.having(
        x_m=east_m + each["x_m"] * cos - each["y_m"] * sin,
        y_m=north_m + each["x_m"] * sin + each["y_m"] * cos,
        yaw_rad=scenes.wrap(each["yaw_rad"] + angle_rad),
    )


def assert_cuts_in(tracks):
    fields, t_s = stored(*tracks), tracks[1].t_s
    # At 1 Hz a curve cannot be told from noise, so smoothing rounds it more.
    tolerance_m = 0.25 if t_s[1] - t_s[0] >= 1 else 0.15
    lateral_m = lane_change(t_s, 1, 0, 6, 4) * LANE_M
    assert_steady(fields["bus"], tolerance_m, lateral_m=lateral_m, lane_shift_m=lateral_m - LANE_M)
    assert_steady(fields["bus"], 0.5, along_m=25, speed_mps=12)
    assert_steady(fields["ego"], tolerance_m, lane_shift_m=0)
    (scores,) = scenes.library_scores(log(*tracks))
    assert [score.track_id for score in scores if score.event == "cut_in_from_left"] == ["bus"]


def test_forward_is_along_the_egos_heading_and_left_is_anticlockwise_from_it():
    ego = track("ego", "ego", T_S, x_m=0, y_m=10 * T_S, yaw_rad=pi / 2)
    car = track("car", "car", T_S, x_m=-3, y_m=10 * T_S + 4, yaw_rad=pi / 2)

    fields = stored(ego, car)

    assert_steady(fields["car"], forward_m=4, left_m=3, along_m=4, lateral_m=3, distance_m=5)
    assert_steady(fields["ego"], forward_m=0, left_m=0, distance_m=nan, gap_m=nan, ttc_s=nan)


@mark.parametrize("side", [1, -1])
def test_turning_left_is_positive(side):
    ego = on_road("ego", "ego", T_S, 10, curvature_per_m=side / 25)

    assert_steady(stored(ego)["ego"], 0.001, curvature_per_m=side / 25, yaw_rate_radps=side * 0.4)
    assert_steady(
        stored(ego)["ego"],
        0.1,
        speed_mps=10,
        accel_mps2=0,
        lateral_accel_mps2=side * 4,
        heading_rad=side * 0.4 * T_S,
        slip_rad=0,
    )


def test_margins_to_a_slower_car_ahead_are_between_the_boxes():
    ego = on_road("ego", "ego", T_S, 12).having(length_m=4, width_m=2)
    car = on_road("car", "car", T_S, 10, 45).having(length_m=6, width_m=2)
    gap_m = 40 - 2 * T_S

    fields = stored(ego, car)["car"]

    assert_steady(fields, gap_m=gap_m, closing_speed_mps=2, ttc_s=gap_m / 2, headway_s=gap_m / 12)


def test_an_oncoming_track_is_against_the_road_and_shifts_to_its_own_left():
    van = on_road("van", "van", T_S, -10, 180, lane_change(T_S, 2, 1, 6, 4))

    fields = stored(on_road("ego", "ego", T_S, 12), van)["van"]

    assert fields["road_angle_rad"][20] == approx(pi, abs=0.01)
    assert fields["lane_shift_m"][-1] == approx(LANE_M, abs=0.1)


def test_reversing_is_a_slip_of_half_a_turn():
    assert_steady(stored(track("1", "car", T_S, x_m=-2 * T_S, y_m=0, yaw_rad=0))["1"], slip_rad=pi)


def test_a_bend_moves_left_m_and_not_lateral_m():
    fields = stored(*(on_road(n, n, T_S, 12, m, 0, 0.01) for n, m in (("ego", 0), ("bus", 30))))

    assert fields["bus"]["left_m"].min() > 4
    assert_allclose(fields["bus"]["lateral_m"], 0, atol=0.3)


def test_the_egos_lane_change_is_its_own_shift():
    ego = on_road("ego", "ego", T_S, 12, 0, lane_change(T_S, 0, 1, 6, 4))

    fields = stored(ego, on_road("bus", "bus", T_S, 12, 25, 1))

    assert fields["ego"]["lane_shift_m"][-1] == approx(LANE_M, abs=0.2)
    assert fields["bus"]["lateral_m"][[0, -1]] == approx([LANE_M, 0], abs=0.2)
    assert_steady(fields["bus"], 0.4, lane_shift_m=0)


@mark.parametrize("angle_rad", [0, 1, 2.9, pi, -2])
@mark.parametrize("origin_m", [(-40, 7), (690_000, 9_300_000)])
def test_fields_do_not_depend_on_the_world_frame_even_at_utm_size(angle_rad, origin_m):
    expected = stored(*busy_bend())

    found = stored(*(moved(each, angle_rad, *origin_m) for each in busy_bend()))

    for track_id, fields in expected.items():
        for name in FIELDS.keys() - WORLD:
            assert_allclose(found[track_id][name], fields[name], atol=0.05, err_msg=name)


def test_a_mirrored_scene_has_mirrored_fields():
    expected = stored(*busy_bend())

    found = stored(*(t.having(y_m=-t["y_m"], yaw_rad=-t["yaw_rad"]) for t in busy_bend()))

    for track_id, fields in expected.items():
        for name, values in fields.items():
            sign = -1 if name in SIGNED else 1
            assert_allclose(found[track_id][name], sign * values, atol=0.02, err_msg=name)


@mark.parametrize("rate_hz", [1, 2, 10, 100])
@mark.parametrize("dropped", [(), ("yaw_rad",)])
def test_world_positions_work_at_any_rate_with_or_without_yaw(rate_hz, dropped):
    assert_cuts_in([each.without(*dropped) for each in cut_in(clock(16, rate_hz))])


@mark.parametrize("rate_hz", [1, 2, 10, 100])
@mark.parametrize("dropped", [(), ("yaw_rad",)])
def test_relative_positions_with_the_egos_speed_and_yaw_rate_work_alike(rate_hz, dropped):
    assert_cuts_in([each.without(*dropped) for each in from_ego(*cut_in(clock(16, rate_hz)))])


def test_relative_positions_work_beside_an_ego_in_the_world_frame():
    ego, bus = (moved(each, 2, 500, 900) for each in cut_in())

    assert_cuts_in([ego, from_ego(ego, bus)[1].without("yaw_rad")])


def test_tracks_may_keep_different_clocks():
    assert_cuts_in([cut_in(clock(16, 20))[0], cut_in(clock(15, 3) + 0.013)[1]])


@mark.parametrize("column", ["x_m", "y_m", "yaw_rad"])
def test_a_blank_is_unknown_and_spoils_nothing_around_it(column):
    blank = np.arange(len(T_S)) % 17 == 9
    ego, bus = cut_in()
    bus = bus.having(**{column: np.where(blank, nan, bus[column])})

    found, expected = stored(ego, bus)["bus"], stored(*cut_in())["bus"]

    assert np.isnan(found[column][blank]).all()
    for name in "lateral_m", "lane_shift_m", "speed_mps", "gap_m":
        assert_allclose(found[name][~blank], expected[name][~blank], atol=0.15, err_msg=name)
    assert np.isnan(found["lateral_m"][blank]).all() == (column != "yaw_rad")


def test_nothing_is_relative_to_an_ego_that_was_not_seen():
    ego, bus = cut_in()
    unseen = (T_S > 2) & (T_S < 4)

    fields = stored(ego.rows(~unseen), bus)["bus"]

    for name in "forward_m", "lateral_m", "distance_m", "gap_m", "ttc_s":
        assert_array_equal(np.isnan(fields[name]), unseen, err_msg=name)


@mark.parametrize("ego", [[], [track("ego", "ego", T_S)]], ids=["no ego", "bare ego"])
def test_lateral_is_left_with_no_ego_motion(ego):
    left_m = lane_change(T_S, 3.5, 0, 6, 4) + np.random.default_rng(0).normal(0, 0.1, len(T_S))

    fields = stored(*ego, track("bus", "bus", T_S, forward_m=40 - T_S, left_m=left_m))["bus"]

    assert_array_equal(fields["lateral_m"], left_m.astype(np.float32))
    assert_steady(fields, 0.1, along_m=40 - T_S, speed_mps=nan)


def test_the_egos_signals_alone_give_its_motion():
    fields = stored(track("ego", "ego", T_S, speed_mps=20 - T_S, yaw_rate_radps=0.1))["ego"]

    assert_steady(fields, accel_mps2=-1, heading_rad=0.1 * T_S, x_m=nan)
    assert_steady(fields, curvature_per_m=0.1 / (20 - T_S), lateral_accel_mps2=2 - 0.1 * T_S)


def test_speed_alone_says_nothing_of_steering():
    fields = stored(track("ego", "ego", T_S, speed_mps=10))["ego"]

    assert_steady(fields, accel_mps2=0, yaw_rate_radps=nan, heading_rad=nan, lane_shift_m=nan)


def test_objects_alone_have_their_own_motion_and_nothing_relative():
    fields = stored(cut_in()[1])["bus"]

    assert_steady(fields, 0.2, speed_mps=12, forward_m=nan, lateral_m=nan, gap_m=nan)
    assert fields["lane_shift_m"][-1] == approx(-LANE_M, abs=0.4)


def test_one_sample_has_a_place_and_no_motion():
    ego = track("ego", "ego", [0], x_m=1, y_m=1, yaw_rad=0)

    fields = stored(ego, track("1", "car", [0], x_m=4, y_m=5))["1"]

    assert_steady(fields, forward_m=3, left_m=4, distance_m=5, speed_mps=nan, accel_mps2=nan)


@mark.parametrize("rate_hz", [10, 100])
@mark.parametrize("jump_m", [-20, -1, 2])
def test_a_jump_in_position_is_no_acceleration(rate_hz, jump_m):
    t_s = clock(16, rate_hz)

    ego = track("ego", "ego", t_s, x_m=10 * t_s + jump_m * (t_s > 8), y_m=0)

    assert_steady(stored(ego)["ego"], speed_mps=10, accel_mps2=0)


@mark.parametrize("seed", range(4))
def test_a_cameras_identity_switch_into_the_next_lane_is_no_lane_change(seed):
    rng = np.random.default_rng(seed)
    ego = track("ego", "ego", T_S, x_m=20 * T_S, y_m=0, yaw_rad=0)
    # 60 m ahead, with 2 m of noise in range and 0.3 m across it.
    error = rng.normal(0, (0.033, 0.005), (len(T_S), 2)) @ [1, 1j]
    ray = (60 + 1j * LANE_M * (T_S > 8)) * (1 + error)
    car = track("car", "car", T_S, x_m=20 * T_S + ray.real, y_m=ray.imag, yaw_rad=0)

    assert np.abs(stored(ego, car)["car"]["lane_shift_m"]).max() < 1


def test_given_columns_are_stored_as_given():
    rng = np.random.default_rng(0)
    names = (*FIELDS, "tyre_pressure_kpa")
    tracks = []
    for name in "ego", "car":
        values = rng.normal(5, 3, (len(names), len(T_S)))
        values[rng.random(values.shape) < 0.1] = nan
        tracks.append(track(name, name, T_S, **dict(zip(names, values, strict=True))))

    fields = stored(*tracks)

    for each in tracks:
        for name in names:
            # Blanks stay blank, but for these two, which are filled wherever they can be.
            kept = ~np.isnan(each[name]) | (name not in ("forward_m", "left_m"))
            assert_array_equal(fields[each.id][name][kept], each[name][kept], err_msg=name)


def test_a_sources_mark_for_invalid_is_stored_and_nothing_is_derived_from_it():
    marked = np.where(T_S == 8, 3.4e38, 30 - T_S)

    fields = stored(track("1", "car", T_S, forward_m=marked, left_m=0))["1"]

    assert_array_equal(fields["forward_m"], marked)
    assert_steady(fields, closing_speed_mps=np.where(T_S == 8, nan, 1))


def test_an_ego_with_one_coordinate_lays_no_road():
    ego, bus = cut_in()

    assert_steady(stored(ego.without("y_m"), bus)["bus"], lateral_m=nan)


def test_a_lane_change_counts_though_the_track_then_veers_off_to_the_same_side():
    lane = lane_change(T_S, 1, 0, 3, 4) - 0.005 * T_S - np.maximum(T_S - 10, 0) ** 2 / 4
    behind = on_road("car", "car", T_S, 12, -20, lane)

    fields = stored(on_road("ego", "ego", T_S, 12), behind)["car"]

    assert fields["lane_shift_m"][90] == approx(-LANE_M, abs=0.3)


INPUTS = (
    *("x_m", "y_m", "forward_m", "left_m", "yaw_rad", "length_m", "width_m"),
    *("speed_mps", "accel_mps2", "yaw_rate_radps"),
)


def arbitrary_log(rng):
    names = [name for name in INPUTS if rng.random() < 0.6]
    cast = rng.permutation(["ego", "car", "bus", "pedestrian"])[: rng.integers(1, 5)].tolist()
    step_s = rng.choice([1e-9, 0.01, 0.1, 0.1, 0.5, 1, 1, 1000])
    sizes = [0, 1, 10, 10, 10] if rng.random() < 0.7 else [1e-300, 10, 1e7, 1e20, 3.4e38]
    tracks = []
    for name in cast:
        count = rng.choice([1, 2, 3, 7, 40])
        t_s = np.cumsum(rng.choice([1, 1, 1, 1, 2, 5], count)) * step_s
        columns = {}
        for column in names:
            shapes = [np.ones(count), rng.uniform(-1, 1, count), np.linspace(0, 1, count)]
            values = shapes[rng.integers(3)] * rng.choice(sizes) * rng.choice([-1, 1])
            values = values + (rng.random() < 0.3) * 10 * t_s
            columns[column] = np.where(rng.random(count) < rng.choice([0, 0, 0.3, 1]), nan, values)
        tracks.append(track(name, name, t_s, **columns))
    return log(*tracks)


@settings(deadline=None, derandomize=True, database=None, max_examples=250)
@given(st.integers(0, 2**32))
def test_any_valid_log_is_packed_and_scored_with_no_warning(seed):
    scene = arbitrary_log(np.random.default_rng(seed))

    (scores,) = scenes.library_scores(scene)

    for score in scores:
        assert 0 < score.strength < inf
        assert 0 <= score.start_s <= score.end_s <= np.ptp(scene.timestamp_ns) / 1e9


def test_a_spike_in_a_boxs_yaw_neither_ends_a_turn_nor_makes_one():
    car = on_road("car", "car", T_S, 5, curvature_per_m=-1 / 40)
    spiked = car.having(yaw_rad=np.where(np.isin(T_S, (7, 9, 9.2)), 0, car["yaw_rad"]))

    assert_steady(stored(spiked)["car"], 0.05, heading_rad=-T_S / 8, yaw_rate_radps=-1 / 8)


@mark.parametrize("side", [1, -1])
@mark.parametrize("ahead_m", range(-160, 170, 20))
def test_a_lane_change_is_measured_whole_at_any_distance_from_the_egos_path(ahead_m, side):
    t_s = clock(10)
    car = on_road("car", "car", t_s, 10, ahead_m, lane_change(t_s, 2 * side, side, 3, 3))

    shift_m = stored(on_road("ego", "ego", t_s, 10), car)["car"]["lane_shift_m"]

    assert shift_m[[20, -1]] == approx([0, -side * LANE_M], abs=0.3)

import json
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import affinity

from strive_loaders.discovery import discover
from strive_loaders.road_map import Lane, RoadMap
from strive_sql.geometry.motion import Motion, estimate
from strive_sql.geometry.timeline import Timeline
from strive_sql.maps.facts import map_facts
from strive_sql.maps.lane_graph import Link
from transforms import mirrored_map

T_S = np.arange(100) / 10


def line(*points):
    return np.array(points, float)


def rectangle(x0, y0, x1, y1):
    return line((x0, y0), (x1, y0), (x1, y1), (x0, y1))


def straight(x0, x1, y, **links):
    """A lane 4 m wide along y, which runs from x0 to x1."""
    left = 2 * np.sign(x1 - x0)
    return Lane(line((x0, y + left), (x1, y + left)), line((x0, y - left), (x1, y - left)), **links)


def arc(radius_m, share=1.0):
    """A left turn that starts at x = 100, eastbound."""
    angle_rad = np.linspace(0, share * np.pi / 2, 20)
    return np.column_stack([100 + radius_m * np.sin(angle_rad), 20 - radius_m * np.cos(angle_rad)])


# Two lanes eastbound and one westbound, up to an intersection at x = 100.
TOWN = RoadMap(
    (
        straight(0, 50, 0, successors=(1,), left_neighbour=4, right_neighbour=2),
        straight(50, 100, 0, successors=(5, 6), left_neighbour=4, right_neighbour=3),
        straight(0, 50, -4, kind="bus", successors=(3,), left_neighbour=0),
        straight(50, 100, -4, kind="bus", left_neighbour=1),
        straight(100, 0, 4, left_neighbour=1),
        Lane(arc(18), arc(22), is_intersection=True),
        straight(100, 120, 0, is_intersection=True, successors=(7,)),
        straight(120, 200, 0, kind="bike"),
    ),
    (rectangle(90, -6, 94, 6),),
    (rectangle(0, -8, 200, 6),),
)


def track(x_m, y_m, yaw_rad=np.nan):
    return np.array(np.broadcast_arrays(np.atleast_1d(x_m), y_m, yaw_rad), float)


def facts_of(*tracks, road_map=TOWN, signs=()):
    """Return the facts of cars of 4 m by 2 m, seen at 10 Hz."""
    counts = [each.shape[1] for each in tracks]
    t_ns = np.concatenate([np.arange(count) * 10**8 for count in counts])
    timeline = Timeline.of(t_ns, np.cumsum([0, *counts]))
    motion = estimate(timeline, *np.hstack(tracks), np.zeros(len(tracks), bool))
    ones, is_sign = np.ones(len(t_ns)), np.isin(range(len(tracks)), signs)
    return map_facts(road_map, timeline, motion, 4 * ones, 2 * ones, is_sign)


def stretches(values):
    return [value for value, _ in groupby(values) if value]


def sidestep(start_s, end_s):
    return (1 - np.cos(np.pi * np.clip((T_S - start_s) / (end_s - start_s), 0, 1))) / 2


def test_samples_take_the_facts_of_the_place_that_they_are_in():
    places = [(10, 0), (87, -4), (110, -1), (150, 0), (97, -7), (10, 50)]
    fields = facts_of(*(track(x, y, 0) for x, y in places)).fields

    assert fields["lane"].tolist() == [0, 3, 6, 7, -1, -1]
    assert fields["lane_type"].tolist() == [1, 2, 1, 3, 0, 0]
    assert fields["on_intersection"].tolist() == [0, 0, 1, 0, 0, 0]
    assert fields["in_drivable_area"].tolist() == [1, 1, 1, 1, 1, 0]
    assert fields["intersection_distance_m"] == approx([20, 173**0.5, 0, 20, 34**0.5, 20])
    assert fields["crossing_distance_m"] == approx([20, 1, 14, 20, 1, 20])


def test_only_a_sample_with_no_position_has_unknown_facts():
    for values in facts_of(track([10, np.nan, 10], 0, 0)).fields.values():
        assert np.isnan(values).tolist() == [False, True, False]
    assert np.isnan([*facts_of(track(np.nan, np.nan), signs=[0]).fields.values()]).all()


def test_an_empty_map_holds_nothing():
    facts = facts_of(track(T_S, 0), road_map=RoadMap(), signs=[0])

    assert {name: set(values) for name, values in facts.fields.items() if values.any()} == {
        "lane": {-1},
        "governed_lane": {-1},
        "intersection_distance_m": {20},
        "crossing_distance_m": {20},
    }
    assert facts.lane_links.shape == (0, 3)


def test_twisted_and_flat_outlines_are_repaired():
    dot, bow_tie = line((1, 5), (1, 5)), line((0, 0), (10, 10), (10, 0), (0, 10))
    flat = line((0, 0), (1, 0), (2, 0))
    road_map = RoadMap((Lane(dot, dot, is_intersection=True),), (bow_tie, flat), (bow_tie, flat))

    fields = facts_of(track(1, 5), track(9, 5), track(5, 9), road_map=road_map).fields

    assert fields["in_drivable_area"].tolist() == [1, 1, 0]
    assert fields["crossing_distance_m"] == approx([0, 0, 8**0.5 - 1])  # No heading, so a disc.


def test_where_lanes_overlap_a_track_takes_the_one_that_it_follows():
    assert set(facts_of(track(100.1 + T_S, 0)).fields["lane"]) == {6}
    assert set(facts_of(track(*arc(20)[1:-1].T)).fields["lane"]) == {5}


def test_a_tie_between_lanes_goes_to_the_one_that_turns_as_the_track_does():
    t_s = T_S[:10]
    for yaw_rate_radps, lane in (0.3, 5), (0.1, 6):
        assert set(facts_of(track(100.1 + 3 * t_s, 0, yaw_rate_radps * t_s)).fields["lane"]) == {
            lane
        }


def test_the_lane_angle_is_large_only_against_every_lane_at_the_place():
    def angles_rad(driven, road_map=TOWN):
        return facts_of(driven, road_map=road_map).fields["lane_angle_rad"]

    two_way = RoadMap((straight(0, 100, 0), straight(100, 0, 0)))
    assert angles_rad(track(5 + 5 * T_S, 4)) == approx(np.pi)
    assert angles_rad(track(90 - 5 * T_S, 0, 0)) == approx(np.pi)  # Reversing.
    assert angles_rad(track(5 + 0 * T_S, 0, 0.3)) == approx(0.3)
    assert angles_rad(track(90 - 5 * T_S, 0), two_way) == approx(0)
    assert angles_rad(track(*arc(20)[1:-1].T))[4:-4].max() < 0.05
    assert angles_rad(track(5 * T_S, 50)) == approx(0)


@pytest.mark.parametrize("x_m", [5, 9.7, 30], ids=["first lanes", "at the joint", "second lanes"])
def test_a_lane_change_lasts_as_long_as_its_sideways_drift(x_m):
    change = facts_of(track(x_m + 8 * T_S, -4 * sidestep(3, 7.1))).fields["lane_change"]

    assert stretches(change) == [-1]
    assert T_S[change != 0][[0, -1]] == approx([3, 7.1], abs=0.3)


def test_overtaking_in_the_oncoming_lane_is_a_change_left_and_then_right():
    y_m = 4 * (sidestep(1, 4) - sidestep(6, 9))
    assert stretches(facts_of(track(5 + 9 * T_S, y_m)).fields["lane_change"]) == [1, -1]


@pytest.mark.parametrize("seed", range(10))
def test_jitter_on_a_line_neither_makes_a_lane_change_nor_splits_one(seed):
    x_m, noise_m = 5 + 9 * T_S, np.random.default_rng(seed).normal(0, 0.1, len(T_S))
    lingering = -2 * (sidestep(0.5, 3) + sidestep(6, 9))
    touching = -2.2 * (sidestep(0.5, 3) - sidestep(6, 9))

    for y_m, expected in (lingering, [-1]), (touching, []), (-2, []):
        assert stretches(facts_of(track(x_m, y_m + noise_m)).fields["lane_change"]) == expected


def test_crossing_the_road_or_turning_off_it_is_no_lane_change():
    angle_rad = T_S / 10 * np.pi / 2
    turning = track(20 + 15 * np.sin(angle_rad), 15 * np.cos(angle_rad) - 15)
    assert not facts_of(track(20, T_S - 5), turning).fields["lane_change"].any()


def test_a_stop_sign_governs_the_lane_that_ends_beside_it():
    places = [(99, -7), (1, 7), (150, 50), (110, -12), (99, -4)]
    facts = facts_of(*(track(x, y) for x, y in places), signs=range(4))

    assert facts.fields["governed_lane"].tolist() == [3, 4, -1, -1, -1]
    assert set(facts.lane_links[:, 0]) == {3, 4}


def test_a_stop_sign_on_a_corner_governs_the_street_that_it_faces():
    northbound = Lane(line((101, -50), (101, -7)), line((105, -50), (105, -7)))
    corner = replace(TOWN, lanes=(*TOWN.lanes, northbound))
    signs = track(100, -7, np.pi), track(100, -7, -np.pi / 2)

    assert facts_of(*signs, road_map=corner, signs=[0, 1]).fields["governed_lane"].tolist() == [
        3,
        8,
    ]


def test_links_relate_the_lanes_that_are_in_use():
    places = [(10, 0), (60, 0), (60, -4), (60, 4), (119, 15), (115, 0), (150, 0)]
    links = facts_of(*(track(x, y) for x, y in places)).lane_links.tolist()

    def related(lane, bit):
        return [b for a, b, bits in links if a == lane and bits & bit]

    assert links == sorted(links) and not any(2 in row[:2] for row in links)
    assert related(1, Link.THROUGH) == related(7, Link.THROUGH) == [0, 1, 6, 7]
    assert related(5, Link.THROUGH) == [5]
    assert related(1, Link.SELF_OR_NEXT) == [1, 5, 6]
    assert related(1, Link.NEIGHBOUR) == [3, 4]
    assert related(1, Link.SAME_SIDE) == related(4, Link.OPPOSITE_SIDE) == [0, 1, 3, 6, 7]
    assert related(3, Link.OPPOSITE_SIDE) == [4]


def test_a_ring_road_is_one_through_lane():
    ring = RoadMap((straight(0, 9, 0, successors=(1,)), straight(9, 0, 9, successors=(0,))))
    links = facts_of(track(5, 0), track(5, 9), road_map=ring).lane_links
    assert (links[:, 2] & Link.THROUGH).tolist() == [1] * 4


@pytest.mark.parametrize("seed", range(3))
def test_distances_match_those_of_a_geometry_made_for_each_sample(seed):
    rng = np.random.default_rng(seed)
    outlines = [rng.uniform(0, 100, 2) + rng.normal(0, size, (3, 2)) for size in [0.3, 3, 9] * 4]
    lanes = tuple(Lane(each[:2], each[[0, 2]], is_intersection=True) for each in outlines)
    poses = rng.uniform(-20, 120, (1500, 3))
    road_map = RoadMap(lanes, tuple(outlines), tuple(outlines))

    fields = facts_of(*(track(*pose) for pose in poses), road_map=road_map).fields

    area = shapely.union_all([shapely.Polygon(each) for each in outlines])
    car, centres = shapely.box(-2, -1, 2, 1), shapely.points(poses[:, :2])
    cars = [
        affinity.translate(affinity.rotate(car, a, use_radians=True), x, y) for x, y, a in poses
    ]
    assert fields["crossing_distance_m"] == approx(np.minimum(area.distance(cars), 20))
    assert fields["intersection_distance_m"] == approx(np.minimum(area.distance(centres), 20))
    assert (fields["in_drivable_area"] == area.intersects(centres)).all()


@pytest.fixture(scope="module")
def real_scenes(shared_data):
    scenes = []
    for source in discover([shared_data / "av2/sensor"]).sources:
        [log] = source.read()
        timeline = Timeline.of(log.timestamp_ns - log.timestamp_ns.min(), log.track_starts)
        pose = (log.fields[name] for name in ("x_m", "y_m", "yaw_rad"))
        scenes.append((log, timeline, estimate(timeline, *pose, np.ones(len(log.track_ids), bool))))
    return scenes


def real_facts(log, timeline, motion):
    # These logs have no stop signs, so every track stands in for one.
    sizes_m = log.fields["length_m"], log.fields["width_m"]
    return map_facts(log.map, timeline, motion, *sizes_m, np.ones(len(log.track_ids), bool))


def assert_same(facts, fields, links):
    for name, values in fields.items():
        np.testing.assert_allclose(facts.fields[name], values, atol=1e-6, err_msg=name)
    np.testing.assert_array_equal(facts.lane_links, links)


@pytest.mark.parametrize("angle_rad", [0, 1, np.pi])
def test_moving_a_real_scene_with_its_map_changes_nothing(real_scenes, angle_rad):
    for log, timeline, m in real_scenes:
        place = (m.x_m + 1j * m.y_m) * np.exp(1j * angle_rad) + (4e5 - 7e3j)
        pace = (m.vx_mps + 1j * m.vy_mps) * np.exp(1j * angle_rad)
        turned_rad = m.heading_rad + angle_rad
        moved = Motion(place.real, place.imag, pace.real, pace.imag, turned_rad, m.yaw_rate_radps)

        after = real_facts(replace(log, map=log.map.moved(angle_rad, 4e5, -7e3)), timeline, moved)

        assert_same(real_facts(log, timeline, m), after.fields, after.lane_links)


def test_mirroring_a_real_scene_swaps_left_and_right(real_scenes):
    for log, timeline, m in real_scenes:
        mirrored = Motion(m.x_m, -m.y_m, m.vx_mps, -m.vy_mps, -m.heading_rad, -m.yaw_rate_radps)

        after = real_facts(replace(log, map=mirrored_map(log.map)), timeline, mirrored)

        assert after.fields["lane_change"].any()
        swapped = after.fields | {"lane_change": -after.fields["lane_change"]}
        assert_same(real_facts(log, timeline, m), swapped, after.lane_links)


def test_real_vehicles_are_on_intersections_when_refav_says_so(real_scenes, shared_data):
    def referred(log, program):
        path = shared_data / "av2/refav-outputs" / log.log_id / f"{program}.json"
        tracks = json.loads(path.read_text())["referred"]
        return {(k if k in log.track_ids else "ego", t) for k, ts in tracks.items() for t in ts}

    for log, timeline, motion in real_scenes:
        is_on = real_facts(log, timeline, motion).fields["on_intersection"] == 1
        track_ids = timeline.spread(np.array(log.track_ids))
        ours = set(zip(track_ids[is_on], log.timestamp_ns[is_on], strict=True))
        theirs = referred(log, "on_intersection")

        assert len((ours & referred(log, "category")) ^ theirs) < 0.01 * len(theirs)

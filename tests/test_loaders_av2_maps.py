"""Argoverse 2's maps, and the forecasting scenarios that come with them."""

import json
import math

import numpy as np
import polars as pl
import pytest
from pytest import approx

from strive_loaders.discovery import discover
from strive_loaders.errors import MalformedLogError
from test_loaders_av2 import box, pose, read, write

START_NS = 315973981710144000


def points(*pairs):
    return [{"x": x, "y": y, "z": 9.0} for x, y in pairs]


def segment(lane_id, **changes):
    return {
        "id": lane_id,
        "lane_type": "VEHICLE",
        "is_intersection": False,
        "left_lane_boundary": points((0, 3), (10, 3)),
        "right_lane_boundary": points((0, 0), (10, 0)),
        "successors": [],
        "predecessors": [],
        "left_neighbor_id": None,
        "right_neighbor_id": None,
    } | changes


def archive(**changes):
    lanes = {
        "7": segment(7, successors=[8, 99], left_neighbor_id=8, right_neighbor_id=99) | changes,
        "8": segment(8, lane_type="BUS", is_intersection=True, predecessors=[7]),
    }
    crossing = {"edge1": points((0, 0), (0, 5)), "edge2": points((2, 0), (2, 5))}
    return {
        "lane_segments": lanes,
        "pedestrian_crossings": {"1": crossing},
        "drivable_areas": {"2": {"area_boundary": points((0, 0), (9, 0), (9, 9))}},
    }


def write_scenario(folder, content=None, scenario_id="s", **changes):
    columns = {
        "track_id": ["AV", "AV", "12"],
        "object_type": ["vehicle", "vehicle", "bus"],
        "timestep": [0, 109, 1],
        "position_x": [1.0, 2.0, 3.0],
        "position_y": 5.0,
        "heading": 0.5,
        "velocity_x": 3.0,
        "velocity_y": -4.0,
        "scenario_id": scenario_id,
        "start_timestamp": float(START_NS),
        "end_timestamp": float(START_NS + 10_900_000_000),
        "num_timestamps": 110,
        "focal_track_id": "12",
        "city": "miami",
    }
    pl.DataFrame(columns | changes).write_parquet(folder / f"scenario_{scenario_id}.parquet")
    if content is not None:
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / f"log_map_archive_{scenario_id}.json").write_text(text)
    return folder


def test_a_scenario_gives_its_tracks_with_the_av_as_the_ego(tmp_path):
    log = read(write_scenario(tmp_path))

    assert (log.log_id, log.track_ids, log.source_categories) == (
        "s",
        ("12", "ego"),
        ("bus", "ego"),
    )
    assert (log.timestamp_ns - START_NS).tolist() == [100_000_000, 0, 10_900_000_000]
    assert {name: values.tolist() for name, values in log.fields.items()} == {
        "x_m": [3, 1, 2],
        "y_m": [5] * 3,
        "yaw_rad": [0.5] * 3,
        "speed_mps": [5] * 3,
    }
    assert (log.metadata, log.map) == ({"city": "miami", "focal_track_id": "12"}, None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"timestep": [0, 110, 1]}, "row 2: timestep is '110'"),
        ({"timestep": [0, None, 1]}, "row 2: timestep"),
        ({"timestep": [0, 0, 1]}, "same time as in row 1"),
        ({"end_timestamp": 0.0}, "cannot be 110 timestamps"),
        ({"end_timestamp": math.inf}, "cannot be 110 timestamps"),
        ({"start_timestamp": math.nan}, "start_timestamp must be filled in"),
        ({"city": ["miami", "miami", "austin"]}, "row 3: city must be"),
        ({"heading": "north"}, "heading has the wrong type"),
        ({"position_x": math.inf}, "infinite"),
    ],
)
def test_a_bad_scenario_is_reported(tmp_path, changes, cause):
    assert cause in str(read(write_scenario(tmp_path, **changes)))


def test_scenarios_in_one_folder_each_take_their_own_map(tmp_path):
    write_scenario(tmp_path, archive(), "first")
    write_scenario(tmp_path, None, "second")

    found = discover([tmp_path])

    assert found.errors == found.skipped == []
    assert [log.map is None for source in found.sources for log in source.read()] == [False, True]


def test_a_track_table_named_like_a_scenario_is_still_a_track_table(tmp_path):
    write_scenario(tmp_path, category="car", timestamp_s=[0.0, 1.0, 2.0])
    assert [source.format for source in discover([tmp_path]).sources] == ["tracks"]


def test_a_map_keeps_only_the_links_between_its_own_lanes(tmp_path):
    road_map = read(write_scenario(tmp_path, archive())).map

    first, second = road_map.lanes
    assert (first.successors, first.left_neighbour, first.right_neighbour) == ((1,), 1, None)
    assert (second.kind, second.is_intersection, second.predecessors) == ("bus", True, (0,))
    assert first.left_m.tolist() == [[0, 3], [10, 3]]
    assert road_map.crossings_m[0].tolist() == [[0, 0], [0, 5], [2, 5], [2, 0]]
    assert road_map.drivable_areas_m[0].shape == (3, 2)


def test_the_digest_follows_a_maps_content_and_not_its_order(tmp_path):
    def digest(content):
        return read(write_scenario(tmp_path, content)).map.digest()

    reordered = archive()
    reordered["lane_segments"] = dict(reversed(reordered["lane_segments"].items()))
    shifted = points((0, 3), (10, 3.01))
    others = [
        archive(lane_type="BIKE"),
        archive(successors=[]),
        archive(left_lane_boundary=shifted),
    ]

    assert digest(reordered) == digest(archive())
    assert len({*map(digest, [archive(), *others])}) == 4


def test_a_map_is_turned_before_it_is_shifted(tmp_path):
    moved = read(write_scenario(tmp_path, archive())).map.moved(math.pi / 2, 100, 0)

    assert moved.lanes[0].left_m == approx(np.array([[97, 0], [97, 10]]))
    assert moved.crossings_m[0][1] == approx([95, 0])
    assert moved.drivable_areas_m[0][1] == approx([100, 9])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(archive())[:200], "not a readable JSON file"),
        ("[" * 100_000, "not a readable JSON file"),
        ([], "no object called lane_segments"),
        (archive() | {"drivable_areas": []}, "no object called drivable_areas"),
        (archive() | {"pedestrian_crossings": {"4": None}}, "crossings '4', there is no edge1"),
        (archive(id=8), "id is that of another"),
        (archive(lane_type="TRAM"), "'7', lane_type is 'TRAM'"),
        (archive(is_intersection="no"), "not true or false"),
        (archive(successors=[[8]]), "not a list of lane ids"),
        (archive(left_neighbor_id=[8]), "not a lane id or null"),
        (archive(left_lane_boundary=points((0, 0))), "at least 2 points, and has 1"),
        (archive(left_lane_boundary=[[0, 0], [1, 1]]), "without x and y"),
        (archive(left_lane_boundary=points((0, 0), (math.nan, 0))), "coordinate 'nan'"),
        (archive(left_lane_boundary=points((0, 0), (None, 0))), "coordinate 'None'"),
        (archive(left_lane_boundary=points((0, 0), (10**400, 0))), "not a finite number"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_damaged_map_fails_its_log_in_one_line(tmp_path, content, cause):
    error = read(write_scenario(tmp_path, content))

    assert isinstance(error, MalformedLogError)
    [line] = str(error).splitlines()
    assert line.startswith(f"{tmp_path / 'log_map_archive_s.json'}: ") and cause in line


def test_a_sensor_log_with_two_maps_fails(tmp_path):
    write(tmp_path, [pose()], [box()])
    (tmp_path / "map").mkdir()
    for name in "ab":
        (tmp_path / f"map/log_map_archive_{name}.json").write_text(json.dumps(archive()))

    assert "a second map, log_map_archive_b.json" in str(read(tmp_path))


def test_a_sensor_logs_own_files_are_not_reported_as_skipped(tmp_path):
    write(tmp_path, [pose()], [box()])
    for name in "map/ground.npy", "sensors/lidar/1.feather", "calibration/c.feather", "x/notes":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()

    assert discover([tmp_path]).skipped == [tmp_path / "x/notes"]
    assert read(tmp_path).map is None


def test_real_logs_and_scenarios_load_with_their_maps(shared_data):
    found = discover([shared_data / "av2/sensor", shared_data / "av2/forecasting"])
    logs = [log for source in found.sources for log in source.read()]

    assert found.errors == found.skipped == []
    assert [len(log.map.lanes) for log in logs] == [150, 211, 199, 18, 55]
    assert all("ego" in log.track_ids for log in logs)
    assert set(np.diff(np.unique(logs[-1].timestamp_ns))) == {100_000_000}

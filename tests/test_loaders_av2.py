import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx

from strive_loaders.discovery import discover

SENSOR_LOGS = Path(__file__).parents[2] / "shared" / "data" / "av2" / "sensor"
T_NS = 315971916960141001
EMPTY_MAP = '{"lane_segments": {}, "pedestrian_crossings": {}, "drivable_areas": {}}'
ORIGIN = {"qw": 1.0, "qx": 0.0, "qy": 0.0, "qz": 0.0, "tx_m": 0.0, "ty_m": 0.0, "tz_m": 0.0}


def turn(axis, degrees):
    half_rad = math.radians(degrees) / 2
    return {"qw": math.cos(half_rad), f"q{axis}": math.sin(half_rad)}


def pose(**changes):
    return {"timestamp_ns": T_NS} | ORIGIN | changes


def box(**changes):
    return pose(track_uuid="b", category="BUS", length_m=12.0, width_m=2.5) | changes


def write(folder, poses, boxes, name="annotations.feather"):
    pl.DataFrame(poses).write_ipc(folder / "city_SE3_egovehicle.feather")
    pl.DataFrame(boxes).write_ipc(folder / name)


def read(path):
    [source] = discover([path]).sources
    [item] = source.read()
    return item


def test_boxes_move_to_the_city_frame_and_the_ego_is_added(tmp_path):
    facing_north = pose(**turn("z", 90), tx_m=100.0, ty_m=200.0, tz_m=50.0)
    poses = [pose(timestamp_ns=T_NS + 5), facing_north]
    write(tmp_path, poses, [box(**turn("z", 30), tx_m=10.0, ty_m=3.0, tz_m=1.5, height_m=3.0)])
    (tmp_path / "map").mkdir()
    (tmp_path / "map/log_map_archive_x____PIT_city_1.json").write_text(EMPTY_MAP)

    log = read(tmp_path)

    assert (log.log_id, log.metadata) == (tmp_path.name, {"city": "PIT"})
    assert (log.track_ids, log.source_categories) == (("b", "ego"), ("BUS", "ego"))
    assert log.timestamp_ns.tolist() == [T_NS, T_NS]
    assert {name: values.tolist() for name, values in log.fields.items()} == {
        "x_m": approx([97, 100]),
        "y_m": approx([210, 200]),
        "z_m": approx([51.5, 50]),
        "yaw_rad": approx(np.radians([120, 90]).tolist()),
        "forward_m": [10, 0],
        "left_m": [3, 0],
        "length_m": [12, 4.877],
        "width_m": [2.5, 2],
        "height_m": [3, 1.473],
        "box_offset_m": approx([math.nan, 1.422], nan_ok=True),
    }


def test_pitch_and_height_count_towards_the_city_position(tmp_path):
    write(tmp_path, [pose(**turn("y", 30))], [box(tx_m=10.0, tz_m=2.0)])
    assert read(tmp_path).fields["x_m"][0] == approx(10 * math.cos(math.radians(30)) + 1)


def test_the_files_own_ego_is_not_doubled(tmp_path):
    boxes = [box(), box(track_uuid="u", category="EGO_VEHICLE")]
    write(tmp_path, [pose()], boxes, "annotations_with_ego.feather")

    log = read(tmp_path / "annotations_with_ego.feather")

    assert (log.track_ids, log.source_categories) == (("b", "ego"), ("BUS", "EGO_VEHICLE"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"timestamp_ns": T_NS + 1}, "has no pose at"),
        ({"tx_m": math.inf}, "infinite"),
        ({"qw": 0.0}, "no rotation"),
        ({"tx_m": 1.0}, "same time as in row 1"),
    ],
)
def test_a_bad_box_is_reported_with_its_row(tmp_path, changes, cause):
    write(tmp_path, [pose()], [box(), box(**changes)])
    error = str(read(tmp_path))
    assert "annotations.feather, row 2: " in error and cause in error


def test_a_truncated_file_is_reported(tmp_path):
    write(tmp_path, [pose()], [box()])
    path = tmp_path / "annotations.feather"
    path.write_bytes(path.read_bytes()[:200])
    assert "not a readable Feather file" in str(read(tmp_path))


@pytest.mark.skipif(not SENSOR_LOGS.is_dir(), reason="Argoverse 2 is not beside this checkout")
def test_real_street_furniture_stays_put_while_the_ego_drives():
    for folder in SENSOR_LOGS.iterdir():
        log = read(folder)
        starts = log.track_starts[:-1]
        position_m = np.stack([log.fields["x_m"], log.fields["y_m"]], axis=1)
        extent_m = np.hypot(
            *(np.maximum.reduceat(position_m, starts) - np.minimum.reduceat(position_m, starts)).T
        )
        is_fixed = np.isin(log.source_categories, ["BOLLARD", "SIGN", "CONSTRUCTION_CONE"])

        assert np.median(extent_m[is_fixed]) < 0.5
        assert extent_m[log.track_ids.index("ego")] > 10

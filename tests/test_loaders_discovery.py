import subprocess
import sys
from pathlib import Path

import pytest

from strive_loaders.discovery import discover
from strive_loaders.errors import MalformedLogError, StriveError

DATA = Path(__file__).parents[2] / "shared" / "data"
TRACKS = "log_id,track_id,category,timestamp_s,x_m,y_m\na,1,car,0,0,0\n"
CAPTIONS = "log_id,caption\na,Rain\n"
METADATA = "log_id,location,category,truck_id\na,Oslo,urban,4\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_importing_the_errors_loads_no_heavy_library():
    code = "import sys, strive_loaders.errors; assert not {'numpy', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_folders_are_searched_in_order_and_other_files_are_skipped(tmp_path):
    others = {"LICENSE": "text", "map.json": "{}", "prices.csv": "item,category\n1,2\n"}
    hidden = {".cache/t.csv": TRACKS, "._t.csv": "junk"}
    write(tmp_path, {"z.csv": METADATA, "b/c/t.CSV": TRACKS, "a.csv": CAPTIONS} | others | hidden)

    found = discover([tmp_path])

    assert [(source.path.name, source.format, source.holds_logs) for source in found.sources] == [
        ("a.csv", "captions", False),
        ("t.CSV", "tracks", True),
        ("z.csv", "metadata", False),
    ]
    assert [path.name for path in found.skipped] == list(others)
    assert found.errors == []


def test_a_file_reached_twice_is_read_once_and_link_loops_end(tmp_path):
    write(tmp_path, {"logs/t.csv": TRACKS})
    (tmp_path / "logs/loop").symlink_to(tmp_path)
    (tmp_path / "logs/self").symlink_to("self")
    (tmp_path / "logs/u.csv").symlink_to("t.csv")

    found = discover([tmp_path, tmp_path / "logs", tmp_path / "logs/../logs/t.csv"])

    assert [source.path for source in found.sources] == [tmp_path / "logs/t.csv"]
    assert found.errors == []


@pytest.mark.parametrize("column", ["log_id", "track_id", "category", "timestamp_s", "y_m"])
def test_a_track_table_with_a_misspelt_column_is_an_error(tmp_path, column):
    misspelt = column[0] + "q" + column[1:]
    write(tmp_path, {"t.csv": TRACKS.replace(column, misspelt)})

    found = discover([tmp_path])

    [error] = found.errors
    assert f"Rename '{misspelt}' to {column}" in str(error)
    assert found.sources == found.skipped == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.csv", "log_id,captions\na,Rain\n", "Rename 'captions' to caption"),
        ("c.csv", "scene,caption\na,Rain\n", "no log_id column"),
        ("c.csv", "log_id,caption,start,end\na,Rain,1,2\n", "no start_s column"),
        ("t.csv", "log_id,id,type,time,x_m,y_m\na,1,car,0,0,0\n", "no track_id column"),
        ("t.parquet", "PAR1 cut short", "not a readable Parquet file"),
        ("log/annotations.feather", "", "no city_SE3_egovehicle.feather"),
    ],
)
def test_a_damaged_file_of_ours_in_a_folder_is_an_error(tmp_path, name, text, cause):
    write(tmp_path, {name: text, "good.csv": TRACKS})

    found = discover([tmp_path])

    [error] = found.errors
    assert cause in str(error)
    assert [source.path.name for source in found.sources] == ["good.csv"]


def test_a_named_path_that_gives_nothing_is_an_error(tmp_path):
    write(tmp_path, {"notes/LICENSE": "text", "book.xlsx": "PK"})

    found = discover([tmp_path / name for name in ("absent.csv", "book.xlsx", "notes")])

    missing, unknown, empty = map(str, found.errors)
    assert "no such file" in missing
    assert "not recognised" in unknown
    assert "nothing that can be loaded" in empty


def test_a_format_overrides_a_named_file_and_filters_a_folder(tmp_path):
    write(tmp_path, {"c.csv": CAPTIONS, "t.csv": TRACKS})

    [forced] = discover([tmp_path / "c.csv"], "metadata").sources
    [filtered] = discover([tmp_path], "tracks").sources

    assert [item.metadata for item in forced.read()] == [{"caption": "Rain"}]
    assert filtered.path.name == "t.csv"


def test_an_unknown_format_lists_the_valid_ones(tmp_path):
    with pytest.raises(
        StriveError, match="av2-sensor, av2-forecasting, tracks, captions, metadata"
    ):
        discover([tmp_path], "rosbag")


def test_a_file_removed_after_discovery_yields_an_error(tmp_path):
    write(tmp_path, {"t.csv": TRACKS})
    [source] = discover([tmp_path]).sources
    source.path.unlink()

    [error] = source.read()

    assert isinstance(error, MalformedLogError)


@pytest.mark.skipif(not DATA.is_dir(), reason="the real data sets are not beside this checkout")
@pytest.mark.parametrize(
    ("folder", "counts"),
    [("av2/sensor", [1, 1, 1]), ("nuscenes", [5, 5, 5]), ("bdd-x/train", [1585, 1585])],
)
def test_real_data_loads_without_errors(folder, counts):
    found = discover([DATA / folder])
    items = [list(source.read()) for source in found.sources]

    assert found.errors == []
    assert list(map(len, items)) == counts
    assert not any(isinstance(item, MalformedLogError) for each in items for item in each)

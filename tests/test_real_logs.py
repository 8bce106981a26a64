"""Ingest and search on real Argoverse 2 and nuScenes logs."""

import subprocess

import polars as pl
import pytest

import strive_sql
from strive_sql.server.home import Home
from tables import column, rows, run


@pytest.fixture(scope="module")
def client(module_database_url, shared_data):
    done = run(module_database_url, "ingest", shared_data / "av2/sensor", shared_data / "nuscenes")
    assert done.returncode == 0, done.stderr
    with strive_sql.connect(module_database_url) as client:
        assert not client.ingest(shared_data / "nuscenes/tracks.parquet", "uncaptioned").errors
        yield client


def test_every_log_loads_with_its_metadata(client, shared_data):
    places = dict(
        rows(
            client,
            "SELECT log_id, coalesce(metadata ->> 'city', metadata ->> 'location') "
            "FROM strive.logs WHERE collection = 'default'",
        )
    )

    sensor_logs = {path.name for path in (shared_data / "av2/sensor").iterdir()}
    assert {log_id for log_id in places if not log_id.startswith("scene-")} == sensor_logs
    assert len(places) == len(sensor_logs) + 5
    assert places["scene-0061"] == "singapore-onenorth"
    assert places["adcf7d18-0510-35b0-a2fa-b4cea13a6d76"] == "PIT"


def test_every_row_is_stored_with_its_class_and_the_sources_name_for_it(client, shared_data):
    given = pl.read_parquet(shared_data / "nuscenes/tracks.parquet")

    stored = rows(
        client,
        "SELECT source_category, category, count(*) FROM strive.samples "
        "WHERE collection = 'uncaptioned' GROUP BY 1, 2",
    )

    assert {name: count for name, _, count in stored} == dict(
        given["category"].value_counts().rows()
    )
    assert {name: kind for name, kind, _ in stored}["vehicle.car"] == "car"


def test_psql_can_search_as_the_reader(client, module_database_url, as_reader, strive_home):
    statement = "SELECT * FROM strive_search('bus cuts into ego lane')"

    shown = subprocess.check_output(
        [Home(strive_home).bin / "psql", "-X", as_reader(module_database_url), "-c", statement],
        text=True,
    )

    assert client.search("bus cuts into ego lane")[0].log_id in shown


@pytest.mark.parametrize(
    ("query", "scenes"),
    [("ego turns left", {"scene-0061", "scene-1094"}), ("ego turns right", {"scene-0916"})],
)
def test_the_egos_turns_are_found_from_the_tracks_alone(client, query, scenes):
    best = client.search(query, len(scenes), "uncaptioned")

    assert {result.log_id for result in best} == scenes
    assert all(r.track_id == "ego" and r.caption.startswith("[generated]") for r in best)


def test_captions_answer_what_tracks_cannot(client):
    assert client.search("night after rain")[0].log_id == "scene-1094"
    assert client.explain("night after rain", "uncaptioned").unmatched is not None


def test_loading_real_logs_again_changes_nothing(client, shared_data):
    [count] = column(client, "SELECT count(*) FROM strive.logs WHERE collection = 'default'")

    report = client.ingest([shared_data / "av2/sensor", shared_data / "nuscenes"])

    assert (report.errors, report.logs) == ([], {"unchanged": count})


def test_a_forecasting_scenarios_last_zero_velocity_is_no_stop(shared_data, database_url):
    with strive_sql.connect(database_url) as client:
        client.ingest(shared_data / "av2" / "forecasting")

        found = client.mine("ego comes to a stop")

    assert not [row for row in found if row.log_id.startswith("08a8b0c9")]


def test_a_parked_cars_box_that_swings_round_is_no_turn(shared_data, database_url):
    with strive_sql.connect(database_url) as client:
        client.ingest(shared_data / "av2" / "forecasting")

        found = {(row.log_id[:8], row.track_id) for row in client.mine("car turns")}

    assert found and found.isdisjoint({("24520ce8", "71945"), ("24520ce8", "71889")})

"""The dense branch, on enough captions for it to use its index."""

from itertools import product

import pytest

import strive_sql
from expected_ranking import cosines
from fix_db import TEMPLATE, new_database
from tables import column, write_csv


@pytest.fixture(scope="module")
def large(server_urls, tmp_path_factory):
    """2,000 captioned clips, in 20 long logs."""
    folder = tmp_path_factory.mktemp("large")
    words = (
        "wet dry icy foggy snowy sunny dark windy dusty flooded",
        "road street avenue highway alley track ramp bridge tunnel square",
        "school harbour market station airport forest river stadium church farm "
        "hospital factory beach castle park museum mall hotel quarry library",
    )
    texts = [f"{a} {road} by the {place}" for a, road, place in product(*map(str.split, words))]
    logs = [f"log-{number}" for number in range(20)]
    ego = {"track_id": "ego", "category": "ego", "speed_mps": 10}
    write_csv(
        folder / "tracks.csv",
        [{"log_id": log, "timestamp_s": t, **ego} for log in logs for t in range(0, 3001, 10)],
    )
    write_csv(
        folder / "captions.csv",
        [
            {"log_id": log, "caption": text, "start_s": start_s, "end_s": start_s + 20}
            for (start_s, log), text in zip(product(range(5, 3000, 30), logs), texts, strict=True)
        ],
    )
    with new_database(server_urls[0], TEMPLATE) as url, strive_sql.connect(url) as client:
        assert client.ingest(folder).clip_count == 2000
        yield client


def search_and_count_index_scans(client, *arguments, **filters):
    scans = "SELECT pg_stat_get_xact_numscans('strive.captions_hnsw'::regclass)"
    with client.connection.transaction():
        [before] = column(client, scans)
        return client.search(*arguments, **filters), column(client, scans)[0] - before


def test_the_vector_index_is_used_and_finds_the_nearest_captions(large):
    query = "rainy roadway in town"
    similarity = cosines(large, query)
    nearest = sorted(similarity, key=similarity.get, reverse=True)[:200]

    found, scans = search_and_count_index_scans(large, query, 200)

    assert scans == 1
    assert len(found) == 200
    assert len({result.clip_id for result in found} & set(nearest)) >= 190


@pytest.mark.parametrize("filters", [{}, {"log_ids": [f"log-{n}" for n in range(18)]}], ids=len)
def test_the_dense_branch_can_fill_a_thousand_rows(large, filters):
    found = large.search("rainy roadway in town", 1000, **filters)

    assert len(found) == 1000
    assert all(result.dense_rank and not result.text_rank for result in found)

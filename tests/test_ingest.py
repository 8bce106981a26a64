"""Loading: what is stored, what is refused, and what survives a dump."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from threading import Barrier

import pytest

import strive_sql
from fix_db import new_database
from strive_sql import demo
from strive_sql.server.home import Home
from tables import PAPER_RULE, captions, column, rows, sidestep, write_csv


@pytest.fixture
def client(database_url):
    with strive_sql.connect(database_url) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    write_csv(tmp_path / "tracks.csv", [*sidestep("a"), *sidestep("b", 3.5), *sidestep("c", 0)])
    captions(tmp_path / "captions.csv", a="Heavy rain, more rain", b="Rain in a tunnel")
    write_csv(tmp_path / "metadata.csv", [{"log_id": "a", "city": "Oslo", "vehicle": "0007"}])
    return tmp_path


def contents(client):
    """Return every row of every table."""
    tables = column(client, "SELECT tablename FROM pg_tables WHERE schemaname = 'strive'")
    return {t: sorted(column(client, f"SELECT t::text FROM strive.{t} t")) for t in tables}


def scores(client, collection=None):
    return {m.log_id: m.score for m in client.match(PAPER_RULE, collection=collection)}


def assert_statistics_equal_a_recount(client):
    clips, tokens, holding = Counter(), Counter(), Counter()
    for collection, words in rows(
        client,
        "SELECT collection, ARRAY(SELECT lexeme FROM "
        "unnest(to_tsvector('english', coalesce(caption, summary))) w, unnest(positions)) "
        "FROM strive.clips JOIN strive.logs USING (log_key)",
    ):
        clips[collection] += 1
        tokens[collection] += len(words)
        holding.update((collection, word) for word in set(words))

    totals = rows(client, "SELECT collection, clip_count, token_count FROM strive.collections")
    assert totals == [(name, clips[name], tokens[name]) for name, _, _ in totals]
    terms = rows(client, "SELECT collection, lexeme, clip_count FROM strive.terms")
    assert Counter({(collection, word): count for collection, word, count in terms}) == holding


def test_loading_the_same_content_again_changes_nothing(client, folder):
    assert client.ingest(folder).logs == {"loaded": 3}
    before = contents(client)
    reordered = [*sidestep("c", 0), *sidestep("a"), *sidestep("b", 3.5)][::-1]
    write_csv(folder / "tracks.csv", reordered).rename(folder / "renamed.csv")

    for replace in False, True:
        report = client.ingest(folder, replace=replace)

        assert report.logs + report.captions + report.metadata == {"unchanged": 6}
        assert not report.errors
        assert contents(client) == before


@pytest.mark.parametrize(
    "table",
    [
        sidestep("a", 14),
        [{"log_id": "a", "caption": "Snow"}],
        [{"log_id": "a", "city": "Bergen"}],
    ],
    ids=["tracks", "captions", "metadata"],
)
def test_other_content_under_a_key_in_use_needs_replace(client, folder, table):
    client.ingest(folder)
    before = contents(client)
    other = write_csv(folder / "other.csv", table)

    [error] = client.ingest(other).errors
    assert "other.csv" in error and "'a'" in error and "--replace" in error
    assert contents(client) == before

    report = client.ingest(other, replace=True)
    assert report.logs + report.captions + report.metadata == {"replaced": 1}
    assert contents(client) != before
    assert_statistics_equal_a_recount(client)


def test_replacing_tracks_keeps_the_captions_the_metadata_and_other_collections(client, folder):
    client.ingest(folder)
    client.ingest(folder, "second")

    client.ingest(write_csv(folder / "new.csv", sidestep("a", 14)), replace=True)

    assert scores(client, "default") == {"a": 1, "b": 0.25}
    assert scores(client, "second") == {"a": 0.5, "b": 0.25}
    [found] = client.search("rain", collection="default", metadata={"city": "Oslo"})
    assert (found.log_id, found.caption) == ("a", "Heavy rain, more rain")


def test_replace_does_not_let_two_files_of_one_run_overwrite_each_other(client, tmp_path):
    write_csv(tmp_path / "first.csv", sidestep("a"))
    write_csv(tmp_path / "second.csv", sidestep("a", 14))

    [error] = client.ingest(tmp_path, replace=True).errors

    assert "first.csv" in error and "second.csv" in error
    assert scores(client) == {"a": 0.5}


def test_tracks_captions_and_metadata_may_come_in_any_order(client, folder):
    outcomes = set()
    for order in permutations(["tracks", "captions", "metadata"]):
        collection = "-".join(order)
        reports = [client.ingest(folder / f"{name}.csv", collection) for name in order]
        found = client.search("rain", collection=collection, metadata={"vehicle": "0007"})
        outcomes.add(tuple((r.log_id, r.caption, r.dense_rank, r.text_rank) for r in found))
        assert bool(reports[0].waiting_log_ids) == (order[0] != "tracks")

    assert outcomes == {(("a", "Heavy rain, more rain", 1, 1),)}
    assert_statistics_equal_a_recount(client)


def test_several_metadata_tables_add_up(client, folder):
    client.ingest(folder)

    client.ingest(write_csv(folder / "more.csv", [{"log_id": "a", "night": "true"}]))

    assert column(client, "SELECT metadata FROM strive.logs WHERE log_id = 'a'") == [
        {"city": "Oslo", "vehicle": "0007", "night": True}
    ]


@pytest.mark.parametrize(
    ("duration_s", "bounds_s"),
    [(30, [(0, 30)]), (31, [(0, 15.5), (15.5, 31)]), (90, [(0, 30), (30, 60), (60, 90)])],
)
def test_only_a_log_of_over_30_s_is_cut_into_clips(client, tmp_path, duration_s, bounds_s):
    client.ingest(write_csv(tmp_path / "tracks.csv", sidestep("a", end_s=duration_s)))

    assert rows(client, "SELECT start_s, end_s FROM strive.clips ORDER BY clip_id") == bounds_s


@pytest.mark.parametrize("captions_first", [True, False])
def test_timed_captions_go_to_the_clips_that_they_describe(client, tmp_path, captions_first):
    timed = [
        ("Rain", None, 58),
        ("Deer", 28, 35),
        ("Tunnel", 45, 105),
        ("Horn", 0, 0),
        ("Bridge", 151, None),
        ("Parked", 900, 910),
    ]
    paths = [
        write_csv(
            tmp_path / "captions.csv",
            [{"log_id": "a", "caption": text, "start_s": a, "end_s": b} for text, a, b in timed],
        ),
        write_csv(tmp_path / "tracks.csv", sidestep("a", end_s=180)),
    ]
    for path in paths if captions_first else paths[::-1]:
        assert not client.ingest(path).errors

    assert column(client, "SELECT caption FROM strive.clips ORDER BY clip_id") == [
        *("Rain / Horn", "Rain / Deer / Tunnel", "Tunnel", "Tunnel", None, "Bridge / Parked")
    ]
    [best] = client.search("bridge", 1)
    assert (best.start_s, best.end_s) == (150, 180)


def test_deleting_logs_leaves_nothing_of_them_to_find(client, folder):
    client.ingest(folder)

    client.connection.execute("DELETE FROM strive.logs WHERE log_id IN ('b', 'c')")

    assert_statistics_equal_a_recount(client)
    assert scores(client) == {"a": 0.5}
    assert [result.log_id for result in client.search("car")] == ["a"]
    assert client.explain("tunnel").unmatched == "tunnel"


def test_a_bad_log_or_file_fails_alone(client, tmp_path):
    broken = sidestep("broken")
    broken[2]["left_m"] = "wide"
    write_csv(tmp_path / "tracks.csv", [*broken, *sidestep("good")])
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 and then nothing")

    report = client.ingest([tmp_path, tmp_path / "absent.csv"])

    assert len(report.errors) == 3 and not any("\n" in error for error in report.errors)
    for expected in "tracks.csv, row 4: left_m is 'wide'", "cut.parquet", "absent.csv":
        assert any(expected in error for error in report.errors)
    assert column(client, "SELECT log_id FROM strive.logs") == ["good"]


def test_a_run_that_loads_nothing_leaves_no_collection(client, tmp_path):
    assert client.ingest(tmp_path / "absent.csv", "new").errors
    assert column(client, "SELECT collection FROM strive.collections") == []


def test_a_collection_refuses_to_mix_two_text_encoders(client, folder):
    client.ingest(folder)
    client.connection.execute("UPDATE strive.collections SET text_model = 'older'")

    with pytest.raises(strive_sql.StriveError, match="embedded with older"):
        client.ingest(write_csv(folder / "new.csv", sidestep("d")))
    with pytest.raises(strive_sql.StriveError, match="embedded with older"):
        client.search("rain")


def test_a_log_that_fails_while_it_is_written_leaves_the_old_one_whole(client, folder):
    client.ingest(folder)
    before = contents(client)
    # The embedding is the last of a log's rows to be written.
    client.connection.execute(
        "ALTER TABLE strive.text_embeddings ADD CHECK (generated OR model::int > 0) NOT VALID"
    )

    [error] = client.ingest(write_csv(folder / "new.csv", sidestep("a", 14)), replace=True).errors

    assert "new.csv: log 'a' cannot be stored" in error
    assert contents(client) == before


def test_odd_but_valid_logs_load(client, tmp_path):
    ego = {"track_id": 1, "category": "ego"}
    table = [
        {"log_id": "one row", "timestamp_s": 0, **ego},
        *({"log_id": "speed", "timestamp_s": t, "speed_mps": 30 - 5 * t, **ego} for t in range(6)),
        *({"log_id": "pause", "timestamp_s": t, **ego} for t in (-5, -4, 7000)),
        *sidestep("it's \\ 公交 %s", category="hovercraft"),
    ]

    report = client.ingest(write_csv(tmp_path / "tracks.csv", table))

    assert (report.errors, report.logs) == ([], {"loaded": 4})
    assert report.unmapped_categories == {"hovercraft"}
    assert column(client, "SELECT count(*) FROM strive.samples") == [len(table)]
    assert [result.log_id for result in client.search("ego brakes hard")] == ["speed"]


def test_concurrent_ingests_store_each_log_once(client, database_url):
    drives = list(demo.traffic(12))
    orders = [drives, drives[::-1], drives[6:] + drives[:6]]
    together = Barrier(len(orders))

    def load(order):
        with strive_sql.connect(database_url) as own:
            together.wait()
            return own.load(demo.items(order))

    with ThreadPoolExecutor(len(orders)) as pool:
        reports = list(pool.map(load, orders))

    assert not any(report.errors for report in reports)
    assert sum((report.logs for report in reports), Counter()) == {"loaded": 12, "unchanged": 24}
    assert column(client, "SELECT count(caption) FROM strive.clips") == [
        sum(drive.caption is not None for drive in drives)
    ]
    assert_statistics_equal_a_recount(client)


def test_a_restored_dump_gives_the_same_results_and_takes_more_logs(
    client, database_url, as_reader, strive_home, folder
):
    def answers(source):
        samples = rows(source, "SELECT * FROM strive.samples WHERE log_id = 'a'")
        return source.search("bus cuts in, rain"), source.match(PAPER_RULE), samples

    client.ingest(folder)
    client.load(demo.items(demo.traffic(8)), "demo")
    programs, dump = Home(strive_home).bin, folder / "strive.dump"
    subprocess.run([programs / "pg_dump", "-Fc", "-f", dump, "-d", database_url], check=True)

    with new_database(database_url, "template0") as url:
        subprocess.run([programs / "pg_restore", "--exit-on-error", "-d", url, dump], check=True)
        with strive_sql.connect(url) as restored, strive_sql.connect(as_reader(url)) as reader:
            assert contents(restored) == contents(client)
            assert all(answers(client)) and answers(reader) == answers(client)

            more = write_csv(folder / "more.csv", sidestep("d"))
            assert restored.ingest(more).logs == {"loaded": 1}
            assert_statistics_equal_a_recount(restored)

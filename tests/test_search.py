"""strive_search and strive_explain, on the demo's traffic."""

from dataclasses import astuple, fields
from itertools import product

import psycopg
import pytest
from pytest import approx

import strive_sql
from expected_ranking import expected_ranking
from strive_sql import demo, library
from strive_sql.server import setup
from tables import captions, column, rows, sidestep, write_csv

BUS_CUT_IN = "bus cuts into ego lane"


@pytest.fixture(scope="module")
def drives():
    return {drive.log.log_id: drive for drive in demo.traffic(232)}


@pytest.fixture(scope="module")
def client(module_database_url, drives):
    """The demo's traffic, and a copy of its first drives in another collection."""
    with strive_sql.connect(module_database_url) as client:
        assert not client.load(demo.items(drives.values()), "demo").errors
        assert not client.load(demo.items(demo.traffic(20)), "copy").errors
        yield client


@pytest.fixture
def reader(client, module_database_url, as_reader):
    with psycopg.connect(as_reader(module_database_url)) as connection:
        connection.read_only = True
        yield connection


def assert_ranked_as_expected(client, query, k, **filters):
    ranks, scores = expected_ranking(client, query, k, **filters)

    found = client.search(query, k, **filters)

    assert ranks
    assert [(r.clip_id, r.rule_rank, r.dense_rank, r.text_rank) for r in found] == ranks
    assert [r.score for r in found] == approx(scores, rel=1e-12)
    assert [r.rank for r in found] == list(range(1, len(found) + 1))


@pytest.mark.parametrize("k", [20, 1000])
@pytest.mark.parametrize(
    ("query", "rule_weight"),
    [
        (BUS_CUT_IN, 0.8),
        ("vehicle changes lanes", 0.8),
        ("truck", 0.8),
        ("car brakes hard near a tunnel", 0.55),
        ("foggy motorway", 0),
    ],
)
def test_the_ranking_is_weighted_reciprocal_rank_fusion(client, query, rule_weight, k):
    assert client.explain(query).rule_weight == rule_weight
    assert_ranked_as_expected(client, query, k)


@pytest.mark.parametrize("query", ["car brakes hard near a tunnel", "foggy motorway"])
@pytest.mark.parametrize(
    "filters",
    [
        {"collection": "copy"},
        {"log_ids": [f"synthetic-0-{index:06d}" for index in range(0, 232, 3)]},
        {"metadata": {"light": "night", "road": "highway"}},
        {"collection": "demo", "metadata": {"vehicle": "fleet-02"}},
    ],
    ids="+".join,
)
def test_filters_apply_before_ranking(client, query, filters):
    assert_ranked_as_expected(client, query, 20, **filters)


def test_clips_with_equal_evidence_share_a_rank(client):
    first, second = client.search(BUS_CUT_IN, log_ids=["synthetic-0-000000"])

    assert (first.rank, second.rank) == (1, 2)
    assert (first.rule_rank, first.dense_rank) == (second.rule_rank, second.dense_rank) == (1, 1)
    assert (first.text_rank, first.score) == (second.text_rank, second.score)


def test_filters_that_nothing_passes_give_no_rows(client):
    assert client.search(BUS_CUT_IN, 0) == []
    assert client.search(BUS_CUT_IN, log_ids=[]) == []
    assert client.search(BUS_CUT_IN, metadata={"weather": "hail"}) == []


def test_every_bus_cut_in_outranks_every_decoy(client, drives):
    found = {result.log_id: result for result in client.search(BUS_CUT_IN, 1000, "demo")}
    cut_ins = [drive for drive in drives.values() if drive.scenario == "bus_cut_in"]
    decoys = [drive for drive in drives.values() if drive.scenario in demo.BUS_DECOYS]

    assert len(cut_ins) >= 5
    assert {drive.scenario for drive in decoys} == set(demo.BUS_DECOYS)
    worst = max(found[drive.log.log_id].rank for drive in cut_ins)
    assert all(found[d.log.log_id].rank > worst for d in decoys if d.log.log_id in found)
    for drive in cut_ins:
        result, event = found[drive.log.log_id], drive.events[0]
        assert (result.rule, result.category, result.track_id) == ("cut_in", "bus", event.track_id)
        assert event.start_s - 2.5 <= result.start_s < (event.start_s + event.end_s) / 2
        assert (event.start_s + event.end_s) / 2 < result.end_s <= event.end_s + 2.5


def test_a_generated_summary_never_votes_for_a_clip_that_the_rule_rejected(client):
    accepted = {match.clip_id for match in client.match(client.explain(BUS_CUT_IN).rule_sql)}
    tempting = column(
        client, "SELECT clip_id FROM strive.clips WHERE caption IS NULL AND summary ~* 'bus cuts'"
    )

    found = client.search(BUS_CUT_IN, 1000)

    assert set(tempting) - accepted
    generated = {r.clip_id for r in found if r.caption.startswith("[generated] ")}
    assert generated and generated <= accepted


@pytest.mark.parametrize(
    ("query", "unmatched"),
    [
        (BUS_CUT_IN, None),
        ("bus cuts in at night", None),
        ("bus cuts in during a sandstorm", "sandstorm"),
        ("the car ahead brakes hard", None),
        ("car brakes hard behind a tree", "behind"),
        ("bus does not honk", "not honk"),
    ],
)
def test_words_that_no_branch_can_check_are_reported(client, query, unmatched):
    reported = client.explain(query).unmatched

    assert reported is None if unmatched is None else unmatched in reported
    assert {result.unmatched for result in client.search(query)} == {reported}


def test_results_have_the_documented_scalar_columns(reader):
    described = reader.execute("SELECT * FROM strive_search('bus')").description

    assert [c.name for c in described] == [field.name for field in fields(strive_sql.SearchResult)]
    assert {c.type_display for c in described} <= {"int4", "int8", "float8", "text"}


def test_the_reader_can_search_in_a_read_only_transaction_with_bound_parameters(client, reader):
    statement = "SELECT * FROM strive_search(%s, k => %s, collection => %s)"

    found = reader.execute(statement, [BUS_CUT_IN, 7, "demo"]).fetchall()

    assert found == [astuple(result) for result in client.search(BUS_CUT_IN, 7, "demo")]
    assert reader.execute("SELECT pg_current_xact_id_if_assigned()").fetchone() == (None,)


def test_the_reader_can_explain_match_and_read_samples(reader):
    [(rule_sql,)] = reader.execute("SELECT rule_sql FROM strive_explain(%s)", [BUS_CUT_IN])

    assert reader.execute(f"SELECT * FROM strive.match({rule_sql}, 3)").rowcount == 3
    assert reader.execute("SELECT * FROM strive.samples LIMIT 3").rowcount == 3


def test_the_reader_cannot_write_even_if_it_leaves_read_only_mode(reader):
    reader.read_only = False

    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        reader.execute("DELETE FROM strive.logs")


def test_a_prepared_statement_answers_each_query_afresh(client, reader):
    reader.execute("SET plan_cache_mode = force_generic_plan")
    statement = "SELECT clip_id FROM strive_search(%s, 5, %s)"

    for query, collection in [*product([BUS_CUT_IN, "fog"], [None, "copy"])] * 2:
        found = reader.execute(statement, [query, collection], prepare=True).fetchall()
        assert found == [(result.clip_id,) for result in client.search(query, 5, collection)]


def test_a_lateral_join_runs_one_search_for_each_row(client, reader):
    queries = [BUS_CUT_IN, "ego turns left", "snow"]

    found = reader.execute(
        "SELECT q, s.clip_id FROM unnest(%s::text[]) q, LATERAL strive_search(q, 3) s", [queries]
    ).fetchall()

    assert found == [(query, r.clip_id) for query in queries for r in client.search(query, 3)]


def test_results_join_to_a_table_of_the_users(client, reader, drives):
    client.connection.execute(
        "CREATE TABLE fleet AS SELECT log_id, metadata ->> 'vehicle' AS vehicle "
        "FROM strive.logs WHERE collection = 'demo'; GRANT SELECT ON fleet TO strive_reader"
    )

    found = reader.execute(
        "SELECT s.rank, s.log_id, s.start_s, f.vehicle "
        "FROM strive_search('bus cuts into ego lane') s JOIN fleet f USING (log_id) ORDER BY 1"
    ).fetchall()

    assert found == [
        (r.rank, r.log_id, r.start_s, drives[r.log_id].log.metadata["vehicle"])
        for r in client.search(BUS_CUT_IN)
    ]


def test_a_search_does_not_depend_on_the_search_path(client, reader):
    reader.execute("SET search_path = ''")

    found = reader.execute("SELECT * FROM public.strive_search(%s)", [BUS_CUT_IN]).fetchall()

    assert found == [astuple(result) for result in client.search(BUS_CUT_IN)]


@pytest.mark.parametrize("query", [None, "", " \t\n", "the", "?!", "''", "\\"])
def test_a_query_with_no_words_finds_nothing(client, query):
    assert client.search(query) == []
    assert client.explain(query).rule_sql is None


@pytest.mark.parametrize(
    "noise",
    [
        "'); DROP TABLE strive.logs; --",
        '"o\'brien" $$ %s %L {}',
        "C:\\logs\\ a\\'b \\",
        "a & !b | (c <-> d):* e:AB",
        "example.org/it's?a='b'&c=\\d",
        "公交车 حافلة İß 🚌 e\u0301 \u202e\u200b\ufeff",
        "\x01\x1b[31m\x7f\x85\u2028",
        "x" * 900,
    ],
    ids=["sql", "quotes", "backslashes", "tsquery", "url", "unicode", "controls", "long"],
)
def test_any_characters_in_a_query_are_only_text(client, noise):
    client.search(noise)

    assert "fog" in client.search(f"fog {noise}", 1000, log_ids=foggy(client))[0].caption.lower()


def foggy(client):
    return column(client, "SELECT log_id FROM strive.captions WHERE caption ~* '\\mfog\\M'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"collection": "dmeo"}, "Use one of: copy, demo"),
        ({"k": -1}, "Give 0 or more"),
        ({"k": 10**6}, "use strive.match"),
        ({"query": "bus " * 1000}, "1,000"),
        ({"query": "bus\0"}, "NUL"),
        ({"query": "bus\udcff"}, "not valid Unicode"),
    ],
)
def test_a_bad_argument_is_explained(client, arguments, message):
    with pytest.raises(strive_sql.StriveError, match=message):
        client.search(**{"query": "bus"} | arguments)


def test_an_empty_database_finds_nothing(database_url):
    with strive_sql.connect(database_url) as empty:
        assert empty.search("bus cuts in at night") == []
        assert empty.match(empty.explain(BUS_CUT_IN).rule_sql) == []


@pytest.mark.parametrize(
    "query",
    [
        BUS_CUT_IN,
        "ego turns",
        "tailgating",
        "car or truck stops",
        "vehicle changes lanes at night",
        "car near a pedestrian",
    ],
)
def test_the_explained_rule_gives_what_the_search_reports(client, query):
    matches = client.match(client.explain(query).rule_sql)
    found = {r.clip_id: r for r in client.search(query, 1000) if r.rule_rank}

    assert matches and found.keys() == {match.clip_id for match in matches}
    for match in matches:
        result = found[match.clip_id]
        assert result.track_id == match.track_id
        assert (result.rule_score, result.start_s, result.end_s) == approx(
            (match.score, match.start_s, match.end_s), abs=1e-5
        )


def test_metadata_that_some_logs_lack_rules_out_only_logs_known_to_differ(database_url, tmp_path):
    logs = ["wet", "shouted", "dry", "blank"]
    write_csv(tmp_path / "tracks.csv", [row for log_id in logs for row in sidestep(log_id)])
    sky = zip(logs, ["rain", "RAIN", "clear"], strict=False)
    write_csv(tmp_path / "sky.csv", [{"log_id": log_id, "weather": text} for log_id, text in sky])
    with strive_sql.connect(database_url) as client:
        client.ingest(tmp_path)
        plan = client.explain("car in the rain")

        found = {result.log_id for result in client.search("car in the rain") if result.rule}

        assert found == {m.log_id for m in client.match(plan.rule_sql)} == {*logs} - {"dry"}
    assert (plan.source, plan.leftover) == ("library", "rain")


def test_a_summary_does_not_outvote_the_caption_that_has_the_other_words(database_url, tmp_path):
    write_csv(tmp_path / "tracks.csv", [*sidestep("near", forward_m=9), *sidestep("dark")])
    captions(tmp_path / "captions.csv", dark="Night, after rain, many peds")
    with strive_sql.connect(database_url) as client:
        client.ingest(tmp_path)

        first, second = client.search("car at night")

    assert (first.log_id, second.dense_rank, second.text_rank) == ("dark", None, None)
    assert second.caption.startswith("[generated] ") and second.caption.endswith("There is a car.")


def test_each_library_rule_runs_as_sql_and_gives_its_stored_scores(client):
    events = dict(rows(client, "SELECT event, rule_sql FROM strive.events"))

    assert events.keys() == library.events().keys()
    for event, rule_sql in events.items():
        stored = rows(
            client,
            "SELECT clip_id, least(max(strength), 1) FROM strive.event_scores "
            "WHERE event = %s GROUP BY clip_id",
            event,
        )
        scores = {match.clip_id: match.score for match in client.match(rule_sql)}
        assert scores == approx(dict(stored), abs=1e-6), event


def test_init_scores_an_edited_library_rule_again(database_url, monkeypatch):
    statement = "SELECT * FROM strive.event_scores ORDER BY clip_id, event, category"
    edited = library.events() | {"hard_braking": library.events()["accelerating"]}
    with strive_sql.connect(database_url) as client:
        scenarios = ["ego_hard_braking", "ego_accelerating"]
        client.load(drive.log for drive in demo.traffic(2, scenarios=scenarios))
        original = rows(client, statement)
        assert [r.log_id for r in client.search("ego brakes hard")] == ["synthetic-0-000000"]

        with monkeypatch.context() as patch:
            patch.setattr(library, "events", lambda: edited)
            setup.init(database_url)
        assert [r.log_id for r in client.search("ego brakes hard")] == ["synthetic-0-000001"]

        setup.init(database_url)
        assert rows(client, statement) == original

"""strive.match and strive.samples, on tables small enough to score by hand."""

import random

import psycopg
import pytest
from pytest import approx

import strive_sql
from tables import PAPER_RULE, column, rows, sidestep, write_csv

FIRST_NS = 1_700_000_000_123_456_789
SECOND_NS = FIRST_NS + 1_000_000_001
THIRD_NS = FIRST_NS + 2_000_000_003
GIVEN = [
    # track_id, category, timestamp_ns, x_m, y_m, speed_mps, certainty, colour
    ("0007", "vehicle.car", FIRST_NS, 500_020.123456789, 4_000_003.5, 9.1, 0.93, "rød"),
    ("0007", "vehicle.car", SECOND_NS, 500_030.1, 4_000_003.5, 30.7, None, None),
    ("0007", "vehicle.car", THIRD_NS, None, None, 9.3, 1e-9, 'a "b", \\c'),
    ("7", "REGULAR_VEHICLE", SECOND_NS, 500_020.0, 3_999_998.0, None, None, None),
    ("ego", "ego", FIRST_NS, 500_000.0, 4_000_000.0, 10.0, None, None),
    ("ego", "ego", SECOND_NS, 500_010.0, 4_000_000.0, 10.0, None, None),
    ("ego", "ego", THIRD_NS, 500_020.0, 4_000_000.0, 10.0, None, None),
]


@pytest.fixture(scope="module")
def client(module_database_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    names = "track_id", "category", "timestamp_ns", "x_m", "y_m", "speed_mps", "certainty", "colour"
    irregular = [r for i, r in enumerate(sidestep("irregular")) if i % 3 != 1]
    random.Random(0).shuffle(irregular)
    tables = {
        "paper": [
            *sidestep("half"),
            *sidestep("quarter", 3.5, category="truck"),
            *sidestep("capped", 21),
            *sidestep("far", forward_m=60),
            *sidestep("bus", category="bus"),
            *sidestep("still", 0),
        ],
        "own": [
            *sidestep("half", 1.4, certainty=0.9, colour="red"),
            *sidestep("unsure", certainty=0.2, colour="blue"),
            *sidestep("blank", certainty=None, colour=None),
        ],
        "awkward": [
            *irregular,
            *(r for r in sidestep("gap") if not 3 < r["timestamp_s"] < 6),
            *sidestep("long", start_s=28.5, end_s=60),
        ],
        "given": [dict(zip(names, row, strict=True)) for row in reversed(GIVEN)],
    }
    with strive_sql.connect(module_database_url) as client:
        for name, table in tables.items():
            assert not client.ingest(write_csv(folder / f"{name}.csv", table), name).errors
        yield client


def scores(client, rule_sql, collection, **arguments):
    return [(m.log_id, m.score) for m in client.match(rule_sql, collection=collection, **arguments)]


def test_a_7_m_change_at_scale_14_scores_a_half_and_a_failed_gate_nothing(client):
    assert scores(client, PAPER_RULE, "paper") == [("capped", 1), ("half", 0.5), ("quarter", 0.25)]


def test_a_match_names_its_track_and_seconds(client):
    [match] = client.match(PAPER_RULE, collection="paper", log_ids=["half"])

    assert (match.collection, match.track_id, match.start_s, match.end_s) == ("paper", "0007", 3, 6)
    assert rows(
        client,
        "SELECT log_id FROM strive.clips JOIN strive.logs USING (log_key) WHERE clip_id = %s",
        match.clip_id,
    ) == [("half",)]


@pytest.mark.parametrize("k", [0, 1, 2, 1000])
def test_k_keeps_the_best_clips(client, k):
    assert client.match(PAPER_RULE, k) == client.match(PAPER_RULE)[:k]


def test_filters_apply_before_k(client):
    assert scores(client, PAPER_RULE, "paper", k=1, log_ids=["quarter", "far"]) == [
        ("quarter", 0.25)
    ]
    assert client.match(PAPER_RULE, log_ids=[]) == []


def test_one_log_id_can_be_in_two_collections(client):
    found = client.match(PAPER_RULE, log_ids=["half"])

    assert [(m.collection, m.score) for m in found] == [("paper", 0.5), ("own", approx(0.1))]


def test_rows_may_come_in_any_order_and_at_any_rate(client):
    assert scores(client, PAPER_RULE, "awkward", log_ids=["irregular"]) == [("irregular", 0.5)]


def test_a_window_never_spans_a_gap(client):
    assert scores(client, PAPER_RULE, "awkward", log_ids=["gap"]) == []


def test_an_event_across_two_clips_is_reported_whole_and_once(client):
    found = client.match(PAPER_RULE, log_ids=["long"])

    assert [(m.score, m.start_s, m.end_s) for m in found] == [(0.5, 28.5, 31.5)]


@pytest.mark.parametrize(
    ("rule_sql", "log_id"),
    [
        ("strive.gate('certainty', '>', 0.5)", "half"),
        ("strive.gate('certainty', '<', 0.5)", "unsure"),
        ("strive.attribute('colour', 'blue')", "unsure"),
        ("strive.none_of(strive.attribute('colour', 'blue'))", "half"),
    ],
)
def test_rules_can_use_the_users_columns_and_a_blank_is_unknown(client, rule_sql, log_id):
    assert scores(client, rule_sql, "own") == [(log_id, 1)]


@pytest.mark.parametrize(
    ("rule_sql", "message"),
    [
        ("strive.gate('sped', '>', 1)", "unknown field 'sped'.*speed_mps.*certainty"),
        ("strive.objects('lorry')", "unknown class 'lorry'.*truck.*vehicle"),
        ("strive.attribute('color', 'red')", "unknown attribute 'color'.*colour"),
        ("strive.event('cutin')", "unknown event 'cutin'.*cut_in"),
        ("strive.gate('speed_mps', '~', 1)", "unknown comparison '~'.*<="),
        ("strive.rule(aggregate => 'all')", "unknown aggregate 'all'.*any, consensus"),
        ("strive.change('left_m', seconds => 4, scale => 1)", "valid call.*window_s"),
        ("""'{"op": "gate", "limit": 1}'""", "unknown parameter of gate 'limit'.*field"),
        ("""'{"op": "jump"}'""", "unknown operator 'jump'.*change"),
        ("strive.change('left_m', 4, scale => 0)", "scale: expected a number"),
        ("strive.change('left_m', 'NaN', 1)", "window_s: expected a number"),
        ("NULL", "expected an operator"),
    ],
)
def test_a_faulty_rule_is_refused_with_the_valid_choices(client, rule_sql, message):
    with pytest.raises(strive_sql.DatabaseError, match=message):
        client.match(rule_sql)


def test_a_field_of_another_collection_is_unknown(client):
    with pytest.raises(strive_sql.DatabaseError, match="unknown field 'certainty'"):
        client.match("strive.gate('certainty', '>', 0)", collection="paper")


def test_an_unknown_collection_is_refused_with_the_valid_ones(client):
    with pytest.raises(strive_sql.DatabaseError, match="awkward, given, own, paper"):
        client.match(PAPER_RULE, collection="papr")


def test_a_statement_timeout_stops_a_match_midway_and_the_connection_lives_on(
    client, module_database_url
):
    expected = client.match(PAPER_RULE)

    with psycopg.connect(module_database_url) as other:
        other.execute("LOCK strive.signals")  # Holds the match up inside the engine.
        with pytest.raises(psycopg.errors.QueryCanceled), client.connection.transaction():
            client.connection.execute("SET LOCAL statement_timeout = 200")
            client.connection.execute(f"SELECT * FROM strive.match({PAPER_RULE})")

    assert client.match(PAPER_RULE) == expected


def test_samples_hold_exactly_what_was_given(client):
    stored = rows(
        client,
        "SELECT track_id, source_category, timestamp_ns, x_m, y_m, speed_mps, "
        "fields -> 'certainty', attributes ->> 'colour' FROM strive.samples "
        "WHERE collection = 'given' AND log_id = 'given' ORDER BY track_id COLLATE \"C\", 3",
    )

    assert stored == GIVEN


def test_samples_map_categories_and_derive_positions_from_the_ego(client):
    derived = rows(
        client,
        "SELECT track_id, category, forward_m, left_m FROM strive.samples "
        "WHERE collection = 'given' AND timestamp_ns = %s ORDER BY track_id COLLATE \"C\"",
        SECOND_NS,
    )

    assert derived == [
        ("0007", "car", approx(20.1, abs=0.01), approx(3.5, abs=0.01)),
        ("7", "car", approx(10, abs=0.01), approx(-2, abs=0.01)),
        ("ego", "ego", 0, 0),
    ]


def test_without_an_ego_the_lateral_offset_is_left_m(client):
    differences = column(
        client, "SELECT lateral_m - left_m FROM strive.samples WHERE collection = 'paper'"
    )

    assert differences == approx([0] * 6 * 41, abs=1e-5)

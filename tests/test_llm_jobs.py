"""What calibration asks of the LLM, and the statistics that it is shown."""

import json
import time
from types import SimpleNamespace

import numpy as np
import polars as pl
import psycopg
import pytest
from psycopg.rows import dict_row
from pytest import approx

import strive_sql
from fix_llm import Http, completion, facts
from strive_sql import demo, library
from strive_sql.llm import endpoint, language, memo, settings
from strive_sql.llm.client import Llm
from strive_sql.llm.errors import BadAnswerError, UnavailableError
from strive_udf.language import OPERATORS
from strive_udf.rules import Vocabulary
from tables import column, sidestep, write_csv

BRAKING = {"op": "level", "field": "accel_mps2", "zero": 0, "one": -4}
REQUEST = {
    "event": "hard_braking",
    "description": "Brakes hard.",
    "field_statistics": [{"field": "accel_mps2", "p01": -2.5}],
    "ap": 0.25,
    "best_rule": BRAKING,
    "score_distribution": {"zero_share": 0.9},
    "round": 12,
    "history": [{"round": number} for number in range(12)],
}
EVENTS = {"stops": "Comes to a stop.", "turns": "Turns."}


@pytest.fixture(scope="module")
def client(module_database_url, tmp_path_factory):
    ramp = [row | {"grip": at} for at, row in enumerate(sidestep("ramp"))]
    tracks = write_csv(tmp_path_factory.mktemp("logs") / "tracks.csv", ramp)
    with strive_sql.connect(module_database_url) as client:
        assert not client.load(demo.items(demo.traffic(3)), "demo").errors
        assert not client.ingest([tracks], "ramp").errors
        client.connection.execute("""
            CREATE FUNCTION ask(verb text, request text) RETURNS jsonb LANGUAGE plpython3u AS
            'from strive_udf import worker_client; return worker_client.ask(verb, request)'
        """)
        yield client


def propose(client):
    return column(client, "SELECT ask('propose', %s)", json.dumps(REQUEST))[0]


def statistics(url, collection):
    with psycopg.connect(url, row_factory=dict_row) as connection:
        found = connection.execute("SELECT * FROM strive.field_statistics(%s)", [collection])
        return {row.pop("field"): row for row in found}


def test_a_proposal_is_checked_and_repaired(llm, client):
    llm.script({"rule": BRAKING | {"one": 0}}, {"rule": BRAKING | {"one": -2}})

    assert propose(client) == BRAKING | {"one": -2}
    assert facts(llm.requests[0]) == REQUEST | {"history": REQUEST["history"][4:]}
    assert "zero and one must differ" in llm.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "sqlstate"),
    [(Http(404), "08001"), ({"rule": None}, "22000"), (completion(None, refusal="No."), "22000")],
)
def test_an_outage_and_a_bad_proposal_are_told_apart(llm, client, reply, sqlstate):
    llm.script(reply)

    with pytest.raises(psycopg.Error) as raised:
        propose(client)

    assert raised.value.sqlstate == sqlstate


def test_proposing_without_an_llm_says_how_to_set_one(client):
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="strive-sql llm set"):
        propose(client)


def test_captions_keep_their_labels_across_calls_and_in_any_order(llm):
    def label(request):
        numbered = reversed(facts(request)["captions"].items())
        return {"labels": [{"caption": int(n), "events": text.split()} for n, text in numbered]}

    captions = ["stops", "", "turns stops"] * 15
    llm.script(label)

    labels = Llm(settings.load()).label_captions(captions, EVENTS)

    assert labels == [set(caption.split()) for caption in captions]
    assert len(llm.requests) == 3


@pytest.mark.parametrize(
    "labels",
    [
        [{"caption": 1, "events": []}],
        [{"caption": 1, "events": []}, {"caption": 1, "events": []}],
        [{"caption": 1, "events": ["flies"]}, {"caption": 2, "events": []}],
        "none",
    ],
)
def test_missing_or_invented_labels_are_not_taken(llm, labels):
    llm.script({"labels": labels})

    with pytest.raises(BadAnswerError, match="still invalid"):
        Llm(settings.load()).label_captions(["stops", "turns"], EVENTS)


def test_a_failure_is_forgotten_and_an_answer_is_not(monkeypatch):
    answers = memo.Memo()
    with pytest.raises(ZeroDivisionError):
        answers.get("failed", lambda: 1 / 0)
    answers.get("answered", lambda: "first")

    later_s = time.monotonic() + 11
    monkeypatch.setattr(memo, "time", SimpleNamespace(monotonic=lambda: later_s))

    assert answers.get("failed", lambda: "second") == "second"
    assert answers.get("answered", lambda: "second") == "first"


def test_calls_resume_after_a_pause(llm, monkeypatch):
    model = Llm(settings.load())
    llm.script(*[Http(404)] * 3, {"labels": [{"caption": 1, "events": ["stops"]}]})
    for _ in range(4):
        with pytest.raises(UnavailableError):
            model.label_captions(["It halts."], EVENTS)

    monkeypatch.setattr(endpoint, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 31))
    monkeypatch.setattr("strive_sql.llm.client.time", endpoint.time)

    assert model.label_captions(["It halts."], EVENTS) == [{"stops"}]


def test_the_llm_has_the_whole_language():
    vocabulary = Vocabulary(["grip"], ["colour"], dict.fromkeys(library.events()))

    definitions = language.definitions(vocabulary)

    offered = {s["properties"]["op"]["enum"][0]: s for s in definitions["signal"]["anyOf"]}
    for name, operator in OPERATORS.items():
        assert [*offered[name]["properties"]] == ["op", *(p.name for p in operator.parameters)]
        assert f"\n{name}(" in language.guide()
    assert offered["gate"]["required"] == ["op", "field", "comparison", "value"]
    assert offered["attribute"]["properties"]["name"]["enum"] == ["colour"]
    assert {"grip", "abs(grip)", "pet_s"} <= {*definitions["field"]["enum"]}


@pytest.mark.parametrize("collection", ["demo", None])
@pytest.mark.parametrize("field", ["speed_mps", "lateral_m", "length_m"])
def test_statistics_of_a_small_collection_are_those_of_its_samples(
    client, module_database_url, as_reader, collection, field
):
    statement = f"SELECT {field} FROM strive.samples WHERE collection = coalesce(%s, collection)"
    values = column(client, statement, collection)
    known = np.array([value for value in values if value is not None])
    expected = {f"p{p:02}": np.percentile(known, p) for p in (1, 5, 25, 50, 75, 95, 99)}
    expected |= {"known_share": len(known) / len(values), "mean": known.mean(), "std": known.std()}

    found = statistics(as_reader(module_database_url), collection)

    assert found[field] == approx(expected, rel=1e-3, abs=1e-6)


def test_statistics_have_a_collections_own_fields_and_no_unknown_ones(client, module_database_url):
    found = statistics(module_database_url, "ramp")

    assert (found["grip"]["p50"], found["grip"]["p95"]) == (20, 38)
    assert "lane" not in found
    assert "grip" not in statistics(module_database_url, "demo")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="no collection 'other'"):
        statistics(module_database_url, "other")


def test_statistics_read_no_more_logs_than_their_budget_holds(database_url, tmp_path):
    log, tick = np.divmod(np.arange(402_000), 201_000)
    columns = {"log_id": log, "timestamp_s": tick / 1000, "speed_mps": 10.0 + log}
    ego = pl.DataFrame(columns).with_columns(track_id=pl.lit("ego"), category=pl.lit("ego"))
    ego.write_parquet(tmp_path / "tracks.parquet")
    with strive_sql.connect(database_url) as client:
        assert not client.ingest([tmp_path], "long").errors

    speed = statistics(database_url, "long")["speed_mps"]

    assert speed["p01"] == speed["p99"] in (10, 11)


def test_an_empty_database_has_no_statistics(database_url):
    assert statistics(database_url, None) == {}

"""Users' own events, and each collection's versions of an event."""

import json
import threading

import psycopg
import pytest
from pytest import approx

import strive_sql
from strive_sql import library
from strive_udf import rules
from tables import PAPER_RULE, column, rows, run, sidestep, write_csv

SIDESTEP = "a vehicle ahead dodges sideways"
FILE = """
sidestep:
  description: a vehicle ahead dodges sideways
  rule:
    rule:
      subject: {objects: [car, truck]}
      gates: [distance_m < 40]
      scores:
        - change: {field: lateral_m, window_s: 4, scale: 14}
truck_sidestep:
  description: a lorry jinks
  rule: {op: event, name: sidestep, subject: {op: objects, classes: [truck]}}
"""


@pytest.fixture
def client(database_url, tmp_path):
    tracks = [*sidestep("half"), *sidestep("quarter", 3.5, category="truck"), *sidestep("still", 0)]
    path = write_csv(tmp_path / "tracks.csv", tracks)
    with strive_sql.connect(database_url) as client:
        for collection in "a", "b":
            assert not client.ingest(path, collection).errors
        yield client


def stored(client, event, collection="a"):
    statement = (
        "SELECT log_id, strength FROM strive.event_scores JOIN strive.logs USING (log_key) "
        "WHERE event = %s AND collection = %s"
    )
    return approx(dict(rows(client, statement, event, collection)))


def found(client, query, collection="a"):
    results = client.search(query, collection=collection)
    return approx({r.log_id: r.rule_score for r in results if r.rule})


def test_a_saved_event_is_found_by_name_and_by_paraphrase(client):
    client.save_event("sidestep", SIDESTEP, PAPER_RULE)

    for query in "sidestep", SIDESTEP, "vehicle in front dodging to the side":
        assert found(client, query) == {"half": 0.5, "quarter": 0.25}, query
    assert found(client, "truck sidestep") == {"quarter": 0.25}
    assert {o.log_id for o in client.mine("sidestep", "a")} == {"half", "quarter"}


def test_a_saved_event_is_scored_on_stored_logs_and_at_ingest(client, tmp_path):
    client.save_event("sidestep", SIDESTEP, PAPER_RULE)
    client.ingest(write_csv(tmp_path / "later.csv", sidestep("later", 14)), "a")

    assert stored(client, "sidestep") == {"half": 0.5, "quarter": 0.25, "later": 1}


def test_an_event_on_metadata_follows_tables_that_come_later(client, tmp_path):
    rule = f"strive.all_of({PAPER_RULE}, strive.metadata('weather', 'rain'))"
    client.save_event("wet_sidestep", SIDESTEP, rule)
    assert stored(client, "wet_sidestep") == {}

    client.ingest(write_csv(tmp_path / "sky.csv", [{"log_id": "half", "weather": "rain"}]), "a")

    assert stored(client, "wet_sidestep") == {"half": 0.5}


def test_replacing_an_event_scores_those_that_use_it_again(client):
    client.save_event("sidestep", SIDESTEP, PAPER_RULE)
    client.save_event("jink", "a lorry jinks", "strive.event('sidestep', strive.objects('truck'))")

    client.save_event("sidestep", SIDESTEP, PAPER_RULE.replace("14", "7"))

    assert stored(client, "jink") == {"quarter": 0.5}
    with pytest.raises(strive_sql.StriveError, match=r"another event uses it\. jink"):
        client.drop_event("sidestep")
    with pytest.raises(strive_sql.StriveError, match="no event uses itself"):
        client.save_event("sidestep", SIDESTEP, "strive.event('jink')")
    assert stored(client, "sidestep") == {"half": 1, "quarter": 0.5}


def test_a_dropped_event_leaves_no_scores_and_no_cached_plan(client):
    client.save_event("zigzap", SIDESTEP, PAPER_RULE)
    assert client.explain("zigzap").rule_sql

    client.drop_event("zigzap")

    assert client.explain("zigzap").rule_sql is None
    assert stored(client, "zigzap") == {}


def test_an_event_saved_during_an_ingest_is_scored_on_every_log(client, database_url, tmp_path):
    path = write_csv(tmp_path / "many.csv", [r for n in range(12) for r in sidestep(f"log-{n}")])
    with strive_sql.connect(database_url) as other:
        saving = threading.Thread(target=other.save_event, args=("sidestep", SIDESTEP, PAPER_RULE))

        def save_after_three_logs(report):
            if report.logs.total() == 3:
                saving.start()

        client.ingest(path, "c", on_progress=save_after_three_logs)
        saving.join()

    assert stored(client, "sidestep", "c") == {f"log-{n}": 0.5 for n in range(12)}


def test_each_collection_uses_its_own_version_until_it_goes_back(client, tmp_path):
    client.save_event("sidestep", SIDESTEP, PAPER_RULE)
    adopt = f"SELECT strive.adopt_rule('b', 'sidestep', {PAPER_RULE.replace('14', '28')})"

    assert column(client, adopt) == [1]

    client.ingest(write_csv(tmp_path / "later.csv", sidestep("later", 14)), "b")
    assert found(client, "sidestep", "b") == {"half": 0.25, "quarter": 0.125, "later": 0.5}
    matches = client.match("strive.event('sidestep')", log_ids=["half"])
    assert {m.collection: m.score for m in matches} == approx({"a": 0.5, "b": 0.25})
    assert [e.event for e in client.events("b") if e.version] == ["sidestep"]

    client.connection.execute("SELECT strive.use_version('b', 'sidestep', 0)")
    assert found(client, "sidestep", "b") == {"half": 0.5, "quarter": 0.25, "later": 1}


def test_a_summary_leaves_out_what_a_calibrated_sum_only_finds_doubtful(client):
    rule = f"strive.rescaled({PAPER_RULE}, zero => 0, one => 0.8)"
    client.connection.execute(f"SELECT strive.adopt_rule('a', 'slowing', {rule})")

    results = client.search("vehicle slows down", collection="a")

    assert {r.log_id: "slows" in r.caption for r in results} == {"half": True, "quarter": False}


def test_bad_events_are_refused_with_the_cause(client, database_url, as_reader):
    for arguments, message in [
        (("Side Step", SIDESTEP, PAPER_RULE), "lower-case letters"),
        (("sidestep", " ", PAPER_RULE), "description"),
        (("cut_in", SIDESTEP, PAPER_RULE), "built-in"),
        (("sidestep", SIDESTEP, "NULL"), "expected an operator"),
        (("sidestep", SIDESTEP, "strive.gate('sped', '>', 1)"), r"rule\.field.*speed_mps"),
    ]:
        with pytest.raises(strive_sql.StriveError, match=message):
            client.save_event(*arguments)
    with pytest.raises(strive_sql.StriveError, match="cannot be dropped"):
        client.drop_event("cut_in")
    with strive_sql.connect(as_reader(database_url)) as reader:
        reader.connection.execute("SET default_transaction_read_only = off")
        with pytest.raises(strive_sql.StriveError) as refusal:
            reader.save_event("sidestep", SIDESTEP, PAPER_RULE)
    assert isinstance(refusal.value.__cause__, psycopg.errors.InsufficientPrivilege)
    assert all(event.is_builtin for event in client.events())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_events_loads_as_an_editor_saves_it(client, tmp_path, encoding):
    path = tmp_path / "events.yaml"
    path.write_text(FILE, encoding, newline="\r\n")

    assert client.load_events(path) == ["sidestep", "truck_sidestep"]
    assert stored(client, "truck_sidestep") == {"quarter": 0.25}


def test_a_file_with_a_fault_saves_nothing(client, tmp_path):
    path = tmp_path / "events.yaml"
    bomb = "a: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    for text, message in [
        (FILE.replace("[truck]", "[lorry]"), r"truck_sidestep: rule\.subject\.classes\[1\]"),
        (FILE.replace("< 40", "under 40"), r"sidestep: rule\.gates\[1\]: expected an operator"),
        (FILE.replace("change:", "chnage:"), "unknown operator 'chnage'"),
        (FILE.replace("truck_sidestep", "sidestep"), "sidestep repeats.* line 10"),
        (FILE.replace("description", "about"), "needs a description"),
        (FILE.replace("  rule: {op", "\trule: {op"), "line 12"),
        ("", "names no events"),
        (bomb, "too large"),
        ("a: &a [*a]", "too large"),
        ("[" * 5000, "too large"),
    ]:
        path.write_text(text)
        with pytest.raises(strive_sql.StriveError, match=message):
            client.load_events(path)
    assert all(event.is_builtin for event in client.events())


def test_the_command_saves_lists_mines_and_drops_an_event(client, database_url):
    assert run(database_url, "event", "save", "zigzap", SIDESTEP, "--rule", PAPER_RULE).stderr
    listed = json.loads(run(database_url, "event", "list", "--json").stdout)
    [saved] = [event for event in listed if not event["is_builtin"]]
    assert (saved["event"], saved["description"]) == ("zigzap", SIDESTEP)

    by_name = run(database_url, "mine", "zigzap", "--collection", "a").stdout
    by_rule = run(database_url, "mine", "--rule", saved["rule_sql"], "--collection", "a").stdout
    assert by_name == by_rule
    assert by_name.splitlines()[2].split()[:4] == ["a", "half", "0007", "referred"]

    assert run(database_url, "event", "drop", "zigzap").returncode == 0
    assert "zigzap" not in run(database_url, "event", "list").stdout


def test_the_built_in_rules_pass_the_checks_that_a_users_rule_does():
    events = library.events()
    vocabulary = rules.Vocabulary(events={name: event.rule for name, event in events.items()})

    for event in events.values():
        for rule in filter(None, (event.rule, event.mining_rule)):
            assert rules.parse(rule, vocabulary).depth

"""strive_calibrate and its commands, on a synthetic fleet with the wrong scale of speed."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from pytest import approx

import fleet
import strive_sql
from fix_db import TEMPLATE, new_database
from fix_llm import Http, facts
from strive_sql import StriveError, label_table
from tables import COMMAND, column, rows, run, write_csv

COUNT = 15
EVENTS = ["accelerating", "slowing"]
QUICK = {"collection": "a", "apply_to": "b", "events": EVENTS, "budget": 40}
QUICK_OPTIONS = [
    *("--collection", "a", "--apply-to", "b", "--budget", "40"),
    *("--event", "accelerating", "--event", "slowing"),
]
SCORES = "SELECT * FROM strive.event_scores ORDER BY clip_id, event, category"
# A new version refers to its event's row, so this stops a run once accelerating is committed.
BEFORE_SLOWING = "SELECT FROM strive.events WHERE event = 'slowing' FOR UPDATE"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fleet")


@pytest.fixture(scope="module")
def template(server_urls, folder):
    """Collection a has captions and a pedal. Collection b has other logs, and neither."""
    with new_database(server_urls[0], TEMPLATE) as url:
        with strive_sql.connect(url) as client:
            tracks = fleet.write_tracks(folder / "a.csv", COUNT, 0, pedal=True)
            captions = fleet.write_captions(folder / "captions.csv", COUNT)
            assert not client.ingest([tracks, captions], "a").errors
            assert not client.ingest(fleet.write_tracks(folder / "b.csv", COUNT, 1), "b").errors
        yield urlsplit(url).path[1:]


@pytest.fixture
def url(server_urls, template):
    with new_database(server_urls[0], template) as url:
        yield url


@pytest.fixture
def client(url):
    with strive_sql.connect(url) as client:
        yield client


@pytest.fixture(scope="module")
def calibrated_url(server_urls, template):
    with new_database(server_urls[0], template) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("CALL strive_calibrate(collection => 'a', apply_to => 'b')")
        yield url


@pytest.fixture(scope="module")
def calibrated(calibrated_url):
    """After the whole library's calibration with the defaults. Tests leave it as it is."""
    with strive_sql.connect(calibrated_url) as client:
        yield client


def versions(client, collection="b"):
    statement = "SELECT event, version FROM strive.library WHERE collection = %s AND version > 0"
    return dict(rows(client, statement, collection))


def kinds_found(client, query, collection="b"):
    found = client.search(query, 10, collection)
    return [fleet.kind_of(result.log_id) for result in found if result.rule_rank]


def wait_until(condition):
    deadline_s = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


def waiting_backend(client):
    """Return the pid of the backend that waits for a lock in this database, once one does."""
    statement = (
        "SELECT pid FROM pg_stat_activity "
        "WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    wait_until(lambda: column(client, statement))
    return column(client, statement)[0]


@contextmanager
def held_up(url, client, lock, **changes):
    """Yield a calibration's client, future and pid, while it waits for a lock."""
    with strive_sql.connect(url) as runner, ThreadPoolExecutor() as pool:
        blocker = psycopg.connect(url)
        try:
            blocker.execute(lock)
            future = pool.submit(runner.calibrate, **QUICK | changes)
            yield runner, future, waiting_backend(client), blocker
        finally:
            blocker.close()


def test_a_calibration_on_one_collection_finds_the_events_of_another(client, calibrated):
    for query, event in ("ego accelerates", "accelerating"), ("ego slows down", "slowing"):
        assert event not in kinds_found(client, query)[3:]
        assert kinds_found(calibrated, query) == [event] * 10
    assert versions(calibrated) == {"accelerating": 1, "slowing": 1}
    assert versions(calibrated, "a") == {}


def test_mining_still_tells_an_event_from_its_absence(calibrated):
    mined = [fleet.kind_of(o.log_id) for o in calibrated.mine("ego accelerates", "b")]

    assert mined.count("accelerating") >= COUNT - 2
    assert len(mined) - mined.count("accelerating") <= 2


def test_the_report_has_every_event_with_its_gain_or_the_reason_to_keep_it(calibrated):
    statement = "SELECT event, adopted, positives, negatives, ap_before, ap_after, reason FROM "
    report = {
        event: rest for event, *rest in rows(calibrated, statement + "strive.calibration_report")
    }

    assert report.keys() == {event.event for event in calibrated.events()}
    adopted, positives, negatives, ap_before, ap_after, _ = report["accelerating"]
    assert (adopted, positives, negatives) == (True, COUNT, 2 * COUNT)
    assert ap_before < 0.6 < 0.9 < ap_after
    assert report["cut_in"][:2] == [False, 0]
    assert "positive" in report["cut_in"][-1]


def test_every_trial_is_kept(calibrated):
    kept = "SELECT event, count(*) FROM strive.calibration_trials GROUP BY event"
    counted = "SELECT event, trial_count FROM strive.calibration_report WHERE trial_count > 0"

    assert dict(rows(calibrated, kept)) == dict(rows(calibrated, counted))
    assert dict(rows(calibrated, kept)).keys() == set(EVENTS)


def test_a_field_that_the_other_collection_lacks_is_never_tried(calibrated):
    tried = "SELECT concat(change, rule) FROM strive.calibration_trials"

    assert "pedal" not in " ".join(column(calibrated, tried))


def test_stored_scores_are_those_of_the_new_rules(calibrated):
    fresh = "SELECT * FROM strive.score_events(ARRAY(SELECT event FROM strive.events))"

    assert sorted(rows(calibrated, SCORES)) == sorted(rows(calibrated, fresh))


def test_stale_summaries_do_not_reorder_a_calibrated_rule(calibrated):
    matches = calibrated.match(calibrated.explain("ego slows down").rule_sql, collection="b")

    found = calibrated.search("ego slows down", 1000, "b")

    assert [result.clip_id for result in found] == [match.clip_id for match in matches]


def test_a_result_shows_a_summary_of_the_calibrated_scores(calibrated):
    found = calibrated.search("ego slows down", 1000, "b")

    assert found and all("The ego slows down." in result.caption for result in found)
    stored = "SELECT summary FROM strive.clips WHERE clip_id = %s"
    assert "slows" not in column(calibrated, stored, found[0].clip_id)[0]


def test_the_weak_labels_can_be_read(calibrated):
    statement = "SELECT DISTINCT caption, event, categories, is_positive FROM strive.weak_labels"

    assert set(rows(calibrated, statement)) == {
        *((text, event, "ego", True) for event in EVENTS for text in fleet.CAPTIONS[event]),
        ("The car does not accelerate", "accelerating", "ego", False),
    }


def test_fitted_weights_count_as_far_as_the_clips_have_captions(client, folder):
    def weights(query="ego accelerates", collection="b"):
        plan = client.explain(query, collection)
        return approx([plan.rule_weight, plan.dense_weight, plan.text_weight], abs=2e-6)

    partly = weights("ego accelerates near a zeppelin").expected
    client.calibrate(**QUICK)
    client.connection.execute(
        "UPDATE strive.fitted_weights SET rule_weight = 0.2, dense_weight = 0.1, text_weight = 0.7"
    )
    assert weights() == weights(collection="a").expected == [0.8, 0.1, 0.1]

    client.ingest(fleet.write_captions(folder / "third.csv", COUNT // 3), "b")
    assert weights() == [0.6, 0.1, 0.3]

    client.ingest(folder / "captions.csv", "b")
    assert weights() == [0.2, 0.1, 0.7]
    assert weights(collection=None) == [0.5, 0.1, 0.4]
    rule, dense, text = partly
    assert weights("ego accelerates near a zeppelin") == [
        *(0.2 * rule, dense + 0.1 * rule, text + 0.7 * rule)
    ]
    assert weights("sunny") == [0, 0.5, 0.5]


def test_a_seed_gives_the_same_rules_and_progress_is_reported(client, calibrated):
    steps = []
    statement = "SELECT event, rule FROM strive.event_versions ORDER BY event"

    results = client.calibrate("a", "b", EVENTS, on_progress=lambda *step: steps.append(step))

    assert rows(client, statement) == rows(calibrated, statement)
    assert [(r.event, r.adopted, r.version) for r in results] == [(e, True, 1) for e in EVENTS]
    assert sorted(set(steps)) == [(0, 2), (1, 2), (2, 2)]


def test_searches_see_the_old_version_until_the_new_one_is_scored(url, client):
    before = rows(client, SCORES), client.search("ego slows down", collection="b")
    lock = "LOCK strive.calibration_results IN SHARE MODE"  # The last write for an event.

    with held_up(url, client, lock, events=["slowing"]) as (_, future, _, blocker):
        assert (rows(client, SCORES), client.search("ego slows down", collection="b")) == before
        blocker.rollback()
        future.result()

    assert kinds_found(client, "ego slows down") == ["slowing"] * 10


def test_a_cancelled_calibration_keeps_its_finished_events_and_resumes(url, client):
    with held_up(url, client, BEFORE_SLOWING) as (runner, future, _, blocker):
        for rival in QUICK, {"collection": "a"}:
            with pytest.raises(StriveError, match="'a' is being calibrated"):
                client.calibrate(**rival)
        with pytest.raises(psycopg.errors.LockNotAvailable, match="'b' is being calibrated"):
            client.connection.execute("SELECT strive.roll_back('b')")

        runner.connection.cancel()
        with pytest.raises(StriveError, match="canceling statement"):
            future.result()
        blocker.rollback()
        assert versions(client) == {"accelerating": 1}

        results = client.calibrate(**QUICK)  # While the cancelled session is still open.

    assert [(r.calibration_id, r.adopted, r.version) for r in results] == [(1, True, 1)] * 2
    assert column(client, "SELECT finished_at IS NOT NULL FROM strive.calibrations") == [True]


def test_a_time_limit_stops_a_search_in_its_course(client):
    client.calibrate(**QUICK | {"events": ["slowing"]})
    client.connection.execute("SELECT strive.add_label('a', 'slowing-00', 'accelerating', true)")
    client.connection.execute("SET statement_timeout = '1s'")

    with pytest.raises(StriveError, match="statement timeout"):
        client.calibrate("a", "b", ["accelerating"], proposer="random", budget=100_000, target_ap=1)

    assert column(client, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [0]
    assert column(client, "SHOW enable_seqscan") == ["on"]


def test_rolling_back_restores_the_scores_and_weights_of_each_earlier_state(client):
    def state():
        return rows(client, SCORES), rows(client, "SELECT * FROM strive.fusion_weights")

    states = [state()]
    for event in EVENTS:
        client.calibrate(**QUICK | {"events": [event]})
        states.append(state())

    for number, event in (2, "slowing"), (1, "accelerating"):
        undone = rows(client, "SELECT * FROM strive.roll_back('b')")
        assert undone == [(number, event, 0), (number, "fusion weights", None)]
        assert state() == states[number - 1] != states[number]
    with pytest.raises(psycopg.Error, match="uses no calibration"):
        client.connection.execute("SELECT strive.roll_back('b')")


def test_the_commands_calibrate_resume_after_an_interrupt_and_roll_back(url, client):
    with psycopg.connect(url) as blocker:
        blocker.execute(BEFORE_SLOWING)
        command = [*COMMAND, "calibrate", *QUICK_OPTIONS, "--db", url]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            waiting_backend(client)
            process.send_signal(signal.SIGINT)
            assert "run the same command to go on" in process.stderr.read()
    assert process.returncode == 130

    resumed = run(url, "calibrate", *QUICK_OPTIONS)
    assert "[1/2] resumed" in resumed.stderr
    assert resumed.stdout.count("version 1: ") == 2
    assert "AP before" in resumed.stdout and "Fusion weights: rule" in resumed.stdout

    undone = run(url, "rollback", "--collection", "b", "--event", "slowing")
    assert undone.stdout == "Undid calibration 1: slowing back to version 0\n"
    assert versions(client) == {"accelerating": 1}

    again = json.loads(run(url, "calibrate", *QUICK_OPTIONS, "--json").stdout)
    assert again[0]["ap_after"] == again[0]["ap_before"]
    assert [(row["event"], row["version"]) for row in again] == [
        ("accelerating", 1),
        ("slowing", 2),
    ]


def test_own_labels_beat_captions_and_outlive_a_reload(client, folder):
    client.connection.execute(
        "SELECT strive.add_label('a', log_id, 'accelerating', false) FROM strive.logs "
        "WHERE collection = 'a' AND log_id >= 'accelerating-05' AND log_id LIKE 'acc%'"
    )
    [right] = client.search("ego accelerates", 1, "a", ["other-00", "other-01"])
    client.connection.execute("SELECT strive.mark('ego accelerates', %s, true)", [right.clip_id])

    reload = client.ingest(fleet.write_tracks(folder / "again.csv", COUNT, 2), "a", replace=True)
    [result] = client.calibrate("a", events=["accelerating"])

    assert reload.logs == {"replaced": 3 * COUNT}
    assert (result.positives, result.negatives, result.adopted) == (6, 3 * COUNT - 6, False)
    assert "too few positives" in result.reason


def test_an_event_of_a_users_is_calibrated_from_captions_that_name_it(client, tmp_path):
    rule_sql = "strive.change('speed_mps', 4, 8, direction => 'down', minimum => 3)"
    client.save_event("regen_phase", "the motor recovers energy", rule_sql)
    texts = [
        {"log_id": log_id, "caption": "A regen phase." if "slow" in log_id else "A wide road."}
        for log_id in fleet.log_ids(COUNT)
    ]
    client.ingest(write_csv(tmp_path / "regen.csv", texts), "b")

    [result] = client.calibrate("b", "a", ["regen_phase"])

    assert (result.positives, result.adopted) == (COUNT, True)
    assert kinds_found(client, "regen phase", "a") == ["slowing"] * 10


def test_a_file_of_labels_calibrates_a_collection_with_no_captions(url, client, tmp_path):
    labels = [
        {"log_id": log_id, "event": "slowing", "is_positive": "yes" if "slow" in log_id else "no"}
        for log_id in fleet.log_ids(COUNT)
    ]

    done = run(url, "label", write_csv(tmp_path / "labels.csv", labels), "--collection", "b")
    client.calibrate("b")

    assert done.stderr == "Stored 45 labels in collection 'b'.\n"
    assert versions(client) == {"slowing": 1}
    assert kinds_found(client, "ego slows down") == ["slowing"] * 10
    assert rows(client, "SELECT * FROM strive.fusion_weights") == []


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"log_id": "nowhere"}, "has no such log"),
        ({"event": "braking"}, "no event 'braking'. Use one of: accelerating,"),
        ({"category": "lorry"}, "no category 'lorry'"),
        ({"is_positive": "maybe"}, "Write true or false"),
        ({"is_positive": ""}, "is_positive is blank"),
        ({"is_positive": "0"}, "the opposite label"),
        ({"start_s": 1.7e9}, "outside the log, which lasts 4 s"),
        ({"start_s": 3, "end_s": 1}, "Swap them"),
    ],
)
def test_a_bad_row_of_labels_is_named_and_nothing_is_stored(calibrated, tmp_path, cells, message):
    good = {"log_id": "other-00", "event": "slowing", "is_positive": "1"}
    path = write_csv(tmp_path / "labels.csv", [good, good | cells])

    with pytest.raises(StriveError, match=f"labels.csv, row 3: .*{message}"):
        label_table.load(calibrated, path, "b")

    assert rows(calibrated, "SELECT * FROM strive.labels") == []


def test_marking_labels_the_events_of_the_query(client, tmp_path):
    cities = [{"log_id": log_id, "city": "Oslo"} for log_id in fleet.log_ids(COUNT)]
    client.ingest(write_csv(tmp_path / "cities.csv", cities), "a")
    [clip] = column(client, "SELECT min(clip_id) FROM strive.clips")

    def mark(query, is_right, clip_id=clip):
        client.connection.execute("SELECT strive.mark(%s, %s, %s)", [query, clip_id, is_right])
        return set(rows(client, "SELECT event, category, is_positive FROM strive.labels"))

    assert mark("ego turns", False) == {("turn_left", "ego", False), ("turn_right", "ego", False)}
    assert mark("ego turns left", True) == {
        ("turn_left", "ego", True),
        ("turn_right", "ego", False),
    }
    for arguments, message in [
        (("ego turns", True), "stands for several events"),
        (("ego turns left near a zeppelin", False), "may be wrong for .*zeppelin"),
        (("ego turns left in Oslo", False), "may be wrong for its metadata"),
        (("sunny", True), "is not one event"),
        (("ego turns left", True, -1), "clip_id of a fresh search"),
    ]:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            mark(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"collection": "b"}, "no captions or labels.*strive-sql ingest.*strive-sql label"),
        ({"collection": "c"}, "Use one of: a, b"),
        ({"collection": None}, "Use one of: a, b"),
        ({"apply_to": "c"}, "Use one of: a, b"),
        ({"events": ["slowing", "braking"]}, "no event 'braking'. Use one of: accelerating,"),
        ({"events": [None]}, "no event None"),
        ({"events": []}, "events is empty"),
        ({"proposer": "genetic"}, "numerical, random, llm"),
        ({"labeller": None}, "grammar, llm"),
        ({"seed": -1}, "Give 0 or more"),
        ({"budget": 0}, "Give 1 to 100,000"),
        ({"target_ap": float("nan")}, "at most 1"),
        ({"labeller": "llm"}, "No LLM is set"),
        ({"proposer": "llm"}, "No LLM is set"),
    ],
)
def test_a_bad_argument_is_explained_and_changes_nothing(calibrated, arguments, message):
    statement = "SELECT (SELECT count(*) FROM strive.weak_labels), * FROM strive.calibrations"
    before = rows(calibrated, statement)

    with pytest.raises(StriveError, match=message):
        calibrated.calibrate(**QUICK | arguments)

    assert rows(calibrated, statement) == before


def test_a_call_inside_a_transaction_says_to_use_autocommit(calibrated):
    with (
        pytest.raises(StriveError, match="Turn autocommit on"),
        calibrated.connection.transaction(),
    ):
        calibrated.calibrate("a")


def test_the_reader_can_read_a_calibration_but_not_change_one(calibrated_url, as_reader):
    with strive_sql.connect(as_reader(calibrated_url)) as reader:
        for view in "calibration_report", "calibration_trials", "weak_labels", "fusion_weights":
            assert rows(reader, f"SELECT * FROM strive.{view}")
        reader.connection.execute("SET default_transaction_read_only = off")

        with pytest.raises(StriveError, match="may read calibrations, but not run them"):
            reader.calibrate("a")
        for call in "roll_back('b')", "add_label('a', 'other-00', 'slowing', true)":
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.connection.execute(f"SELECT strive.{call}")


def test_an_llm_labels_each_distinct_caption_once(client, llm):
    def reply(request):
        captions = facts(request)["captions"].items()
        return {
            "labels": [
                {"caption": int(n), "events": ["slowing"] * ("sun" in text)} for n, text in captions
            ]
        }

    llm.script(reply)

    results = client.calibrate(**QUICK, labeller="llm")

    assert [len(facts(request)["captions"]) for request in llm.requests] == [9]
    assert [result.positives for result in results] == [0, COUNT // 3]


def test_an_llm_proposes_rules_through_bad_replies_and_an_outage(client, llm):
    good = {"op": "change", "field": "speed_mps", "window_s": 4, "scale": 2, "direction": "down"}
    arguments = QUICK | {"events": ["slowing"], "proposer": "llm", "target_ap": 0.9}
    llm.script(Http(400))
    with pytest.raises(StriveError):
        client.calibrate(**arguments)

    llm.script(lambda request: {"rule": good} if facts(request)["round"] > 1 else "No JSON.")
    [result] = client.calibrate(**arguments)

    trials = rows(client, "SELECT error IS NULL, rule ->> 'op' FROM strive.calibration_trials")
    assert trials == [(False, None), (True, "change")]
    assert (result.calibration_id, result.adopted) == (1, True)
    assert kinds_found(client, "ego slows down") == ["slowing"] * 10


# Last, because a backend's death ends every session of the server.
def test_a_killed_server_loses_only_the_event_in_progress(url, client):
    def is_up():
        try:
            with psycopg.connect(url) as connection:
                return connection.execute(checkpoint).fetchone() > before
        except psycopg.OperationalError:
            return False

    checkpoint = "SELECT checkpoint_lsn - '0/0' FROM pg_control_checkpoint()"
    with held_up(url, client, BEFORE_SLOWING) as (_, future, pid, _):
        [before] = rows(client, checkpoint)
        os.kill(pid, signal.SIGKILL)
        assert isinstance(future.exception(), StriveError)
    wait_until(is_up)

    with strive_sql.connect(url) as after:
        assert versions(after) == {"accelerating": 1}
        assert set(column(after, "SELECT event FROM strive.calibration_trials")) == {"accelerating"}
        assert kinds_found(after, "ego accelerates") == ["accelerating"] * 10

        results = after.calibrate(**QUICK)

        assert [(r.calibration_id, r.adopted, r.version) for r in results] == [(1, True, 1)] * 2

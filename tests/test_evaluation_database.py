"""Mining the database for an evaluation or an export."""

import json
import pickle

import polars as pl
import pytest
from pytest import approx

import strive_sql
from strive_loaders.errors import StriveError
from strive_sql.evaluation import occurrences, stored_logs
from strive_sql.evaluation.av2_export import export_av2
from strive_sql.evaluation.mining import evaluate_database, evaluate_predictions
from strive_sql.evaluation.mining_metrics import overall
from strive_sql.evaluation.predictions import benchmark_frames, predict
from tables import run, sidestep, write_csv

START_NS = 315_000_000_000_000_123
TICK_NS = 100_000_000
NONSENSE = "zeppelin serenades a walrus"
FAST_CAR = """strive.rule(
    subject => strive.objects('car'), gates => ARRAY[strive.gate('speed_mps', '>', 5)])"""


def drive(log_id, fast_ticks=range(20, 41)):
    """6 s at 10 Hz of the ego, a bus, and a car whose recorded speed is high in these ticks."""
    return [
        {
            "log_id": log_id,
            "track_id": name,
            "category": name,
            "timestamp_ns": START_NS + tick * TICK_NS,
            "x_m": ahead_m + tick / 10,
            "y_m": 3.0,
            "z_m": 0.5,
            "yaw_rad": 0.0,
            "length_m": 4.0,
            "width_m": 2.0,
            "height_m": 1.5,
            "speed_mps": 9.0 if name == "car" and tick in fast_ticks else 1.0,
        }
        for name, ahead_m in (("ego", 0), ("car", 10), ("bus", 30))
        for tick in range(61)
    ]


def labelled(log_id, prompt, track_id="car", ticks=range(20, 41), **extra):
    """The drive at 2 Hz as ground truth, with this track referred to in these ticks."""
    return [
        {
            "log_id": log_id,
            "prompt": prompt,
            "timestamp_ns": row["timestamp_ns"],
            "track_id": row["track_id"],
            "label": 0 if row["track_id"] == track_id and index % 61 in ticks else 2,
            "x": row["x_m"],
            "y": row["y_m"],
            **extra,
        }
        for index, row in enumerate(drive(log_id))
        if index % 61 % 5 == 0
    ]


@pytest.fixture(scope="module")
def client(module_database_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    with strive_sql.connect(module_database_url) as client:
        for collection, rows in [
            ("main", drive("fast") + drive("slow", []) + drive("twice")),
            ("other", drive("twice")),
            ("other", sidestep("relative")),
        ]:
            assert not client.ingest(write_csv(folder / "t.csv", rows), collection).errors
        yield client


@pytest.fixture
def queries(tmp_path):
    return write_csv(tmp_path / "queries.csv", [{"prompt": "fast car", "rule_sql": FAST_CAR}])


@pytest.fixture
def truth(tmp_path):
    rows = labelled("fast", "fast car") + labelled("slow", "fast car", ticks=[])
    return write_csv(tmp_path / "truth.csv", rows)


def marked_ticks(found, label=0):
    """Return the ticks of a 6 s track that get this label from (role, first, last) runs."""
    times = pl.DataFrame({"timestamp_ns": [tick * TICK_NS for tick in range(61)]})
    samples = times.with_columns(track_id=pl.lit("1"), x=0.0, y=0.0, z=0.0)
    rows = [("a", "1", role, first * TICK_NS, last * TICK_NS, 1.0) for role, first, last in found]
    table = pl.DataFrame(rows, occurrences.SCHEMA, orient="row")
    boxes = predict(samples, *(part.with_columns(prompt=pl.lit("p")) for part in (table, times)))
    return (boxes.filter(label=label)["timestamp_ns"] // TICK_NS).to_list()


@pytest.mark.parametrize(
    ("first", "last", "padded"),
    [(30, 31, range(23, 39)), (0, 1, range(16)), (60, 60, range(45, 61)), (10, 40, range(10, 41))],
)
def test_a_short_referred_run_is_padded_to_1_5_s_within_its_track(first, last, padded):
    assert marked_ticks([("referred", first, last)]) == list(padded)


def test_a_related_run_is_not_padded_and_gives_way_to_a_referred_one():
    assert marked_ticks([("related", 18, 22), ("referred", 20, 40)], label=1) == [18, 19]


@pytest.mark.parametrize("rate_hz", [2, 10, 20])
def test_frames_are_2_hz_from_the_first_sample(rate_hz):
    samples = pl.DataFrame({"timestamp_ns": range(7, 10**9 + 8, 10**9 // rate_hz)})

    assert benchmark_frames(samples).to_list() == [7, 500_000_007, 1_000_000_007]


def test_a_rule_that_finds_the_truth_scores_1(client, truth, queries):
    evaluation = evaluate_database(client, truth, queries)

    assert list(overall(evaluation.scores).values()) == approx([1] * 4)
    assert not evaluation.warnings


def test_a_prompt_with_no_rule_is_mined_as_text_and_a_refused_one_counts_as_empty(
    client, module_database_url, tmp_path
):
    rows = labelled("fast", "bus", "bus", range(61)) + labelled("fast", NONSENSE)
    truth = write_csv(tmp_path / "truth.csv", rows)

    done = run(module_database_url, "evaluate", "mining", "--truth", truth, "--json")

    bus, refused, mean = json.loads(done.stdout)
    assert (bus["hota_temporal"], bus["refusal"]) == (approx(1), None)
    assert (refused["hota_temporal"], refused["log_balanced_accuracy"]) == (0, 0.5)
    assert refused["refusal"]
    assert mean["hota_temporal"] == approx(0.5)
    assert f"{NONSENSE!r} was refused" in done.stderr


def test_each_log_is_read_once_for_all_prompts(client, queries, tmp_path, monkeypatch):
    truth = write_csv(tmp_path / "t.csv", labelled("fast", "fast car") + labelled("fast", "bus"))
    reads, read_samples = [], stored_logs.read_samples
    monkeypatch.setattr(
        stored_logs, "read_samples", lambda *key: reads.append(key[1:]) or read_samples(*key)
    )

    evaluate_database(client, truth, queries)

    assert reads == [("main", "fast")]


def test_an_object_that_the_truth_leaves_out_is_no_false_alarm(client, queries, tmp_path):
    rows = [row | {"evaluated": row["track_id"] != "car"} for row in labelled("fast", "fast car")]

    [scores] = evaluate_database(client, write_csv(tmp_path / "t.csv", rows), queries).scores

    assert scores.timestamp_balanced_accuracy == 1


def test_a_rule_for_a_prompt_that_the_truth_lacks_gets_a_warning(client, queries, tmp_path):
    truth = write_csv(tmp_path / "truth.csv", labelled("fast", "bus"))

    [warning] = evaluate_database(client, truth, queries).warnings

    assert "'fast car'" in warning


@pytest.mark.parametrize(
    ("rows", "collection", "message"),
    [
        (labelled("gone", "bus"), None, "log 'gone' is not loaded. Run `strive-sql ingest`"),
        (labelled("fast", "bus"), "other", "not loaded in collection 'other'"),
        (labelled("twice", "bus"), None, "'main', 'other'. Choose one with --collection"),
        (labelled("relative", "bus"), None, "has no world positions"),
        (labelled("fast", "bus", timestamp_ns=5)[:1], None, "none of its timestamps"),
    ],
)
def test_a_log_that_cannot_be_compared_is_named(client, tmp_path, rows, collection, message):
    truth = write_csv(tmp_path / "truth.csv", rows)

    with pytest.raises(StriveError, match=f"^{truth}: .*{message}"):
        evaluate_database(client, truth, collection=collection)


@pytest.mark.parametrize("rule_sql", ["strive.objects(", "strive.objects('walrus')"])
def test_a_faulty_rule_names_its_row_and_leaves_the_old_output_alone(client, tmp_path, rule_sql):
    queries = write_csv(tmp_path / "q.csv", [{"prompt": "p", "rule_sql": rule_sql}])
    output = tmp_path / "out.pkl"
    output.write_text("old")

    with pytest.raises(StriveError, match=r"q\.csv, row 2: rule_sql fails[^\n]*$"):
        export_av2(client, queries, output, "main")

    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [output, queries]


def test_the_submission_has_every_frame_of_every_log(client, module_database_url, queries):
    output = queries.with_name("submission.pkl")
    options = ["--queries", queries, "--output", output, "--collection", "main"]

    done = run(module_database_url, "export", "av2", *options)

    assert "3 pairs of log and prompt, 2 with a referred object" in done.stderr
    sequences = pickle.loads(output.read_bytes())
    assert list(sequences) == [(log_id, "fast car") for log_id in ("fast", "slow", "twice")]
    for frames in sequences.values():
        times_ns = [frame["timestamp_ns"] for frame in frames]
        assert times_ns == [START_NS + tick * TICK_NS for tick in range(0, 61, 5)]
    frame = sequences["fast", "fast car"][4]
    assert frame["ego_translation_m"] == [2, 3, 0.5]
    assert frame["name"].tolist() == ["REFERRED_OBJECT", "OTHER_OBJECT"]
    assert frame["label"].tolist() == [0, 2]
    assert frame["translation_m"].tolist() == [[12, 3, 0.5], [2, 3, 0.5]]
    assert frame["size"].tolist() == [[4, 2, 1.5]] * 2
    assert frame["track_id"].shape == frame["score"].shape == frame["yaw"].shape == (2,)


def test_a_log_id_limits_a_prompt_to_that_log(client, tmp_path):
    rows = [{"prompt": "bus", "log_id": "fast"}, {"prompt": NONSENSE, "log_id": "slow"}]

    export = export_av2(client, write_csv(tmp_path / "q.csv", rows), tmp_path / "out.pkl")

    sequences = pickle.loads((tmp_path / "out.pkl").read_bytes())
    assert list(sequences) == [("fast", "bus"), ("slow", NONSENSE)]
    assert list(export.refusals) == [NONSENSE]
    assert [frame["label"].tolist() for frame in sequences["slow", NONSENSE]] == [[2]] * 13


def test_the_exported_table_scores_as_the_database_does(client, truth, queries, tmp_path):
    export_av2(client, queries, tmp_path / "out.parquet", "main")

    from_file = evaluate_predictions(truth, tmp_path / "out.parquet")

    assert from_file.scores == evaluate_database(client, truth, queries).scores


@pytest.mark.parametrize(
    ("name", "collection", "message"),
    [
        ("out.zip", "main", "End it with .pkl"),
        ("gone/out.pkl", "main", "cannot be written"),
        ("out.pkl", "empty", "no logs in collection 'empty'"),
        ("out.pkl", "other", "'relative' of collection 'other' lacks the ego's x_m"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(client, queries, name, collection, message):
    with pytest.raises(StriveError, match=message):
        export_av2(client, queries, queries.parent / name, collection)

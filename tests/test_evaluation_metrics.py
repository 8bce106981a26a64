"""The mining metrics, and the tables that they read. No server is needed."""

import json
import math
import pickle

import polars as pl
import pytest
from pytest import approx

from strive_loaders.errors import StriveError
from strive_sql.evaluation.mining import evaluate_predictions
from strive_sql.evaluation.mining_metrics import overall
from strive_sql.evaluation.queries import Query, assign, read_queries
from tables import run, write_csv

NO_SERVER = "postgresql:///unused"
HEADER = "log_id,prompt,timestamp_ns,track_id,label,x,y"


def track(track_id, frames=range(4), x=0.0, referred=None, **extra):
    """Rows of an object that stands at x. It is referred to in these frames, or in all."""
    return [
        {
            "log_id": "a",
            "prompt": "p",
            "timestamp_ns": frame * 500_000_000,
            "track_id": track_id,
            "label": 0 if referred is None or frame in referred else 2,
            "x": x,
            "y": 0.0,
            **extra,
        }
        for frame in frames
    ]


@pytest.fixture
def evaluate(tmp_path):
    return lambda truth, predictions: evaluate_predictions(
        write_csv(tmp_path / "truth.csv", truth), write_csv(tmp_path / "mine.csv", predictions)
    )


@pytest.fixture
def score(evaluate):
    return lambda truth, predictions: evaluate(truth, predictions).scores[0]


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_every_figure_equals_the_official_evaluators(shared_data, tmp_path, suffix):
    folder = shared_data / "av2" / "evaluator"
    expected = json.loads((folder / "expected.json").read_text())
    paths = [folder / "gt_dev.parquet", folder / "predictions_dev.parquet"]
    if suffix == ".csv":
        for index, path in enumerate(paths):
            paths[index] = tmp_path / f"{path.stem}.csv"
            pl.read_parquet(path).write_csv(paths[index])

    scores = evaluate_predictions(*paths).scores

    for metric, mean, by_prompt in [
        ("hota_temporal", "hota_temporal", "hota_temporal_by_class"),
        ("hota_track", "hota_track", "hota_track_by_class"),
        ("timestamp_balanced_accuracy", "timestamp_ba", "timestamp_balanced_accuracy_by_class"),
        ("log_balanced_accuracy", "log_ba", "scenario_balanced_accuracy_by_class"),
    ]:
        assert overall(scores)[metric] == approx(expected[mean], abs=1e-6)
        figures = {row.prompt: getattr(row, metric) for row in scores}
        assert figures == approx(expected[by_prompt], abs=1e-6)


def test_a_perfect_prediction_scores_1_whatever_its_track_ids(evaluate):
    scores = evaluate(track("1", referred=[1, 2]), track("z", referred=[1, 2])).scores

    assert list(overall(scores).values()) == approx([1] * 4)


@pytest.mark.parametrize(("offset_m", "alphas_met"), [(0.1, 19), (1.0, 10), (1.9, 1), (2.0, 0)])
def test_an_offset_box_counts_at_each_alpha_that_it_reaches(score, offset_m, alphas_met):
    assert score(track("1"), track("1", x=offset_m)).hota_temporal == approx(alphas_met / 19)


def test_an_identity_switch_halfway_halves_the_association(score):
    assert score(track("1"), track("1", [0, 1]) + track("2", [2, 3])).hota_temporal == approx(
        math.sqrt(1 / 2)
    )


def test_the_right_track_at_the_wrong_time_scores_only_in_hota_track(score):
    scores = score(track("1", referred=[0, 1]), track("1", referred=[2, 3]))

    assert (scores.hota_temporal, scores.hota_track) == approx((0, 1))
    assert (scores.timestamp_balanced_accuracy, scores.log_balanced_accuracy) == (0, 1)


def test_a_lasting_track_keeps_its_match_when_a_brief_one_comes_closer(score):
    scores = score(track("1"), track("brief", [1]) + track("lasting", x=0.1))

    assert scores.hota_temporal == approx(math.sqrt(4 / 5))


def test_the_best_threshold_drops_a_false_track_with_a_low_score(score):
    scores = score(track("1"), track("1", score=0.9) + track("2", x=9, score=0.2))

    assert (scores.hota_temporal, scores.score_threshold) == approx((1, 0.9))


def test_logs_are_pooled_within_a_prompt_and_prompts_are_averaged(evaluate):
    truth = track("1") + track("1", range(12), log_id="b") + track("1", prompt="q")

    evaluation = evaluate(truth, track("1") + track("1", prompt="q"))

    assert [row.hota_temporal for row in evaluation.scores] == approx([math.sqrt(4 / 16), 1])
    assert overall(evaluation.scores)["hota_temporal"] == approx(0.75)
    assert evaluation.scores[0].log_balanced_accuracy == (1 / 2 + 1) / 2
    assert "scored as empty: 1, such as ('b', 'p')" in evaluation.warnings[0]


def test_a_prompt_with_no_true_object_scores_0_in_hota(score):
    scores = score(track("1", referred=[]), track("1", referred=[0]))

    assert (scores.hota_temporal, scores.timestamp_balanced_accuracy) == (0, (1 + 3 / 4) / 2)


def test_objects_beyond_50_m_of_the_truths_ego_are_ignored_on_both_sides(score):
    ego = {"ego_x": 0, "ego_y": 0}
    truth = track("edge", x=50, **ego) + track("far", x=60, **ego)

    assert score(truth, track("1", x=50) + track("2", x=-50.1)).hota_temporal == approx(1)


def test_objects_marked_as_not_evaluated_are_ignored(score):
    truth = track("1", evaluated="TRUE") + track("2", x=9, evaluated="False")

    assert score(truth, track("1")).hota_temporal == approx(1)


def test_a_frame_with_a_blank_flag_is_not_judged(score):
    flags = [True, None, False, False]
    truth = [row | {"is_positive": flag} for row, flag in zip(track("1"), flags, strict=True)]

    scores = score(truth, track("1", referred=[0, 1, 2]))

    assert scores.timestamp_balanced_accuracy == (1 + 1 / 2) / 2


def test_predictions_may_be_flags_alone(score):
    flags = [{"log_id": "a", "prompt": "p", "timestamp_ns": 0, "is_positive": True}]

    scores = score(track("1", referred=[0, 1]), flags)

    assert (scores.hota_temporal, scores.timestamp_balanced_accuracy) == (0, (1 / 2 + 1) / 2)


def test_a_row_with_no_object_is_a_negative_frame(score):
    empty = {"log_id": "a", "prompt": "p", "timestamp_ns": 500_000_000}

    assert score([*track("1", [0]), empty], track("1", [0, 1])).timestamp_balanced_accuracy == 0.5


def test_predictions_between_the_truths_frames_are_ignored_with_a_warning(evaluate):
    evaluation = evaluate(track("1", [0, 2]), track("1"))

    assert evaluation.scores[0].hota_temporal == approx(1)
    assert "frames ignored, as the truth lacks them: 2" in evaluation.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log_id,prompt,timestamp_ns,track_id,label,x\na,p,0,1,0,0\n", "no y column. Add it"),
        (f"{HEADER},scroe\na,p,0,1,0,0,0,1\n", "Rename 'scroe' to score"),
        (f"{HEADER},ego_x\na,p,0,1,0,0,0,1\n", "no ego_y column"),
        (f"{HEADER}\na,p,0,1,0,0,0\na,p,0,2,7,0,0\n", "row 3: label is '7'. Write 0"),
        (f"{HEADER}\na,p,0,1,0,left,0\n", "row 2: x is 'left', which is not a number"),
        (f"{HEADER}\na,p,0,1,0,NaN,0\n", "row 2: x is blank"),
        (f"{HEADER}\na,,0,1,0,0,0\n", "row 2: prompt is blank"),
        (f"{HEADER}\na,p,0,1,0,0,0\na,p,0,1,0,5,5\n", "row 3: this track is already"),
        (f"{HEADER},evaluated\na,p,0,1,0,0,0,maybe\n", "evaluated is 'maybe'. Write true or"),
        (f"{HEADER},is_positive\na,p,0,1,0,0,0,1\na,p,0,2,0,0,0,0\n", "row 3: is_positive differs"),
        (f"{HEADER}\nother,p,0,1,0,0,0\n", "none of its pairs of log_id and prompt"),
        (f"{HEADER}\na,p,7,1,0,0,0\n", "none of its timestamps"),
        (f"{HEADER}\n", "no rows"),
        ("", "no header"),
    ],
)
def test_a_bad_table_gets_one_line_that_names_it(tmp_path, text, message):
    truth, bad = write_csv(tmp_path / "truth.csv", track("1")), tmp_path / "bad.csv"
    bad.write_text(text)

    with pytest.raises(StriveError) as caught:
        evaluate_predictions(truth, bad)

    [line] = str(caught.value).splitlines()
    assert line.startswith(str(bad))
    assert message in line


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pkl", "is a pickle"), ("a.parquet", "not a readable"), ("gone.csv", "cannot be opened")],
)
def test_a_file_that_is_no_table_is_refused(tmp_path, name, message):
    if name.startswith("a."):
        (tmp_path / name).write_bytes(pickle.dumps({}))

    with pytest.raises(StriveError, match=message):
        evaluate_predictions(tmp_path / name, tmp_path / name)


def test_a_list_of_prompts_needs_only_its_header(tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text('Prompt\nstopped car\n"bus, turning"\n')

    assert read_queries(path) == [Query("stopped car"), Query("bus, turning")]


def test_two_rules_for_one_prompt_are_refused(tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text("prompt,rule_sql\np,one()\np,other()\n")

    with pytest.raises(StriveError, match="row 3: an earlier row gives this prompt another"):
        read_queries(path)


def test_a_rule_for_one_log_beats_the_rule_for_all_and_shared_rules_run_once():
    queries = [Query("p", "all()"), Query("p", "own()", "b")]

    assert assign(queries, [("a", "p"), ("b", "p"), ("c", "p"), ("a", "q")]) == {
        Query("p", "all()"): ["a", "c"],
        Query("p", "own()"): ["b"],
        Query("q"): ["a"],
    }


def test_the_command_scores_two_files_without_a_server(tmp_path):
    truth = write_csv(tmp_path / "truth.csv", track("1", prompt="[red]bus"))
    mine = write_csv(tmp_path / "mine.csv", track("1", x=1, prompt="[red]bus"))
    command = ["evaluate", "mining", "--truth", truth, "--predictions", mine]

    _, _, row, mean = run(NO_SERVER, *command).stdout.splitlines()
    objects = json.loads(run(NO_SERVER, *command, "--json").stdout)

    assert row.split() == ["[red]bus", "1", "0.526", "0.526", "1.000", "1.000"]
    assert mean.startswith("Mean of 1 prompt")
    assert [row["prompt"] for row in objects] == ["[red]bus", None]
    assert objects[-1]["hota_track"] == approx(10 / 19)


def test_the_command_refuses_predictions_together_with_queries():
    done = run(NO_SERVER, "evaluate", "mining", "--truth=t", "--predictions=p", "--queries=q")

    assert done.returncode == 1
    assert "Give one or the other" in done.stderr

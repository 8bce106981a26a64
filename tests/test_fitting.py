"""Fitting a rule to weak labels, with no database."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

import scenes
from scenes import clock, gate, log, objects, op, track
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import engine, mining, rules
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.evaluation import Evaluation
from strive_udf.fitting import Data, Labels, fit, space
from strive_udf.fitting.metrics import Ranking

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COUNT = 150
VOCABULARY = rules.Vocabulary(("a", "b"), ("colour",), scenes.events())
# An event is a bump of about 2 in a, and of about 1 in b. This rule expects a bump of 8.
TOO_STRICT = op("rule", gates=[gate("a", ">", 6)], scores=[op("level", field="a", zero=0, one=10)])
LOOKS_ELSEWHERE = op("level", field="speed_mps", zero=0, one=20)


def drive(rng, happens, duration_s=8, at_s=None):
    """Return a log in which the ego may do the event. A car beside it always has a bump of 8."""
    t_s = clock(duration_s, 4)
    bump = np.exp(-((t_s - (at_s or rng.uniform(2, 6))) ** 2))
    size = rng.uniform(1.7, 2.5) if happens else rng.uniform(0, 0.6)
    a, b = size * bump * [[1], [0.5]] + rng.normal(0, 0.1, (2, len(t_s)))
    ego = track("ego", "ego", t_s, a=a, b=b, speed_mps=rng.uniform(5, 15), colour="blue")
    return pack(log(ego, track("1", "car", t_s, a=8 * bump)))


@cache
def fleet(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(COUNT) % 4 == 0
    return [drive(rng, happens) for happens in truth], truth


def fitted(rule, said=None, classes=("ego",), logs=None, vocabulary=VOCABULARY, **options):
    logs, said = logs or fleet(0)[0], fleet(0)[1] if said is None else said
    keys = 7 + 2 * np.arange(len(logs))
    data = Data([(as_batch(logs[:40]), keys[:40]), (as_batch(logs[40:]), keys[40:])])
    labels = Labels(keys * CLIPS_PER_LOG, said, [classes] * len(said))
    return fit(rule, vocabulary, data, labels, **options)


def strengths(rule, logs, category="ego"):
    """Return each log's strength, as the stored scores of an event with this rule would be."""
    event = op("event", name="fitted", subject=objects(category))
    tree = rules.parse(event, replace(VOCABULARY, events=scenes.events() | {"fitted": rule}))
    hits, found = engine.hits(Evaluation(as_batch(logs)), tree), np.zeros(len(logs))
    found[hits.clip // CLIPS_PER_LOG] = hits.strength
    return found


def ap(scores, truth):
    return Ranking(np.asarray(scores, float)).ap(np.asarray(truth, bool), np.ones(len(truth)))


def unseen_ap(rule):
    logs, truth = fleet(1)
    return ap(strengths(rule, logs), truth)


def with_wrong_labels(share, seed=0):
    said, rng = fleet(0)[1].copy(), np.random.default_rng(seed)
    count = round(share * said.sum())
    for chosen in np.flatnonzero(said), np.flatnonzero(~said):
        said[rng.choice(chosen, count, replace=False)] ^= True
    return said


def test_ap_is_the_mean_precision_at_the_positives():
    assert ap([5, 4, 3, 2, 1], [1, 0, 1, 0, 0]) == approx((1 + 2 / 3) / 2)


@pytest.mark.parametrize("truth", [[1, 0, 0, 0], [0, 0, 0, 1]])
def test_a_constant_score_earns_chance_wherever_the_positives_lie(truth):
    assert ap([1, 1, 1, 1], truth) == approx(0.25)


def test_a_rule_that_saturates_keeps_its_order():
    found = fitted(op("level", field="a", zero=0, one=0.001))

    assert (found.ap_before, found.adopted, found.trial_count) == (approx(1), False, 0)
    assert "already at the target" in found.reason


@pytest.mark.parametrize("proposer", ["numerical", "random"])
def test_a_threshold_that_fires_nowhere_is_brought_down(proposer):
    found = fitted(TOO_STRICT, proposer=proposer)

    assert found.adopted
    assert found.ap_before == approx(0.25, abs=0.01)
    assert unseen_ap(found.rule) > 0.97


def test_terms_are_added_when_the_rule_looks_at_the_wrong_field():
    found = fitted(LOOKS_ELSEWHERE, with_wrong_labels(0.2))

    assert unseen_ap(LOOKS_ELSEWHERE) < 0.4
    assert unseen_ap(found.rule) > 0.95
    assert json.dumps(found.rule).count("windowed") <= 10


def test_a_gate_that_hides_the_event_is_dropped():
    rule = op("rule", gates=[gate("speed_mps", "<", 0)], scores=TOO_STRICT["scores"])

    found = fitted(rule)

    assert unseen_ap(found.rule) > 0.97
    assert "speed_mps" not in space.fields_of(found.rule["signals"][0])


def test_terms_use_only_the_fields_that_are_allowed():
    found = fitted(LOOKS_ELSEWHERE, fields=["b", "speed_mps"])

    assert {"b"} <= set(space.fields_of(found.rule)) <= {"b", "speed_mps"}
    assert not fitted(LOOKS_ELSEWHERE, fields=["speed_mps"]).adopted
    assert not fitted(LOOKS_ELSEWHERE, fields=[]).adopted


def test_terms_do_not_widen_a_rule_to_tracks_that_it_was_not_about():
    rule = op("all_of", signals=[op("attribute", name="colour", value="red"), LOOKS_ELSEWHERE])

    assert not fitted(rule).adopted


def test_labels_that_are_noise_seldom_change_the_rule():
    shuffles = (np.random.default_rng(seed).permutation(fleet(0)[1]) for seed in range(10))

    outcomes = [fitted(TOO_STRICT["scores"][0], said) for said in shuffles]

    assert sum(found.adopted for found in outcomes) <= 1


@pytest.mark.parametrize(
    ("positives", "reason"),
    [(0, "no positive labels"), (8, "too few positives: in 8 logs"), (145, "too few negatives")],
)
def test_too_few_labels_keep_the_rule_and_say_why(positives, reason):
    found = fitted(TOO_STRICT, np.arange(COUNT) < positives)

    assert (found.adopted, found.rule, found.mining_rule) == (False, TOO_STRICT, TOO_STRICT)
    assert reason in found.reason


def test_labels_about_the_ego_leave_other_classes_as_they_were():
    found, logs = fitted(TOO_STRICT), fleet(1)[0]
    before = strengths(TOO_STRICT, logs, "car")

    assert before.min() > 0
    assert list(strengths(found.rule, logs, "car")) == list(before)
    assert list(strengths(found.mining_rule, logs, "car")) == list(before)


@pytest.mark.parametrize("rule", [TOO_STRICT, LOOKS_ELSEWHERE])
def test_the_mining_rule_holds_where_the_event_happens_despite_wrong_labels(rule):
    found, (logs, truth) = fitted(rule, with_wrong_labels(0.2)), fleet(1)

    assert np.mean((strengths(found.mining_rule, logs) > 0) == truth) > 0.95


def test_a_rule_that_ranks_better_but_is_mostly_wrong_is_not_mined_by():
    ranking, positive = Ranking(np.arange(200.0, 0, -1)), np.arange(200) % 5 == 4
    positive[100:] = False

    assert ranking.threshold(positive, np.ones(200)) is None
    assert ranking.threshold(np.arange(200) < 20, np.ones(200)) == approx(180.5, abs=0.5)


def test_a_sum_of_terms_scores_0_where_nothing_happens():
    found, t_s = fitted(LOOKS_ELSEWHERE, with_wrong_labels(0.2)), clock(8, 4)
    calm = pack(log(track("ego", "ego", t_s, a=0, b=0, speed_mps=10)))

    assert list(strengths(found.rule, [calm])) == [0]
    assert found.threshold == approx(0.5, abs=0.1)


def test_a_sum_of_terms_finds_the_right_clip_of_a_long_log():
    rng, truth = np.random.default_rng(2), np.arange(100) % 3 == 0
    logs = [drive(rng, happens, 88, rng.uniform(65, 85)) for happens in truth]
    clips = (np.arange(100)[:, None] * CLIPS_PER_LOG + np.arange(3)).ravel()
    said = (truth[:, None] & [False, False, True]).ravel()
    labels = Labels(clips, said, [["ego"]] * len(said))

    found = fit(LOOKS_ELSEWHERE, VOCABULARY, Data([(as_batch(logs), np.arange(100))]), labels)

    run = Evaluation(as_batch([drive(rng, True, 88, at_s=10)]))
    tree = rules.parse(op("all_of", signals=[objects("ego"), found.mining_rule]), VOCABULARY)
    [start_ns], [end_ns] = mining.mine(run, tree, 0)[0][1:3]
    assert 4e9 < start_ns < 10e9 < end_ns < 16e9


def test_calibrating_again_starts_from_the_original_and_grows_no_deeper():
    options = {"event": "bump", "originals": {"bump": TOO_STRICT}}
    first = fitted(TOO_STRICT, **options)

    second = fitted(first.rule, ~fleet(0)[1], **options)

    assert second.adopted
    assert second.rule["signals"][1] == first.rule["signals"][1]
    assert len(second.rule["signals"]) == 2


def test_a_rule_that_would_become_too_deep_is_kept():
    rule = TOO_STRICT
    for _ in range(rules.MAX_DEPTH - 3):
        rule = op("all_of", signals=[rule])

    found = fitted(rule)

    assert (found.adopted, found.rule) == (False, rule)
    assert "nested 16 deep" in found.reason


@pytest.mark.parametrize("proposer", ["numerical", "random"])
def test_a_seed_gives_one_result_and_no_search_passes_its_budget(proposer):
    trials, said = [], with_wrong_labels(0.2)
    options = {"proposer": proposer, "seed": 3, "budget": 12}

    found = fitted(TOO_STRICT, said, on_trials=trials.extend, **options)

    assert found == fitted(TOO_STRICT, said, **options)
    assert len(trials) == found.trial_count
    folds = [trial.fold for trial in trials]
    assert set(folds) == {0, 1, 2, None}
    assert max(map(folds.count, set(folds))) <= 12


def test_what_the_listener_raises_ends_the_fit():
    def cancel(trials):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        fitted(TOO_STRICT, on_trials=cancel)


@pytest.mark.parametrize("value", [np.nan, 0.0, 1e300])
def test_a_field_that_is_blank_flat_or_huge_does_not_spoil_the_fit(value):
    logs = [
        pack(replace(each.log, fields=each.log.fields | {"b": np.full(66, value * (number % 2))}))
        for number, each in enumerate(fleet(0)[0])
    ]

    assert unseen_ap(fitted(LOOKS_ELSEWHERE, logs=logs).rule) > 0.97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"proposer": "best"}, "Use one of: numerical, random, llm"),
        ({"proposer": "llm"}, "no LLM"),
        ({"budget": 0}, "1 or more"),
        ({"target_ap": float("nan")}, "at most 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fitted(TOO_STRICT, **options)


def test_an_llm_sees_the_evidence_and_its_mistakes_and_its_best_reply_is_kept():
    good = op("level", field="a", zero=1, one=3)
    replies = [op("gate"), gate("b", ">", 0.5), op("event", name="slowing"), good, LOOKS_ELSEWHERE]
    requests = []

    def ask(request):
        requests.append(json.loads(json.dumps(request, allow_nan=False)))
        return replies.pop(0) if replies else None

    options = {"event": "bump", "fields": ["a", "speed_mps"]}
    found = fitted(TOO_STRICT, with_wrong_labels(0.1), proposer="llm", ask=ask, **options)

    assert found.rule["signals"][0]["signals"][1]["signal"] == good
    first, last = requests[0], requests[-1]
    assert (first["event"], first["best_rule"], first["round"]) == ("bump", TOO_STRICT, 1)
    highest = first["field_statistics"]["a"]["highest_in_clip"]
    assert highest["positives"]["p50"] > 1.7 > 1 > highest["negatives"]["p50"]
    assert highest["positives"]["count"] + highest["negatives"]["count"] == 100  # A fold is hidden.
    assert ["error" in each for each in last["history"]] == [True, True, True, False, False]
    assert last["ap"] > first["ap"]
    assert last["score_distribution"]["positives"]["p50"] > 0


def test_an_llm_gets_at_most_20_rounds_and_worse_rules_are_not_adopted():
    requests = []

    def ask(request):
        requests.append(request)
        return LOOKS_ELSEWHERE

    found = fitted(TOO_STRICT["scores"][0], with_wrong_labels(0.2), proposer="llm", ask=ask)

    assert (len(requests), found.adopted) == (20, False)

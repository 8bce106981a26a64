"""From captions to each event's labels, and from labels to fusion weights, with no server."""

import numpy as np
import pytest
from pytest import approx

from strive_sql import labelling, library
from strive_sql.planner import Planner
from strive_sql.worker.encoder import TextEncoder
from strive_sql.worker.model_files import text_model
from strive_udf.calibration import fusion
from strive_udf.calibration.labels import Evidence, Statement, Timeline, labels_of, parts_of

PARTS = parts_of({name: event.rule for name, event in library.events().items()})


@pytest.fixture(scope="module")
def read():
    planner = Planner(TextEncoder(text_model()).encode)
    events = {name: event.description for name, event in library.events().items()}

    def read(caption, ego_is_the_car=False, llm=None):
        request = {"captions": [caption], "events": events, "ego_is_the_car": ego_is_the_car}
        [rows] = labelling.answer(request | {"needs_llm": bool(llm)}, planner, llm)
        return {(row["event"], *row["classes"]): row["is_positive"] for row in rows}

    return read


@pytest.mark.parametrize(
    ("caption", "verdicts"),
    [
        ("A lorry makes a left turn.", {("turn_left", "truck"): True}),
        ("The ego does not turn right.", {("turn_right", "ego"): False}),
        ("A bus turns.", {("turn_left", "bus"): None, ("turn_right", "bus"): None}),
        ("We brake hard.", {("hard_braking", "ego"): True, ("slowing", "ego"): True}),
        ("A bus, in the rain.", {}),
    ],
)
def test_a_caption_states_denies_or_leaves_open_an_event(read, caption, verdicts):
    assert read(caption) == verdicts


def test_the_car_is_the_ego_only_where_there_is_no_other(read):
    assert read("The car speeds up") == {("accelerating", "car"): True}
    assert read("The car speeds up", ego_is_the_car=True) == {("accelerating", "ego"): True}


def test_an_llm_names_the_events_and_the_grammar_their_actors(read):
    class Llm:
        def label_captions(self, captions, events):
            return [frozenset(["turn_left", "swerving"])]

    assert read("A bus turns left and speeds up, tipsily.", llm=Llm()) == {
        ("turn_left", "bus"): True,
        ("swerving", "any"): True,
    }


def said(clip_id, event, classes, is_positive=True):
    return Statement(clip_id, event, frozenset(classes.split()), is_positive, 1.0)


def labelled(event, described, weak=(), own=()):
    labels = labels_of(event, Evidence(dict.fromkeys(described, 1.0), [*weak], [*own]), PARTS)
    classes = (" ".join(sorted(names)) for names in labels.classes)
    return sorted(zip(labels.clip_id.tolist(), classes, labels.positive.tolist(), strict=True))


def test_silence_denies_an_event_only_of_those_whom_captions_tell_of():
    weak = [said(1, "turn_left", "car"), said(2, "turn_left", "bus"), said(3, "slowing", "ego")]

    assert labelled("turn_left", [1, 2, 3], weak) == [
        *((1, "car", True), (2, "bus", True), (3, "bus car", False))
    ]
    assert labelled("slowing", [1, 3], weak) == [(1, "ego", False), (3, "ego", True)]


def test_the_ego_and_the_others_are_labelled_apart():
    weak = [said(1, "slowing", "ego"), said(2, "slowing", "car")]

    assert labelled("slowing", [1, 2], weak) == [
        *((1, "car", False), (1, "ego", True), (2, "car", True), (2, "ego", False))
    ]


def test_a_clip_with_no_caption_or_an_open_one_has_no_label():
    weak = [said(1, "turn_left", "ego"), said(2, "turn_left", "ego", None)]
    own = [said(3, "slowing", "ego")]

    assert labelled("turn_left", [1, 2], weak, own) == [(1, "ego", True)]


def test_a_side_implies_the_whole_event_and_a_denial_both_sides():
    weak = [
        said(1, "cut_in_from_left", "car"),
        said(2, "cut_in_from_right", "car"),
        said(3, "cut_in", "car"),
        said(4, "cut_in", "car", False),
        said(5, "cut_in", "car"),
        said(5, "cut_in_from_right", "car"),
    ]

    def verdicts(event):
        return {clip: verdict for clip, _, verdict in labelled(event, range(1, 6), weak)}

    assert verdicts("cut_in") == {1: True, 2: True, 3: True, 4: False, 5: True}
    assert verdicts("cut_in_from_left") == {1: True, 2: False, 4: False, 5: False}


def test_a_users_last_word_beats_the_caption():
    weak = [said(1, "cut_out", "bus car"), said(2, "cut_out", "car")]
    own = [
        said(1, "cut_out", "bus", False),
        said(3, "cut_out", "bus", False),
        said(3, "cut_out", "bus"),
        said(4, "cut_out", "bus"),
    ]

    assert labelled("cut_out", [1, 2, 3], weak, own) == [
        *((1, "bus", False), (2, "car", True)),
        *((3, "bus", True), (3, "car", False), (4, "bus", True)),
    ]


@pytest.mark.parametrize(
    ("span_s", "shares"),
    [
        ((None, None), {7: 1, 8: 1, 9: 1}),
        ((28, 34), {8: 4 / 30}),
        ((10, 65), {7: 20 / 30, 8: 1}),
        ((45, 45), {8: 0}),
        ((30, 60), {8: 1}),
        ((75, 500), {9: 0.5}),
        ((95, 99), {}),
    ],
)
def test_a_timed_caption_labels_the_clips_that_it_covers(span_s, shares):
    assert Timeline((7, 8, 9), (0, 30, 60), (30, 60, 90)).cover(*span_s) == approx(shares)


def simulated(rule_noise, wrong_share, seed):
    """A query on which text search finds what the captions state, and the events themselves."""
    rng = np.random.default_rng(seed)
    truth = np.arange(1000) < 100
    stated = truth.copy()
    for among in np.flatnonzero(truth), np.flatnonzero(~truth):
        stated[rng.choice(among, round(100 * wrong_share), replace=False)] ^= True
    evidence = [
        signal + rng.normal(0, noise, len(truth))
        for signal, noise in ((truth, rule_noise), (stated, 0.4), (stated, 0.2))
    ]
    ranks = np.argsort(np.argsort(-np.array(evidence))) + 1.0
    return fusion.Query(ranks, stated, np.zeros_like(truth)), truth


def mean_ap(cases, weights):
    aps = []
    for query, truth in cases:
        found = truth[np.argsort(-np.dot(weights, 1 / (60 + query.ranks)))]
        aps.append(np.mean(np.arange(1, 101) / (np.flatnonzero(found) + 1)))
    return np.mean(aps)


@pytest.mark.parametrize("rule_noise", [0.25, 0.45, 0.7])
def test_with_wrong_captions_the_fitted_fusion_beats_every_branch(rule_noise):
    cases = [simulated(rule_noise, 0.2, seed) for seed in range(12)]

    weights = fusion.fit_weights([query for query, _ in cases[:6]])

    assert sum(weights) == approx(1)
    assert mean_ap(cases[6:], weights) > max(mean_ap(cases[6:], one) for one in np.eye(3))


def test_a_sound_rule_reveals_how_far_captions_can_be_trusted():
    clean, noisy = ([simulated(0.3, share, seed) for seed in range(6)] for share in (0, 0.3))
    queries = [[query for query, _ in cases] for cases in (clean, noisy)]

    for_clean, for_noisy = map(fusion.fit_weights, queries)

    assert fusion.caption_quality(queries[0]) == approx((1, 0), abs=0.05)
    assert fusion.caption_quality(queries[1]) == approx((0.7, 0.3), abs=0.1)
    assert for_noisy[0] > for_clean[0]
    assert mean_ap(clean, for_clean) > mean_ap(clean, for_noisy)
    assert mean_ap(noisy, for_noisy) > mean_ap(noisy, for_clean)


def test_labels_that_cannot_tell_the_branches_apart_keep_the_usual_weights():
    positive = np.arange(100) < 10
    agreed = fusion.Query(np.tile(np.arange(1.0, 101), (3, 1)), positive, np.zeros(100, bool))

    assert fusion.fit_weights([agreed]) == (0.8, 0.1, 0.1)


def test_a_users_labels_overrule_the_captions_in_the_fusion():
    cases = [simulated(0.5, 0.8, seed) for seed in range(4)]
    checked = [fusion.Query(q.ranks, truth, np.ones_like(truth)) for q, truth in cases]

    assert fusion.fit_weights(checked)[0] >= 0.8
    assert fusion.fit_weights([query for query, _ in cases])[0] < 0.8

"""The operators and the engine, on packed logs."""

from dataclasses import replace
from math import nan

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx, mark

import naive
import scenes
from scenes import change, clock, gate, hits, log, objects, op, track
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import engine
from strive_udf.evaluation import Evaluation
from strive_udf.language import OPERATORS

seeded = settings(deadline=None, derandomize=True, database=None, max_examples=25)

CAST = {"ego": "ego", "1": "car", "2": "car", "3": "bus", "4": "pedestrian"}
SEEDS = st.integers(0, 2**32).map(np.random.default_rng)


def pick(rng, *options):
    return options[rng.integers(len(options))]


def random_tracks(rng, long):
    """Times and values are multiples of a half, so that edges and thresholds are met exactly."""
    tracks = []
    for number, track_id in enumerate(rng.permutation(list(CAST))[: rng.integers(1, 6)].tolist()):
        count = rng.integers(1, 14)
        steps_s = rng.choice([0.5, 0.5, 1, 1, 1.5, 4, 26 if long else 2], count)
        columns = {
            "a": np.where(rng.random(count) < 0.2, nan, rng.integers(-6, 7, count) / 2),
            "b": rng.integers(-6, 7, pick(rng, 1, count)) / 2,
            "colour": rng.choice(np.array(["red", "blue", None]), count),
        }
        columns = {name: values for name, values in columns.items() if rng.random() < 0.85}
        if track_id != "ego":
            columns["distance_m"] = rng.integers(1, 50, count) + number / 8  # No ties.
        t_s = np.cumsum(steps_s)
        tracks.append(track(track_id, CAST[track_id], t_s, **columns))
    return tracks


def random_scenes(rng):
    return [random_tracks(rng, long=rng.random() < 0.4) for _ in range(rng.integers(1, 4))]


def random_rule(rng, depth, name=None, any_flat=False):
    def child():
        return random_rule(rng, depth - 1, any_flat=any_flat)

    def children(least=1):
        return [child() for _ in range(rng.integers(least, 3))]

    def subject():
        return pick(rng, objects("any"), objects("car"), objects("car", "bus", "ego"), child())

    def flat():
        scores = children(0)
        weights = [pick(rng, 0, 1, 3) if i else 1 for i in range(len(scores))]
        rule = {"subject": subject(), "gates": children(0), "scores": scores, "weights": weights}
        if any_flat:
            rule["binding"] = pick(rng, "track", "clip")
            rule["aggregate"] = pick(rng, "any", "consensus")
        return rule

    field = pick(rng, "a", "b", "abs(a)")
    leaves = {
        "objects": lambda: {"classes": rng.choice(list(CAST.values()), 2).tolist()},
        "gate": lambda: {
            "field": field,
            "comparison": pick(rng, "<", "<=", ">", ">=", "=", "!="),
            "value": pick(rng, -1, 0, 0.5, 2),
        },
        "attribute": lambda: {"name": "colour", "value": pick(rng, "red", "Red", "blue")},
        "change": lambda: {
            "field": field,
            "window_s": pick(rng, 0.5, 1, 2, 40),
            "scale": pick(rng, 1, 4, 8),
            "direction": pick(rng, "any", "up", "down"),
            "minimum": pick(rng, 0, 0, 1.5),
        },
        "level": lambda: {"field": field, "zero": pick(rng, -3, 0, 3), "one": pick(rng, -1, 1)},
    }
    branches = {
        "closest": lambda: {"subject": subject()},
        **{logic: lambda: {"signals": children()} for logic in ("all_of", "any_of", "none_of")},
        **{unary: lambda: {"signal": child()} for unary in ("unless", "while_ego")},
        "ever": lambda: {
            "signal": child(),
            "before_s": pick(rng, 0, 1, 3),
            "after_s": pick(rng, 0, 1.5),
        },
        "lasting": lambda: {
            "signal": child(),
            "scale_s": pick(rng, 1, 4),
            "minimum_s": pick(rng, 0, 1, 2),
        },
        "rule": flat,
    }
    makers = leaves | branches if depth > 0 else leaves
    name = name or pick(rng, *makers)
    return op(name, **makers[name]())


def signals(rule, cast):
    """Return each log's signal, by track id and time."""
    packed = [pack(log(*tracks)) for tracks in cast]
    batch = as_batch(packed)
    values = scenes.by_track(packed, batch, Evaluation(batch)(scenes.parse(rule)))
    return [
        {
            (each.id, t): value
            for each in tracks
            for t, value in zip(each.t_s.tolist(), values[number, each.id].tolist(), strict=True)
        }
        for number, tracks in enumerate(cast)
    ]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert_allclose([found[key] for key in expected], list(expected.values()), rtol=1e-5)


@mark.parametrize("name", sorted(OPERATORS.keys() - {"event"}))
@seeded
@given(SEEDS)
def test_operator_matches_its_definition(name, rng):
    cast, rule = random_scenes(rng), random_rule(rng, 2, name)

    for tracks, found in zip(cast, signals(rule, cast), strict=True):
        assert_same(found, naive.Scene(tracks).signal(rule))


@mark.parametrize("aggregate", ["any", "consensus"])
@mark.parametrize("binding", ["track", "clip"])
@settings(seeded, max_examples=60)
@given(SEEDS)
def test_flat_rule_scores_each_track_and_clip_as_defined(binding, aggregate, rng):
    cast = random_scenes(rng)
    rule = random_rule(rng, 1, "rule") | {"binding": binding, "aggregate": aggregate}

    for tracks, found in zip(cast, signals(rule, cast), strict=True):
        scene = naive.Scene(tracks)
        scores = {key: naive.score(peak) for key, peak in scene.peaks(found).items()}
        assert_same(scores, scene.flat_scores(**rule))


@settings(seeded, max_examples=80)
@given(SEEDS)
def test_a_logs_best_hit_is_its_signals_peak_on_a_track_that_was_seen_then(rng):
    cast, rule = random_scenes(rng), random_rule(rng, 2)

    found = hits(rule, *(log(*tracks) for tracks in cast))

    assert len({(hit.log, hit.clip) for hit in found}) == len(found)
    for number, tracks in enumerate(cast):
        scene, own = naive.Scene(tracks), [hit for hit in found if hit.log == number]
        peak = max(map(naive.score, scene.signal(rule).values()))
        assert max((naive.score(hit.strength) for hit in own), default=0) == approx(peak)
        first_s = min(t for _, t in scene.samples)
        for hit in own:
            start_s, end_s = hit.start_s + first_s, hit.end_s + first_s
            runs = [run for track_id, run in scene.runs if track_id == hit.track_id]
            assert any(start_s in run and end_s in run for run in runs)
            assert scene.clip[start_s] <= hit.clip <= scene.clip[end_s]


@settings(seeded, max_examples=80)
@given(SEEDS, st.booleans())
def test_a_logs_hits_do_not_depend_on_the_rest_of_its_batch(rng, per_class):
    packed = [pack(log(*tracks)) for tracks in random_scenes(rng)]
    rule = random_rule(rng, 2, any_flat=True)

    assert scenes.packed_hits(rule, packed, per_class) == [
        hit._replace(log=number)
        for number, each in enumerate(packed)
        for hit in scenes.packed_hits(rule, [each], per_class)
    ]


@settings(seeded, max_examples=40)
@given(SEEDS)
def test_reading_only_the_classes_needed_never_changes_the_hits(rng):
    packed = [pack(log(*tracks)) for tracks in random_scenes(rng)]
    for _ in range(10):
        rule = random_rule(rng, 2, any_flat=True)
        rule = pick(rng, rule, op("all_of", signals=[objects(pick(rng, "car", "bus")), rule]))
        needed = engine.classes_needed(scenes.parse(rule))
        thinned = [
            replace(each, blocks=[block for block in each.blocks if block.category in needed])
            for each in packed
        ]

        found = scenes.packed_hits(rule, thinned) if any(each.blocks for each in thinned) else []

        assert found == scenes.packed_hits(rule, packed)


def test_a_rule_about_buses_reads_no_other_class():
    rule = op("rule", subject=objects("bus"), scores=[change("lateral_m", 4, 14)])

    assert engine.classes_needed(scenes.parse(rule)) == {"bus"}


def sidestep(track_id, size_m, forward_m=20, start_s=4, duration_s=12, category="car"):
    t_s = clock(duration_s)
    left_m = np.interp(t_s, [start_s, start_s + 3], [size_m, 0])
    return track(track_id, category, t_s, forward_m=forward_m, left_m=left_m)


PAPER_RULE = op(
    "rule",
    subject=objects("car", "truck"),
    gates=[gate("distance_m", "<", 40)],
    scores=[change("lateral_m", 4, 14)],
)


def test_a_change_of_seven_metres_at_scale_fourteen_scores_a_half():
    assert hits(PAPER_RULE, log(sidestep("1", 7))) == [(0, 0, "1", 0.5, 4, 7)]


def test_a_failed_gate_scores_zero():
    assert hits(PAPER_RULE, log(sidestep("1", 7, forward_m=50))) == []


def test_only_clip_binding_lets_another_track_pass_the_gate():
    scene = log(sidestep("far", 7, forward_m=50), sidestep("near", 0))

    assert hits(PAPER_RULE, scene) == []
    assert hits(PAPER_RULE | {"binding": "clip"}, scene) == [(0, 0, "far", 0.5, 4, 7)]


def test_a_gate_must_hold_within_the_gate_window():
    scene = log(sidestep("1", 7, forward_m=np.where(clock(12) < 0.1, 20, 50), start_s=6))

    assert hits(PAPER_RULE, scene) == []
    assert hits(PAPER_RULE | {"gate_window_s": 9}, scene)[0].strength == 0.5


def test_consensus_lies_halfway_between_the_best_track_and_the_mean():
    scene = log(sidestep("1", 7), sidestep("2", 0), sidestep("3", 14, category="bus"))

    (hit,) = hits(PAPER_RULE | {"aggregate": "consensus"}, scene)

    assert (hit.track_id, hit.strength) == ("1", approx((0.5 + 0.25) / 2))


def test_saturated_scores_keep_their_strength_for_ranking():
    found = hits(change("lateral_m", 4, 2), log(sidestep("1", 3)), log(sidestep("1", 7)))

    assert [hit.strength for hit in found] == [1.5, 3.5]


def test_closest_picks_one_track_even_in_a_tie():
    found = signals(op("closest"), [[sidestep("1", 0), sidestep("2", 0)]])[0]

    assert len({track_id for (track_id, _), value in found.items() if value > 0}) == 1


def test_a_gate_on_single_precision_answers_alike_beside_a_double_precision_log():
    t_s = clock(5)
    derived = log(track("1", "car", t_s, forward_m=0.1 + t_s, left_m=0))
    supplied = log(track("1", "car", t_s, distance_m=9 + t_s))
    rule = gate("distance_m", "<=", 0.1)

    assert hits(rule, derived) == hits(rule, derived, supplied)


@mark.parametrize("start_s", [25, 27.5, 28.4, 28.6, 29.9, 30, 31])
def test_an_event_that_straddles_two_clips_is_found_once_and_whole(start_s):
    (hit,) = hits(PAPER_RULE, log(sidestep("1", 7, start_s=start_s, duration_s=60)))

    assert hit.clip == (start_s + 1.5 > 30)
    assert hit[3:] == approx((0.5, start_s, start_s + 3))


def test_each_clip_of_a_long_log_reports_its_own_event():
    t_s = clock(90)
    scene = log(track("1", "car", t_s, a=np.interp(t_s, [10, 12, 70, 72], [0, 4, 4, 2])))

    assert hits(change("a", 4, 8), scene) == [(0, 0, "1", 0.5, 10, 12), (0, 2, "1", 0.25, 70, 72)]


def test_an_event_is_its_definition_on_the_subjects_tracks():
    scene = log(*(track(name, name, clock(5), speed_mps=0) for name in ("ego", "car", "bus")))

    def found(*classes):
        rule = op("event", name="stopped", subject=objects(*classes))
        return {hit.track_id: hit.strength for hit in hits(rule, scene, per_class=True)}

    assert found("car") == {"car": 0.5}
    assert found("vehicle") == {"ego": 0.5, "car": 0.5, "bus": 0.5}

"""The operators and the engine, on packed logs."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx, mark

import naive
import scenes
from random_cases import (
    BASIC,
    RELATING,
    case,
    pick,
    random_cases,
    random_rule,
    signals,
    traffic_cases,
)
from scenes import change, clock, gate, hits, log, objects, op, track
from strive_udf import engine
from strive_udf.fields import CONDITION_FIELDS, FROM_EGO_FIELDS
from strive_udf.language import OPERATORS

pytestmark = mark.filterwarnings("error::RuntimeWarning")
seeded = settings(deadline=None, derandomize=True, database=None, max_examples=25)

SEEDS = st.integers(0, 2**32).map(np.random.default_rng)
SINGLE_PRECISION = 1e-5  # Of positions some tens of metres from the scene's middle.


def assert_same(found, expected, rule="", atol=0):
    assert found.keys() == expected.keys()
    values = [found[key] for key in expected]
    assert_allclose(values, list(expected.values()), rtol=1e-5, atol=atol, err_msg=str(rule))


def checked(rule, cases):
    """Compare a rule with its naive version, and return whether it holds anywhere."""
    found = signals(rule, cases)
    for each, signal in zip(cases, found, strict=True):
        assert_same(signal, each.naive.signal(rule), rule, SINGLE_PRECISION)
    return any(value > 0 for signal in found for value in signal.values())


@mark.parametrize("name", sorted(OPERATORS))
def test_operator_matches_its_definition(name):
    rng = np.random.default_rng(list(name.encode()))

    held = [checked(random_rule(rng, 0, name), traffic_cases()) for _ in range(2)]
    held += [checked(random_rule(rng, 2, name), random_cases(rng)) for _ in range(8)]
    held += [checked(random_rule(rng, 2, name, BASIC), random_cases(rng, 0)) for _ in range(15)]

    assert any(held)


@mark.parametrize("field", [*FROM_EGO_FIELDS, *CONDITION_FIELDS])
def test_a_pairs_field_matches_its_definition(field):
    condition = op("level", field=field, zero=-100, one=0)
    rule = op("relation", subject=objects("any"), others=objects("car"), condition=condition, nth=1)

    assert checked(rule, traffic_cases()[:6])


@mark.parametrize("name", RELATING)
def test_mining_gives_the_tracks_that_hold_and_those_that_made_them(name):
    rng, names = np.random.default_rng(list(name.encode())), ("all_of", "any_of", "unless", "near")

    for _ in range(4):
        rule, (packed, scene) = random_rule(rng, 2, name, names), pick(rng, *traffic_cases())
        first_s = min(t for _, t in scene.samples)

        referred, related = (
            {
                (track_id, t)
                for track_id, t in scene.samples
                if any(a <= t - first_s <= b for a, b in role.get((0, track_id), []))
            }
            for role in scenes.packed_mined(rule, [packed], merge_s=0)
        )

        assert referred == {key for key, value in scene.signal(rule).items() if value > 0}, rule
        assert related == scene.related(rule, referred), rule


@mark.parametrize("aggregate", ["any", "consensus"])
@mark.parametrize("binding", ["track", "clip"])
@settings(seeded, max_examples=60)
@given(SEEDS)
def test_flat_rule_scores_each_track_and_clip_as_defined(binding, aggregate, rng):
    cases = random_cases(rng, traffic=0)
    rule = random_rule(rng, 1, "rule", BASIC) | {"binding": binding, "aggregate": aggregate}

    for (_, scene), found in zip(cases, signals(rule, cases), strict=True):
        scores = {key: naive.score(peak) for key, peak in scene.peaks(found).items()}
        assert_same(scores, scene.flat_scores(**rule))


@settings(seeded, max_examples=80)
@given(SEEDS)
def test_a_logs_best_hit_is_its_signals_peak_on_a_track_that_was_seen_then(rng):
    cases, rule = random_cases(rng, traffic=0), random_rule(rng, 2, names=BASIC)

    found = scenes.packed_hits(rule, [each.packed for each in cases])

    assert len({(hit.log, hit.clip) for hit in found}) == len(found)
    for number, (_, scene) in enumerate(cases):
        own = [hit for hit in found if hit.log == number]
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
    packed = [each.packed for each in random_cases(rng)]
    rule = random_rule(rng, 2, any_flat=True)

    assert scenes.packed_hits(rule, packed, per_class) == [
        hit._replace(log=number)
        for number, each in enumerate(packed)
        for hit in scenes.packed_hits(rule, [each], per_class)
    ]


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
    found = signals(op("closest"), [case([sidestep("1", 0), sidestep("2", 0)])])[0]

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


@mark.parametrize("rate_hz", [1, 10])
@mark.parametrize(("side", "x_m", "y_m"), [("ahead", 12, "t"), ("left", "t", 5)])
def test_a_bus_is_crossed_on_any_face_even_between_two_samples(rate_hz, side, x_m, y_m):
    t_s = clock(7, rate_hz)
    pose = {k: 4 * t_s - 14 if v == "t" else v for k, v in (("x_m", x_m), ("y_m", y_m))}
    scene = log(track("bus", "bus", t_s, x_m=0, y_m=0, yaw_rad=0), track("1", "car", t_s, **pose))

    referred, related = scenes.mined(
        op("crossed_by", subject=objects("bus"), others=objects("car"), side=side), scene
    )

    assert referred["bus"] == related["1"] == [approx((2.25, 4.75), abs=1 / rate_hz)]

"""Mining gives the same answers in any frame, in a mirror and at twice the rate.

Each log goes through all that ingest derives, and then every event and every shorthand is mined.
"""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import mark

import scenes
import town
from scenes import clock, lane_change, log, objects, on_road, op
from strive_loaders.discovery import discover
from strive_sql import library
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import mining
from strive_udf.evaluation import Evaluation
from strive_udf.language import OPERATORS
from transforms import interpolated, mirrored, moved

pytestmark = mark.filterwarnings("error::RuntimeWarning")


@cache
def rules():
    """Return every event, and every shorthand with each value of its first choice."""
    found = {name: op("event", name=name) for name in library.events()}
    for name, operator in OPERATORS.items():
        parameters = {each.name: each.choices for each in operator.parameters}
        if name == "between" or (operator.is_shorthand and "subject" in parameters):
            pair = {"subject": objects("vehicle"), "others": objects("road_user")}
            rule = op(name, **pair if "others" in parameters else {})
            options = next(([{k: v} for v in vs] for k, vs in parameters.items() if vs), [{}])
            found |= {f"{name}{[*each.values()]}": rule | each for each in options}
    return {name: scenes.parse(rule) for name, rule in found.items()}


def mined(logs):
    """Return (start_s, end_s, score) of each interval, by rule, role, log and track."""
    packed = list(map(pack, logs))
    run, ids, found = Evaluation(as_batch(packed)), scenes.track_ids(packed), {}
    for name, rule in rules().items():
        for role, intervals in enumerate(mining.mine(run, rule, merge_ns=500_000_000)):
            for track, start_ns, end_ns, score in zip(*intervals, strict=True):
                key = name, role, *ids[track]
                found.setdefault(key, []).append((start_ns / 1e9, end_ns / 1e9, score))
    return found


def differences(found, expected):
    pairs = {key: (found.get(key, []), expected.get(key, [])) for key in found | expected}
    return {
        key: (one, other)
        for key, (one, other) in pairs.items()
        if len(one) != len(other) or not np.allclose(one, other, rtol=0, atol=0.01)
    }


def unpaired(one, other):
    """Return the intervals of either result that have none within 0.2 s in the other.

    One of a single sample may have none, for it may fall between the other's samples.
    """
    return [
        (*key, start_s, end_s)
        for ours, theirs in ((one, other), (other, one))
        for key, spans in ours.items()
        for start_s, end_s, _ in spans
        if start_s < end_s
        and all(max(abs(a - start_s), abs(b - end_s)) > 0.201 for a, b, _ in theirs.get(key, []))
    ]


def noisy(scene):
    """Add a camera's noise, which is larger along one line, and a leap in position."""
    rng, count = np.random.default_rng(0), len(scene.timestamp_ns)
    sizes = {"x_m": 0.15, "y_m": 0.05, "yaw_rad": 0.01}
    fields = {name: scene.fields[name] + rng.normal(0, size, count) for name, size in sizes.items()}
    fields["y_m"] += 0.7 * (scene.timestamp_ns > scenes.START_NS + 7e9)
    return replace(scene, fields=scene.fields | fields)


@pytest.fixture(scope="module")
def real_logs(shared_data):
    sources = discover([shared_data / "av2/sensor"]).sources
    logs = {each.log_id[:8]: each for source in sources for each in source.read()}
    return [logs["adcf7d18"], replace(logs["3bffdcff"], map=None)]


@pytest.fixture(scope="module", params=["synthetic", "real"])
def original(request):
    if request.param == "real":
        logs = request.getfixturevalue("real_logs")
    else:
        logs = [*map(noisy, town.SCENES), *drives(10)]
    return logs, mined(logs)


def drives(rate_hz):
    """Return a busy road, straight with a map and bent with none, sampled from the true motion."""
    t_s = clock(16, rate_hz)

    def traffic(curvature_per_m):
        def vehicle(name, *motion):
            return on_road(name, name, t_s, *motion, curvature_per_m)

        return (
            vehicle("ego", 12, 0, 0),
            vehicle("bus", 11.3, 27, lane_change(t_s, -1, 0, 3.03, 4)),
            vehicle("truck", 12.4, 51, lane_change(t_s, 0, -1, 8.07, 5)),
            vehicle("car", 15.1, -23, -1),
            vehicle("van", -10.2, 181, 1),
        )

    return [log(*traffic(0), road_map=scenes.street(150.4)), log(*traffic(1 / 300))]


def test_the_scenes_hold_most_of_the_rules(original):
    assert len({name for name, *_ in original[1]}) > 0.7 * len(rules())


@mark.parametrize("move", [(0, -40.3, 7.7, 123_456_789), (2.2, 690_000, 9_300_000, 0)])
def test_shifting_or_rotating_a_scene_changes_nothing(original, move):
    logs, expected = original

    assert differences(mined(moved(each, *move) for each in logs), expected) == {}


def test_mirroring_a_scene_swaps_left_and_right(original):
    logs, expected = original
    other_side = {"left": "right", "right": "left"}

    found = mined(map(mirrored, logs))

    swapped = {
        (re.sub("left|right", lambda side: other_side[side[0]], name), *rest): intervals
        for (name, *rest), intervals in found.items()
    }
    assert differences(swapped, expected) == {}
    assert differences(found, expected)


def test_sampling_at_20_hz_moves_no_interval_by_more_than_a_fifth_of_a_second():
    assert unpaired(mined(drives(20)), mined(drives(10))) == []


def test_interpolating_to_20_hz_moves_no_interval_by_more_than_a_fifth_of_a_second():
    changed = unpaired(mined(map(interpolated, town.SCENES)), mined(town.SCENES))

    # This car loses exactly the least speed of the event, so rounding decides when.
    assert {each[:4] for each in changed} <= {("slowing", 0, 0, "coaster")}


def test_interpolating_real_logs_moves_only_the_few_intervals_that_graze_a_threshold(real_logs):
    expected = mined(real_logs)

    changed = unpaired(mined(map(interpolated, real_logs)), expected)

    assert len({each[:4] for each in changed}) < 0.005 * len(expected)

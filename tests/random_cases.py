"""Seeded random logs and rules, which between them use every operator."""

from dataclasses import replace
from functools import cache
from math import nan
from typing import NamedTuple

import numpy as np

import scenes
from naive_shorthands import Traffic
from scenes import log, objects, op, track
from strive_sql.ingest.blocks import PackedLog, as_batch, pack
from strive_udf.evaluation import Evaluation
from strive_udf.fields import CONDITION_FIELDS, FROM_EGO_FIELDS

CAST = {"ego": "ego", "1": "car", "2": "car", "3": "bus", "4": "pedestrian"}
STREET = scenes.street(junction_m=30)
RELATING = (
    *("relation", "between", "swap", "near", "in_direction", "facing", "heading_toward"),
    *("relative_heading", "crossed_by", "following", "same_lane", "side_of_road", "nth_in_lane"),
    *("time_to_collision", "headway", "post_encroachment"),
)
_LEAVES = ("objects", "gate", "attribute", "metadata", "change", "level")
BASIC = (
    *_LEAVES,
    *("closest", "all_of", "any_of", "none_of", "first_known", "unless", "while_ego"),
    *("ever", "lasting", "above", "rescaled", "windowed", "rule"),
)
_ON_PAIRS = ("all_of", "any_of", "none_of", "ever", "lasting", "containing", "then", "during")


class Case(NamedTuple):
    packed: PackedLog
    naive: Traffic


def pick(rng, *options):
    return options[rng.integers(len(options))]


def _extras(rng, count):
    columns = {
        "a": np.where(rng.random(count) < 0.2, nan, rng.integers(-6, 7, count) / 2),
        "b": rng.integers(-6, 7, pick(rng, 1, count)) / 2,
        "colour": rng.choice(np.array(["red", "blue", None]), count),
    }
    return {name: values for name, values in columns.items() if rng.random() < 0.85}


def random_tracks(rng, long):
    """Times and values are multiples of a half, so that edges and thresholds are met exactly."""
    tracks = []
    for number, track_id in enumerate(rng.permutation(list(CAST))[: rng.integers(1, 6)].tolist()):
        count = rng.integers(1, 14)
        steps_s = rng.choice([0.5, 0.5, 1, 1, 1.5, 4, 26 if long else 2], count)
        columns = _extras(rng, count)
        if track_id != "ego":
            columns["distance_m"] = rng.integers(1, 50, count) + number / 8  # No ties.
        tracks.append(track(track_id, CAST[track_id], np.cumsum(steps_s), **columns))
    return tracks


def random_traffic(rng):
    """Return tracks around the street, on different clocks, with gaps and blanks."""
    tracks = []
    for track_id, category in list(CAST.items())[pick(rng, 0, 0, 1) :]:
        t_s = np.arange(pick(rng, 0, 0, 0.125, 1), 7, pick(rng, 0.25, 0.5, 0.5, 0.5, 1))
        t_s = t_s[(t_s < 3) | (t_s > pick(rng, 0, 0, 0, 5))]
        if category == "pedestrian":
            x_m, y_m, yaw_rad, speed_mps = rng.uniform(10, 30), -5, np.pi / 2, 1.6
        else:
            x_m, y_m = rng.uniform(0, 30), pick(rng, -3.5, 0, 0, 0, 3.5) + rng.normal(0, 0.3)
            yaw_rad, speed_mps = (
                pick(rng, 0, 0, 0, np.pi),
                pick(rng, 0, 1, 1, 1) * rng.uniform(2, 6),
            )
        speed_mps = speed_mps * (1 + pick(rng, 0, 0.4) * np.sin(t_s))
        yaw_rad += rng.normal(0, 0.02) + pick(rng, 0, 0, 0, 0.03, -0.03, 0.2, -0.2) * t_s
        steps_m = speed_mps * np.exp(1j * yaw_rad) * np.diff(t_s, prepend=0)
        position_m = x_m + 1j * y_m + np.cumsum(steps_m)
        position_m[rng.random(len(t_s)) < pick(rng, 0, 0, 0.15)] = complex(nan, nan)
        columns = {"x_m": position_m.real, "y_m": position_m.imag} | _extras(rng, len(t_s))
        columns |= pick(rng, {"yaw_rad": yaw_rad}, {"yaw_rad": yaw_rad}, {})
        columns |= pick(rng, {"length_m": rng.uniform(1, 6), "width_m": rng.uniform(0.5, 3)}, {})
        tracks.append(track(track_id, category, t_s, **columns))
    sign = {"x_m": 29 + rng.normal(0, 0.2), "y_m": -6, "yaw_rad": np.pi}
    return [*tracks, track("5", "stop_sign", np.arange(8), **sign)]


def case(tracks, road_map=None, metadata=None):
    packed = pack(log(*tracks, road_map=road_map, metadata=metadata))
    by_id, lane_links = {each.id: each for each in tracks}, None
    read = [
        replace(by_id[track_id], columns=by_id[track_id].columns | fields)
        for track_id, fields in scenes.packed_fields(packed).items()
    ]
    if road_map:
        rows = np.frombuffer(packed.lane_links, "<i8").reshape(-1, 3).tolist()
        lane_links = {(a, b): bits for a, b, bits in rows}
    return Case(packed, Traffic(read, scenes.events(), metadata or {}, lane_links))


@cache
def unplaced_cases():
    rng = np.random.default_rng(1)
    weather = {}, {"weather": "Rain"}, {"weather": "sun"}
    return [case(random_tracks(rng, i % 5 < 2), metadata=weather[i % 3]) for i in range(60)]


@cache
def traffic_cases():
    """Every other one has a map."""
    rng = np.random.default_rng(2)
    return [case(random_traffic(rng), None if i % 2 else STREET) for i in range(12)]


def random_cases(rng, traffic=2):
    """Return a batch's logs, of which so many have positions."""
    cases = [pick(rng, *traffic_cases()) for _ in range(traffic)]
    cases += [pick(rng, *unplaced_cases()) for _ in range(1 if traffic else rng.integers(1, 4))]
    return [cases[i] for i in rng.permutation(len(cases))]


def signals(rule, cases):
    """Return each log's signal, by track id and time, from one batch of them all."""
    packed = [each.packed for each in cases]
    batch = as_batch(packed)
    values = scenes.by_track(packed, batch, Evaluation(batch)(scenes.parse(rule)))
    return [
        {
            (own.id, t): value
            for own in each.naive.tracks.values()
            for t, value in zip(own.t_s.tolist(), values[number, own.id].tolist(), strict=True)
        }
        for number, each in enumerate(cases)
    ]


def random_condition(rng, depth):
    if depth and rng.random() < 0.6:
        return random_rule(
            rng, 1, pick(rng, *_ON_PAIRS), child=lambda: random_condition(rng, depth - 1)
        )
    field = pick(rng, *FROM_EGO_FIELDS, *CONDITION_FIELDS)
    return pick(
        rng,
        *[op("gate", field=field, comparison=pick(rng, "<", ">"), value=pick(rng, 0.6, 0.9, 3.3))]
        * 4,
        op("while_ego", signal=random_rule(rng, 0)),
        op("event", name="nearing"),
        random_rule(rng, 1, names=(*_LEAVES, "near", "ever")),
    )


def random_rule(rng, depth, name=None, names=None, any_flat=False, child=None):
    """Return a rule of the named operator over others from `names`, which by default are all."""

    def descend(name=None):
        return random_rule(rng, depth - 1, name, names, any_flat)

    child = child or descend

    def children(least=1):
        return [child() for _ in range(rng.integers(least, 3))]

    def tracks():
        usual = objects("any"), objects("any"), objects("car"), objects("car", "bus", "ego")
        return pick(rng, *usual) if depth < 1 or rng.random() < 0.6 else child()

    def some(**options):
        """Leave out a third, which then take their defaults."""
        return {key: pick(rng, *values) for key, values in options.items() if rng.random() < 0.67}

    def own(**options):
        return lambda: {"subject": tracks()} | some(**options)

    def pair(**options):
        reach = {"within_m": (3, 8, 20)}
        return lambda: {"subject": tracks(), "others": tracks()} | some(**reach | options)

    def flat():
        scores = children(0)
        weights = [pick(rng, 0, 1, 3) if i else 1 for i in range(len(scores))]
        rule = {"subject": tracks(), "gates": children(0), "scores": scores, "weights": weights}
        if any_flat:
            rule["binding"] = pick(rng, "track", "clip")
            rule["aggregate"] = pick(rng, "any", "consensus")
        return rule

    def swap():
        inner = random_rule(rng, depth - 1, pick(rng, *RELATING), names, any_flat)
        joined = op(pick(rng, "all_of", "any_of"), signals=[inner, child()])
        return {"signal": pick(rng, inner, inner, joined)}

    def event():
        name = pick(rng, "rising", "nearing", "nearing", "slowing")
        return {"name": name, "subject": tracks()} | (
            some(target=[tracks()]) if name == "nearing" else {}
        )

    field = pick(rng, "a", "b", "abs(a)")
    sides, ways = ("ahead", "behind", "left", "right"), ("any", "left", "right")
    makers = {
        "objects": lambda: {"classes": rng.choice(list(CAST.values()), 2).tolist()},
        "gate": lambda: {
            "field": field,
            "comparison": pick(rng, "<", "<=", ">", ">=", "=", "!="),
            "value": pick(rng, -1, 0, 0.5, 2),
        },
        "attribute": lambda: {"name": "colour", "value": pick(rng, "red", "Red", "blue")},
        "metadata": lambda: {"key": "weather", "value": pick(rng, "rain", "SUN")},
        "change": lambda: (
            {"field": field, "window_s": pick(rng, 0.5, 1, 2, 40), "scale": pick(rng, 1, 4, 8)}
            | some(direction=("any", "up", "down"), minimum=(0, 1.5))
        ),
        "level": lambda: {"field": field, "zero": pick(rng, -3, 0, 3), "one": pick(rng, -1, 1)},
        # Rounding would decide a tie with these thresholds, so none is met exactly.
        "windowed": lambda: (
            {"field": field, "zero": pick(rng, -1.0123, 0.5123), "one": pick(rng, -2, 2)}
            | some(statistic=("total", "net", "highest", "lowest", "range"))
            | some(before_s=(0.75, 2), after_s=(1, 40))
        ),
        "above": lambda: {"signal": child(), "score": pick(rng, 0, 0.3123, 1.2123)},
        "rescaled": lambda: {
            "signal": child(),
            "zero": pick(rng, 0, 0.3123),
            "one": pick(rng, 1, 2),
        },
        "closest": own(),
        **dict.fromkeys(
            ("all_of", "any_of", "none_of", "first_known"), lambda: {"signals": children()}
        ),
        **dict.fromkeys(("unless", "while_ego", "during"), lambda: {"signal": child()}),
        "ever": lambda: {"signal": child()} | some(before_s=(1, 3), after_s=(0, 1.5)),
        "lasting": lambda: {"signal": child(), "scale_s": pick(rng, 1, 4)} | some(minimum_s=(1, 2)),
        "rule": flat,
        "event": event,
        "containing": lambda: {"signal": child(), "marker": child()},
        "overall_change": lambda: (
            {"signal": child(), "field": field, "scale": 4} | some(minimum=(1, 2))
        ),
        "then": lambda: {"first": child(), "second": child()} | some(within_s=(0, 1, 2)),
        "without": lambda: (
            {"signal": child(), "excluded": child()} | some(before_s=(1,), after_s=(2,))
        ),
        "while": lambda: (
            {"signal": child(), "meanwhile": child()} | some(by=("other",), within_m=(8,))
        ),
        "relation": lambda: (
            pair(at_least=(1, 1, 2), nearest=(1, 2, 9), **some(nth=[(1, 2)]))()
            | some(condition=[random_condition(rng, min(depth, 2))])
        ),
        "between": lambda: pair(least_angle_deg=(60, 160))() | some(second=[tracks()]),
        "swap": swap,
        "near": pair(at_least=(1, 2, 3)),
        "in_direction": pair(side=sides, margin_m=(0, 3), at_least=(1, 2), nearest=(1, 2)),
        "facing": pair(within_deg=(10, 100)),
        "heading_toward": pair(within_deg=(10, 100), min_mps=(0.1, 2)),
        "relative_heading": pair(direction=("opposite", "perpendicular")),
        "crossed_by": pair(side=sides, sense=("clockwise", "anticlockwise"), margin_m=(3, 8)),
        "following": pair(),
        "same_lane": pair(),
        "side_of_road": pair(side=("opposite",)),
        "nth_in_lane": pair(n=(1, 2), side=("behind",)),
        "time_to_collision": pair(under_s=(1, 10)),
        "headway": pair(under_s=(2, 10)),
        "post_encroachment": pair(under_s=(1, 5), min_angle_deg=(0, 60)),
        "stationary": own(extent_m=(1, 15)),
        "moving": own(min_mps=(0, 2), max_mps=(3, 5)),
        "accelerating": own(min_mps2=(-0.5, 0.2), max_mps2=(1, 2)),
        "braking": own(min_mps2=(0.3, 1.5)),
        "lateral_acceleration": own(min_mps2=(-0.3, 0.1), max_mps2=(0.2, 1)),
        "turning": own(direction=ways, min_deg=(5, 60)),
        "changing_lanes": own(direction=ways),
        "on_lane_type": own(lane_type=("bus", "bike")),
        **dict.fromkeys(
            ("near_intersection", "at_crossing", "at_stop_sign"), own(within_m=(2, 15))
        ),
        **dict.fromkeys(("on_road", "on_intersection", "in_drivable_area"), own()),
        **dict.fromkeys(("wrong_way", "jaywalking"), own()),
    }
    name = name or pick(rng, *((names or makers) if depth > 0 else _LEAVES))
    assert name in makers, f"{name} needs random arguments here, and a naive version."
    return op(name, **makers[name]())

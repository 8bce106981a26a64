"""Small hand-built logs, and ways to run rules on them with no database."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from strive_loaders.log import EGO, Log
from strive_loaders.road_map import Lane, RoadMap
from strive_sql import library
from strive_sql.ingest import scoring
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import engine, mining, rules
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.evaluation import Evaluation
from strive_udf.fields import FIELDS, SCENE_FIELDS

LANE_M = 3.5
START_NS = 1_700_000_000_000_000_000
PROFILES = {
    "cosine": lambda u: (1 - np.cos(np.pi * u)) / 2,
    "quintic": lambda u: u**3 * (10 - 15 * u + 6 * u**2),
    "smoothstep": lambda u: u**2 * (3 - 2 * u),
    "linear": lambda u: u,
}


@dataclass(frozen=True)
class Track:
    id: str
    category: str
    t_s: np.ndarray
    columns: dict  # Floats for a field, objects for an attribute.

    def __getitem__(self, name):
        return self.columns[name]

    def having(self, **columns):
        return track(self.id, self.category, self.t_s, **self.columns | columns)

    def without(self, *names):
        return replace(self, columns={k: v for k, v in self.columns.items() if k not in names})

    def rows(self, kept):
        columns = {name: values[kept] for name, values in self.columns.items()}
        return replace(self, t_s=self.t_s[kept], columns=columns)


class Hit(NamedTuple):
    log: int
    clip: int
    track_id: str
    strength: float
    start_s: float
    end_s: float


def clock(duration_s, rate_hz=10):
    return np.arange(round(duration_s * rate_hz) + 1) / rate_hz


def track(track_id, category, t_s, **columns):
    """Return a track. A column is one value or one for each time; text makes it an attribute."""
    t_s = np.asarray(t_s, float)
    arrays = {name: np.broadcast_to(values, t_s.shape) for name, values in columns.items()}
    typed = {k: v.astype(object if v.dtype.kind in "OU" else float) for k, v in arrays.items()}
    return Track(track_id, category, t_s, typed)


def log(*tracks, log_id="scene", road_map=None, metadata=None):
    is_text = {k: v.dtype == object for each in tracks for k, v in each.columns.items()}
    columns = {
        name: np.concatenate(
            [each.columns.get(name, [None if text else np.nan] * len(each.t_s)) for each in tracks]
        )
        for name, text in is_text.items()
    }
    t_s = np.concatenate([each.t_s for each in tracks])
    return Log(
        log_id,
        "a test",
        tuple(each.id for each in tracks),
        tuple(each.category for each in tracks),
        np.cumsum([0, *(len(each.t_s) for each in tracks)]),
        START_NS + np.rint(t_s * 1e9).astype(np.int64),
        {name: values for name, values in columns.items() if not is_text[name]},
        {name: values for name, values in columns.items() if is_text[name]},
        metadata or {},
        road_map,
    )


def lane_change(t_s, from_lane, to_lane, start_s, duration_s, profile="cosine"):
    """Return the lane at each time. The ego's is 0, and the one to its left is 1."""
    share = np.clip((t_s - start_s) / duration_s, 0, 1)
    return from_lane + (to_lane - from_lane) * PROFILES[profile](share)


def on_road(track_id, category, t_s, speed_mps, ahead_m=0.0, lane=0.0, curvature_per_m=0.0):
    """Return true world poses on a straight or an arc that leaves the origin along x."""
    station_m, offset_m = ahead_m + speed_mps * t_s, lane * LANE_M + 0 * t_s
    road_rad = station_m * curvature_per_m
    x_m = station_m * np.sinc(road_rad / np.pi) - offset_m * np.sin(road_rad)
    y_m = station_m * np.sinc(road_rad / (2 * np.pi)) * np.sin(road_rad / 2)
    y_m += offset_m * np.cos(road_rad)
    yaw_rad = road_rad + np.arctan2(
        np.gradient(offset_m, t_s), speed_mps * (1 - curvature_per_m * offset_m)
    )
    return track(track_id, category, t_s, x_m=x_m, y_m=y_m, yaw_rad=wrap(yaw_rad))


def street(junction_m=60, length_m=400):
    """Return lanes 0 and -1 (for buses) along x and lane 1 against it, cut by an intersection.

    The intersection is 15 m long, and a crossing lies from 6 m to 2 m before it.
    """
    edges_m, lanes = (-100, junction_m, junction_m + 15, length_m), []
    for part in range(3):
        for row, (lane, sense) in enumerate(((-1, 1), (0, 1), (1, -1))):
            x_m = np.array(edges_m[part : part + 2], float)[::sense]
            sides_m = (
                np.column_stack([x_m, [(lane + sense * s) * LANE_M] * 2]) for s in (0.5, -0.5)
            )
            index = len(lanes)
            lanes.append(
                Lane(
                    *sides_m,
                    kind="bus" if lane < 0 else "vehicle",
                    is_intersection=part == 1,
                    successors=(index + 3 * sense,) if 0 <= part + sense < 3 else (),
                    left_neighbour=index + sense,
                    right_neighbour=index - 1 if row == 1 else None,
                )
            )

    def across(from_m, to_m):
        return np.array([(from_m, -6), (to_m, -6), (to_m, 6), (from_m, 6)], float)

    crossing_m = across(junction_m - 6, junction_m - 2)
    return RoadMap(tuple(lanes), (crossing_m,), (across(-100, length_m),))


def wrap(angle_rad):
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def noisy(each, rng, noise_m):
    """Add white noise to the positions, and a tenth as much in radians to the yaw."""
    sizes = dict.fromkeys(("x_m", "y_m", "forward_m", "left_m"), noise_m)
    sizes["yaw_rad"] = noise_m / 10
    return each.having(
        **{
            name: values + rng.normal(0, sizes[name], len(values))
            for name, values in each.columns.items()
            if name in sizes
        }
    )


def from_ego(ego, *others):
    """Return the ego as speed and yaw rate, and tracks on its clock in its frame."""
    cos, sin = np.cos(ego["yaw_rad"]), np.sin(ego["yaw_rad"])
    speed_mps = np.hypot(np.gradient(ego["x_m"], ego.t_s), np.gradient(ego["y_m"], ego.t_s))
    yaw_rate_radps = np.gradient(np.unwrap(ego["yaw_rad"]), ego.t_s)
    tracks = [track(EGO, "ego", ego.t_s, speed_mps=speed_mps, yaw_rate_radps=yaw_rate_radps)]
    for other in others:
        dx_m, dy_m = other["x_m"] - ego["x_m"], other["y_m"] - ego["y_m"]
        tracks.append(
            other.without("x_m", "y_m").having(
                forward_m=dx_m * cos + dy_m * sin,
                left_m=dy_m * cos - dx_m * sin,
                yaw_rad=wrap(other["yaw_rad"] - ego["yaw_rad"]),
            )
        )
    return tracks


def op(operator, /, **arguments):
    return {"op": operator, **arguments}


def objects(*classes):
    return op("objects", classes=list(classes))


def gate(field, comparison, value):
    return op("gate", field=field, comparison=comparison, value=value)


def change(field, window_s, scale, **options):
    return op("change", field=field, window_s=window_s, scale=scale, **options)


@cache
def events():
    """Return the library's definitions, and two that random scenes often meet."""
    own = {"nearing": change("distance_m", 2, 8, direction="down"), "rising": change("a", 1, 4)}
    return {name: event.rule for name, event in library.events().items()} | own


def parse(rule):
    """Return the tree of a rule that may use the events, fields a and b, and a colour."""
    vocabulary = rules.Vocabulary(("a", "b"), ("colour", "source_category"), events())
    return rules.parse(rule, vocabulary)


def track_ids(packed):
    """Return the log's number and the track's id, for each track of these logs' batch."""
    return [
        (number, track_id)
        for number, each in enumerate(packed)
        for block in each.blocks
        for track_id in block.track_ids
    ]


def by_track(packed, batch, values):
    parts = np.split(values, batch.track_starts[1:-1])
    return dict(zip(track_ids(packed), parts, strict=True))


def stored(*tracks):
    """Return every field of every track, as a rule would read it."""
    return packed_fields(pack(log(*tracks)))


def packed_fields(packed):
    batch, fields = as_batch([packed]), {}
    for name in (*FIELDS, *SCENE_FIELDS, *packed.log.fields):
        for (_, track_id), values in by_track([packed], batch, batch.field(name)).items():
            fields.setdefault(track_id, {})[name] = values
    return fields


def packed_mined(rule, packed, merge_s=0.5):
    """Return the referred and the related intervals in seconds, by log number and track id."""
    ids, roles = track_ids(packed), ({}, {})
    found = mining.mine(Evaluation(as_batch(packed)), parse(rule), round(merge_s * 1e9))
    for role, intervals in zip(roles, found, strict=True):
        for number, start_ns, end_ns, _ in zip(*(c.tolist() for c in intervals), strict=True):
            role.setdefault(ids[number], []).append((start_ns / 1e9, end_ns / 1e9))
    return roles


def mined(rule, scene, merge_s=0.5):
    """Return one log's referred and related intervals, by track id."""
    roles = packed_mined(rule, [pack(scene)], merge_s)
    return tuple({track_id: spans for (_, track_id), spans in role.items()} for role in roles)


def packed_hits(rule, packed, per_class=False):
    found = engine.hits(Evaluation(as_batch(packed)), parse(rule), per_class)
    ids = track_ids(packed)
    return [
        Hit(*divmod(clip, CLIPS_PER_LOG), ids[track][1], strength, start_ns / 1e9, end_ns / 1e9)
        for clip, track, strength, start_ns, end_ns in zip(
            *(column.tolist() for column in found), strict=True
        )
    ]


def hits(rule, *logs, per_class=False):
    return packed_hits(rule, [pack(each) for each in logs], per_class)


def track_hits(rule, scene, track_id):
    """Return one track's hits, even where another of its class scores higher."""
    own = np.repeat(np.array(scene.track_ids) == track_id, np.diff(scene.track_starts))
    marked = replace(scene, fields=scene.fields | {"a": own.astype(float)})
    return hits(op("all_of", signals=[gate("a", "=", 1), rule]), marked)


@cache
def library_rules():
    return {name: parse(event.rule) for name, event in library.events().items()}


def library_scores(*logs):
    """Return, for each log, the scores that ingest would store."""
    return scoring.score([pack(each) for each in logs], library_rules())

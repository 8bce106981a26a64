"""Stage a scenario, fill in the traffic around it, and record the drive."""

import math
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from strive_loaders.log import EGO, Log
from strive_sql.demo import background, captions, sensor
from strive_sql.demo.drive import Drive, KnownEvent
from strive_sql.demo.kinematics import RATE_HZ, Floats, gets_in_the_way
from strive_sql.demo.paths import MARKED_BENDS, lay_road
from strive_sql.demo.scenarios import BY_NAME, DEFAULT_MIX, SCENARIOS
from strive_sql.demo.scene import Scene

_FLEET = ("fleet-01", "fleet-02", "fleet-03", "fleet-04", "fleet-05")
_OTHER_TRACKS = (4, 4, 5, 5, 6, 6, 7, 7)
_FIRST_START_S = 1_700_000_000
_YEAR_S = 365 * 24 * 3600


def traffic(
    count: int, seed: int = 0, scenarios: Sequence[str] | None = None, noise: float = 1.0
) -> Iterator[Drive]:
    """Yield drives that take the scenarios in turn, by default all of them.

    A drive does not depend on count. Noise scales the sensor's errors and dropped frames
    and changes nothing else, so 0 gives the true poses of the same drive.
    """
    mix = DEFAULT_MIX if scenarios is None else tuple(scenarios)
    if not mix or isinstance(scenarios, str) or not BY_NAME.keys() >= set(mix):
        raise ValueError(f"scenarios must list some of {', '.join(SCENARIOS)}; got {scenarios!r}.")
    if count < 0:
        raise ValueError(f"count must be 0 or more; got {count}.")
    if not 0 <= noise < math.inf:
        raise ValueError(f"noise must be a finite number, 0 or more; got {noise}.")
    return (
        _drive(f"synthetic-{seed}-{index:06d}", mix[index % len(mix)], float(noise))
        for index in range(count)
    )


def _drive(log_id: str, name: str, noise: float) -> Drive:
    rng, scenario = Random(log_id), BY_NAME[name]
    scene = Scene(rng, scenario.urban_only or rng.random() < 0.4, scenario.by_ego)
    scenario.script(scene)
    scene.events.sort(key=lambda scripted: scripted.event != scenario.event)

    weather, light = rng.choice(captions.WEATHERS), rng.choice(captions.LIGHTS)
    road = "urban" if scene.urban else "highway"
    metadata = {
        "synthetic": True,
        "scenario": name,
        "weather": weather,
        "light": light,
        "vehicle": rng.choice(_FLEET),
        "road": road,
    }
    log = _record(scene, _act_out(scene), noise, log_id, metadata)
    events = tuple(_known_events(scene, log))
    other = scene.events[0].other or scene.ego
    caption = captions.write_caption(rng, weather, light, road, events[0], other.category)
    return Drive(log, name, events, caption)


def _act_out(scene: Scene) -> Floats:
    """Add background traffic to the scene, and return every actor's true poses."""
    rng, ego, actors = scene.rng, scene.ego, scene.actors
    road = lay_road(
        rng,
        rng.choice(scene.shapes),
        max(scene.cruise_mps, *(actor.speed_mps for actor in actors)),
        ego.distance_m(scene.event_s, 0.0),
        ego.distance_m(scene.event_s, scene.duration_s),
        marked=scene.shapes == MARKED_BENDS,
    )
    poses = np.empty((1 + rng.choice(_OTHER_TRACKS), 3, scene.frames))
    for track, actor in enumerate(actors):
        actor.trace(rng, road, poses[track])
    branching = [(actor, poses[track]) for track, actor in enumerate(actors) if actor.branch]

    for actor in background.candidates(scene):
        pose = poses[len(actors)]
        actor.trace(rng, road, pose)
        for other, other_pose in branching:
            ahead_m = 1.5 * actor.speed_mps + (actor.length_m + other.length_m) / 2 + 3
            # Wide enough to be safe, yet it lets traffic pass in the next lane before a turn.
            if gets_in_the_way(pose, other_pose, ahead_m, 2.9) or gets_in_the_way(
                other_pose, pose, other.speed_mps + (actor.length_m + other.length_m) / 2, 2.9
            ):
                break
        else:
            actors.append(actor)
            if len(actors) == len(poses):
                break
    return poses[: len(actors)]


def _record(
    scene: Scene, poses: Floats, noise: float, log_id: str, metadata: dict[str, object]
) -> Log:
    rng, frames, count = scene.rng, scene.frames, len(scene.actors)
    tracks = [(0, frames - 1, scene.ego.length_m, scene.ego.width_m)]
    for actor in scene.actors[1:]:
        # Some tracks start late or end early, but not so as to hide what they are there for.
        from_s, to_s = actor.anchor_s - 3, actor.anchor_s + 3
        for _, doer, (start_s, end_s), other in scene.events:
            if actor is doer or actor is other:
                from_s, to_s = min(from_s, start_s - 1), max(to_s, end_s + 1)
        first, last, fate = 0, frames - 1, rng.random()
        if fate < 0.12:
            first = int(rng.random() * max(from_s * RATE_HZ, 0))
        elif fate < 0.24:
            last -= int(rng.random() * max(last - to_s * RATE_HZ, 0))
        tracks.append((first, last, actor.length_m, actor.width_m))

    errors = np.random.Generator(np.random.SFC64(rng.getrandbits(64)))
    track_starts = np.empty(count + 1, np.int64)
    timestamp_ns = np.empty(count * frames, np.int64)
    fields = np.empty((len(sensor.FIELDS), count * frames))
    sensor.observe(
        poses,
        np.array(tracks),
        (_FIRST_START_S + rng.randrange(_YEAR_S)) * 1_000_000_000,
        noise,
        errors.standard_normal((count, frames, 3), np.float32),
        errors.random((count, frames), np.float32),
        track_starts,
        timestamp_ns,
        fields,
    )
    rows = track_starts[-1]
    # Shuffled, so that an id does not give away who was scripted.
    numbers = rng.sample(range(1, 20), count - 1)
    return Log(
        log_id=log_id,
        source="synthetic traffic",
        track_ids=(EGO, *map(str, numbers)),
        source_categories=tuple([actor.category for actor in scene.actors]),
        track_starts=track_starts,
        timestamp_ns=timestamp_ns[:rows],
        fields=dict(zip(sensor.FIELDS, fields[:, :rows], strict=True)),
        metadata=metadata,
    )


def _known_events(scene: Scene, log: Log) -> Iterator[KnownEvent]:
    """Yield the scripted events, cut to the time in which their actor was seen."""
    starts, timestamp_ns = log.track_starts.tolist(), log.timestamp_ns
    for event, actor, (start_s, end_s), other in scene.events:
        track = scene.actors.index(actor)
        first_s = (timestamp_ns.item(starts[track]) - timestamp_ns.item(0)) / 1e9
        last_s = (timestamp_ns.item(starts[track + 1] - 1) - timestamp_ns.item(0)) / 1e9
        yield KnownEvent(
            event,
            log.track_ids[track],
            actor.category,
            max(start_s, first_s),
            min(end_s, last_s),
            log.track_ids[scene.actors.index(other)] if other else None,
        )

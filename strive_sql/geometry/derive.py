"""Work out every field that a log's given columns allow."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from strive_loaders.road_map import RoadMap
from strive_sql.geometry import lane_changes, lane_shift, motion, relative, scene
from strive_sql.geometry.motion import Motion, wrap
from strive_sql.geometry.path import Path
from strive_sql.geometry.relative import Ego
from strive_sql.geometry.road import Road
from strive_sql.geometry.sideways import Placement
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.arrays import Floats, Mask
from strive_udf.taxonomy import GROUPS

_LARGEST_MEASUREMENT = 1e9  # Beyond it, a value is a source's mark for "invalid", such as FLT_MAX.


def derive(
    timeline: Timeline,
    classes: Sequence[str],
    columns: Mapping[str, Reals],
    road_map: RoadMap | None,
    is_stop_sign: Mask,
) -> tuple[dict[str, Floats], bytes | None]:
    """Return the given columns with the derived fields, in single precision, and the lane links."""
    unknown = np.full(len(timeline.t_s), np.nan)
    given = defaultdict(
        lambda: unknown,
        {k: np.where(np.abs(v) < _LARGEST_MEASUREMENT, v, np.nan) for k, v in columns.items()},
    )
    wheeled = np.array([name in GROUPS["wheeled"] for name in classes])
    ego = Ego(timeline, classes.index("ego") if "ego" in classes else None)

    x_m, y_m, yaw_rad = _place_in_world(timeline, ego, given, wheeled)
    timeline = timeline.split_at_jumps(x_m, y_m, ego.across_sight_m(x_m, y_m))
    world = motion.estimate(timeline, x_m, y_m, yaw_rad, wheeled)
    fields = motion.own_fields(timeline, world, given["speed_mps"], given["yaw_rate_radps"])
    forward_m, left_m = ego.seen_from(x_m, y_m, yaw_rad, world)
    forward_m = np.where(np.isnan(given["forward_m"]), forward_m, given["forward_m"])
    left_m = np.where(np.isnan(given["left_m"]), left_m, given["left_m"])

    if ego.has(world.x_m + world.y_m + world.heading_rad):
        fields |= _on_road(timeline, ego, world, wheeled)
        seen = ego.relative(world)
    else:
        # With no ego motion, the ego's own frame stands in for the road.
        turned_rad = given["yaw_rad"] - np.nan_to_num(ego.at_samples(world.heading_rad))
        seen = motion.estimate(timeline, forward_m, left_m, turned_rad, wheeled)
        nowhere = Placement.nowhere(unknown)
        off_road = lane_shift.measure(timeline, world, nowhere, wheeled)
        fields |= {
            "along_m": forward_m,
            "lateral_m": left_m,
            "lane_shift_m": np.where(ego.is_ego, np.nan, timeline.prefer(off_road, seen.y_m)),
            "road_angle_rad": np.abs(wrap(turned_rad + forward_m * 0)),
        }
    sizes_m = scene.sizes_m(timeline, classes, given)
    offset_m = given["box_offset_m"]
    fields |= relative.fields(ego, sizes_m, offset_m, seen, fields["speed_mps"], fields["along_m"])
    fields["extent_m"] = scene.extent_m(timeline, world)
    boxes = scene.centred(world, offset_m)
    if not np.isnan(world.x_m[~ego.is_ego]).all() or ego.has(given["x_m"]):
        fields |= scene.fields(boxes)
    elif not np.isnan(seen.x_m[~ego.is_ego]).all():
        fields |= scene.fields(scene.centred(ego.at_rest(seen), offset_m))
    lane_links = None
    if road_map is not None:
        from strive_sql.maps.facts import map_facts  # Shapely is slow to import.

        facts = map_facts(road_map, timeline, boxes, *sizes_m, is_stop_sign)
        fields |= facts.fields
        lane_links = facts.lane_links.astype("<i8").tobytes()
    apart_m = np.hypot(x_m - ego.at_samples(x_m), y_m - ego.at_samples(y_m))
    fields["distance_m"] = timeline.prefer(np.hypot(forward_m, left_m), apart_m)
    fields["distance_m"][ego.rows] = np.nan
    if not any(ego.has(given[name]) for name in ("x_m", "yaw_rad", "yaw_rate_radps")):
        # The ego was only assumed to go straight.
        for name in (
            "heading_rad",
            "yaw_rate_radps",
            "curvature_per_m",
            "lateral_accel_mps2",
            "lane_shift_m",
        ):
            fields[name] = np.where(ego.is_ego, np.nan, fields[name])

    result: dict[str, Floats] = {name: values.astype(np.float32) for name, values in fields.items()}
    for name, values in columns.items():
        result[name] = timeline.prefer(values, fields.get(name, unknown))
    for name, values in ("forward_m", forward_m), ("left_m", left_m):
        if name in columns:
            result[name] = np.where(np.isnan(columns[name]), values, columns[name])
        else:
            result[name] = values.astype(np.float32)
    return result, lane_links


def _place_in_world(
    timeline: Timeline, ego: Ego, given: Mapping[str, Reals], wheeled: Mask
) -> tuple[Reals, Reals, Reals]:
    """Return positions and yaws in a fixed frame: the given one, or the ego's dead reckoning."""
    x_m, y_m, yaw_rad = given["x_m"], given["y_m"], given["yaw_rad"]
    forward_m, left_m = given["forward_m"], given["left_m"]
    if np.isnan(x_m).all() and ego.has(given["speed_mps"]):
        heading_rad = motion.unwrap(timeline, yaw_rad, wheeled)
        if not np.nan_to_num(yaw_rad[ego.rows]).any():  # Then the others' yaws are from the ego's.
            heading_rad = timeline.prefer(
                timeline.integrate(given["yaw_rate_radps"]), timeline.t_s * 0
            )
            yaw_rad = np.where(ego.is_ego, 0, yaw_rad) + ego.at_samples(heading_rad)
        x_m, y_m = (
            np.where(ego.is_ego, timeline.integrate(given["speed_mps"] * part(heading_rad)), np.nan)
            for part in (np.cos, np.sin)
        )
    missing = np.isnan(x_m) & ~np.isnan(forward_m) & ~ego.is_ego
    if missing.any() and ego.has(x_m):
        heading_rad = ego.heading(yaw_rad, motion.estimate(timeline, x_m, y_m, yaw_rad, wheeled))
        cos, sin = np.cos(heading_rad), np.sin(heading_rad)
        x_m = np.where(missing, ego.at_samples(x_m) + forward_m * cos - left_m * sin, x_m)
        y_m = np.where(missing, ego.at_samples(y_m) + forward_m * sin + left_m * cos, y_m)
    return x_m, y_m, yaw_rad


def _on_road(timeline: Timeline, ego: Ego, world: Motion, wheeled: Mask) -> dict[str, Reals]:
    rows = ego.rows
    heading_rad = world.heading_rad[rows]
    path = Path.driven(timeline.t_s[rows], world.x_m[rows], world.y_m[rows], heading_rad)
    start_rad, end_rad = heading_rad[~np.isnan(heading_rad)][[0, -1]]
    placement = Road.along(path, [], start_rad, end_rad).place(timeline, world)
    witnessing = timeline.spread(wheeled) & ~ego.is_ego
    if changes := lane_changes.of_ego(path, timeline, placement, witnessing):
        placement = Road.along(path, changes, start_rad, end_rad).place(timeline, world)
    shift_m = lane_shift.measure(timeline, world, placement, wheeled)
    return {
        "along_m": placement.station_m - ego.at_samples(placement.station_m),
        "lateral_m": placement.offset_m - ego.at_samples(placement.offset_m),
        "road_angle_rad": placement.angle_rad,
        "lane_shift_m": np.where(ego.is_ego, placement.offset_m, shift_m),
    }

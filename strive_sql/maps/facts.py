"""Work out all that a map says about a log's samples."""

from dataclasses import dataclass

import numpy as np

from strive_loaders.road_map import RoadMap
from strive_sql.geometry.motion import Motion, wrap
from strive_sql.geometry.timeline import Reals, Timeline
from strive_sql.maps import lane_changes, lane_choice, stop_signs
from strive_sql.maps.lane_graph import LaneGraph
from strive_sql.maps.lane_shapes import LaneShapes, Visits
from strive_sql.maps.regions import Cells, Footprints, Regions
from strive_udf.arrays import Ints, Mask

FARTHEST_M = 20.0
LANE_TYPES = {"vehicle": 1, "bus": 2, "bike": 3}

_MOVING_MPS = 1.0


@dataclass(frozen=True)
class MapFacts:
    fields: dict[str, Reals]  # Per sample, and NaN where its position is unknown.
    lane_links: Ints  # Sorted rows of (lane a, lane b, the bits of lane_graph.Link).


def map_facts(
    road_map: RoadMap,
    timeline: Timeline,
    motion: Motion,
    length_m: Reals,
    width_m: Reals,
    is_stop_sign: Mask,
) -> MapFacts:
    """Place the centres of boxes on the map. Sizes are per sample, `is_stop_sign` per track.

    On a lane, `lane_angle_rad` is also NaN if the track has neither a heading nor a course.
    """
    cells = Cells.of(motion.x_m, motion.y_m)
    shapes = LaneShapes(road_map.lanes)
    graph = LaneGraph(road_map.lanes, shapes)
    visits = shapes.visits(cells)
    angle_rad = _travel_angles_rad(visits, motion)
    chosen = lane_choice.choose(shapes, visits, timeline, motion.yaw_rate_radps, angle_rad)
    # Each table ends with the value for no lane, which the index -1 picks.
    lane = np.append(visits.lanes, -1)[chosen]
    lane_types = np.array([*(LANE_TYPES[each.kind] for each in road_map.lanes), 0])
    least_rad = np.where(lane < 0, 0.0, np.nan)
    np.fmin.at(least_rad, visits.rows, angle_rad)
    in_drivable_area = np.zeros(len(lane), bool)
    in_drivable_area[Regions.outlined(road_map.drivable_areas_m).holding(cells)[0]] = True
    governed = stop_signs.governed_lanes(shapes, timeline, motion, is_stop_sign)

    fields = {
        "lane": lane,
        "lane_type": lane_types[lane],
        "on_intersection": np.append(shapes.is_intersection, False)[lane],
        "in_drivable_area": in_drivable_area,
        "intersection_distance_m": _intersection_distance_m(shapes, visits, cells),
        "crossing_distance_m": _crossing_distance_m(road_map, cells, motion, length_m, width_m),
        "lane_angle_rad": least_rad,
        "lane_change": lane_changes.detect(graph, visits, chosen, timeline, motion),
        "governed_lane": timeline.spread(governed),
    }
    is_placed = np.isfinite(motion.x_m + motion.y_m)
    used = np.union1d(lane, governed.astype(np.int64))
    return MapFacts(
        {name: np.where(is_placed, values, np.nan) for name, values in fields.items()},
        graph.links(used[used >= 0].tolist()),
    )


def _travel_angles_rad(visits: Visits, motion: Motion) -> Reals:
    is_moving = np.hypot(motion.vx_mps, motion.vy_mps) >= _MOVING_MPS
    travel_rad = np.where(is_moving, np.arctan2(motion.vy_mps, motion.vx_mps), motion.heading_rad)
    return np.abs(wrap(travel_rad[visits.rows] - visits.direction_rad))


def _intersection_distance_m(shapes: LaneShapes, visits: Visits, cells: Cells) -> Reals:
    intersections = Regions(shapes.regions.shapes[shapes.is_intersection])
    zeros = np.zeros(len(cells.x_m))
    distance_m = intersections.edge_distance_m(cells, Footprints(zeros, zeros, zeros), FARTHEST_M)
    distance_m[visits.rows[shapes.is_intersection[visits.lanes]]] = 0
    return distance_m


def _crossing_distance_m(
    road_map: RoadMap, cells: Cells, motion: Motion, length_m: Reals, width_m: Reals
) -> Reals:
    crossings = Regions.outlined(road_map.crossings_m)
    # With no heading, all that is sure of a footprint is the disc that fits inside it.
    is_round = np.isnan(motion.heading_rad)
    sizes_m = np.maximum([length_m, width_m], 0.0)
    radius_m = np.where(is_round, sizes_m.min(axis=0) / 2, 0)
    footprints = Footprints(np.nan_to_num(motion.heading_rad), *np.where(is_round, 0, sizes_m))
    cap_m = FARTHEST_M + float(radius_m.max(initial=0))
    distance_m = crossings.edge_distance_m(cells, footprints, cap_m) - radius_m
    distance_m[crossings.holding(cells)[0]] = 0
    return np.clip(distance_m, 0, FARTHEST_M)

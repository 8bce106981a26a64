"""The vector maps that come with Argoverse 2 logs and scenarios."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from strive_loaders._messages import damaged, malformed, quoted, unreadable
from strive_loaders.errors import MalformedLogError
from strive_loaders.road_map import Lane, LaneKind, Points, RoadMap

ARCHIVES = "log_map_archive_*.json"

_KINDS: dict[str, LaneKind] = {"VEHICLE": "vehicle", "BUS": "bus", "BIKE": "bike"}
_FARTHEST_M = 1e9
_REMEDY = "Use the data set's own file, or remove it to load the log without a map."


@dataclass(frozen=True)
class _Element:
    """One lane segment, crossing or drivable area, as the file gives it."""

    path: Path
    section: str
    key: str
    content: Any

    def error(self, cause: str) -> MalformedLogError:
        return malformed(self.path, f"in {self.section} {quoted(self.key)}, {cause}. {_REMEDY}")

    def value(self, name: str, meaning: str, *types: type) -> Any:
        if not isinstance(self.content, dict) or name not in self.content:
            raise self.error(f"there is no {name}")
        if type(self.content[name]) not in types:
            raise self.error(f"{name} is {quoted(self.content[name])}, which is not {meaning}")
        return self.content[name]

    def points(self, name: str, fewest: int) -> Points:
        points = self.value(name, "a list of points", list)
        if len(points) < fewest:
            raise self.error(f"{name} needs at least {fewest} points, and has {len(points)}")
        try:
            values = [point[axis] for point in points for axis in "xy"]
        except (KeyError, TypeError) as error:
            raise self.error(f"{name} has a point without x and y") from error
        for value in values:
            if type(value) not in (float, int) or not -_FARTHEST_M <= value <= _FARTHEST_M:
                raise self.error(
                    f"{name} has the coordinate {quoted(value)}, "
                    f"which is not a finite number within {_FARTHEST_M:,.0f} m"
                )
        return np.array(values, np.float64).reshape(-1, 2)


def read(archives: Sequence[Path]) -> RoadMap | None:
    """Return the map of a log that has these archives, or None if it has none."""
    if not archives:
        return None
    path, *others = sorted(archives)
    if others:
        raise malformed(
            path, f"the log has a second map, {others[0].name}. Keep only the log's own map."
        )
    try:
        archive = json.loads(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, RecursionError) as error:
        raise damaged(path, "JSON", error) from error

    segments = _section(path, archive, "lane_segments")
    index_of: dict[int, int] = {}
    for index, segment in enumerate(segments):
        if index_of.setdefault(segment.value("id", "a lane id", int), index) != index:
            raise segment.error("the id is that of another lane segment")
    return RoadMap(
        tuple(_lane(segment, index_of) for segment in segments),
        tuple(map(_crossing, _section(path, archive, "pedestrian_crossings"))),
        tuple(a.points("area_boundary", 3) for a in _section(path, archive, "drivable_areas")),
    )


def _section(path: Path, archive: Any, name: str) -> list[_Element]:
    if not isinstance(archive, dict) or not isinstance(archive.get(name), dict):
        raise malformed(path, f"there is no object called {name} at the top level. {_REMEDY}")
    # Sorted, so that the order in the file changes neither the lanes' indices nor the digest.
    return [_Element(path, name, key, archive[name][key]) for key in sorted(archive[name])]


def _lane(segment: _Element, index_of: Mapping[int, int]) -> Lane:
    # A map is cut out of a city's, so some links lead to lanes that it lacks.
    def links(name: str) -> tuple[int, ...]:
        ids = segment.value(name, "a list of lane ids", list)
        if any(type(lane_id) is not int for lane_id in ids):
            raise segment.error(f"{name} is {quoted(ids)}, which is not a list of lane ids")
        return tuple(sorted({index_of[lane_id] for lane_id in ids if lane_id in index_of}))

    def neighbour(name: str) -> int | None:
        return index_of.get(segment.value(name, "a lane id or null", int, type(None)))

    lane_type = segment.value("lane_type", "text", str)
    if lane_type not in _KINDS:
        raise segment.error(f"lane_type is {quoted(lane_type)}, and not one of {', '.join(_KINDS)}")
    return Lane(
        segment.points("left_lane_boundary", 2),
        segment.points("right_lane_boundary", 2),
        _KINDS[lane_type],
        segment.value("is_intersection", "true or false", bool),
        links("successors"),
        links("predecessors"),
        neighbour("left_neighbor_id"),
        neighbour("right_neighbor_id"),
    )


def _crossing(crossing: _Element) -> Points:
    one_m, other_m = crossing.points("edge1", 2), crossing.points("edge2", 2)
    # The outline goes out along one edge and back along the other, whichever way that is drawn.
    runs_along = (one_m[-1] - one_m[0]) @ (other_m[-1] - other_m[0]) >= 0
    return np.concatenate([one_m, other_m[::-1] if runs_along else other_m])

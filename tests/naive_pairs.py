"""Slow, obvious versions of a pair's fields, with shapely. Points are complex numbers."""

from cmath import phase, rect
from functools import cached_property
from itertools import product
from math import cos, isnan, nan, pi, radians, remainder

import shapely

from naive import compare, corners, crisp, first_known

_USUAL_SIZES_M = {"ego": (4.6, 1.9), "car": (4.5, 1.8), "bus": (12, 2.6)}
LANE_BITS = {
    "same_lane": 1,
    "next_lane": 2,
    "neighbour_lane": 4,
    "same_side": 8,
    "opposite_side": 16,
}
_OUTWARD = {"ahead": 1, "left": 1j, "behind": -1, "right": -1j}


class Sample:
    def __init__(self, track, index):
        self.track, self.index = track, index
        self.key = track.id, float(track.t_s[index])
        self.position = complex(self["scene:x_m"], self["scene:y_m"])
        self.velocity = complex(self["scene:vx_mps"], self["scene:vy_mps"])
        self.yaw = self["scene:yaw_rad"]
        usual = _USUAL_SIZES_M.get(track.category, (0.6, 0.6))
        self.length, self.width = (
            self[name] if self[name] > 0 else size
            for name, size in zip(("length_m", "width_m"), usual, strict=True)
        )
        travels = abs(self.velocity) >= 1 and not isnan(self["extent_m"])
        self.course = phase(self.velocity) if travels else self.yaw

    def __getitem__(self, name):
        return float(self.track[name][self.index])


def _outlines(one, other, offset):
    """Return two boxes' corners. One of unknown orientation lies parallel to the other."""
    yaw = first_known([one.yaw, other.yaw, phase(offset)])
    other_yaw = first_known([other.yaw, yaw])
    return (
        corners(0, 0, yaw, one.length, one.width),
        corners(offset.real, offset.imag, other_yaw, other.length, other.width),
    )


def _gap(one, other, offset):
    return shapely.distance(*map(shapely.Polygon, _outlines(one, other, offset)))


class Pair:
    """The other track as the subject sees it at one time. Each field is an attribute."""

    def __init__(self, ours, theirs, run, position, lane_links):
        self.ours, self.theirs, self.run = ours, theirs, run
        self.offset = offset = position - ours.position
        self.seen = offset * rect(1, -ours.yaw)
        self.seen_velocity = theirs.velocity * rect(1, -ours.yaw)
        self.forward_m, self.left_m, self.distance_m = self.seen.real, self.seen.imag, abs(offset)
        self.onward_speed_mps = self.seen_velocity.real
        self.leftward_speed_mps = self.seen_velocity.imag
        self.gap_m = _gap(ours, theirs, offset)
        self.closing_speed_mps = ((ours.velocity - theirs.velocity) / offset).real * abs(offset)
        self.past_end_m = abs(self.forward_m) - ours.length / 2
        self.past_side_m = abs(self.left_m) - ours.width / 2
        self.overlap_m = (ours.width + theirs.width) / 2 - abs(self.left_m)
        self.bearing_rad = phase(self.seen)
        self.course_bearing_rad = remainder(phase(offset) - ours.course, 2 * pi)
        self.course_angle_rad = abs(remainder(theirs.course - ours.course, 2 * pi))
        self.along_m, self.lateral_m, self.road_angle_rad = self._on_road()
        follower = ours if self.along_m > 0 else theirs
        self.headway_s = min(self.gap_m / max(abs(follower["speed_mps"]), 0.01), 20)
        mapped = not isnan(ours["lane"] + theirs["lane"])
        bits = lane_links.get((ours["lane"], theirs["lane"]), 0)
        for name, bit in LANE_BITS.items():
            setattr(self, name, float(bits & bit > 0) if mapped else nan)
        self.in_governed_lane = (
            float(0 <= theirs["lane"] == ours["governed_lane"]) if mapped else nan
        )

    def _on_road(self):
        """Measure on the ego's road if the subject drives along it, else on the two's arc."""
        ours, theirs = self.ours, self.theirs
        alignment, angle = cos(ours["road_angle_rad"]), theirs["road_angle_rad"]
        drives_along = abs(alignment) > cos(0.7) and abs(ours["lateral_m"]) < 14
        if drives_along and not isnan(theirs["lateral_m"]):
            along, lateral = (theirs[name] - ours[name] for name in ("along_m", "lateral_m"))
            return (along, lateral, angle) if alignment > 0 else (-along, -lateral, pi - angle)
        bend = remainder(theirs.yaw - ours.yaw, pi)
        place = self.seen * rect(1, -bend / 2) if abs(bend) < 0.7 else self.seen
        return place.real, place.imag, abs(remainder(theirs.yaw - ours.yaw, 2 * pi))

    @cached_property
    def ttc_s(self):
        """The boxes touch once the other's travel enters the hull of their corners' differences."""
        travel = 20 * (self.theirs.velocity - self.ours.velocity)
        if isnan(abs(travel) + self.ours.yaw):
            return nan
        differences = [
            (x - other_x, y - other_y)
            for (x, y), (other_x, other_y) in product(
                *_outlines(self.ours, self.theirs, self.offset)
            )
        ]
        if self.gap_m == 0:
            return 0
        path = shapely.LineString([(0, 0), (travel.real, travel.imag)])
        inside = path & shapely.MultiPoint(differences).convex_hull
        return 20 if inside.is_empty else 20 * inside.distance(shapely.Point(0, 0)) / abs(travel)

    @cached_property
    def pet_s(self):
        offsets = {each: each.position - self.ours.position for each in self.run}
        shared = [e for e, at in offsets.items() if abs(at) < 15 and _gap(self.ours, e, at) == 0]
        return min([10, *(abs(each.key[1] - self.ours.key[1]) for each in shared)])

    def face(self, side):
        """Return the distance past a face and outside its edges, the offset on it and its rate."""
        place, velocity = self.seen / _OUTWARD[side], self.seen_velocity / _OUTWARD[side]
        sizes = self.ours.length / 2, self.ours.width / 2
        depth, breadth = sizes if side in ("ahead", "behind") else sizes[::-1]
        return place.real - depth, abs(place.imag) - breadth, place.imag, velocity.imag

    def is_past(self, side):
        return compare(self.face(side)[0], ">", 0)

    @property
    def in_lane_by_geometry(self):
        askew = self.road_angle_rad > radians(60)
        return 0 if askew else compare(abs(self.lateral_m), "<", 1.8)

    @property
    def in_lane(self):
        return first_known([crisp(self.same_lane), self.in_lane_by_geometry])

"""The rules for how a track stands to a place on the map, to roadworks, or to a stop sign."""

from strive_sql.planner.states import STILL_MPS, both, given, lacking, moving, objects
from strive_sql.planner.tokens import Quantity
from strive_udf.calls import Rule, call, gate

_MAP_REACH_M = 19
_SIGN_REACH_M = 100
_NEAR_M = 5
_NEAR = ("near", "close", "beside", "along", "ahead", "behind", "with")
_INSIDE = ("in", "at", "blocking")
_MARKERS = ("cone", "barrel", "barrier", "message_board_trailer", "traffic_light_trailer")
_DISTANCES = {"intersection": "intersection_distance_m", "crosswalk": "crossing_distance_m"}
_AROUND = {"intersection": "near_intersection", "crosswalk": "at_crossing"}


def rule(relation: str, place: str, subject: Rule, reach: Quantity | None) -> Rule:
    """Return the subject narrowed by its place, or None if no rule says it."""
    if reach and reach.kind != "distance":
        return None
    if place == "works":
        return _at_works(relation, subject, reach)
    if place in _AROUND and (reach or relation in (*_NEAR, "far")):
        return _around(relation, place, subject, reach)
    if reach:
        return None
    if place in _AROUND and relation == "at":
        return call(_AROUND[place], subject=subject)
    if place in _DISTANCES and relation in ("heading_toward", "toward", "moving_away", "leaving"):
        direction = "down" if relation.endswith("toward") else "up"
        change = call(
            "change", field=_DISTANCES[place], window_s=1, scale=5, direction=direction, minimum=0.3
        )
        return both(moving(subject), call("during", signal=change))
    if relation in _INSIDE or (place == "roadside" and relation in _NEAR):
        return _inside(place, subject)
    inside = _inside(place, None)
    if relation == "traversing" and place != "road":
        return _inside(place, moving(subject))
    if relation in ("outside", "leaving"):
        was_inside = call("ever", signal=inside, before_s=2) if relation == "leaving" else None
        return lacking(both(subject, was_inside), inside)
    if relation in ("entering", "into"):
        was_outside = call("ever", signal=call("none_of", signals=[inside]), before_s=2)
        return both(_inside(place, subject), was_outside)
    return None


def at_stop_sign(relation: str, subject: Rule, reach: Quantity | None) -> Rule:
    """Return the rule for a vehicle that the sign governs, or None if the words say otherwise."""
    within_m = reach.high if reach else None
    if reach and (reach.low or not within_m or within_m > _SIGN_REACH_M):
        return None
    if relation in ("at", "in", "ahead", "behind", "because_of", "yielding"):
        return given("at_stop_sign", subject=subject, within_m=within_m)
    if relation in ("heading_toward", "toward"):
        return call("at_stop_sign", subject=moving(subject), within_m=within_m or 25)
    if relation == "running_through":
        passing = call("at_stop_sign", subject=moving(subject), within_m=2)
        return lacking(passing, moving(None, 0, STILL_MPS), 5)
    return None


def _inside(place: str, subject: Rule) -> Rule:
    if place.endswith("_lane"):
        return given("on_lane_type", subject=subject, lane_type=place.removesuffix("_lane"))
    if place == "sidewalk":  # Maps do not draw them.
        return both(subject, call("none_of", signals=[call("in_drivable_area")]))
    if place == "roadside":
        return both(subject, gate("lane", "<", 0))
    ops = {
        "intersection": "on_intersection",
        "crosswalk": "at_crossing",
        "road": "on_road",
        "drivable": "in_drivable_area",
    }
    return given(ops[place], subject=subject)


def _around(relation: str, place: str, subject: Rule, reach: Quantity | None) -> Rule:
    default = (2 * _NEAR_M, None) if relation == "far" else (None, _NEAR_M)
    low, high = reach[1:] if reach else default
    if relation == "far" and low is None:  # "5 m away from" is a distance, and no distant one.
        relation = "near"
    if max(low or 0, high or 0) > _MAP_REACH_M or relation not in (*_NEAR, "at", "in", "far"):
        return None
    if high is not None:
        subject = call(_AROUND[place], subject=subject, within_m=high)
    return both(subject, gate(_DISTANCES[place], ">", low))


def _at_works(relation: str, subject: Rule, reach: Quantity | None) -> Rule:
    """A work zone is where there are two or more of its markers."""
    markers = objects(*_MARKERS)
    within_m = reach.high if reach else None
    if reach and reach.low:
        return None
    if relation in ("heading_toward", "toward"):
        return given("heading_toward", subject=subject, others=markers, within_m=within_m)
    if relation in ("traversing", "entering", "into", "overtaking"):
        subject = moving(subject)
    elif relation not in (*_NEAR, *_INSIDE):
        return None
    return given("near", subject=subject, others=markers, within_m=within_m, at_least=2)

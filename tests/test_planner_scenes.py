"""The meanings that the planner builds from fields, checked on synthetic scenes."""

import pytest
from planner_cases import scoring
from planner_cases.actors import (
    LEFT,
    NORTH,
    SOUTH,
    STOP_SIGN,
    WEST,
    bus,
    car,
    cone,
    crosser,
    cyclist,
    ego,
    ped,
    van,
)
from planner_cases.case import Case, fits, miss
from planner_cases.town import (
    BIKE_LANE,
    CROSSWALK,
    JUNCTION,
    LANE,
    LEFT_LANE,
    ONCOMING,
    PAVEMENT,
    STOP_LINE,
)

import strive_sql

_STOPS = van(195, LANE, 6).braking(2, at_s=-3, for_s=3)

SCENES = {
    "pedestrian facing away from a bus": (
        fits(ped(0, PAVEMENT, 0, SOUTH), bus()),
        miss("faces it", ped(0, PAVEMENT, 0, NORTH), bus()),
    ),
    "pedestrian walking away from a bus": (
        fits(ped(0, -15, 1.4, SOUTH), bus()),
        miss("toward it", ped(0, -15, 1.4, NORTH), bus()),
    ),
    "van with a lead bus": (
        fits(van(0, LANE, 8), bus(20, LANE, 8)),
        miss("a car is between", van(0, LANE, 8), car(15, LANE, 8), bus(35, LANE, 8)),
    ),
    "van and bus facing each other": (
        fits(van(0, LANE), bus(20, LANE, 0, WEST)),
        miss("one behind the other", van(20, LANE), bus(0, LANE)),
    ),
    "van faster than a bus": (
        fits(van(0, LEFT_LANE, 12), bus(0, LANE, 8)),
        miss("slower", van(0, LEFT_LANE, 8), bus(0, LANE, 12)),
    ),
    "van approaching a bus from behind": (
        fits(van(-35, LANE, 8), bus(0, LANE, 4)),
        miss("head on", van(45, LANE, 4, WEST), bus(0, LANE, 1)),
    ),
    "van in the lane to the left of a bus": (
        fits(van(10, LEFT_LANE, 8), bus(0, LANE, 8)),
        miss("to the right", van(10, LANE, 8), bus(0, LEFT_LANE, 8)),
        miss("two lanes over", van(10, ONCOMING, 8), bus(0, LANE, 8)),
    ),
    "cyclist in a van's blind spot": (
        fits(cyclist(-3, BIKE_LANE, 5), van(0, LANE, 5)),
        miss("level with its front", cyclist(3, BIKE_LANE, 5), van(0, LANE, 5)),
    ),
    "van yielding to a pedestrian": (
        fits(van(0, LANE, 6).braking(2, at_s=-3, for_s=3), crosser(7)),
        miss("drives on", van(0, LANE, 8), crosser(7)),
    ),
    "van blocking a bus": (
        fits(van(12), bus()),
        miss("next lane", van(12, LEFT_LANE), bus()),
    ),
    "van passing cones on its right": (
        fits(van(0, LANE, 8), cone(0, -3)),
        miss("on its left", van(0, LANE, 8), cone(0, 3)),
    ),
    "van passing a pedestrian within 2 m": (
        fits(van(0, LANE, 8), ped(0, -2.5)),
        miss("wide", van(0, LANE, 8), ped(0, -6)),
    ),
    "van overtakes a bus on the left": (
        fits(van(0, LEFT_LANE, 12), bus(0, LANE, 8)),
        miss("on the right", van(0, LANE, 12), bus(0, LEFT_LANE, 8)),
    ),
    "ego overtakes a bus": (
        fits(ego(0, LEFT_LANE, 12), bus(0, LANE, 8)),
        miss("is overtaken", ego(0, LANE, 8), bus(0, LEFT_LANE, 12)),
    ),
    "pedestrian crossing from left to right in front of a van": (
        fits(ped(7, LANE, 1.4, SOUTH), van()),
        miss("the other way", crosser(7), van()),
    ),
    "van more than 20 m ahead of a bus": (
        fits(van(40), bus()),
        miss("too close", van(20), bus()),
    ),
    "van followed by two cars": (
        fits(van(0, LANE, 5), car(-12, LANE, 5).row(2, 8)),
        miss("one only", van(0, LANE, 5), car(-12, LANE, 5)),
    ),
    "pedestrians on both sides of a van": (
        fits((ped(0, 4), ped(0, -4)), van()),
        miss("one side", ped(0, 4).row(2, 1), van()),
    ),
    "van entering an intersection": (
        fits(van(STOP_LINE, LANE, 5)),
        miss("stands in it", van(JUNCTION)),
    ),
    "van leaving an intersection": (
        fits(van(232, LANE, 3)),
        miss("approaches", van(180, LANE, 3)),
    ),
    "van going straight through an intersection": (
        fits(van(JUNCTION, LANE, 6)),
        miss("turns", van(204, LEFT_LANE, 5).turning(LEFT)),
    ),
    "van running a stop sign": (
        fits(van(195, LANE, 5), STOP_SIGN),
        miss("stops first", _STOPS.accelerating(at_s=2), STOP_SIGN),
    ),
    "van not stopping at a stop sign": (
        fits(van(195, LANE, 5), STOP_SIGN),
        miss("stops", _STOPS, STOP_SIGN),
    ),
    "pedestrian crossing the road": (
        fits(crosser(0, LEFT_LANE)),
        fits(crosser(CROSSWALK, LEFT_LANE)),
        miss("along a lane", ped(0, LANE, 1.4)),
        miss("along the pavement", ped(0, PAVEMENT, 1.4)),
    ),
    "pedestrian on the sidewalk": (
        fits(ped(0, PAVEMENT)),
        miss("in a lane", ped(0, LANE)),
    ),
    "van stopped for 4 seconds": (
        fits(_STOPS),
        miss("only briefly", _STOPS.accelerating(at_s=2.5)),
    ),
    "van brakes, then a car reverses": (
        fits(van(0, LANE, 5).braking(at_s=-4), car(9, LEFT_LANE).accelerating(-1, 0, 2)),
        miss(
            "the other order",
            van(0, LANE, 5).braking(at_s=2.5),
            car(9, LEFT_LANE, -2).accelerating(2, -2, 1),
        ),
    ),
}
CASES = {query: Case("", scenes) for query, scenes in SCENES.items()}


@pytest.fixture(scope="module")
def client(module_database_url):
    with strive_sql.connect(module_database_url) as client:
        assert not client.load(scoring.logs(CASES.values())).errors
        yield client


@pytest.mark.parametrize("query", CASES)
def test_a_query_finds_its_scene_and_no_near_miss(client, query):
    assert scoring.query_faults(client, query, CASES[query]) == []

"""Queries that differ in one word or in word order. What fits one is a near miss for the other."""

from dataclasses import replace

from planner_cases.actors import (
    LEFT,
    NORTH,
    RIGHT,
    Actor,
    bus,
    car,
    cone,
    crosser,
    cyclist,
    dog,
    ped,
    truck,
    van,
)
from planner_cases.case import Case, Scene, case, fits, miss
from planner_cases.town import CROSSWALK, LANE, LEFT_LANE

Half = tuple[str, str, Scene]  # A query, its reference rule and a scene that fits.


def _case(reference: str, fitting: Scene, *misses: Scene) -> Case:
    unlike = ("-" if party[0].is_aside else "motorcycle" for party in fitting.parties)
    return case(reference, fitting, *misses, unlike=" ".join(unlike))


def _pair(one: Half, two: Half, *misses: Scene) -> dict[str, Case]:
    return {
        query: _case(reference, scene, replace(other, flaw=f"fits {other_query!r}"), *misses)
        for (query, reference, scene), (other_query, _, other) in ((one, two), (two, one))
    }


def _threshold(query: str, reference: str, fitting: Scene, *parties: Actor) -> dict[str, Case]:
    return {query: _case(reference, fitting, miss("just outside the limit", *parties))}


_STEADY = car(0, LANE, 10)
_BRAKES_FIRST = car(201, LANE, 10).braking(at_s=-3).turning(RIGHT)
_TURNS_FIRST = car(201, LANE, 7).turning(RIGHT, at_s=-4).braking(at_s=1)

CASES = {
    **_pair(
        ("car turning left", "turning(<car>, 'left')", fits(car(204, LEFT_LANE, 5).turning(LEFT))),
        ("car turning right", "turning(<car>, 'right')", fits(car(201, LANE, 5).turning(RIGHT))),
        miss("straight on", _STEADY),
    ),
    **_pair(
        (
            "truck changes lanes to the left",
            "changing_lanes(<truck>, 'left')",
            fits(truck(0, LANE, 8).changing_lane(LEFT)),
        ),
        (
            "truck changes lanes to the right",
            "changing_lanes(<truck>, 'right')",
            fits(truck(0, LEFT_LANE, 8).changing_lane(RIGHT)),
        ),
    ),
    **_pair(
        (
            "cyclist to the left of a bus",
            "swap(in_direction(<bus>, <cyclist>, 'left'))",
            fits(cyclist(0, 3, 5), bus(0, LANE, 5)),
        ),
        (
            "cyclist to the right of a bus",
            "swap(in_direction(<bus>, <cyclist>, 'right'))",
            fits(cyclist(0, -3, 5), bus(0, LANE, 5)),
        ),
        miss("the bus is on its left, but it is ahead", cyclist(9, LANE, 0, NORTH), bus()),
    ),
    **_pair(
        (
            "car behind bus",
            "swap(in_direction(<bus>, <car>, 'behind'))",
            fits(_STEADY, bus(15, LANE, 10)),
        ),
        (
            "bus behind car",
            "swap(in_direction(<car>, <bus>, 'behind'))",
            fits(bus(0, LANE, 10), car(15, LANE, 10)),
        ),
        miss(
            "the leader",
            (car(15, LANE, 10), bus(115, LANE, 10)),
            bus(0, LANE, 10),
            car(100, LANE, 10),
        ),
    ),
    **_pair(
        (
            "car overtaking a truck",
            "event('overtaking', <car>, <truck>)",
            fits(car(0, LEFT_LANE, 12), truck(0, LANE, 8)),
        ),
        (
            "car overtaken by a truck",
            "swap(event('overtaking', <truck>, <car>))",
            fits(car(0, LANE, 8), truck(0, LEFT_LANE, 12)),
        ),
    ),
    **_pair(
        ("pedestrian on a crosswalk", "at_crossing(<pedestrian>)", fits(crosser(CROSSWALK, 6))),
        (
            "pedestrian not on a crosswalk",
            "without(<pedestrian>, at_crossing())",
            fits(crosser(0, 6)),
        ),
    ),
    **_pair(
        ("bus that is moving", "moving(<bus>)", fits(bus(0, LANE, 8))),
        ("bus that is not moving", "without(<bus>, moving())", fits(bus())),
    ),
    **_pair(
        (
            "car braking with a pedestrian ahead",
            "in_direction(braking(<car>), <pedestrian>)",
            fits(car(0, LANE, 6).braking(), ped(15)),
        ),
        (
            "car braking without a pedestrian ahead",
            "without(braking(<car>), in_direction(<car>, <pedestrian>))",
            fits(car(0, LANE, 6).braking(), ped(-35).aside),
        ),
        miss("steady speed", _STEADY, ped(55)),
    ),
    **_pair(
        (
            "car brakes then turns right",
            "then(braking(<car>), turning(<car>, 'right'))",
            fits(_BRAKES_FIRST),
        ),
        (
            "car turns right then brakes",
            "then(turning(<car>, 'right'), braking(<car>))",
            fits(_TURNS_FIRST),
        ),
        miss("turns left", car(204, LEFT_LANE, 10).braking(at_s=-3).turning(LEFT)),
        miss("only brakes", _STEADY.braking()),
        miss("only turns", car(201, LANE, 5).turning(RIGHT)),
    ),
    **_pair(
        (
            "van accelerates, then brakes",
            "then(accelerating(<van>), braking(<van>))",
            fits(van(0, LANE, 8).accelerating(at_s=-4).braking(at_s=1)),
        ),
        (
            "van brakes, then accelerates",
            "then(braking(<van>), accelerating(<van>))",
            fits(van(0, LANE, 12).braking(at_s=-4).accelerating(at_s=0)),
        ),
    ),
    **_pair(
        ("car faster than 10 m/s", "moving(<car>, 10)", fits(car(0, LANE, 12))),
        ("car slower than 10 m/s", "moving(<car>, 0, 10)", fits(car(0, LANE, 8))),
    ),
    **_threshold(
        "car faster than 50 km/h", "moving(<car>, 13.9)", fits(car(0, LANE, 15)), car(0, LANE, 13)
    ),
    **_threshold(
        "car faster than 50 mph", "moving(<car>, 22.4)", fits(car(0, LANE, 24)), car(0, LANE, 21)
    ),
    **_threshold(
        "dog within 20 m of a cone",
        "near(<dog>, <cone>, 20)",
        fits(dog(18), cone()),
        *(dog(23), cone()),
    ),
    **_threshold(
        "dog within 20 ft of a cone",
        "near(<dog>, <cone>, 6.1)",
        fits(dog(5), cone()),
        *(dog(8), cone()),
    ),
}

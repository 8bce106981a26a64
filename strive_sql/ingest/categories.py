"""Map a source's category names to the taxonomy."""

import re
from functools import cache

from strive_udf.taxonomy import SUBCLASSES

# The first class with a word in the name wins, so that a bus stop sign is a sign.
_WORDS = {
    "other": "rack debris pushable dontcare static background unknown misc",
    "trailer": "trailer caravan",
    "sign": "sign trafficsign stopsign",
    "cone": "cone trafficcone",
    "barrel": "barrel drum",
    "bollard": "bollard",
    "barrier": "barrier guardrail",
    "wheelchair": "wheelchair",
    "stroller": "stroller pram pushchair",
    "motorcyclist": "motorcyclist",
    "motorcycle": "motorcycle motorbike motor_bike motor_cycle moped",
    "scooter": "scooter escooter wheeled_device wheeled_rider mobility",
    "cyclist": "cyclist bicyclist rider",
    "bicycle": "bicycle bike cycle ebike",
    "pedestrian": "pedestrian ped person people human signaler walker adult child",
    "animal": "animal dog cat deer horse",
    "bus": "bus coach minibus schoolbus",
    "tram": "tram railed train streetcar",
    "truck": "truck lorry semi hgv large_vehicle vehicle_construction construction_vehicle",
    "van": "van minivan ambulance",
    "car": "car automobile suv sedan taxi pickup vehicle veh",
}


_SUBCLASS_WORDS = {
    "box_truck": "box",
    "truck_cab": "cab semi tractor",
    "large_vehicle": "large",
    "construction_vehicle": "construction",
    "school_bus": "school schoolbus",
    "articulated_bus": "articulated bendy",
    "message_board_trailer": "message",
    "traffic_light_trailer": "light",
    "wheeled_rider": "rider",
    "official_signaler": "signaler police",
    "dog": "dog",
    "stop_sign": "stop_sign stopsign",
    "mobile_pedestrian_sign": "pedestrian",
}


@cache
def classify(source_category: str) -> str:
    """Return the class of a name such as REGULAR_VEHICLE, vehicle.bus.rigid or SchoolBus."""
    return _first_named(source_category, _WORDS) or "other"


@cache
def subclassify(source_category: str) -> str | None:
    """Return the finer kind that the name gives, if any."""
    category = classify(source_category)
    kinds = {kind: words for kind, words in _SUBCLASS_WORDS.items() if SUBCLASSES[kind] == category}
    return _first_named(source_category, kinds)


def _first_named(source_category: str, words_of: dict[str, str]) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", source_category).lower()
    name = "_".join(re.findall(r"[^\W\d_]+", spaced))
    for candidate, words in words_of.items():
        if re.search(rf"(^|_)({'|'.join(words.split())})(e?s)?(_|$)", name):
            return candidate
    return None

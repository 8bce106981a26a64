"""Map a source's category names to the taxonomy."""

import re
from functools import cache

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
    "motorcycle": "motorcycle motorbike motor_bike moped",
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


@cache
def classify(source_category: str) -> str:
    """Return the class of a name such as REGULAR_VEHICLE, vehicle.bus.rigid or SchoolBus."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", source_category).lower()
    name = "_".join(re.findall(r"[^\W\d_]+", spaced))
    for category, words in _WORDS.items():
        if re.search(rf"(^|_)({'|'.join(words.split())})(e?s)?(_|$)", name):
            return category
    return "other"

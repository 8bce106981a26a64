"""The classes that every source's categories map to, and the groups that rules may name."""

from collections.abc import Iterable

_MOTOR_VEHICLES = ("ego", "car", "van", "truck", "bus", "tram", "motorcycle")
_RIDERS = ("motorcyclist", "bicycle", "cyclist", "scooter")
_ON_FOOT = ("pedestrian", "wheelchair", "stroller", "animal")
_FIXTURES = ("cone", "barrel", "bollard", "barrier", "sign")

CLASSES = (*_MOTOR_VEHICLES, "trailer", *_RIDERS, *_ON_FOOT, *_FIXTURES, "other")

GROUPS = {
    "vehicle": _MOTOR_VEHICLES,
    "wheeled": (*_MOTOR_VEHICLES, "trailer", *_RIDERS),
    "vulnerable": ("motorcycle", *_RIDERS, *_ON_FOOT),
    "road_user": (*_MOTOR_VEHICLES, "trailer", *_RIDERS, *_ON_FOOT, "other"),
    "any": CLASSES,
}

# Finer kinds, for sources that tell them apart. Each track of one is also of its class.
SUBCLASSES = {
    "box_truck": "truck",
    "truck_cab": "truck",
    "large_vehicle": "truck",
    "construction_vehicle": "truck",
    "school_bus": "bus",
    "articulated_bus": "bus",
    "message_board_trailer": "trailer",
    "traffic_light_trailer": "trailer",
    "wheeled_rider": "scooter",
    "official_signaler": "pedestrian",
    "dog": "animal",
    "stop_sign": "sign",
    "mobile_pedestrian_sign": "sign",
}

NAMES = (*CLASSES, *GROUPS, *SUBCLASSES)

# Length and width, for tracks that come without a box.
_SIZES_M = {
    "ego": (4.6, 1.9),
    "car": (4.5, 1.8),
    "van": (5.3, 2.0),
    "truck": (8.0, 2.5),
    "bus": (12.0, 2.6),
    "tram": (25.0, 2.6),
    "trailer": (8.0, 2.5),
    "motorcycle": (2.1, 0.8),
    "motorcyclist": (2.1, 0.8),
    "bicycle": (1.7, 0.6),
    "cyclist": (1.7, 0.6),
}
USUAL_SIZES_M = {name: _SIZES_M.get(name, (0.6, 0.6)) for name in CLASSES}


def expand(names: Iterable[str]) -> frozenset[str]:
    """Return the classes that tracks of these classes, groups and subclasses have."""
    groups = (GROUPS.get(name, (SUBCLASSES.get(name, name),)) for name in names)
    return frozenset(member for group in groups for member in group)

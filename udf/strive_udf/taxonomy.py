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


def expand(names: Iterable[str]) -> frozenset[str]:
    """Return the classes that these class and group names stand for."""
    return frozenset(member for name in names for member in GROUPS.get(name, (name,)))

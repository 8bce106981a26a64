"""Sources' category names, and the taxonomy that they map to."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import mark

from scenes import hits, log, op, track
from strive_sql.ingest.blocks import pack
from strive_sql.ingest.categories import classify
from strive_udf import taxonomy

# From Argoverse 2, nuScenes, Waymo and KITTI, and as people type them.
NAMES = {
    "car": "REGULAR_VEHICLE vehicle.car Car TYPE_VEHICLE vehicle.emergency.police cars car_2",
    "van": "Van vehicle.emergency.ambulance",
    "truck": "BOX_TRUCK TRUCK_CAB LARGE_VEHICLE vehicle.truck vehicle.construction",
    "bus": "SCHOOL_BUS ARTICULATED_BUS vehicle.bus.bendy SchoolBus buses",
    "tram": "RAILED_VEHICLE Tram",
    "trailer": "VEHICULAR_TRAILER vehicle.trailer MESSAGE_BOARD_TRAILER",
    "motorcycle": "MOTORCYCLE vehicle.motorcycle MotorBike",
    "bicycle": "BICYCLE vehicle.bicycle e-bike",
    "cyclist": "BICYCLIST TYPE_CYCLIST",
    "scooter": "WHEELED_DEVICE WHEELED_RIDER human.pedestrian.personal_mobility",
    "pedestrian": "OFFICIAL_SIGNALER human.pedestrian.construction_worker Person_sitting",
    "wheelchair": "human.pedestrian.wheelchair",
    "stroller": "human.pedestrian.stroller",
    "animal": "DOG",
    "cone": "CONSTRUCTION_CONE movable_object.trafficcone",
    "barrel": "CONSTRUCTION_BARREL",
    "barrier": "movable_object.barrier",
    "sign": "STOP_SIGN MOBILE_PEDESTRIAN_CROSSING_SIGN bus_stop_sign",
    "other": "static_object.bicycle_rack movable_object.debris DontCare cargo business 7 バス",
}


@mark.parametrize("category", NAMES)
def test_source_names_map_to_their_class(category):
    names = NAMES[category].split()

    assert {name: classify(name) for name in names} == dict.fromkeys(names, category)


def test_motorcycle_may_be_spelled_as_two_words():
    assert classify("MotorCycle") == "motorcycle"


def test_every_class_but_the_ego_maps_to_itself():
    assert [name for name in taxonomy.CLASSES if classify(name) != name] == ["ego"]


@settings(deadline=None, derandomize=True, database=None)
@given(st.text())
def test_any_text_has_a_class_and_only_the_track_id_makes_an_ego(name):
    assert classify(name) in set(taxonomy.CLASSES) - {"ego"}


def test_vehicle_includes_the_ego_and_car_does_not():
    assert {"ego", "car", "bus"} <= taxonomy.expand(["vehicle"])
    assert taxonomy.expand(["car"]) == {"car"}
    assert taxonomy.expand(taxonomy.GROUPS) == set(taxonomy.CLASSES)


def test_the_sources_name_is_kept_for_rules():
    scene = log(track("1", "BUS", [0]), track("2", "SCHOOL_BUS", [0]))

    found = hits(op("attribute", name="source_category", value="SCHOOL_BUS"), scene)

    assert [hit.track_id for hit in found] == ["2"]


def test_names_with_no_class_are_reported():
    scene = log(track("ego", "ego", [0]), track("1", "Car", [0]), track("2", "zeppelin", [0]))

    assert pack(scene).unmapped_categories == {"zeppelin"}

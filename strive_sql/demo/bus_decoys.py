"""Scripts that resemble a bus cutting into the ego's lane, and are not."""

from strive_sql.demo import encounters
from strive_sql.demo.actors import Actor
from strive_sql.demo.paths import MARKED_BENDS
from strive_sql.demo.scene import Scene

BUS = ("bus",)


def _bus_ahead(scene: Scene, lane: int) -> Actor:
    bus = scene.add(lane, BUS)
    scene.put_ahead(bus, scene.ego, 6 + encounters.close_gap_m(scene))
    bus.speed_mps += scene.rng.uniform(-0.3, 0.5)
    return bus


def car_cut_in_beside_bus(scene: Scene) -> None:
    encounters.cut_in(scene, ("car",))
    car, bus = scene.actors[-1], scene.add(-scene.side, BUS)
    bus.station_m = car.station_m + scene.rng.uniform(-6, 6)
    bus.speed_mps += scene.rng.uniform(-1, 1)


def bus_on_bend(scene: Scene) -> None:
    scene.shapes = MARKED_BENDS
    bus = _bus_ahead(scene, scene.rng.choice((-1, 0, 1)))
    scene.note("steady_driving", bus, scene.throughout)


def ego_changes_lane_behind_bus(scene: Scene) -> None:
    _bus_ahead(scene, scene.side)
    scene.change_lane(scene.ego, scene.side)


def bus_changes_other_lanes(scene: Scene) -> None:
    near, far = scene.side, 2 * scene.side
    # Coming towards the ego is the better decoy, so it is the more common.
    start, end = (far, near) if scene.rng.random() < 0.7 else (near, far)
    scene.take_lane(end)
    scene.change_lane(_bus_ahead(scene, start), end - start)

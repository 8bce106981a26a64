"""A small town, and scenes of 10 s whose tracks are named for what they do.

A street runs east, with a bus lane at y = -4, an eastbound lane at y = 0 and a westbound one at
y = 4. South of it is a parking strip, down to y = -9. There is a crossing from x = 90 to 94, and
an intersection from x = 100 to 120.
"""

from dataclasses import replace

import numpy as np

from scenes import clock, lane_change, log, track, wrap
from strive_loaders.road_map import Lane, RoadMap

T_S = clock(10)
EAST, NORTH, WEST, SOUTH = 0, np.pi / 2, np.pi, -np.pi / 2
BUS_LANE, EASTBOUND, WESTBOUND, PARKING, PAVEMENT = -4, 0, 4, -7.5, -12


def lane(from_x, to_x, y, **facts):
    left = 2 * np.sign(to_x - from_x)
    edges = (np.array([(from_x, y + side), (to_x, y + side)], float) for side in (left, -left))
    return Lane(*edges, **facts)


def rectangle(x0, y0, x1, y1):
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


MAP = RoadMap(
    (
        lane(-500, 100, EASTBOUND, successors=(3,), left_neighbour=2, right_neighbour=1),
        lane(-500, 100, BUS_LANE, kind="bus", left_neighbour=0),
        lane(100, -500, WESTBOUND, left_neighbour=0),
        lane(100, 120, EASTBOUND, is_intersection=True, successors=(4,)),
        lane(120, 300, EASTBOUND),
    ),
    crossings_m=(rectangle(90, -6, 94, 6),),
    drivable_areas_m=(rectangle(-500, -9, 300, 6),),
)


def actor(name, category, x, y, speed=0, heading=EAST, accel=(), turn=(), shift=None, **more):
    """Return a track. accel and turn hold (start_s, end_s, rate); shift is (start_s, left_m)."""
    t_s = clock(10, rate_hz=1000)

    def ramped(start, spells):
        return sum((rate * np.clip(t_s - a, 0, b - a) for a, b, rate in spells), start + 0 * t_s)

    yaw_rad = ramped(heading, turn)
    velocity = ramped(speed, accel) * np.exp(1j * yaw_rad)
    if shift:
        velocity += 1j * np.gradient(shift[1] * lane_change(t_s, 0, 1, shift[0], 3), t_s)
        yaw_rad = np.angle(velocity)
    place = (x + 1j * y + np.cumsum(velocity) / 1000)[::100]
    pose = {"x_m": place.real, "y_m": place.imag, "yaw_rad": wrap(yaw_rad[::100])}
    return track(name, category, T_S, **pose, **more)


def until(end_s, each):
    return each.rows(each.t_s <= end_s)


def scene(log_id, *tracks, road_map=MAP, **metadata):
    return replace(log(*tracks, log_id=log_id), map=road_map, metadata=metadata)


def at_the_junction():
    return (
        actor("ego", "ego", 60, EASTBOUND),
        actor("bus", "bus", 20, BUS_LANE),
        actor("car_at_sign", "car", 96, BUS_LANE),
        actor("car_in_other_lane", "car", 96, EASTBOUND),
        actor("car_on_intersection", "car", 110, EASTBOUND),
        actor("sign", "stop_sign", 99, -7, heading=WEST),
        actor("ped_on_crossing", "pedestrian", 92, 1, 0.4, NORTH),
        actor("ped_on_corner", "pedestrian", 105, -10),
        actor("ped_in_ego_lane", "pedestrian", 70, -0.5, 0.1, NORTH),
        actor("ped_in_parking", "pedestrian", 40, PARKING),
        actor("ped_on_pavement", "pedestrian", 50, PAVEMENT),
        actor("cyclist_with_traffic", "cyclist", 0, WESTBOUND, 4, WEST),
        actor("cyclist_against", "cyclist", 10, WESTBOUND, 4, EAST),
    )


SCENES = (
    # Open ground, with each track on a line of its own.
    scene(
        "speeds",
        actor("ego", "ego", 0, 0, 12, accel=[(5, 7, -4)]),
        actor("racer", "car", 0, 100, 25, colour="red"),
        actor("coaster", "car", 0, 200, 12, accel=[(0, 10, -0.4)], colour="blue"),
        actor("stopper", "car", 0, 300, 12, accel=[(1, 4, -4)]),
        actor("restarter", "car", 0, 400, 4, accel=[(1, 3, -2), (5, 8, 2)]),
        actor("hesitater", "car", 0, 500, 5, accel=[(1, 3, 1), (5, 8, -2)]),
        actor("parked", "car", 0, 600, colour="red"),
        actor("fast_truck", "truck", 0, 700, 12),
        actor("slow_truck", "truck", 0, 800, 8),
        actor("walker", "pedestrian", 0, 900, 1.4),
        until(3, actor("early_walker", "pedestrian", 0, 1000, 1.4)),
        road_map=None,
        weather="Rain",
    ),
    scene(
        "turns",
        actor("ego", "ego", 0, 0, 10),
        actor("tight_left", "car", 0, 200, 8, turn=[(3, 6, 0.5)]),
        actor("tight_right", "car", 0, 400, 8, turn=[(3, 6, -0.5)]),
        actor("slight_left", "car", 0, 600, 8, turn=[(2, 8, 0.05)]),
        actor("brakes_in_right", "car", 0, 800, 8, accel=[(4, 6, -2)], turn=[(2, 8, -0.2)]),
        actor("brakes_before_left", "car", 0, 1000, 9, accel=[(0, 2, -2)], turn=[(5, 9, 0.3)]),
        road_map=None,
    ),
    scene(
        "traffic",
        actor("ego", "ego", -200, EASTBOUND, 10),
        actor("behind", "car", -235, EASTBOUND, 10),
        actor("first", "car", -188, EASTBOUND, 10),
        actor("second", "car", -150, EASTBOUND, 10),
        actor("truck", "truck", -128, EASTBOUND, 10),
        actor("bus_alongside", "bus", -200, BUS_LANE, 10),
        actor("car_in_bus_lane", "car", -140, BUS_LANE, 10),
        actor("oncoming", "car", -50, WESTBOUND, 10, WEST),
    ),
    scene(
        "merges",
        actor("ego", "ego", -300, EASTBOUND, 10),
        actor("cuts_off_ego", "car", -280, BUS_LANE, 10, shift=(3, 4)),
        actor("truck", "truck", -150, EASTBOUND, 10),
        actor("cuts_off_truck", "car", -130, BUS_LANE, 10, shift=(3, 4)),
        actor("pulls_over", "car", -400, EASTBOUND, 10, shift=(3, -4)),
    ),
    scene(
        "braking",
        actor("ego", "ego", -100, EASTBOUND, 10, accel=[(4, 6.5, -4)]),
        actor("broken_down", "car", -41, EASTBOUND),
        actor("parked", "car", -60, PARKING),
        actor("far_ahead", "car", 40, EASTBOUND),
        actor("leader", "car", -300, EASTBOUND, 10, accel=[(3, 5, -3)]),
        actor("follower", "car", -320, EASTBOUND, 10, accel=[(4, 6, -3)]),
    ),
    scene("junction", *at_the_junction(), weather="dry"),
    scene("junction_without_map", *at_the_junction(), road_map=None),
    # The ego waits, facing east.
    scene(
        "pedestrians",
        actor("ego", "ego", 0, EASTBOUND),
        actor("crosses_near", "pedestrian", 9, -7, 1.4, NORTH),
        actor("crosses_far", "pedestrian", 30, -7, 1.4, NORTH),
        actor("approaches", "pedestrian", 0, 30, 1.4, SOUTH),
        actor("watches", "pedestrian", 0, PAVEMENT, heading=NORTH),
        actor("walks_away", "pedestrian", -10, 10, 1.4, NORTH),
        actor("car_1", "car", -40, PARKING),
        actor("car_2", "car", -33, PARKING),
        actor("between_cars", "pedestrian", -36.5, PARKING, heading=SOUTH),
        actor("beside_cars", "pedestrian", -36.5, PARKING - 2.4, heading=SOUTH),
        actor("behind_cars", "pedestrian", -43.5, PARKING, heading=SOUTH),
    ),
    # The ego reaches x = 0 at 4 s and x = 50 at 9 s. Both cyclists cross its lane at 2.5 s.
    scene(
        "cyclists",
        actor("ego", "ego", -40, EASTBOUND, 10),
        actor("just_before", "cyclist", 0, -12.5, 5, NORTH),
        actor("long_before", "cyclist", 50, -12.5, 5, NORTH),
    ),
    *(
        scene(
            log_id,
            actor("ego", "ego", -45, EASTBOUND, 8, accel=[(brakes_s, brakes_s + 2, -3)]),
            actor("crosser", "pedestrian", 20, 1 - 1.5 * crosses_s, 1.5, NORTH),
        )
        for log_id, crosses_s, brakes_s in (("crosses_first", 3, 6), ("brakes_first", 8, 0.5))
    ),
)

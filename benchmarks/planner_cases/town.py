"""The map that every scene is set on.

A street runs along x. From south to north it has a pavement, a parking strip, a bike lane, two
eastbound lanes, two westbound lanes and a westbound bus lane. A crosswalk lies at x = 100. An
intersection runs from x = 200 to 224, with a second crosswalk just inside it. The bike lane ends
at x = 150, so that a stop sign at the corner governs the nearest vehicle lane.
"""

import numpy as np

from strive_loaders.road_map import Lane, Points, RoadMap

PAVEMENT, PARKING, BIKE_LANE, LANE, LEFT_LANE = -9, -5.5, -3, 0, 4
ONCOMING, FAR_LANE, BUS_LANE = 8, 12, 16
CROSSWALK, STOP_LINE, JUNCTION = 100, 200, 212

_ROWS_M = LANE, LEFT_LANE, ONCOMING, FAR_LANE, BUS_LANE
_JOINTS_M = -2500, STOP_LINE, 224, 600
_BIKE_INDEX = 3 * len(_ROWS_M)


def _lane(start_m: complex, end_m: complex, width_m: float = 4, **facts: object) -> Lane:
    left_m = 0.5j * width_m * (end_m - start_m) / abs(end_m - start_m)
    edges_m = (np.array([start_m, end_m]) + side_m for side_m in (left_m, -left_m))
    return Lane(*(np.column_stack([edge.real, edge.imag]) for edge in edges_m), **facts)


def _street_lane(part: int, row: int) -> Lane:
    index, y_m = part * len(_ROWS_M) + row, _ROWS_M[row]
    sense = 1 if y_m < ONCOMING else -1
    kerbside = {LANE: None if part else _BIKE_INDEX, BUS_LANE: None}
    return _lane(
        *[complex(x_m, y_m) for x_m in _JOINTS_M[part : part + 2]][::sense],
        kind="bus" if y_m == BUS_LANE else "vehicle",
        is_intersection=part == 1,
        successors=(index + sense * len(_ROWS_M),) if 0 <= part + sense < 3 else (),
        left_neighbour=index + sense,
        right_neighbour=kerbside.get(y_m, index - sense),
    )


def _rectangle(x0_m: float, y0_m: float, x1_m: float, y1_m: float) -> Points:
    return np.array([(x0_m, y0_m), (x1_m, y0_m), (x1_m, y1_m), (x0_m, y1_m)], float)


MAP = RoadMap(
    (
        *(_street_lane(part, row) for part in range(3) for row in range(len(_ROWS_M))),
        _lane(-2500 - 3j, 150 - 3j, width_m=2, kind="bike", left_neighbour=0),
        _lane(214 - 100j, 214 - 2j),
        _lane(214 + 18j, 214 + 100j),
        _lane(210 + 100j, 210 + 18j),
        _lane(210 - 2j, 210 - 100j),
    ),
    crossings_m=(_rectangle(98, -4, 102, 18), _rectangle(200, -2, 204, 18)),
    drivable_areas_m=(
        _rectangle(-2500, -7, 150, 18),
        _rectangle(150, -2, 600, 18),
        _rectangle(208, -100, 216, 100),
    ),
)

"""Which polygons hold each sample, and how far it is from the nearest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numba import njit
from numpy.typing import NDArray

from strive_loaders.road_map import Points
from strive_sql.geometry.timeline import Reals
from strive_udf.arrays import Ints

Shapes = NDArray[np.object_]

_CELL_M = 4.0


@dataclass(frozen=True)
class Cells:
    """The samples with a position, grouped by grid square.

    Making a geometry for each sample would cost more than all the rest. Squares are few, because
    most tracks stand still.
    """

    x_m: Reals
    y_m: Reals
    rows: Ints  # Cell i holds the samples rows[starts[i]:starts[i + 1]].
    starts: Ints

    @classmethod
    def of(cls, x_m: Reals, y_m: Reals) -> "Cells":
        rows = np.flatnonzero(np.isfinite(x_m + y_m))
        grid = np.floor(np.stack([x_m[rows], y_m[rows]]) / _CELL_M)
        order = np.lexsort(grid)
        is_first = np.diff(grid[:, order], prepend=-np.inf).any(axis=0)
        return cls(x_m, y_m, rows[order], np.append(np.flatnonzero(is_first), len(rows)))

    def boxes(self, margin_m: Reals | float) -> Shapes:
        """Return a rectangle for each cell, which holds its samples with their margins."""
        lows, highs = (
            [
                bound.reduceat((values_m + sign * margin_m)[self.rows], self.starts[:-1])
                for values_m in (self.x_m, self.y_m)
            ]
            for bound, sign in ((np.minimum, -1), (np.maximum, 1))
        )
        boxes: Shapes = shapely.box(*lows, *highs)
        return boxes


@dataclass(frozen=True)
class Footprints:
    """A rectangle around each sample."""

    heading_rad: Reals
    length_m: Reals
    width_m: Reals


class Regions:
    """Polygons with a spatial index."""

    def __init__(self, shapes: Shapes) -> None:
        shapely.prepare(shapes)
        self.shapes = shapes
        self.tree = shapely.STRtree(shapes)

    @classmethod
    def outlined(cls, outlines_m: Sequence[Points]) -> "Regions":
        if not outlines_m:
            return cls(np.empty(0, object))
        owners = np.repeat(np.arange(len(outlines_m)), [*map(len, outlines_m)])
        shapes = shapely.polygons(shapely.linearrings(np.concatenate(outlines_m), indices=owners))
        invalid = ~shapely.is_valid(shapes)
        shapes[invalid] = shapely.make_valid(
            shapes[invalid], method="structure", keep_collapsed=False
        )
        return cls(shapes)

    def holding(self, cells: Cells) -> tuple[Ints, Ints]:
        """Return each pair of a sample's row and a region that it is in, or on the edge of."""
        cell, region = self.tree.query(cells.boxes(0.0))
        counts = np.diff(cells.starts)[cell]
        skips = np.repeat(cells.starts[cell] - (np.cumsum(counts) - counts), counts)
        rows, region = cells.rows[np.arange(len(skips)) + skips], np.repeat(region, counts)
        inside = shapely.intersects_xy(self.shapes[region], cells.x_m[rows], cells.y_m[rows])
        return rows[inside], region[inside]

    def edge_distance_m(self, cells: Cells, footprints: Footprints, cap_m: float) -> Reals:
        """Return the distance from each footprint to the nearest outline, up to the cap."""
        rings = shapely.get_rings(shapely.get_parts(self.shapes))
        corners_m, ring_of_corner = shapely.get_coordinates(rings, return_index=True)
        radius_m = np.hypot(footprints.length_m, footprints.width_m) / 2
        cell, ring = shapely.STRtree(rings).query(cells.boxes(cap_m + radius_m))
        distance_m = np.full(len(radius_m), cap_m)
        _lower_to_rings(
            distance_m,
            np.column_stack(
                [
                    cells.x_m,
                    cells.y_m,
                    np.cos(footprints.heading_rad),
                    np.sin(footprints.heading_rad),
                    footprints.length_m / 2,
                    footprints.width_m / 2,
                    radius_m,
                ]
            ),
            cells.rows,
            np.searchsorted(cell, np.arange(len(cells.starts))),
            cells.starts,
            np.ascontiguousarray(ring),
            shapely.bounds(rings),
            corners_m,
            np.searchsorted(ring_of_corner, np.arange(len(rings) + 1)),
        )
        return distance_m


@njit(cache=True, nogil=True, error_model="numpy")
def _lower_to_rings(
    distance_m: Reals,
    boxes: Reals,
    rows: Ints,
    candidate_starts: Ints,
    row_starts: Ints,
    candidates: Ints,
    bounds_m: Reals,
    corners_m: Reals,
    corner_starts: Ints,
) -> None:
    """Lower each distance to that of the rings that are candidates for the sample's cell."""
    for cell in range(len(row_starts) - 1):
        first, count = candidate_starts[cell], candidate_starts[cell + 1] - candidate_starts[cell]
        nearest = 0
        for row in rows[row_starts[cell] : row_starts[cell + 1]]:
            x, y, cos, sin = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
            # The last sample's nearest ring goes first, so that bounds rule out most others.
            start = nearest
            for turn in range(count):
                place = (start + turn) % count
                ring = candidates[first + place]
                dx = max(bounds_m[ring, 0] - x, x - bounds_m[ring, 2], 0.0)
                dy = max(bounds_m[ring, 1] - y, y - bounds_m[ring, 3], 0.0)
                if dx * dx + dy * dy >= (distance_m[row] + boxes[row, 6]) ** 2:
                    continue
                least_m2, ax, ay = np.inf, 0.0, 0.0
                for corner in range(corner_starts[ring], corner_starts[ring + 1]):
                    dx, dy = corners_m[corner, 0] - x, corners_m[corner, 1] - y
                    bx, by = dx * cos + dy * sin, dy * cos - dx * sin
                    if corner > corner_starts[ring]:
                        gap_m2 = _gap_m2(ax, ay, bx, by, boxes[row, 4], boxes[row, 5])
                        least_m2 = min(least_m2, gap_m2)
                    ax, ay = bx, by
                if np.sqrt(least_m2) < distance_m[row]:
                    distance_m[row], nearest = np.sqrt(least_m2), place


@njit(cache=True, nogil=True, error_model="numpy")
def _gap_m2(ax: float, ay: float, bx: float, by: float, half_x: float, half_y: float) -> float:
    """Return the squared distance from the segment ab to an upright box about the origin."""
    dx, dy = bx - ax, by - ay
    if half_x == 0 and half_y == 0:
        return float(_from_origin_m2(ax, ay, dx, dy))
    if (
        abs(ax + bx) <= abs(dx) + 2 * half_x
        and abs(ay + by) <= abs(dy) + 2 * half_y
        and abs(ax * dy - ay * dx) <= half_x * abs(dy) + half_y * abs(dx)
    ):
        return 0.0  # No axis separates them.
    least_m2: float = min(
        max(abs(ax) - half_x, 0.0) ** 2 + max(abs(ay) - half_y, 0.0) ** 2,
        max(abs(bx) - half_x, 0.0) ** 2 + max(abs(by) - half_y, 0.0) ** 2,
        _from_origin_m2(ax - half_x, ay - half_y, dx, dy),
        _from_origin_m2(ax - half_x, ay + half_y, dx, dy),
        _from_origin_m2(ax + half_x, ay - half_y, dx, dy),
        _from_origin_m2(ax + half_x, ay + half_y, dx, dy),
    )
    return least_m2


@njit(cache=True, nogil=True, error_model="numpy")
def _from_origin_m2(x: float, y: float, dx: float, dy: float) -> float:
    share = min(max(-(x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0), 1.0)
    return (x + share * dx) ** 2 + (y + share * dy) ** 2

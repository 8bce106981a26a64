"""What relations between any two tracks need: boxes in one frame, and their place on the map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from strive_sql.geometry.motion import Motion
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf.fields import SCENE_FIELDS
from strive_udf.taxonomy import USUAL_SIZES_M


def sizes_m(
    timeline: Timeline, classes: Sequence[str], given: Mapping[str, Reals]
) -> tuple[Reals, Reals]:
    """Return each sample's length and width: as given, or else usual for its class."""
    usual_m = np.array([USUAL_SIZES_M[name] for name in classes])
    length_m, width_m = (
        np.where(given[name] > 0, given[name], timeline.spread(usual))
        for name, usual in zip(("length_m", "width_m"), usual_m.T, strict=True)
    )
    return length_m, width_m


def centred(motion: Motion, box_offset_m: Reals) -> Motion:
    """Move positions that are not box centres, such as a rear axle, to the centres."""
    x_m, y_m = (np.nan_to_num(box_offset_m * part(motion.heading_rad)) for part in (np.cos, np.sin))
    return replace(motion, x_m=motion.x_m + x_m, y_m=motion.y_m + y_m)


def fields(boxes: Motion) -> dict[str, Reals]:
    placed = ~np.isnan(boxes.x_m + boxes.y_m)
    if not placed.any():
        return {}
    # Single precision holds a millimetre only near the origin.
    x_m, y_m = (np.where(placed, v - v[placed].mean(), np.nan) for v in (boxes.x_m, boxes.y_m))
    return dict(
        zip(SCENE_FIELDS, (x_m, y_m, boxes.heading_rad, boxes.vx_mps, boxes.vy_mps), strict=True)
    )


def extent_m(timeline: Timeline, motion: Motion) -> Reals:
    """Return each track's width as a set of points, by two sweeps: exact for a line or an arc."""
    position = motion.x_m + 1j * motion.y_m
    starts, rows = timeline.track_starts[:-1], np.arange(len(position))
    farthest = np.maximum.reduceat(np.where(np.isnan(position), 0, rows), starts)
    for _ in range(2):
        distance_m = np.abs(position - timeline.spread(position[farthest]))
        longest_m: Reals = timeline.spread(np.fmax.reduceat(distance_m, starts))
        farthest = np.maximum.reduceat(np.where(distance_m == longest_m, rows, 0), starts)
    return np.where(
        timeline.spread(np.logical_and.reduceat(np.isnan(position), starts)), np.nan, longest_m
    )

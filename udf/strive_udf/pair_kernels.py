"""Compiled loops that pair tracks which are near each other.

Tracks are cut into pieces on a common grid of time slots. Pieces are paired through a grid in
space, and only then sample by sample, so the work follows the number of nearby pairs.
"""

import numpy as np
from numba import njit

from strive_udf import boxes
from strive_udf.arrays import Floats, Ints, Mask

SLOT_NS = 2_000_000_000
LONGEST_PET_S = 10.0
CONTINUES, OPENS_RUN, OPENS_TRACK = 0, 1, 2
# The rows of a scene. Cos and sin are NaN where the orientation is unknown.
X, Y, COS, SIN, HALF_LENGTH, HALF_WIDTH = range(6)
# The columns of a piece.
FIRST, LAST, RUN, SLOT = range(4)


@njit(cache=True, nogil=True)
def pieces(t_ns: Ints, run_starts: Ints, scene: Floats, wanted: Mask) -> tuple[Ints, Floats]:
    """Return the pieces that hold a wanted sample, and a circle around each one's boxes.

    A piece has a sample past each end of its slot, so that any time in it can be interpolated.
    """
    found = []
    circles = []
    for run in range(len(run_starts) - 1):
        first, end = run_starts[run], run_starts[run + 1]
        slot = t_ns[first] // SLOT_NS
        while slot <= t_ns[end - 1] // SLOT_NS:
            while first + 1 < end and t_ns[first + 1] <= slot * SLOT_NS:
                first += 1
            last, any_wanted = first, wanted[first]
            while last + 1 < end and t_ns[last] < (slot + 1) * SLOT_NS:
                last += 1
                any_wanted |= wanted[last]
            if any_wanted:
                low_x = low_y = np.inf
                high_x = high_y = size_m2 = -np.inf
                for i in range(first, last + 1):
                    if not np.isnan(scene[X, i] + scene[Y, i]):
                        low_x, high_x = min(low_x, scene[X, i]), max(high_x, scene[X, i])
                        low_y, high_y = min(low_y, scene[Y, i]), max(high_y, scene[Y, i])
                        size_m2 = max(
                            size_m2, scene[HALF_LENGTH, i] ** 2 + scene[HALF_WIDTH, i] ** 2
                        )
                if size_m2 >= 0:
                    radius_m = np.hypot(high_x - low_x, high_y - low_y) / 2 + np.sqrt(size_m2)
                    found.append((first, last, run, slot))
                    circles.append(((low_x + high_x) / 2, (low_y + high_y) / 2, radius_m))
            slot += 1
            if t_ns[first] < (slot - 4) * SLOT_NS:  # Samples this far apart are not interpolated.
                slot = max(slot, t_ns[last] // SLOT_NS)
    table, around = np.empty((len(found), 4), np.int64), np.empty((len(found), 3))
    for k in range(len(found)):
        for column in range(4):
            table[k, column] = found[k][column]
        for column in range(3):
            around[k, column] = circles[k][column]
    return table, around


@njit(cache=True, nogil=True)
def near_pieces(
    circles: Floats, other_circles: Floats, lows: Ints, highs: Ints, within_m: float
) -> tuple[Ints, Ints]:
    """Return the pairs of pieces whose circles come within reach, among each one's ranges."""
    ours = np.empty((highs - lows).sum(), np.int64)
    theirs = np.empty_like(ours)
    count = 0
    for k in range(len(circles)):
        for band in range(lows.shape[1]):
            for other in range(lows[k, band], highs[k, band]):
                dx_m, dy_m = (
                    circles[k, 0] - other_circles[other, 0],
                    circles[k, 1] - other_circles[other, 1],
                )
                reach_m = within_m + circles[k, 2] + other_circles[other, 2]
                ours[count], theirs[count] = k, other
                count += dx_m * dx_m + dy_m * dy_m <= reach_m * reach_m
    return ours[:count], theirs[:count]


@njit(cache=True, nogil=True)
def _placed(
    scene: Floats, i: int, j: int, dx_m: float, dy_m: float
) -> tuple[float, float, float, float, boxes.Size, boxes.Size]:
    """Return box j in the frame of box i. One of unknown orientation is parallel to the other."""
    cos, sin = float(scene[COS, i]), float(scene[SIN, i])
    other_cos, other_sin = float(scene[COS, j]), float(scene[SIN, j])
    if np.isnan(cos + other_cos):
        if np.isnan(cos):
            cos, sin = other_cos, other_sin
        if np.isnan(cos):
            angle_rad = np.arctan2(dy_m, dx_m)
            cos, sin = np.cos(angle_rad), np.sin(angle_rad)
        other_cos, other_sin = cos, sin
    return (
        np.float64(dx_m * cos + dy_m * sin),
        np.float64(dy_m * cos - dx_m * sin),
        np.float64(other_cos * cos + other_sin * sin),
        np.float64(other_sin * cos - other_cos * sin),
        (np.float64(scene[HALF_LENGTH, i]), np.float64(scene[HALF_WIDTH, i])),
        (np.float64(scene[HALF_LENGTH, j]), np.float64(scene[HALF_WIDTH, j])),
    )


@njit(cache=True, nogil=True)
def near_samples(
    t_ns: Ints,
    scene: Floats,
    ours: Ints,
    theirs: Ints,
    new_pair: Mask,
    subject_wanted: Mask,
    other_wanted: Mask,
    within_m: float,
) -> tuple[Ints, Ints, Floats, Floats, Ints]:
    """Return each subject sample with the other track's nearest in time, if within reach.

    Also the other's offset at exactly the subject's time, and what each row opens.
    """
    room = (ours[:, LAST] - ours[:, FIRST] + 1).sum()
    subject, other, opens = (
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
    )
    dx_m, dy_m = np.empty(room, np.float32), np.empty(room, np.float32)
    count, opening, previous = 0, OPENS_TRACK, -2
    for k in range(len(ours)):
        if new_pair[k]:
            opening = OPENS_TRACK
        elif ours[k, RUN] != ours[k - 1, RUN] or theirs[k, RUN] != theirs[k - 1, RUN]:
            opening = max(opening, OPENS_RUN)
        later, last = theirs[k, FIRST], theirs[k, LAST]
        from_ns = max(ours[k, SLOT] * SLOT_NS, t_ns[later])
        to_ns = min((ours[k, SLOT] + 1) * SLOT_NS - 1, t_ns[last])
        for i in range(ours[k, FIRST], ours[k, LAST] + 1):
            if not (subject_wanted[i] and from_ns <= t_ns[i] <= to_ns):
                continue
            while t_ns[later] < t_ns[i]:
                later += 1
            j, dx, dy = (
                later,
                np.float64(scene[X, later] - scene[X, i]),
                np.float64(scene[Y, later] - scene[Y, i]),
            )
            if t_ns[later] > t_ns[i]:
                back = (t_ns[later] - t_ns[i]) / (t_ns[later] - t_ns[later - 1])
                dx -= back * (scene[X, later] - scene[X, later - 1])
                dy -= back * (scene[Y, later] - scene[Y, later - 1])
                j -= back >= 0.5
            apart_m2 = dx * dx + dy * dy
            if not (other_wanted[j] and apart_m2 <= within_m * within_m):
                sizes_m = (
                    scene[HALF_LENGTH, i]
                    + scene[HALF_WIDTH, i]
                    + scene[HALF_LENGTH, j]
                    + scene[HALF_WIDTH, j]
                )
                if not (other_wanted[j] and apart_m2 <= (within_m + sizes_m) ** 2):
                    continue
                if boxes.gap(*_placed(scene, i, j, dx, dy)) > within_m:
                    continue
            subject[count], other[count], dx_m[count], dy_m[count] = i, j, dx, dy
            opens[count] = opening if i == previous + 1 else max(opening, OPENS_RUN)
            count, opening, previous = count + 1, CONTINUES, i
    return subject[:count], other[:count], dx_m[:count], dy_m[:count], opens[:count]


@njit(cache=True, nogil=True)
def skipped_samples(t_ns: Ints, run_starts: Ints, subject: Ints, other: Ints) -> tuple[Ints, Ints]:
    """Return each pair's row with the other track's further samples that are nearest to it in time.

    There are some only where the other track is sampled more often than the subject.
    """
    opens_run = np.zeros(len(t_ns) + 1, np.bool_)
    opens_run[run_starts] = True
    rows, samples = [], []
    for k in range(len(subject)):
        i = subject[k]
        from_ns = t_ns[i] if opens_run[i] else (t_ns[i - 1] + t_ns[i]) // 2 + 1
        to_ns = t_ns[i] if opens_run[i + 1] else (t_ns[i] + t_ns[i + 1]) // 2
        first = last = other[k]
        while not opens_run[first] and t_ns[first - 1] >= from_ns:
            first -= 1
        while not opens_run[last + 1] and t_ns[last + 1] <= to_ns:
            last += 1
        for j in range(first, last + 1):
            if j != other[k]:
                rows.append(k)
                samples.append(j)
    return np.array(rows, np.int64), np.array(samples, np.int64)


@njit(cache=True, nogil=True)
def gaps(scene: Floats, subject: Ints, other: Ints, dx_m: Floats, dy_m: Floats) -> Floats:
    gap_m = np.empty(len(subject), np.float32)
    for k in range(len(subject)):
        gap_m[k] = boxes.gap(
            *_placed(scene, subject[k], other[k], np.float64(dx_m[k]), np.float64(dy_m[k]))
        )
    return gap_m


@njit(cache=True, nogil=True)
def encroachment_times(
    t_ns: Ints, scene: Floats, subject: Ints, other: Ints, run_start: Ints, run_end: Ints
) -> Floats:
    """Return the least time from each subject sample to one of the other's on the same ground."""
    pet_s = np.full(len(subject), LONGEST_PET_S, np.float32)
    for k in range(len(subject)):
        i = subject[k]
        own_m = scene[HALF_LENGTH, i] + scene[HALF_WIDTH, i]
        for step, stop in ((1, run_end[k]), (-1, run_start[k] - 1)):
            for j in range(other[k], stop, step):
                apart_s = abs(t_ns[j] - t_ns[i]) / 1e9
                if apart_s >= pet_s[k] and j != other[k]:
                    break
                dx, dy = (
                    np.float64(scene[X, j] - scene[X, i]),
                    np.float64(scene[Y, j] - scene[Y, i]),
                )
                reach_m = own_m + scene[HALF_LENGTH, j] + scene[HALF_WIDTH, j]
                if dx * dx + dy * dy <= reach_m**2 and boxes.touch(*_placed(scene, i, j, dx, dy)):
                    pet_s[k] = min(pet_s[k], apart_s)
    return pet_s


@njit(cache=True, nogil=True)
def opposite_pairs(
    subject: Ints,
    other: Ints,
    direction_rad: Floats,
    lows: Ints,
    highs: Ints,
    second: Ints,
    second_direction_rad: Floats,
    least_angle_rad: float,
) -> tuple[Mask, Mask]:
    """Mark the pairs of each list that have, in their range of the other list, one across."""
    firsts, seconds = np.zeros(len(subject), np.bool_), np.zeros(len(second), np.bool_)
    for k in range(len(subject)):
        for m in range(lows[k], highs[k]):
            angle_rad = abs(direction_rad[k] - second_direction_rad[m])
            if second[m] != other[k] and min(angle_rad, 2 * np.pi - angle_rad) >= least_angle_rad:
                firsts[k] = seconds[m] = True
    return firsts, seconds

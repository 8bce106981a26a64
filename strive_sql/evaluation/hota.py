"""HOTA (Luiten et al., 2021) on box centres, at the best of ten score thresholds.

Boxes match only within 2 m, so most have at most one candidate. The work is done on the list of
such pairs, and an assignment is solved only in the frames where pairs compete.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

MATCH_DISTANCE_M = 2.0
_ALPHAS = np.arange(1, 20) / 20 - np.finfo(float).eps  # So that rounding loses no exact hit.
_RECALLS = np.arange(10, 0, -1) / 10

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Boxes:
    """One side's objects, sorted by frame. No two logs share a frame number or a track number."""

    frame: Indices
    track: Indices
    xy_m: Floats
    score: Floats


@dataclass(frozen=True)
class _Pairs:
    """The true and the predicted boxes that are similar at all, sorted by frame."""

    true: Indices
    predicted: Indices
    similarity: Floats
    link: Indices  # Numbers the distinct pairs of tracks.


def best_hota(truth: Boxes, predicted: Boxes) -> tuple[float, float]:
    """Return the best HOTA, and the first score threshold that gives it."""
    if not len(truth.frame) or not len(predicted.frame):
        return 0.0, 0.0
    pairs = _similar_pairs(truth, predicted)
    hota_at = {
        threshold: _hota(truth, predicted, pairs, predicted.score >= threshold)
        for threshold in dict.fromkeys(_thresholds(truth, predicted, pairs).tolist())
    }
    best = max(hota_at, key=hota_at.__getitem__)
    return hota_at[best], best


def _similar_pairs(truth: Boxes, predicted: Boxes) -> _Pairs:
    # A third coordinate keeps the frames out of each other's reach.
    true_tree, predicted_tree = (
        KDTree(np.column_stack([boxes.xy_m, boxes.frame * 2 * MATCH_DISTANCE_M]))
        for boxes in (truth, predicted)
    )
    near = true_tree.sparse_distance_matrix(predicted_tree, MATCH_DISTANCE_M, output_type="ndarray")
    near = near[near["v"] < MATCH_DISTANCE_M]
    near = near[np.lexsort((near["j"], near["i"]))]
    tracks = truth.track[near["i"]] * (predicted.track.max() + 1) + predicted.track[near["j"]]
    link = np.unique(tracks, return_inverse=True)[1]
    return _Pairs(near["i"], near["j"], 1 - near["v"] / MATCH_DISTANCE_M, link)


def _thresholds(truth: Boxes, predicted: Boxes, pairs: _Pairs) -> Floats:
    """Return the score at each recall, or 0 where that recall is out of reach.

    The benchmark counts every assigned prediction as recalled, however far off it is.
    """
    frames, counts = np.unique(predicted.frame, return_counts=True)
    true_counts = np.diff(np.searchsorted(truth.frame, [frames, frames + 1]), axis=0)[0]
    is_assigned = np.repeat(counts <= true_counts, counts)
    crowded = frames[(counts > true_counts) & (true_counts > 0)]
    _, assigned = _assign(
        crowded, truth.frame, predicted.frame, pairs.true, pairs.predicted, pairs.similarity
    )
    is_assigned[assigned] = True
    scores = np.sort(predicted.score[is_assigned])[::-1]
    if not len(scores):
        return np.zeros(1)
    recalls = np.arange(1, len(scores) + 1) / len(truth.frame)
    return np.asarray(np.interp(_RECALLS, recalls, scores, right=0))


def _hota(truth: Boxes, predicted: Boxes, pairs: _Pairs, is_kept: NDArray[np.bool_]) -> float:
    live = is_kept[pairs.predicted]
    if not live.any():
        return 0.0
    rows, columns = pairs.true[live], (np.cumsum(is_kept) - 1)[pairs.predicted[live]]
    similarity, link = pairs.similarity[live], pairs.link[live]
    kept_frame, kept_track = predicted.frame[is_kept], predicted.track[is_kept]

    # How well each pair's two tracks agree over the whole log decides between competing pairs.
    box_count = np.bincount(truth.track)[truth.track[rows]]
    box_count += np.bincount(kept_track)[kept_track[columns]]
    rivalry = np.bincount(rows, similarity)[rows] + np.bincount(columns, similarity)[columns]
    overlap = np.bincount(link, similarity / (rivalry - similarity))[link]
    weight = similarity * overlap / (box_count - overlap)

    has_rival = (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)
    partner = np.full(len(truth.frame), -1)
    partner[rows] = columns
    contested = np.unique(truth.frame[rows[has_rival]])
    partner[rows[has_rival]] = -1
    won_rows, won_columns = _assign(contested, truth.frame, kept_frame, rows, columns, weight)
    partner[won_rows] = won_columns
    is_matched = partner[rows] == columns

    similarity, link, box_count = similarity[is_matched], link[is_matched], box_count[is_matched]
    total = 0.0
    for alpha in _ALPHAS:
        is_hit = similarity >= alpha
        hits = np.bincount(link[is_hit])[link[is_hit]]
        association = np.sum(hits / (box_count[is_hit] - hits))
        # DetA is TP / (TP + FN + FP) and AssA is association / TP, so TP cancels.
        total += np.sqrt(association / (len(truth.frame) + len(kept_frame) - len(hits)))
    return float(total / len(_ALPHAS))


def _assign(
    frames: Indices,
    row_frame: Indices,
    column_frame: Indices,
    rows: Indices,
    columns: Indices,
    weight: Floats,
) -> tuple[Indices, Indices]:
    """Return the heaviest assignment in each of these frames. Unlisted pairs weigh 0."""
    bounds = [
        np.searchsorted(frame_of, frames, side).tolist()
        for frame_of in (row_frame, column_frame, row_frame[rows])
        for side in ("left", "right")
    ]
    won_rows, won_columns = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for top, bottom, left, right, first, last in zip(*bounds, strict=True):
        # The whole frame, in the file's order, so that ties fall as in the benchmark's evaluator.
        matrix = np.zeros((bottom - top, right - left))
        matrix[rows[first:last] - top, columns[first:last] - left] = weight[first:last]
        picked_rows, picked_columns = linear_sum_assignment(-matrix)
        won_rows.append(picked_rows + top)
        won_columns.append(picked_columns + left)
    return np.concatenate(won_rows), np.concatenate(won_columns)

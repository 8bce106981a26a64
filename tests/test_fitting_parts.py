"""The pieces of a fit: its search space, its samples and its compiled loops."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import scenes
from strive_sql import library
from strive_udf.fitting import loops, sample, space
from strive_udf.fitting.tuning import Variants


def rows_of(log, positive):
    ones = np.ones(len(log))
    return sample.Rows(log, log, positive, ones[:, None] > 0, ones, ones)


@pytest.mark.parametrize("name", library.events())
def test_every_move_of_a_library_rule_gives_a_valid_rule_and_leaves_the_original(name):
    rule = space.opened(scenes.events()[name], scenes.events())
    variants, text = Variants(rule), repr(rule)

    trees = {scenes.parse(variants.rule(move.of(variants.origin))) for move in variants.moves(1.4)}

    assert len(trees - {scenes.parse(rule)}) >= 2
    assert repr(rule) == text


def test_a_wrong_depth_scale_is_one_move_that_keeps_left_and_right_alike():
    variants = Variants(space.opened(scenes.events()["cut_in"], scenes.events()))
    move = next(move for move in variants.moves(0.5) if move.name == "scale lengths")

    before, after = (
        space.numbers(variants.rule(p)) for p in (variants.origin, move.of(variants.origin))
    )

    for old, new in zip(before, after, strict=True):
        is_length = (old.field or "").endswith("_m")
        assert new.value == approx(old.value / 2 if is_length else old.value, rel=0.05)


def test_folds_keep_logs_whole_and_share_out_the_positives():
    log = np.repeat(np.arange(60), 3)
    rows = rows_of(log, (log % 5 == 0) & (np.arange(180) % 3 == 0))

    fold = sample.folds(rows, 3, np.random.default_rng(0))

    assert (fold.reshape(60, 3) == fold[::3, None]).all()
    assert list(np.bincount(fold, rows.positive)) == [4, 4, 4]


@pytest.mark.parametrize("log_samples", [1000, 1_000_000])
def test_a_draw_stands_for_the_whole_collection_and_favours_near_misses(log_samples):
    log = np.arange(5000)
    rows = rows_of(log, log % 100 == 0)

    drawn = sample.draw(
        rows, np.full(5000, log_samples), lambda some: some.log * 1.0, np.random.default_rng(0)
    )

    assert len(drawn) < 400
    assert drawn.stands_for.sum() == approx(5000)
    assert drawn.stands_for @ drawn.positive == approx(50)
    assert drawn.positive.sum() >= 30
    assert (drawn.log > 4870).sum() >= 30


def test_pool_takes_each_rows_best_moment():
    scores = np.array([[1, 0, 0.5, 0, 0], [0, 1, 0.5, 0.2, 0.2]], np.float32)

    best, means = loops.pool(scores, np.array([10.0, 2.0]), np.array([0, 3, 3, 5]))

    assert best == approx([10, 0, 0.4])
    assert means == approx(np.array([[1, 0], [0, 0], [0, 0.2]]))


def test_the_best_ramps_are_those_that_a_plain_search_finds():
    rng, count = np.random.default_rng(0), 200
    levels = np.sort(rng.normal(size=(4, loops.LEVELS)))
    codes = rng.integers(loops.LEVELS + 1, size=(count, 3, 4)).astype(np.uint8)
    contends = (rng.random((count, 3)) < 0.5) | [True, False, False]
    slope, bend = rng.normal(size=count), rng.random(count)

    def gain(feature, zero, one):
        values = np.append(levels[feature], np.nan)[codes[:, :, feature]]
        ramp = (np.nan_to_num(np.clip((values - zero) / (one - zero), 0, 1)) * contends).max(1)
        centred = ramp - np.average(ramp, weights=bend)
        return max(slope @ centred, 0) ** 2 / (bend @ centred**2 + 1) / 2

    starts = np.arange(count + 1) * 3
    sums = loops.tally(codes.reshape(-1, 4), contends.ravel(), starts, slope, bend)
    found = loops.best_ramps(sums, levels, 1.0, 0.0)

    for feature, (its_gain, _, zero, one) in enumerate(found):
        ends = [pair[::way] for pair in combinations(levels[feature, ::2], 2) for way in (1, -1)]
        best = max(ends, key=lambda pair: gain(feature, *pair))
        assert (its_gain, zero, one) == approx((gain(feature, *best), *best))

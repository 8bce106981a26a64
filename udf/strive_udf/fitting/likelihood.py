"""Weigh some scores by how likely they make the labels, allowing for labels that are wrong.

A label is about a clip, and does not say which track or moment it means. So the odds of the event
rise with the best weighted sum of scores among the row's moments (multiple-instance learning).
"""

from typing import NamedTuple

import numpy as np

from strive_udf.arrays import Floats, Ints, Mask, Signal
from strive_udf.fitting import loops
from strive_udf.fitting.records import Rule

RIDGE = 1.5
_WRONG = 0.1  # Taken to be the share of events unsaid, and of positive labels false.
_FIRST_WEIGHT = 0.6  # At 0, a term could not show which moments it would pick.
_STEPS = 4
_SETTLED = 0.1


class Model(NamedTuple):
    terms: tuple[Rule, ...]
    scores: Signal  # A line for each term, with a value for each moment.
    weights: Floats  # The intercept, then one for each term.
    loss: float
    sums: Floats  # The rest have an entry for each row.
    slope: Floats
    bend: Floats
    design: Floats

    @property
    def chances(self) -> Floats:
        return _logistic(self.sums + self.weights[0])

    def information(self, ridge: float) -> Floats:
        """Return how sharply the loss rises as the weights move."""
        return self.design.T * self.bend @ self.design + np.diag(_ridges(self.weights, ridge))


class Likelihood:
    def __init__(self, positive: Mask, weight: Floats, moment_row: Ints) -> None:
        self._positive, self._weight = positive, weight
        self._starts = np.searchsorted(moment_row, np.arange(len(positive) + 1))
        self._rate = min(float(np.average(positive, weights=weight)), 0.99)

    def first(self, terms: tuple[Rule, ...], scores: Signal) -> Model:
        weights = np.full(len(terms), _FIRST_WEIGHT)
        usual = np.average(loops.pool(scores, weights, self._starts)[0], weights=self._weight)
        intercept = np.log(self._rate / (1 - self._rate)) - usual
        return self._fitted(terms, scores, np.append(intercept, weights), 3 * _STEPS)

    def adding(self, model: Model, term: Rule, scores: Signal) -> Model:
        lines, weights = np.vstack([model.scores, scores]), np.append(model.weights, _FIRST_WEIGHT)
        return self._fitted((*model.terms, term), lines, self._recentred(model, lines, weights))

    def dropping(self, model: Model, place: int) -> Model:
        lines, weights = np.delete(model.scores, place, 0), np.delete(model.weights, place + 1)
        terms = model.terms[:place] + model.terms[place + 1 :]
        return self._fitted(terms, lines, self._recentred(model, lines, weights))

    def _recentred(self, model: Model, scores: Signal, weights: Floats) -> Floats:
        """Return the weights with an intercept that keeps the model's odds on average."""
        sums = loops.pool(scores, weights[1:], self._starts)[0]
        shift = np.average(sums - model.sums, weights=model.bend + 1e-12)
        return np.append(weights[0] - shift, weights[1:])

    def _fitted(
        self, terms: tuple[Rule, ...], scores: Signal, weights: Floats, steps: int = _STEPS
    ) -> Model:
        """Improve the weights by Fisher scoring, and keep them from going negative."""
        model = self._model(terms, scores, weights)
        for _ in range(steps):
            pull = model.slope @ model.design - _ridges(model.weights, RIDGE) * model.weights
            free = np.append(True, (model.weights[1:] > 0) | (pull[1:] > 0))
            step = np.zeros(len(pull))
            step[free] = np.linalg.solve(model.information(RIDGE)[np.ix_(free, free)], pull[free])
            for size in 1, 0.4, 0.1:
                weights = model.weights + size * step
                weights[1:] = np.maximum(weights[1:], 0)
                if (tried := self._model(terms, scores, weights)).loss < model.loss:
                    break
            else:
                break
            gain, model = model.loss - tried.loss, tried
            if gain < _SETTLED:
                break
        return model

    def _model(self, terms: tuple[Rule, ...], scores: Signal, weights: Floats) -> Model:
        sums, means = loops.pool(scores, weights[1:], self._starts)
        happens = _logistic(sums + weights[0])
        said = _WRONG * self._rate + (1 - _WRONG) * happens
        rise = (1 - _WRONG) * happens * (1 - happens)
        loss = -self._weight @ np.log(np.where(self._positive, said, 1 - said))
        loss += RIDGE / 2 * weights[1:] @ weights[1:]
        common = self._weight * rise / (said * (1 - said))
        slope, bend = common * (self._positive - said), common * rise
        design = np.column_stack([np.ones(len(sums)), means])
        return Model(terms, scores, weights, float(loss), sums, slope, bend, design)


def _ridges(weights: Floats, ridge: float) -> Floats:
    return np.append(1e-6, np.full(len(weights) - 1, ridge))


def _logistic(logit: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(logit / 2)) / 2
    return chance

"""Turn a rule into a weighted sum of its pieces, then add and drop terms as the labels say."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from strive_udf.calls import call
from strive_udf.fitting import likelihood, loops, space
from strive_udf.fitting.features import Table, Term
from strive_udf.fitting.likelihood import Likelihood, Model
from strive_udf.fitting.metrics import Ranking
from strive_udf.fitting.records import Rule
from strive_udf.fitting.study import Search

MOST_ADDED = 10
MOST_TERMS = 10
_TRIED = 3  # Terms fitted in full in a round, or up to _MOST_TRIED while none gains.
_CONTENDING = 0.15  # In log odds under a row's best moment.
_MOST_TRIED = 9
_OF_ONE_FIELD = 2
MOST_TRIALS = MOST_ADDED * _TRIED + 2 * _MOST_TRIED
_LEAST_GAIN = 1.5  # In log likelihood.
_STEEP_COST = 3.0
_DULL = 0.5  # The share of negatives that are taken to have no chance.
_LOST = 0.02  # The share of events that may be left with a score of 0.


def extend(search: Search, table: Table, rule: Rule) -> Rule:
    """Return the sum, even if the rule has the higher AP here: it was tuned to just that."""
    if search.is_over(search.ap(rule)):
        return rule
    positive = search.study.rows.positive
    fitter = Likelihood(positive, search.weight, table.row)
    own = rule, *space.pieces(rule)
    model = fitter.first(own, np.array([table.scores_of(piece) for piece in own]))
    for _ in range(MOST_ADDED):
        search.round += 1
        best, to_beat = model, model.loss - _LEAST_GAIN
        for count, (term, cost) in enumerate(_promising(model, table)):
            if search.budget > 1 and (count < _TRIED or best is model):
                tried = fitter.adding(model, term.rule(), table.scores(term))
                change = "add {1} {0} from {2} s before to {3} s after".format(*term.feature)
                search.record(change, Ranking(tried.sums).ap(positive, search.weight))
                if tried.loss + cost < to_beat:
                    best, to_beat = tried, tried.loss + cost
        if best is model:
            break
        model = best
    model = _pruned(fitter, model)
    if not model.weights[1:].all():
        return rule
    candidate = _scaled(search, model, weighted(model.terms, model.weights[1:].tolist(), rule))
    return candidate if search.attempt("weigh the terms", candidate, 0) else rule


def weighted(terms: Sequence[Rule], weights: Sequence[float], origin: Rule) -> Rule:
    """Return the terms as one rule, the heaviest first, about the same tracks as the origin."""
    pairs = sorted(zip(weights, terms, strict=True), key=lambda pair: -pair[0])
    subject = (
        {"subject": origin["subject"]} if origin["op"] == "rule" and origin.get("subject") else {}
    )
    shares = [space.rounded(weight) for weight, _ in pairs]
    rule: Rule = call("rule", **subject, scores=[term for _, term in pairs], weights=shares)
    return rule


def _promising(model: Model, table: Table) -> Iterator[tuple[Term, float]]:
    """Score every ramp of every feature in one pass over the probes, and yield the best few."""
    row = table.row[table.probes]
    starts = np.searchsorted(row, np.arange(len(model.sums) + 1))
    sums = model.weights[1:] @ model.scores.take(table.probes, axis=1)
    best = np.zeros(len(model.sums))
    np.maximum.at(best, row, sums)
    levels, codes = table.coded
    tally = loops.tally(codes, sums >= best[row] - _CONTENDING, starts, model.slope, model.bend)
    ramps = loops.best_ramps(tally, levels, likelihood.RIDGE, _STEEP_COST)
    taken: Counter[str] = Counter()
    for number in np.argsort(-ramps[:, 0], kind="stable"):
        feature, (gain, cost, zero, one) = table.features[number], ramps[number].tolist()
        if gain > 0 and taken[feature.field] < _OF_ONE_FIELD and taken.total() < _MOST_TRIED:
            taken[feature.field] += 1
            yield Term.rounded(feature, zero, one), cost


def _pruned(fitter: Likelihood, model: Model) -> Model:
    """Drop the least certain term, until each earns its place and few enough are left to read."""
    while len(model.terms) > 1:
        certainty = model.weights**2 / np.diag(np.linalg.inv(model.information(likelihood.RIDGE)))
        without = fitter.dropping(model, int(np.argmin(certainty[1:])))
        is_needed = without.loss - model.loss > _LEAST_GAIN and model.weights[1:].all()
        if is_needed and len(model.terms) <= MOST_TERMS:
            break
        model = without
    return model


def _scaled(search: Search, model: Model, rule: Rule) -> Rule:
    """Stretch the sum, so that clips with no chance score 0, and the mining threshold is near ½."""
    ranking, weight = search.study.ranking(rule), search.weight
    threshold = ranking.threshold(search.study.rows.positive, weight)
    middle = min(threshold or float(ranking.strength.max()), 1)
    # The chance that even the dullest clips are given is that of a wrong label.
    order = np.argsort(ranking.strength, kind="stable")
    chances = model.chances[order]
    dull_share = np.average(~search.study.rows.positive, weights=weight) * _DULL
    events = np.cumsum(np.maximum(chances - np.quantile(chances, dull_share), 0) * weight[order])
    floor = ranking.strength[order[np.searchsorted(events, _LOST * events[-1])]]
    dull = ranking.strength[order[int(len(order) * dull_share)]]
    zero = max(math.floor(100 * min(floor, (dull + middle) / 2, middle - 0.05)) / 100, 0)
    result: Rule = call("rescaled", signal=rule, zero=zero, one=round(2 * middle - zero + 0.005, 2))
    return result

"""Turn a rule into a weighted sum of its pieces, then add and drop terms as the labels say."""

from collections.abc import Iterator, Sequence

import numpy as np

from strive_udf.calls import call
from strive_udf.fitting import likelihood, loops, space
from strive_udf.fitting.features import Table, Term
from strive_udf.fitting.likelihood import Likelihood, Model
from strive_udf.fitting.metrics import Ranking
from strive_udf.fitting.records import Rule
from strive_udf.fitting.study import Search

MOST_ADDED = 8
MOST_TERMS = 10
_TRIED = 4
MOST_TRIALS = MOST_ADDED * _TRIED + 1
_LEAST_GAIN = 1.5  # In log likelihood.
_STEEP_COST = 1.5
_LOST = 0.005  # The share of events that may be left with a score of 0.


def extend(search: Search, table: Table, rule: Rule) -> Rule:
    """Return the sum if it ranks the search's labels better than the rule does."""
    rule_ap = search.ap(rule)
    if search.is_over(rule_ap):
        return rule
    positive = search.study.rows.positive
    fitter = Likelihood(positive, search.weight, table.row)
    own = rule, *space.pieces(rule)
    model = fitter.first(own, np.array([table.scores_of(piece) for piece in own]))
    for _ in range(MOST_ADDED):
        search.round += 1
        best, to_beat = model, model.loss - _LEAST_GAIN
        for term, cost in _promising(model, table):
            if search.budget > 1:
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
    return candidate if search.attempt("weigh the terms", candidate, rule_ap) > rule_ap else rule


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
    shares = loops.pool(model.scores.take(table.probes, axis=1), model.weights[1:], starts)[2]
    levels, codes = table.coded
    slope, bend = model.slope[row] * shares, model.bend[row] * shares
    ramps = loops.best_ramps(codes, levels, slope, bend, likelihood.RIDGE, _STEEP_COST)
    for number in np.argsort(-ramps[:, 0], kind="stable")[:_TRIED]:
        gain, cost, zero, one = ramps[number].tolist()
        if gain > 0:
            yield Term.rounded(table.features[number], zero, one), cost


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
    middle = min(ranking.threshold(search.study.rows.positive, weight), 1)
    # The chance that even the dullest clips are given is that of a wrong label.
    order = np.argsort(ranking.strength, kind="stable")
    chances = model.chances[order]
    events = np.cumsum(np.maximum(chances - np.quantile(chances, 0.25), 0) * weight[order])
    floor = ranking.strength[order[np.searchsorted(events, _LOST * events[-1])]]
    zero = max(round(min(float(floor), middle - 0.05) - 0.005, 2), 0)
    result: Rule = call("rescaled", signal=rule, zero=zero, one=round(2 * middle - zero + 0.005, 2))
    return result

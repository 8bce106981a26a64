"""The proposers that need no LLM. Each gives its rules in stages, the simplest first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from strive_udf import taxonomy
from strive_udf.fitting import space, terms, tuning
from strive_udf.fitting.features import Table, Term
from strive_udf.fitting.loops import LEVELS
from strive_udf.fitting.records import Rule
from strive_udf.fitting.study import Search, Study

_LEAST_POSITIVES_FOR_TERMS = 20
_MANY_PIECES = 3
# These say which tracks or logs a rule is about, and a sum would lose that.
_SELECTING = ("attribute", "metadata", "closest")


class Proposers:
    def __init__(self, study: Study, start: Rule) -> None:
        self._study, self._start = study, start

    @cached_property
    def _table(self) -> Table | None:
        """Return the terms that may be added, if there are labels enough and the rule allows."""
        study, start = self._study, self._start
        body = study.parse(start | {"subject": None} if start["op"] == "rule" else start)
        selects = any(
            node.op in _SELECTING
            or (node.op == "objects" and taxonomy.SUBCLASSES.keys() & node["classes"])
            for node in body.walk()
        )
        if selects or body.has_relation or study.rows.positive.sum() < _LEAST_POSITIVES_FOR_TERMS:
            return None
        return Table(study, start)

    @cached_property
    def _narrowed(self) -> Study:
        """Most tracks are far from meeting a rule of many pieces, however it is tuned."""
        tree = self._study.parse(self._start)
        is_per_track = not tree.has_relation and not any(
            node.op == "closest"
            or (node.op == "rule" and (node["binding"], node["aggregate"]) != ("track", "any"))
            for node in tree.walk()
        )
        many = len(space.pieces(self._start)) >= _MANY_PIECES
        return self._study.narrowed(self._start) if is_per_track and many else self._study

    def numerical(self, search: Search) -> Iterator[Rule]:
        kept_back = min(terms.MOST_TRIALS, search.budget // 2) if self._table else 0
        first = replace(search, study=self._narrowed, budget=search.budget - kept_back)
        yield (tuned := tuning.tune(first, self._start))
        search.budget, search.round = first.budget + kept_back, first.round
        if self._table:
            yield terms.extend(search, self._table, tuned)

    def random(self, search: Search) -> Iterator[Rule]:
        """Draw rules from the same space, each with no regard to how the others did."""
        variants = tuning.Variants(self._start)
        best, best_ap = self._start, search.ap(self._start)
        while not search.is_over(best_ap):
            search.round += 1
            rule = variants.rule(variants.random(search.rng))
            if self._table and self._table.features and search.rng.random() < 0.5:
                rule = _with_random_terms(rule, self._table, search.rng)
            if (ap := search.attempt("random draw", rule, best_ap)) > best_ap:
                best, best_ap = rule, ap
        yield best


def _with_random_terms(rule: Rule, table: Table, rng: np.random.Generator) -> Rule:
    chosen = [rule, *(piece for piece in space.pieces(rule) if rng.random() < 0.5)]
    for number in rng.choice(len(table.features), rng.integers(terms.MOST_ADDED) + 1):
        zero, one = table.coded[0][number, rng.choice(LEVELS, 2, replace=False)].tolist()
        if abs(one - zero) > 1e-6:
            chosen.append(Term.rounded(table.features[number], zero, one).rule())
    return terms.weighted(chosen, rng.exponential(size=len(chosen)).tolist(), rule)

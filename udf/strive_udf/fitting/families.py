"""Fit each kind of road user apart, so that labels about one kind leave the others alone.

The ego's signals come from other sensors than a tracked car's, and a walker moves unlike both.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from strive_udf import engine, taxonomy
from strive_udf.calls import all_of, any_of, call
from strive_udf.fitting.data import Data
from strive_udf.fitting.records import Rule
from strive_udf.fitting.sample import Rows
from strive_udf.node import Node

_VEHICLES = taxonomy.expand(["vehicle", "trailer"]) - {"ego"}
_RIDERS = taxonomy.expand(["wheeled"]) - _VEHICLES - {"ego"}
_WALKERS = taxonomy.expand(["vulnerable"]) - _VEHICLES - _RIDERS
# A positive label that fits several goes to the first of them that is in its log.
FAMILIES = {
    "vehicles": _VEHICLES,
    "the ego": frozenset({"ego"}),
    "riders": _RIDERS,
    "walkers": _WALKERS,
    "other objects": taxonomy.expand(["any"]) - _VEHICLES - _RIDERS - _WALKERS - {"ego"},
}


def split(rows: Rows, data: Data, rule: Node) -> Iterator[tuple[str, frozenset[str], Rows]]:
    """Yield each family that the rule serves, its classes, and the rows that speak of it."""
    served = engine.classes_needed(rule) - ({"ego"} if rule.is_relative else set())
    in_log = np.zeros((len(data.log_keys), len(taxonomy.CLASSES)), np.bool_)
    in_log[data.track_log, data.track_category] = True
    taken = np.zeros(len(rows), np.bool_)
    for name, members in FAMILIES.items():
        classes = rows.classes & np.isin(taxonomy.CLASSES, [*(members & served)])
        own = (classes & in_log[rows.log]).any(axis=1) & ~taken
        taken |= own & rows.positive
        if (own & rows.positive).any():
            yield name, members & served, replace(rows, classes=classes)[own]


def objects(classes: frozenset[str]) -> Rule:
    rule: Rule = call("objects", classes=[name for name in taxonomy.CLASSES if name in classes])
    return rule


def joined(rule: Rule, fitted: Mapping[frozenset[str], Rule], served: frozenset[str]) -> Rule:
    """Return a rule that gives these classes their own rules, and the rest what they had."""
    taken = frozenset[str]().union(*fitted)
    kept = [(classes & served - taken, part) for classes, part in _branches(rule)]
    branches = [
        all_of(objects(classes), call("during", signal=part))  # So each keeps its own time windows.
        for classes, part in (*fitted.items(), *kept)
        if classes
    ]
    result: Rule = any_of(*branches)
    return result


def _branches(rule: Rule) -> list[tuple[frozenset[str], Rule]]:
    """Undo `joined`, so that a rule grows no deeper with each calibration."""
    match rule:
        case {"op": "any_of", "signals": signals} if all(map(_is_branch, signals)):
            pairs = (signal["signals"] for signal in signals)
            return [(frozenset(who["classes"]), part["signal"]) for who, part in pairs]
    return [(frozenset(taxonomy.CLASSES), rule)]


def _is_branch(rule: Rule) -> bool:
    match rule:
        case {"op": "all_of", "signals": [{"op": "objects", "classes": classes}, {"op": "during"}]}:
            return set(classes) <= set(taxonomy.CLASSES)
    return False

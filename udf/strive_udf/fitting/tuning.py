"""Search a rule's own numbers, and the conditions that it might do without."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from strive_udf.arrays import Floats
from strive_udf.fitting import space
from strive_udf.fitting.records import Rule
from strive_udf.fitting.study import Search

_STEPS = (1.4, 1.18)  # Factors, coarse to fine.
_FURTHEST = math.log(64)
_LEAST_GAIN = 0.003
_LEAST_GAIN_IN_POSITIVES = 0.5  # A change must be worth this many positives, or it may be luck.
_RANDOM_SPREAD = 0.7


@dataclass(frozen=True)
class Point:
    logs: Floats  # The logarithm of each number's factor.
    drops: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Move:
    name: str
    step: Floats | None = None  # None drops the condition of this name.

    def of(self, point: Point) -> Point:
        if self.step is None:
            return replace(point, drops=point.drops | {self.name})
        return replace(point, logs=np.clip(point.logs + self.step, -_FURTHEST, _FURTHEST))

    def __str__(self) -> str:
        if self.step is None:
            return f"drop {self.name}"
        size = self.step[np.flatnonzero(self.step)[0]]
        return f"{self.name} by a factor of {math.exp(size):.2g}"


class Variants:
    """The rules that can be reached from one."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._numbers = space.numbers(rule)
        self._drops = space.droppable(rule)
        self.origin = Point(np.zeros(len(self._numbers)))

    def rule(self, point: Point) -> Rule:
        factors = [(n, math.exp(x)) for n, x in zip(self._numbers, point.logs, strict=True) if x]
        paths = sorted(path for name in point.drops for path in self._drops[name])
        return space.dropped(space.scaled(self._rule, factors), paths)

    def broad(self) -> dict[str, Floats]:
        """Return directions that mend a whole sensor: a wrong scale, or too much noise."""
        numbers = self._numbers
        loosens = np.array([number.loosens for number in numbers], float)
        in_units = np.array([number.field is not None for number in numbers], np.bool_)
        found = {
            "scale lengths": np.array([(n.field or "").endswith("_m") for n in numbers], float),
            "loosen thresholds": loosens * in_units,
            "loosen durations": loosens * ~in_units,
        }
        for field in dict.fromkeys(number.field for number in numbers if number.field):
            found[f"scale {field}"] = np.array([n.field == field for n in numbers], float)
        return {name: direction for name, direction in found.items() if direction.any()}

    def narrow(self) -> dict[str, Floats]:
        names = [number.name for number in self._numbers]
        return {f"scale {name}": (np.array(names) == name) * 1.0 for name in dict.fromkeys(names)}

    def moves(self, factor: float) -> Iterator[Move]:
        for name, direction in self.broad().items():
            for power in 1, -1, 3, -3:
                yield Move(name, direction * power * math.log(factor))
        yield from map(Move, self._drops)
        for name, direction in self.narrow().items():
            for power in 1, -1:
                yield Move(name, direction * power * math.log(factor))

    def random(self, rng: np.random.Generator) -> Point:
        directions = [*self.broad().values(), *self.narrow().values()]
        share = rng.random() ** 2  # Some draws change little, and some much.
        sizes = rng.normal(0, _RANDOM_SPREAD, len(directions))
        sizes *= rng.random(len(directions)) < share
        logs = sum((size * d for size, d in zip(sizes, directions, strict=True)), self.origin.logs)
        return Point(logs, frozenset(name for name in self._drops if rng.random() < share / 2))


def tune(search: Search, rule: Rule) -> Rule:
    """Try every move from the best rule, then follow those that gained, the largest gain first."""
    variants = Variants(rule)
    best, best_ap = variants.origin, search.ap(rule)
    least_gain = max(_LEAST_GAIN, _LEAST_GAIN_IN_POSITIVES / search.positives)

    def gain(move: Move, keep: bool) -> float:
        nonlocal best, best_ap
        if search.is_over(best_ap) or move.name in best.drops:
            return 0.0
        point = move.of(best)
        candidate = variants.rule(point)
        ap = search.attempt(str(move), candidate, best_ap + least_gain if keep else math.inf)
        gained = ap - best_ap
        if keep and gained > least_gain:
            best, best_ap = point, ap
        return gained

    for factor in _STEPS:
        while not search.is_over(best_ap):
            search.round += 1
            gains = [(gain(move, keep=False), move) for move in variants.moves(factor)]
            promising = sorted((p for p in gains if p[0] > least_gain), key=lambda p: -p[0])
            if not promising:
                break
            for _, move in promising:
                while gain(move, keep=True) > least_gain:
                    pass
        if best is variants.origin:
            break
    return variants.rule(best)

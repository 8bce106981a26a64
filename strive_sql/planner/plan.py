"""What the planner hands to SQL."""

from dataclasses import dataclass
from typing import Any

# By the number of words left over: the less the rule checks, the more the other branches count.
_RULE_WEIGHTS = (0.8, 0.6, 0.55, 0.5)


@dataclass(frozen=True)
class Target:
    """A library event, restricted to some classes or groups of the taxonomy."""

    event: str
    classes: tuple[str, ...]


@dataclass(frozen=True)
class Leftover:
    """A word that the rule does not cover. If it is searchable, a caption may still match it."""

    word: str
    searchable: bool


@dataclass(frozen=True)
class Plan:
    """A rule, which is the union of the targets, and the rest of the query."""

    targets: tuple[Target, ...]
    confidence: float
    text: str
    leftover: tuple[Leftover, ...]

    @property
    def source(self) -> str:
        return "library" if self.targets else "none"

    @property
    def rule_weight(self) -> float:
        if not self.targets:
            return 0.0
        return _RULE_WEIGHTS[min(len(self.leftover), len(_RULE_WEIGHTS) - 1)]

    @property
    def dense_weight(self) -> float:
        return round((1 - self.rule_weight) / 2, 6)

    @property
    def text_weight(self) -> float:
        return self.dense_weight

    def as_json(self) -> dict[str, Any]:
        return {
            "targets": [{"event": t.event, "classes": list(t.classes)} for t in self.targets],
            "source": self.source,
            "confidence": self.confidence,
            "rule_weight": self.rule_weight,
            "dense_weight": self.dense_weight,
            "text_weight": self.text_weight,
            "text": self.text,
            "leftover": [{"word": w.word, "searchable": w.searchable} for w in self.leftover],
        }

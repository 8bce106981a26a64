"""What a planner hands to SQL."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from strive_sql.planner.wording import describe
from strive_udf.taxonomy import SUBCLASSES

Rule = dict[str, Any]

# By the number of words left over: the less the rule checks, the more the other branches count.
_RULE_WEIGHTS = (0.8, 0.6, 0.55, 0.5)
_EGO = {"op": "objects", "classes": ["ego"]}
_ANY_GAP_M = 1000
_PLUMBING = ("objects", "all_of", "any_of", "during", "first_known", "swap", "while")
_MOST_NAMES = 3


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


class Weights(NamedTuple):
    rule: float
    dense: float
    text: float


@dataclass(frozen=True)
class Plan:
    """A rule, and the rest of the query."""

    rule: Rule | None
    confidence: float
    text: str  # What the text branches search for.
    leftover: tuple[Leftover, ...]
    author: Literal["grammar", "llm"] = "grammar"
    routed: Weights | None = None
    warning: str | None = None  # Why the LLM was not used, if it was set and failed.

    @property
    def targets(self) -> tuple[Target, ...]:
        """The events whose stored scores answer the rule, or none if it must be run."""
        rest = [part for part in _parts(self.rule, "all_of") if not _fact(part)]
        found = [_target(part) for part in _parts(rest[0], "any_of")] if len(rest) == 1 else []
        return tuple(filter(None, found)) if all(found) else ()

    @property
    def source(self) -> str:
        if self.warning:
            return "fallback"
        if self.author == "llm":
            return "llm"
        return "none" if self.rule is None else "library" if self.targets else "grammar"

    @property
    def weights(self) -> Weights:
        if self.routed:
            return self.routed
        rule = _RULE_WEIGHTS[min(len(self.leftover), len(_RULE_WEIGHTS) - 1)] if self.rule else 0.0
        other = round((1 - rule) / 2, 6)
        return Weights(rule, other, other)

    def as_json(self) -> dict[str, Any]:
        from strive_udf.sql_builders import rule_sql  # It imports Numba, which takes a second.

        targets = [{"event": t.event, "classes": list(t.classes)} for t in self.targets]
        names = list(dict.fromkeys(_names(self.rule))) if self.rule else []
        return {
            "rule": self.rule,
            "rule_sql": self.rule and rule_sql(self.rule),
            "meaning": self.rule and describe(self.rule),
            "rule_name": self.rule and (" + ".join(names[:_MOST_NAMES]) or "present"),
            "targets": targets or None,
            "facts": list(filter(None, map(_fact, _parts(self.rule, "all_of")))),
            "source": self.source,
            "confidence": self.confidence,
            **{f"{branch}_weight": weight for branch, weight in self.weights._asdict().items()},
            "text": self.text,
            "leftover": [{"word": w.word, "searchable": w.searchable} for w in self.leftover],
            "warning": self.warning,
        }


def rule_of(targets: Iterable[Target]) -> Rule | None:
    """Return the rule that holds where any of the targets does."""
    events: list[Rule] = [
        {"op": "event", "name": t.event, "subject": {"op": "objects", "classes": list(t.classes)}}
        for t in targets
    ]
    return {"op": "any_of", "signals": events} if len(events) > 1 else next(iter(events), None)


def of_ego(event: Rule, ego: Rule | None = None) -> Rule:
    """Return the rule that refers to the ego while another track has this event with it."""
    return {"op": "relation", "subject": ego or _EGO, "others": event, "within_m": _ANY_GAP_M}


def _parts(rule: Rule | None, op: str) -> list[Rule]:
    return [] if rule is None else rule["signals"] if rule["op"] == op else [rule]


def _fact(rule: Rule) -> dict[str, Any] | None:
    """Return a condition on a log's metadata alone as a filter, for the stored scores."""
    may_lack = rule["op"] == "unless" and rule["signal"]["op"] == "none_of"
    choices = rule["signal"]["signals"] if may_lack else _parts(rule, "any_of")
    is_fact = all(choice["op"] == "metadata" for choice in choices)
    return {"choices": choices, "may_lack": may_lack} if is_fact else None


def _names(rule: Rule) -> list[str]:
    """Return the events and operators that say most about a rule, from the outside in."""
    rule = _unwrapped(rule)
    values = (value if isinstance(value, list) else [value] for value in rule.values())
    parts = [part for value in values for part in value if isinstance(part, dict)]
    own = [] if rule["op"] in _PLUMBING else [rule["op"]]
    inner = [name for part in parts for name in _names(part)]
    return ([rule["name"]] if rule["op"] == "event" else own) + inner


def _unwrapped(rule: Rule) -> Rule:
    """Return the event of `of_ego`, which finds the same clips."""
    others: Rule = rule.get("others") or {}
    return others if others.get("op") == "event" and rule == of_ego(others) else rule


def _target(rule: Rule) -> Target | None:
    rule = _unwrapped(rule)
    if rule["op"] != "event" or rule.get("target"):
        return None
    subject = rule.get("subject") or {"op": "objects", "classes": ["any"]}
    # Scores are stored by class, so they cannot tell a school bus from another.
    if subject["op"] != "objects" or not SUBCLASSES.keys().isdisjoint(subject["classes"]):
        return None
    return Target(rule["name"], tuple(subject["classes"]))

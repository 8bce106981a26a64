"""Loads the YAML files beside this one, and compiles their patterns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from strive_sql.planner.patterns import Parser, Patterns
from strive_sql.planner.spelling import Speller


@dataclass(frozen=True)
class Noun:
    kind: str  # "class", "narrower", "scenery", "lane" or "filler"
    classes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Action:
    """Something that a query can say happens. actions.yaml explains the fields."""

    name: str
    events: tuple[str, ...]
    by_side: Mapping[str, str]
    by_ego: str | None
    default_class: str
    background: bool
    details: Patterns[str]
    examples: tuple[str, ...]

    @property
    def is_mutual(self) -> bool:
        return self.by_ego in self.events


class Vocabulary:
    def __init__(self) -> None:
        nouns, actions, grammar = map(_read, ("nouns", "actions", "grammar"))

        noun_parser = Parser(nouns["shorthand"])
        self.nouns = Patterns(noun_parser, _nouns(nouns))

        parser = Parser(actions["shorthand"])
        self.actions = [
            _action(parser, name, entry, actions["details"])
            for name, entry in actions["actions"].items()
        ]
        self.phrases = Patterns(
            parser,
            ((p, a) for a in self.actions for p in actions["actions"][a.name]["phrases"]),
        )
        self.counterexamples: tuple[str, ...] = tuple(actions["counterexamples"])

        self.negations = Patterns(parser, _labelled(grammar["negations"]))
        self.causes = Patterns(parser, _labelled({"cause": grammar["causes"]}))
        self.words = {name: frozenset(text.split()) for name, text in grammar["words"].items()}

        spelling = _read("spelling")
        self.speller = Speller(
            verbs=parser.words,
            nouns=noun_parser.words,
            irregular={word: forms.split() for word, forms in spelling["irregular"].items()},
            variants=spelling["variants"],
            key_words=spelling["key_words"].split(),
            never_typos=frozenset(spelling["never_typos"].split()).union(*self.words.values()),
        )


@cache
def load() -> Vocabulary:
    return Vocabulary()


def _read(name: str) -> Any:
    text = files(__package__).joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    # A base loader keeps "on", "off" and "no" as words.
    return yaml.load(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _labelled(groups: Mapping[str, Iterable[str]]) -> list[tuple[str, str]]:
    return [(pattern, label) for label, patterns in groups.items() for pattern in patterns]


def _nouns(data: Any) -> Iterable[tuple[str, Noun]]:
    for kind in ("filler", "lane", "scenery"):
        for pattern in data[kind]:
            yield pattern, Noun(kind)
    for entry in data["mentions"]:
        for field, kind in (("names", "class"), ("narrower", "narrower")):
            for pattern in entry.get(field, ()):
                yield pattern, Noun(kind, tuple(entry["classes"]))


def _action(parser: Parser, name: str, entry: Any, common_details: list[str]) -> Action:
    details = {
        "side": entry.get("side", []),
        "opposite_side": entry.get("opposite_side", []),
        "implied": [*entry.get("implied", []), *common_details],
    }
    return Action(
        name=name,
        events=tuple(entry.get("events", [name])),
        by_side=entry.get("by_side", {}),
        by_ego=entry.get("by_ego"),
        default_class=entry.get("default_class", "vehicle"),
        background=entry.get("background") == "true",
        details=Patterns(parser, _labelled(details)),
        examples=tuple(entry["examples"]),
    )

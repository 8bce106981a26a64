"""Loads the YAML files beside this one, and compiles their patterns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import yaml

from strive_sql.planner.patterns import Parser, Patterns
from strive_sql.planner.spelling import Speller

# An event and a state are of one track. The other three take an object.
Kind = Literal["event", "state", "encounter", "verb", "preposition"]


@dataclass(frozen=True)
class Noun:
    kind: str  # "class", "narrower", "place", "scenery", "lane" or "filler"
    classes: tuple[str, ...] = ()
    place: str | None = None


@dataclass(frozen=True, eq=False)
class Action:
    """Something that a query can say of a track. The YAML files explain the fields."""

    name: str
    kind: Kind
    events: tuple[str, ...] = ()
    by_side: Mapping[str, str] | None = None
    by_ego: str | None = None
    default_class: str = "vehicle"
    any_pair: bool = False
    includes: tuple[str, ...] = ()
    caption_states: "Action | None" = None
    stands_in: str | None = None
    details: Patterns[str] | None = None
    examples: tuple[str, ...] = ()

    @property
    def is_mutual(self) -> bool:
        return self.by_ego in self.events

    @property
    def takes_object(self) -> bool:
        return self.kind not in ("event", "state")


class Vocabulary:
    def __init__(self) -> None:
        nouns, library, states, relations, grammar, spelling = map(
            _read, ("nouns", "actions", "states", "relations", "grammar", "spelling")
        )
        noun_parser = Parser(nouns["shorthand"])
        self.nouns = Patterns(noun_parser, _nouns(nouns))

        parser = Parser(library["shorthand"] | states["shorthand"] | relations["shorthand"])
        sections: dict[Kind, Any] = {
            "event": library["actions"],
            "verb": relations["verbs"],
            "state": states["actions"],
            "preposition": relations["prepositions"],
        }
        self.actions: dict[str, Action] = {}
        phrases = []
        for kind, entries in sections.items():
            for name, entry in entries.items():
                self.actions[name] = self._action(parser, name, kind, entry, library["details"])
                phrases += [(pattern, self.actions[name]) for pattern in entry["phrases"]]
        self.phrases = Patterns(parser, phrases)
        self.counterexamples: tuple[str, ...] = tuple(library["counterexamples"])

        self.joints = Patterns(parser, _labelled(grammar["joints"]))
        self.negations = Patterns(parser, _labelled(grammar["negations"]))
        self.causes = Patterns(parser, _labelled({"cause": grammar["causes"]}))
        self.words = {name: frozenset(text.split()) for name, text in grammar["words"].items()}

        self.speller = Speller(
            verbs=parser.words,
            nouns=noun_parser.words,
            irregular={word: forms.split() for word, forms in spelling["irregular"].items()},
            variants=spelling["variants"],
            key_words=spelling["key_words"].split(),
            never_typos=frozenset(spelling["never_typos"].split()).union(*self.words.values()),
        )

    def _action(
        self, parser: Parser, name: str, kind: Kind, entry: Any, common: list[str]
    ) -> Action:
        details = {
            "side": entry.get("side", []),
            "opposite_side": entry.get("opposite_side", []),
            "implied": [*entry.get("implied", []), *common],
        }
        return Action(
            name=name,
            kind="encounter" if "by_ego" in entry else kind,
            events=tuple(entry.get("events", [name])) if kind == "event" else (),
            by_side=entry.get("by_side"),
            by_ego=entry.get("by_ego"),
            default_class=entry.get("default_class", "vehicle"),
            any_pair="any_pair" in entry,
            includes=tuple(entry.get("includes", ())),
            caption_states=self.actions.get(entry.get("caption_states")),
            stands_in=entry.get("stands_in"),
            details=None if kind == "preposition" else Patterns(parser, _labelled(details)),
            examples=tuple(entry.get("examples", ())),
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
    for pattern, place in _labelled(data["places"]):
        yield pattern, Noun("place", place=place)
    for entry in data["mentions"]:
        for field, kind in (("names", "class"), ("narrower", "narrower")):
            for pattern in entry.get(field, ()):
                yield pattern, Noun(kind, tuple(entry["classes"]))

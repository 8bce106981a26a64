"""Parses lexemes into clauses, by the grammar in query.lark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

import lark
import lark.lexer

from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.tokens import Quantity
from strive_sql.planner.vocabulary import Action

_IRREGULAR = ("people", "children", "men", "women")


@dataclass(eq=False)
class Phrase:
    """One thing that is said of a party: "turning left", "not near a bus"."""

    head: Lexeme
    action: Action
    negation: Lexeme | None = None
    measure: Lexeme | None = None  # A distance, a rate or a time that it takes.
    objects: list["Party"] = field(default_factory=list)
    alternatives: list["Phrase"] = field(default_factory=list)
    conjunctions: list[Lexeme] = field(default_factory=list)
    is_bound: bool = False  # An adjective or a relative clause, which cannot be of another noun.
    is_sequel: bool = False  # The second verb of "stops and turns".

    @property
    def quantity(self) -> Quantity | None:
        return (self.measure or self.head).quantity


@dataclass(eq=False)
class Party:
    """A noun, and what is said of it."""

    noun: Lexeme
    classes: tuple[str, ...] = ()
    place: str | None = None
    count: Lexeme | None = None
    phrases: list[Phrase] = field(default_factory=list)
    alternatives: list["Party"] = field(default_factory=list)
    conjunctions: list[Lexeme] = field(default_factory=list)
    is_either_party: bool = False  # "A cut-in" says nothing of who is meant, so both are.

    @property
    def is_ego(self) -> bool:
        return self.classes == ("ego",)

    @property
    def quantity(self) -> Quantity:
        return self.count.quantity if self.count and self.count.quantity else Quantity("count", 1)

    @property
    def number(self) -> int:
        """The least count or size of group, or else the ordinal."""
        return int(self.quantity.low or 1)

    @property
    def is_plural(self) -> bool:
        token = self.noun.noun
        is_counted = self.quantity.kind != "ordinal" and self.number > 1
        return is_counted or bool(token and (token.has_s_ending or token.form in _IRREGULAR))

    @property
    def is_absent(self) -> bool:
        return self.quantity.high == 0


@dataclass(eq=False)
class Clause:
    subject: Party | None
    phrases: list[Phrase]
    joint: Lexeme | None = None  # What joins it to the clause before.


def parse(lexemes: Sequence[Lexeme]) -> list[Clause]:
    """Return the clauses. A lexeme that the grammar cannot place is passed over."""
    while lexemes:
        parser = _parser().parse_interactive()
        placed = []
        for lexeme in lexemes:
            try:
                parser.feed_token(lark.Token(lexeme.terminal, lexeme))
                placed.append(lexeme)
            except lark.UnexpectedToken:
                continue
        try:
            return list(parser.feed_token(lark.Token("$END", "")))
        except lark.UnexpectedToken:  # It breaks off, as "a bus turns while" does.
            lexemes = placed[:-1]
    return []


def _of(kind: type[Any], parts: Sequence[Any]) -> list[Any]:
    return [part for part in parts if isinstance(part, kind)]


def _lexemes(parts: Sequence[Any], *terminals: str) -> list[Lexeme]:
    return [token.value for token in _of(lark.Token, parts) if token.type in terminals]


def _one(parts: Sequence[Any], *terminals: str) -> Lexeme | None:
    return next(iter(_lexemes(parts, *terminals)), None)


def _phrases(parts: Sequence[Any]) -> list[Phrase]:
    return _of(
        Phrase, [each for part in parts for each in (part if type(part) is list else [part])]
    )


class _Builder(lark.Transformer[lark.Token, list[Clause]]):
    """One method for each rule of the grammar."""

    def start(self, parts: list[Any]) -> list[Clause]:
        for joint, clause in zip(parts[::2], parts[1::2], strict=True):
            clause.joint = None if joint is None else joint.value
        return _of(Clause, parts)

    def clause(self, parts: list[Any]) -> Clause:
        return Clause(next(iter(_of(Party, parts)), None), _phrases(parts))

    def predicate(self, parts: list[Any]) -> list[Phrase]:
        return parts

    def party(self, parts: list[Any]) -> Party:
        first: Party = parts[0]
        first.alternatives = _of(Party, parts[1:])
        first.conjunctions = _lexemes(parts, "OR_NOUN")
        first.phrases += _phrases(parts)
        return first

    def nominal(self, parts: list[Any]) -> Party:
        noun: Lexeme = parts[-1].value
        party = Party(noun, count=_one(parts, "COUNT"), phrases=self.relative(parts))
        if noun.noun:
            party.classes, party.place = noun.noun.classes, noun.noun.place
        return party

    def relative(self, parts: list[Any]) -> list[Phrase]:
        for joint, phrase in pairwise(parts):
            if isinstance(phrase, Phrase):
                phrase.conjunctions += _lexemes([joint], "AND")
        phrases = _phrases(parts)
        for phrase in phrases:
            phrase.is_bound = True
        return phrases

    def inverted(self, parts: list[Any]) -> list[Phrase]:
        """Read "that the ego overtakes" as "that is overtaken by the ego"."""
        agent, *deeds, phrase = parts
        if phrase.objects or not phrase.action.takes_object:
            return []
        agent.phrases += self.relative(deeds)
        phrase.objects, phrase.head.is_passive = [agent], True
        return self.relative([phrase])

    def choice(self, parts: list[Any]) -> Phrase:
        first: Phrase = parts[0]
        first.alternatives = _phrases(parts[1:])
        first.conjunctions += _lexemes(parts, "OR")
        return first

    def phrase(self, parts: list[Any]) -> Phrase:
        (head,) = _lexemes(parts, "ADJECTIVE", "ACTION", "RELATION")
        assert head.action
        phrase = Phrase(head, head.action, _one(parts, "NOT"), _one(parts, "REACH"))
        phrase.objects, phrase.conjunctions = _of(Party, parts), _lexemes(parts, "AND_NOUN")
        return phrase

    adjective = phrase


class _NoLexer(lark.lexer.Lexer):
    """The parser is fed its terminals."""

    def __init__(self, _: Any) -> None: ...

    def lex(self, *_: Any) -> Iterator[lark.Token]:
        yield from ()


@cache
def _parser() -> lark.Lark:
    return lark.Lark.open_from_package(
        __package__, "query.lark", parser="lalr", lexer=_NoLexer, transformer=_Builder()
    )

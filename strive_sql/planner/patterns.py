"""The pattern language of the vocabulary files.

    brake          the word in any inflection; `braked` is that form only, and so is `=brake`
    (a|b c)        alternatives
    [a|b c]        optional alternatives
    $name          a pattern from `shorthand`
    ~word          must be there, but the rule does not check it, so it stays left over
    ...            up to three tokens of the same clause, which stay left over
    <thing>        a kind of token, from tokens.py
    ^its           a token that had this skipped word before it
    <subject>      a mention, after any adjectives, as the one who acts
    <object>       likewise, as the one acted on
    before(a|b)    a condition on what follows; `after` tests the previous token, `!` negates

Adverbs may stand between any two words of a pattern.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from strive_sql.planner.tokens import ADVERB, BOUNDARY, MENTION, NUMBER, THING, Token

_MAX_GAP = 3
_SYMBOL = re.compile(r"!?(?:before|after)\(|[()\[\]|~]|[^\s()\[\]|~]+")

Label = TypeVar("Label")


class Match(NamedTuple):
    """Positions in a list of tokens."""

    start: int
    end: int
    matched: tuple[int, ...] = ()  # Without gaps, adverbs and the two roles.
    unchecked: tuple[int, ...] = ()
    subject: int | None = None
    object: int | None = None

    @property
    def checked(self) -> set[int]:
        return set(self.matched) - set(self.unchecked)


class _Node(Protocol):
    def extend(self, tokens: Sequence[Token], match: Match) -> Iterable[Match]: ...

    def openers(self) -> frozenset[str | None]:
        """Return the keys that a match can start with, and None if it can be empty."""


@dataclass(frozen=True)
class _OneOf:
    keys: frozenset[str]
    checked: bool = True

    def extend(self, tokens: Sequence[Token], match: Match) -> Iterator[Match]:
        for at in range(match.end, len(tokens)):
            if not self.keys.isdisjoint(tokens[at].keys):
                unchecked = match.unchecked if self.checked else (*match.unchecked, at)
                yield Match(match.start, at + 1, (*match.matched, at), unchecked, *match[4:])
                return
            if at == match.start or ADVERB not in tokens[at].keys:
                return

    def openers(self) -> frozenset[str | None]:
        return self.keys


@dataclass(frozen=True)
class _Role:
    is_subject: bool

    def extend(self, tokens: Sequence[Token], match: Match) -> Iterator[Match]:
        at = mention_at(tokens, match.end)
        if at is not None and self.is_subject:
            yield match._replace(end=at + 1, subject=at)
        elif at is not None:
            yield match._replace(end=at + 1, object=at)

    def openers(self) -> frozenset[str | None]:
        return frozenset([MENTION, THING, NUMBER])  # An adjective may come first.


class _Gap:
    def extend(self, tokens: Sequence[Token], match: Match) -> Iterator[Match]:
        yield match
        for at in range(match.end, min(match.end + _MAX_GAP, len(tokens))):
            if not tokens[at].keys.isdisjoint((BOUNDARY, MENTION)):
                return
            yield match._replace(end=at + 1)

    def openers(self) -> frozenset[str | None]:
        return frozenset([None, THING])


@dataclass(frozen=True)
class _Condition:
    node: _Node
    previous_keys: frozenset[str | None] | None  # None for a condition on what follows.
    wanted: bool

    def extend(self, tokens: Sequence[Token], match: Match) -> Iterator[Match]:
        if self.previous_keys is not None:
            at = previous(tokens, match.end)
            holds = at is not None and not self.previous_keys.isdisjoint(tokens[at].keys)
        else:
            holds = any(self.node.extend(tokens, match))
        if holds == self.wanted:
            yield match

    def openers(self) -> frozenset[str | None]:
        return frozenset([None])


@dataclass(frozen=True)
class _Series:
    nodes: tuple[_Node, ...]

    def extend(self, tokens: Sequence[Token], match: Match) -> list[Match]:
        matches = [match]
        for node in self.nodes:
            matches = [longer for each in matches for longer in node.extend(tokens, each)]
            if not matches:
                break
        return matches

    def openers(self) -> frozenset[str | None]:
        keys: frozenset[str | None] = frozenset([None])
        for node in self.nodes:
            if None in keys:
                keys = (keys - {None}) | node.openers()
        return keys


class _Choice:
    def __init__(self, nodes: Iterable[_Node]) -> None:
        self._nodes = [(node, node.openers()) for node in nodes]

    def extend(self, tokens: Sequence[Token], match: Match) -> list[Match]:
        keys = tokens[match.end].keys if match.end < len(tokens) else frozenset()
        tries_all = ADVERB in keys
        return [
            longer
            for node, openers in self._nodes
            if tries_all or None in openers or not openers.isdisjoint(keys)
            for longer in node.extend(tokens, match)
        ]

    def openers(self) -> frozenset[str | None]:
        return frozenset().union(*(openers for _, openers in self._nodes))


def mention_at(tokens: Sequence[Token], start: int) -> int | None:
    """Return the mention that starts here, after any adjectives."""
    for at in range(start, min(start + _MAX_GAP + 1, len(tokens))):
        if at > start and tokens[at].lead and THING in tokens[at - 1].keys:
            return None  # An article starts another noun phrase.
        if MENTION in tokens[at].keys:
            return at
        if tokens[at].keys.isdisjoint((THING, NUMBER, ADVERB)) or tokens[at].place:
            return None
    return None


def previous(tokens: Sequence[Token], end: int) -> int | None:
    """Return the last token before `end` that is no adverb."""
    return next((at for at in reversed(range(end)) if ADVERB not in tokens[at].keys), None)


class Parser:
    """Parses patterns, and collects the words that they use."""

    def __init__(self, shorthand: Mapping[str, str]) -> None:
        self.words: set[str] = set()
        self._shorthand: dict[str, _Node] = {}
        for name, pattern in shorthand.items():
            self._shorthand[name] = self.parse(pattern)

    def parse(self, pattern: str) -> _Node:
        symbols = ["", *reversed(_SYMBOL.findall(pattern))]
        try:
            return self._choice(symbols, closer="")
        except (IndexError, KeyError) as error:
            raise ValueError(f"Unbalanced bracket or unknown shorthand in {pattern!r}.") from error

    def _choice(self, symbols: list[str], closer: str) -> _Node:
        series: list[list[_Node]] = [[]]
        while (symbol := symbols.pop()) != closer:
            if symbol == "|":
                series.append([])
            else:
                series[-1].append(self._element(symbol, symbols))
        nodes = [each[0] if len(each) == 1 else _Series(tuple(each)) for each in series]
        # Alternatives of one word each cost a single set lookup.
        single = [node for node in nodes if isinstance(node, _OneOf) and node.checked]
        if len(single) > 1:
            nodes = [node for node in nodes if not (isinstance(node, _OneOf) and node.checked)]
            nodes.append(_OneOf(frozenset(key for node in single for key in node.keys)))
        return nodes[0] if len(nodes) == 1 else _Choice(tuple(nodes))

    def _element(self, symbol: str, symbols: list[str]) -> _Node:
        if symbol == "(":
            return self._choice(symbols, ")")
        if symbol == "[":
            return _Choice((self._choice(symbols, "]"), _Series(())))
        if symbol.endswith("("):
            node = self._choice(symbols, ")")
            return _Condition(node, node.openers() if "after" in symbol else None, symbol[0] != "!")
        if symbol == "~":
            node = self._element(symbols.pop(), symbols)
            if not isinstance(node, _OneOf):
                raise ValueError("Only single words may follow ~ in a pattern.")
            return _OneOf(node.keys, checked=False)
        if symbol == "...":
            return _Gap()
        if symbol in ("<subject>", "<object>"):
            return _Role(is_subject=symbol == "<subject>")
        if symbol.startswith("$"):
            return self._shorthand[symbol[1:]]
        if symbol.isalpha():
            self.words.add(symbol)
        return _OneOf(frozenset([symbol]))


class Patterns(Generic[Label]):
    """Labelled patterns, indexed by their first word."""

    def __init__(self, parser: Parser, patterns: Iterable[tuple[str, Label]]) -> None:
        self._entries = [(parser.parse(pattern), label) for pattern, label in patterns]
        self._by_opener: dict[str | None, list[int]] = defaultdict(list)
        for number, (node, _) in enumerate(self._entries):
            for key in node.openers():
                self._by_opener[key].append(number)

    def at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[Match, Label]]:
        """Yield the longest match of each pattern that starts here, in the patterns' order."""
        numbers = {n for key in tokens[start].keys for n in self._by_opener.get(key, ())}
        for number in sorted(numbers):
            node, label = self._entries[number]
            if matches := list(node.extend(tokens, Match(start, start))):
                yield max(matches, key=size), label

    def find(
        self, tokens: Sequence[Token], starts: Iterable[int] | None = None
    ) -> list[tuple[Match, Label]]:
        """Return the matches that start at these positions, or anywhere."""
        starts = range(len(tokens)) if starts is None else starts
        return [found for start in starts for found in self.at(tokens, start)]


def size(match: Match) -> int:
    return len(match.matched) + (match.subject is not None) + (match.object is not None)

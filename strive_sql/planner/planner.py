"""Plans a query: by the grammar, then by meaning where it knows no verb."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strive_loaders.errors import StriveError
from strive_sql.planner import (
    attachment,
    known,
    mentions,
    nouns,
    subjects,
    syntax,
    terminals,
    vocabulary,
    words,
)
from strive_sql.planner.composer import Composer
from strive_sql.planner.context import Context
from strive_sql.planner.coverage import TooLargeError
from strive_sql.planner.fallback import Encode, Fallback
from strive_sql.planner.leftovers import QUALIFIED_CONFIDENCE, confidence, leftovers
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.lexer import Lexer
from strive_sql.planner.mentions import Mention
from strive_sql.planner.paraphrases import Paraphrases, Text
from strive_sql.planner.plan import Plan
from strive_sql.planner.states import both, event, objects
from strive_sql.planner.tokens import EGO, Token
from strive_udf.calls import Rule

MAX_QUERY_CHARACTERS = 1000

_GRAMMAR_CONFIDENCE = 0.95
_PRESENCE_CONFIDENCE = 0.9


class _Reading(NamedTuple):
    rule: Rule
    covered: set[int]
    confidence: float


class Planner:
    """Turns text into a rule, with no LLM. One planner can serve many threads."""

    def __init__(self, encode: Encode) -> None:
        """`encode` must give unit vectors from all-MiniLM-L6-v2."""
        self._vocabulary = vocabulary.load()
        self._fallback = Fallback(encode, self._vocabulary)
        self._paraphrases = Paraphrases(encode, self._description)

    def plan(
        self, query: str, embedding: NDArray[np.float32], context: Context | None = None
    ) -> Plan:
        """Plan a query, given its own vector from the encoder."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise StriveError(
                f"The query has {len(query):,} characters, and the limit is "
                f"{MAX_QUERY_CHARACTERS:,}. Shorten it to one scenario."
            )
        context = context or Context()
        lexer = self._lexer(query, context)
        tokens, negated = lexer.tokens, lexer.negated
        reading = self._read(lexer)
        if not negated and not lexer.names_own_event:
            guess = self._as_own_event(lexer, reading, embedding) if context.events else None
            if guess is None and leftovers(tokens, reading.covered, negated):
                guess = self._guessed(lexer, embedding)
            reading = guess or reading

        leftover = leftovers(tokens, reading.covered, negated)
        return Plan(
            rule=reading.rule,
            confidence=confidence(
                reading.rule, reading.confidence, tokens, reading.covered, leftover
            ),
            text=words.without(query, (word for at in negated for word in tokens[at].words)),
            leftover=leftover,
        )

    def mentions(
        self, caption: str, ego_is_the_car: bool, context: Context | None = None
    ) -> list[Mention]:
        """Return each event that a caption states or denies, once."""
        found: list[Mention] = []
        for sentence in words.sentences(caption):
            tokens = nouns.tokenize(sentence, self._vocabulary)
            tokens = mentions.with_the_car_as_ego(tokens) if ego_is_the_car else tokens
            lexer = Lexer(tokens, Context(context.events if context else ()), self._vocabulary)
            clauses = syntax.parse(terminals.assign(lexer, self._vocabulary))
            found += mentions.stated(attachment.settle(clauses), ego_is_the_car)
        return list(dict.fromkeys(found))

    def _lexer(self, text: str, context: Context) -> Lexer:
        return Lexer(nouns.tokenize(words.split(text), self._vocabulary), context, self._vocabulary)

    def _description(self, text: str) -> Text:
        lexer = self._lexer(text, Context())
        return _text(lexer, self._read(lexer))

    def _as_own_event(
        self, lexer: Lexer, reading: _Reading, embedding: NDArray[np.float32]
    ) -> _Reading | None:
        found, tokens = self._paraphrases.find(_text(lexer, reading), embedding), lexer.tokens
        if found is None:
            return None
        if found.is_same:
            every = set(range(len(tokens)))
            return _Reading(event(found.event, objects("any")), every, found.confidence)
        # The event may be scored on another track than the ego, as "we get cut off" is, or than
        # one that the description names as an object.
        classes = tokens[0].classes if tokens and EGO not in tokens[0].keys else ()
        named = [token.classes for token in found.description.lexer.tokens if token.classes]
        classes = () if classes in named[1:] and classes != named[0] else classes
        rule = event(found.event, objects(*classes or ["any"]))
        return _Reading(rule, {0} if classes else set(), found.confidence)

    def _guessed(self, lexer: Lexer, embedding: NDArray[np.float32]) -> _Reading | None:
        guess = self._fallback.action(lexer, embedding)
        if guess is None:
            return None
        lexer.add_guess(guess[0])
        reading = self._read(lexer)
        return reading._replace(confidence=min(reading.confidence, guess[1]))

    def _read(self, lexer: Lexer) -> _Reading:
        lexemes = terminals.assign(lexer, self._vocabulary)
        reading = _by_grammar(lexemes, len(lexer.tokens) == 1, lexer.context.has_map)
        return reading or _without_grammar(lexer.tokens, lexemes, lexer.negated)


def _text(lexer: Lexer, reading: _Reading) -> Text:
    leftover = leftovers(lexer.tokens, reading.covered, lexer.negated)
    is_own = not leftover and not Plan(reading.rule, 0, "", ()).targets
    unknown = tuple(each.word.casefold() for each in leftover if each.searchable)
    return Text(lexer, reading.rule if is_own else None, unknown)


def _by_grammar(lexemes: Sequence[Lexeme], is_one_word: bool, has_map: bool) -> _Reading | None:
    copies = [replace(each, covers=set(each.covers)) for each in lexemes]
    clauses = subjects.focus(attachment.settle(syntax.parse(copies)))
    if not clauses:
        return None
    composer = Composer(has_map)
    try:
        rule = composer.rule(clauses)
    except TooLargeError:
        return _by_grammar(lexemes[: len(lexemes) // 2], is_one_word, has_map)
    covered, subject = composer.coverage.tokens, clauses[0].subject
    is_named = subject is not None and subject.noun.noun is not None
    if rule["op"] != "objects":
        is_doubtful = not is_named and _has_unknown_subject(lexemes)
        return _Reading(rule, covered, QUALIFIED_CONFIDENCE if is_doubtful else _GRAMMAR_CONFIDENCE)
    # The ego is in every clip, so its presence would only blur the other words' ranking.
    if is_named and (rule != objects("ego") or is_one_word):
        return _Reading(event("present", rule), covered, _PRESENCE_CONFIDENCE)
    return None


def _without_grammar(
    tokens: Sequence[Token], lexemes: Sequence[Lexeme], negated: frozenset[int]
) -> _Reading:
    """Find the first class that is named, or else the logs with the metadata that is asked for."""
    for at, token in enumerate(tokens):
        if token.classes and EGO not in token.keys and at not in negated:
            return _Reading(event("present", objects(*token.classes)), {at}, _PRESENCE_CONFIDENCE)
    settings = [each for each in lexemes if each.action is known.METADATA]
    covered = set().union(*(each.covers for each in settings))
    if settings and not negated and len(covered) == len(tokens):
        rule = both(event("present", objects("any")), *(each.test for each in settings))
        return _Reading(rule, covered, _PRESENCE_CONFIDENCE)
    return _Reading(None, set(), 0.0)


def _has_unknown_subject(lexemes: Sequence[Lexeme]) -> bool:
    """As in "the music speeds up"."""
    return [each.terminal for each in lexemes[:2]] == ["NOUN", "_FINITE"]

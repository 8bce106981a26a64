"""Plans a query: by a phrase if one matches, else by meaning, else by the class that it names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from strive_loaders.errors import StriveError
from strive_sql.planner import negation, nouns, phrases, roles, targets, vocabulary, words
from strive_sql.planner.context import Context
from strive_sql.planner.fallback import Encode, Fallback
from strive_sql.planner.leftovers import leftovers
from strive_sql.planner.mentions import Mention, stated
from strive_sql.planner.patterns import Match
from strive_sql.planner.phrases import Phrase
from strive_sql.planner.plan import Leftover, Plan, Target, rule_of
from strive_sql.planner.targets import Reading
from strive_sql.planner.tokens import BOUNDARY, EGO, THING, Token

MAX_QUERY_CHARACTERS = 1000

_TRUSTED_CONFIDENCE = 0.6
_QUALIFIED_CONFIDENCE = 0.55
_PRESENCE_CONFIDENCE = 0.9
_GUESS_CONFIDENCE = 0.75
_COST_PER_LEFTOVER = 0.05


class Planner:
    """Matches text to the event library, with no LLM. One planner can serve many threads."""

    def __init__(self, encode: Encode) -> None:
        """`encode` must give unit vectors from all-MiniLM-L6-v2."""
        self._vocabulary = vocabulary.load()
        self._fallback = Fallback(encode, self._vocabulary)

    def plan(
        self, query: str, embedding: NDArray[np.float32], context: Context | None = None
    ) -> Plan:
        """Plan a query, given its own vector from the encoder."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise StriveError(
                f"The query has {len(query):,} characters, and the limit is "
                f"{MAX_QUERY_CHARACTERS:,}. Shorten it to one scenario."
            )
        tokens = nouns.tokenize(words.split(query), self._vocabulary)
        found = [Phrase(*each) for each in self._vocabulary.phrases.find(tokens)]
        matches = [phrase.match for phrase in phrases.longest(found)]
        negated = negation.negated(tokens, matches, self._vocabulary)

        reading = self._by_phrase(tokens, found, negated)
        if not found and not negated:
            reading = self._by_meaning(tokens, embedding)
        reading = reading or _by_class(tokens, negated)

        leftover = leftovers(tokens, reading, negated, self._vocabulary)
        return Plan(
            rule=rule_of(reading.targets),
            confidence=self._confidence(tokens, reading, leftover),
            text=words.without(query, (word for at in negated for word in tokens[at].words)),
            leftover=leftover,
        )

    def mentions(
        self, caption: str, ego_is_the_car: bool, context: Context | None = None
    ) -> list[Mention]:
        """Return each event that a caption states or denies, once."""
        return list(dict.fromkeys(stated(caption, ego_is_the_car, self._vocabulary)))

    def _by_phrase(
        self, tokens: Sequence[Token], found: list[Phrase], negated: frozenset[int]
    ) -> Reading | None:
        found = list(found)
        while wanted := [p for p in phrases.longest(found) if negated.isdisjoint(p.match.matched)]:
            phrase = phrases.main(tokens, wanted)
            others = [at for other in wanted if other is not phrase for at in other.match.matched]
            if reading := self._read(tokens, phrase, negated.union(others)):
                return reading
            found.remove(phrase)  # "We leave our lane" is no cut-out, but may be a lane change.
        return None

    def _by_meaning(
        self, tokens: Sequence[Token], embedding: NDArray[np.float32]
    ) -> Reading | None:
        span = self._predicate(tokens)
        if span is None:
            return None
        predicate = [word.text for token in tokens[span.start : span.end] for word in token.words]
        guess = self._fallback.guess(" ".join(predicate), embedding)
        if guess is None:
            return None
        action, similarity = guess
        # The span matches no token, so its words stay left over: a guess vouches for none.
        reading = self._read(tokens, Phrase(span, action), frozenset())
        if reading is None:
            return None
        return replace(reading, confidence=min(reading.confidence, similarity, _GUESS_CONFIDENCE))

    def _predicate(self, tokens: Sequence[Token]) -> Match | None:
        """Return the first run of unknown words after the subject, where the verb should be."""
        subject = next((at for at, token in enumerate(tokens) if token.classes), -1)
        for first in (subject + 1, 0):
            end = first
            while end < len(tokens) and not self._ends_predicate(tokens[end]):
                end += 1
            if any(THING in token.keys for token in tokens[first:end]):
                return Match(first, end)
        return None

    def _ends_predicate(self, token: Token) -> bool:
        is_setting = token.form in self._vocabulary.words["settings"]
        return is_setting or bool(token.classes) or BOUNDARY in token.keys

    def _read(
        self, tokens: Sequence[Token], phrase: Phrase, blocked: frozenset[int]
    ) -> Reading | None:
        assigned = roles.assign(tokens, phrase, blocked, self._vocabulary)
        reading = targets.read(tokens, phrase.action, assigned)
        verb = phrase.match.start
        has_unknown_subject = verb > 0 and THING in tokens[verb - 1].keys and not assigned.agents
        if has_unknown_subject and tokens[verb].has_s_ending:  # "The music speeds up."
            reading = replace(reading, confidence=min(reading.confidence, _QUALIFIED_CONFIDENCE))
        return reading if reading.targets else None

    def _confidence(
        self, tokens: Sequence[Token], reading: Reading, leftover: Sequence[Leftover]
    ) -> float:
        floor = min(reading.confidence, _TRUSTED_CONFIDENCE)
        confidence = max(reading.confidence - _COST_PER_LEFTOVER * len(leftover), floor)
        rest = [at for at in range(len(tokens)) if at not in reading.covered]
        lists = self._vocabulary.words
        qualifiers = lists["weather"] | lists["hedges"]
        is_qualified = any(w.form in qualifiers for at in rest for w in tokens[at].words)
        if is_qualified or self._vocabulary.causes.find(tokens, rest):
            confidence = min(confidence, _QUALIFIED_CONFIDENCE)
        is_presence = any(target.event == "present" for target in reading.targets)
        asks_more = any(tokens[at].classes for at in rest) or not all(
            w.searchable for w in leftover
        )
        if is_presence and asks_more:
            confidence = min(confidence, _QUALIFIED_CONFIDENCE)
        return round(confidence, 2)


def _by_class(tokens: Sequence[Token], negated: frozenset[int]) -> Reading:
    mentions = [at for at, token in enumerate(tokens) if token.classes and at not in negated]
    # The ego is in every clip, so its presence would only add noise to the other words' ranking.
    mentions = [at for at in mentions if EGO not in tokens[at].keys or len(tokens) == 1]
    if not mentions:
        return Reading()
    target = Target("present", tokens[mentions[0]].classes)
    return Reading((target,), _PRESENCE_CONFIDENCE, frozenset(mentions[:1]))

"""Finds the events that a caption states, for use as weak labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from strive_sql.planner import negation, nouns, phrases, roles, targets, words
from strive_sql.planner.phrases import Phrase
from strive_sql.planner.tokens import EGO, MENTION, Token
from strive_sql.planner.vocabulary import Vocabulary


class Mention(NamedTuple):
    """An event, and the classes of the track that it is scored on."""

    event: str
    classes: tuple[str, ...]
    is_negated: bool


def stated(caption: str, ego_is_the_car: bool, vocabulary: Vocabulary) -> Iterator[Mention]:
    tokens = nouns.tokenize(words.split(caption), vocabulary)
    if ego_is_the_car:
        tokens = [
            _as_ego(token) if _is_the_car(tokens, at) else token for at, token in enumerate(tokens)
        ]
    found = phrases.longest([Phrase(*each) for each in vocabulary.phrases.find(tokens)])
    negated = negation.negated(tokens, [phrase.match for phrase in found], vocabulary)
    for phrase in found:
        others = frozenset(at for p in found if p is not phrase for at in p.match.matched)
        assigned = roles.assign(tokens, phrase, others, vocabulary)
        is_negated = not negated.isdisjoint(phrase.match.matched)
        for target in targets.read(tokens, phrase.action, assigned).targets:
            classes = ("ego",) if ego_is_the_car and not assigned.agents else target.classes
            yield Mention(target.event, classes, is_negated)


def _is_the_car(tokens: Sequence[Token], at: int) -> bool:
    following = [token.form for token in tokens[at + 1 : at + 3]]
    is_placed = "ahead" in following[:1] or "front" in following
    is_first = at == 0 or "the" in tokens[at].lead
    return tokens[at].form in ("car", "vehicle") and is_first and not is_placed


def _as_ego(token: Token) -> Token:
    return replace(token, keys=frozenset([MENTION, EGO]), classes=("ego",))

"""Chooses among the phrases that match a query."""

from collections.abc import Sequence
from typing import NamedTuple

from strive_sql.planner.patterns import Match, size
from strive_sql.planner.tokens import EGO, Token
from strive_sql.planner.vocabulary import Action, Vocabulary


class Found(NamedTuple):
    match: Match
    meaning: Action | str  # An action, or the kind of a joint between clauses.


def find(tokens: Sequence[Token], vocabulary: Vocabulary) -> list[Found]:
    """Return every phrase that matches, however they overlap."""
    found = [Found(*each) for each in vocabulary.phrases.find(tokens)]
    found += [Found(*each) for each in vocabulary.joints.find(tokens)]
    return [each for each in found if not _is_reflexive(tokens, each.match)]


def longest(phrases: Sequence[Found]) -> list[Found]:
    """Return, in query order, the phrases that share no word with a longer one."""
    kept = []
    taken: set[int] = set()
    for phrase in sorted(phrases, key=lambda phrase: -size(phrase.match)):
        if taken.isdisjoint(phrase.match.matched):
            kept.append(phrase)
            taken.update(phrase.match.matched)
    return sorted(kept, key=lambda phrase: phrase.match.start)


def _is_reflexive(tokens: Sequence[Token], match: Match) -> bool:
    """Tell "we leave our lane", which is no cut-out, from "a bus leaves our lane"."""
    if match.object is None or EGO not in tokens[match.object].keys:
        return False
    mentions = [token for token in tokens[: match.start] if token.classes]
    return len(mentions) == 1 and EGO in mentions[0].keys and match.start == 1

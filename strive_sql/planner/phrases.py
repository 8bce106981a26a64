"""Chooses the main action among the phrases that match a query."""

from collections.abc import Sequence
from typing import NamedTuple

from strive_sql.planner.patterns import Match, mention_at, previous, size
from strive_sql.planner.tokens import BOUNDARY, MENTION, SUBORDINATE, Token
from strive_sql.planner.vocabulary import Action


class Phrase(NamedTuple):
    match: Match
    action: Action


def longest(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Return, in query order, the phrases that share no word with a longer one."""
    kept = []
    taken: set[int] = set()
    for phrase in sorted(phrases, key=lambda phrase: -size(phrase.match)):
        if taken.isdisjoint(phrase.match.matched):
            kept.append(phrase)
            taken.update(phrase.match.matched)
    return sorted(kept, key=lambda phrase: phrase.match.start)


def main(tokens: Sequence[Token], phrases: Sequence[Phrase]) -> Phrase:
    """Return the first verb of the main clause, unless it only leads up to the next one."""
    standing = [
        (described(tokens, phrase.match) is not None, _is_subordinate(tokens, phrase.match.start))
        for phrase in phrases
    ]
    best = min(standing)
    chosen, *rivals = [p for p, rank in zip(phrases, standing, strict=True) if rank == best]
    for rival in rivals:
        same_subject = not any(t.classes for t in tokens[chosen.match.end : rival.match.start])
        if chosen.action.background and not rival.action.background and same_subject:
            return rival
    return chosen


def described(tokens: Sequence[Token], match: Match) -> int | None:
    """Return the mention that the phrase is an adjective of, as in "a reversing truck"."""
    before = previous(tokens, match.start)
    if before is not None and MENTION in tokens[before].keys:
        return None
    last = match.matched[-1] if match.matched else match.end - 1
    noun = mention_at(tokens, last + 1)
    if noun is None or any(token.lead for token in tokens[last + 1 : noun + 1]):
        return None
    if tokens[last].has_s_ending or tokens[noun].form in ("us", "me", "our", "my"):
        return None
    # The noun in "collision with truck" or "cut in front of ego" belongs to the preposition.
    is_preposition = tokens[last].form in ("of", "with", "to", "into", "on", "by", "behind")
    return None if is_preposition or (match.object is not None and noun != match.end - 1) else noun


def _is_subordinate(tokens: Sequence[Token], at: int) -> bool:
    opener = next((token for token in reversed(tokens[:at]) if BOUNDARY in token.keys), None)
    return opener is not None and SUBORDINATE in opener.keys

"""Finds the negations of a query, and the tokens that each rules out."""

from collections.abc import Sequence
from typing import NamedTuple

from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.patterns import Match
from strive_sql.planner.tokens import BOUNDARY, MENTION, THING, Token
from strive_sql.planner.vocabulary import Vocabulary


class Negation(NamedTuple):
    words: range
    scope: range  # With the words themselves.

    def lexeme(self) -> Lexeme:
        return Lexeme("NOT", self.words.start, self.words.stop, set(self.words))


def find(
    tokens: Sequence[Token], phrases: Sequence[Match], vocabulary: Vocabulary
) -> list[Negation]:
    found: dict[int, Negation] = {}
    verbs = {p.start for p in phrases if tokens[p.start].form.endswith(("s", "ed"))}
    inside = {at for p in phrases for at in p.checked if p.end > at + 1}
    for negation, reach in vocabulary.negations.find(tokens):
        # "Is not moving" names an event, and rules nothing out.
        if negation.start in inside and negation.end - 1 in inside:
            continue
        if reach == "word":
            end = min(negation.end + 1, len(tokens))
        else:
            end = _scope_end(tokens, negation.end, verbs if reach == "noun" else set())
        words = range(negation.start, negation.end)
        found.setdefault(negation.start, Negation(words, range(negation.start, end)))
    return list(found.values())


def _scope_end(tokens: Sequence[Token], start: int, verbs: set[int]) -> int:
    has_content = False
    for at in range(start, len(tokens)):
        token = tokens[at]
        if BOUNDARY in token.keys and has_content and not _continues_list(tokens, at):
            return at
        # The light is still wanted in "does not stop at a red light".
        if has_content and (token.form in ("at", "during") or at in verbs):
            return at
        has_content |= not token.keys.isdisjoint((THING, MENTION))
    return len(tokens)


def _continues_list(tokens: Sequence[Token], at: int) -> bool:
    """Tell "no cars and trucks" from "no cars and the bus turns"."""
    if tokens[at].form not in ("and", ",") or at + 1 == len(tokens):
        return False
    ends_clause = at + 2 == len(tokens) or THING not in tokens[at + 2].keys
    return bool(tokens[at - 1].classes and tokens[at + 1].classes) and ends_clause

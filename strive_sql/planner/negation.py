"""Finds the tokens that a query rules out. No rule is built from them."""

from collections.abc import Sequence

from strive_sql.planner.patterns import Match
from strive_sql.planner.tokens import BOUNDARY, MENTION, THING, Token
from strive_sql.planner.vocabulary import Vocabulary


def negated(
    tokens: Sequence[Token], phrases: Sequence[Match], vocabulary: Vocabulary
) -> frozenset[int]:
    """Return the positions of the negations and of the tokens in their scope."""
    positions: set[int] = set()
    verbs = {p.start for p in phrases if tokens[p.start].form.endswith(("s", "ed"))}
    for negation, reach in vocabulary.negations.find(tokens):
        # "Is not moving" names an event, and rules nothing out.
        if any(negation.start in p.checked and p.end > negation.end for p in phrases):
            continue
        if reach == "word":
            end = min(negation.end + 1, len(tokens))
        else:
            end = _scope_end(tokens, negation.end, verbs if reach == "noun" else set())
        positions.update(range(negation.start, end))
    return frozenset(positions)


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

"""Turns tokens into lexemes, in the order in which the grammar reads them."""

from collections.abc import Sequence

from strive_sql.planner import known, negation, phrases, roles
from strive_sql.planner.context import Context
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.phrases import Found
from strive_sql.planner.tokens import THING, Token
from strive_sql.planner.vocabulary import Action, Vocabulary

MEASURE = Action("measure", "state")

# A longer query is no single scenario. The rest of it is left over.
_MOST_TOKENS = 48


class Lexer:
    """The lexemes of one text. terminals.py settles which part each plays."""

    def __init__(self, tokens: Sequence[Token], context: Context, vocabulary: Vocabulary) -> None:
        self.tokens = tokens
        self.context = context
        self._vocabulary = vocabulary
        own_events = known.events(tokens, context, vocabulary)
        self.names_own_event = bool(own_events)
        self._found = [*own_events, *phrases.find(tokens[:_MOST_TOKENS], vocabulary)]
        chosen = phrases.longest(self._found)
        self.negations = negation.find(tokens, [each.match for each in chosen], vocabulary)
        self.negated = frozenset(at for each in self.negations for at in each.scope)
        negators = {at for each in self.negations for at in each.words}
        self.chosen = [each for each in chosen if negators.isdisjoint(each.match.matched)]
        taken = negators.union(*(each.match.matched for each in self.chosen))
        free = {at for at in range(len(tokens)) if at not in taken and self._may_be_value(at)}
        self._values = list(known.values(tokens, free, context, vocabulary))
        taken.update(*(range(value.start, value.end) for value in self._values))
        self.unplaced = {
            at
            for at, token in enumerate(tokens)
            if at not in taken and THING in token.keys and not (token.place or token.quantity)
        }

    def _needs_map(self, token: Token) -> bool:
        """Where no log has a map, a place is better left to the captions."""
        is_on_map = token.place not in (None, "works") or token.classes == ("stop_sign",)
        return is_on_map and not self.context.has_map

    def _may_be_value(self, at: int) -> bool:
        token = self.tokens[at]
        return THING in token.keys and (not token.place or self._needs_map(token))

    def add_guess(self, guess: Found) -> None:
        """Take some unknown words for a phrase."""
        span = range(guess.match.start, guess.match.end)
        self.chosen = [each for each in self.chosen if each.match.start not in span] + [guess]

    def lexemes(self) -> list[Lexeme]:
        owners = {at: each for each in self.chosen for at in each.match.matched}
        placed: list[tuple[float, Lexeme]] = []
        moved: dict[int, float] = {}  # Where a token is read, if not where it stands.
        absorbed: set[int] = set()
        for match, meaning in sorted(self.chosen, key=lambda each: not _is_event(each)):
            if not absorbed.isdisjoint(match.matched):
                continue
            if isinstance(meaning, str):
                lexeme = Lexeme("JOINT", match.start, match.end, match.checked, joint=meaning)
            else:
                assigned = roles.assign(self.tokens, match, meaning, owners, self._vocabulary)
                lexeme = assigned.verb
                lexeme.included = self._included(lexeme, meaning)
                counts = (self.tokens[at].quantity for at in match.matched)
                lexeme.number = (
                    next((int(each.low) for each in counts if each and each.low), 1) or 1
                )
                moved |= dict.fromkeys(assigned.before, match.start - 0.5)
                moved |= dict.fromkeys(assigned.after, match.start + 0.5)
            absorbed.update(match.matched, lexeme.covers, lexeme.side_tokens)
            placed.append((match.start, lexeme))
        self.unplaced -= absorbed

        negations = [each.lexeme() for each in self.negations]
        for lexeme in negations:
            lexeme.is_never = any(self.tokens[at].form == "never" for at in lexeme.covers)
        rest = [*self._values, *negations]
        rest = [each for each in rest if each.start not in absorbed]
        absorbed.update(*(range(each.start, each.end) for each in rest))
        rest += filter(
            None, (self._single(at) for at in range(len(self.tokens)) if at not in absorbed)
        )
        placed += [(lexeme.start, lexeme) for lexeme in rest]
        placed.sort(key=lambda each: (moved.get(each[1].start, each[0]), each[0]))
        return [lexeme for _, lexeme in placed if lexeme.start < _MOST_TOKENS]

    def _single(self, at: int) -> Lexeme | None:
        token = self.tokens[at]
        if token.classes or token.place:
            return Lexeme("NOUN", at, at + 1, {at}, noun=None if self._needs_map(token) else token)
        if token.quantity is None:
            return None
        if token.quantity.kind in ("count", "group", "ordinal"):
            return Lexeme("COUNT", at, at + 1, {at}, quantity=token.quantity)
        return Lexeme("ACTION", at, at + 1, {at}, MEASURE, quantity=token.quantity)

    def _included(self, lexeme: Lexeme, action: Action) -> tuple[Action, ...]:
        return tuple(
            meaning
            for match, meaning in (self._found if action.includes else ())
            if isinstance(meaning, Action) and meaning.name in action.includes
            if lexeme.start <= match.start < lexeme.end
        )


def _is_event(found: Found) -> bool:
    """The library's events go first, because their details may swallow other phrases."""
    return isinstance(found.meaning, Action) and bool(found.meaning.events)

"""The units that patterns match: a word, or a noun or a quantity of several words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from strive_sql.planner.words import Word

# Keys that stand for a kind of token. Patterns may use them like words.
MENTION = "<mention>"  # The ego, or a class of the taxonomy.
EGO = "<ego>"
VEHICLE = "<vehicle>"  # "Car" or "vehicle", which also count places in a queue.
PLACE = "<place>"  # One that a rule can test.
LANE = "<lane>"  # A lane with a name, such as "bus lane".
THING = "<thing>"  # Scenery, or any word with no grammatical job.
NUMBER = "<number>"
FIRST = "<first>"  # A number that opens the query.
ADVERB = "<adverb>"
BOUNDARY = "<boundary>"  # Starts a new clause.

Kind = Literal["count", "group", "ordinal", "distance", "speed", "rate", "duration", "time"]


class Quantity(NamedTuple):
    """A range in SI units. An end that is None is open. A time is a limit, as in "within 3 s"."""

    kind: Kind
    low: float | None
    high: float | None = None


@dataclass(frozen=True)
class Token:
    words: tuple[Word, ...]
    form: str  # Of the last word, with any typo corrected.
    keys: frozenset[str]
    classes: tuple[str, ...] = ()
    # The words that say more than the classes do, as "taxi" says more than `car`.
    narrower: tuple[Word, ...] = ()
    # The articles and auxiliaries just before it, which patterns do not see.
    lead: frozenset[str] = frozenset()
    place: str | None = None
    quantity: Quantity | None = None

    @property
    def has_s_ending(self) -> bool:
        """Whether it looks like a plural, or a verb in the third person."""
        return self.form.endswith("s") and not self.form.endswith(("ss", "us"))


def words_of(tokens: Sequence[Token]) -> tuple[Word, ...]:
    return tuple(word for token in tokens for word in token.words)

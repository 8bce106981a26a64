"""The units that patterns match: a word, or a noun of several words."""

from dataclasses import dataclass

from strive_sql.planner.words import Word

# Keys that stand for a kind of token. Patterns may use them like words.
MENTION = "<mention>"  # The ego, or a class of the taxonomy.
EGO = "<ego>"
LANE = "<lane>"  # A lane with a name, such as "bus lane".
THING = "<thing>"  # Scenery, or any word with no grammatical job.
NUMBER = "<number>"
ADVERB = "<adverb>"
BOUNDARY = "<boundary>"  # Starts a new clause.
SUBORDINATE = "<subordinate>"  # Starts a clause that is not the main one.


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

    @property
    def has_s_ending(self) -> bool:
        """Whether it looks like a plural, or a verb in the third person."""
        return self.form.endswith("s") and not self.form.endswith(("ss", "us"))

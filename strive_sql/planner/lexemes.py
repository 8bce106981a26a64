"""The units that the grammar reads."""

from dataclasses import dataclass, field

from strive_sql.planner.tokens import Kind, Quantity, Token
from strive_sql.planner.vocabulary import Action
from strive_udf.calls import Rule


@dataclass(eq=False)
class Lexeme:
    terminal: str  # Of query.lark.
    start: int = 0  # With `end`, the tokens that it spans.
    end: int = 0
    covers: set[int] = field(default_factory=set)  # The tokens that it accounts for, if it is used.
    action: Action | None = None
    noun: Token | None = None  # None for a noun that the vocabulary lacks.
    quantity: Quantity | None = None
    number: int = 1  # The place in a queue, as in "two cars ahead".
    joint: str | None = None
    test: Rule = None  # Of an attribute, or of metadata.
    sides: set[str] = field(default_factory=set)
    side_tokens: set[int] = field(default_factory=set)
    is_definite: bool = False  # Of a noun: "the parked car".
    is_passive: bool = False
    is_closed: bool = False  # Whether no object can follow, as with "being followed".
    wants_object: bool = False  # "Ahead of" and "facing", unlike "ahead" and "oncoming".
    is_finite: bool = False
    is_dangling: bool = False  # "Ahead of it."
    is_origin: bool = False  # "From the left."
    is_reciprocal: bool = False  # "Side by side."
    is_never: bool = False  # Of a negation: it speaks of the whole track, not of a moment.
    included: tuple[Action, ...] = ()  # "Slows to a stop" also says "slows".

    @property
    def kind(self) -> Kind | None:
        return self.quantity.kind if self.quantity else None

    @property
    def name(self) -> str | None:
        return self.action.name if self.action else None

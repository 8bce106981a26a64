"""What goes into a fit, and what comes out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from strive_udf.arrays import Floats, Ints, Mask

Rule = dict[str, Any]
# Gives a rule's JSON, or None to end the rounds. It raises ValueError for an unusable reply.
Ask = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Labels:
    """Each row says that a track of some classes does the event in a clip, or that none does."""

    clip_id: Ints
    positive: Mask
    classes: Sequence[Collection[str]]  # Names of classes or groups.
    weight: Floats | None = None


class Trial(NamedTuple):
    proposer: str
    fold: int | None  # The fold that the search may not see; None for the search on all labels.
    round: int
    change: str
    rule: Rule | None  # Only for improvements that were kept, and for an LLM's proposals.
    ap: float | None
    error: str | None = None


@dataclass(frozen=True)
class Fit:
    """Unless adopted, both rules are the one that was given."""

    adopted: bool
    reason: str
    ap_before: float | None  # Both on logs that the search did not see.
    ap_after: float | None
    rule: Rule  # Ranks, so doubtful clips score a little above 0.
    mining_rule: Rule  # Holds from the threshold up; with no threshold, it is the one given.
    threshold: float | None
    positives: int
    negatives: int
    trial_count: int

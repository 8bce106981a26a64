"""Turns an action and its roles into library events, named from the other track's side."""

from collections.abc import Sequence
from dataclasses import dataclass

from strive_sql.planner.plan import Target
from strive_sql.planner.roles import Roles
from strive_sql.planner.tokens import Token
from strive_sql.planner.vocabulary import Action
from strive_udf import taxonomy


@dataclass(frozen=True)
class Reading:
    """A rule, and the positions of the tokens that it accounts for."""

    targets: tuple[Target, ...] = ()
    confidence: float = 0.0
    covered: frozenset[int] = frozenset()
    # Tokens whose part in the event no branch can check, though captions may hold the words.
    unchecked: frozenset[int] = frozenset()


_PHRASE_CONFIDENCE = 0.95
_INEXACT_CONFIDENCE = 0.5


def read(tokens: Sequence[Token], action: Action, roles: Roles) -> Reading:
    """Return the rule, which has no targets if the roles make no sense for this action."""
    agent = tuple(dict.fromkeys(name for at in roles.agents for name in tokens[at].classes))
    agent = agent or (action.default_class,)
    sided = [event for side, event in action.by_side.items() if side in roles.sides]
    events = sided or action.events
    covered = frozenset((*roles.covered, *roles.agents))

    if action.by_ego is None:
        targets = tuple(Target(event, agent) for event in events)
        return Reading(targets, _PHRASE_CONFIDENCE, covered | roles.side_tokens)

    named = frozenset(() if roles.patient is None else [roles.patient])
    patient = (action.default_class,) if roles.patient is None else tokens[roles.patient].classes
    by_other = [Target(event, _others(agent)) for event in events]
    by_ego = [Target(action.by_ego, _others(patient))]
    other_may_act = bool(_others(agent)) and _has_ego(patient)
    ego_may_act = bool(_others(patient)) and _has_ego(agent)

    if other_may_act:
        # The ego's events have no sides, and "a vehicle hits" needs no second collision target.
        both = ego_may_act and not sided and not action.is_mutual
        targets = (*by_other, *by_ego) if both else tuple(by_other)
        if action.is_mutual and ego_may_act and not roles.agents:
            targets = tuple(by_ego)
        return Reading(targets, _PHRASE_CONFIDENCE, covered | named | roles.side_tokens)
    if ego_may_act:
        return Reading(tuple(by_ego), _PHRASE_CONFIDENCE, covered | named)
    if not _others(agent) or not _others(patient):
        return Reading()

    # Neither party is the ego, so the ego stands in for one: "car" is its likeliest alias.
    if action.is_mutual and agent == ("car",):
        unchecked = frozenset(roles.agents)
        return Reading(tuple(by_ego), _INEXACT_CONFIDENCE, (covered | named) - unchecked, unchecked)
    return Reading(tuple(by_other), _INEXACT_CONFIDENCE, covered | roles.side_tokens, named)


def _has_ego(classes: Sequence[str]) -> bool:
    return "ego" in taxonomy.expand(classes)


def _others(classes: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in classes if name != "ego")

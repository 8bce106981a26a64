"""Finds the events that a caption states, for use as weak labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from strive_sql.planner import encounters
from strive_sql.planner.syntax import Clause, Party, Phrase
from strive_sql.planner.tokens import EGO, MENTION, VEHICLE, Token
from strive_udf import taxonomy

_EGO = ("ego",)


class Mention(NamedTuple):
    """An event, and the classes of the track that it is scored on."""

    event: str
    classes: tuple[str, ...]
    is_negated: bool


def with_the_car_as_ego(tokens: Sequence[Token]) -> list[Token]:
    """Read "the car" as the ego, unless it is placed, as "the car ahead" is."""
    read = list(tokens)
    for at, token in enumerate(tokens):
        following = " ".join(each.form for each in tokens[at + 1 : at + 3])
        is_placed = following.startswith(("ahead", "in front", "behind", "next to", "beside"))
        is_definite = at == 0 or ("the" in token.lead and not token.has_s_ending)
        if VEHICLE in token.keys and is_definite and not is_placed and "a" not in token.lead:
            read[at] = replace(token, keys=frozenset([MENTION, EGO]), classes=_EGO)
    return read


def stated(clauses: Sequence[Clause], ego_is_the_car: bool) -> Iterator[Mention]:
    subject: Party | None = None
    for clause in clauses:
        is_first = clause is clauses[0]
        if clause.subject and (clause.subject.classes or not is_first):
            subject = clause.subject if is_first or clause.subject.classes else subject
            yield from _of_party(clause.subject, clause.phrases)
        elif subject:
            first = (
                clauses[0].subject if clauses[0].subject and clauses[0].subject.is_ego else subject
            )
            yield from _of_party(first, clause.phrases)
        else:
            yield from _of_phrases(_EGO if ego_is_the_car else None, clause.phrases, False)


def _of_party(
    party: Party, phrases: Sequence[Phrase], is_absent: bool = False
) -> Iterator[Mention]:
    return _of_phrases(party.classes, phrases, is_absent or party.is_absent)


def _of_phrases(
    classes: tuple[str, ...] | None, phrases: Sequence[Phrase], is_absent: bool
) -> Iterator[Mention]:
    """The classes are None if no subject is named, and empty if it is no road user."""
    for phrase in phrases:
        is_negated = is_absent or phrase.negation is not None
        for option in (phrase, *phrase.alternatives):
            for event, of in _events(option, classes) if classes != () else ():
                yield Mention(event, of, is_negated)
            for other in option.objects:
                yield from _of_party(
                    other, other.phrases, is_negated and option.action.name == "with"
                )


def _events(
    phrase: Phrase, classes: tuple[str, ...] | None
) -> Iterator[tuple[str, tuple[str, ...]]]:
    action = phrase.action.caption_states or phrase.action
    own = classes or (action.default_class,)
    if action.kind == "event":
        # Denying "stops abruptly" does not deny the stop.
        for each in (action, *(() if phrase.negation else phrase.head.included)):
            sided = [
                name for side, name in (each.by_side or {}).items() if side in phrase.head.sides
            ]
            yield from ((name, own) for name in sided or each.events)
    elif action.kind == "encounter":
        of_subject, of_object = encounters.names(replace(phrase.head, action=action))
        other = phrase.objects[0].classes if phrase.objects else None
        if other == () or own == other == _EGO:
            return
        if own == _EGO or (classes is None and other not in (None, _EGO)):
            yield from ((name, other or (action.default_class,)) for name in of_object)
        elif other is None or "ego" in taxonomy.expand(other):
            yield from ((name, own) for name in of_subject)

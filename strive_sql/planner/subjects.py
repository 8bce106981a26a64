"""Decides whom a query is about, and says its other clauses of that subject."""

from dataclasses import replace
from itertools import pairwise

from strive_sql.planner import ellipsis
from strive_sql.planner.attachment import ON_FOOT, WALKING, WHEELED, is_of
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.lexer import MEASURE
from strive_sql.planner.states import STILL_MPS
from strive_sql.planner.syntax import Clause, Party, Phrase
from strive_sql.planner.tokens import Quantity
from strive_sql.planner.vocabulary import Action

_STOPPED_S = 2  # The least that the library calls stopped.
_MEANWHILE = Action("meanwhile", "preposition")
_AT = Action("at", "preposition")
_SHARING = Action("same_lane", "verb")
_QUEUE = {
    "ahead": Action("nth_ahead", "preposition"),
    "behind": Action("nth_behind", "preposition"),
}
# In "following the car ahead", the car is ahead of the follower.
_OWN_SURROUNDINGS = ("with", "following", "heading_toward", "because_of", "near", "facing")
_OWN_TRAFFIC = ("faster", "slower", "overtaking", "tailgating", "closing_in", "collision")
# A cause is ahead, unless it is said to be in one of these places.
_NOT_AHEAD = ("behind", "directly_behind", "from_behind", "beside", "blind_spot", "tailgating")
# These say too little to make a rule about an unknown subject: "interest rates go up".
_WEAK = (
    "moving",
    "running",
    "plain",
    "measure",
    "metadata",
    "attribute",
    "alone",
    "active",
    "slow",
    "fast",
)


def focus(clauses: list[Clause]) -> list[Clause]:
    """Return clauses of which the first has the subject, and the others are sequels or options."""
    if not clauses:
        return []
    first, *rest = clauses
    subject = _subject(first)
    if subject is None:
        return focus(rest)
    kept = [Clause(subject, first.phrases)]
    for clause in rest:
        assert clause.joint
        other, joint = clause.subject, clause.joint
        if other and joint.terminal == "AND_NOUN" and not kept[-1].phrases and len(kept) == 1:
            if _are_plural(subject, other) and not other.count and not subject.count:
                subject.classes = tuple(dict.fromkeys(subject.classes + other.classes))
                subject.noun.covers |= other.noun.covers
                kept[0].phrases = clause.phrases
                continue
            ellipsis.share_flanks(clause.phrases, [subject, other])
            # Both stop in "a car and a bus stop".
            kept[0].phrases = [each for each in clause.phrases if _is_shared(each)]
        if other and joint.joint != "or":
            limits = [each for each in clause.phrases if each.head.kind == "time"]
            other = replace(other, phrases=[each for each in clause.phrases if each not in limits])
            is_place = other.place or other.classes == ("stop_sign",)  # "After the intersection."
            meanwhile = Phrase(joint, _AT if is_place else _MEANWHILE, objects=[other])
            ellipsis.share_with_bystander(kept[-1].phrases, other)
            clause = Clause(None, [meanwhile, *limits], joint)
        if joint.joint in ("or", "then", "after"):
            kept.append(clause)
        elif other or joint.joint != "cause":
            kept[-1].phrases = kept[-1].phrases + clause.phrases
    for clause in kept:
        ellipsis.read_among_subjects(clause.subject or subject, clause.phrases)
        _refine(clause.subject or subject, clause.phrases, is_seen_from_ego=True)
    return kept


def _subject(clause: Clause) -> Party | None:
    party, phrases = clause.subject, clause.phrases
    if party and party.classes:
        return None if party.is_absent else party
    opener = phrases[0] if phrases else None
    if opener and opener.action.name == "with" and not opener.negation and opener.objects:
        # "A crosswalk with pedestrians" is about the pedestrians.
        where = [Phrase(opener.head, _AT, objects=[party])] if party and party.place else []
        clause.subject = opener.objects[0]
        clause.phrases = [*clause.subject.phrases, *where, *phrases[1:]]
        return _subject(clause)
    telling = [each for each in phrases if not each.negation and each.action.name != "metadata"]
    if party:
        telling = [
            p for p in telling if p.action.kind != "preposition" and p.action.name not in _WEAK
        ]
    if not telling:
        return None
    action = next((each.action for each in telling if each.action.events), telling[0].action)
    name = "pedestrian" if action.name in WALKING else action.default_class
    stated = [each for each in phrases if each.action.name != "metadata"]
    return Party(Lexeme("NOUN"), (name,), is_either_party=len(stated) == 1)


def _are_plural(*parties: Party) -> bool:
    return all(each.classes and each.is_plural for each in parties)


def _is_shared(phrase: Phrase) -> bool:
    return not phrase.is_bound and (bool(phrase.objects) or not phrase.action.takes_object)


def _refine(party: Party, phrases: list[Phrase], is_seen_from_ego: bool) -> None:
    """Read the phrases whose meaning depends on the words around them."""
    for before, phrase in pairwise([None, *phrases]):
        assert phrase
        name = phrase.action.name
        is_first = before is None or before.head.terminal == "ADJECTIVE"
        if name in _QUEUE and is_of(party, WHEELED):
            _read_place_in_queue(party, phrase, is_seen_from_ego and is_first)
        if name == "because_of" and any(
            each.action.name in _NOT_AHEAD for other in phrase.objects for each in other.phrases
        ):
            phrase.action = _MEANWHILE
        if phrase.head.kind == "duration":
            _read_length_of_stop(phrases, phrase)
        if name == "with" and before and before.objects and before.objects[0].place:
            _read_company(party, before, phrase)
        is_own = name in _OWN_SURROUNDINGS or (name in _OWN_TRAFFIC and not party.is_ego)
        for option in (phrase, *phrase.alternatives):
            for other in option.objects:
                _refine(other, other.phrases, not is_own)


def _read_place_in_queue(party: Party, phrase: Phrase, may_be_next: bool) -> None:
    """Where "a car ahead" is any, "the car ahead" and "the second car ahead" are in the lane."""
    is_one = party.noun.is_definite and not _are_plural(party)
    if party.count and party.count.kind == "ordinal":
        phrase.head.number = party.number
        phrase.head.covers |= party.count.covers
    elif not (may_be_next and is_one and all(is_of(each, WHEELED) for each in phrase.objects)):
        return
    phrase.action = _QUEUE[phrase.action.name]


def _read_length_of_stop(phrases: list[Phrase], duration: Phrase) -> None:
    """What lasts in "stops for 3 s" is the standstill, which may be too short to be `stopped`."""
    assert duration.quantity
    is_short = (duration.quantity.low or 0) < _STOPPED_S
    for phrase in phrases:
        if phrase.action.name == "coming_to_stop" or (phrase.action.name == "stopped" and is_short):
            phrase.action = MEASURE
            phrase.measure = Lexeme("ACTION", quantity=Quantity("speed", None, STILL_MPS))


def _read_company(party: Party, where: Phrase, phrase: Phrase) -> None:
    """Put the others of "in a lane with a bus" and "near a crosswalk with people" there too."""
    place = where.objects[0]
    if phrase.objects and ellipsis.share_place([place], phrase.objects[0]):
        phrase.action = _MEANWHILE
    if not phrase.objects or any(
        each.action.takes_object for o in phrase.objects for each in o.phrases
    ):
        return
    if str(place.place).endswith("lane") and where.action.name != "traversing":
        phrase.action = _SHARING if is_of(phrase.objects[0], WHEELED) else phrase.action
    elif (
        place.place == "crosswalk"
        and is_of(phrase.objects[0], ON_FOOT)
        and not is_of(party, ON_FOOT)
    ):
        phrase.objects[0].phrases.append(Phrase(phrase.head, _AT, objects=[place]))
        phrase.action = _MEANWHILE if where.action.kind == "verb" else phrase.action

"""Supplies the object that a phrase leaves unsaid, where the sentence has one for it.

A relation that gets none here is to the ego, so each one missed is a plan about something else.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from strive_sql.planner.syntax import Party, Phrase

DIRECTIONS = ("ahead", "behind", "left", "right", "directly_ahead", "directly_behind")
# With no object, these are among the tracks of a plural: "cars in the same lane".
_OF_A_PLURAL = ("same_direction", "same_lane", "in_same_lane", "same_side")
# And these among those of a count: "two cars collide".
_OF_A_COUNT = (*_OF_A_PLURAL, "close", "collision", "near_miss")
_OF_A_PAIR = (*_OF_A_COUNT, "opposite_direction", "perpendicular")


def is_open(phrase: Phrase) -> bool:
    """Whether it could take an object, and has none."""
    return phrase.action.takes_object and not phrase.objects and not phrase.head.is_reciprocal


def is_way_in(verb: Phrase, side: Phrase) -> bool:
    """Whether the side is the object's, as in "approaches a bus from the left"."""
    is_side = side.head.is_origin and side.action.name in DIRECTIONS and is_open(side)
    return is_side and verb.action.name in ("heading_toward", "toward")


def with_each_other_read(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Make one reciprocal phrase of "facing | each other" and "collide | with | each other"."""
    kept: list[Phrase] = []
    for phrase in phrases:
        if phrase.action.name != "each_other" or not kept or not is_open(kept[-1]):
            kept.append(phrase)
            continue
        if kept[-1].action.name == "with" and len(kept) > 1 and is_open(kept[-2]):
            phrase.head.covers |= kept.pop().head.covers
        for option in (kept[-1], *kept[-1].alternatives):
            option.head.covers |= phrase.head.covers
            option.head.is_reciprocal, option.head.is_dangling = True, False
    return kept


def read_among_subjects(party: Party, phrases: Sequence[Phrase]) -> None:
    """Tell "two cars in the same lane" from "two cars ahead"."""
    count = party.number if party.quantity.kind == "count" else 1
    names = _OF_A_PAIR if count == 2 else _OF_A_COUNT if count > 2 else _OF_A_PLURAL
    for phrase in phrases if party.is_plural else ():
        if is_open(phrase) and phrase.action.name in names and not phrase.head.is_passive:
            phrase.head.is_reciprocal = True


def pair_up(parties: Sequence[Party]) -> None:
    """Read "a bus and a van facing each other" as "a bus, and a van that faces a bus"."""
    for first, second in pairwise(parties):
        for phrase in second.phrases:
            if phrase.head.is_reciprocal and not second.is_plural:
                phrase.objects = [_bare(first)]


def share_objects(phrases: Sequence[Phrase]) -> None:
    """Give both verbs the object of "facing and nearing a bus", or "faces a bus and goes to it"."""
    for phrase in phrases:  # "Ahead of or behind a bus."
        if is_open(phrase) and phrase.alternatives:
            _share(phrase.alternatives[-1], phrase)
    for phrase, following in pairwise(phrases):  # "To the front left of a bus."
        if is_open(phrase) and _is_corner(phrase, following):
            _share(following, phrase)
        elif is_way_in(phrase, following):
            _share(phrase, following)
    conjuncts: list[list[Phrase]] = []
    for phrase in phrases:
        if not conjuncts or any(each.joint == "and" for each in phrase.conjunctions):
            conjuncts.append([])
        conjuncts[-1].append(phrase)
    for first, second in reversed(list(pairwise(conjuncts))):
        _share_back(first, second)
    for first, second in pairwise(conjuncts):
        _share_on(first, second)


def share_between(first: Sequence[Phrase], second: Sequence[Phrase]) -> None:
    """Do the same for "nears and then passes a bus", and "nears a bus, then passes"."""
    _share_back(first, second)
    _share_on(first, second)


def share_with_bystander(phrases: Sequence[Phrase], other: Party) -> None:
    """Read "passes while we wait" as passing us, and "while a dog is on it" as on a place."""
    for phrase in phrases if other.is_ego else ():
        if phrase.action.any_pair and is_open(phrase):
            phrase.objects = [_bare(other)]
    places = [party for phrase in phrases for party in phrase.objects if party.place]
    share_place(places[-1:], other)


def share_place(places: list[Party], party: Party) -> bool:
    """Give "on it" its place, and return whether the party had such a phrase."""
    found = [each for each in party.phrases if is_open(each) and each.action.name in ("at", "in")]
    for phrase in found:
        phrase.objects = places
    return bool(found)


def share_flanks(phrases: Sequence[Phrase], flanks: Sequence[Party]) -> None:
    """Say who "them" are in "a bus and a van with a dog between them"."""
    for inner in (p for phrase in phrases for party in phrase.objects for p in party.phrases):
        if inner.action.name == "between" and is_open(inner):
            inner.objects = [_bare(each) for each in flanks]


def _bare(party: Party) -> Party:
    return replace(party, phrases=[], alternatives=[], count=None)


def _share_back(first: Sequence[Phrase], second: Sequence[Phrase]) -> None:
    giver = next((each for each in second if each.action.takes_object), None)
    if not first or giver is None or not is_open(taker := first[-1]):
        return
    if taker.head.is_passive:
        fits = giver.head.is_passive
    elif giver.action.name in ("at", "in", "with") or not all(o.classes for o in giver.objects):
        # "Approaching and entering a junction" shares a place, but "passing and entering" does not.
        fits = taker.action.name in ("heading_toward", "entering") and giver.action.name != "with"
    else:
        fits = taker.head.wants_object and not giver.head.is_passive
    if fits:
        giver.is_sequel |= giver.action.kind == "encounter"  # Following comes before overtaking.
        _share(giver, taker)


def _share_on(first: Sequence[Phrase], second: Sequence[Phrase]) -> None:
    givers = [each for each in first if each.objects and each.action.name not in ("at", "in")]
    taker = next((each for each in second if each.action.takes_object), None)
    if not givers or taker is None or not is_open(taker) or taker.head.is_passive:
        return
    giver = givers[-1]
    is_verb = taker.head.wants_object and taker.action.kind != "preposition"
    is_track = all(each.classes for each in giver.objects)
    if (taker.head.is_dangling or is_verb) and (is_track or taker.action.kind == "verb"):
        _share(giver, taker)


def _is_corner(first: Phrase, second: Phrase) -> bool:
    return first.action.name in DIRECTIONS and second.action.name in DIRECTIONS


def _share(giver: Phrase, taker: Phrase) -> None:
    taker.objects = giver.objects
    taker.head.is_reciprocal = giver.head.is_reciprocal

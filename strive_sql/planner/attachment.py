"""Moves each phrase to the nearest noun that it can describe, and each clause to its subject."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from strive_sql.planner import ellipsis
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.syntax import Clause, Party, Phrase
from strive_udf import taxonomy

ON_FOOT = frozenset(["pedestrian", "wheelchair", "stroller", "animal"])
WHEELED = taxonomy.expand(["wheeled"])
# What a road user has with it, rather than near it.
COMPANIONS = frozenset(["trailer", "stroller", "animal"])
WALKING = ("jaywalking", "crossing", "about_to_cross", "running")

_ROAD_USERS = taxonomy.expand(["road_user"])
_RIDERS_AND_CYCLES = {"cyclist", "bicycle"}, {"motorcyclist", "motorcycle"}
_WHEELED_ONLY = ("lane_change", "reversing", "hard_braking", "turn", "u_turn", "overtaking")
_TAKE_RATE = (
    "accelerating",
    "hard_acceleration",
    "slowing",
    "hard_braking",
    "lateral_acceleration",
)
_TAKE_TIME = ("on_collision_course", "headway")


def is_of(party: Party, classes: Iterable[str]) -> bool:
    """Whether all of the party's classes are among these."""
    return bool(party.classes) and taxonomy.expand(party.classes) <= frozenset(classes)


def options(party: Party) -> list[Party]:
    """Return each party of "a parked car or a bus ahead", with the phrases that it shares."""
    shared = [each for each in party.phrases if each.head.terminal != "ADJECTIVE"]
    found = [replace(party, alternatives=[])] + [
        replace(each, phrases=each.phrases + shared, count=each.count or party.count)
        for each in party.alternatives
    ]
    return [kind for each in found for kind in _counted_apart(each)]


def _counted_apart(party: Party) -> list[Party]:
    """Some sources track a rider and the cycle apart, and those must not count as two."""
    is_counted = party.quantity.kind != "ordinal" and party.number > 1
    if is_counted and set(party.classes) in _RIDERS_AND_CYCLES:
        return [replace(party, classes=(name,)) for name in party.classes]
    return [party]


def settle(clauses: list[Clause]) -> list[Clause]:
    """Return clauses with their phrases on their subjects. A subject that is not stated is None."""
    settled: list[Clause] = []
    for clause in _main_first(clauses):
        first = settled[0].subject if settled else None
        if clause.subject and first and _is_same(clause.subject, first):
            clause.phrases = clause.subject.phrases + clause.phrases
            for phrase in clause.phrases:
                phrase.head.covers |= clause.subject.noun.covers
            clause.subject = None
        if clause.subject:
            clause.phrases, clause.subject.phrases = clause.subject.phrases + clause.phrases, []
        joint = clause.joint
        if settled and joint and not clause.subject and joint.joint in ("and", "while"):
            _continue(settled[-1], clause, joint)
        else:
            settled.append(clause)
    for clause in settled:
        clause.phrases = _settled(clause.phrases, clause.subject, settled[0].subject)
    for before, clause in pairwise(settled):
        if not clause.subject and before is settled[0]:
            ellipsis.share_between(before.phrases, clause.phrases)
    return settled


def _main_first(clauses: list[Clause]) -> list[Clause]:
    """Read "after A, B" as "B after A", and "at a crosswalk, B" as "B at a crosswalk"."""
    if len(clauses) > 1 and clauses[1].subject and _is_setting(clauses[0]):
        setting, main, *rest = clauses
        return [Clause(main.subject, main.phrases + setting.phrases), *rest]
    if len(clauses) < 2 or not clauses[0].joint or clauses[0].joint.joint == "and":
        return clauses
    opener, main, *rest = clauses
    if main.subject is None or _is_same(main.subject, opener.subject):
        main.subject, opener.subject = opener.subject or main.subject, main.subject
    return [replace(main, joint=None), opener, *rest]


def _is_setting(clause: Clause) -> bool:
    kinds = (each.action.kind == "preposition" or each.head.test for each in clause.phrases)
    return clause.subject is None and all(kinds)


def _continue(clause: Clause, more: Clause, joint: Lexeme) -> None:
    verb = more.phrases[0] if more.phrases else None
    company = clause.phrases[-1] if clause.phrases else None
    is_side = verb and verb.action.kind == "preposition" and not verb.objects
    if is_side and company and company.action.name == "with" and company.objects:
        # "With cars ahead and on the left" has two sets of cars.
        other = company.objects[-1]
        adjectives = [each for each in other.phrases if each.head.terminal == "ADJECTIVE"]
        company.objects.append(replace(other, phrases=adjectives + more.phrases))
        company.conjunctions.append(joint)
        return
    if verb:
        verb.conjunctions.append(joint)
        has_stop = any(each.action.name == "coming_to_stop" for each in clause.phrases)
        verb.is_sequel = joint.joint == "and" and (verb.head.is_finite or has_stop)
    is_participle = verb and joint.joint == "and" and _is_participle(verb)
    (_conjoined(clause.phrases) if is_participle else clause.phrases).extend(more.phrases)


def _is_participle(phrase: Phrase) -> bool:
    is_verb = phrase.action.kind != "preposition" and phrase.head.terminal != "ADJECTIVE"
    return is_verb and not (phrase.head.is_finite or phrase.head.quantity or phrase.head.test)


def _conjoined(phrases: list[Phrase]) -> list[Phrase]:
    """Return the list that takes "and turning": the bus's in "near a bus slowing and turning"."""
    levels = [phrases]
    while levels[-1] and levels[-1][-1].objects:
        levels.append(levels[-1][-1].objects[-1].phrases)
    if levels[-1] and levels[-1][-1].head.wants_object:
        return levels[-1]
    return next((each for each in levels if any(map(_is_verb, each))), phrases)


def _is_verb(phrase: Phrase) -> bool:
    return phrase.head.is_finite or _is_participle(phrase)


def _is_same(party: Party, earlier: Party | None) -> bool:
    """Tell "the car", said again, from "a car"."""
    if earlier is None or party.classes != earlier.classes or not party.noun.noun or party.count:
        return False
    has_adjective = any(phrase.is_bound for phrase in party.phrases)
    is_placed = bool(party.phrases) and party.phrases[0].action.kind == "preposition"
    return party.is_ego or (party.noun.is_definite and not has_adjective and not is_placed)


def _settled(phrases: list[Phrase], owner: Party | None, subject: Party | None) -> list[Phrase]:
    flat: list[Phrase] = []
    for phrase in ellipsis.with_each_other_read(phrases):
        flat.append(phrase)
        for option in (phrase, *phrase.alternatives):
            for party in option.objects:
                below = _settled(party.phrases, party, subject)
                party.phrases = [each for each in below if each.is_bound and party.classes]
                loose = [each for each in below if each not in party.phrases]
                if loose and _is_reach_of(loose[0], option):
                    option.measure = loose.pop(0).head
                while loose and _can_describe(loose[0], party, option, owner):
                    party.phrases.append(loose.pop(0))
                flat += loose
            ellipsis.pair_up(option.objects)
            _drop_repeated_subject(option, owner, subject)
    ellipsis.share_objects(flat)
    return _with_measures(flat)


def _is_reach_of(phrase: Phrase, above: Phrase) -> bool:
    """As "within 10 m" is in "following a bus within 10 m"."""
    is_distance = phrase.head.quantity is not None and phrase.head.quantity.kind == "distance"
    return (
        is_distance
        and not phrase.negation
        and not above.measure
        and above.action.kind != "preposition"
    )


def _drop_repeated_subject(phrase: Phrase, owner: Party | None, subject: Party | None) -> None:
    """Read "ego with a bus behind the ego" as "ego with a bus behind"."""
    party = phrase.objects[0] if len(phrase.objects) == 1 else None
    if party and owner is not subject and not party.phrases and _is_same(party, subject):
        phrase.head.covers |= party.noun.covers
        phrase.objects = []


def _can_describe(phrase: Phrase, party: Party, above: Phrase, owner: Party | None) -> bool:
    name, quantity = phrase.action.name, phrase.head.quantity
    if (
        not party.classes
        or name == "metadata"
        or (quantity and quantity.kind in ("duration", "time"))
    ):
        return False
    if quantity and quantity.kind == "distance":
        return True
    if ellipsis.is_way_in(above, phrase):
        return False
    if phrase.head.is_reciprocal:
        return party.is_plural or len(above.objects) > 1
    if phrase.action.kind == "preposition" and not phrase.objects:
        # "With a bus ahead" says where the bus is, but "near the ego on the left" not the ego.
        return not party.is_ego or above.action.name == "with"
    is_companion = above.action.name in ("with", "towing") and is_of(party, COMPANIONS)
    if party.is_ego or is_companion:
        return False
    if above.action.name == "between" and not party.phrases:
        is_walker = owner is not None and is_of(owner, ON_FOOT)
        if not _is_participle(phrase) or (is_walker and name in WALKING):
            return False
    if taxonomy.expand(party.classes).isdisjoint(_ROAD_USERS):
        return False
    if name == "with":
        return all(is_of(each, COMPANIONS) for each in phrase.objects)
    if name in _WHEELED_ONLY and is_of(party, ON_FOOT):
        return False
    if quantity or name in ("fast", "slow", "crawling"):  # "Passing a bus at 50 km/h."
        has_own_verb = not quantity and phrase.head.end - phrase.head.start != 3
        return above.action.kind == "preposition" or bool(party.phrases) or has_own_verb
    target = phrase.objects[0] if phrase.objects else None
    if target and target.place == "crosswalk":
        return is_of(party, ON_FOOT) or not (owner and is_of(owner, ON_FOOT))
    if target and target.classes == ("stop_sign",):
        return is_of(party, WHEELED) and not (
            owner and is_of(owner, WHEELED) and above.action.events
        )
    return True


def _with_measures(phrases: list[Phrase]) -> list[Phrase]:
    """Give "at 3 m/s²" to the braking before it, and "within 5 m" to the relation before it."""
    kept: list[Phrase] = []
    for phrase in phrases:
        quantity, last = phrase.head.quantity, kept[-1] if kept else None
        if quantity and last and not last.measure and not phrase.negation:
            takes = {
                "rate": last.action.name in _TAKE_RATE,
                "time": last.action.name in _TAKE_TIME,
                "duration": last.action.name in _TAKE_TIME,
                "speed": last.action.name == "moving" and not last.negation,
                "distance": last.action.kind in ("verb", "preposition")
                and last.action.name not in ("at", "in"),
            }
            if takes.get(quantity.kind):
                last.measure = phrase.head
                continue
        kept.append(phrase)
    return kept

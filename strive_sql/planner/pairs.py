"""Turns a phrase that has an object into a rule for its subject."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from strive_sql.planner import encounters, links, places
from strive_sql.planner.attachment import COMPANIONS, ON_FOOT, WHEELED, is_of, options
from strive_sql.planner.coverage import Coverage
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.links import LINKS, Options
from strive_sql.planner.states import both, either, given, lacking, objects
from strive_sql.planner.syntax import Party, Phrase
from strive_sql.planner.tokens import Quantity
from strive_udf.calls import Rule, call

EGO = Party(Lexeme("NOUN"), ("ego",))
_NTH = ("lead", "nth_ahead", "nth_behind")

_FAR_M = 20
_QUEUE_M = 100
_LOOSE = ("with", "meanwhile")  # These only say that the other track is there.
_NOT_UNDER_WAY = ("stationary", "stopped", "crossing")
_ONCOMING = ("oncoming", "opposite_direction")
_NEED_OBJECT = (*_LOOSE, "at", "in", "along", "toward", "because_of", "surrounded", "accompanying")

# Gives a party's tracks, given the party that its phrases with no object are about.
Tracks = Callable[[Party, Party], Rule]


def group_reach_m(party: Party) -> float:
    return 5 if not is_of(party, WHEELED) else 15


def is_anchored(phrase: Phrase) -> bool:
    """Whether it leaves its object unsaid, as "ahead" and "approaching" do."""
    is_distance = phrase.head.quantity is not None and phrase.head.quantity.kind == "distance"
    has_pronoun = phrase.action.name == "toward" and phrase.head.is_dangling
    needs_object = phrase.action.name in _NEED_OBJECT
    needs_object &= not (has_pronoun or phrase.head.is_reciprocal)
    return is_distance or (phrase.action.takes_object and not phrase.objects and not needs_object)


def joins_one_pair(phrase: Phrase) -> bool:
    """Whether an anchored phrase is just one more condition on a pair."""
    name = phrase.action.name
    is_apart = name in ("near", "measure") and _is_beyond(phrase.quantity)
    is_simple = not (phrase.negation or is_apart) and all(map(joins_one_pair, phrase.alternatives))
    has_link = name in LINKS or name == "measure" or phrase.action.kind == "encounter"
    return is_anchored(phrase) and is_simple and has_link


def _is_only_queued(party: Party) -> bool:
    """Whether its place in a queue is all that relates it to other tracks."""
    relations = [each for each in party.phrases if each.action.takes_object]
    return len(relations) == 1 and relations[0].action.name in _NTH and not relations[0].objects


def _is_beyond(quantity: Quantity | None) -> bool:
    return quantity is not None and quantity.kind == "distance" and quantity.high is None


class Pairs:
    def __init__(self, coverage: Coverage, tracks: Tracks) -> None:
        self._coverage = coverage
        self._tracks = tracks

    def rule(self, phrase: Phrase, party: Party, subject: Rule, count: int = 1) -> Rule:
        """Return the rule that so many of the subject have the phrase, or None if none says it."""
        if phrase.action.name == "between":
            return self._between(phrase, party, subject)
        rules = []
        for each in phrase.objects:
            found = [
                self._coverage.attempt(self._to, phrase, party, subject, other, count)
                for other in options(each)
            ]
            if all(found):
                self._coverage.add(*each.conjunctions)
            rules.append(either([rule for rule in found if rule]))
        return both(*rules)

    def anchored(
        self,
        phrases: Sequence[Phrase],
        party: Party,
        subject: Rule,
        anchor: Party | None,
        count: int,
    ) -> Rule:
        """Return the rule that the subject has all these phrases with one track of the anchor.

        With no anchor, the subject's tracks have them with each other.
        """
        found = self._links_of(phrases, party, anchor or party)
        if not found:
            return None
        if anchor is None:
            return links.relate(subject, subject, found, other_count=max(count - 1, 1))
        return links.relate(subject, objects(*anchor.classes), found, count)

    def _to(self, phrase: Phrase, party: Party, subject: Rule, other: Party, count: int) -> Rule:
        self._coverage.add(phrase.head, phrase.measure, other.noun)
        name = phrase.action.name
        if other.place and other.is_absent:
            self._coverage.add(other.count)
            there = self._to(phrase, party, objects(*party.classes), replace(other, count=None), 1)
            return there and lacking(subject, there)
        if other.place:
            is_in_lane = name in ("same_lane", "along") and other.place.endswith("lane")
            name = "in" if is_in_lane else name
            if name in ("along", "into") and other.place == "road" and is_of(party, WHEELED):
                return places.rule("in", "drivable", subject, phrase.quantity)
            return places.rule(name, other.place, subject, phrase.quantity)
        if not other.classes or (party.is_ego and other.is_ego):
            return None
        is_governed = other.classes == ("stop_sign",) and not is_of(party, ON_FOOT)
        if is_governed and (rule := places.at_stop_sign(name, subject, phrase.quantity)):
            return rule
        if name in _NTH:
            return self._nth(phrase, subject, self._tracks(other, EGO))
        return self._counted(phrase, party, subject, other, count)

    def _counted(
        self, phrase: Phrase, party: Party, subject: Rule, other: Party, count: int
    ) -> Rule:
        """Apply the object's count, as in "no cars" and "at most two cars"."""
        quantity = other.quantity
        if quantity.kind != "count":
            return self._related(phrase, party, subject, other, count, 1)
        self._coverage.add(other.count)
        other = replace(other, count=None)
        if quantity.low:
            subject = self._related(phrase, party, subject, other, count, int(quantity.low))
        if quantity.high is None or subject is None:
            return subject
        too_many = self._related(
            phrase, party, objects(*party.classes), other, 1, int(quantity.high) + 1
        )
        return too_many and lacking(subject, too_many)

    def _related(
        self,
        phrase: Phrase,
        party: Party,
        subject: Rule,
        other: Party,
        count: int,
        other_count: int,
    ) -> Rule:
        name = phrase.action.name
        inner = [each for each in other.phrases if joins_one_pair(each)]
        inner = [each for each in inner if not (each.head.is_reciprocal and other.is_plural)]
        # In "following a car that is overtaking", the car may overtake anyone.
        inner = [
            each
            for each in inner
            if name in _LOOSE
            or not (each.action.any_pair or (each.action.kind == "verb" and each.head.is_passive))
        ]
        rest = replace(other, phrases=[each for each in other.phrases if each not in inner])
        if name in _LOOSE and not party.is_ego and _is_only_queued(other) and count == other_count:
            return self._with_queued(party, subject, other)
        is_own_queue = name in (*_LOOSE, "following", "heading_toward")
        others = self._tracks(rest, party if is_own_queue else EGO)
        if name == "far" or (name == "near" and _is_beyond(phrase.quantity)):
            beyond_m = (phrase.quantity.low if phrase.quantity else None) or _FAR_M
            near = call("near", subject=objects(*party.classes), others=others, within_m=beyond_m)
            return lacking(subject, near) if other_count == 1 else None
        if name in _LOOSE and len(inner) == 1 and inner[0].action.kind == "encounter":
            # "The ego with a bus cutting in" is the ego, cut in on by a bus.
            verb = replace(inner[0].head, is_passive=not inner[0].head.is_passive)
            self._coverage.add(verb)
            turned = replace(inner[0], head=verb)
            return self._related(turned, party, subject, rest, count, other_count)
        found = [
            tuple(link.flipped() for link in each) for each in self._links_of(inner, other, party)
        ]
        is_single = not found and count == other_count == 1 and not phrase.measure
        if is_single and (rule := self._by_event(phrase, party, subject, other, others)):
            return rule
        is_said = found or any(is_anchored(each) for each in rest.phrases)
        if name in _LOOSE and not found and is_said:
            found = [(links.Link("near", {"within_m": _QUEUE_M}, None),)]
        elif name == "meanwhile" and is_single:
            return call("while", signal=subject, meanwhile=others, by="other")
        elif name not in _LOOSE or not found or phrase.measure:
            own = self._links(phrase, party, other)
            if own is None:
                return None
            found.insert(0, own)
        return links.relate(subject, others, found, count, other_count)

    def _with_queued(self, party: Party, subject: Rule, other: Party) -> Rule:
        """In "a bus whose lead car brakes", the car leads this bus, and not just any."""
        place = next(each for each in other.phrases if each.action.name in _NTH)
        self._coverage.add(place.head, place.measure)
        rest = replace(other, phrases=[each for each in other.phrases if each is not place])
        queued = self._nth(place, self._tracks(rest, party), subject)
        return queued and call("swap", signal=queued)

    def _by_event(
        self, phrase: Phrase, party: Party, subject: Rule, other: Party, others: Rule
    ) -> Rule:
        """Use the library's event as it is, where it fits."""
        if phrase.action.kind != "encounter" or self._is_passing(phrase, party, other):
            return None
        if other.is_ego and not other.phrases:
            self._coverage.add_sides(phrase.head)
            return encounters.with_ego(phrase.head, party, subject, is_named=True)
        if phrase.action.name in LINKS and not party.is_either_party:
            return None
        self._coverage.add_sides(phrase.head)
        return encounters.between(phrase.head, party, subject, others)

    def _links_of(self, phrases: Sequence[Phrase], party: Party, other: Party) -> list[Options]:
        found = []
        for phrase in phrases:
            choice = (phrase, *phrase.alternatives)
            each = [self._links(option, party, other) or () for option in choice]
            if all(each):
                self._coverage.add(
                    *(x for o in choice for x in (o.head, o.measure, *o.conjunctions))
                )
                choices = sum(each, ())
                is_mutual = phrase.head.is_reciprocal
                found += links.reciprocal(phrase.action.name, choices) if is_mutual else [choices]
        return found

    def _links(self, phrase: Phrase, party: Party, other: Party) -> Options | None:
        name, verb = phrase.action.name, phrase.head
        is_companion = is_of(other, ["trailer"]) or (
            is_of(party, ON_FOOT) and is_of(other, [*COMPANIONS, "bicycle", "cyclist"])
        )
        if name == "measure":
            name = "near"
        elif name == "with" and is_companion:
            name = "accompanying"
        elif name == "in_path" and any(each.action.name == "reversing" for each in other.phrases):
            name = "directly_behind"
        elif name in ("beside", "along"):
            name = "beside" if is_of(party, WHEELED) and is_of(other, WHEELED) else "close"
        found = LINKS.get(name)
        if self._is_passing(phrase, party, other):
            side = next(iter(verb.sides)) if len(verb.sides) == 1 else None
            found = links.passing(side, self._is_overtaking(phrase, party, other))
            self._coverage.add_sides(verb, always=True)
        elif found is None and phrase.action.kind == "encounter":
            found = encounters.link(verb)
            self._coverage.add_sides(verb)
        if found and phrase.quantity:
            found = links.measured(found, phrase.quantity)
        return tuple(link.flipped() for link in found) if found and verb.is_passive else found

    def _is_passing(self, phrase: Phrase, party: Party, other: Party) -> bool:
        """Whether it is a passing that the library's overtaking does not describe by itself."""
        has_side = len(phrase.head.sides) == 1
        is_overtaking = self._is_overtaking(phrase, party, other)
        return phrase.action.name == "overtaking" and (has_side or not is_overtaking)

    def _is_overtaking(self, phrase: Phrase, party: Party, other: Party) -> bool:
        passed = party if phrase.head.is_passive else other
        is_under_way = not any(each.action.name in _NOT_UNDER_WAY for each in passed.phrases)
        is_met = any(each.action.name in _ONCOMING for each in (*party.phrases, *other.phrases))
        return is_of(party, WHEELED) and is_of(other, WHEELED) and is_under_way and not is_met

    def _nth(self, phrase: Phrase, subject: Rule, anchor: Rule) -> Rule:
        """Places in a queue count every vehicle, whatever else is asked of the subject."""
        side = "behind" if phrase.action.name == "nth_behind" else "ahead"
        reach = phrase.quantity
        if reach and (reach.kind != "distance" or reach.low):
            return None
        queue = given(
            "nth_in_lane",
            subject=anchor,
            others=objects("vehicle"),
            n=phrase.head.number,
            side=side,
            within_m=reach and reach.high,
        )
        return both(None if subject == objects("vehicle") else subject, call("swap", signal=queue))

    def _between(self, phrase: Phrase, party: Party, subject: Rule) -> Rule:
        flanks, reach = phrase.objects, phrase.quantity
        if len(flanks) not in (1, 2) or not all(each.classes for each in flanks):
            return None
        if reach and (reach.kind != "distance" or reach.low):
            return None
        self._coverage.add(phrase.head, phrase.measure)
        if flanks[0].quantity == Quantity("count", 2):
            self._coverage.add(flanks[0].count)
            flanks = [replace(flanks[0], count=None), *flanks[1:]]
        first, *second = (self._tracks(each, party) for each in flanks)
        return given(
            "between",
            subject=subject,
            others=first,
            second=next(iter(second), None),
            within_m=reach and reach.high,
        )

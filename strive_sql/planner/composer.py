"""Composes the rule of a query's clauses."""

from dataclasses import replace

from strive_sql.planner import encounters, links, states
from strive_sql.planner.attachment import options
from strive_sql.planner.coverage import Coverage, TooLargeError
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.pairs import EGO, Pairs, group_reach_m, is_anchored, joins_one_pair
from strive_sql.planner.states import WHOLE_TRACK_S, both, either, event, given, lacking, objects
from strive_sql.planner.syntax import Clause, Party, Phrase
from strive_udf.calls import Rule, call

# Within the limits of the rule language, whose module takes a second to import.
_MOST_DEPTH = 16
_MOST_OPERATORS = 150
_MOST_PARTIES = 32

_SCENE_M = 50
_SEQUEL_S = 5  # How soon the turn of "stops and turns" comes.
_ABSENCE_S = 5  # "Turns without braking" has no braking this long before or after.
_RELATED_STATES = ("in_traffic", "dense", "crossing", "lane_splitting")


class Composer:
    """Composes one query, and keeps account of the words that its rule covers."""

    def __init__(self, has_map: bool) -> None:
        self._stand_ins = ("always",) if has_map else ("always", "without_map")
        self.coverage = Coverage()
        self._pairs = Pairs(self.coverage, self._tracks)
        self._is_plain = False
        self._party_count = 0

    def rule(self, clauses: list[Clause]) -> Rule:
        """Return the rule for clauses of which the first has a subject."""
        first, *rest = clauses
        assert first.subject
        party = first.subject
        stated = [each for each in first.phrases if each.action.name != "metadata"]
        self._is_plain = not rest and len(stated) == 1 and not party.count
        rule = self._tracks(replace(party, phrases=first.phrases), EGO)
        for clause in rest:
            rule = self.coverage.attempt(self._joined, rule, party, clause) or rule
        _check_size(rule)
        return rule

    def _joined(self, rule: Rule, party: Party, clause: Clause) -> Rule:
        assert clause.joint
        actor = clause.subject or replace(party, count=None)
        limit = next((each for each in clause.phrases if each.head.kind == "time"), None)
        is_sequence = clause.joint.joint in ("then", "after")
        phrases = [each for each in clause.phrases if not (is_sequence and each is limit)]
        other = self._tracks(replace(actor, phrases=phrases), EGO) if actor.classes else None
        if other is None or (other["op"] == "objects" and not clause.subject):
            return None
        self.coverage.add(clause.joint)
        if not is_sequence:
            return either([rule, other])
        if rule["op"] == "objects":
            return None
        self.coverage.add(limit.head if limit else None)
        within_s = limit.quantity.high if limit and limit.quantity else None
        first, second = (rule, other) if clause.joint.joint == "then" else (other, rule)
        return given("then", first=first, second=second, within_s=within_s)

    def _tracks(self, party: Party, anchor: Party) -> Rule:
        self.coverage.add(*party.conjunctions)
        return either([self._narrowed(each, anchor) for each in options(party) if each.classes])

    def _narrowed(self, party: Party, anchor: Party) -> Rule:
        """Return the party's tracks, narrowed by each phrase that a rule can express."""
        self._party_count += 1
        if self._party_count > _MOST_PARTIES:
            raise TooLargeError
        self.coverage.add(party.noun)
        if party.is_ego:  # There is only one, so "two turns by the ego" counts something else.
            party = replace(party, count=None)
        bare = objects(*party.classes)
        count = party.number if party.quantity.kind == "count" else 1
        stages: dict[str, list[Phrase]] = {name: [] for name in _STAGES}
        for phrase in party.phrases:
            if not (phrase.head.is_dangling and anchor is EGO and not phrase.objects):
                stages[_stage(phrase, party)].append(phrase)

        core = bare
        for phrase in stages["own"]:
            core = self._phrase(phrase, party, core, anchor) or core
        # One phrase counts the tracks, and so must come after all that narrow them.
        counter = None
        if count > 1 and not stages["anchored"] and not stages["mutual"]:
            counter = next((each for each in stages["joined"] if _can_count(each)), None)
        parts: list[Rule] = []
        for phrase in stages["joined"]:
            if phrase is not counter:
                part = self._phrase(phrase, party, bare if parts else core, anchor)
                is_later = part and parts and phrase.is_sequel and phrase.action.events
                parts += (
                    [call("ever", signal=part, after_s=_SEQUEL_S) if is_later else part]
                    if part
                    else []
                )
        rule = both(*parts) or core
        for phrase in stages["negated"]:
            rule = self._without(phrase, party, rule, anchor) or rule

        subject = rule if count > 1 or rule is core else bare
        seen_count = 1 if stages["mutual"] else count
        found = self._pairs.anchored(stages["anchored"], party, subject, anchor, seen_count)
        if counter:
            found = self.coverage.attempt(self._pairs.rule, counter, party, subject, count)
        if found:
            rule = found if subject is rule else both(rule, found)
        if stages["mutual"]:
            found = self._pairs.anchored(stages["mutual"], party, rule, None, count)
            rule = found or rule
        rule = self._counted(rule, party, count if not found else 1)
        for phrase in stages["last"]:
            rule = self._finished(phrase, party, rule) or rule
        return rule

    def _counted(self, rule: Rule, party: Party, count: int) -> Rule:
        """Apply a count that no relation took."""
        quantity = party.quantity
        if quantity.kind == "ordinal" or not quantity.low:
            return rule
        if quantity.high is None:  # "Exactly two" is checked as two or more, and left over.
            self.coverage.add(party.count)
        if quantity.kind == "group":
            return links.company(rule, party.number, group_reach_m(party))
        return links.company(rule, count, _SCENE_M)

    def _without(self, phrase: Phrase, party: Party, rule: Rule, anchor: Party) -> Rule:
        bare = objects(*party.classes)
        excluded = self._phrase(replace(phrase, negation=None), party, bare, anchor)
        # Metadata that some logs lack only rules logs out, so its opposite says nothing.
        if excluded is None or (phrase.head.test or {}).get("op") == "unless":
            return None
        self.coverage.add(phrase.negation)
        if phrase.negation and phrase.negation.is_never:
            return lacking(rule, excluded, WHOLE_TRACK_S)
        is_brief = bool(phrase.action.events) and phrase.action.name != "stopped"
        window_s = WHOLE_TRACK_S if rule == bare else _ABSENCE_S
        return lacking(rule, excluded, window_s if is_brief else None)

    def _finished(self, phrase: Phrase, party: Party, rule: Rule) -> Rule:
        if phrase.quantity is None:
            is_present = rule["op"] == "objects" and phrase.action.name == "metadata"
            return self._phrase(phrase, party, event("present", rule) if is_present else rule, EGO)
        _, low_s, high_s = phrase.quantity
        if rule["op"] == "objects" or not (low_s or high_s):
            return None
        self.coverage.add(phrase.head)
        too_long = high_s and _lasting(rule, high_s)
        rule = _lasting(rule, low_s) if low_s else rule
        return lacking(rule, too_long) if too_long else rule

    def _phrase(self, phrase: Phrase, party: Party, subject: Rule, anchor: Party) -> Rule:
        """Return the subject narrowed by a phrase or its alternatives, or None if no rule can."""
        found = [
            self.coverage.attempt(self._option, each, party, subject, anchor)
            for each in (phrase, *phrase.alternatives)
        ]
        if all(found):
            self.coverage.add(*phrase.conjunctions)
        return either([rule for rule in found if rule])

    def _option(self, phrase: Phrase, party: Party, subject: Rule, anchor: Party) -> Rule:
        if phrase.negation:
            return self._without(replace(phrase, alternatives=[]), party, subject, anchor)
        if phrase.objects:
            return self._pairs.rule(phrase, party, subject)
        action = phrase.action
        if self._is_plain and action.stands_in in self._stand_ins and action.caption_states:
            action = action.caption_states
            phrase = replace(phrase, action=action, head=replace(phrase.head, action=action))
        self.coverage.add(phrase.head, phrase.measure)
        if not is_anchored(phrase):
            self.coverage.add_sides(phrase.head)
            return None if action.takes_object else states.rule(phrase, party, subject)
        if phrase.head.is_reciprocal:
            return self._pairs.anchored([replace(phrase, alternatives=[])], party, subject, None, 1)
        is_any_pair = action.any_pair and (
            not self._is_plain or _is_any_vehicle_passed(phrase, party)
        )
        is_library = action.kind == "encounter" and (action.by_side or not phrase.head.sides)
        if anchor.is_ego and is_library and not is_any_pair:
            self.coverage.add_sides(phrase.head)
            return encounters.with_ego(phrase.head, party, subject, is_named=False)
        if is_any_pair or (anchor.is_ego and party.is_ego):
            if action.kind == "preposition" or action.name == "measure":
                return None
            anchor = Party(Lexeme("NOUN"), (action.default_class,))
        if action.name == "measure":
            phrase = replace(phrase, action=replace(action, name="near"))
        other = replace(anchor, phrases=[], count=None, alternatives=[])
        return self._pairs.rule(replace(phrase, objects=[other]), party, subject)


_STAGES = ("own", "joined", "negated", "anchored", "mutual", "last")


def _stage(phrase: Phrase, party: Party) -> str:
    """Phrases of one track nest. Those that relate tracks, and events, stand side by side."""
    name, quantity = phrase.action.name, phrase.head.quantity
    if phrase.negation:
        return "negated"
    if name in ("metadata", "closest") or (quantity and quantity.kind == "duration"):
        return "last"
    if phrase.head.is_reciprocal and joins_one_pair(phrase):
        return "mutual"
    if (
        joins_one_pair(phrase)
        and phrase.action.kind != "encounter"
        and not (party.is_ego or phrase.action.any_pair)
    ):
        return "anchored"
    is_of_map = bool(phrase.objects) and all(
        each.place not in (None, "works") for each in phrase.objects
    )
    is_state = (
        phrase.action.kind == "state" and not is_anchored(phrase) and name not in _RELATED_STATES
    )
    return "own" if (is_of_map or is_state) and not phrase.alternatives else "joined"


def _can_count(phrase: Phrase) -> bool:
    """Whether the phrase's own relation can count its subjects, as in "two cars near a bus"."""
    if len(phrase.objects) != 1 or phrase.alternatives:
        return False
    other = phrase.objects[0]
    is_plain = other.classes not in ((), ("stop_sign",)) and not other.count
    is_apart = phrase.quantity is not None and phrase.quantity.high is None
    return is_plain and not is_apart and phrase.action.name in links.LINKS


def _is_any_vehicle_passed(phrase: Phrase, party: Party) -> bool:
    """Whether the object may be any vehicle even in a plain query: "a vehicle being overtaken"."""
    return phrase.head.is_passive and (party.classes == ("vehicle",) or not phrase.action.events)


def _lasting(rule: Rule, minimum_s: float) -> Rule:
    return call("lasting", signal=rule, scale_s=2 * minimum_s, minimum_s=minimum_s)


def _check_size(rule: Rule) -> None:
    level, operators = [rule], 0
    for _ in range(_MOST_DEPTH):
        operators += len(level)
        if operators > _MOST_OPERATORS:
            break
        values = (v if isinstance(v, list) else [v] for each in level for v in each.values())
        level = [part for parts in values for part in parts if isinstance(part, dict)]
    if level:
        raise TooLargeError

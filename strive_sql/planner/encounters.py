"""The rules for the library's events between two tracks, which it names from one side each."""

from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.links import Link, Options
from strive_sql.planner.plan import of_ego
from strive_sql.planner.states import either, event, objects
from strive_sql.planner.syntax import Party
from strive_udf import taxonomy
from strive_udf.calls import Rule

_REACH_M = 80


def names(verb: Lexeme) -> tuple[list[str], list[str]]:
    """Return the events as scored on the verb's subject, and as scored on its object."""
    assert verb.action and verb.action.by_ego
    sides = verb.action.by_side or {}
    of_agent = [name for side, name in sides.items() if side in verb.sides]
    both_ways = of_agent or list(verb.action.events), [verb.action.by_ego]
    return both_ways[::-1] if verb.is_passive else both_ways


def link(verb: Lexeme) -> Options:
    """Return the event as a condition on a pair, for use with other conditions."""
    assert verb.action
    of_agent = names(verb)[verb.is_passive]
    arguments = {"condition": either([event(name) for name in of_agent]), "within_m": _REACH_M}
    return (Link("relation", arguments, is_reversed=True),)


def with_ego(verb: Lexeme, party: Party, subject: Rule, is_named: bool) -> Rule:
    """Return the rule where the object is the ego, or is not named and so may be the ego."""
    assert verb.action
    own, mirrored = names(verb)
    others = objects(*(party.classes if not party.is_ego else [verb.action.default_class]))
    rules = [] if party.is_ego else [event(name, subject) for name in own]
    may_be_ego = "ego" in taxonomy.expand(party.classes) and not is_named
    if party.is_ego or (may_be_ego and not verb.action.is_mutual and not verb.sides):
        by_ego = [event(name, others) for name in mirrored]
        if party.is_either_party:  # With no subject, there is no reason to refer to the ego.
            rules += by_ego
        elif party.is_ego or subject["op"] == "objects":
            rules += [of_ego(each, subject if party.is_ego else None) for each in by_ego]
    return either(rules)


def between(verb: Lexeme, party: Party, subject: Rule, others: Rule) -> Rule:
    """Return the rule where the object is named, and is not the ego alone."""
    own, mirrored = names(verb)
    has_own_side = bool(verb.sides) and not verb.is_passive
    if (party.is_ego or party.is_either_party) and not has_own_side:
        by_ego = [event(name, others) for name in mirrored]
        return either([of_ego(each, subject) for each in by_ego] if party.is_ego else by_ego)
    return either([event(name, subject, others) for name in own])

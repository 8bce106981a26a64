"""Short ways to write the rules that shorthands stand for."""

from typing import Any

Rule = Any  # A rule's JSON, in which parts may already be nodes.


def call(op: str, **arguments: Any) -> Rule:
    return {"op": op, **arguments}


def gate(field: str, comparison: str, value: float | None) -> Rule:
    """Return the gate, or None for no threshold."""
    return None if value is None else call("gate", field=field, comparison=comparison, value=value)


def all_of(*signals: Rule) -> Rule:
    return call("all_of", signals=[signal for signal in signals if signal is not None])


def any_of(*signals: Rule) -> Rule:
    return call("any_of", signals=[signal for signal in signals if signal is not None])


def within(field: str, low: float | None, high: float | None) -> tuple[Rule, Rule]:
    return gate(field, ">=", low), gate(field, "<=", high)


def by_map_or_else(by_map: Rule, by_geometry: Rule) -> Rule:
    return call("first_known", signals=[by_map, by_geometry])


def lasting(signal: Rule, minimum_s: float) -> Rule:
    return call("lasting", signal=signal, scale_s=minimum_s, minimum_s=minimum_s)

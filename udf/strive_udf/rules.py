"""Check a rule's JSON against the registry, and give its tree."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from strive_udf import taxonomy
from strive_udf.calls import all_of, call
from strive_udf.fields import CONDITION_FIELDS, FIELDS, split_field
from strive_udf.language import OPERATORS
from strive_udf.node import RELATIONS, Node
from strive_udf.registry import Parameter

MAX_DEPTH = 16
MAX_NODES = 500
# With shorthands and events written out.
MAX_FULL_DEPTH = 80
MAX_FULL_NODES = 10_000
_TARGET_REACH_M = 80
_OF_TRACKS = (*RELATIONS, "closest", "while_ego", "event")


class RuleError(ValueError):
    """A rule cannot run. The message has the path to the faulty node."""


@dataclass(frozen=True)
class Vocabulary:
    """The names, beyond the built-in ones, that a rule may use."""

    fields: Collection[str] = ()
    attributes: Collection[str] = ()
    events: Mapping[str, Any] = field(default_factory=dict)  # Name to the rule's JSON.
    # Some events have a second rule, which says when they hold rather than how clips rank.
    mining_rules: Mapping[str, Any] = field(default_factory=dict)


def parse(rule: Any, vocabulary: Vocabulary, ranks: bool = True) -> Node:
    """Return the tree of a rule given as decoded JSON, with shorthands and events written out.

    An event takes its mining rule, unless the tree ranks clips and the event's score is the tree's.
    """
    return _Parser(vocabulary).node(rule, _Place("rule", ranks=ranks))


def event_trees(vocabulary: Vocabulary, ranks: bool = True) -> dict[str, Node]:
    """Return the tree of each event. A fault's path starts with the event's name."""
    return {
        name: _Parser(vocabulary).node(call("event", name=name), _Place(name, 0, ranks=ranks))
        for name in sorted(vocabulary.events)
    }


class _Place(NamedTuple):
    path: str
    depth: int = 1  # Among the operators that the user wrote, or 0 inside a shorthand or event.
    full_depth: int = 1
    in_condition: bool = False
    ranks: bool = False

    def at(self, step: str) -> "_Place":
        return self._replace(path=self.path + step) if self.depth else self

    def refuse(self, cause: str) -> NoReturn:
        raise RuleError(f"{self.path}: {cause}")

    def one_of(self, name: Any, valid: Iterable[str], noun: str) -> str:
        names = list(valid)
        if name not in names:
            self.refuse(f"unknown {noun} {name!r:.80}. Use one of: {', '.join(names)}.")
        return str(name)


class _Parser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._events: dict[tuple[str, bool], Node] = {}
        self._count = self._full_count = 0

    def node(self, rule: Any, place: _Place) -> Node:
        if isinstance(rule, Node):
            return rule
        self._check_size(place)
        if not isinstance(rule, dict) or "op" not in rule:
            place.refuse(f"expected an operator such as strive.gate(...), not {rule!r:.80}.")
        op = place.one_of(rule["op"], OPERATORS, "operator")
        parameters = {parameter.name: parameter for parameter in OPERATORS[op].parameters}
        for name in sorted(rule.keys() - {"op"}):
            place.one_of(name, parameters, f"parameter of {op}")
        # These operators look at whole tracks, even from inside a condition.
        leaves_pair = op in _OF_TRACKS or OPERATORS[op].is_shorthand
        within = place._replace(
            in_condition=place.in_condition and not leaves_pair,
            ranks=place.ranks and op in ("any_of", "all_of"),
        )
        arguments = {
            name: self._argument(parameter, rule.get(name), within.at(f".{name}"))
            for name, parameter in parameters.items()
        }
        self._check_together(op, arguments, place)
        inside = _Place(place.path, 0, place.full_depth + 1)
        if OPERATORS[op].is_shorthand:
            return self.node(OPERATORS[op].kernel(**arguments), inside)
        node = self._event(place, inside, **arguments) if op == "event" else Node(op, arguments)
        if node.depth > MAX_FULL_DEPTH:
            self._check_size(_Place(place.path, 0, node.depth))
        return node

    def _event(
        self, place: _Place, inside: _Place, name: str, subject: Node, target: Node | None
    ) -> Node:
        place.at(".name").one_of(name, sorted(self._vocabulary.events), "event")
        ranks = place.ranks and target is None
        if (name, ranks) not in self._events:
            rule = self._vocabulary.events[name]
            rule = rule if ranks else self._vocabulary.mining_rules.get(name, rule)
            self._events[name, ranks] = self.node(rule, inside._replace(ranks=ranks))
        definition = self._events[name, ranks]
        if target is None:
            return Node("event", {"subject": subject, "definition": definition})
        if not definition.is_relative:
            place.at(".target").refuse(f"{name} does not involve the ego. Leave the target out.")
        condition = call("during", signal=definition)
        seen = call(
            "relation",
            subject=target,
            others=subject,
            condition=condition,
            within_m=_TARGET_REACH_M,
        )
        return self.node(all_of(subject, call("swap", signal=seen)), inside)

    def _check_size(self, place: _Place) -> None:
        self._count += bool(place.depth)
        self._full_count += 1
        if place.depth > MAX_DEPTH or self._count > MAX_NODES:
            place.refuse(
                f"a rule may have {MAX_NODES} operators, nested {MAX_DEPTH} deep. "
                "Split it into smaller rules."
            )
        if place.full_depth > MAX_FULL_DEPTH or self._full_count > MAX_FULL_NODES:
            place.refuse(
                f"with its events and shorthands written out, a rule may have {MAX_FULL_NODES:,} "
                f"operators, nested {MAX_FULL_DEPTH} deep. "
                "Simplify it, and check that no event uses itself."
            )

    def _check_together(self, op: str, arguments: dict[str, Any], place: _Place) -> None:
        for name, low in arguments.items():
            high = arguments.get(name.replace("min_", "max_")) if name.startswith("min_") else None
            if None not in (low, high) and low > high:
                place.at(f".{name}").refuse(
                    f"{low:g} is above the most, {high:g}. Give a lower one."
                )
        if op == "attribute" and place.depth:
            place.one_of(arguments["name"], sorted(self._vocabulary.attributes), "attribute")
        elif op in ("level", "windowed") and abs(arguments["zero"] - arguments["one"]) < 1e-9:
            place.refuse("zero and one must differ. For a yes or no, use gate.")
        elif op == "rescaled" and arguments["one"] - arguments["zero"] < 1e-9:
            place.refuse("one must be above zero. For a threshold, use above.")
        elif op == "swap" and not arguments["signal"].has_relation:
            place.at(".signal").refuse(
                "it relates no tracks. Give a relation, such as strive.near(...)."
            )
        elif op == "rule" and arguments["weights"]:
            if len(arguments["weights"]) != len(arguments["scores"]):
                place.at(".weights").refuse("give one weight for each score.")
            if not any(arguments["weights"]):
                place.at(".weights").refuse("at least one weight must be above 0.")
        if (
            op == "rule"
            and place.in_condition
            and (arguments["binding"], arguments["aggregate"]) != ("track", "any")
        ):
            place.refuse(
                "a condition is on one pair. Put a clip binding or consensus outside the relation."
            )

    def _argument(self, parameter: Parameter, value: Any, place: _Place) -> Any:
        if value is None or value == []:
            if parameter.required:
                place.refuse(f"a value is needed. {parameter.meaning}")
            if parameter.default is None:
                return None
            value = parameter.default
        if parameter.kind not in ("signals", "numbers", "classes"):
            return self._item(parameter, value, place)
        if not isinstance(value, list | tuple) or len(value) > MAX_NODES:
            place.refuse(f"expected an array of up to {MAX_NODES} items, not {value!r:.80}.")
        return tuple(
            self._item(parameter, item, place.at(f"[{i}]")) for i, item in enumerate(value, 1)
        )

    def _item(self, parameter: Parameter, value: Any, place: _Place) -> Any:
        if parameter.kind in ("signal", "signals"):
            return self._child(parameter, value, place)
        if parameter.kind in ("number", "numbers", "count"):
            whole = parameter.kind == "count"
            fits = type(value) in (int, float) and parameter.low <= value <= parameter.high
            if not fits or (whole and value % 1):
                limits = f"{'whole ' * whole}number from {parameter.low:g} to {parameter.high:g}"
                place.refuse(f"expected a {limits}, not {value!r:.80}.")
            return int(value) if whole else float(value)
        if not isinstance(value, str):
            place.refuse(f"expected text, not {value!r:.80}.")
        if parameter.kind == "classes":
            place.one_of(value, taxonomy.NAMES, "class")
        elif parameter.kind == "choice":
            place.one_of(value, parameter.choices, parameter.name)
        elif parameter.kind == "field" and place.depth:  # An event may use another collection's.
            self._check_field(split_field(value)[0], place)
        return value

    def _child(self, parameter: Parameter, value: Any, place: _Place) -> Node:
        in_condition = place.in_condition or parameter.name == "condition"
        depths = place.depth + bool(place.depth), place.full_depth + 1
        return self.node(value, _Place(place.path, *depths, in_condition, place.ranks))

    def _check_field(self, name: str, place: _Place) -> None:
        own = sorted(set(self._vocabulary.fields) - FIELDS.keys())
        of_pairs = CONDITION_FIELDS if place.in_condition else {}
        if name in CONDITION_FIELDS and name not in (*own, *of_pairs):
            place.refuse(f"{name} describes a pair. Use it in the condition of strive.relation.")
        place.one_of(name, (*FIELDS, *of_pairs, *own), "field")

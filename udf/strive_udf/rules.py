"""Check a rule's JSON against the registry, and give its tree."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from strive_udf import taxonomy
from strive_udf.fields import FIELDS
from strive_udf.node import Node
from strive_udf.operators import OPERATORS, split_field
from strive_udf.registry import Parameter

MAX_DEPTH = 16
MAX_NODES = 500


class RuleError(ValueError):
    """A rule cannot run. The message has the path to the faulty node."""


@dataclass(frozen=True)
class Vocabulary:
    """The names, beyond the built-in ones, that a rule may use."""

    fields: Collection[str] = ()
    attributes: Collection[str] = ()
    events: Mapping[str, Any] = field(default_factory=dict)  # Name to the rule's JSON.


def parse(rule: Any, vocabulary: Vocabulary) -> Node:
    """Return the tree of a rule given as decoded JSON, with its events filled in."""
    return _Parser(vocabulary).node(rule, "rule", 1)


def _refuse(path: str, cause: str) -> NoReturn:
    raise RuleError(f"{path}: {cause}")


def _one_of(name: Any, valid: Iterable[str], noun: str, path: str) -> str:
    names = list(valid)
    if name not in names:
        _refuse(path, f"unknown {noun} {name!r:.80}. Use one of: {', '.join(names)}.")
    return str(name)


class _Parser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._node_count = 0

    def node(self, rule: Any, path: str, depth: int) -> Node:
        self._node_count += 1
        if depth > MAX_DEPTH or self._node_count > MAX_NODES:
            limits = f"{MAX_NODES} operators, nested {MAX_DEPTH} deep"
            _refuse(path, f"a rule may have {limits}. Split it into smaller rules.")
        if not isinstance(rule, dict) or "op" not in rule:
            _refuse(path, f"expected an operator such as strive.gate(...), not {rule!r:.80}.")
        op = _one_of(rule["op"], OPERATORS, "operator", path)
        parameters = {parameter.name: parameter for parameter in OPERATORS[op].parameters}
        for name in sorted(rule.keys() - {"op"}):
            _one_of(name, parameters, f"parameter of {op}", path)
        arguments = {
            name: self._argument(parameter, rule.get(name), f"{path}.{name}", depth)
            for name, parameter in parameters.items()
        }
        self._check_together(op, arguments, path)
        if op == "event":
            events = self._vocabulary.events
            name = _one_of(arguments["name"], sorted(events), "event", f"{path}.name")
            arguments["definition"] = self.node(events[name], f"{path}({name})", depth + 1)
        return Node(op, arguments)

    def _check_together(self, op: str, arguments: dict[str, Any], path: str) -> None:
        if op == "attribute":
            _one_of(arguments["name"], sorted(self._vocabulary.attributes), "attribute", path)
        elif op == "level" and abs(arguments["zero"] - arguments["one"]) < 1e-9:
            _refuse(path, "zero and one must differ. For a yes or no, use gate.")
        elif op == "rule" and arguments["weights"]:
            if len(arguments["weights"]) != len(arguments["scores"]):
                _refuse(f"{path}.weights", "give one weight for each score.")
            if not any(arguments["weights"]):
                _refuse(f"{path}.weights", "at least one weight must be above 0.")

    def _argument(self, parameter: Parameter, value: Any, path: str, depth: int) -> Any:
        if value is None or value == []:
            if parameter.required:
                _refuse(path, f"a value is needed. {parameter.meaning}")
            if parameter.default is None:
                return None
            value = parameter.default
        if parameter.kind not in ("signals", "numbers", "classes"):
            return self._item(parameter, value, path, depth)
        if not isinstance(value, list | tuple) or len(value) > MAX_NODES:
            _refuse(path, f"expected an array of up to {MAX_NODES} items, not {value!r:.80}.")
        return tuple(
            self._item(parameter, item, f"{path}[{position}]", depth)
            for position, item in enumerate(value, 1)
        )

    def _item(self, parameter: Parameter, value: Any, path: str, depth: int) -> Any:
        if parameter.kind in ("signal", "signals"):
            return self.node(value, path, depth + 1)
        if parameter.kind in ("number", "numbers"):
            if type(value) not in (int, float) or not parameter.low <= value <= parameter.high:
                limits = f"{parameter.low:g} to {parameter.high:g}"
                _refuse(path, f"expected a number from {limits}, not {value!r:.80}.")
            return float(value)
        if not isinstance(value, str):
            _refuse(path, f"expected text, not {value!r:.80}.")
        if parameter.kind == "classes":
            _one_of(value, (*taxonomy.CLASSES, *taxonomy.GROUPS), "class", path)
        elif parameter.kind == "choice":
            _one_of(value, parameter.choices, parameter.name, path)
        elif parameter.kind == "field":
            own = sorted(set(self._vocabulary.fields) - FIELDS.keys())
            _one_of(split_field(value)[0], (*FIELDS, *own), "field", path)
        return value

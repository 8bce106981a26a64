"""The rule language as an LLM meets it: a guide and a JSON schema, both from the registry."""

from functools import cache
from typing import Any

from strive_sql.llm.question import Json, array_of, one_of, record
from strive_udf import fields, rules, taxonomy
from strive_udf.language import OPERATORS
from strive_udf.registry import LARGEST_NUMBER, Operator, Parameter
from strive_udf.rules import Vocabulary

SIGNAL = {"$ref": "#/$defs/signal"}

_BASICS = """\
A rule is a tree of operators in JSON: {"op": NAME, PARAMETER: VALUE, ...}. Each gives a signal: a \
score from 0 to 1 for every track at every time. It holds where the score is above 0. Parameters \
marked * take an operator, and ** an array of them. Those with = are optional. Units are SI; x is \
forward and y is left. The ego is the recording vehicle. "vehicle" includes it, and "car" does not.
The outermost subject is the thing that the query is about. For "a car behind a bus", the car has \
a bus ahead: {"op":"in_direction","subject":{"op":"objects","classes":["car"]},\
"others":{"op":"objects","classes":["bus"]},"side":"ahead"}. Subjects nest: a subject may be any \
rule, such as a turning car."""
_FIELD_GROUPS = {
    "Fields of a track": fields.OWN_FIELDS,
    "Fields relative to the ego, or in a relation's condition to its subject": (
        fields.FROM_EGO_FIELDS
    ),
    "Fields that need a map": fields.LANE_FIELDS,
    "Fields only for a relation's condition": fields.CONDITION_FIELDS,
}
_MARKS = {"signal": "*", "signals": "**"}


@cache
def guide() -> str:
    lines = [_BASICS, "Operators:", *map(_described, OPERATORS.values())]
    for title, group in _FIELD_GROUPS.items():
        lines += [f"{title}:", *(f"{name}: {meaning}" for name, meaning in group.items())]
    return "\n".join([*lines, f"Classes: {', '.join(taxonomy.NAMES)}."])


def definitions(vocabulary: Vocabulary) -> Json:
    """Return the `$defs` that SIGNAL refers to, with this collection's names."""
    names = dict.fromkeys([*fields.FIELDS, *fields.CONDITION_FIELDS, *vocabulary.fields])
    known = {("event", "name"): vocabulary.events, ("attribute", "name"): vocabulary.attributes}
    operators = [
        record(
            {"op": one_of([op.name])}
            | {
                p.name: one_of(sorted(known[op.name, p.name]))
                if (op.name, p.name) in known
                else _schema(p)
                for p in op.parameters
            },
            required=["op", *(p.name for p in op.parameters if p.required)],
        )
        for op in OPERATORS.values()
        if known.get((op.name, "name"), True)
    ]
    return {
        "signal": {"anyOf": operators},
        "field": one_of([*names, *(f"abs({name})" for name in names)]),
    }


def checked(rule: Any, vocabulary: Vocabulary) -> Json:
    """Return a rule that can both rank and mine, as the SQL builders would write it."""
    rules.parse(rule, vocabulary)
    rules.parse(rule, vocabulary, ranks=False)
    valid: Json = _without_nulls(rule)
    return valid


def parts(rule: Json) -> list[Json]:
    """Return a valid rule and all the operators in it."""
    values = (value if isinstance(value, list) else [value] for value in rule.values())
    children = [item for value in values for item in value if isinstance(item, dict)]
    return [rule, *(part for child in children for part in parts(child))]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(part) for key, part in value.items() if part not in (None, [])}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _schema(parameter: Parameter) -> Json:
    number: Json = {"type": "integer" if parameter.kind == "count" else "number"}
    for bound, value in ("minimum", parameter.low), ("maximum", parameter.high):
        if abs(value) < LARGEST_NUMBER:
            number[bound] = value
    by_kind: dict[str, Json] = {
        "signal": SIGNAL,
        "signals": array_of(SIGNAL),
        "number": number,
        "count": number,
        "numbers": array_of(number),
        "field": {"$ref": "#/$defs/field"},
        "classes": array_of(one_of(taxonomy.NAMES), len(taxonomy.CLASSES)),
        "choice": one_of(parameter.choices),
        "text": {"type": "string"},
    }
    return by_kind[parameter.kind]


def _described(operator: Operator) -> str:
    """Only the core operators' parameters are explained, so that all fits 8,192 tokens."""
    parameters = ", ".join(map(_signature, operator.parameters))
    notes = [
        f"{p.name}: {p.meaning}"
        for p in operator.parameters
        if not operator.is_shorthand and p.name not in ("subject", "others", "signal", "signals")
        if p.kind not in ("field", "classes")
    ]
    return " ".join([f"{operator.name}({parameters}): {operator.meaning}", *notes])


def _signature(parameter: Parameter) -> str:
    name = parameter.name + _MARKS.get(parameter.kind, "")
    if parameter.choices:
        return f"{name}{': ' if parameter.required else '='}{'|'.join(parameter.choices)}"
    shown = f"{parameter.default:g}" if isinstance(parameter.default, int | float) else ""
    return name if parameter.required else f"{name}={shown}"

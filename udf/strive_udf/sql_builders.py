"""Write the SQL side of the registry: a builder for each operator, and rules as calls."""

from typing import Any

from strive_udf.language import OPERATORS
from strive_udf.registry import Operator, Parameter

_SQL_TYPES = {
    "signal": "jsonb",
    "signals": "jsonb[]",
    "number": "float8",
    "count": "integer",
    "numbers": "float8[]",
    "classes": "text[]",
}
_LINE_WIDTH = 88


def builders_sql() -> str:
    """Return the statements that define strive.rule, strive.gate and the other builders."""
    # By name, because the extension's version hashes this, and the registry is in import order.
    return "\n".join(_builder_sql(OPERATORS[name]) for name in sorted(OPERATORS))


def rule_sql(rule: dict[str, Any], indent: str = "") -> str:
    """Return the builder calls that give this valid rule's JSON."""
    operator = OPERATORS[rule["op"]]
    inner = indent + "    "
    if operator.variadic:
        arguments = [_value_sql(item, inner) for item in rule[operator.parameters[0].name]]
    else:
        arguments = [
            ("" if parameter.required and _leads(operator, parameter) else f"{parameter.name} => ")
            + _value_sql(rule[parameter.name], inner)
            for parameter in operator.parameters
            if rule.get(parameter.name) not in (None, [])
        ]
    return _enclose(f"strive.{operator.name}(", arguments, ")", indent)


def signature(operator: Operator) -> str:
    """Return the call as the reference shows it, with defaults."""
    if operator.variadic:
        return f"strive.{operator.name}({operator.parameters[0].name}...)"
    arguments = (
        parameter.name if parameter.required else f"{parameter.name} => {_default_sql(parameter)}"
        for parameter in operator.parameters
    )
    return f"strive.{operator.name}({', '.join(arguments)})"


def _leads(operator: Operator, parameter: Parameter) -> bool:
    """Whether the argument reads well without its name."""
    return (
        parameter is operator.parameters[0]
        or parameter.kind == "signal"
        or operator.name in ("gate", "attribute", "metadata")
    )


def _value_sql(value: Any, indent: str = "") -> str:
    if isinstance(value, dict):
        return rule_sql(value, indent)
    if isinstance(value, list):
        items = [_value_sql(item, indent + "    ") for item in value]
        return _enclose("ARRAY[", items, "]", indent)
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return repr(value)


def _enclose(opening: str, items: list[str], closing: str, indent: str) -> str:
    line = opening + ", ".join(items) + closing
    if "\n" not in line and len(indent + line) <= _LINE_WIDTH:
        return line
    return opening + ",".join(f"\n{indent}    {item}" for item in items) + closing


def _default_sql(parameter: Parameter) -> str:
    return (
        _value_sql(parameter.default)
        if isinstance(parameter.default, str | int | float)
        else "NULL"
    )


def _builder_sql(operator: Operator) -> str:
    types = [_SQL_TYPES.get(parameter.kind, "text") for parameter in operator.parameters]
    arguments = ", ".join(
        f'{"VARIADIC " * operator.variadic}"{parameter.name}" {sql_type}'
        + ("" if parameter.required else f" DEFAULT {_default_sql(parameter)}")
        for parameter, sql_type in zip(operator.parameters, types, strict=True)
    )
    pairs = "".join(f", '{p.name}', \"{p.name}\"" for p in operator.parameters)
    return f"""
CREATE OR REPLACE FUNCTION strive.{operator.name}({arguments}) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $sql$ SELECT jsonb_strip_nulls(jsonb_build_object('op', '{operator.name}'{pairs})) $sql$;

COMMENT ON FUNCTION strive.{operator.name}({", ".join(types)}) IS
    {_value_sql(operator.meaning)};
"""

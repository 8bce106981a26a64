"""Rules as SQL functions receive them, with faults raised as SQL errors."""

import json
from typing import Any

from strive_udf import rules
from strive_udf.node import Node
from strive_udf.sql_errors import sql_error

_MAX_RULE_CHARACTERS = 100_000


def decoded(rule_json: str | None) -> Any:
    if rule_json is not None and len(rule_json) > _MAX_RULE_CHARACTERS:
        raise sql_error(
            f"rule: over {_MAX_RULE_CHARACTERS:,} characters. Split it into smaller rules."
        )
    try:
        return json.loads(rule_json or "null")
    except RecursionError:
        raise sql_error(
            f"rule: nested over {rules.MAX_DEPTH} deep. Split it into smaller rules."
        ) from None


def checked(rule: Any, vocabulary: rules.Vocabulary, ranks: bool = True) -> Node:
    try:
        return rules.parse(rule, vocabulary, ranks)
    except rules.RuleError as error:
        raise sql_error(str(error)) from None

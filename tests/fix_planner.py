"""A planner with the real encoder, and a short way to write its rules."""

import pytest

from strive_sql.planner import Planner
from strive_sql.worker.encoder import TextEncoder
from strive_sql.worker.model_files import text_model

_NAMED = ("target", "at_least", "nth", "n", "by")


@pytest.fixture(scope="session")
def encode():
    return TextEncoder(text_model()).encode


@pytest.fixture(scope="session")
def planner(encode):
    return Planner(encode)


def short(rule):
    """Write a rule as nested calls, with <bus> for objects('bus'). Numbers keep their names."""
    if isinstance(rule, list):
        return ", ".join(map(short, rule))
    if not isinstance(rule, dict):
        return str(rule)
    if rule["op"] == "objects":
        return f"<{'|'.join(rule['classes'])}>"
    if rule["op"] == "gate":
        return f"{rule['field']} {rule['comparison']} {rule['value']:.3g}"
    arguments = (
        f"{name}={short(value)}" if name in _NAMED or type(value) in (int, float) else short(value)
        for name, value in rule.items()
        if name != "op"
    )
    return f"{rule['op']}({', '.join(arguments)})"

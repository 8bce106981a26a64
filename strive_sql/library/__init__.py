"""The event library: the YAML files in this folder.

An event has a description, a rule, and the sentence that generated summaries use for it.
Where RefAV has a function of the same name, a mining rule gives that function's meaning.
In a rule, `op: {arguments}` is an operator, `op: [items]` one that takes a list,
and a line such as `speed_mps > 2` is a gate.
"""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import yaml

from strive_udf.language import OPERATORS


@dataclass(frozen=True)
class Event:
    description: str
    rule: dict[str, Any]
    sentence: str | None = None  # With {} for the track.
    mining_rule: dict[str, Any] | None = None


@cache
def events() -> dict[str, Event]:
    files = (file for file in resources.files(__name__).iterdir() if file.name.endswith(".yaml"))
    return {
        name: Event(**entry | {key: _expand(entry[key]) for key in entry if "rule" in key})
        for file in sorted(files, key=lambda file: file.name)
        for name, entry in yaml.safe_load(file.read_bytes()).items()
    }


def _expand(short: Any) -> dict[str, Any]:
    if isinstance(short, str):
        field, comparison, value = short.split()
        return {"op": "gate", "field": field, "comparison": comparison, "value": float(value)}
    ((op, arguments),) = short.items()
    parameters = OPERATORS[op].parameters
    if len(parameters) == 1:
        arguments = {parameters[0].name: arguments}
    rule = {"op": op, **arguments}
    for parameter in parameters:
        if parameter.name in arguments and parameter.kind == "signal":
            rule[parameter.name] = _expand(arguments[parameter.name])
        elif parameter.name in arguments and parameter.kind == "signals":
            rule[parameter.name] = [_expand(item) for item in arguments[parameter.name]]
    return rule

"""Read a YAML file of events: the library's own, or a user's.

In a rule, `op: {arguments}` is an operator, `op: [items]` one that takes a list, and a line such
as `speed_mps > 2` is a gate. Anything else is passed on, for the validator to accept or explain.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from strive_loaders.errors import StriveError
from strive_udf.language import OPERATORS

_MOST_BYTES = 1_000_000
_MOST_VALUES = 200_000  # With aliases written out.
_DEEPEST = 100
_GATE = re.compile(r"([^<>=!]+)([<>=!]+)\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+))")
_KEYS = {"description", "rule", "sentence", "mining_rule"}


@dataclass(frozen=True)
class Event:
    description: str
    rule: dict[str, Any]
    sentence: str | None = None  # For generated summaries, with {} for the track.
    mining_rule: dict[str, Any] | None = None  # RefAV's meaning, where it has such a function.


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuse a repeated key, of which PyYAML would keep only the last."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value} repeats", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read(path: Path, is_builtin: bool = False) -> dict[str, Event]:
    """Return the file's events by name, in its order."""
    entries = _load(path)
    if not isinstance(entries, dict) or not entries:
        raise StriveError(f"{path}: it names no events. Start each with its name and a colon.")
    needed = {"description", "rule"}
    for name, entry in entries.items():
        keys = entry.keys() if isinstance(entry, dict) else set()
        if not needed <= keys <= (_KEYS if is_builtin else needed):
            raise StriveError(
                f"{path}: {name!r:.80} needs a description and a rule, and takes nothing else. "
                "Indent those two under its name."
            )
    return {
        str(name): Event(
            str(entry["description"] or ""),
            _expand(entry["rule"]),
            entry.get("sentence"),
            _expand(entry.get("mining_rule")),
        )
        for name, entry in entries.items()
    }


def _load(path: Path) -> Any:
    too_large = StriveError(f"{path}: it is too large, or nested too deeply. Split it up.")
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise too_large
        with path.open("rb") as file:
            entries = yaml.load(file, _Loader)
    except OSError as error:
        raise StriveError(f"{path}: {error.strerror}. Check the path.") from error
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise StriveError(f"{path}: {cause}. Save it as valid YAML, in UTF-8.") from error
    except RecursionError:
        raise too_large from None
    level, count = [entries], 0
    for _ in range(_DEEPEST):
        parents = [
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        ]
        if not parents:
            return entries
        if (count := count + sum(map(len, parents))) > _MOST_VALUES:
            break
        level = [child for children in parents for child in children]
    raise too_large


def _expand(short: Any) -> Any:
    if isinstance(short, list):
        return [_expand(item) for item in short]
    if isinstance(short, str) and (gate := _GATE.fullmatch(short)):
        field, comparison, value = gate.groups()
        return {
            "op": "gate",
            "field": field.strip(),
            "comparison": comparison,
            "value": float(value),
        }
    if not isinstance(short, dict) or len(short) != 1 or "op" in short:
        return short
    ((op, arguments),) = short.items()
    if op not in OPERATORS:
        return {"op": op}
    parameters = OPERATORS[op].parameters
    if arguments is not None and (len(parameters) == 1 or not isinstance(arguments, dict)):
        arguments = {parameters[0].name: arguments}
    signals = {parameter.name for parameter in parameters if parameter.kind.startswith("signal")}
    return {"op": op} | {
        str(name): _expand(value) if name in signals else value
        for name, value in (arguments or {}).items()
    }

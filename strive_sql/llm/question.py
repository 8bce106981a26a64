"""What one job sends to the LLM, and how it reads the answer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Answer = TypeVar("Answer")
Json = dict[str, Any]


class InvalidAnswerError(ValueError):
    """The message goes back to the model, for repair."""


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """Users' text goes only in the facts, as JSON, apart from the instructions."""

    instructions: str
    facts: Json
    schema: Json
    read: Callable[[Json], Answer]  # Checks it all: an endpoint need not obey the schema.


def record(properties: Json, required: Collection[str] | None = None) -> Json:
    """Return the schema of an object. By default, all its properties are required."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
        "additionalProperties": False,
    }


def array_of(items: Json, most: int | None = None) -> Json:
    return {"type": "array", "items": items} | ({"maxItems": most} if most else {})


def one_of(names: Collection[str]) -> Json:
    return {"type": "string", "enum": list(names)}


def or_null(schema: Json) -> Json:
    return {"anyOf": [schema, {"type": "null"}]}


SHARE = {"type": "number", "minimum": 0, "maximum": 1}


def share(answer: Any, key: str) -> float:
    value = answer.get(key) if isinstance(answer, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidAnswerError(f"{key} must be a number from 0 to 1.")
    return float(value)


def texts(answer: Json, key: str, valid: Collection[str] | None = None) -> list[str]:
    values = answer.get(key)
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidAnswerError(f"{key} must be an array of strings.")
    for value in values:
        if valid is not None and value not in valid:
            raise InvalidAnswerError(f"{key} has {value!r:.80}. Use only: {', '.join(valid)}.")
    return values

"""Rows as one JSON array."""

import json
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any


def as_objects(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    """Key each row by its column names. A repeated name gets a number, so no value is lost."""
    keys: list[str] = []
    for name in names:
        key, number = name, 1
        while key in keys or (number > 1 and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return [dict(zip(keys, map(_plain, row), strict=True)) for row in rows]


def print_json(objects: list[dict[str, Any]]) -> None:
    print(json.dumps(objects, default=str))


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return str(Decimal(value))  # JSON has no NaN, so write it as PostgreSQL does.
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value

"""A validated rule tree."""

import hashlib
from collections.abc import Iterator
from typing import Any

from strive_udf.fields import MAP_FIELDS, RELATIVE_FIELDS, split_field

RELATIONS = ("relation", "swap", "between")


class Node:
    """An operator and its arguments. Equal trees are one key, so they are evaluated once."""

    __slots__ = ("_key", "arguments", "depth", "has_relation", "is_relative", "needs_map", "op")

    def __init__(self, op: str, arguments: dict[str, Any]) -> None:
        self.op = op
        self.arguments = arguments
        self._key = f"{op}:{hashlib.blake2b(repr(arguments).encode(), digest_size=16).hexdigest()}"
        children = list(self.children())
        field = split_field(arguments.get("field", ""))[0]
        self.depth: int = 1 + max((child.depth for child in children), default=0)
        self.has_relation: bool = op in RELATIONS or any(child.has_relation for child in children)
        # Whether it depends on who the ego is: in a relation's condition, the subject stands in.
        self.is_relative: bool = op not in (*RELATIONS, "closest") and (
            field in RELATIVE_FIELDS or op == "while_ego" or any(c.is_relative for c in children)
        )
        needing = [child.needs_map for child in children]
        self.needs_map: bool = field in MAP_FIELDS or (all if op == "first_known" else any)(needing)

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def __repr__(self) -> str:
        return self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._key == other._key

    def children(self) -> Iterator["Node"]:
        for value in self.arguments.values():
            items = value if isinstance(value, tuple) else (value,)
            yield from (item for item in items if isinstance(item, Node))

    def walk(self) -> list["Node"]:
        """Return each distinct node once, parents before their children."""
        seen, waiting = {self: None}, [self]
        while waiting:
            for child in waiting.pop().children():
                if child not in seen:
                    seen[child] = None
                    waiting.append(child)
        return sorted(seen, key=lambda node: -node.depth)

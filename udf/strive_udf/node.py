"""A validated rule tree."""

from collections.abc import Iterator
from typing import Any


class Node:
    """An operator and its arguments. Equal trees are one key, so they are evaluated once."""

    __slots__ = ("_key", "arguments", "op")

    def __init__(self, op: str, arguments: dict[str, Any]) -> None:
        self.op = op
        self.arguments = arguments
        self._key = f"{op}{arguments!r}"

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

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children():
            yield from child.walk()

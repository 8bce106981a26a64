"""What the collections in scope hold, as far as it bears on one query."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Value(NamedTuple):
    """A text that some log's metadata, or some track's attribute, has under this key."""

    key: str
    value: str
    is_complete: bool  # Whether every log in scope has the key.


@dataclass(frozen=True)
class Context:
    """The values are only those that share the first three letters of a word with the query."""

    events: tuple[tuple[str, str], ...] = ()  # The users' own, as name and description.
    metadata: tuple[Value, ...] = ()
    attributes: tuple[Value, ...] = ()
    caption_share: float = 0.0  # Of the clips.
    has_map: bool = True  # Whether any log in scope has one.

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Context":
        return cls(
            tuple(map(tuple, sent["events"])),
            tuple(map(Value._make, sent["metadata"])),
            tuple(map(Value._make, sent["attributes"])),
            sent["caption_share"],
            sent.get("has_map", True),
        )

"""Turn what captions and users say of clips into each event's labels."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from strive_udf.fitting import Labels

Classes = frozenset[str]

_EGO = frozenset(["ego"])
_LEAST_SHARE = 0.1  # Of an event's mentions, for captions to count as telling of those actors.


class Statement(NamedTuple):
    clip_id: int
    event: str
    classes: Classes
    is_positive: bool | None  # None leaves it open.
    weight: float  # Under 1 where it holds for only one of several clips.


@dataclass(frozen=True)
class Evidence:
    """All that is said of a collection's clips."""

    described: Mapping[int, float]  # For each clip with captions, the share of it that they cover.
    weak: list[Statement]
    own: list[Statement]  # Oldest first.


@dataclass(frozen=True)
class Timeline:
    """One log's clips."""

    clip_ids: tuple[int, ...]
    starts_s: tuple[float, ...]
    ends_s: tuple[float, ...]

    def cover(self, start_s: float | None, end_s: float | None) -> dict[int, float]:
        """Return the clips that a span mostly covers or has its middle in, and how much of each."""
        start_s, end_s = start_s or 0.0, self.ends_s[-1] if end_s is None else end_s
        middle = max(
            bisect_right(self.starts_s, (start_s + min(end_s, self.ends_s[-1])) / 2) - 1, 0
        )
        shares = {}
        for at in range(bisect_left(self.ends_s, start_s), bisect_right(self.starts_s, end_s)):
            length_s = self.ends_s[at] - self.starts_s[at]
            shared_s = min(end_s, self.ends_s[at]) - max(start_s, self.starts_s[at])
            if at == middle or 2 * shared_s >= length_s:
                shares[self.clip_ids[at]] = shared_s / length_s if length_s else 1.0
        return shares


def parts_of(events: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the events that only list others, as cut_in does its two sides."""
    return {
        name: [part["name"] for part in rule["signals"]]
        for name, rule in events.items()
        if rule["op"] == "any_of" and all(part.keys() == {"op", "name"} for part in rule["signals"])
    }


def labels_of(event: str, evidence: Evidence, parts: Mapping[str, list[str]]) -> Labels:
    """Return the labels. A caption's silence is a negative, and a user's word beats a caption's."""
    weak, own = _about(event, evidence.weak, parts), _about(event, evidence.own, parts)
    rows: list[Statement] = []
    actors = _actors([s for said in weak.values() for s in said if s.is_positive])
    for clip_id in sorted({*(evidence.described if actors else weak), *own}):
        said = weak.get(clip_id, [])
        silence = [
            Statement(clip_id, event, group, False, evidence.described[clip_id])
            for group in actors
            if clip_id in evidence.described
            and all(s.is_positive is False or group.isdisjoint(s.classes) for s in said)
        ]
        # Captions that disagree are taken to speak of different moments, so a denial yields.
        stated = sorted(said, key=lambda s: (not s.is_positive, s.is_positive is False, -s.weight))
        rows += _settled([*reversed(own.get(clip_id, [])), *stated, *silence])
    return Labels(
        np.array([row.clip_id for row in rows], np.int64),
        np.array([row.is_positive for row in rows], np.bool_),
        [row.classes for row in rows],
        np.array([row.weight for row in rows], np.float64),
    )


def _about(
    event: str, statements: list[Statement], parts: Mapping[str, list[str]]
) -> dict[int, list[Statement]]:
    """Return each clip's statements on the event, with what follows from its parts and wholes."""
    wholes = [name for name, listed in parts.items() if event in listed]
    sided = {
        (s.clip_id, whole, s.classes)
        for whole in wholes
        for s in statements
        if s.event in parts[whole] and s.is_positive
    }
    found: dict[int, list[Statement]] = defaultdict(list)
    for s in statements:
        if s.event == event or (s.event in parts.get(event, ()) and s.is_positive is not False):
            found[s.clip_id].append(s)
        elif s.event in wholes and (s.clip_id, s.event, s.classes) not in sided:
            found[s.clip_id].append(s if s.is_positive is False else s._replace(is_positive=None))
    return found


def _actors(positives: list[Statement]) -> list[Classes]:
    """Return whom captions tell of. One on the ego's turns says nothing of other cars' turns."""
    groups = []
    for is_ego in True, False:
        named = [s.classes & _EGO if is_ego else s.classes - _EGO for s in positives]
        if sum(map(bool, named)) > _LEAST_SHARE * len(named):
            groups.append(frozenset[str]().union(*named))
    return groups


def _settled(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Yield one clip's labels. An earlier statement has the last word on its classes."""
    taken: Classes = frozenset()
    for s in statements:
        rest = s.classes - taken
        if (s.is_positive and rest == s.classes) or (s.is_positive is False and rest):
            yield s._replace(classes=rest)
        if not s.is_positive or rest == s.classes:
            taken |= s.classes

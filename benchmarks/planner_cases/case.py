"""A case: scenes that fit a query, near misses, and a reference rule that tells them apart."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from planner_cases.actors import T_S, WEST, Actor, ego
from planner_cases.town import MAP, ONCOMING
from strive_loaders.log import EGO, Log

Party = Actor | tuple[Actor, ...]

_DISTANT_EGO = ego(-2000, ONCOMING, 8, WEST).aside


@dataclass(frozen=True)
class Scene:
    """The first party is judged. If the scene fits, one of each other party must be related."""

    parties: tuple[tuple[Actor, ...], ...]
    flaw: str | None = None  # What makes it a near miss.

    @cached_property
    def named_parties(self) -> list[dict[str, Actor]]:
        numbers = iter(range(1, 100))
        return [
            {EGO if a.category == EGO else f"{a.category}_{next(numbers)}": a for a in party}
            for party in self.parties
        ]

    @cached_property
    def tracks(self) -> dict[str, Actor]:
        tracks = {name: actor for party in self.named_parties for name, actor in party.items()}
        return {EGO: _DISTANT_EGO} | tracks

    @cached_property
    def log_id(self) -> str:
        """Cases that use the same scene share a log."""
        return hashlib.sha256(repr(self.tracks).encode()).hexdigest()[:12]

    def log(self) -> Log:
        poses = [actor.poses() for actor in self.tracks.values()]
        return Log(
            self.log_id,
            "a synthetic scene",
            tuple(self.tracks),
            tuple(actor.category for actor in self.tracks.values()),
            np.arange(len(poses) + 1) * len(T_S),
            np.tile(np.rint((T_S - T_S[0]) * 1e9).astype(np.int64), len(poses)),
            {name: np.concatenate([pose[name] for pose in poses]) for name in poses[0]},
            metadata={"synthetic": True},
            map=MAP,
        )

    def faults(self, referred: set[str], related: set[str]) -> list[str]:
        """Return what is wrong with a result that gives these roles to these tracks."""
        subject, *others = self.named_parties
        if self.flaw:
            return [f"took a near miss: {self.flaw}"] if referred & subject.keys() else []
        if missed := subject.keys() - referred:
            return [f"did not refer to {', '.join(sorted(missed))} in {self.log_id}"]
        return [
            f"did not relate {' or '.join(party)} in {self.log_id}"
            for party in others
            if not (related & party.keys() or all(actor.is_aside for actor in party.values()))
        ]

    def recast(self, index: int, category: str) -> "Scene":
        """Return the near miss in which one party is of another category."""
        parties = list(self.parties)
        flaw = f"{category} in place of {parties[index][0].category}"
        parties[index] = tuple(replace(actor, category=category) for actor in parties[index])
        return Scene(tuple(parties), flaw)


@dataclass(frozen=True)
class Case:
    reference_sql: str
    scenes: tuple[Scene, ...]


def fits(*parties: Party) -> Scene:
    return Scene(tuple(party if isinstance(party, tuple) else (party,) for party in parties))


def miss(flaw: str, *parties: Party) -> Scene:
    return replace(fits(*parties), flaw=flaw)


def case(reference: str, *scenes: Scene, unlike: str = "") -> Case:
    """Return a case. The reference leaves out `strive.`, and writes <bus> for objects('bus').

    `unlike` has a wrong category, or "-", for each party of the first scene. Each is a near miss.
    """
    calls = re.sub(r"<(\w+)>", r"objects('\1')", reference)
    recast = (scenes[0].recast(i, name) for i, name in enumerate(unlike.split()) if name != "-")
    return Case(re.sub(r"(?<!')\b(\w+)\(", r"strive.\1(", calls), (*scenes, *recast))

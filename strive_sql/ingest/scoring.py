"""Score the library's events on logs that are about to be stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from strive_sql.ingest.blocks import PackedLog, as_batch
from strive_udf import engine
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.evaluation import Evaluation
from strive_udf.node import Node


class EventScore(NamedTuple):
    clip_number: int
    event: str
    category: str
    track_id: str
    strength: float
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Library:
    """A collection's events, as they were at one stamp."""

    stamp: int
    rules: Mapping[str, Node]

    @cached_property
    def using_metadata(self) -> list[str]:
        """The events that only the server can score, since tables add to a log's metadata."""
        uses = {name: [node.op for node in rule.walk()] for name, rule in self.rules.items()}
        return [name for name, operators in uses.items() if "metadata" in operators]


def score(logs: Sequence[PackedLog], rules: Mapping[str, Node]) -> list[list[EventScore]]:
    """Return, for each log, the best occurrence of each event by each class in each clip."""
    run = Evaluation(as_batch(logs))
    tracks = [
        (b.category, track_id) for log in logs for b in log.blocks for track_id in b.track_ids
    ]
    scores: list[list[EventScore]] = [[] for _ in logs]
    for event, rule in rules.items():
        columns = (column.tolist() for column in engine.hits(run, rule, per_class=True))
        for clip, track, strength, start_ns, end_ns in zip(*columns, strict=True):
            log, number = divmod(clip, CLIPS_PER_LOG)
            category, track_id = tracks[track]
            window_s = start_ns / 1e9, end_ns / 1e9
            scores[log].append(EventScore(number, event, category, track_id, strength, *window_s))
    return scores

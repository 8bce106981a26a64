"""Have a collection's captions read, and place them and users' labels on its clips."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from strive_udf import store, taxonomy, worker_client
from strive_udf.calibration.labels import Classes, Evidence, Statement

_CAPTIONS_PER_REQUEST = {"grammar": 2000, "llm": 80}

_CLASSES = """
    SELECT ARRAY(
        SELECT DISTINCT b.category FROM strive.blocks b JOIN strive.logs l USING (log_key)
        WHERE l.collection = $1
    ) AS names
"""
_UNREAD = """
    SELECT ARRAY(
        SELECT DISTINCT c.caption
        FROM strive.captions c JOIN strive.logs USING (collection, log_id)
        WHERE c.collection = $1 AND NOT EXISTS (
            SELECT FROM strive.caption_readings r
            WHERE r.collection = $1 AND r.caption_hash = strive.caption_hash(c.caption)
        )
        ORDER BY 1
    ) AS captions
"""
_DESCRIPTIONS = "SELECT json_object_agg(event, description ORDER BY event) FROM strive.events"
_KEEP_READINGS = """
    INSERT INTO strive.caption_readings
    SELECT $1, strive.caption_hash(caption), mentions
    FROM ROWS FROM (unnest($2), jsonb_array_elements($3)) AS read (caption, mentions)
"""
_CLIPS = """
    SELECT json_object_agg(log_id, clips)
    FROM (
        SELECT log_id, json_agg(json_build_array(clip_id, start_s, end_s) ORDER BY clip_id) AS clips
        FROM strive.logs l JOIN strive.clips c USING (log_key)
        WHERE l.collection = $1
        GROUP BY l.log_id
    ) logs
"""
_CAPTIONS = """
    SELECT json_agg(json_build_array(log_id, start_s, end_s, mentions) ORDER BY log_id, ordinal)
    FROM strive.captions c
    JOIN strive.caption_readings r
        ON r.collection = c.collection AND r.caption_hash = strive.caption_hash(c.caption)
    WHERE c.collection = $1
"""
_LABELS = """
    SELECT json_agg(
        json_build_array(log_id, start_s, end_s, event, category, is_positive) ORDER BY labelled_at
    )
    FROM strive.labels
    WHERE collection = $1
"""


def selected(statement: str, *texts: str) -> Any:
    """Return the one JSON value that a statement selects, decoded."""
    [value] = store.query(statement, ("text",) * len(texts), *texts).values()
    return json.loads(value or "null")


def descriptions() -> dict[str, str]:
    return dict(selected(_DESCRIPTIONS))


def classes_in(collection: str) -> Classes:
    return frozenset(store.query(_CLASSES, ("text",), collection)["names"])


def read_captions(collection: str, labeller: str, present: Classes) -> Iterator[tuple[int, int]]:
    """Store what the unread captions say, yielding after each lot how many of them are done."""
    captions = store.query(_UNREAD, ("text",), collection)["captions"]
    request = {
        "events": descriptions(),
        "ego_is_the_car": present == {"ego"},
        "needs_llm": labeller == "llm",
    }
    size = _CAPTIONS_PER_REQUEST[labeller]
    for start in range(0, len(captions), size):
        lot = captions[start : start + size]
        heads = [caption[: worker_client.MAX_TEXT_CHARS] for caption in lot]
        mentions = worker_client.ask("label", json.dumps(request | {"captions": heads}))
        store.execute(_KEEP_READINGS, ("text", "text[]", "jsonb"), collection, lot, mentions)
        yield start + len(lot), len(captions)


@dataclass(frozen=True)
class _Timeline:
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


def evidence(collection: str, present: Classes) -> Evidence:
    """Return what is said of the clips. Generated summaries are no captions, so never count."""
    logs = selected(_CLIPS, collection) or {}
    timelines = {log_id: _Timeline(*zip(*clips, strict=True)) for log_id, clips in logs.items()}

    def statements(
        clips: dict[int, float], event: str, classes: list[str], is_positive: bool | None
    ) -> list[Statement]:
        actors = taxonomy.expand(classes) & present
        # It happens somewhere in the span, but a denial holds throughout.
        weight = 1 / len(clips) if is_positive and clips else 1.0
        return [Statement(clip, event, actors, is_positive, weight) for clip in clips if actors]

    described: dict[int, float] = defaultdict(float)
    weak, own = [], []
    for log_id, start_s, end_s, mentions in selected(_CAPTIONS, collection) or ():
        clips = timelines[log_id].cover(start_s, end_s) if log_id in timelines else {}
        for clip, share in clips.items():
            described[clip] = min(described[clip] + share, 1)
        for mention in mentions:
            weak += statements(clips, **mention)
    for log_id, start_s, end_s, event, category, verdict in selected(_LABELS, collection) or ():
        clips = timelines[log_id].cover(start_s, end_s) if log_id in timelines else {}
        own += statements(clips, event, [category], verdict)
    return Evidence(dict(described), weak, own)

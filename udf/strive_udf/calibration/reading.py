"""Have a collection's captions read, and place them and users' labels on its clips."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from strive_udf import store, taxonomy, worker_client
from strive_udf.calibration.labels import Classes, Evidence, Statement, Timeline

# Some seconds of work for the worker.
_CAPTIONS_PER_REQUEST = {"grammar": 2000, "llm": 80}
_CHARACTERS_PER_REQUEST = 200_000

_CLASSES = """
    SELECT ARRAY(
        SELECT DISTINCT b.category FROM strive.blocks b JOIN strive.logs l USING (log_key)
        WHERE l.collection = $1
    ) AS names
"""
_UNREAD = """
    SELECT ARRAY(
        SELECT c.caption
        FROM strive.captions c JOIN strive.logs USING (collection, log_id)
        WHERE c.collection = $1 AND NOT EXISTS (
            SELECT FROM strive.caption_readings r
            WHERE r.collection = $1 AND r.caption_hash = strive.caption_hash(c.caption)
        )
        GROUP BY c.caption
        ORDER BY length(c.caption) DESC, c.caption
    ) AS captions
"""
_DESCRIPTIONS = "SELECT json_object_agg(event, description ORDER BY event) FROM strive.events"
_KEEP_READINGS = """
    INSERT INTO strive.caption_readings
    SELECT $1, strive.caption_hash(caption), mentions
    FROM ROWS FROM (unnest($2), jsonb_array_elements($3)) AS read (caption, mentions)
"""
_LABELLED = """
    labelled AS (
        SELECT * FROM strive.logs
        WHERE collection = $1 AND log_id IN (
            SELECT log_id FROM strive.captions WHERE collection = $1
            UNION
            SELECT log_id FROM strive.labels WHERE collection = $1
        )
    )
"""
_SCOPE = f"""
    WITH {_LABELLED}
    SELECT
        coalesce(sum(sample_count), 0) AS sample_count,
        -- Where most logs are labelled, reading them all is quicker than choosing.
        CASE WHEN 2 * count(*) < (SELECT count(*) FROM strive.logs WHERE collection = $1)
            THEN array_agg(log_id)
        END AS log_ids
    FROM labelled
"""
_CLIPS = f"""
    WITH {_LABELLED}
    SELECT json_object_agg(log_id, clips)
    FROM (
        SELECT log_id, json_agg(json_build_array(clip_id, start_s, end_s) ORDER BY clip_id) AS clips
        FROM labelled JOIN strive.clips USING (log_key)
        GROUP BY log_id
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


def scope(collection: str) -> tuple[int, list[str] | None]:
    """Return how many samples the labelled logs have, and the logs to read, or None for all."""
    row = store.query(_SCOPE, ("text",), collection)
    return row["sample_count"], row["log_ids"]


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
    heads = [caption[: worker_client.MAX_TEXT_CHARS] for caption in captions]
    done = 0
    while done < len(captions):
        longest = max(len(heads[done]), 1)
        size = min(_CAPTIONS_PER_REQUEST[labeller], _CHARACTERS_PER_REQUEST // longest)
        lot = slice(done, done + size)
        mentions = worker_client.ask("label", json.dumps(request | {"captions": heads[lot]}))
        types = "text", "text[]", "jsonb"
        store.execute(_KEEP_READINGS, types, collection, captions[lot], mentions)
        done = min(done + size, len(captions))
        yield done, len(captions)


def evidence(collection: str, present: Classes) -> Evidence:
    """Return what is said of the clips. Generated summaries are no captions, so never count."""
    logs = selected(_CLIPS, collection) or {}
    timelines = {log_id: Timeline(*zip(*clips, strict=True)) for log_id, clips in logs.items()}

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

"""Ask each branch to rank a collection's captioned clips, for queries that its labels can judge."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from strive_udf import engine, rules, store, taxonomy, worker_client
from strive_udf.arrays import Floats, Ints
from strive_udf.batch import CLIPS_PER_LOG
from strive_udf.calibration.fusion import Query
from strive_udf.calibration.labels import Classes, Evidence
from strive_udf.calibration.reading import descriptions, scope
from strive_udf.calibration.session import reading_signals
from strive_udf.calls import call
from strive_udf.evaluation import Evaluation
from strive_udf.fitting import Labels

_DEPTH = 1000
_LEAST_POSITIVES = 9
_MOST_QUERIES = 24

_TEXT_RANKS = f"""
    SELECT array_agg(ARRAY[branch.number, r.clip_id, coalesce(r.dense_rank, r.text_rank)]) AS ranks
    FROM strive.make_plan($1, $2) p
    CROSS JOIN (VALUES (1, 1, 0), (2, 0, 1)) AS branch (number, dense_weight, text_weight)
    CROSS JOIN strive.run_plan(
        jsonb_populate_record(p, to_jsonb(branch) || '{{"rule_weight": 0}}'), {_DEPTH}, $2, (
            SELECT ARRAY(SELECT DISTINCT log_id FROM strive.captions WHERE collection = $2)
            FROM strive.collections
            WHERE collection = $2 AND caption_count < clip_count
        )
    ) r
"""


class _Topic(NamedTuple):
    event: str
    classes: Classes


def queries(
    collection: str, evidence: Evidence, labels: Mapping[str, Labels], vocabulary: rules.Vocabulary
) -> Iterator[Query]:
    """Yield the rankings for the commonest labels. The rules are those of the vocabulary."""
    clip_ids = np.array(sorted(evidence.described), np.int64)
    positives: dict[_Topic, set[int]] = defaultdict(set)
    for event, its in labels.items():
        for row in np.flatnonzero(its.positive & np.isin(its.clip_id, clip_ids)).tolist():
            positives[_Topic(event, frozenset(its.classes[row]))].add(its.clip_id[row])
    counts = Counter({topic: len(clips) for topic, clips in positives.items()})
    topics = [t for t, count in counts.most_common(_MOST_QUERIES) if count >= _LEAST_POSITIVES]
    texts = {topic: text for topic, text in zip(topics, _texts(topics), strict=True) if text}

    with reading_signals():
        strengths = _strengths(list(texts), collection, clip_ids, vocabulary)
    for topic, strength in strengths.items():
        ranks = np.full((3, len(clip_ids)), np.inf)
        rank = np.searchsorted(np.sort(-strength), -strength) + 1
        ranks[0] = np.where((strength > 0) & (rank <= _DEPTH), rank, np.inf)
        found = store.query(_TEXT_RANKS, ("text", "text"), texts[topic], collection)["ranks"]
        branch, clip_id, rank = np.array(found or (), np.int64).reshape(-1, 3).T
        known = np.isin(clip_id, clip_ids)
        ranks[branch[known], np.searchsorted(clip_ids, clip_id[known])] = rank[known]

        alike = [t for t in positives if t.event == topic.event and t.classes & topic.classes]
        stated = [clip for each in alike for clip in positives[each]]
        own = [
            s.clip_id for s in evidence.own if s.event == topic.event and s.classes & topic.classes
        ]
        yield Query(ranks, np.isin(clip_ids, stated), np.isin(clip_ids, own))


def _texts(topics: list[_Topic]) -> list[str | None]:
    described = descriptions()
    examples = [
        {"event": event, "noun": _noun(classes), "description": described[event]}
        for event, classes in topics
    ]
    return list(json.loads(worker_client.ask("label", json.dumps({"examples": examples}))))


def _noun(classes: Classes) -> str:
    if len(classes) > 1:
        return "a vehicle" if classes <= taxonomy.expand(["wheeled"]) else "something"
    [name] = classes
    return "the ego" if name == "ego" else f"a {name}"


def _strengths(
    topics: list[_Topic], collection: str, clip_ids: Ints, vocabulary: rules.Vocabulary
) -> dict[_Topic, Floats]:
    trees = {
        topic: rules.parse(
            call("event", name=topic.event, subject=call("objects", classes=sorted(topic.classes))),
            vocabulary,
        )
        for topic in topics
    }
    strengths: dict[_Topic, Floats] = {topic: np.zeros(len(clip_ids)) for topic in topics}
    classes = frozenset[str]().union(*map(engine.classes_needed, trees.values()))
    for stored in store.batches(classes, collection, scope(collection)[1]):
        run = Evaluation(stored.batch)
        for topic, tree in trees.items():
            hits = engine.hits(run, tree)
            log, number = np.divmod(hits.clip, CLIPS_PER_LOG)
            clip_id = stored.log_keys[log] * CLIPS_PER_LOG + number
            known = np.isin(clip_id, clip_ids)
            strengths[topic][np.searchsorted(clip_ids, clip_id[known])] = hits.strength[known]
    return strengths

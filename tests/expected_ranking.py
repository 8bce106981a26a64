"""The fused ranking, computed from its definition and apart from the SQL."""

import math
from collections import Counter

import numpy as np

from tables import column, rows

LEAST_SIMILARITY = 0.25


def shared_ranks(evidence, depth):
    best = sorted(evidence, key=lambda clip: (-evidence[clip], clip))[:depth]
    return {clip: 1 + sum(other > evidence[clip] for other in evidence.values()) for clip in best}


def rule_evidence(client, rule_sql):
    """A clip's score, or where that is capped at 1, its uncapped strength."""
    evidence = {}
    for match in client.match(rule_sql) if rule_sql else ():
        evidence[match.clip_id] = match.score
        if match.score == 1:
            [evidence[match.clip_id]] = column(
                client,
                "SELECT max(strength) FROM strive.event_scores "
                "WHERE clip_id = %s AND track_id = %s AND strpos(%s, quote_literal(event)) > 0",
                *(match.clip_id, match.track_id, rule_sql),
            )
    assert list(evidence.values()) == sorted(evidence.values(), reverse=True)
    return evidence


def cosines(client, query):
    wanted = np.array(column(client, "SELECT strive.embed(%s)::real[]", query)[0])
    stored = rows(client, "SELECT clip_id, embedding::real[] FROM strive.text_embeddings")
    return {
        clip: math.fsum(wanted * vector) / math.hypot(*wanted) / math.hypot(*vector)
        for clip, vector in stored
    }


def bm25(client, query, texts, k1=1.2, b=0.75):
    """Okapi BM25 with Lucene's idf. PostgreSQL does the stemming, and nothing else."""
    stems = (
        "SELECT ARRAY(SELECT lexeme FROM unnest(to_tsvector('english', text)) w, unnest(positions))"
        " FROM unnest(%s::text[]) AS text"
    )
    words, *documents = column(client, stems, [query, *texts.values()])
    mean_length = sum(map(len, documents)) / len(documents)
    holding = Counter(word for document in documents for word in set(document))

    def term(word, document):
        idf = math.log(1 + (len(documents) - holding[word] + 0.5) / (holding[word] + 0.5))
        count = document.count(word)
        return idf * count * (k1 + 1) / (count + k1 * (1 - b + b * len(document) / mean_length))

    return {
        clip: math.fsum(term(word, document) for word in set(words))
        for clip, document in zip(texts, documents, strict=True)
    }


def expected_ranking(client, query, k, collection=None, log_ids=None, metadata=None):
    """Return (clip_id, rule_rank, dense_rank, text_rank) and the score, for the best k clips."""
    plan, depth = client.explain(query, collection), max(k, 200)
    texts, in_scope, captioned = {}, set(), set()
    for clip, caption, summary, its_collection, log_id, facts in rows(
        client,
        "SELECT clip_id, caption, summary, collection, log_id, metadata "
        "FROM strive.clips JOIN strive.logs USING (log_key)",
    ):
        if collection in (None, its_collection):
            texts[clip] = caption or summary
            if log_id in (log_ids or [log_id]) and facts.items() >= (metadata or {}).items():
                in_scope.add(clip)
            if caption:
                captioned.add(clip)

    rule = {c: s for c, s in rule_evidence(client, plan.rule_sql).items() if c in in_scope}
    voters = in_scope & captioned if plan.rule_sql else in_scope
    dense = {c: s for c, s in cosines(client, query).items() if s >= LEAST_SIMILARITY}
    text = {c: s for c, s in bm25(client, query, texts).items() if s > 0}
    branches = [
        shared_ranks({clip: evidence[clip] for clip in among & evidence.keys()}, depth)
        for evidence, among in ((rule, in_scope), (dense, voters), (text, voters))
    ]
    scores = Counter()
    weights = plan.rule_weight, plan.dense_weight, plan.text_weight
    for weight, ranks in zip(weights, branches, strict=True):
        for clip, rank in ranks.items():
            scores[clip] += weight / (60 + rank)
    best = sorted(scores, key=lambda clip: (-scores[clip], clip))[:k]
    return [(c, *(ranks.get(c) for ranks in branches)) for c in best], [scores[c] for c in best]

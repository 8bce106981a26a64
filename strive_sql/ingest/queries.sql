-- name: open_collection
-- Creates the collection if need be, and gives its text model beside the worker's.
WITH worker AS (SELECT model FROM strive.embed_all(ARRAY[''])),
created AS (
    INSERT INTO strive.collections (collection, text_model)
    SELECT %(collection)s, model FROM worker
    ON CONFLICT DO NOTHING
)
SELECT coalesce(c.text_model, worker.model), worker.model
FROM worker LEFT JOIN strive.collections c ON c.collection = %(collection)s;

-- name: lock_log
-- Makes writers of one log take turns, whether or not it exists yet. The events cannot change
-- until the commit.
SELECT stamp
FROM strive.library_stamp, pg_advisory_xact_lock(hashtext(%(collection)s), hashtext(%(log_id)s))
FOR KEY SHARE OF library_stamp;

-- name: library
SELECT stamp, strive.vocabulary(%(collection)s) FROM strive.library_stamp;

-- name: score_log
SELECT strive.store_scores(%(events)s, %(collection)s, ARRAY[%(log_id)s]);

-- name: stored_hashes
SELECT log_id, content_hash
FROM strive.logs
WHERE collection = %(collection)s AND log_id = ANY (%(log_ids)s);

-- name: delete_log
DELETE FROM strive.logs WHERE collection = %(collection)s AND log_id = %(log_id)s;

-- name: insert_log
INSERT INTO strive.logs (
    collection, log_id, metadata, start_ns, end_ns, track_count, sample_count, has_map,
    clip_count, clip_ns, source, source_metadata, content_hash
)
VALUES (
    %(collection)s,
    %(log_id)s,
    %(metadata)s || coalesce(
        (SELECT metadata FROM strive.log_metadata WHERE collection = %(collection)s AND log_id = %(log_id)s),
        '{}'
    ),
    %(start_ns)s, %(end_ns)s, %(track_count)s, %(sample_count)s, %(has_map)s, %(clip_count)s,
    %(clip_ns)s, %(source)s, %(metadata)s, %(content_hash)s
)
RETURNING log_key;

-- name: insert_map
INSERT INTO strive.maps VALUES (%(log_key)s, %(lane_links)s);

-- name: insert_profiles
INSERT INTO strive.motion_profiles
SELECT clip_id, draw, %(collection)s, profile
FROM unnest(%(clip_ids)s::bigint[], %(draws)s::bigint[], %(profiles)s::bytea[])
    AS given (clip_id, draw, profile);

-- name: add_names
-- Records the fields and attributes that rules may use.
UPDATE strive.collections
SET fields = ARRAY(SELECT DISTINCT unnest(fields || %(fields)s::text[]) ORDER BY 1),
    attributes = ARRAY(SELECT DISTINCT unnest(attributes || %(attributes)s::text[]) ORDER BY 1)
WHERE collection = %(collection)s
    AND NOT (fields @> %(fields)s::text[] AND attributes @> %(attributes)s::text[]);

-- name: add_values
INSERT INTO strive.known_values
SELECT %(collection)s, true, key, value, 0
FROM unnest(%(keys)s::text[], %(values)s::text[]) AS given (key, value)
WHERE strive.is_nameable(key, value)
ON CONFLICT DO NOTHING;

-- name: stored_clips
SELECT c.log_key, array_agg(c.clip_id), array_agg(c.start_s), array_agg(c.end_s)
FROM strive.logs l JOIN strive.clips c USING (log_key)
WHERE l.collection = %(collection)s AND l.log_id = %(log_id)s
GROUP BY c.log_key;

-- name: write_clips
-- Gives each clip its captions, terms and embedding. A caption goes to the clips that it mostly
-- covers, and to the one nearest to its middle, so a short one across a cut is found once.
WITH given AS (
    SELECT given.*, coalesce(s.summary, 'No events.') AS summary
    FROM unnest(%(clip_ids)s::bigint[], %(starts_s)s::float8[], %(ends_s)s::float8[])
        WITH ORDINALITY AS given (clip_id, start_s, end_s, position_)
    LEFT JOIN strive.summaries(%(log_key)s) s USING (clip_id)
),
timeline AS MATERIALIZED (
    SELECT
        array_agg(clip_id ORDER BY clip_id) AS clip_ids,
        array_agg((start_s + end_s) / 2 ORDER BY clip_id) AS middles_s,
        max(end_s) AS end_s
    FROM given
),
-- By bisection: pairing every caption with every clip takes minutes on the longest logs.
nearby AS MATERIALIZED (
    SELECT c.ordinal, c.caption, span.*, t.clip_ids[i] AS clip_id, t.middles_s[i] AS middle_s
    FROM strive.captions c
    CROSS JOIN timeline t
    CROSS JOIN LATERAL (
        SELECT coalesce(c.start_s, 0) AS start_s, coalesce(c.end_s, t.end_s) AS end_s
    ) span
    CROSS JOIN generate_series(
        greatest(width_bucket(span.start_s, t.middles_s), 1),
        least(width_bucket(span.end_s, t.middles_s) + 1, cardinality(t.middles_s))
    ) AS i
    WHERE c.collection = %(collection)s AND c.log_id = %(log_id)s
),
placed AS (
    SELECT
        clip_id, ordinal, caption,
        middle_s BETWEEN start_s AND end_s OR 1 = row_number() OVER (
            PARTITION BY ordinal ORDER BY abs(2 * middle_s - (start_s + end_s)), clip_id
        ) AS belongs
    FROM nearby
),
texts AS MATERIALIZED (
    SELECT g.*, p.caption, to_tsvector('english', coalesce(p.caption, g.summary)) AS terms
    FROM given g
    LEFT JOIN (
        SELECT clip_id, string_agg(caption, ' / ' ORDER BY ordinal) AS caption
        FROM placed
        WHERE belongs
        GROUP BY clip_id
    ) p USING (clip_id)
),
written AS (
    INSERT INTO strive.clips
    SELECT
        clip_id, %(log_key)s, start_s, end_s, caption, summary, terms,
        (SELECT coalesce(sum(cardinality(positions)), 0) FROM unnest(terms))
    FROM texts
    ON CONFLICT (clip_id) DO UPDATE
    SET (caption, summary, terms, token_count)
        = (excluded.caption, excluded.summary, excluded.terms, excluded.token_count)
)
INSERT INTO strive.text_embeddings
SELECT t.clip_id, %(log_key)s, t.caption IS NULL, e.model, e.embedding
FROM strive.embed_all(ARRAY(SELECT coalesce(caption, summary) FROM texts ORDER BY position_)) e
JOIN texts t USING (position_)
ON CONFLICT (clip_id) DO UPDATE
SET generated = excluded.generated, model = excluded.model, embedding = excluded.embedding;

-- name: stored_captions
SELECT caption, start_s, end_s
FROM strive.captions
WHERE collection = %(collection)s AND log_id = %(log_id)s;

-- name: delete_captions
DELETE FROM strive.captions WHERE collection = %(collection)s AND log_id = %(log_id)s;

-- name: insert_captions
INSERT INTO strive.captions
SELECT %(collection)s, %(log_id)s, ordinal, caption, start_s, end_s
FROM unnest(%(captions)s::text[], %(starts_s)s::float8[], %(ends_s)s::float8[])
    WITH ORDINALITY AS given (caption, start_s, end_s, ordinal);

-- name: stored_metadata
SELECT metadata FROM strive.log_metadata WHERE collection = %(collection)s AND log_id = %(log_id)s;

-- name: write_metadata
WITH kept AS (
    INSERT INTO strive.log_metadata VALUES (%(collection)s, %(log_id)s, %(metadata)s)
    ON CONFLICT (collection, log_id) DO UPDATE SET metadata = excluded.metadata
)
UPDATE strive.logs SET metadata = source_metadata || %(metadata)s
WHERE collection = %(collection)s AND log_id = %(log_id)s;

-- name: waiting
-- Which of these log ids have no log yet.
SELECT unnest(%(log_ids)s::text[])
EXCEPT
SELECT log_id FROM strive.logs WHERE collection = %(collection)s
ORDER BY 1;

-- name: analyze
ANALYZE strive.collections, strive.logs, strive.blocks (log_key, block_key, category),
    strive.clips (clip_id, log_key, caption, terms),
    strive.text_embeddings (clip_id, log_key, generated), strive.event_scores, strive.terms,
    strive.classes, strive.known_values, strive.motion_profiles (clip_id, collection);

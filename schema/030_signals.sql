-- Rules on the packed signals, and the signals as rows.

-- A type, because a function cannot have both a parameter and a result column named collection.
DO $$
BEGIN
    IF pg_catalog.to_regtype('strive.match_result') IS NULL THEN
        CREATE TYPE strive.match_result AS (
            collection text,
            log_id text,
            clip_id bigint,
            track_id text,
            score float8,
            start_s float8,
            end_s float8
        );
    END IF;
    IF pg_catalog.to_regtype('strive.event_score') IS NULL THEN
        CREATE TYPE strive.event_score AS (
            log_key bigint,
            clip_id bigint,
            start_s float8,
            end_s float8,
            strength real,
            event text COLLATE "C",
            category text COLLATE "C",
            track_id text
        );
    END IF;
END
$$;

-- Whole numbers in text, because PL/Python converts each element of an array by way of its text.
-- The settings keep reads of signals on their index, and planned once, whatever the statistics say.
CREATE OR REPLACE FUNCTION strive.match_columns(
    rule jsonb,
    k integer,
    collection text,
    only_log_ids text[],
    OUT collections text[],
    OUT log_ids text[],
    OUT track_ids text[],
    OUT clip_ids text,
    OUT scores_e7 text,
    OUT starts_ns text,
    OUT ends_ns text
)
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import matching
    return matching.match(rule, k, collection, only_log_ids)
$python$;

COMMENT ON FUNCTION strive.match_columns(jsonb, integer, text, text[]) IS
    'The result of strive.match, as columns.';

CREATE OR REPLACE FUNCTION strive.match(
    rule jsonb, k integer DEFAULT NULL, collection text DEFAULT NULL, log_ids text[] DEFAULT NULL
) RETURNS SETOF strive.match_result
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT
        unnest(m.collections),
        unnest(m.log_ids),
        unnest(m.clip_ids::bigint[]),
        unnest(m.track_ids),
        unnest(m.scores_e7::integer[])::float8 / 1e7,
        unnest(m.starts_ns::bigint[])::float8 / 1e9,
        unnest(m.ends_ns::bigint[])::float8 / 1e9
    FROM strive.match_columns($1, $2, $3, $4) m
$$;

COMMENT ON FUNCTION strive.match(jsonb, integer, text, text[]) IS
    'The clips in which a rule scores above 0, best first, each with its track and time window.';

CREATE OR REPLACE FUNCTION strive.best_hits(rule jsonb, k integer, collection text, log_ids text[])
RETURNS SETOF strive.event_score
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import matching
    return matching.best_hits(rule, k, collection, log_ids)
$python$;

COMMENT ON FUNCTION strive.best_hits(jsonb, integer, text, text[]) IS
    'The clips of strive.match, with classes and uncapped strengths, for strive_search.';

CREATE OR REPLACE FUNCTION strive.score_events(
    events text[], collection text DEFAULT NULL, log_ids text[] DEFAULT NULL
) RETURNS SETOF strive.event_score
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import matching
    return matching.score_events(events, collection, log_ids)
$python$;

COMMENT ON FUNCTION strive.score_events(text[], text, text[]) IS
    'The rows that strive.event_scores should hold for these events, computed from the signals.';

CREATE OR REPLACE FUNCTION strive.unpack_block(
    sample_count integer,
    layout bytea,
    track_ids bytea,
    labels text[],
    fields text[],
    encodings smallint[],
    data bytea[]
) RETURNS SETOF record
LANGUAGE plpython3u IMMUTABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import samples
    return samples.unpack_block(sample_count, layout, track_ids, labels, fields, encodings, data)
$python$;

COMMENT ON FUNCTION strive.unpack_block(integer, bytea, bytea, text[], text[], smallint[], bytea[])
IS 'The rows of one block, for the view strive.samples.';

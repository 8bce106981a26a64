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
END
$$;

-- The settings keep reads of signals on their index, in order, whatever the statistics say.
CREATE OR REPLACE FUNCTION strive.match(
    rule jsonb, k integer DEFAULT NULL, collection text DEFAULT NULL, log_ids text[] DEFAULT NULL
) RETURNS SETOF strive.match_result
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $python$
    from strive_udf import matching
    return matching.match(rule, k, collection, log_ids)
$python$;

COMMENT ON FUNCTION strive.match(jsonb, integer, text, text[]) IS
    'The clips in which a rule scores above 0, best first, each with its track and time window.';

CREATE OR REPLACE FUNCTION strive.score_event(event text)
RETURNS TABLE (
    log_key bigint,
    clip_id bigint,
    category text,
    track_id text,
    strength real,
    start_s float8,
    end_s float8
)
LANGUAGE plpython3u STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import matching
    return matching.score_event(event)
$python$;

COMMENT ON FUNCTION strive.score_event(text) IS
    'The rows that strive.event_scores should hold for an event, computed from the signals.';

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

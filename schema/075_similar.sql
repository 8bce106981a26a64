-- Clips like a given one.

DO $$
BEGIN
    IF pg_catalog.to_regtype('strive.similar_result') IS NULL THEN
        CREATE TYPE strive.similar_result AS (
            rank integer,
            score float8,
            collection text,
            log_id text,
            clip_id bigint,
            start_s float8,
            end_s float8
        );
    END IF;
END
$$;

-- The settings keep each page of profiles on its index, as for strive.match_columns.
CREATE OR REPLACE FUNCTION strive.similar_columns(
    clip_id bigint,
    k integer,
    by text,
    collection text,
    log_ids text[],
    OUT clip_ids bigint[],
    OUT scores float8[]
)
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import similarity_search
    return similarity_search.similar(clip_id, k, by, collection, log_ids)
$python$;

COMMENT ON FUNCTION strive.similar_columns(bigint, integer, text, text, text[]) IS
    'The clips and scores of strive_similar, as columns.';

CREATE OR REPLACE FUNCTION public.strive_similar(
    clip_id bigint,
    k integer DEFAULT 20,
    by text DEFAULT 'motion',
    collection text DEFAULT NULL,
    log_ids text[] DEFAULT NULL
) RETURNS SETOF strive.similar_result
LANGUAGE sql STABLE ROWS 20
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT found.rank::integer, found.score, l.collection, l.log_id, c.clip_id, c.start_s, c.end_s
    FROM strive.similar_columns($1, coalesce($2, 20), $3, $4, $5) s
    CROSS JOIN unnest(s.clip_ids, s.scores) WITH ORDINALITY AS found (clip_id, score, rank)
    JOIN strive.clips c ON c.clip_id = found.clip_id
    JOIN strive.logs l ON l.log_key = c.log_key
    ORDER BY 1
$$;

COMMENT ON FUNCTION public.strive_similar(bigint, integer, text, text, text[]) IS
    'The k other clips in which the ego moves most like in this one. Filters apply before ranking.';

-- Mining: every occurrence of a rule, with the tracks that take part.

DO $$
BEGIN
    IF pg_catalog.to_regtype('strive.occurrence') IS NULL THEN
        CREATE TYPE strive.occurrence AS (
            collection text,
            log_id text,
            track_id text,
            role text,
            start_ns bigint,
            end_ns bigint,
            score float8
        );
    END IF;
END
$$;

-- Columns and settings as for strive.match_columns.
CREATE OR REPLACE FUNCTION strive.mine_columns(
    rule jsonb, collection text, only_log_ids text[], merge_s float8
) RETURNS TABLE (
    collections text[],
    log_ids text[],
    track_ids text[],
    related text,
    scores_e7 text,
    starts_ns text,
    ends_ns text
)
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import matching
    return matching.mine(rule, collection, only_log_ids, merge_s)
$python$;

COMMENT ON FUNCTION strive.mine_columns(jsonb, text, text[], float8) IS
    'The result of strive_mine, as columns: one row for each batch of logs.';

CREATE OR REPLACE FUNCTION public.strive_mine(
    query jsonb, collection text DEFAULT NULL, log_ids text[] DEFAULT NULL, merge_s float8 DEFAULT 0.5
) RETURNS SETOF strive.occurrence
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
    SELECT
        unnest(m.collections),
        unnest(m.log_ids),
        unnest(m.track_ids),
        (ARRAY['referred', 'related'])[unnest(m.related::integer[]) + 1],
        unnest(m.starts_ns::bigint[]),
        unnest(m.ends_ns::bigint[]),
        unnest(m.scores_e7::integer[])::float8 / 1e7
    FROM strive.mine_columns($1, $2, $3, $4) m
$$;

COMMENT ON FUNCTION public.strive_mine(jsonb, text, text[], float8) IS
    'Every occurrence of a rule. A track''s intervals up to merge_s apart are joined.';

CREATE OR REPLACE FUNCTION public.strive_mine(
    query text, collection text DEFAULT NULL, log_ids text[] DEFAULT NULL, merge_s float8 DEFAULT 0.5
) RETURNS SETOF strive.occurrence
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    plan record;
BEGIN
    PERFORM strive.check_arguments(collection);
    IF query ~ '^\s*(\{|strive\.\w+\()' THEN
        RAISE invalid_parameter_value USING MESSAGE =
            'This rule was given as text, which is read as English. '
            'Cast JSON with ::jsonb, and write calls such as strive.objects(...) without quotes.';
    END IF;
    SELECT * INTO plan FROM strive.make_plan(query, collection);
    IF plan.rule_sql IS NULL OR NOT plan.covered THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'strive_mine gives exact matches only, and no rule expresses %L. '
            'Leave that out, write a rule, or use strive_search.',
            coalesce(plan.leftover, query, '')
        );
    END IF;
    RETURN QUERY SELECT * FROM public.strive_mine(plan.rule, collection, log_ids, merge_s);
END
$$;

COMMENT ON FUNCTION public.strive_mine(text, text, text[], float8) IS
    'Every occurrence of a scenario in plain English, if a rule expresses all of it.';

CREATE OR REPLACE FUNCTION strive.needs_map(rule jsonb, collection text DEFAULT NULL)
RETURNS boolean
LANGUAGE plpython3u STABLE
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import matching
    return matching.needs_map(rule, collection)
$python$;

COMMENT ON FUNCTION strive.needs_map(jsonb, text) IS
    'Whether some part of a rule can be checked only on a map.';

CREATE OR REPLACE FUNCTION strive.unchecked_logs(
    rule jsonb, collection text DEFAULT NULL, log_ids text[] DEFAULT NULL
) RETURNS TABLE (collection text, log_id text)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT strive.check_arguments($2);
    SELECT l.collection, l.log_id
    FROM strive.logs l
    WHERE (SELECT strive.needs_map($1, $2))
        AND NOT l.has_map
        AND l.collection = coalesce($2, l.collection)
        AND ($3 IS NULL OR l.log_id = ANY ($3))
    ORDER BY 1, 2;
$$;

COMMENT ON FUNCTION strive.unchecked_logs(jsonb, text, text[]) IS
    'The logs that lack the map which a rule needs.';

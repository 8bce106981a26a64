-- What the signals look like, for people and LLMs who choose thresholds.

-- Settings as for strive.match_columns.
CREATE OR REPLACE FUNCTION strive.field_statistics(collection text DEFAULT NULL)
RETURNS TABLE (
    field text,
    known_share float8,
    mean float8,
    std float8,
    p01 float8,
    p05 float8,
    p25 float8,
    p50 float8,
    p75 float8,
    p95 float8,
    p99 float8
)
LANGUAGE plpython3u STABLE ROWS 30
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $python$
    from strive_udf import field_statistics
    return field_statistics.of(collection)
$python$;

COMMENT ON FUNCTION strive.field_statistics(text) IS
    'Each field''s distribution, to 4 digits, in about 400,000 samples from up to 201 logs.';

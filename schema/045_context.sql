-- Tell the planner what the collections hold, and get its answer.

CREATE OR REPLACE FUNCTION strive.plan_context(query text, collection text) RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    most_values CONSTANT integer := 200;
    starts CONSTANT text[] := strive.word_starts(left(query, 1000));
BEGIN
    RETURN (
        WITH corpus AS (
            SELECT sum(c.clip_count) AS clip_count, sum(c.caption_count) AS caption_count
            FROM strive.collections c
            WHERE c.collection = coalesce($2, c.collection)
        ),
        scope AS NOT MATERIALIZED (
            SELECT * FROM strive.known_values v WHERE v.collection = coalesce($2, v.collection)
        ),
        named AS (
            SELECT is_attribute, key, value
            FROM scope
            WHERE word_starts && starts AND (is_attribute OR clip_count > 0)
            GROUP BY is_attribute, key, value
            ORDER BY sum(clip_count) DESC, key, value
            LIMIT most_values
        ),
        described AS (
            SELECT n.is_attribute, jsonb_build_array(n.key, n.value, (
                SELECT sum(s.clip_count) >= (SELECT clip_count FROM corpus)
                FROM scope s
                WHERE s.key = n.key AND s.is_attribute = n.is_attribute
            )) AS entry
            FROM named n
        )
        SELECT jsonb_build_object(
            'events', ARRAY(
                SELECT jsonb_build_array(event, description)
                FROM strive.events
                WHERE NOT is_builtin
                ORDER BY event
            ),
            'metadata', ARRAY(SELECT entry FROM described WHERE NOT is_attribute),
            'attributes', ARRAY(SELECT entry FROM described WHERE is_attribute),
            -- In tenths, so that a cached plan outlives the next log.
            'caption_share', coalesce(ceil(10 * caption_count / nullif(clip_count, 0))::float8 / 10, 0),
            'has_map', EXISTS (SELECT FROM strive.maps) AND (
                $2 IS NULL OR EXISTS (SELECT FROM strive.logs l WHERE l.collection = $2 AND l.has_map)
            ),
            'columns', ARRAY(
                SELECT DISTINCT unnest(c.fields || c.attributes)
                FROM strive.collections c
                WHERE c.collection = coalesce($2, c.collection)
                ORDER BY 1
            ),
            'database', current_database(),
            'collection', $2,
            'library_stamp', (SELECT stamp FROM strive.library_stamp)
        )
        FROM corpus
    );
END
$$;

COMMENT ON FUNCTION strive.plan_context(text, text) IS
    'What a plan depends on besides its query. The worker caches plans by both.';

CREATE OR REPLACE FUNCTION strive.plan_details(collection text, event text) RETURNS json
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN json_build_object(
        'vocabulary', strive.vocabulary($1),
        'field_statistics', ARRAY(SELECT to_json(s) FROM strive.field_statistics($1) s),
        'example', (
            SELECT json_build_object('event', l.event, 'description', l.description, 'rule', l.rule)
            FROM strive.library l
            JOIN strive.collections c ON c.collection = l.collection
            WHERE l.event = $2 AND c.collection = coalesce($1, c.collection)
            ORDER BY l.version = 0, c.clip_count DESC, c.collection
            LIMIT 1
        )
    );
END
$$;

COMMENT ON FUNCTION strive.plan_details(text, text) IS
    'What an LLM needs to adapt an event''s rule. It is read only when the worker asks for it.';

CREATE OR REPLACE FUNCTION strive.consult_planner(query text, collection text) RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN strive.ask_planner(query, strive.plan_context(query, collection));
END
$$;

COMMENT ON FUNCTION strive.consult_planner(text, text) IS
    'The model worker''s answer for a query in a collection, or in all.';

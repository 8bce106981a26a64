-- The event library: users' own events, each collection's versions, and the stored scores.

CREATE OR REPLACE FUNCTION strive.vocabulary(collection text) RETURNS json
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        WITH scope AS (
            SELECT * FROM strive.collections c WHERE c.collection = coalesce($1, c.collection)
        ),
        active AS (
            SELECT l.event, l.rule, l.mining_rule FROM strive.library l WHERE l.collection = $1
            UNION ALL
            SELECT e.event, e.rule, e.mining_rule
            FROM strive.events e
            WHERE NOT EXISTS (SELECT FROM scope s WHERE s.collection = $1)
        )
        SELECT json_build_object(
            'fields', ARRAY(SELECT DISTINCT unnest(fields) FROM scope),
            'attributes', ARRAY(SELECT DISTINCT unnest(attributes) FROM scope),
            'events', coalesce(json_object_agg(event, rule), '{}'),
            'mining_rules', coalesce(json_object_agg_strict(event, mining_rule), '{}')
        )
        FROM active
    );
END
$$;

COMMENT ON FUNCTION strive.vocabulary(text) IS
    'The names that rules may use in a collection, and its events. For NULL, uncalibrated ones.';

CREATE OR REPLACE FUNCTION strive.store_scores(events text[], collection text, log_ids text[])
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    DELETE FROM strive.event_scores e
    USING strive.logs l
    WHERE l.log_key = e.log_key
        AND e.event = ANY ($1)
        AND l.collection = $2
        AND ($3 IS NULL OR l.log_id = ANY ($3));
    INSERT INTO strive.event_scores
    SELECT *
    FROM strive.score_events(
        ARRAY(SELECT e.event FROM strive.events e WHERE e.event = ANY ($1)), $2, $3
    );
END
$$;

COMMENT ON FUNCTION strive.store_scores(text[], text, text[]) IS
    'Replaces the stored scores of these events, in a collection or some of its logs.';

CREATE OR REPLACE FUNCTION strive.save_event(name text, description text, rule jsonb) RETURNS void
LANGUAGE plpython3u
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import events
    events.save(name, description, rule)
$python$;

COMMENT ON FUNCTION strive.save_event(text, text, jsonb) IS
    'Adds or replaces an event of your own, and scores it on every log.';

CREATE OR REPLACE FUNCTION strive.drop_event(name text) RETURNS void
LANGUAGE plpython3u
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import events
    events.drop(name)
$python$;

COMMENT ON FUNCTION strive.drop_event(text) IS
    'Removes an event of your own, with its scores and versions.';

CREATE OR REPLACE FUNCTION strive.ship_events(rows_json jsonb) RETURNS void
LANGUAGE plpython3u STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import events
    events.ship(rows_json)
$python$;

COMMENT ON FUNCTION strive.ship_events(jsonb) IS 'For strive-sql init: sets the built-in events.';

CREATE OR REPLACE FUNCTION strive.adopt_rule(
    collection text, event text, rule jsonb, mining_rule jsonb DEFAULT NULL, note text DEFAULT NULL
) RETURNS integer
LANGUAGE plpython3u
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import events
    return events.adopt(collection, event, rule, mining_rule, note)
$python$;

COMMENT ON FUNCTION strive.adopt_rule(text, text, jsonb, jsonb, text) IS
    'Makes a rule a collection''s next version of an event, scores it, and gives the version.';

CREATE OR REPLACE FUNCTION strive.use_version(collection text, event text, version integer)
RETURNS void
LANGUAGE plpython3u
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import events
    events.use_version(collection, event, version)
$python$;

COMMENT ON FUNCTION strive.use_version(text, text, integer) IS
    'Puts a collection back on an earlier version of an event. Version 0 is the uncalibrated rule.';

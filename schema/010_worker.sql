-- The schema, and the calls to the model worker.

DO $$
BEGIN
    -- Creation fails if an ordinary role owns a schema of this name, and so could plant objects.
    IF NOT EXISTS (
        SELECT
        FROM pg_catalog.pg_namespace n
        JOIN pg_catalog.pg_roles r ON r.oid OPERATOR(pg_catalog.=) n.nspowner
        WHERE n.nspname OPERATOR(pg_catalog.=) 'strive' AND r.rolsuper
    ) THEN
        CREATE SCHEMA strive;
    END IF;
END
$$;

-- Any role can override a custom setting for its own connection, so read the files instead.
CREATE OR REPLACE FUNCTION strive.worker_address() RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT setting
    FROM pg_show_all_file_settings()
    WHERE name = 'strive.worker_address'
    ORDER BY seqno DESC
    LIMIT 1
$$;

COMMENT ON FUNCTION strive.worker_address() IS
    'strive.worker_address as the server''s configuration files set it, or NULL for the default.';

CREATE OR REPLACE FUNCTION strive.embed(content text) RETURNS @extschema:vector@.vector
LANGUAGE plpython3u STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import worker_client
    return worker_client.embed(content)
$python$;

COMMENT ON FUNCTION strive.embed(text) IS
    'The unit vector of a text, from the model worker''s text encoder.';

CREATE OR REPLACE FUNCTION strive.embed_all(contents text[])
RETURNS TABLE (position_ integer, model text, embedding @extschema:vector@.vector)
LANGUAGE plpython3u STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import worker_client
    return worker_client.embed_all(contents)
$python$;

COMMENT ON FUNCTION strive.embed_all(text[]) IS
    'The unit vector of each text, by its position from 1. A NULL element gives no row.';

CREATE OR REPLACE FUNCTION strive.ask_planner(query text, context jsonb) RETURNS jsonb
LANGUAGE plpython3u STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $python$
    from strive_udf import worker_client
    return worker_client.ask_planner(query, context)
$python$;

COMMENT ON FUNCTION strive.ask_planner(text, jsonb) IS
    'A query''s plan, its embedding and the name of the embedding''s model, from the model worker.';

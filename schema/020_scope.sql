-- Checks on the arguments that every way of searching shares.

CREATE OR REPLACE FUNCTION strive.check_arguments(collection text, k integer DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF k < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('k is %s. Give 0 or more.', k);
    END IF;
    IF collection IS NULL THEN
        RETURN;
    END IF;
    PERFORM FROM strive.collections c WHERE c.collection = check_arguments.collection;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'There is no collection %L. %s',
            left(collection, 200),
            (
                SELECT coalesce(
                    'Use one of: ' || string_agg(c.collection, ', ' ORDER BY c.collection) || '.',
                    'Load some logs with strive-sql ingest.'
                )
                FROM strive.collections c
            )
        );
    END IF;
END
$$;

COMMENT ON FUNCTION strive.check_arguments(text, integer) IS
    'Raises an error for an unknown collection or a negative k.';

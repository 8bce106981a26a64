-- The words in metadata and attributes, so that a query can name them.

CREATE OR REPLACE FUNCTION strive.word_starts(content text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT left(word[1], 3) FROM regexp_matches(lower(content), '[[:alpha:]]+', 'g') word
    );
END
$$;

COMMENT ON FUNCTION strive.word_starts(text) IS 'The first three letters of each word, in lower case.';

CREATE OR REPLACE FUNCTION strive.is_nameable(key text, value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $body$
    SELECT length(key) <= 200 AND value ~ '^[[:alpha:]][[:alpha:] _-]{1,39}$'
$body$;

COMMENT ON FUNCTION strive.is_nameable(text, text) IS
    'Whether a value is a few words, and not a number, an identifier or a sentence.';

CREATE OR REPLACE FUNCTION strive.count_values() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    owner CONSTANT text := coalesce(NEW.collection, OLD.collection);
BEGIN
    -- This row's lock comes first, so that two writers cannot deadlock on the values.
    PERFORM FROM strive.collections c WHERE c.collection = owner FOR NO KEY UPDATE;
    IF FOUND THEN
        INSERT INTO strive.known_values AS v
        SELECT owner, false, key, CASE WHEN strive.is_nameable(key, value) THEN value ELSE '' END, sum(clips)
        FROM (
            SELECT *, NEW.clip_count FROM jsonb_each_text(NEW.metadata)
            UNION ALL
            SELECT *, -OLD.clip_count FROM jsonb_each_text(OLD.metadata)
        ) AS changes (key, value, clips)
        WHERE value IS NOT NULL AND strive.is_nameable(key, 'any')
        GROUP BY 3, 4
        ON CONFLICT (key, is_attribute, collection, value)
        DO UPDATE SET clip_count = v.clip_count + excluded.clip_count;
    END IF;
    RETURN NULL;
END
$$;

COMMENT ON FUNCTION strive.count_values() IS 'Trigger: counts a log''s metadata in and out.';

-- Keep BM25's statistics equal to the clips' text.

CREATE OR REPLACE FUNCTION strive.count_terms() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    owner text;
BEGIN
    -- This row's lock comes first, so that two writers cannot deadlock on the terms.
    UPDATE strive.collections c
    SET clip_count = c.clip_count + num_nonnulls(NEW.clip_id) - num_nonnulls(OLD.clip_id),
        caption_count = c.caption_count + num_nonnulls(NEW.caption) - num_nonnulls(OLD.caption),
        token_count = c.token_count + coalesce(NEW.token_count, 0) - coalesce(OLD.token_count, 0)
    FROM strive.logs l
    WHERE l.log_key = coalesce(NEW.log_key, OLD.log_key) AND c.collection = l.collection
    RETURNING c.collection INTO owner;

    INSERT INTO strive.terms AS t (lexeme, collection, clip_count)
    SELECT lexeme, owner, sum(difference)
    FROM (
        SELECT unnest(tsvector_to_array(NEW.terms)), 1
        UNION ALL
        SELECT unnest(tsvector_to_array(OLD.terms)), -1
    ) AS changes (lexeme, difference)
    GROUP BY lexeme
    ON CONFLICT (lexeme, collection) DO UPDATE SET clip_count = t.clip_count + excluded.clip_count;
    RETURN NULL;
END
$$;

COMMENT ON FUNCTION strive.count_terms() IS 'Trigger: counts a clip''s words in and out.';

CREATE OR REPLACE FUNCTION strive.delete_clips() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    DELETE FROM strive.clips WHERE log_key = OLD.log_key;
    RETURN OLD;
END
$$;

COMMENT ON FUNCTION strive.delete_clips() IS
    'Trigger: deletes a log''s clips while the log can still tell count_terms their collection.';

-- From a query's text to its plan.

DO $$
BEGIN
    IF pg_catalog.to_regtype('strive.plan') IS NULL THEN
        CREATE TYPE strive.plan AS (
            rule_sql text,
            source text,
            confidence float8,
            rule_weight float8,
            dense_weight float8,
            text_weight float8,
            unmatched text,
            rule jsonb,
            rule_name text,
            targets jsonb,  -- If stored scores answer the rule: its events, each with its classes.
            covered boolean,  -- Whether the rule expresses the whole query.
            leftover text,  -- The words that it does not.
            lexemes text[],
            embedding text
        );
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION strive.make_plan(query text, collection text) RETURNS strive.plan
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    answer CONSTANT jsonb := strive.consult_planner(coalesce(query, ''), collection);
    covered CONSTANT boolean := answer #> '{plan,leftover}' = '[]';
    unmatched text;
    stale record;
BEGIN
    SELECT c.collection, c.text_model INTO stale
    FROM strive.collections c
    WHERE c.text_model <> answer ->> 'model'
        AND c.collection = coalesce(make_plan.collection, c.collection);
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format(
            'Collection %L was embedded with %s, but the worker runs %s. '
            'Restart the worker with the first, or search another collection.',
            stale.collection, stale.text_model, answer ->> 'model'
        );
    END IF;

    IF answer #>> '{plan,warning}' IS NOT NULL THEN
        RAISE WARNING '%', answer #>> '{plan,warning}';
    END IF;

    -- A word outside the rule counts as checked only if some clip's text has all of its lexemes.
    IF NOT covered THEN
        SELECT string_agg(leftover.word, ' ') INTO unmatched
        FROM jsonb_to_recordset(answer #> '{plan,leftover}') AS leftover (word text, searchable boolean)
        WHERE NOT leftover.searchable OR NOT (
            SELECT coalesce(bool_and(EXISTS (
                SELECT
                FROM strive.terms t
                WHERE t.lexeme = wanted.lexeme
                    AND t.collection = coalesce(make_plan.collection, t.collection)
                    AND t.clip_count > 0
            )), false)
            FROM unnest(to_tsvector('english', leftover.word)) AS wanted
        );
    END IF;
    RETURN jsonb_populate_record(NULL::strive.plan, answer -> 'plan' || jsonb_build_object(
        'unmatched', unmatched,
        'covered', covered,
        'leftover', (
            SELECT string_agg(word, ' ')
            FROM jsonb_to_recordset(answer #> '{plan,leftover}') AS leftover (word text)
        ),
        'lexemes', tsvector_to_array(to_tsvector('english', answer #>> '{plan,text}')),
        'embedding', answer ->> 'embedding'
    ));
END
$$;

COMMENT ON FUNCTION strive.make_plan(text, text) IS 'All that strive_search needs to know of a query.';

CREATE OR REPLACE FUNCTION public.strive_explain(query text, collection text DEFAULT NULL)
RETURNS TABLE (
    rule_sql text,
    source text,
    confidence float8,
    rule_weight float8,
    dense_weight float8,
    text_weight float8,
    unmatched text
)
LANGUAGE sql STABLE ROWS 1
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT strive.check_arguments(collection);
    SELECT p.rule_sql, p.source, p.confidence, p.rule_weight, p.dense_weight, p.text_weight, p.unmatched
    FROM strive.make_plan(query, collection) p;
$$;

COMMENT ON FUNCTION public.strive_explain(text, text) IS
    'How strive_search reads a query: its rule, the weights of the branches, and unmatched words.';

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
            meaning text,
            rule jsonb,
            rule_name text,
            targets jsonb,  -- If stored scores answer the rule: its events, each with its classes.
            facts jsonb,  -- And then the conditions that the rule puts on a log's metadata.
            covered boolean,  -- Whether the rule expresses the whole query.
            leftover text,  -- The words that it does not.
            lexemes text[],
            embedding text
        );
    END IF;
END
$$;

-- The fitted weights share out the part of the query that the rule expresses. They were fitted on
-- captioned clips, so they count as far as the clips in scope have captions.
CREATE OR REPLACE FUNCTION strive.with_fitted_weights(plan strive.plan, collection text)
RETURNS strive.plan
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    fitted record;
    rule_part CONSTANT float8 := CASE WHEN plan.covered THEN 1 ELSE plan.rule_weight END;
    kept float8;
BEGIN
    SELECT
        sum(c.caption_count) FILTER (WHERE w.calibration_id IS NOT NULL)::float8 AS caption_count,
        sum(c.clip_count)::float8 AS clip_count,
        sum(c.caption_count * w.dense_weight) AS dense,
        sum(c.caption_count * w.text_weight) AS text
    INTO fitted
    FROM strive.collections c LEFT JOIN strive.fusion_weights w USING (collection)
    WHERE c.collection = coalesce($2, c.collection);
    IF fitted.caption_count > 0 AND plan.rule IS NOT NULL THEN
        kept := 1 - plan.covered::integer * fitted.caption_count / fitted.clip_count;
        plan.dense_weight := kept * plan.dense_weight + rule_part * fitted.dense / fitted.clip_count;
        plan.text_weight := kept * plan.text_weight + rule_part * fitted.text / fitted.clip_count;
        plan.dense_weight := round(plan.dense_weight::numeric, 6);
        plan.text_weight := round(plan.text_weight::numeric, 6);
        plan.rule_weight := round((1 - plan.dense_weight - plan.text_weight)::numeric, 6);
    END IF;
    RETURN plan;
END
$$;

COMMENT ON FUNCTION strive.with_fitted_weights(strive.plan, text) IS
    'The plan, with the weights that calibration chose for a collection, or for all.';

CREATE OR REPLACE FUNCTION strive.make_plan(query text, collection text) RETURNS strive.plan
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    answer CONSTANT jsonb := strive.consult_planner(coalesce(query, ''), collection);
    covered CONSTANT boolean := answer #> '{plan,leftover}' = '[]';
    unmatched text;
    stale record;
    plan strive.plan;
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
    plan := jsonb_populate_record(NULL::strive.plan, answer -> 'plan' || jsonb_build_object(
        'unmatched', unmatched,
        'covered', covered,
        'leftover', (
            SELECT string_agg(word, ' ')
            FROM jsonb_to_recordset(answer #> '{plan,leftover}') AS leftover (word text)
        ),
        'lexemes', tsvector_to_array(to_tsvector('english', answer #>> '{plan,text}')),
        'embedding', answer ->> 'embedding'
    ));
    RETURN strive.with_fitted_weights(plan, collection);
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
    unmatched text,
    meaning text,
    leftover text
)
LANGUAGE sql STABLE ROWS 1
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT strive.check_arguments(collection);
    SELECT
        p.rule_sql, p.source, p.confidence, p.rule_weight, p.dense_weight, p.text_weight, p.unmatched,
        p.meaning, p.leftover
    FROM strive.make_plan(query, collection) p;
$$;

COMMENT ON FUNCTION public.strive_explain(text, text) IS
    'How strive_search reads a query: its rule, the weights of the branches, and unmatched words.';

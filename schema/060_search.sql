-- The search: a rule, a dense and a full-text ranking, fused by weighted reciprocal rank.

DO $$
BEGIN
    IF pg_catalog.to_regtype('strive.search_result') IS NULL THEN
        CREATE TYPE strive.search_result AS (
            rank integer,
            score float8,
            collection text,
            log_id text,
            clip_id bigint,
            start_s float8,
            end_s float8,
            track_id text,
            category text,
            caption text,
            rule text,
            rule_score float8,
            rule_rank integer,
            dense_rank integer,
            text_rank integer,
            unmatched text,
            plan_source text
        );
    END IF;
END
$$;

-- Each call is planned with its arguments, which drops the arms and joins that it does not need.
CREATE OR REPLACE FUNCTION strive.run_plan(
    plan strive.plan,
    k integer DEFAULT 20,
    collection text DEFAULT NULL,
    log_ids text[] DEFAULT NULL,
    metadata jsonb DEFAULT NULL
) RETURNS SETOF strive.search_result
LANGUAGE plpgsql STABLE ROWS 20
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan
SET jit = off
SET hnsw.ef_search = 200
SET hnsw.iterative_scan = relaxed_order
SET hnsw.max_scan_tuples = 1000000
SET hnsw.scan_mem_multiplier = 8
AS $$
#variable_conflict use_variable
DECLARE
    most_rows CONSTANT integer := 10000;
    rrf_offset CONSTANT integer := 60;
    bm25_k1 CONSTANT float8 := 1.2;
    bm25_b CONSTANT float8 := 0.75;
    least_similarity CONSTANT float8 := 0.25;  -- Unrelated texts score under this.
    depth CONSTANT integer := greatest(k, 200);
    unfiltered CONSTANT boolean := num_nonnulls(collection, log_ids, metadata) = 0;
    uses_rule CONSTANT boolean := plan.rule IS NOT NULL AND plan.rule_weight > 0;
    wanted @extschema:vector@.vector;
    any_lexeme tsquery;
    pool integer;
BEGIN
    PERFORM strive.check_arguments(collection, k);
    IF k > most_rows THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'k is %s, and the limit is %s. For all clips that a rule matches, use strive.match.',
            k, most_rows
        );
    ELSIF jsonb_typeof(metadata) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE =
            'metadata must be a JSON object, such as {"city": "PIT"}.';
    END IF;

    IF plan.rule IS NULL AND plan.lexemes = '{}' THEN
        RETURN;
    END IF;
    wanted := plan.embedding;
    -- A tsvector's text quotes each lexeme as a tsquery needs it, and lexemes hold no spaces.
    any_lexeme := nullif(replace(array_to_tsvector(plan.lexemes)::text, ' ', ' | '), '');
    -- Where words are left over, a caption may lift one of the rule's clips from further down.
    pool := CASE WHEN plan.covered THEN depth ELSE 10 * depth END;

    RETURN QUERY
    WITH scope AS NOT MATERIALIZED (
        SELECT l.log_key, l.log_id, l.metadata
        FROM strive.logs l
        WHERE (collection IS NULL OR l.collection = collection)
            AND (log_ids IS NULL OR l.log_id = ANY (log_ids))
            AND (metadata IS NULL OR l.metadata @> metadata)
    ),
    rule_scope AS NOT MATERIALIZED (
        SELECT s.log_key
        FROM scope s
        WHERE plan.facts = '[]' OR NOT EXISTS (
            SELECT
            FROM jsonb_to_recordset(plan.facts) AS fact (choices jsonb, may_lack boolean)
            WHERE NOT EXISTS (
                SELECT
                FROM jsonb_to_recordset(fact.choices) AS choice (key text, value text)
                WHERE coalesce(lower(s.metadata ->> choice.key) = lower(choice.value), fact.may_lack)
            )
        )
    ),

    stored_hits AS (
        SELECT hit.*
        FROM jsonb_to_recordset(plan.targets) AS target (event text, classes text[])
        JOIN strive.classes g ON g.name = ANY (target.classes)
        CROSS JOIN unnest(g.members) AS member
        CROSS JOIN LATERAL (
            SELECT e.*
            FROM strive.event_scores e
            LEFT JOIN rule_scope s USING (log_key)
            WHERE e.event = target.event
                AND e.category = member
                AND (unfiltered AND plan.facts = '[]' OR s.log_key IS NOT NULL)
            ORDER BY e.strength DESC, e.clip_id
            LIMIT pool
        ) hit
        WHERE plan.targets IS NOT NULL
    ),
    computed_hits AS (
        SELECT h.log_key, h.clip_id, h.start_s, h.end_s, h.strength, plan.rule_name, h.category, h.track_id
        -- Collections may share a log_id and not its metadata, so such a filter is applied twice.
        FROM strive.best_hits(
            plan.rule,
            CASE WHEN metadata IS NULL THEN pool END,
            collection,
            CASE WHEN metadata IS NULL THEN log_ids ELSE ARRAY(SELECT log_id FROM scope) END
        ) h
        WHERE plan.targets IS NULL AND (metadata IS NULL OR h.log_key IN (SELECT log_key FROM scope))
    ),
    rule_pool AS MATERIALIZED (
        SELECT best.*, row_number() OVER (ORDER BY best.strength DESC, best.clip_id) AS place
        FROM (
            SELECT DISTINCT ON (hit.clip_id) hit.*
            FROM (SELECT * FROM stored_hits UNION ALL SELECT * FROM computed_hits) hit
            WHERE uses_rule
            ORDER BY hit.clip_id, hit.strength DESC, hit.event, hit.category
        ) best
        ORDER BY place
        LIMIT pool
    ),
    rule_ranks AS (
        SELECT p.clip_id, rank() OVER (ORDER BY p.strength DESC) AS rank
        FROM rule_pool p
        WHERE p.place <= depth
    ),

    -- A summary only repeats what the rules know, so it votes only if the query has no rule.
    distances AS NOT MATERIALIZED (
        SELECT v.clip_id, v.generated, v.embedding OPERATOR(@extschema:vector@.<#>) wanted AS distance
        FROM strive.text_embeddings v
        LEFT JOIN scope s USING (log_key)
        WHERE unfiltered OR s.log_key IS NOT NULL
    ),
    dense_ranks AS (
        SELECT d.clip_id, rank() OVER (ORDER BY d.distance) AS rank
        FROM (
            (SELECT * FROM distances WHERE NOT generated ORDER BY distance LIMIT depth)
            UNION ALL
            (SELECT * FROM distances WHERE generated AND NOT uses_rule ORDER BY distance LIMIT depth)
        ) d
        WHERE plan.dense_weight > 0 AND -d.distance >= least_similarity
        ORDER BY rank, d.clip_id
        LIMIT depth
    ),

    corpus AS MATERIALIZED (
        SELECT
            sum(c.clip_count)::float8 AS clip_count,
            sum(c.token_count)::float8 / nullif(sum(c.clip_count), 0) AS mean_length
        FROM strive.collections c
        WHERE collection IS NULL OR c.collection = collection
    ),
    idf AS MATERIALIZED (
        SELECT
            t.lexeme,
            ln(((SELECT clip_count FROM corpus) + 1) / (sum(t.clip_count)::float8 + 0.5)) AS idf
        FROM strive.terms t
        WHERE t.lexeme = ANY (plan.lexemes) AND (collection IS NULL OR t.collection = collection)
        GROUP BY t.lexeme
    ),
    documents AS NOT MATERIALIZED (
        SELECT c.clip_id, c.caption IS NULL AS generated, c.terms, c.token_count
        FROM strive.clips c
        LEFT JOIN scope s USING (log_key)
        WHERE c.terms @@ any_lexeme AND (unfiltered OR s.log_key IS NOT NULL)
    ),
    text_ranks AS (
        SELECT d.clip_id, rank() OVER (ORDER BY sum(term.bm25) DESC) AS rank
        FROM (
            SELECT * FROM documents WHERE NOT generated
            UNION ALL
            SELECT * FROM documents WHERE generated AND NOT uses_rule
        ) d
        CROSS JOIN LATERAL unnest(ts_filter(setweight(d.terms, 'A', plan.lexemes), '{a}')) AS word
        JOIN idf ON idf.lexeme = word.lexeme
        -- Whole numbers add up the same in any order, so equal texts tie exactly.
        CROSS JOIN LATERAL (
            SELECT (
                1e9 * idf.idf * cardinality(word.positions) * (bm25_k1 + 1) / (
                    cardinality(word.positions)
                    + bm25_k1 * (1 - bm25_b + bm25_b * d.token_count / (SELECT mean_length FROM corpus))
                )
            )::bigint AS bm25
        ) term
        WHERE plan.text_weight > 0
        GROUP BY d.clip_id
        ORDER BY rank, d.clip_id
        LIMIT depth
    ),

    fused AS (
        SELECT
            clip_id,
            coalesce(plan.rule_weight / (rrf_offset + r.rank), 0)
            + coalesce(plan.dense_weight / (rrf_offset + d.rank), 0)
            + coalesce(plan.text_weight / (rrf_offset + t.rank), 0) AS score,
            r.rank AS rule_rank,
            d.rank AS dense_rank,
            t.rank AS text_rank
        FROM rule_ranks r
        FULL JOIN dense_ranks d USING (clip_id)
        FULL JOIN text_ranks t USING (clip_id)
        ORDER BY score DESC, clip_id
        LIMIT coalesce(k, 20)
    )
    SELECT
        (row_number() OVER (ORDER BY f.score DESC, f.clip_id))::integer,
        f.score,
        l.collection,
        l.log_id,
        f.clip_id,
        coalesce(p.start_s, c.start_s),
        coalesce(p.end_s, c.end_s),
        p.track_id,
        p.category COLLATE "default",
        coalesce(c.caption, '[generated] ' || CASE
            WHEN l.collection NOT IN (SELECT v.collection FROM strive.event_versions v) THEN c.summary
            -- The scores may have changed since ingest.
            ELSE coalesce((SELECT s.summary FROM strive.summaries(c.log_key, c.clip_id) s), 'No events.')
        END),
        p.event COLLATE "default",
        CASE WHEN p.strength > 1 THEN 1 ELSE p.strength::numeric::float8 END,
        f.rule_rank::integer,
        f.dense_rank::integer,
        f.text_rank::integer,
        plan.unmatched,
        plan.source
    FROM fused f
    JOIN strive.clips c USING (clip_id)
    JOIN strive.logs l USING (log_key)
    LEFT JOIN rule_pool p USING (clip_id)
    ORDER BY 1;
END
$$;

COMMENT ON FUNCTION strive.run_plan(strive.plan, integer, text, text[], jsonb) IS
    'strive_search for a given plan. A branch with no weight gives no ranks.';

CREATE OR REPLACE FUNCTION public.strive_search(
    query text,
    k integer DEFAULT 20,
    collection text DEFAULT NULL,
    log_ids text[] DEFAULT NULL,
    metadata jsonb DEFAULT NULL
) RETURNS SETOF strive.search_result
LANGUAGE plpgsql STABLE ROWS 20
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM strive.run_plan(strive.make_plan(query, collection), k, collection, log_ids, metadata);
END
$$;

COMMENT ON FUNCTION public.strive_search(text, integer, text, text[], jsonb) IS
    'The k clips that best fit a scenario in plain English. The other arguments filter before ranking.';

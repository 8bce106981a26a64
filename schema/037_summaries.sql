-- The text of a clip that has no caption, written from its stored scores.

CREATE OR REPLACE FUNCTION strive.summaries(log_key bigint, only_clip_id bigint DEFAULT NULL)
RETURNS TABLE (clip_id bigint, summary text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
BEGIN
    RETURN QUERY
    SELECT
        s.clip_id,
        concat_ws(
            ' ',
            string_agg(
                upper(left(told, 1)) || substr(told, 2) || '.', ' ' ORDER BY NOT of_ego, category, event
            ),
            'There is ' || string_agg(noun, ', ' ORDER BY category) FILTER (WHERE is_seen) || '.'
        ) COLLATE "default"
    FROM strive.event_scores s
    JOIN strive.events e USING (event)
    CROSS JOIN LATERAL (
        SELECT
            category = 'ego' AS of_ego,
            event = 'present' AND category <> 'ego' AS is_seen,
            CASE category
                WHEN 'ego' THEN 'the ego'
                WHEN 'animal' THEN 'an animal'
                WHEN 'cone' THEN 'a traffic cone'
                WHEN 'other' THEN 'an object'
                ELSE 'a ' || category
            END AS noun
    ) track
    CROSS JOIN LATERAL replace(e.sentence, '{}', noun) AS told
    WHERE s.log_key = $1
        AND s.clip_id = coalesce($2, s.clip_id)
        AND (is_seen OR told IS NOT NULL)
        AND (of_ego OR event NOT IN ('steady_driving', 'stopped'))  -- Too common among the others.
        -- A calibrated sum also ranks doubtful clips, with scores under a half.
        AND (s.strength >= 0.5 OR event NOT IN (
            SELECT v.event
            FROM strive.logs l JOIN strive.event_versions v USING (collection)
            WHERE l.log_key = $1 AND v.is_active AND v.rule @? '$.**.op ? (@ == "rescaled")'
        ))
    GROUP BY s.clip_id;
END
$$;

COMMENT ON FUNCTION strive.summaries(bigint, bigint) IS
    'What the events in use say of a log''s clips. A clip with nothing to tell gives no row.';

-- Users' own labels, which take precedence over captions in a calibration.

CREATE OR REPLACE FUNCTION strive.caption_hash(caption text) RETURNS bytea
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$ SELECT sha256(convert_to(caption, 'UTF8')) $$;

COMMENT ON FUNCTION strive.caption_hash(text) IS 'A caption''s key in strive.caption_readings.';

CREATE OR REPLACE FUNCTION strive.check_label() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    duration_s CONSTANT float8 := (
        SELECT l.duration_s FROM strive.logs l
        WHERE l.collection = NEW.collection AND l.log_id = NEW.log_id
    );
    fault text;
BEGIN
    IF duration_s IS NULL THEN
        PERFORM strive.check_arguments(coalesce(NEW.collection, ''));
    END IF;
    fault := CASE
        WHEN duration_s IS NULL THEN format(
            'collection %L has no such log. Load it first, or name its collection.', NEW.collection
        )
        WHEN NOT EXISTS (SELECT FROM strive.events e WHERE e.event = NEW.event) THEN format(
            'there is no event %L. Use one of: %s.',
            left(NEW.event, 80), (SELECT string_agg(event, ', ' ORDER BY event) FROM strive.events)
        )
        WHEN NOT EXISTS (SELECT FROM strive.classes c WHERE c.name = NEW.category) THEN format(
            'there is no category %L. Use one of: %s.',
            left(NEW.category, 80), (SELECT string_agg(name, ', ' ORDER BY name) FROM strive.classes)
        )
        WHEN NEW.is_positive IS NULL THEN 'is_positive is blank. Give true or false.'
        WHEN NEW.start_s NOT BETWEEN 0 AND duration_s OR NEW.end_s NOT BETWEEN 0 AND 1e9 THEN format(
            'its span is outside the log, which lasts %s s. Count seconds from the log''s start.',
            duration_s
        )
        WHEN NEW.end_s < NEW.start_s THEN 'end_s is before start_s. Swap them.'
    END;
    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE =
            format('Label for log %L: %s', left(NEW.log_id, 200), fault);
    END IF;
    RETURN NEW;
END
$$;

COMMENT ON FUNCTION strive.check_label() IS 'Trigger: explains what is wrong with a label.';

CREATE OR REPLACE FUNCTION strive.add_label(
    collection text,
    log_id text,
    event text,
    is_positive boolean,
    category text DEFAULT 'any',
    start_s float8 DEFAULT NULL,
    end_s float8 DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_column
BEGIN
    INSERT INTO strive.labels VALUES ($1, $2, $3, $4, coalesce($5, 'any'), $6, $7)
    ON CONFLICT (collection, event, log_id, category, start_s, end_s) DO UPDATE
    SET is_positive = excluded.is_positive, labelled_at = excluded.labelled_at;
END
$$;

COMMENT ON FUNCTION strive.add_label(text, text, text, boolean, text, float8, float8) IS
    'Says that a track of the category does the event in a log or a span of it, or that none does.';

CREATE OR REPLACE FUNCTION strive.mark(query text, clip_id bigint, is_right boolean) RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    clip record;
    plan strive.plan;
    labels jsonb;
    fault text;
BEGIN
    -- The clip's middle stands for it, whatever the rounding of its ends.
    SELECT l.collection, l.log_id, l.log_key, (c.start_s + c.end_s) / 2 AS middle_s INTO clip
    FROM strive.clips c JOIN strive.logs l USING (log_key)
    WHERE c.clip_id = mark.clip_id;
    IF NOT FOUND OR is_right IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'Clip %L cannot be marked %L. Give the clip_id of a fresh search, and true or false.',
            clip_id, is_right
        );
    END IF;
    plan := strive.make_plan(query, clip.collection);

    -- A wrong result has none of the query's events. A right one has the best-scoring of them.
    WITH asked AS (
        SELECT t.event, g.name AS category, max(s.strength) AS strength, count(*) OVER () AS count
        FROM jsonb_to_recordset(plan.targets) AS t (event text, classes text[])
        JOIN strive.classes g ON g.name = ANY (t.classes)
        LEFT JOIN strive.event_scores s
            ON (s.log_key, s.clip_id, s.event) = (clip.log_key, mark.clip_id, t.event)
            AND s.category = ANY (g.members)
        GROUP BY t.event, g.name
    )
    SELECT jsonb_agg(meant) INTO labels
    FROM (
        SELECT * FROM asked a
        WHERE NOT is_right OR a.count = 1 OR a.strength IS NOT NULL
        ORDER BY a.strength DESC, a.event, a.category
        LIMIT CASE WHEN is_right THEN 1 END
    ) meant;

    fault := CASE
        WHEN plan.targets IS NULL THEN 'is not one event of the library'
        WHEN NOT is_right AND NOT plan.covered THEN
            format('may be wrong for %L alone, which is no event', plan.leftover)
        WHEN NOT is_right AND plan.facts <> '[]' THEN 'may be wrong for its metadata alone'
        WHEN labels IS NULL THEN 'stands for several events, and the clip scores for none'
    END;
    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The query %L %s. Mark the result of a plainer query, or use strive.add_label.',
            left(query, 200), fault
        );
    END IF;
    PERFORM strive.add_label(
        clip.collection, clip.log_id, l.event, is_right, l.category, clip.middle_s, clip.middle_s
    )
    FROM jsonb_to_recordset(labels) AS l (event text, category text);
END
$$;

COMMENT ON FUNCTION strive.mark(text, bigint, boolean) IS
    'Labels a result of strive_search as right or wrong for its query.';

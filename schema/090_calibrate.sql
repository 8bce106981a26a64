-- Fit the library and the fusion weights to a collection's labels, and undo that.

-- With SET it could not commit, so it makes its settings at the start of each transaction.
CREATE OR REPLACE PROCEDURE public.strive_calibrate(
    collection text DEFAULT 'default',
    apply_to text DEFAULT NULL,
    events text[] DEFAULT NULL,
    labeller text DEFAULT 'grammar',
    proposer text DEFAULT 'numerical',
    seed integer DEFAULT 0,
    budget integer DEFAULT NULL,
    target_ap float8 DEFAULT 0.99,
    resume boolean DEFAULT true
)
LANGUAGE plpython3u
AS $python$
    from strive_udf.calibration import procedure
    procedure.calibrate(
        resume, collection, apply_to, events, labeller, proposer, seed, budget, target_ap
    )
$python$;

COMMENT ON PROCEDURE public.strive_calibrate(
    text, text, text[], text, text, integer, integer, float8, boolean
) IS 'Fits the events to a collection''s captions and labels. See strive.calibration_report.';

CREATE OR REPLACE FUNCTION strive.calibration_lock(collection text) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$ SELECT hashtextextended(collection, 5742) $$;

COMMENT ON FUNCTION strive.calibration_lock(text) IS
    'The advisory lock that a calibration holds on its collections.';

CREATE OR REPLACE FUNCTION strive.roll_back(collection text, event text DEFAULT NULL)
RETURNS TABLE (calibration_id bigint, restored text, version integer)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    undone bigint;
BEGIN
    PERFORM strive.check_arguments(coalesce(collection, ''));
    IF NOT pg_try_advisory_xact_lock(strive.calibration_lock(collection)) THEN
        RAISE lock_not_available USING MESSAGE = format(
            'Collection %L is being calibrated. Wait for that to end, or cancel it.', collection
        );
    END IF;

    -- The last calibration of which something is still in use.
    SELECT max(c.calibration_id) INTO undone
    FROM strive.calibrations c
    WHERE c.apply_to = $1 AND (
        $2 IS NULL AND c.calibration_id IN (SELECT w.calibration_id FROM strive.fusion_weights w)
        OR EXISTS (
            SELECT
            FROM strive.calibration_results r JOIN strive.library l USING (event, version)
            WHERE r.calibration_id = c.calibration_id AND r.adopted
                AND l.collection = $1 AND r.event = coalesce($2, r.event)
        )
    );
    IF undone IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format(
            'Collection %L uses no calibration%s. strive.library shows the versions in use.',
            collection, coalesce(' of ' || quote_literal(left(event, 80)), '')
        );
    END IF;

    FOR calibration_id, restored, version IN
        SELECT undone, r.event, r.version_before
        FROM strive.calibration_results r JOIN strive.library l USING (event, version)
        WHERE r.calibration_id = undone AND r.adopted
            AND l.collection = $1 AND r.event = coalesce($2, r.event)
        ORDER BY r.event
    LOOP
        PERFORM strive.use_version(collection, restored, version);
        RETURN NEXT;
    END LOOP;

    IF event IS NULL THEN
        RETURN QUERY
        SELECT undone, 'fusion weights', NULL::integer
        FROM strive.fusion_weights w
        WHERE w.calibration_id = undone;
        UPDATE strive.calibrations c SET rolled_back_at = now()
        WHERE c.apply_to = $1 AND c.calibration_id >= undone AND c.rolled_back_at IS NULL;
    END IF;
END
$$;

COMMENT ON FUNCTION strive.roll_back(text, text) IS
    'Undoes a collection''s last calibration, or its change to one event. Lists what it restored.';

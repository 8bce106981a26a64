"""Labels, calibrations with their trials, and fusion weights."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Keyed by names and times, not by clip_id, so that they outlive loading a log again.
_LABELS = """
CREATE TABLE strive.labels (
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    log_id text NOT NULL,
    event text COLLATE "C" NOT NULL REFERENCES strive.events ON DELETE CASCADE,
    is_positive boolean NOT NULL,
    category text NOT NULL DEFAULT 'any',
    start_s float8,
    end_s float8,
    labelled_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE NULLS NOT DISTINCT (collection, event, log_id, category, start_s, end_s)
);
COMMENT ON TABLE strive.labels IS
    'Your own labels: some track of the category does the event in a span of a log, or none does.';

CREATE TRIGGER check_label BEFORE INSERT OR UPDATE ON strive.labels
FOR EACH ROW EXECUTE FUNCTION strive.check_label();

CREATE TABLE strive.caption_readings (
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    caption_hash bytea NOT NULL,
    mentions jsonb NOT NULL,
    PRIMARY KEY (collection, caption_hash)
);
COMMENT ON TABLE strive.caption_readings IS
    'What the last calibration read in each distinct caption. See strive.weak_labels.';

CREATE VIEW strive.weak_labels WITH (security_invoker) AS
SELECT
    c.collection, c.log_id, m.event, m.is_positive, array_to_string(m.classes, ' ') AS categories,
    c.start_s, c.end_s, c.caption
FROM strive.captions c
JOIN strive.caption_readings r
    ON r.collection = c.collection AND r.caption_hash = strive.caption_hash(c.caption)
CROSS JOIN jsonb_to_recordset(r.mentions) AS m (event text, classes text[], is_positive boolean);
COMMENT ON VIEW strive.weak_labels IS
    'The events that captions state or deny. is_positive is NULL where a caption leaves it open.';
"""

_CALIBRATIONS = """
CREATE TABLE strive.calibrations (
    calibration_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    apply_to text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    events text[] NOT NULL,
    labeller text NOT NULL,
    proposer text NOT NULL,
    seed integer NOT NULL,
    budget integer NOT NULL,
    target_ap float8 NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    rolled_back_at timestamptz
);
COMMENT ON TABLE strive.calibrations IS
    'Each run of strive_calibrate. finished_at is NULL while it runs, or if it stopped.';

CREATE TABLE strive.calibration_results (
    calibration_id bigint NOT NULL REFERENCES strive.calibrations ON DELETE CASCADE,
    event text COLLATE "C" NOT NULL REFERENCES strive.events ON DELETE CASCADE,
    positives integer NOT NULL,
    negatives integer NOT NULL,
    ap_before float8,
    ap_after float8,
    adopted boolean NOT NULL,
    reason text NOT NULL,
    version_before integer NOT NULL,
    version integer NOT NULL,
    trial_count integer NOT NULL,
    PRIMARY KEY (calibration_id, event)
);
COMMENT ON TABLE strive.calibration_results IS
    'What a calibration did with each event. AP is on logs that the search did not see.';

CREATE VIEW strive.calibration_report WITH (security_invoker) AS
SELECT c.collection, c.apply_to, r.*
FROM strive.calibrations c
JOIN strive.calibration_results r USING (calibration_id)
WHERE c.calibration_id IN (SELECT max(calibration_id) FROM strive.calibrations GROUP BY apply_to);
COMMENT ON VIEW strive.calibration_report IS 'The results of each collection''s last calibration.';

CREATE TABLE strive.calibration_trials (
    calibration_id bigint NOT NULL REFERENCES strive.calibrations ON DELETE CASCADE,
    trial integer NOT NULL,
    round integer NOT NULL,
    ap float8,
    fold integer,
    event text COLLATE "C" NOT NULL,
    proposer text NOT NULL,
    change text NOT NULL,
    error text,
    rule jsonb,
    PRIMARY KEY (calibration_id, event, trial)
);
COMMENT ON TABLE strive.calibration_trials IS
    'Every candidate that a calibration scored, with its AP on the labels that its search saw.';

CREATE TABLE strive.fitted_weights (
    calibration_id bigint PRIMARY KEY REFERENCES strive.calibrations ON DELETE CASCADE,
    rule_weight float8 NOT NULL,
    dense_weight float8 NOT NULL,
    text_weight float8 NOT NULL
);
COMMENT ON TABLE strive.fitted_weights IS 'The fusion weights that each calibration chose.';

CREATE VIEW strive.fusion_weights WITH (security_invoker) AS
SELECT DISTINCT ON (c.apply_to) c.apply_to AS collection, w.*
FROM strive.calibrations c
JOIN strive.fitted_weights w USING (calibration_id)
WHERE c.rolled_back_at IS NULL
ORDER BY c.apply_to, w.calibration_id DESC;
COMMENT ON VIEW strive.fusion_weights IS
    'How far each collection trusts each branch, where the rule covers a query.';
"""


def upgrade() -> None:
    for statements in _LABELS, _CALIBRATIONS:
        op.get_bind().exec_driver_sql(statements)

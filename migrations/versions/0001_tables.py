"""The tables and views."""

from alembic import op

revision = "0001"
down_revision = None

_TRACK_TABLE_FIELDS = (
    "x_m y_m forward_m left_m yaw_rad length_m width_m speed_mps accel_mps2 yaw_rate_radps"
)
_DERIVED_FIELDS = (
    "heading_rad curvature_per_m lateral_accel_mps2 slip_rad lane_shift_m distance_m gap_m "
    "closing_speed_mps ttc_s headway_s along_m lateral_m road_angle_rad extent_m lane lane_type "
    "lane_angle_rad lane_change on_intersection in_drivable_area intersection_distance_m "
    "crossing_distance_m governed_lane"
)
_SCENE_FIELDS = ("scene:x_m", "scene:y_m", "scene:yaw_rad", "scene:vx_mps", "scene:vy_mps")
_FIELDS = f"{_TRACK_TABLE_FIELDS} {_DERIVED_FIELDS}".split()

_LOGS = """
CREATE TABLE strive.collections (
    collection text PRIMARY KEY CHECK (collection <> ''),
    text_model text NOT NULL,
    fields text[] NOT NULL DEFAULT '{}',
    attributes text[] NOT NULL DEFAULT '{}',
    clip_count bigint NOT NULL DEFAULT 0,
    caption_count bigint NOT NULL DEFAULT 0,
    token_count bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);
COMMENT ON TABLE strive.collections IS 'One row for each source of perception.';

CREATE TABLE strive.logs (
    collection text NOT NULL REFERENCES strive.collections,
    log_id text NOT NULL,
    metadata jsonb NOT NULL,
    duration_s float8 GENERATED ALWAYS AS ((end_ns - start_ns)::float8 / 1e9) STORED,
    start_ns bigint NOT NULL,
    end_ns bigint NOT NULL,
    track_count integer NOT NULL,
    sample_count integer NOT NULL,
    has_map boolean NOT NULL,
    clip_count integer NOT NULL,
    clip_ns bigint NOT NULL CHECK (clip_ns > 0),
    source text NOT NULL,
    source_metadata jsonb NOT NULL,
    content_hash bytea NOT NULL,
    loaded_at timestamptz NOT NULL DEFAULT now(),
    log_key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    UNIQUE (log_id, collection)
);
CREATE INDEX ON strive.logs (collection, log_key);
CREATE INDEX ON strive.logs (collection) WHERE has_map;
CREATE INDEX ON strive.logs USING gin (metadata jsonb_path_ops);
COMMENT ON TABLE strive.logs IS 'One row for each log. Its key is (collection, log_id).';

CREATE TABLE strive.captions (
    collection text NOT NULL REFERENCES strive.collections,
    log_id text NOT NULL,
    ordinal integer NOT NULL,
    caption text NOT NULL,
    start_s float8,
    end_s float8,
    PRIMARY KEY (collection, log_id, ordinal)
);
COMMENT ON TABLE strive.captions IS 'Captions as supplied, also for logs not yet loaded.';

CREATE TABLE strive.log_metadata (
    collection text NOT NULL REFERENCES strive.collections,
    log_id text NOT NULL,
    metadata jsonb NOT NULL,
    PRIMARY KEY (collection, log_id)
);
COMMENT ON TABLE strive.log_metadata IS 'Metadata as supplied, also for logs not yet loaded.';

CREATE TABLE strive.known_values (
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    is_attribute boolean NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    clip_count bigint NOT NULL,
    word_starts text[] NOT NULL GENERATED ALWAYS AS (
        strive.word_starts(CASE value WHEN 'true' THEN key ELSE value END)
    ) STORED,
    PRIMARY KEY (key, is_attribute, collection, value)
) WITH (fillfactor = 50);
CREATE INDEX ON strive.known_values USING gin (word_starts);
COMMENT ON TABLE strive.known_values IS
    'The words in metadata and attributes that a query can name. Other values count as empty.';

-- At commit, so that writers hold their collection's row only briefly.
CREATE CONSTRAINT TRIGGER count_values AFTER INSERT OR UPDATE OF metadata OR DELETE ON strive.logs
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION strive.count_values();
"""

# Packed columns stay in the row while they fit a page, and are never compressed: both for speed.
_SIGNALS = """
CREATE TABLE strive.blocks (
    log_key bigint NOT NULL REFERENCES strive.logs ON DELETE CASCADE,
    block_key bigint PRIMARY KEY,
    sample_count integer NOT NULL,
    category text COLLATE "C" NOT NULL,
    track_ids bytea STORAGE EXTERNAL NOT NULL,
    layout bytea STORAGE EXTERNAL NOT NULL,
    labels text[] NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON strive.blocks (log_key, block_key, category);
COMMENT ON TABLE strive.blocks IS 'The tracks of one class in one log. See strive.samples.';

CREATE TABLE strive.maps (
    log_key bigint PRIMARY KEY REFERENCES strive.logs ON DELETE CASCADE,
    lane_links bytea NOT NULL
);
COMMENT ON TABLE strive.maps IS 'How the lanes that a log''s tracks used relate to each other.';

CREATE TABLE strive.signals (
    block_key bigint NOT NULL REFERENCES strive.blocks ON DELETE CASCADE,
    encoding smallint NOT NULL,
    field text COLLATE "C" NOT NULL,
    data bytea STORAGE EXTERNAL NOT NULL,
    PRIMARY KEY (block_key, field)
) PARTITION BY LIST (field);
COMMENT ON TABLE strive.signals IS 'One packed field of one block. See strive.samples.';
"""

# A partition for each built-in field, so that a rule reads only the pages of its own fields.
_PARTITIONS = "".join(
    f"CREATE TABLE strive.signals_{name} PARTITION OF strive.signals {bound} "
    "WITH (toast_tuple_target = 8160);"
    for name, bound in [
        *((name, f"FOR VALUES IN ('{name}')") for name in _FIELDS),
        ("scene", f"FOR VALUES IN {_SCENE_FIELDS}"),
        ("other", "DEFAULT"),
    ]
)

_SAMPLES = f"""
CREATE VIEW strive.samples WITH (security_invoker) AS
SELECT
    l.collection,
    l.log_id,
    s.track_id,
    b.category COLLATE "default" AS category,
    s.subclass,
    s.source_category,
    l.start_ns + s.t_ns AS timestamp_ns,
    ((l.start_ns + s.t_ns) * 1e-9)::float8 AS timestamp_s,
    s.t_ns::float8 / 1e9 AS elapsed_s,
    {", ".join(f"s.{name}" for name in _FIELDS)},
    s.fields,
    s.attributes
FROM strive.logs l
JOIN strive.blocks b USING (log_key)
CROSS JOIN LATERAL (
    SELECT array_agg(field) AS fields, array_agg(encoding) AS encodings, array_agg(data) AS data
    FROM strive.signals
    WHERE block_key = b.block_key
) c
CROSS JOIN LATERAL strive.unpack_block(
    b.sample_count, b.layout, b.track_ids, b.labels, c.fields, c.encodings, c.data
) AS s (
    track_id text,
    subclass text,
    source_category text,
    t_ns bigint,
    {", ".join(f"{name} float8" for name in _FIELDS)},
    fields jsonb,
    attributes jsonb
);
COMMENT ON VIEW strive.samples IS 'The stored signals: one row for each track and time.';
"""

_CLIPS = """
CREATE TABLE strive.clips (
    clip_id bigint PRIMARY KEY,
    log_key bigint NOT NULL REFERENCES strive.logs ON DELETE CASCADE,
    start_s float8 NOT NULL,
    end_s float8 NOT NULL,
    caption text,
    summary text NOT NULL,
    terms tsvector NOT NULL,
    token_count integer NOT NULL
);
CREATE INDEX ON strive.clips (log_key);
CREATE INDEX ON strive.clips USING gin (terms) WHERE caption IS NOT NULL;
CREATE INDEX ON strive.clips USING gin (terms) WHERE caption IS NULL;
COMMENT ON TABLE strive.clips IS
    'What a search ranks. A clip''s text is its caption, or else its generated summary.';

CREATE TABLE strive.terms (
    lexeme text COLLATE "C" NOT NULL,
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    clip_count bigint NOT NULL,
    PRIMARY KEY (lexeme, collection)
) WITH (fillfactor = 50);
COMMENT ON TABLE strive.terms IS 'Document frequencies, for BM25.';

CREATE TRIGGER count_terms AFTER INSERT OR UPDATE OR DELETE ON strive.clips
FOR EACH ROW EXECUTE FUNCTION strive.count_terms();
CREATE TRIGGER delete_clips BEFORE DELETE ON strive.logs
FOR EACH ROW EXECUTE FUNCTION strive.delete_clips();

CREATE TABLE strive.text_embeddings (
    clip_id bigint PRIMARY KEY REFERENCES strive.clips ON DELETE CASCADE,
    log_key bigint NOT NULL,
    generated boolean NOT NULL,
    model text NOT NULL,
    embedding vector(384) NOT NULL
);
CREATE INDEX ON strive.text_embeddings (log_key);
CREATE INDEX captions_hnsw ON strive.text_embeddings USING hnsw (embedding vector_ip_ops)
WHERE NOT generated;
CREATE INDEX summaries_hnsw ON strive.text_embeddings USING hnsw (embedding vector_ip_ops)
WHERE generated;
COMMENT ON TABLE strive.text_embeddings IS 'The unit vector of each clip''s text.';

CREATE TABLE strive.motion_profiles (
    clip_id bigint PRIMARY KEY REFERENCES strive.clips ON DELETE CASCADE,
    draw bigint NOT NULL,
    collection text NOT NULL,
    profile bytea NOT NULL
);
CREATE INDEX ON strive.motion_profiles (collection, clip_id);
CREATE INDEX ON strive.motion_profiles (collection, draw);
COMMENT ON TABLE strive.motion_profiles IS
    'The ego''s motion in each clip that has it. The lowest draws are a fair sample.';
"""

_LIBRARY = """
CREATE TABLE strive.classes (name text PRIMARY KEY, members text[] NOT NULL);
COMMENT ON TABLE strive.classes IS 'The classes and groups that strive.objects accepts.';

CREATE TABLE strive.events (
    event text COLLATE "C" PRIMARY KEY,
    description text NOT NULL,
    rule_sql text NOT NULL,
    rule jsonb NOT NULL,
    mining_rule jsonb,
    is_builtin boolean NOT NULL,
    sentence text  -- For generated summaries, with {} for the track.
);
COMMENT ON TABLE strive.events IS
    'The uncalibrated events. rule ranks clips. mining_rule, if any, says when the event holds.';

CREATE TABLE strive.event_versions (
    collection text NOT NULL REFERENCES strive.collections ON DELETE CASCADE,
    event text COLLATE "C" NOT NULL REFERENCES strive.events ON DELETE CASCADE,
    version integer NOT NULL CHECK (version > 0),
    is_active boolean NOT NULL,
    note text,
    created_at timestamptz NOT NULL DEFAULT now(),
    rule_sql text NOT NULL,
    rule jsonb NOT NULL,
    mining_rule jsonb,
    PRIMARY KEY (collection, event, version)
);
CREATE UNIQUE INDEX ON strive.event_versions (collection, event) WHERE is_active;
COMMENT ON TABLE strive.event_versions IS 'The rules that a collection has had for an event.';

CREATE VIEW strive.library WITH (security_invoker) AS
SELECT
    c.collection,
    e.event,
    coalesce(v.version, 0) AS version,
    e.description,
    e.is_builtin,
    coalesce(v.rule_sql, e.rule_sql) AS rule_sql,
    coalesce(v.rule, e.rule) AS rule,
    CASE WHEN v.version IS NULL THEN e.mining_rule ELSE v.mining_rule END AS mining_rule
FROM strive.collections c
CROSS JOIN strive.events e
LEFT JOIN strive.event_versions v
    ON v.collection = c.collection AND v.event = e.event AND v.is_active;
COMMENT ON VIEW strive.library IS
    'The rule that each collection uses for each event. Version 0 is the uncalibrated one.';

CREATE TABLE strive.library_stamp (stamp bigint NOT NULL);
INSERT INTO strive.library_stamp VALUES (0);
COMMENT ON TABLE strive.library_stamp IS 'One number, which rises with each change to an event.';

CREATE TABLE strive.event_scores (
    log_key bigint NOT NULL REFERENCES strive.logs ON DELETE CASCADE,
    clip_id bigint NOT NULL,
    start_s float8 NOT NULL,
    end_s float8 NOT NULL,
    strength real NOT NULL,
    event text COLLATE "C" NOT NULL,
    category text COLLATE "C" NOT NULL,
    track_id text NOT NULL,
    PRIMARY KEY (log_key, event, category, clip_id)
);
CREATE INDEX ON strive.event_scores (event, category, strength DESC, clip_id);
COMMENT ON TABLE strive.event_scores IS
    'The best occurrence of each event, by each class, in each clip.';
"""


def upgrade() -> None:
    for statements in _LOGS, _SIGNALS, _PARTITIONS, _SAMPLES, _CLIPS, _LIBRARY:
        op.get_bind().exec_driver_sql(statements)

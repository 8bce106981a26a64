"""Time strive_similar against a DTW library, and check that both find the same clips.

The profiles are those of synthetic drives. Only the rows that strive_similar reads are stored.
"""

import argparse
import statistics
import time
from itertools import islice

import harness
import numpy as np
import psutil

import strive_sql
from strive_sql.demo import traffic
from strive_sql.geometry import motion
from strive_sql.geometry.timeline import Timeline
from strive_sql.ingest import blocks, motion_profile
from strive_udf import similarity
from strive_udf.batch import CLIPS_PER_LOG

K = 20
BATCH_CLIPS = 4000


def ego_profiles(logs):
    """Return what ingest would store. Deriving many egos at once, and nothing else, is quicker."""
    starts = np.cumsum([0, *(log.track_starts[1] for log in logs)])
    t_ns = np.concatenate(
        [log.timestamp_ns[: log.track_starts[1]] - log.timestamp_ns.min() for log in logs]
    )
    pose = (
        np.concatenate([log.fields[name][: log.track_starts[1]] for log in logs])
        for name in ("x_m", "y_m", "yaw_rad")
    )
    timeline, unknown = Timeline.of(t_ns, starts), np.full(len(t_ns), np.nan)
    world = motion.estimate(timeline, *pose, np.ones(len(logs), np.bool_))
    fields = motion.own_fields(timeline, world, unknown, unknown)
    for track, log in enumerate(logs):
        rows, end_ns = timeline.rows(track), int(np.ptp(log.timestamp_ns))
        ego = {name: fields[name][rows] for name in motion_profile.FIELDS}
        yield motion_profile.of_clips(t_ns[rows], ego, end_ns + 1, end_ns)[0]


def fill(connection, clip_count):
    logs = (drive.log for drive in traffic(clip_count))
    groups = iter(lambda: list(islice(logs, 200)), [])
    with connection.transaction():
        connection.execute("SET LOCAL session_replication_role = replica")  # No search statistics.
        connection.execute("INSERT INTO strive.collections VALUES ('benchmark', '')")
        with connection.cursor().copy("COPY strive.motion_profiles FROM STDIN") as copy:
            named = (pair for g in groups for pair in zip(g, ego_profiles(g), strict=True))
            for key, (log, profile) in enumerate(named, 1):
                if key <= 100:
                    ingested = blocks.pack(log).motion_profiles[0]
                    np.testing.assert_allclose(*unpacked([profile, ingested]), atol=1e-3)
                draw = motion_profile.draw(log.log_id, 0)
                copy.write_row((key * CLIPS_PER_LOG, draw, "benchmark", profile))
        connection.execute(
            f"""
            INSERT INTO strive.logs (
                collection, log_id, metadata, start_ns, end_ns, track_count, sample_count, has_map,
                clip_count, clip_ns, source, source_metadata, content_hash, log_key
            ) OVERRIDING SYSTEM VALUE
            SELECT 'benchmark', n, '{{}}', 0, 0, 1, 0, false, 1, 1, 'synthetic', '{{}}', '', n
            FROM generate_series(1, {clip_count}) n;
            INSERT INTO strive.clips
            SELECT log_key * {CLIPS_PER_LOG}, log_key, 0, 0, NULL, '', '', 0 FROM strive.logs
            """
        )
    connection.execute("VACUUM ANALYZE")


def unpacked(profiles):
    return np.frombuffer(bytearray().join(profiles), "<f4").reshape(len(profiles), 2, -1)


def dtaidistance_dtw(query, others, most=None):
    from dtaidistance import dtw

    series = np.vstack([query, others])
    block = (0, 1), (1, len(series))
    found = dtw.distance_matrix_fast(
        series, max_dist=most, use_pruning=False, block=block, compact=True, parallel=False
    )
    return np.asarray(found)


def wildboar_dtw(query, others):
    from wildboar.distance import pairwise_distance

    return pairwise_distance(query[None], others, metric="dtw").ravel()


def every_pair(dtw, query, channels, weights):
    total = sum(weights[c] * dtw(query[c], channels[c]) for c in (0, 1))
    return np.argsort(total, kind="stable")[: K + 1]


def abandoning(query, channels, weights):
    """dtaidistance at its best: it gives up on a pair that cannot reach the top any more."""
    total, limit = np.full(channels.shape[1], np.inf), None
    edges = [0, 100, 1000, *range(BATCH_CLIPS, len(total), BATCH_CLIPS), len(total)]
    for part in map(slice, edges[:-1], edges[1:]):
        speed = weights[1] * dtaidistance_dtw(
            query[1], channels[1, part], limit and limit / weights[1]
        )
        if len(rest := np.flatnonzero(np.isfinite(speed))):
            total[part][rest] = speed[rest] + weights[0] * dtaidistance_dtw(
                query[0], channels[0, part][rest], limit and limit / weights[0]
            )
        limit = np.partition(total[: part.stop], K)[K] * 1.000001
    return np.argsort(total, kind="stable")[: K + 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=20)
    parser.add_argument("--wildboar", action="store_true", help="it needs scikit-learn below 1.8")
    arguments = parser.parse_args()
    client = strive_sql.connect(harness.database(f"similar_{arguments.clips}", []))
    connection = client.connection
    if not connection.execute("SELECT FROM strive.logs LIMIT 1").rowcount:
        fill(connection, arguments.clips)
    harness.pin_to_one_core(connection)

    stored = connection.execute(
        "SELECT clip_id, draw, profile FROM strive.motion_profiles ORDER BY 1"
    )
    clip_ids, draws, data = zip(*stored, strict=True)
    clip_ids, profiles = np.array(clip_ids), unpacked(data)
    scales = similarity.scales_of(profiles[np.argsort(draws)[: similarity.SCALE_CLIPS]])
    channels = np.ascontiguousarray(profiles.transpose(1, 0, 2), np.float64)
    weights = np.array([1, 2]) / scales
    parts = np.array_split(np.arange(len(profiles)), -(-len(profiles) // BATCH_CLIPS))
    batches = [(part, profiles[part]) for part in parts]

    def in_sql(row):
        return [clip.clip_id // CLIPS_PER_LOG - 1 for clip in client.similar(int(clip_ids[row]), K)]

    methods = {
        "strive_similar, from the table": in_sql,
        "its search, in memory": lambda row: similarity.nearest(
            profiles[row], batches, scales, K + 1
        )[0],
        "dtaidistance, every pair": lambda row: every_pair(
            dtaidistance_dtw, channels[:, row], channels, weights
        ),
        "dtaidistance, abandoning early": lambda row: abandoning(
            channels[:, row], channels, weights
        ),
    }
    if arguments.wildboar:
        methods["wildboar, every pair"] = lambda row: every_pair(
            wildboar_dtw, channels[:, row], channels, weights
        )

    backend = psutil.Process(connection.info.backend_pid)
    queries = np.random.default_rng(0).choice(len(profiles), arguments.queries, replace=False)
    print(f"{len(profiles):,} synthetic clips, {len(queries)} queries, {harness.machine()}")
    print(
        "| Top 20 by | Mean CPU ms | Median ms | Slowest ms | Same clips |\n|---|---|---|---|---|"
    )
    expected = None
    for name, method in methods.items():
        method(0)
        found, times_ms = [], []
        started_s = time.process_time() + sum(backend.cpu_times()[:2])
        for row in queries:
            begun_s = time.perf_counter()
            found.append([other for other in method(row) if other != row][:K])
            times_ms.append((time.perf_counter() - begun_s) * 1e3)
        cpu_s = time.process_time() + sum(backend.cpu_times()[:2]) - started_s
        expected = expected or found
        same = sum(a == b for a, b in zip(found, expected, strict=True))
        print(
            f"| {name} | {cpu_s * 1e3 / len(queries):.0f} | {statistics.median(times_ms):.0f} "
            f"| {max(times_ms):.0f} | {same} of {len(queries)} |"
        )


if __name__ == "__main__":
    main()

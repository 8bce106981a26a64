"""Time STRIVE-D's cut-in rule in strive.match, Polars, DuckDB and PostgreSQL's window functions.

All four get the same synthetic samples and one core, and their answers are compared. The peers
get their best case: only the columns that the rule reads, sorted, with integer keys, and with
each stretch between gaps numbered beforehand. They return no track and no time window.
The rule runs on cars and trucks, as in the paper, and then on every class.

    python benchmarks/rule_speed.py [--clips 10100] [--seed 101]
"""

import os

os.environ["POLARS_MAX_THREADS"] = "1"  # Read when Polars is imported.

import argparse
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import psycopg
from harness import machine, median_ms, pin_to_one_core, traffic_database

from strive_sql.demo import traffic
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf.taxonomy import CLASSES

OURS = """
    SELECT * FROM strive.match(strive.rule(
        subject => strive.objects({classes}),
        gates => ARRAY[strive.gate('distance_m', '<', 40)],
        scores => ARRAY[strive.change('lateral_m', window_s => 4, scale => 14)]))
"""
WINDOWS = """
    SELECT clip, least(1, max(change) / 14) AS score
    FROM (
        SELECT
            clip,
            min(distance_m) OVER w AS nearest_m,
            greatest(lateral_m - min(lateral_m) OVER w, max(lateral_m) OVER w - lateral_m) AS change
        FROM samples
        WHERE category IN ({classes})
        WINDOW w AS (PARTITION BY run ORDER BY t_ns RANGE 4000000000 PRECEDING)
    ) windows
    WHERE nearest_m < 40 AND change > 0
    GROUP BY clip
"""


def sample_table(clip_count: int, seed: int) -> pl.DataFrame:
    parts, run_count = [], 0
    for clip, drive in enumerate(traffic(clip_count, seed)):
        batch = as_batch([pack(drive.log)])
        run_sizes = np.diff(batch.run_starts)
        columns = {
            "clip": np.full(len(batch), clip, np.int32),
            "run": np.repeat(run_count + np.arange(len(run_sizes), dtype=np.int32), run_sizes),
            "category": np.repeat(batch.track_category, np.diff(batch.track_starts)),
            "t_ns": batch.t_ns,
            **{name: batch.field(name).astype(np.float32) for name in ("distance_m", "lateral_m")},
        }
        parts.append(pl.DataFrame(columns, nan_to_null=True))
        run_count += len(run_sizes)
    names = pl.col("category").replace_strict(
        dict(enumerate(CLASSES)), return_dtype=pl.Enum(CLASSES)
    )
    return pl.concat(parts).with_columns(names)


def polars_scores(path: Path, classes: tuple[str, ...], grouped: bool) -> pl.DataFrame:
    """Window each run as a group, or put the runs a minute apart on one clock."""
    clock = (
        pl.col("t_ns") if grouped else pl.col("t_ns") + pl.col("run").cast(pl.Int64) * 60 * 10**9
    )
    window = {"by": "clock", "window_size": "4000000000i", "closed": "both"}
    lateral_m = pl.col("lateral_m")
    columns = {
        "low_m": lateral_m.rolling_min_by(**window),
        "high_m": lateral_m.rolling_max_by(**window),
        "nearest_m": pl.col("distance_m").rolling_min_by(**window),
    }
    return (
        pl.scan_parquet(path)
        .filter(pl.col("category").is_in(classes))
        .with_columns(clock=clock if grouped else clock.set_sorted())
        .with_columns(**{name: c.over("run") if grouped else c for name, c in columns.items()})
        .with_columns(
            change=pl.max_horizontal(lateral_m - pl.col("low_m"), pl.col("high_m") - lateral_m)
        )
        .filter(pl.col("nearest_m") < 40, pl.col("change") > 0)
        .group_by("clip")
        .agg(score=(pl.col("change").max() / 14).clip(0, 1))
        .collect()
    )


def load_rows(connection: psycopg.Connection, samples: pl.DataFrame) -> None:
    connection.execute(
        "CREATE TEMP TABLE samples "
        "(clip int, run int, category text, t_ns bigint, distance_m real, lateral_m real)"
    )
    with connection.cursor().copy("COPY samples FROM STDIN (FORMAT csv)") as copy:
        for part in samples.iter_slices(500_000):
            copy.write(part.write_csv(include_header=False))
    connection.execute("CREATE INDEX ON samples (run, t_ns)")
    connection.execute("ANALYZE samples")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=10_100)
    parser.add_argument("--seed", type=int, default=101)
    options = parser.parse_args()
    url = traffic_database(options.clips, options.seed)
    samples = sample_table(options.clips, options.seed)

    with psycopg.connect(url, autocommit=True) as server, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.parquet")
        samples.write_parquet(path, compression="uncompressed")
        duck = duckdb.connect(config={"threads": 1})
        duck.execute("CREATE TABLE samples AS FROM read_parquet(?)", [str(path)])
        server.execute("SET temp_buffers = '2GB'; SET work_mem = '1GB'")
        server.execute("SET max_parallel_workers_per_gather = 0")
        load_rows(server, samples)
        pin_to_one_core(server)

        print(f"{len(samples):,} synthetic samples in {options.clips:,} clips; {machine()}")
        print(f"Polars {pl.__version__}, DuckDB {duckdb.__version__}")
        for classes in ("car", "truck"), tuple(name for name in CLASSES if name != "ego"):
            share = samples["category"].is_in(classes).mean()
            print(f"\n{len(classes)} classes, {share:.0%} of the samples")
            compare(server, duck, path, classes)


def compare(
    server: psycopg.Connection,
    duck: duckdb.DuckDBPyConnection,
    path: Path,
    classes: tuple[str, ...],
) -> None:
    ours, windows = (text.format(classes=", ".join(map(repr, classes))) for text in (OURS, WINDOWS))
    contenders = {
        "strive.match": (lambda: server.execute(ours).fetchall(), 9),
        "Polars, by group": (lambda: polars_scores(path, classes, True).rows(), 5),
        "Polars, one clock": (lambda: polars_scores(path, classes, False).rows(), 5),
        "DuckDB": (lambda: duck.execute(windows).fetchall(), 3),
        "PostgreSQL windows": (lambda: server.execute(windows).fetchall(), 1),
    }
    print(f"{'':20}{'ms':>10}{'ratio':>8}{'clips':>8}{'worst difference':>18}")
    expected, ours_ms = None, None
    for name, (run, repeats) in contenders.items():
        rows = run()  # Also warms the caches.
        scores = (
            dict(rows) if expected else {int(row[1].rpartition("-")[2]): row[4] for row in rows}
        )
        time_ms = median_ms(run, repeats)
        expected, ours_ms = expected or scores, ours_ms or time_ms
        worst = max(abs(scores.get(clip, 0) - expected.get(clip, 0)) for clip in scores | expected)
        print(f"{name:20}{time_ms:10.1f}{time_ms / ours_ms:8.1f}{len(scores):8}{worst:18.1e}")
        if worst > 1e-5:
            raise SystemExit(f"{name} disagrees with strive.match.")


if __name__ == "__main__":
    main()

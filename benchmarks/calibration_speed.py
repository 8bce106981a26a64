"""Time the calibration of the whole library on synthetic traffic, and on ten times as much.

    python benchmarks/calibration_speed.py [--clips 1147 11470] [--seed 5]

The demo's captions name few events, which leaves most with too few positives to fit. So the second
run adds a label for every scripted event, a fifth of them wrong.
"""

import argparse
import os
import time
from pathlib import Path
from random import Random

from harness import machine, traffic_database

import strive_sql
from strive_sql.demo import traffic

COLLECTION = "benchmark"
WRONG_SHARE = 0.2
_LABEL = """
    INSERT INTO strive.labels (collection, log_id, event, category, is_positive)
    VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
"""


def label(client: strive_sql.Client, clip_count: int, seed: int) -> None:
    truth = {
        drive.log.log_id: sorted({(known.event, known.category) for known in drive.events})
        for drive in traffic(clip_count, seed)
    }
    rng, log_ids = Random(seed), list(truth)
    said = {
        (rng.choice(log_ids) if rng.random() < WRONG_SHARE else log_id, event, category)
        for log_id, facts in truth.items()
        for event, category in facts
    }
    stated = {(log_id, event) for log_id, event, _ in said}
    events = {event for _, event in stated}
    denied = {(log_id, event) for log_id in log_ids for event in events} - stated
    rows = [(*fact, True) for fact in said] + [(*pair, "any", False) for pair in denied]
    with client.connection.cursor() as cursor:
        cursor.executemany(_LABEL, [(COLLECTION, *row) for row in sorted(rows)])


def backend_cpu_s(client: strive_sql.Client) -> float:
    stat = Path(f"/proc/{client.connection.info.backend_pid}/stat").read_text()
    user, system = stat.rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(url: str, clip_count: int, labels: str) -> None:
    with strive_sql.connect(url) as client:
        started_s = time.perf_counter()
        report = client.calibrate(COLLECTION, resume=False)
        elapsed_s, cpu_s = time.perf_counter() - started_s, backend_cpu_s(client)
        client.connection.execute("SELECT strive.roll_back(%s)", [COLLECTION])
    fitted = sum(row.trial_count > 0 for row in report)
    trials = sum(row.trial_count for row in report)
    print(
        f"| {clip_count:,} | {labels} | {fitted} | {trials:,} | {elapsed_s:.1f} | {cpu_s:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[1147, 11470])
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    print(machine())
    print("| Clips | Labels | Events fitted | Trials | Elapsed, s | Server CPU, s |")
    print("|---|---|---|---|---|---|")
    for clip_count in options.clips:
        url = traffic_database(clip_count, options.seed)
        with strive_sql.connect(url) as client:
            client.connection.execute("DELETE FROM strive.labels")
            measure(url, clip_count, "captions")
            label(client, clip_count, options.seed)
        measure(url, clip_count, "every event")


if __name__ == "__main__":
    main()

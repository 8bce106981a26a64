"""Time RefAV's 21 programs through strive_mine on one core, and ingest of real logs with maps.

    python benchmarks/mining_speed.py AV2_SENSOR_FOLDER [--logs 1000] [--seed 103]

The logs are the real ones, each turned, shifted and given 3 cm of noise, with its map.
"""

import argparse
import statistics
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psycopg
from harness import database, elapsed_ms, machine, median_ms, pin_to_one_core
from refav_programs import PROGRAMS

import strive_sql
from strive_loaders.discovery import discover
from strive_loaders.log import Log

_NOISE_M = 0.03


def moved_copies(logs: list[Log], count: int, seed: int) -> Iterator[Log]:
    rng = np.random.default_rng(seed)
    for number in range(count):
        log = logs[number % len(logs)]
        angle_rad, (dx_m, dy_m) = rng.uniform(-np.pi, np.pi), rng.uniform(-5000, 5000, 2)
        place = (log.fields["x_m"] + 1j * log.fields["y_m"]) * np.exp(1j * angle_rad)
        noise_m = rng.normal(0, _NOISE_M, (2, len(place)))
        fields = {name: v for name, v in log.fields.items() if name not in ("forward_m", "left_m")}
        fields["x_m"], fields["y_m"] = (
            place.real + dx_m + noise_m[0],
            place.imag + dy_m + noise_m[1],
        )
        fields["yaw_rad"] = log.fields["yaw_rad"] + angle_rad
        road_map = log.map.moved(angle_rad, dx_m, dy_m)
        yield replace(log, log_id=f"moved-{number:05}", fields=fields, map=road_map)


def ingest_s(folders: list[Path]) -> list[float]:
    """Return each log's time from its files to its commit, in a client that has run before."""
    with strive_sql.connect(database("benchmark_ingest", [])) as client:
        client.ingest(folders[0], "warm-up", replace=True)
        times_s = [elapsed_ms(lambda f=folder: client.ingest(f)) / 1e3 for folder in folders]
        client.connection.execute("DELETE FROM strive.logs")
    return times_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--logs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=103)
    options = parser.parse_args()
    sources = discover([options.folder]).sources
    logs = [log for source in sources for log in source.read()]
    rounds_s = [ingest_s([source.path for source in sources]) for _ in range(5)]
    times_s = map(statistics.median, zip(*rounds_s, strict=True))
    print(f"{machine()}\nIngest of a real log and its map, s:", *(f"{t:.2f}" for t in times_s))

    name = f"benchmark_mining_{options.logs}_{options.seed}"
    url = database(name, moved_copies(logs, options.logs, options.seed))
    per_log_ms = []
    with psycopg.connect(url, autocommit=True) as server:
        pin_to_one_core(server)
        print(f"{'':22}{'ms a log':>9}{'rows':>9}")
        for program, rule_sql in PROGRAMS.items():

            def run(rule_sql: str = rule_sql) -> list:
                return server.execute(f"SELECT * FROM strive_mine({rule_sql})").fetchall()

            row_count = len(run())
            per_log_ms.append(median_ms(run, 3) / options.logs)
            print(f"{program:22}{per_log_ms[-1]:9.3f}{row_count:9,}", flush=True)
    print(f"Median: {statistics.median(per_log_ms):.3f} ms a log, over {options.logs:,} logs")


if __name__ == "__main__":
    main()

"""What the benchmarks share: a database of synthetic traffic, and timing."""

import os
import platform
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

import strive_sql
from strive_loaders.source import Item
from strive_sql.demo import items, traffic
from strive_sql.server import embedded
from strive_sql.server.setup import init


def database(name: str, contents: Iterable[Item]) -> str:
    """Return the URL of a database on the embedded server. It is kept for the next run."""
    url = urlsplit(embedded.url())._replace(path=f"/{name}").geturl()
    with strive_sql.connect(embedded.url()) as client:
        known = client.connection.execute("SELECT FROM pg_database WHERE datname = %s", [name])
        if not known.rowcount:
            client.connection.execute(f"CREATE DATABASE {name}")
    init(url)
    with strive_sql.connect(url) as client:
        started_s = time.perf_counter()
        report = client.load(contents, "benchmark", replace=True)
        if report.clip_count:
            elapsed_s = time.perf_counter() - started_s
            print(f"Loaded {report.clip_count:,} clips in {elapsed_s:.1f} s.", file=sys.stderr)
            client.connection.execute("VACUUM")
    return url


def traffic_database(clip_count: int, seed: int) -> str:
    return database(f"benchmark_{clip_count}_{seed}", items(traffic(clip_count, seed)))


def pin_to_one_core(connection: psycopg.Connection) -> None:
    """Make this client and its backend share a core."""
    for process in connection.info.backend_pid, 0:
        os.sched_setaffinity(process, {min(os.sched_getaffinity(0))})


def elapsed_ms(work: Callable[[], object]) -> float:
    started_s = time.perf_counter()
    work()
    return (time.perf_counter() - started_s) * 1e3


def median_ms(work: Callable[[], object], repeats: int) -> float:
    return statistics.median(elapsed_ms(work) for _ in range(repeats))


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(models)} cores, {models[0]}" if models else platform.machine()

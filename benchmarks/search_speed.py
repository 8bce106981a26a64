"""Time a library search against a dense-only one, and a connection's first search.

Every text is new to the worker, so both include encoding the query.

    python benchmarks/search_speed.py [--clips 583] [--seed 102]
"""

import argparse
import itertools
import random
import statistics
import subprocess
import sys
from pathlib import Path

import psycopg
from harness import elapsed_ms, machine, traffic_database

import strive_sql
from strive_sql.server import embedded

SEARCH = "SELECT * FROM strive_search(%s)"
FILTERED = 'SELECT * FROM strive_search(%s, metadata => \'{"road": "urban"}\')'
# The least that a dense search can do: encode, read both indexes, and name the clips.
DENSE = """
    WITH query AS MATERIALIZED (SELECT strive.embed(%s) AS wanted)
    SELECT clip_id
    FROM (
        (SELECT clip_id, embedding <#> (SELECT wanted FROM query) AS distance
         FROM strive.text_embeddings WHERE generated ORDER BY 2 LIMIT 20)
        UNION ALL
        (SELECT clip_id, embedding <#> (SELECT wanted FROM query)
         FROM strive.text_embeddings WHERE NOT generated ORDER BY 2 LIMIT 20)
    ) nearest
    ORDER BY distance
    LIMIT 20
"""
EMPTY = "SELECT public.empty_python()"
OPENINGS = ("", "find a ", "show me a ", "clips where a ", "a ", "the ", "scenes where the ")
SUBJECTS = ("bus", "truck", "car", "van", "motorcycle", "cyclist", "vehicle", "lorry")
ACTIONS = (
    "cuts into ego lane",
    "brakes hard",
    "turns left",
    "makes a right turn",
    "changes lanes",
    "overtakes us",
    "slows down",
    "comes to a stop",
    "speeds up",
    "is oncoming",
    "swerves in the rain",
    "pulls away at night",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=583)
    parser.add_argument("--seed", type=int, default=102)
    options = parser.parse_args()
    embedded.stop()  # Empties the worker's caches.
    url = traffic_database(options.clips, options.seed)
    texts = [f"{o}{s} {a}" for o, s, a in itertools.product(OPENINGS, SUBJECTS, ACTIONS)]
    random.Random(options.seed).shuffle(texts)
    command = [Path(sys.executable).with_name("strive-sql"), "search", "--db", url]

    with strive_sql.connect(url) as client:
        warm = client.connection
        warm.execute(
            "CREATE OR REPLACE FUNCTION public.empty_python() RETURNS int "
            "LANGUAGE plpython3u AS 'return 1'"
        )

        def extra_ms(statement: str, with_text: bool) -> float:
            """Return what a new connection's first call costs beyond its second."""
            with psycopg.connect(url, autocommit=True) as new:
                first_ms, second_ms = (
                    elapsed_ms(lambda: new.execute(statement, [texts.pop()] * with_text).fetchall())
                    for _ in range(2)
                )
            return first_ms - second_ms

        def sql_ms(statement: str) -> float:
            return elapsed_ms(lambda: warm.execute(statement, [texts.pop()]).fetchall())

        measures = {
            "dense only, SQL": lambda: sql_ms(DENSE),
            "library search, SQL": lambda: sql_ms(SEARCH),
            "with a filter, SQL": lambda: sql_ms(FILTERED),
            "library search, client": lambda: elapsed_ms(lambda: client.search(texts.pop())),
            "library search, CLI": lambda: elapsed_ms(
                lambda: subprocess.run([*command, texts.pop()], check=True, capture_output=True)
            ),
            "first empty PL/Python call, extra": lambda: extra_ms(EMPTY, False),
            "first search, extra": lambda: extra_ms(SEARCH, True),
        }
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [[measure() for measure in measures.values()] for _ in range(60)]
    medians_ms = dict(zip(measures, map(statistics.median, zip(*rounds, strict=True)), strict=True))

    print(f"{options.clips:,} synthetic clips; {machine()}; medians of {len(rounds)}")
    for name, time_ms in medians_ms.items():
        print(f"{name:36}{time_ms:8.1f} ms")
    for ours, baseline in (
        ("library search, SQL", "dense only, SQL"),
        ("first search, extra", "first empty PL/Python call, extra"),
    ):
        print(f"{ours} / {baseline}: {medians_ms[ours] / medians_ms[baseline]:.2f}")


if __name__ == "__main__":
    main()

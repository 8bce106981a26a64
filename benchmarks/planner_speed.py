"""Time the offline planner, in CPU time on one thread.

    python benchmarks/planner_speed.py PROMPTS

PROMPTS has a query on each line. A query's own embedding is not timed, since the dense branch needs
it anyway, but any further encoding is. The queries at the limit of length are the prompts joined
end to end, and single phrases repeated so that they nest.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from strive_sql.planner import MAX_QUERY_CHARACTERS, Planner
from strive_sql.worker.encoder import TextEncoder
from strive_sql.worker.model_files import text_model

_REPEATS = 5
_NESTING = ("near a car", "turns then", "to", "1", "on either side of two cyclists", "pedestrain")


def at_the_limit(prompts: list[str]) -> list[str]:
    joined = [" while ".join(prompts[start:] + prompts) for start in range(0, len(prompts), 5)]
    repeated = ["bus" + f" {phrase}" * MAX_QUERY_CHARACTERS for phrase in _NESTING]
    return [text[:MAX_QUERY_CHARACTERS] for text in joined + repeated]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompts", type=Path)
    lines = parser.parse_args().prompts.read_text(encoding="utf-8").splitlines()
    prompts = [line for line in lines if line.strip()]
    encode = TextEncoder(text_model()).encode
    planner = Planner(encode)

    for name, queries in ("prompts", prompts), ("at the limit", at_the_limit(prompts)):
        times_ms = np.empty((_REPEATS, len(queries)))
        embeddings = encode(queries)
        for repeat, number in np.ndindex(times_ms.shape):
            start_s = time.process_time()
            planner.plan(queries[number], embeddings[number])
            times_ms[repeat, number] = 1000 * (time.process_time() - start_s)
        each_ms = np.median(times_ms, axis=0)
        print(
            f"{len(queries)} {name}: median {np.median(each_ms):.2f} ms, "
            f"slowest {each_ms.max():.2f} ms ({queries[each_ms.argmax()][:40]!r})"
        )


if __name__ == "__main__":
    main()

"""Calibrate on BDD-X's training captions, and search its test logs, which have none.

    python benchmarks/calibration_quality.py FOLDER [--proposers numerical random] [--seeds 5]

FOLDER holds train/tracks.csv, train/captions.csv, test/tracks.csv, queries.tsv and test-labels.csv.
The test captions are read only as judgements.
"""

import argparse
import statistics
import time
from pathlib import Path

from harness import database

import strive_sql
from strive_sql.evaluation.retrieval import evaluate_retrieval
from strive_udf.fitting import DEFAULT_BUDGET


def searched(client: strive_sql.Client, folder: Path) -> dict[str, float]:
    """Return each query's AP through strive_search, in percent."""
    found = evaluate_retrieval(client, folder / "test-labels.csv", folder / "queries.tsv", "test")
    pairs = zip(found.queries, found.measures(), strict=True)
    return {query.text: 100 * measures["map"] for query, measures in pairs}


def calibrated(
    client: strive_sql.Client, folder: Path, proposer: str, seed: int, budget: int
) -> dict[str, float]:
    started_s = time.perf_counter()
    report = client.calibrate(
        "train", "test", proposer=proposer, seed=seed, budget=budget, resume=False
    )
    elapsed_s, aps = time.perf_counter() - started_s, searched(client, folder)
    client.connection.execute("SELECT strive.roll_back('test')")
    trials = sum(row.trial_count for row in report)
    mean = statistics.mean(aps.values())
    print(
        f"{proposer}, seed {seed}: mAP {mean:.1f}, {trials:,} trials, {elapsed_s:.0f} s", flush=True
    )
    return aps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--proposers", nargs="+", default=["numerical", "random"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET)
    options = parser.parse_args()
    folder, seeds = options.folder, range(options.seeds)
    with strive_sql.connect(database("benchmark_bdd_x", [])) as client:
        for split in "train", "test":
            for error in client.ingest(folder / split, split).errors:
                raise error
        runs = {"uncalibrated": [searched(client, folder)]} | {
            proposer: [calibrated(client, folder, proposer, seed, options.budget) for seed in seeds]
            for proposer in options.proposers
        }
    print(f"\n| Query | {' | '.join(runs)} |\n{'|---' * (len(runs) + 1)}|")
    for query in runs["uncalibrated"][0]:
        means = (statistics.mean(aps[query] for aps in each) for each in runs.values())
        print(f"| {query} | {' | '.join(f'{mean:.1f}' for mean in means)} |")
    maps = [[statistics.mean(aps.values()) for aps in each] for each in runs.values()]
    cells = (f"{statistics.mean(each):.1f} ({min(each):.1f} to {max(each):.1f})" for each in maps)
    print(f"| mAP (range over seeds) | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

"""How much of the AP that a camera's faults cost does calibration win back, on SUMO's traffic?

    python benchmarks/sumo_calibration.py FOLDER [--seed 2] [--labels captions true-captions]

It calibrates on one set of simulations and searches another. All of the data is synthetic.
It is written under FOLDER if it is not there yet, and loaded into the embedded server.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import sumo_ceiling
from harness import database
from sumo_camera import FAULTS
from sumo_data import CAPTIONS, QUERIES, generate

import strive_sql
from strive_sql.client import Client
from strive_sql.evaluation.retrieval import FULL, Retrieval, evaluate_retrieval
from strive_sql.server import embedded

_DATABASE = "sumo"


def _load(client: Client, path: Path, collection: str) -> None:
    report = client.ingest(path, collection, replace=True)
    if report.errors:
        raise report.errors[0]


def _measure(
    client: Client, folder: Path, labels: list[str]
) -> tuple[dict[str, Retrieval], dict[str, Retrieval]]:
    """Return the searches of clips with no captions, and of clips with each kind of captions."""
    train, test = folder / "train", folder / "test"
    judgements = test / "judgements.csv"
    _load(client, train / "distorted.parquet", "train")
    bare, captioned = {}, {}
    for name in "clean", "distorted":
        _load(client, test / f"{name}.parquet", name)
        bare[name] = evaluate_retrieval(client, judgements, collection=name)
    client.connection.execute("ANALYZE")
    for name in labels:
        print(f"Calibrating on {name}.", file=sys.stderr)
        _load(client, train / f"{name}.csv", "train")
        report = client.calibrate("train", "distorted")
        bare[name] = evaluate_retrieval(client, judgements, collection="distorted")
        with client.connection.transaction(force_rollback=True):
            _load(client, test / f"{name}.csv", "distorted")
            captioned[name] = evaluate_retrieval(
                client, judgements, collection="distorted", ablations=True
            )
        if any(event.adopted for event in report):
            client.connection.execute("SELECT strive.roll_back('distorted')")
    bare["boosted trees"] = replace(bare["distorted"], rankings={FULL: sumo_ceiling.rank(folder)})
    return bare, captioned


def _print_table(heading: list[str], rows: dict[str, list[str]]) -> None:
    print()
    for cells in heading, ["---"] * len(heading), *([name, *row] for name, row in rows.items()):
        print(f"| {' | '.join(cells)} |")


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _report(bare: dict[str, Retrieval], captioned: dict[str, Retrieval]) -> None:
    aps = np.array([[each["map"] for each in result.measures()] for result in bare.values()]).T
    rows = {query: list(map(_percent, its)) for query, its in zip(QUERIES, aps, strict=True)}
    rows["mAP"] = list(map(_percent, aps.mean(axis=0)))
    # The camera hardly harms the ego's queries, so gains there would flatter the whole.
    is_ego = np.array([wanted.get("category") == "ego" for wanted in QUERIES.values()])
    for name, chosen in ("Won back", aps), ("Won back, less the ego's queries", aps[~is_ego]):
        clean, distorted, *fitted = chosen.mean(axis=0)
        rows[name] = ["", "", *(f"{(ap - distorted) / (clean - distorted):.0%}" for ap in fitted)]
    _print_table(["AP with no captions on the searched clips", *bare], rows)
    rows = {
        system: [_percent(result.means(system)["map"]) for result in captioned.values()]
        for system in next(iter(captioned.values())).rankings
    }
    _print_table(["mAP with captions on them", *captioned], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--labels", nargs="+", choices=CAPTIONS, default=list(CAPTIONS))
    options = parser.parse_args()
    folder = options.folder / f"seed{options.seed}"
    if not (folder / "test" / "judgements.csv").exists():
        generate(folder, options.seed, list(FAULTS))
    with strive_sql.connect(embedded.url()) as client:
        client.connection.execute(f"DROP DATABASE IF EXISTS {_DATABASE}")
    with strive_sql.connect(database(_DATABASE, [])) as client:
        _report(*_measure(client, folder, options.labels))


if __name__ == "__main__":
    main()

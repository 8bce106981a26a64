"""Running a retrieval evaluation: scores on standard output, warnings on standard error."""

import logging
from collections.abc import Mapping
from pathlib import Path

from rich.table import Table

from strive_sql.cli.json_output import print_json
from strive_sql.cli.results import score_table
from strive_sql.cli.terminal import console, printable
from strive_sql.client import connect
from strive_sql.evaluation.retrieval import Retrieval, evaluate_retrieval
from strive_sql.evaluation.retrieval_metrics import CUTOFFS, METRICS

_HEADINGS = (*(f"Acc@{k}" for k in CUTOFFS), "MRR", "mAP")


def run(
    judgements: Path,
    queries: Path | None,
    collection: str | None,
    k: int,
    ablations: bool,
    as_json: bool,
    db: str | None,
) -> None:
    with connect(db) as client:
        result = evaluate_retrieval(client, judgements, queries, collection, k, ablations)
    for warning in result.warnings:
        logging.getLogger("strive_sql").warning("warning: %s", warning)
    if as_json:
        print_json(_objects(result))
        return
    console().print(_by_query(result))
    if ablations:
        console().print()
        console().print(_by_system(result))


def _objects(result: Retrieval) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for system in result.rankings:
        for query, measures in zip(result.queries, result.measures(system), strict=True):
            names = {"system": system, "query_id": query.query_id, "query": query.text}
            rows.append({**names, "relevant_count": len(query.relevant), **measures})
        rows.append({**dict.fromkeys(rows[0]), "system": system, **result.means(system)})
    return rows


def _by_query(result: Retrieval) -> Table:
    table = score_table("Query", "Relevant", *_HEADINGS)
    for query, measures in zip(result.queries, result.measures(), strict=True):
        table.add_row(printable(query.text), f"{len(query.relevant):,}", *_figures(measures))
    table.add_row("Mean", "", *_figures(result.means()), style="bold")
    return table


def _by_system(result: Retrieval) -> Table:
    table = score_table("System", *_HEADINGS)
    for system in result.rankings:
        table.add_row(system, *_figures(result.means(system)))
    return table


def _figures(measures: Mapping[str, float]) -> list[str]:
    return [f"{measures[metric]:.3f}" for metric in METRICS]

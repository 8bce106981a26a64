"""Running an evaluation or an export: scores on standard output, warnings on standard error."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from strive_loaders.errors import StriveError
from strive_sql.cli.json_output import print_json
from strive_sql.cli.results import score_table
from strive_sql.cli.terminal import console, counted, printable
from strive_sql.client import Client, connect
from strive_sql.evaluation.mining import Evaluation, evaluate_database, evaluate_predictions
from strive_sql.evaluation.mining_metrics import METRICS, overall

_HEADINGS = ("HOTA-Temporal", "HOTA-Track", "Timestamp BA", "Log BA")


def mining(
    truth: Path,
    predictions: Path | None,
    queries: Path | None,
    collection: str | None,
    as_json: bool,
    db: str | None,
) -> None:
    if predictions is None:
        with _connected(db) as client:
            evaluation = evaluate_database(client, truth, queries, collection)
    elif queries is None and collection is None:
        evaluation = evaluate_predictions(truth, predictions)
    else:
        raise StriveError(
            "--predictions scores a file, while --queries and --collection mine the database. "
            "Give one or the other."
        )
    for warning in evaluation.warnings:
        _warn(warning)
    _warn_of_refusals(evaluation.refusals)
    if as_json:
        print_json(_objects(evaluation))
    else:
        _show(evaluation)


def export_av2(queries: Path, output: Path, collection: str | None, db: str | None) -> None:
    from strive_sql.evaluation import av2_export

    with _connected(db) as client:
        export = av2_export.export_av2(client, queries, output, collection)
    _warn_of_refusals(export.refusals)
    print(
        f"Wrote {printable(output)}: {counted(export.sequence_count, 'pair')} of log and prompt, "
        f"{export.positive_count:,} with a referred object.",
        file=sys.stderr,
    )


@contextmanager
def _connected(db: str | None) -> Iterator[Client]:
    with connect(db) as client:
        client.connection.add_notice_handler(lambda notice: _warn(notice.message_primary or ""))
        yield client


def _warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def _warn_of_refusals(refusals: Mapping[str, str]) -> None:
    for prompt, reason in refusals.items():
        _warn(f"{prompt!r} was refused, and counts as an empty prediction: {reason}")


def _objects(evaluation: Evaluation) -> list[dict[str, object]]:
    rows = [
        asdict(scores) | {"refusal": evaluation.refusals.get(scores.prompt)}
        for scores in evaluation.scores
    ]
    return [*rows, dict.fromkeys(rows[0]) | overall(evaluation.scores)]


def _show(evaluation: Evaluation) -> None:
    table = score_table("Prompt", "Logs", *_HEADINGS)
    for scores in evaluation.scores:
        mark = " (refused)" if scores.prompt in evaluation.refusals else ""
        figures = (f"{getattr(scores, metric):.3f}" for metric in METRICS)
        table.add_row(printable(scores.prompt) + mark, f"{scores.log_count:,}", *figures)
    means = (f"{mean:.3f}" for mean in overall(evaluation.scores).values())
    table.add_row(f"Mean of {counted(len(evaluation.scores), 'prompt')}", "", *means, style="bold")
    console().print(table)

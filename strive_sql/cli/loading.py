"""An ingest's progress bar, errors and closing summary, all on standard error."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from strive_sql.cli.terminal import console, counted, printable
from strive_sql.ingest.report import IngestReport, Outcome

_NAMES_SHOWN = 3


def run(
    title: str,
    load: Callable[[Callable[[IngestReport], None]], IngestReport],
    total: int | None = None,
) -> None:
    """Run an ingest, and exit with 1 if anything failed."""
    err, started_s, errors_shown = console(stderr=True), time.monotonic(), 0
    columns = (
        TextColumn(title),
        BarColumn(),
        TextColumn("{task.completed:,} logs"),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task(title, total=total)

        def show(report: IngestReport) -> None:
            nonlocal errors_shown
            for error in report.errors[errors_shown:]:
                err.print(f"error: {printable(error)}", style="red", soft_wrap=True)
            errors_shown = len(report.errors)
            progress.update(
                task, completed=report.logs.total(), total=total or report.expected_log_count
            )

        report = load(show)
    for line in _summary(report, time.monotonic() - started_s):
        err.print(printable(line), soft_wrap=True)
    if report.errors:
        raise typer.Exit(1)


def _summary(report: IngestReport, elapsed_s: float) -> list[str]:
    lines = [f"Collection {report.collection!r}, in {elapsed_s:.1f} s:"]
    if report.logs:
        counts = report.clip_count, report.track_count, report.sample_count
        sizes = ", ".join(map(counted, counts, ("clip", "track", "sample")))
        lines.append(
            f"  logs: {_outcomes(report.logs)}" + (f" ({sizes})" if report.clip_count else "")
        )
    for name, outcomes in ("captions", report.captions), ("metadata", report.metadata):
        if outcomes:
            lines.append(f"  logs' {name}: {_outcomes(outcomes)}")
    for label, names in (
        ("captions or metadata kept for logs not yet loaded", report.waiting_log_ids),
        ("categories stored as class 'other'", sorted(report.unmapped_categories)),
        (
            "columns kept as your own fields, which no built-in event reads",
            sorted(report.own_fields),
        ),
        ("other files skipped", [Path(path).name for path in report.skipped_files]),
    ):
        if names:
            lines.append(f"  {label}: {_some(names)}")
    if report.errors:
        lines.append(f"  failed: {len(report.errors):,}")
    return lines


def _outcomes(outcomes: Counter[Outcome]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")

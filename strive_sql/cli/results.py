"""Results, plans and SQL rows, for a person to read."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Number
from typing import Any

from psycopg import sql
from rich import box
from rich.cells import cell_len, set_cell_size
from rich.table import Column, Table
from rich.text import Text

from strive_sql.cli.terminal import console, counted, printable
from strive_sql.client import Occurrence, Plan, SearchResult

_CAPTION_WIDTH = 70
_WIDE_COLUMNS = 150
_SOURCES = {
    "library": "the grammar, as a library event",
    "grammar": "the grammar",
    "none": "the grammar",
    "llm": "the LLM",
    "fallback": "the grammar, because the LLM failed",
}


def show_search(results: Sequence[SearchResult], plan: Plan) -> None:
    out = console()
    meaning = printable(plan.meaning or "none, so only the text was searched")
    out.print(f"Rule: {meaning}", style="dim", soft_wrap=True)
    if plan.unmatched:
        out.print(f"Not checked: {printable(plan.unmatched)}", style="yellow")
    if not results:
        out.print("No clips found.")
        return
    if plan.rule_sql and all(result.rule is None for result in results):
        out.print("No clip matches the rule. These only have similar captions.", style="yellow")
    wide = out.width >= _WIDE_COLUMNS
    table = _table(
        Column("#", justify="right", no_wrap=True),
        Column("Log", overflow="fold"),
        Column("Seconds", justify="right", no_wrap=True),
        Column("Track", overflow="fold"),
        Column("Event", overflow="fold"),
        Column("Rule/dense/text" if wide else "R/D/T", no_wrap=True),
    )
    if wide:
        table.add_column("Clip", justify="right", no_wrap=True)
        table.add_column("Caption", max_width=min(_CAPTION_WIDTH, out.width // 4), no_wrap=True)
    several = len({result.collection for result in results}) > 1
    for result in results:
        ranks = (result.rule_rank, result.dense_rank, result.text_rank)
        track = dict.fromkeys(filter(None, (result.category, result.track_id)))
        cells = [
            result.rank,
            f"{result.collection}/{result.log_id}" if several else result.log_id,
            f"{result.start_s:.1f}-{result.end_s:.1f}",
            " ".join(track),
            f"{result.rule} {result.rule_score:.2f}" if result.rule else "(text only)",
            "/".join(str(rank or "-") for rank in ranks),
            result.clip_id,
            " ".join(result.caption.split()),
        ]
        texts = [Text(printable(cell)) for cell in cells]
        if not wide and not result.rule:
            texts[4] = texts[-1]  # The caption is then the only evidence.
            texts[4].truncate(_CAPTION_WIDTH, overflow="ellipsis")
        table.add_row(*texts[: len(table.columns)])
    out.print(table)


def show_plan(plan: Plan, collection: str | None) -> None:
    weights = plan.rule_weight, plan.dense_weight, plan.text_weight
    facts = {
        "Rule": plan.meaning or "none, so only the text is searched",
        "Planned by": f"{_SOURCES[plan.source]}, with confidence {plan.confidence:.2f}",
        "Weights": "rule {:.2f}, dense {:.2f}, text {:.2f}".format(*weights),
        "Outside the rule": plan.leftover,
        "Not checked": plan.unmatched,
    }
    for label, fact in facts.items():
        if fact:
            print(f"{label}: {printable(fact)}")
    if plan.rule_sql:
        scope = f",\ncollection => {sql.quote(collection)}" if collection else ""
        lines = f"{plan.rule_sql},\nk => 20{scope}".split("\n")
        print("\nSELECT * FROM strive.match(", *map(printable, lines), sep="\n    ", end=");\n")


def show_occurrences(found: Sequence[Occurrence], starts_ns: Mapping[tuple[str, str], int]) -> None:
    """Print times as a search does, in seconds from each log's start."""
    rows = []
    for row in found:
        first_ns = starts_ns[row.collection, row.log_id]
        times_s = (Decimal(f"{(t_ns - first_ns) / 1e9:.1f}") for t_ns in (row.start_ns, row.end_ns))
        score = Decimal(f"{row.score:.2f}")
        rows.append((row.collection, row.log_id, row.track_id, row.role, *times_s, score))
    show_rows(["collection", "log_id", "track_id", "role", "start_s", "end_s", "score"], rows)


def show_rows(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print aligned columns, as psql does. Rich takes too long over many rows."""
    lines = [
        [printable(name) for name in names],
        *([_cell(value) for value in row] for row in rows),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[i], Number) for row in rows) for i in range(len(names))]
    lines.insert(1, ["─" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        print(
            "  ".join(
                cell.rjust(w) if right else set_cell_size(cell, w) for cell, w, right in cells
            ).rstrip()
        )
    print(f"({counted(len(rows), 'row')})")


def score_table(subject: str, *headings: str) -> Table:
    """Return an empty table of names, and figures for each."""
    figures = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    return _table(Column(subject, overflow="fold"), *figures)


def _table(*columns: Column) -> Table:
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )


def _cell(value: Any) -> str:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else printable(value)

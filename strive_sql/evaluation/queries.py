"""The table of prompts to mine, each with an optional rule and an optional log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from strive_loaders.tables import open_table

_COLUMNS = ("prompt", "rule_sql", "log_id")
_FENCED = re.compile(r"(`+)(?:\w*sql\s)?(?P<sql>[^`]*)\1", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    prompt: str
    rule_sql: str | None = None  # None: the prompt's text is mined.
    log_id: str | None = None  # None: every log.
    place: str = field(default="", compare=False)  # File and row, for messages.


def read_queries(path: Path) -> list[Query]:
    with open_table(path) as columns:
        columns.require(["prompt"], _COLUMNS)
        cells = pl.DataFrame([columns.text(name) for name in _COLUMNS])
        columns.reject(cells["prompt"].is_null(), "prompt is blank. Fill it in on every row.")
        rule = pl.col("rule_sql")
        columns.reject(
            cells.select(rule.ne_missing(rule.first().over("prompt", "log_id"))).to_series(),
            "an earlier row gives this prompt another rule_sql. Keep one of the two.",
        )
        return [
            Query(prompt, rule_sql and _expression(rule_sql), log_id, columns.place(row))
            for row, (prompt, rule_sql, log_id) in enumerate(cells.iter_rows())
        ]


def _expression(rule_sql: str) -> str:
    """Drop what comes along when a rule is pasted: a Markdown fence, and a closing semicolon."""
    fenced = _FENCED.fullmatch(rule_sql)
    return (fenced["sql"] if fenced else rule_sql).strip().rstrip(";")


def assign(
    queries: Sequence[Query], sequences: Iterable[tuple[str, str]]
) -> dict[Query, list[str]]:
    """Group (log_id, prompt) pairs by what to run. A row that names the log beats one for all."""
    by_sequence = {(query.log_id, query.prompt): query for query in queries}
    log_ids: dict[Query, list[str]] = {}
    for log_id, prompt in sequences:
        row = by_sequence.get((log_id, prompt)) or by_sequence.get((None, prompt)) or Query(prompt)
        log_ids.setdefault(Query(prompt, row.rule_sql, place=row.place), []).append(log_id)
    return log_ids

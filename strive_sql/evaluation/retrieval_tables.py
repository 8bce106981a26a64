"""The queries of a retrieval evaluation, and the logs that are judged relevant to each."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from strive_loaders.errors import StriveError
from strive_loaders.tables import Columns, open_table, quoted
from strive_sql.evaluation.stored_logs import some

_PATTERN = "relevant_if_caption_matches"
_QUERY_COLUMNS = ("query", "query_id", _PATTERN)
_JUDGEMENT_COLUMNS = ("query", "query_id", "log_id", "relevance", "caption")
_QREL = re.compile(r"\s*(\S+)\s+Q?\d+\s+(\S+)\s+(-?\d+)\s*")
_FIRST_LINE_BYTES = 4096


@dataclass(frozen=True)
class JudgedQuery:
    text: str
    relevant: frozenset[str]  # Log ids.
    query_id: str | None = None


@dataclass(frozen=True)
class Judgements:
    queries: list[JudgedQuery]
    warnings: list[str]


def read_judgements(path: Path, queries_path: Path | None = None) -> Judgements:
    """Read a table of judgements, TREC qrels, or captions for the queries' patterns to match."""
    judged = _read_qrels(path) if _is_qrels(path) else _read_table(path)
    key = judged.columns[0]
    if queries_path is not None:
        queries = _read_queries(queries_path, _PATTERN if key == "caption" else key)
    elif key == "query":
        queries = judged.select("query", query_id=None).unique(maintain_order=True)
    else:
        needed = _PATTERN if key == "caption" else key
        raise StriveError(
            f"{path} has no text to search for. Pass --queries, a table of query and {needed}."
        )
    if key == "caption":
        grades = _grade_captions(judged, queries)
        key = "query"
    else:
        grades = judged
    warnings = []
    if unasked := grades.join(queries, key, "anti")[key].unique().sort().to_list():
        warnings.append(f"{path}: ignored, as {queries_path} lacks them: {some(unasked)}.")
    if unjudged := queries.join(grades, key, "anti")["query"].sort().to_list():
        warnings.append(f"{queries_path}: left out, as {path} lacks them: {some(unjudged)}.")
    relevant = grades.group_by(key).agg(pl.col("log_id").filter("is_relevant"))
    rows = queries.join(relevant, key, maintain_order="left").select("query", "log_id", "query_id")
    found = [JudgedQuery(text, frozenset(logs), query_id) for text, logs, query_id in rows.rows()]
    if not any(query.relevant for query in found):
        raise StriveError(
            f"{path}: no log is relevant to any query. Mark some with a relevance above 0, "
            "and spell each query or query_id the same way in both files."
        )
    if hopeless := [query.text for query in found if not query.relevant]:
        warnings.append(f"{path}: these have no relevant log, and score 0: {some(hopeless)}.")
    return Judgements(found, warnings)


def _read_queries(path: Path, needed: str) -> pl.DataFrame:
    with open_table(path) as columns:
        columns.require(["query", needed], _QUERY_COLUMNS)
        rows = pl.DataFrame([_text(columns, name) for name in _QUERY_COLUMNS])
        _reject_blanks(columns, rows, "query", needed)
        key = "query_id" if needed == "query_id" else "query"
        _reject_conflicts(columns, rows, [key], "query" if key == "query_id" else needed)
        if needed == _PATTERN:
            for row, pattern in enumerate(rows[_PATTERN]):
                _check_pattern(columns.place(row), pattern or "")
        return rows.unique(key, keep="first", maintain_order=True)


def _check_pattern(place: str, pattern: str) -> None:
    try:
        pl.Series([""]).str.contains(f"(?i){pattern}")
    except pl.exceptions.ComputeError as error:
        cause = str(error).rpartition("error: ")[2].partition("\n")[0]
        raise StriveError(
            f"{place}: {quoted(pattern)} is not a regular expression ({cause}). Correct it."
        ) from error


def _read_table(path: Path) -> pl.DataFrame:
    """Return what names the query, or else the caption, and then log_id and is_relevant."""
    with open_table(path, ("relevance",)) as columns:
        key = next((name for name in ("query", "query_id", "caption") if name in columns), "query")
        columns.require([key, "log_id"], _JUDGEMENT_COLUMNS)
        rows = pl.DataFrame([_text(columns, key), columns.text("log_id")])
        if key == "caption":
            _reject_blanks(columns, rows, "log_id")
            return rows
        _reject_blanks(columns, rows, key, "log_id")
        if "relevance" not in columns:
            return rows.with_columns(is_relevant=True)
        rows = rows.with_columns(relevance=columns.floats("relevance") > 0)
        _reject_blanks(columns, rows, "relevance")
        _reject_conflicts(columns, rows, [key, "log_id"], "relevance")
        return rows.rename({"relevance": "is_relevant"})


def _text(columns: Columns, name: str) -> pl.Series:
    """A data frame or a spreadsheet may write query 1 as 1.0."""
    cells = columns.text(name)
    return cells.str.replace(r"^(\d+)\.0$", "$1") if name == "query_id" else cells


def _reject_blanks(columns: Columns, rows: pl.DataFrame, *names: str) -> None:
    for name in names:
        columns.reject(rows[name].is_null(), f"{name} is blank. Fill it in on every row.")


def _reject_conflicts(columns: Columns, rows: pl.DataFrame, keys: list[str], name: str) -> None:
    columns.reject(
        rows.select(pl.col(name) != pl.col(name).first().over(keys)).to_series(),
        f"an earlier row gives this {' and '.join(keys)} another {name}. Keep one of the two.",
    )


def _grade_captions(captions: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        captions.select(
            query=pl.lit(query),
            log_id="log_id",
            is_relevant=pl.col("caption").str.contains(f"(?i){pattern}").fill_null(False),
        )
        for query, pattern in queries.select("query", _PATTERN).iter_rows()
    )


def _is_qrels(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            first_line = file.read(_FIRST_LINE_BYTES).lstrip().partition("\n")[0]
    except OSError:
        return False  # Opening it as a table says why.
    return path.suffix.lower() == ".qrels" or _QREL.fullmatch(first_line) is not None


def _read_qrels(path: Path) -> pl.DataFrame:
    grades: dict[tuple[str, str], bool] = {}
    for row, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        if not line.strip():
            continue
        if not (cells := _QREL.fullmatch(line)):
            raise StriveError(
                f"{path}, row {row}: {quoted(line)} is not a line of TREC qrels. "
                "Give a query's id, 0, a log's id and a whole number, separated by spaces."
            )
        is_relevant = float(cells[3]) > 0
        if grades.setdefault((cells[1], cells[2]), is_relevant) != is_relevant:
            raise StriveError(
                f"{path}, row {row}: an earlier row gives this query and log another relevance. "
                "Keep one of the two."
            )
    schema = {"query_id": pl.String, "log_id": pl.String, "is_relevant": pl.Boolean}
    return pl.DataFrame([(*pair, grade) for pair, grade in grades.items()], schema, orient="row")

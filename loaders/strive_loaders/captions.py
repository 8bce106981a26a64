"""The caption table: what people wrote about a log, or about part of it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from strive_loaders import _columns, _labels, _numbers, _table_files
from strive_loaders._table import Table
from strive_loaders.log import MAX_LOG_HOURS, Caption, LogCaptions
from strive_loaders.source import Candidate, Format, Item


def _resembles(candidate: Candidate) -> bool:
    columns = candidate.columns
    if "log_id" not in columns:
        return "caption" in columns
    is_misspelt = _columns.lookalike("caption", columns) is not None
    return "caption" in columns or is_misspelt or columns.issuperset(("start_s", "end_s"))


def _locate(candidate: Candidate) -> Path:
    _check_columns(candidate.path, candidate.columns)
    return candidate.path


def _check_columns(path: Path, columns: Collection[str]) -> None:
    needed = ["log_id", "caption"]
    # Ignoring a misspelt bound would stretch the caption over the whole log.
    needed += [
        name
        for name in ("start_s", "end_s")
        if _columns.lookalike(name, columns) or name.removesuffix("_s") in columns
    ]
    for name in needed:
        _columns.require(path, "caption", name, columns)


def _read(path: Path) -> Iterator[Item]:
    table = _table_files.read(path)
    _check_columns(path, table.frame.columns)
    logs = _labels.identifiers(table, "log_id")
    texts = _labels.text(table, "caption")
    if texts.codes.max() == _labels.BLANK:
        raise table.error(0, "caption is blank in every row. Fill it in, or remove the file.")
    starts_s, ends_s = _bound(table, "start_s"), _bound(table, "end_s")
    table.reject(
        ends_s < starts_s,
        lambda row: f"end_s is {ends_s[row]:g}, before start_s at {starts_s[row]:g}. Swap them.",
    )
    errors = table.first_errors(logs.codes)

    # The inner dicts are sets that keep the file's order.
    captions: defaultdict[int, dict[Caption, None]] = defaultdict(dict)
    for log, text, start_s, end_s in zip(
        logs.codes.tolist(),
        texts.names[texts.codes],
        _optional(starts_s),
        _optional(ends_s),
        strict=True,
    ):
        if text is not None:
            captions[log][Caption(text, start_s, end_s)] = None
    source = str(path)
    for log in sorted({*captions, *errors}):
        yield errors.get(log) or LogCaptions(logs.names[log], source, tuple(captions[log]))


def _bound(table: Table, name: str) -> NDArray[np.float64]:
    if name not in table.frame.columns:
        return np.full(table.frame.height, np.nan)
    times_s = _numbers.floats(table, name)
    table.reject(
        (times_s < 0) | (times_s > MAX_LOG_HOURS * 3600),
        lambda row: (
            f"{name} is {times_s[row]:g}, which is outside any log. "
            "Count seconds from the log's start."
        ),
    )
    return times_s


def _optional(values: NDArray[np.float64]) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


FORMAT = Format("captions", holds_logs=False, resembles=_resembles, locate=_locate, read=_read)

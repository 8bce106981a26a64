"""The names of the tables' columns, and the spellings that stand for them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from strive_loaders._messages import malformed, quoted

IDS = ("log_id", "track_id")
TIMES = ("timestamp_ns", "timestamp_s", "timestamp")  # In order of preference.
POSITIONS = (("x_m", "y_m"), ("forward_m", "left_m"))
MOTION = (*POSITIONS[0], *POSITIONS[1], "yaw_rad", "speed_mps", "accel_mps2", "yaw_rate_radps")
FIELDS = (*MOTION, "length_m", "width_m")
QUERIES = ("prompt", "rule_sql", "query", "query_id", "relevance", "relevant_if_caption_matches")
KNOWN = frozenset((*IDS, "category", *TIMES, *FIELDS, "caption", "start_s", "end_s", *QUERIES))

_KNOWN_BY_LETTERS = {name.replace("_", ""): name for name in KNOWN}
_NOT_MISSPELLINGS = frozenset(("truck_id", "leg_id", "lot_id", "caution", "z_m"))
_INDEX_PLACEHOLDER = re.compile(r"unnamed_\d+|index_level_\d+")


def normalise(heading: str) -> str:
    """Return a heading in lower snake case, or "" if it names nothing."""
    name = "_".join(re.findall(r"[^\W_]+", heading.lower()))
    if _INDEX_PLACEHOLDER.fullmatch(name):
        return ""
    return _KNOWN_BY_LETTERS.get(name.replace("_", ""), name)


def normalise_all(path: Path, headings: Sequence[str], row: int | None = None) -> list[str]:
    """Return each heading's name, and refuse two that have the same."""
    names = [normalise(heading) for heading in headings]
    heading_of: dict[str, str] = {}
    for name, heading in zip(names, headings, strict=True):
        if name and name in heading_of:
            raise malformed(
                path,
                f"columns {quoted(heading_of[name])} and {quoted(heading)} both mean {name}. "
                "Rename or remove one.",
                row,
            )
        heading_of[name] = heading
    return names


def lookalike(name: str, columns: Collection[str]) -> str | None:
    """Return the unknown column that seems to be a misspelling of `name`."""
    unknown = sorted(set(columns) - KNOWN - _NOT_MISSPELLINGS)
    return next((column for column in unknown if _is_one_slip_apart(name, column)), None)


def _is_one_slip_apart(one: str, other: str) -> bool:
    """Say whether one letter is added, dropped or changed, or two are swapped."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    return max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])


def require(path: Path, table: str, name: str, columns: Collection[str]) -> None:
    """Raise unless the column is there."""
    if name in columns:
        return
    similar = lookalike(name, columns)
    remedy = (
        f"Rename {quoted(similar)} to {name}"
        if similar
        else "Add it, or rename the column that holds it"
    )
    if table != "metadata" and "log_id" in columns:
        remedy += ", or name the file with --format metadata if it has one row of facts per log"
    raise malformed(path, f"this {table} table has no {name} column. {remedy}.")

"""A calibration's arguments: their checks, and their row in strive.calibrations."""

import json
from typing import Any, NamedTuple

from strive_udf import store, worker_client
from strive_udf.calibration.reading import descriptions, scope
from strive_udf.fitting import DEFAULT_BUDGET, PROPOSERS
from strive_udf.sql_errors import sql_error

MAX_BUDGET = 100_000
MAX_SAMPLES = 300_000_000  # Their times stay in memory, at 8 bytes each.

_TYPES = ("text", "text", "text[]", "text", "text", "integer", "integer", "float8")
_RIGHTS = "SELECT has_table_privilege('strive.calibrations', 'INSERT') AS may_write, current_user"
# Another calibration of either collection would have read the captions again, or changed a rule.
_UNFINISHED = """
    SELECT max(calibration_id) AS calibration_id
    FROM (
        SELECT * FROM strive.calibrations
        WHERE collection = $1 OR apply_to = $2
        ORDER BY calibration_id DESC
        LIMIT 1
    ) latest
    WHERE (collection, apply_to, events, labeller, proposer, seed, budget, target_ap)
            = ($1, $2, $3, $4, $5, $6, $7, $8)
        AND finished_at IS NULL AND rolled_back_at IS NULL
"""
_START = """
    WITH forgotten AS (DELETE FROM strive.caption_readings WHERE collection = $1)
    INSERT INTO strive.calibrations (
        collection, apply_to, events, labeller, proposer, seed, budget, target_ap
    )
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
    RETURNING calibration_id
"""


class Request(NamedTuple):
    collection: str
    apply_to: str
    events: list[str]
    labeller: str
    proposer: str
    seed: int
    budget: int
    target_ap: float

    @classmethod
    def checked(cls, *arguments: Any) -> "Request":
        """Return the procedure's arguments, any of which may be NULL, with defaults filled in."""
        given = cls(*arguments)
        rights = store.query(_RIGHTS, ())
        if not rights["may_write"]:
            raise sql_error(
                f"Role {rights['current_user']} may read calibrations, but not run them. "
                "Connect as the database's owner.",
                "42501",
            )
        known = descriptions()
        request = given._replace(
            apply_to=given.collection if given.apply_to is None else given.apply_to,
            events=list(known) if given.events is None else given.events,
            budget=DEFAULT_BUDGET if given.budget is None else given.budget,
        )
        for name in request.collection, request.apply_to:
            store.query("SELECT strive.check_arguments($1)", ("text",), name or "")
        if not request.events:
            raise sql_error("events is empty. Name some, or leave it out to calibrate them all.")
        for event in request.events:
            _check_choice("event", event, list(known))
        _check_choice("labeller", request.labeller, ["grammar", "llm"])
        _check_choice("proposer", request.proposer, list(PROPOSERS))
        if request.seed is None or request.seed < 0:
            raise sql_error(f"seed is {request.seed}. Give 0 or more.")
        if not 1 <= request.budget <= MAX_BUDGET:
            raise sql_error(f"budget is {request.budget}. Give 1 to {MAX_BUDGET:,} trials.")
        if not 0 < (request.target_ap or 0) <= 1:
            raise sql_error(f"target_ap is {request.target_ap}. Give over 0, and at most 1.")
        sample_count, _ = scope(request.collection)
        if sample_count > MAX_SAMPLES:
            raise sql_error(
                f"The labelled logs have {sample_count:,} samples, and the limit is "
                f"{MAX_SAMPLES:,}. Load some of them as another collection, calibrate on that, and "
                "name this one as apply_to.",
                "54000",
            )
        if not sample_count:
            raise sql_error(
                f"Collection {request.collection!r} has no captions or labels to calibrate on, and "
                "generated summaries do not count. Load a table of log_id and caption with "
                "`strive-sql ingest`, or your own labels with `strive-sql label` or "
                "strive.add_label. Or calibrate on a collection that has some, and name this one "
                "as apply_to.",
                "55000",
            )
        # Before anything is written, hear that the worker is up, and has an LLM if one is needed.
        needs_llm = "llm" in (request.labeller, request.proposer)
        worker_client.ask("label", json.dumps({"examples": [], "needs_llm": needs_llm}))
        return request._replace(events=sorted(set(request.events)))

    def unfinished(self) -> int | None:
        """Return the id of the last calibration, if it had these arguments and did not end."""
        calibration_id: int | None = store.query(_UNFINISHED, _TYPES, *self)["calibration_id"]
        return calibration_id

    def start(self) -> int:
        calibration_id: int = store.query(_START, _TYPES, *self)["calibration_id"]
        return calibration_id


def _check_choice(noun: str, given: Any, valid: list[str]) -> None:
    if given not in valid:
        raise sql_error(f"There is no {noun} {given!r:.80}. Use one of: {', '.join(valid)}.")

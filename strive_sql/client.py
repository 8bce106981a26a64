"""The Python client: the SQL functions with typed results, and ingest."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import psycopg
from psycopg import sql
from psycopg.rows import class_row
from psycopg.types.json import Jsonb

from strive_loaders.errors import StriveError
from strive_sql.ingest.report import IngestReport
from strive_sql.server import embedded
from strive_sql.server.connection import open_connection

if TYPE_CHECKING:
    from strive_loaders.source import Item

DEFAULT_COLLECTION = "default"
Row = TypeVar("Row")


class DatabaseError(StriveError):
    """The server refused a statement. The psycopg error is its __cause__."""


@dataclass(frozen=True)
class SearchResult:
    rank: int
    score: float
    collection: str
    log_id: str
    clip_id: int
    start_s: float
    end_s: float
    track_id: str | None
    category: str | None
    caption: str
    rule: str | None
    rule_score: float | None
    rule_rank: int | None
    dense_rank: int | None
    text_rank: int | None
    unmatched: str | None
    plan_source: str


@dataclass(frozen=True)
class SimilarClip:
    rank: int
    score: float
    collection: str
    log_id: str
    clip_id: int
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Plan:
    rule_sql: str | None
    source: str
    confidence: float
    rule_weight: float
    dense_weight: float
    text_weight: float
    unmatched: str | None
    meaning: str | None
    leftover: str | None


@dataclass(frozen=True)
class Match:
    collection: str
    log_id: str
    clip_id: int
    track_id: str
    score: float
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Occurrence:
    collection: str
    log_id: str
    track_id: str
    role: str
    start_ns: int
    end_ns: int
    score: float


@dataclass(frozen=True)
class Event:
    event: str
    description: str
    is_builtin: bool
    version: int  # 0 is the uncalibrated rule.
    rule_sql: str


@dataclass(frozen=True)
class CalibratedEvent:
    calibration_id: int
    event: str
    positives: int
    negatives: int
    ap_before: float | None
    ap_after: float | None
    adopted: bool
    reason: str
    version_before: int
    version: int
    trial_count: int


def connect(url: str | None = None) -> "Client":
    """Connect to this URL, or else to STRIVE_DATABASE_URL, or else to the embedded server."""
    connection = open_connection(url or os.environ.get("STRIVE_DATABASE_URL") or embedded.url())
    connection.autocommit = True
    connection.add_notice_handler(_log_notice)
    return Client(connection)


class Client:
    """Wraps a psycopg connection in autocommit mode, which `connection` exposes."""

    def __init__(self, connection: psycopg.Connection) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def search(
        self,
        query: str,
        k: int = 20,
        collection: str | None = None,
        log_ids: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[SearchResult]:
        wanted = None if metadata is None else Jsonb(dict(metadata))
        statement = "SELECT * FROM public.strive_search(%s, %s::integer, %s, %s, %s)"
        return self._rows(SearchResult, statement, [query, k, collection, _listed(log_ids), wanted])

    def similar(
        self,
        clip_id: int,
        k: int = 20,
        by: str = "motion",
        collection: str | None = None,
        log_ids: Sequence[str] | None = None,
    ) -> list[SimilarClip]:
        statement = "SELECT * FROM public.strive_similar(%s::bigint, %s::integer, %s, %s, %s)"
        return self._rows(SimilarClip, statement, [clip_id, k, by, collection, _listed(log_ids)])

    def explain(self, query: str, collection: str | None = None) -> Plan:
        return self._rows(Plan, "SELECT * FROM public.strive_explain(%s, %s)", [query, collection])[
            0
        ]

    def match(
        self,
        rule_sql: str,
        k: int | None = None,
        collection: str | None = None,
        log_ids: Sequence[str] | None = None,
    ) -> list[Match]:
        """Run a rule. `rule_sql` is executed as SQL, so it must not come from a stranger."""
        statement = sql.SQL("SELECT * FROM strive.match({}\n, {}, {}, {})")
        return self._rows(
            Match, statement.format(sql.SQL(rule_sql), k, collection, _listed(log_ids))
        )

    def mine(
        self, query: str, collection: str | None = None, log_ids: Sequence[str] | None = None
    ) -> list[Occurrence]:
        statement = "SELECT * FROM public.strive_mine(%s::text, %s, %s)"
        return self._rows(Occurrence, statement, [query, collection, _listed(log_ids)])

    def mine_rule(
        self, rule_sql: str, collection: str | None = None, log_ids: Sequence[str] | None = None
    ) -> list[Occurrence]:
        """Mine a rule. `rule_sql` is executed as SQL, so it must not come from a stranger."""
        statement = sql.SQL("SELECT * FROM public.strive_mine(({}\n)::jsonb, {}, {})")
        return self._rows(
            Occurrence, statement.format(sql.SQL(rule_sql), collection, _listed(log_ids))
        )

    def events(self, collection: str | None = None) -> list[Event]:
        """List the events as a collection uses them or, with none given, uncalibrated."""
        listed = "SELECT event, description, is_builtin, version, rule_sql FROM {} ORDER BY event"
        if collection is None:
            return self._rows(Event, listed.format("strive.events, (SELECT 0 AS version) v"))
        source = "strive.check_arguments(%s), strive.library WHERE collection = %s"
        return self._rows(Event, listed.format(source), [collection, collection])

    def save_event(self, name: str, description: str, rule_sql: str) -> None:
        """Add or replace an event. `rule_sql` is executed as SQL, as in `match`."""
        statement = sql.SQL("SELECT strive.save_event({}, {}, ({}\n)::jsonb)")
        with self.explained_errors():
            self.connection.execute(statement.format(name, description, sql.SQL(rule_sql)))

    def load_events(self, path: str | os.PathLike[str]) -> list[str]:
        """Save all the events of a YAML file, or none. Return their names."""
        from strive_sql.library.files import read

        events = read(Path(path))
        with self.explained_errors(), self.connection.transaction():
            for name, event in events.items():
                rule = json.dumps(event.rule, default=str, skipkeys=True)
                try:
                    with self.explained_errors():
                        statement = "SELECT strive.save_event(%s, %s, %s::jsonb)"
                        self.connection.execute(statement, [name, event.description, rule])
                except StriveError as error:
                    raise DatabaseError(f"{path}, {name:.80}: {error}") from error.__cause__
        return list(events)

    def drop_event(self, name: str) -> None:
        with self.explained_errors():
            self.connection.execute("SELECT strive.drop_event(%s)", [name])

    def calibrate(
        self,
        collection: str = DEFAULT_COLLECTION,
        apply_to: str | None = None,
        events: Sequence[str] | None = None,
        labeller: str = "grammar",
        proposer: str = "numerical",
        seed: int = 0,
        budget: int | None = None,
        target_ap: float = 0.99,
        resume: bool = True,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> list[CalibratedEvent]:
        """Run strive_calibrate. `on_progress` hears how many events are done, and of how many."""
        ids = []

        def hear(notice: psycopg.errors.Diagnostic) -> None:
            if step := re.match(r"calibration (\d+) \[(\d+)/(\d+)]", notice.message_primary or ""):
                ids.append(int(step[1]))
                on_progress(int(step[2]), int(step[3]))

        call = "CALL public.strive_calibrate(%s, %s, %s, %s, %s, %s::integer, %s::integer, %s, %s)"
        scope = collection, apply_to, _listed(events)
        self.connection.add_notice_handler(hear)
        try:
            with self.explained_errors():
                self.connection.execute(
                    call, [*scope, labeller, proposer, seed, budget, target_ap, resume]
                )
        finally:
            self.connection.remove_notice_handler(hear)
        report = "SELECT * FROM strive.calibration_results WHERE calibration_id = %s ORDER BY event"
        return self._rows(CalibratedEvent, report, ids[-1:])

    def ingest(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        collection: str = DEFAULT_COLLECTION,
        format: str | None = None,
        replace: bool = False,
        on_progress: Callable[[IngestReport], None] = lambda report: None,
    ) -> IngestReport:
        """Load files and folders. Those that cannot be read are in the report's `errors`."""
        from strive_loaders.discovery import discover  # A search needs neither Polars nor Numba.
        from strive_sql.ingest.pipeline import Ingest

        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        found = discover([Path(path) for path in listed], format)
        with self.explained_errors():
            return Ingest(self.connection, collection, replace, on_progress).load_files(found)

    def load(
        self,
        items: Iterable["Item"],
        collection: str = DEFAULT_COLLECTION,
        replace: bool = False,
        on_progress: Callable[[IngestReport], None] = lambda report: None,
    ) -> IngestReport:
        """Load logs, captions and metadata that a loader or the demo has already built."""
        from strive_sql.ingest.pipeline import Ingest

        with self.explained_errors():
            return Ingest(self.connection, collection, replace, on_progress).load(items)

    @contextmanager
    def explained_errors(self) -> Iterator[None]:
        """Raise psycopg's errors as DatabaseError, without the server's traceback."""
        try:
            yield
        except UnicodeEncodeError as error:
            raise StriveError(
                f"{error.object!r:.80} is not valid Unicode. Give it as UTF-8."
            ) from error
        except psycopg.Error as error:
            message = (error.diag.message_primary or str(error)).removeprefix("strive: ")
            parts = [message, error.diag.message_detail, self._remedy(error, message)]
            raise DatabaseError("\n".join(filter(None, parts))) from error

    def _remedy(self, error: psycopg.Error, message: str) -> str | None:
        if error.sqlstate in ("42883", "42P01", "3F000") and "strive" in message:
            # PostgreSQL rejects a misspelt parameter name before any code of ours runs.
            self.connection.rollback()
            signatures = self.connection.execute(
                "SELECT format('%%s(%%s)', p.oid::regproc, pg_get_function_arguments(p.oid)) "
                "FROM pg_extension e JOIN pg_depend d ON d.refobjid = e.oid AND d.deptype = 'e' "
                "JOIN pg_proc p ON p.oid = d.objid WHERE e.extname = 'strive' "
                "ORDER BY strpos(%s, p.oid::regproc || '(') DESC LIMIT 1",
                [message],
            ).fetchone()
            if signatures is None:
                return "This database has no strive-sql yet. Run `strive-sql init --db URL`."
            if signatures[0].partition("(")[0] + "(" in message:
                return f"The valid call is {signatures[0]}."
        return error.diag.message_hint

    def _rows(
        self, kind: type[Row], statement: str | sql.Composed, arguments: Sequence[Any] | None = None
    ) -> list[Row]:
        with self.explained_errors(), self.connection.cursor(row_factory=class_row(kind)) as cursor:
            return cursor.execute(statement, arguments).fetchall()


def _log_notice(notice: psycopg.errors.Diagnostic) -> None:
    level = logging.WARNING if notice.severity_nonlocalized == "WARNING" else logging.INFO
    logging.getLogger("strive_sql").log(level, "%s", notice.message_primary)


def _listed(log_ids: Sequence[str] | None) -> list[str] | None:
    return None if log_ids is None else [log_ids] if isinstance(log_ids, str) else list(log_ids)

"""Write one log, or its captions or metadata, in one transaction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from strive_loaders.errors import StriveError
from strive_loaders.log import Log, LogCaptions, LogMetadata
from strive_sql.ingest import motion_profile
from strive_sql.ingest.blocks import PackedLog
from strive_sql.ingest.report import Outcome
from strive_sql.ingest.scoring import EventScore, Library
from strive_udf.batch import BLOCKS_PER_LOG, CLIPS_PER_LOG
from strive_udf.rules import Vocabulary, event_trees

_MOST_VALUES = 100  # An attribute with more in one log holds identifiers, not words.
_QUERIES = dict(
    re.findall(
        r"-- name: (\w+)\n(.*?;)\n",
        resources.files("strive_sql.ingest").joinpath("queries.sql").read_text("utf-8"),
        re.DOTALL,
    )
)


class ConflictError(StriveError):
    """Other content is stored under this log's key."""


class Writer:
    """Writes to one collection, on a connection in autocommit mode."""

    def __init__(self, connection: psycopg.Connection, collection: str, replace: bool) -> None:
        self._connection = connection
        self._collection = collection
        self._replace = replace
        self._opened = False
        self.library = self._read_library()

    def _read_library(self) -> Library:
        [(stamp, names)] = self.run("library")
        return Library(stamp, event_trees(Vocabulary(**names)))

    def _open(self) -> None:
        """Create the collection. This waits for the first write, so a failed run leaves none."""
        [(stored_model, worker_model)] = self.run("open_collection")
        if stored_model != worker_model:
            raise StriveError(
                f"Collection {self._collection!r} was embedded with {stored_model}, "
                f"but the worker runs {worker_model}. "
                "Restart the worker with the first, or use another collection."
            )
        self._opened = True

    def run(self, query: str, **arguments: Any) -> psycopg.Cursor[tuple[Any, ...]]:
        return self._connection.execute(
            _QUERIES[query], {"collection": self._collection, **arguments}
        )

    def stored_hashes(self, log_ids: list[str]) -> dict[str, bytes]:
        return dict(self.run("stored_hashes", log_ids=log_ids).fetchall())

    def outcome(self, log: Log, content_hash: bytes, stored_hash: bytes | None) -> Outcome:
        """Say what loading this log would do, or raise ConflictError."""
        if stored_hash is None:
            return "loaded"
        return "unchanged" if stored_hash == content_hash else self._replacing(log, "other tracks")

    def write_log(
        self, packed: PackedLog, content_hash: bytes, scores: list[EventScore], stamp: int
    ) -> Outcome:
        """Store a log, with the scores that the library gave it at this stamp."""
        log = packed.log
        with self._locked(log.log_id):
            outcome = self.outcome(
                log, content_hash, self.stored_hashes([log.log_id]).get(log.log_id)
            )
            if outcome == "unchanged":
                return outcome
            if outcome == "replaced":
                self.run("delete_log", log_id=log.log_id)
            [(key,)] = self.run(
                "insert_log",
                log_id=log.log_id,
                metadata=Jsonb(log.metadata),
                start_ns=packed.start_ns,
                end_ns=packed.end_ns,
                track_count=len(log.track_ids),
                sample_count=len(log.timestamp_ns),
                has_map=packed.lane_links is not None,
                clip_count=len(packed.clip_numbers),
                clip_ns=packed.clip_ns,
                source=log.source.encode(errors="replace").decode(),
                content_hash=content_hash,
            )
            self._write_signals(key, packed)
            if packed.lane_links is not None:
                self.run("insert_map", log_key=key, lane_links=packed.lane_links)
            if stamp == self.library.stamp:
                self._write_scores(key, scores)
                self._score_in_server(log.log_id, self.library.using_metadata)
            else:
                self._score_in_server(log.log_id, [*self.library.rules])
            numbers, duration_ns = packed.clip_numbers, packed.end_ns - packed.start_ns
            self._write_clips(
                log.log_id,
                key,
                [key * CLIPS_PER_LOG + number for number in numbers],
                [round(number * packed.clip_ns / 1e9, 3) for number in numbers],
                [
                    round(min((number + 1) * packed.clip_ns, duration_ns) / 1e9, 3)
                    for number in numbers
                ],
            )
            self._write_profiles(key, packed)
            self._write_names(log)
        return outcome

    def write_captions(self, item: LogCaptions) -> Outcome:
        given = list(dict.fromkeys((c.text, c.start_s, c.end_s) for c in item.captions))
        with self._locked(item.log_id):
            stored = self.run("stored_captions", log_id=item.log_id).fetchall()
            if set(stored) == set(given):
                return "unchanged"
            outcome = self._replacing(item, "other captions") if stored else "loaded"
            self.run("delete_captions", log_id=item.log_id)
            texts, starts_s, ends_s = map(list, zip(*given, strict=True))
            self.run(
                "insert_captions",
                log_id=item.log_id,
                captions=texts,
                starts_s=starts_s,
                ends_s=ends_s,
            )
            for clips in self.run("stored_clips", log_id=item.log_id).fetchall():
                self._write_clips(item.log_id, *clips)
        return outcome

    def write_metadata(self, item: LogMetadata) -> Outcome:
        """Add the row's keys to those that the log has, so that several tables can describe it."""
        with self._locked(item.log_id):
            [stored] = self.run("stored_metadata", log_id=item.log_id).fetchone() or [{}]
            merged = stored | item.metadata
            if merged == stored:
                return "unchanged"
            clashes = [key for key, value in stored.items() if merged[key] != value]
            outcome = self._replacing(item, f"another {clashes[0]!r}") if clashes else "loaded"
            self.run("write_metadata", log_id=item.log_id, metadata=Jsonb(merged))
            self._score_in_server(item.log_id, self.library.using_metadata)
        return outcome

    def _replacing(self, item: Log | LogCaptions | LogMetadata, what: str) -> Outcome:
        if not self._replace:
            raise ConflictError(
                f"{item.source}: log {item.log_id!r} has {what} in collection "
                f"{self._collection!r}. Pass --replace to overwrite, or --collection to keep both."
            )
        return "replaced"

    @contextmanager
    def _locked(self, log_id: str) -> Iterator[None]:
        if not self._opened:
            self._open()
        with self._connection.transaction():
            [(stamp,)] = self.run("lock_log", log_id=log_id)
            if stamp != self.library.stamp:
                self.library = self._read_library()
            yield

    def _score_in_server(self, log_id: str, events: list[str]) -> None:
        if events:
            self.run("score_log", log_id=log_id, events=events)

    def _write_names(self, log: Log) -> None:
        self.run("add_names", fields=[*log.fields], attributes=["source_category", *log.attributes])
        texts = {name: set(values) - {None} for name, values in log.attributes.items()}
        few = {name: values for name, values in texts.items() if len(values) <= _MOST_VALUES}
        if pairs := [(name, value) for name, values in few.items() for value in values]:
            keys, values = map(list, zip(*pairs, strict=True))
            self.run("add_values", keys=keys, values=values)

    def _write_signals(self, key: int, packed: PackedLog) -> None:
        blocks = list(enumerate(packed.blocks, key * BLOCKS_PER_LOG))
        self._copy(
            "blocks",
            "log_key int8, block_key int8, sample_count int4, category text, track_ids bytea, "
            "layout bytea, labels text[]",
            (
                (
                    key,
                    i,
                    b.sample_count,
                    b.category,
                    "\0".join(b.track_ids).encode(),
                    b.layout,
                    b.labels,
                )
                for i, b in blocks
            ),
        )
        rows = (
            (field, i, int(encoding), data)
            for i, b in blocks
            for field, (encoding, data) in b.columns.items()
        )
        self._copy(
            "signals",
            "field text, block_key int8, encoding int2, data bytea",
            rows,
        )

    def _write_scores(self, key: int, scores: list[EventScore]) -> None:
        self._copy(
            "event_scores",
            "log_key int8, clip_id int8, event text, category text, track_id text, "
            "strength float4, start_s float8, end_s float8",
            ((key, key * CLIPS_PER_LOG + score.clip_number, *score[1:]) for score in scores),
        )

    def _write_profiles(self, key: int, packed: PackedLog) -> None:
        profiles = packed.motion_profiles
        self.run(
            "insert_profiles",
            clip_ids=[key * CLIPS_PER_LOG + number for number in profiles],
            draws=[motion_profile.draw(packed.log.log_id, number) for number in profiles],
            profiles=[*profiles.values()],
        )

    def _write_clips(
        self,
        log_id: str,
        log_key: int,
        clip_ids: list[int],
        starts_s: list[float],
        ends_s: list[float],
    ) -> None:
        self.run(
            "write_clips",
            log_id=log_id,
            log_key=log_key,
            clip_ids=clip_ids,
            starts_s=starts_s,
            ends_s=ends_s,
        )

    def _copy(self, table: str, typed_columns: str, rows: Iterable[Sequence[Any]]) -> None:
        names, types = zip(*(column.split() for column in typed_columns.split(",")), strict=True)
        statement = f"COPY strive.{table} ({', '.join(names)}) FROM STDIN (FORMAT binary)"
        with self._connection.cursor().copy(statement) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)

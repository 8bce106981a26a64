"""Load a stream of logs, captions and metadata into one collection."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import psycopg

from strive_loaders.discovery import Discovery
from strive_loaders.errors import MalformedLogError, StriveError
from strive_loaders.log import Log, LogCaptions, LogMetadata
from strive_loaders.source import Item
from strive_sql.ingest import blocks, scoring
from strive_sql.ingest.report import IngestReport
from strive_sql.ingest.writer import ConflictError, Writer
from strive_udf.fields import FIELDS

_GROUP_SAMPLES = 50_000  # Logs are scored together, which spreads the cost of each rule's calls.
_GROUP_LOGS = 200
_LONGEST_NAME = 200
_EXPECTED_FIELDS = {*FIELDS, "box_offset_m", "height_m", "z_m"}  # Loaders add these three.

Prepared = list[tuple[blocks.PackedLog, bytes, list[scoring.EventScore], int]]


class Ingest:
    """While one group of logs is written, a thread derives and scores the next."""

    def __init__(
        self,
        connection: psycopg.Connection,
        collection: str,
        replace: bool,
        on_progress: Callable[[IngestReport], None],
    ) -> None:
        if not collection.strip() or len(collection) > _LONGEST_NAME:
            raise StriveError(f"A collection's name needs 1 to {_LONGEST_NAME} characters.")
        self.report = IngestReport(collection)
        self._writer = Writer(connection, collection, replace)
        self._on_progress = on_progress
        self._first_sources: dict[tuple[type, str], tuple[str, object]] = {}

    def load_files(self, found: Discovery) -> IngestReport:
        self.report.skipped_files = [str(path) for path in found.skipped]
        return self.load(self._read(found))

    def _read(self, found: Discovery) -> Iterator[Item]:
        yield from found.errors
        # Captions come first, so that a log is embedded once and appears whole.
        for source in found.sources:
            if not source.holds_logs:
                yield from source.read()
        holding_logs = [source for source in found.sources if source.holds_logs]
        self.report.expected_log_count = len(holding_logs)
        for source in holding_logs:
            items = list(source.read())
            self.report.expected_log_count += sum(isinstance(item, Log) for item in items) - 1
            yield from items

    def load(self, items: Iterable[Item]) -> IngestReport:
        with ThreadPoolExecutor(1) as pool:
            previous: Future[Prepared] | None = None
            for group in self._groups(items):
                current = pool.submit(_prepare, self._changed(group), self._writer.library)
                if previous:
                    self._write(previous.result())
                previous = current
            if previous:
                self._write(previous.result())
        described = sorted({log_id for kind, log_id in self._first_sources if kind is not Log})
        self.report.waiting_log_ids = [
            name for (name,) in self._writer.run("waiting", log_ids=described)
        ]
        if self.report.clip_count:
            self._writer.run("analyze")
        return self.report

    def _groups(self, items: Iterable[Item]) -> Iterator[list[Log]]:
        """Yield the logs in groups, and store captions and metadata as they come."""
        group: list[Log] = []
        sample_count = 0
        for item in items:
            if isinstance(item, MalformedLogError):
                self.report.errors.append(str(item))
                self._on_progress(self.report)
            elif isinstance(item, Log):
                group.append(item)
                sample_count += len(item.timestamp_ns)
                if sample_count >= _GROUP_SAMPLES or len(group) == _GROUP_LOGS:
                    yield group
                    group, sample_count = [], 0
            else:
                self._describe(item)
        yield group

    def _describe(self, item: LogCaptions | LogMetadata) -> None:
        with self._alone(item):
            if isinstance(item, LogCaptions):
                self._claim(item, frozenset(item.captions))
                self.report.captions[self._writer.write_captions(item)] += 1
            else:
                self._claim(item, None)
                self.report.metadata[self._writer.write_metadata(item)] += 1

    def _changed(self, group: list[Log]) -> list[tuple[Log, bytes]]:
        """Return the logs that need writing, so that the others cost no more than reading."""
        stored = self._writer.stored_hashes([log.log_id for log in group])
        changed = []
        for log in group:
            with self._alone(log):
                content_hash = blocks.content_hash(log)
                self._claim(log, content_hash)
                if self._writer.outcome(log, content_hash, stored.get(log.log_id)) == "unchanged":
                    self.report.logs["unchanged"] += 1
                else:
                    changed.append((log, content_hash))
        return changed

    def _write(self, prepared: Prepared) -> None:
        report = self.report
        for packed, content_hash, scores, stamp in prepared:
            with self._alone(packed.log):
                outcome = self._writer.write_log(packed, content_hash, scores, stamp)
                report.logs[outcome] += 1
                if outcome != "unchanged":
                    report.clip_count += len(packed.clip_numbers)
                    report.track_count += len(packed.log.track_ids)
                    report.sample_count += len(packed.log.timestamp_ns)
                    report.unmapped_categories |= packed.unmapped_categories
                    report.own_fields |= packed.log.fields.keys() - _EXPECTED_FIELDS

    def _claim(self, item: Log | LogCaptions | LogMetadata, content: object) -> None:
        """Refuse a second version of a log in one run: --replace would lose the first."""
        first = self._first_sources.setdefault((type(item), item.log_id), (item.source, content))
        if first[1] != content:
            raise ConflictError(
                f"{item.source}: log {item.log_id!r} is also in {first[0]}, with other content. "
                "Put all its rows in one file, or give each log its own log_id."
            )

    @contextmanager
    def _alone(self, item: Log | LogCaptions | LogMetadata) -> Iterator[None]:
        """Let one log fail without the rest. A fault of the server still stops the run."""
        try:
            yield
        except ConflictError as error:
            self.report.errors.append(str(error))
        except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded) as error:
            cause = error.diag.message_primary or error
            self.report.errors.append(
                f"{item.source}: log {item.log_id!r} cannot be stored: {cause}. "
                "Mend or shorten that value, then load the log again."
            )
        self._on_progress(self.report)


def _prepare(logs: list[tuple[Log, bytes]], library: scoring.Library) -> Prepared:
    packed = [blocks.pack(log) for log, _ in logs]
    scores = scoring.score(packed, library.rules) if packed else []
    hashes = (content_hash for _, content_hash in logs)
    return [(*log, library.stamp) for log in zip(packed, hashes, scores, strict=True)]

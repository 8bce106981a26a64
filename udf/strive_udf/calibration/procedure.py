"""The loop of strive_calibrate. Each event is one transaction, and the fusion weights the last."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from graphlib import TopologicalSorter
from itertools import count
from typing import Any

import plpy

from strive_udf import field_statistics, rules, store, taxonomy, worker_client
from strive_udf.calibration import branches, fusion, labels, reading, session
from strive_udf.calibration.request import Request
from strive_udf.fitting import Data, Fit, Labels, Trial, fit, space

_UNUSABLE_REPLY = "22000"

_DONE = """
    SELECT ARRAY(SELECT event FROM strive.calibration_results WHERE calibration_id = $1) AS events
"""
_VERSION = "SELECT version FROM strive.library WHERE collection = $1 AND event = $2"
_ADOPT = "SELECT strive.adopt_rule($1, $2, $3, $4, $5) AS version"
_ADD = "INSERT INTO strive.{0} SELECT * FROM jsonb_populate_recordset(NULL::strive.{0}, $1)"
_FINISH = """
    UPDATE strive.calibrations SET finished_at = clock_timestamp() WHERE calibration_id = $1
"""


def calibrate(resume: bool | None, *arguments: Any) -> None:
    """Take the arguments of a Request, and go on with its last run if that did not end."""
    session.commit()
    request = Request.checked(*arguments)
    with session.holding([request.collection, request.apply_to]):
        session.commit()  # Under any isolation level, see what the lock's last holder did.
        _Run(request, (request.unfinished() if resume else None) or request.start()).run()


class _Run:
    def __init__(self, request: Request, calibration_id: int) -> None:
        self._request, self._id = request, calibration_id
        self._done = set(store.query(_DONE, ("bigint",), calibration_id)["events"])

    def run(self) -> None:
        request = self._request
        self._tell("resumed" if self._done else "started")
        present = reading.classes_in(request.collection)
        for read, total in reading.read_captions(request.collection, request.labeller, present):
            self._tell(f"read {read:,} of {total:,} distinct captions")
        evidence = reading.evidence(request.collection, present)
        events = store.vocabulary(None).events
        parts = labels.parts_of(events)
        labelled = {event: labels.labels_of(event, evidence, parts) for event in events}

        for event in _used_first(events):
            # Someone may drop an event while others are being fitted.
            if event in {*request.events} - self._done and event in reading.descriptions():
                outcome = self._calibrate(event, labelled[event])
                self._done.add(event)
                self._tell(f"{event} {outcome}")

        vocabulary = store.vocabulary(request.apply_to)
        queries = list(branches.queries(request.collection, evidence, labelled, vocabulary))
        outcome = "kept: too few captions state an event"
        if queries:
            weights = dict(zip(("rule", "dense", "text"), fusion.fit_weights(queries), strict=True))
            self._add("fitted_weights", [{f"{name}_weight": w for name, w in weights.items()}])
            outcome = ", ".join(f"{name} {weight:g}" for name, weight in weights.items())
        store.execute(_FINISH, ("bigint",), self._id)
        self._tell(f"fusion weights {outcome}")

    def _tell(self, message: str) -> None:
        """Commit, so that what a notice reports is kept. The client reads its numbers."""
        session.commit()
        steps = f"{len(self._done)}/{len(self._request.events)}"
        plpy.notice(f"calibration {self._id} [{steps}] {message}")

    def _calibrate(self, event: str, its_labels: Labels) -> str:
        target = self._request.apply_to
        with session.reading_signals():
            found = self._fit(event, its_labels)
        before = version = store.query(_VERSION, ("text", "text"), target, event)["version"]
        if found.adopted:
            note = f"calibration {self._id}, on {self._request.collection}"
            row = target, event, json.dumps(found.rule), json.dumps(found.mining_rule), note
            types = "text", "text", "jsonb", "jsonb", "text"
            version = store.query(_ADOPT, types, *row)["version"]
        elif found.ap_after != found.ap_before:  # The report's AP after is that of the rule in use.
            reason = f"{found.reason} (the candidate's AP was {found.ap_after:.3f})"
            found = replace(found, reason=reason, ap_after=found.ap_before)
        versions = {"version_before": before, "version": version}
        self._add("calibration_results", [asdict(found) | versions | {"event": event}])
        if not found.adopted:
            return f"kept: {found.reason}"
        return f"is now version {version}: AP {found.ap_before:.3f} to {found.ap_after:.3f}"

    def _fit(self, event: str, its_labels: Labels) -> Fit:
        request, numbers = self._request, count(1)
        vocabulary = store.vocabulary(request.apply_to)
        description = reading.descriptions()[event]

        def keep(trials: list[Trial]) -> None:  # Even with none, this lets a cancel through.
            rows = [t._asdict() | {"event": event, "trial": next(numbers)} for t in trials]
            self._add("calibration_trials", rows)

        return fit(
            vocabulary.events[event],
            vocabulary,
            self._data,
            its_labels,
            request.proposer,
            request.seed,
            request.budget,
            request.target_ap,
            keep,
            event=event,
            description=description,
            originals=store.vocabulary(None).events,
            fields=self._shared_fields,
            ask=partial(self._ask, vocabulary),
        )

    @cached_property
    def _data(self) -> Data:
        collection = self._request.collection
        batches = store.batches(taxonomy.CLASSES, collection, reading.scope(collection)[1])
        return Data((stored.batch, stored.log_keys) for stored in batches)

    @cached_property
    def _shared_fields(self) -> set[str]:
        collections = {self._request.collection, self._request.apply_to}
        return set.intersection(
            *({r["field"] for r in field_statistics.of(c)} for c in collections)
        )

    def _ask(self, vocabulary: rules.Vocabulary, question: dict[str, Any]) -> Any:
        shared = replace(vocabulary, fields=sorted(self._shared_fields))
        request_json = json.dumps(question | {"vocabulary": vars(shared)})
        try:
            return json.loads(worker_client.ask("propose", request_json))
        except plpy.Error as error:
            if getattr(error, "sqlstate", None) == _UNUSABLE_REPLY:
                raise ValueError(str(error)) from None
            raise

    def _add(self, table: str, rows: list[dict[str, Any]]) -> None:
        rows_json = json.dumps([row | {"calibration_id": self._id} for row in rows])
        store.execute(_ADD.format(table), ("jsonb",), rows_json)


def _used_first(events: Mapping[str, Any]) -> Iterator[str]:
    """Yield each event after those that it uses, so that it is fitted on what they have become."""
    uses = {
        name: [part.rule["name"] for part in space.parts(rule) if part.rule["op"] == "event"]
        for name, rule in sorted(events.items())
    }
    yield from TopologicalSorter(uses).static_order()

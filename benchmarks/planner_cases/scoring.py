"""Run a query or a rule on a case's scenes, in the database, and judge what comes back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from psycopg import sql
from psycopg.types.json import Jsonb

from planner_cases.case import Case
from strive_loaders.log import Log
from strive_sql.client import Client, DatabaseError, Occurrence

Rule = dict[str, Any]

_NARROWED = "subject", "signal", "first", "second"
_OPTIONAL = "condition", "direction", "at_least"


def logs(cases: Iterable[Case]) -> Iterator[Log]:
    scenes = {scene.log_id: scene for case in cases for scene in case.scenes}
    return (scene.log() for scene in scenes.values())


def query_faults(client: Client, query: str, case: Case) -> list[str]:
    """Return why the server's plan for a query is wrong. An empty list means that it is right."""
    try:
        return _faults(case, client.mine(query, log_ids=_log_ids(case)))
    except DatabaseError as error:
        return [str(error)]


def rule_faults(client: Client, rule_sql: str, case: Case) -> list[str]:
    return _faults(case, client.mine_rule(rule_sql, log_ids=_log_ids(case)))


def weakened_verdicts(client: Client, case: Case) -> dict[str, bool]:
    """Drop one clause of the reference rule, in every way. Say whether the scenes catch each."""
    (rule,) = client.connection.execute(f"SELECT {case.reference_sql}").fetchone()
    verdicts = {}
    for variant in _weakened(rule):
        variant_sql = sql.Literal(Jsonb(variant)).as_string(client.connection)
        with suppress(DatabaseError):  # What is left may be no rule, as a swap with no relation.
            verdicts[variant_sql] = bool(rule_faults(client, variant_sql, case))
    return verdicts


def _weakened(rule: Rule) -> Iterator[Rule]:
    if rule["op"] == "objects" and rule["classes"] != ["any"]:
        yield rule | {"classes": ["any"]}
    for name, value in rule.items():
        if name in _OPTIONAL and value not in (None, "any", "same", 1):
            yield {key: kept for key, kept in rule.items() if key != name}
        if isinstance(value, dict):
            if name in _NARROWED:
                yield value
            yield from (rule | {name: weaker} for weaker in _weakened(value))
        elif name == "signals":
            for index, part in enumerate(value):
                before, after = value[:index], value[index + 1 :]
                yield rule | {name: before + after}
                yield from (rule | {name: [*before, weaker, *after]} for weaker in _weakened(part))


def _log_ids(case: Case) -> list[str]:
    return [scene.log_id for scene in case.scenes]


def _faults(case: Case, found: list[Occurrence]) -> list[str]:
    tracks = defaultdict(set)
    for row in found:
        tracks[row.log_id, row.role].add(row.track_id)
    return [
        fault
        for scene in case.scenes
        for fault in scene.faults(tracks[scene.log_id, "referred"], tracks[scene.log_id, "related"])
    ]

"""Change the events. The stored scores follow in the same transaction."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from strive_udf import rules, store
from strive_udf.calls import call
from strive_udf.node import Node
from strive_udf.rule_arguments import checked, decoded
from strive_udf.sql_builders import rule_sql
from strive_udf.sql_errors import sql_error

MAX_OWN_EVENTS = 1000
_LONGEST_DESCRIPTION = 1000
_NAME = re.compile("[a-z][a-z0-9_]{0,62}")

_KNOWN = """
    SELECT
        count(*) FILTER (WHERE NOT is_builtin AND event <> $1) AS other_count,
        bool_or(is_builtin) FILTER (WHERE event = $1) AS is_builtin,
        bool_or(rule <> $2) FILTER (WHERE event = $1) AS differs
    FROM strive.events
"""
_SAVE = """
    INSERT INTO strive.events VALUES ($1, $2, $3, $4, NULL, false)
    ON CONFLICT (event) DO UPDATE SET description = $2, rule_sql = $3, rule = $4
"""
# A user's event keeps its name if a later release ships one of the same.
_SHIP = """
    WITH shipped AS (SELECT * FROM jsonb_populate_recordset(NULL::strive.events, $1)),
    retired AS (
        DELETE FROM strive.events WHERE is_builtin AND event NOT IN (SELECT event FROM shipped)
    )
    INSERT INTO strive.events AS e SELECT * FROM shipped
    ON CONFLICT (event) DO UPDATE
    SET (description, rule_sql, rule, mining_rule, sentence) = (
        excluded.description, excluded.rule_sql, excluded.rule, excluded.mining_rule,
        excluded.sentence
    )
    WHERE e.is_builtin
"""
_DEACTIVATE = """
    UPDATE strive.event_versions SET is_active = false
    WHERE is_active AND collection = coalesce($1, collection) AND event = $2
"""
_ACTIVATE = """
    UPDATE strive.event_versions SET is_active = true
    WHERE collection = $1 AND event = $2 AND version = $3
"""
_ADD_VERSION = """
    INSERT INTO strive.event_versions
    SELECT $1, $2, coalesce(max(version), 0) + 1, true, $3, now(), $4, $5, $6
    FROM strive.event_versions
    WHERE collection = $1 AND event = $2
    RETURNING version
"""
_TWO_TEXTS = ("text", "text")

Trees = dict[str | None, dict[str, Node]]


def save(name: str | None, description: str | None, rule_json: str | None) -> None:
    if not _NAME.fullmatch(name or ""):
        raise sql_error(
            f"{name!r:.80} cannot name an event. Use up to 63 lower-case letters, digits and "
            "underscores, such as bus_pulls_out."
        )
    if not (description or "").strip() or len(description or "") > _LONGEST_DESCRIPTION:
        raise sql_error(
            f"Give {name} a description of up to {_LONGEST_DESCRIPTION:,} characters, in the words "
            "that people would search for."
        )
    rule = decoded(rule_json)
    with _changing(f"{name} cannot be saved"):
        checked(rule, store.vocabulary(None))
        known = store.query(_KNOWN, ("text", "jsonb"), name, rule_json)
        if known["is_builtin"]:
            raise sql_error(f"{name} is a built-in event. Choose another name.")
        if known["other_count"] >= MAX_OWN_EVENTS:
            raise sql_error(f"There are {MAX_OWN_EVENTS:,} saved events, the most. Drop one.")
        if known["differs"]:  # Its calibrations were of the old rule.
            store.execute(_DEACTIVATE, _TWO_TEXTS, None, name)
        types = ("text", "text", "text", "jsonb")
        store.execute(_SAVE, types, name, description, rule_sql(rule), rule_json)


def drop(name: str | None) -> None:
    with _changing(f"{name} cannot be dropped, because another event uses it"):
        statement = "DELETE FROM strive.events WHERE event = $1 AND NOT is_builtin"
        if not store.execute(statement, ("text",), name):
            raise sql_error(
                f"There is no saved event {name!r:.80}. strive.events lists them. "
                "The built-in ones cannot be dropped."
            )


def ship(events_json: str) -> None:
    """Replace the built-in events with these rows."""
    with _changing("The library cannot be updated"):
        store.execute(_SHIP, ("jsonb",), events_json)


def adopt(
    collection: str, event: str, rule_json: str, mining_rule_json: str | None, note: str | None
) -> int:
    """Make a rule the collection's next version of an event, and return that version."""
    rule = decoded(rule_json)
    with _changing(f"{event} cannot take this rule", collection):
        vocabulary = _vocabulary_with(collection, event)
        checked(rule, vocabulary)
        if mining_rule_json is not None:
            checked(decoded(mining_rule_json), vocabulary, ranks=False)
        store.execute(_DEACTIVATE, _TWO_TEXTS, collection, event)
        types = (*_TWO_TEXTS, *_TWO_TEXTS, "jsonb", "jsonb")
        row = collection, event, note, rule_sql(rule), rule_json, mining_rule_json
        version: int = store.query(_ADD_VERSION, types, *row)["version"]
    return version


def use_version(collection: str, event: str, version: int) -> None:
    with _changing(f"{event} cannot go back to version {version}", collection):
        _vocabulary_with(collection, event)
        store.execute(_DEACTIVATE, _TWO_TEXTS, collection, event)
        found = store.execute(_ACTIVATE, (*_TWO_TEXTS, "integer"), collection, event, version)
        if version != 0 and not found:
            raise sql_error(
                f"{event} has no version {version} in {collection!r}. strive.event_versions lists "
                "them, and 0 is the uncalibrated rule."
            )


def _vocabulary_with(collection: str | None, event: str) -> rules.Vocabulary:
    store.query("SELECT strive.check_arguments($1)", ("text",), collection or "")
    vocabulary = store.vocabulary(collection)
    checked(call("event", name=event), vocabulary)
    return vocabulary


@contextmanager
def _changing(refusal: str, only: str | None = None) -> Iterator[None]:
    """Score again each event whose meaning the block changes, also through one that it uses."""
    # Waits for logs that are being written. Later ones see the new stamp.
    store.execute("LOCK strive.library_stamp IN EXCLUSIVE MODE", ())
    store.execute("UPDATE strive.library_stamp SET stamp = stamp + 1", ())
    try:
        before = _trees(only)
    except rules.RuleError:  # Written for operators that have changed since.
        before = {}
    yield
    try:
        after = _trees(only)
    except rules.RuleError as error:
        raise sql_error(f"{refusal}. {error}") from None
    for collection in after.keys() - {None}:
        old, new = before.get(collection, {}), after[collection]
        if changed := sorted(name for name in old | new if old.get(name) != new.get(name)):
            statement = "SELECT strive.store_scores($1, $2, NULL)"
            store.query(statement, ("text[]", "text"), changed, collection)


def _trees(only: str | None) -> Trees:
    """Return one collection's events, or else each one's and under None the uncalibrated ones."""
    names = store.query("SELECT ARRAY(SELECT collection FROM strive.collections) AS names", ())
    trees: Trees = {}
    parsed: dict[str, dict[str, Node]] = {}
    for collection in [None, *names["names"]] if only is None else [only]:
        vocabulary = store.vocabulary(collection)
        key = json.dumps([vocabulary.events, vocabulary.mining_rules])
        if key not in parsed:
            parsed[key] = rules.event_trees(vocabulary)
            rules.event_trees(vocabulary, ranks=False)
        trees[collection] = parsed[key]
    return trees

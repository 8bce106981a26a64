"""The transactions and locks of a procedure that commits as it goes."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import plpy

from strive_udf import store
from strive_udf.sql_errors import sql_error

_SETTINGS = "SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL client_min_messages = notice"
# As strive.match has them, to keep reads of signals on their index.
_FOR_SIGNALS = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
}
_LOCK = "SELECT pg_catalog.pg_try_advisory_lock(strive.calibration_lock($1)) AS locked"
_UNLOCK = "SELECT pg_catalog.pg_advisory_unlock(strive.calibration_lock($1))"


def commit() -> None:
    """End the transaction, and start the next with a safe search path, and progress reported."""
    try:
        plpy.commit()
    except plpy.spiexceptions.InvalidTransactionTermination:
        raise sql_error(
            "strive_calibrate commits after each event, so it cannot run inside a transaction "
            "block or a function. Turn autocommit on, and send the CALL by itself.",
            "2D000",
        ) from None
    plpy.execute(_SETTINGS)


@contextmanager
def reading_signals() -> Iterator[None]:
    """After an error, the end of the transaction undoes the settings."""
    plpy.execute(";".join(f"SET LOCAL {name} = {value}" for name, value in _FOR_SIGNALS.items()))
    yield
    plpy.execute(";".join(f"SET LOCAL {name} TO DEFAULT" for name in _FOR_SIGNALS))


@contextmanager
def holding(collections: Iterable[str]) -> Iterator[None]:
    """Hold the collections across commits. PostgreSQL lets go of them if the backend dies."""
    with ExitStack() as held:
        for collection in sorted(set(collections)):
            if not store.query(_LOCK, ("text",), collection)["locked"]:
                raise sql_error(
                    f"Collection {collection!r} is being calibrated. Wait for that to end, or "
                    "cancel it. strive.calibration_report shows how far it is.",
                    "55P03",
                )
            held.callback(store.query, _UNLOCK, ("text",), collection)
        yield

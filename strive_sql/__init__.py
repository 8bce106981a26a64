"""Find scenarios in driving logs, from SQL. `connect` gives the Python client."""

from typing import TYPE_CHECKING, Any

from strive_loaders.errors import StriveError

if TYPE_CHECKING:
    from strive_sql.client import (
        CalibratedEvent,
        Client,
        DatabaseError,
        Event,
        Match,
        Occurrence,
        Plan,
        SearchResult,
        SimilarClip,
        connect,
    )

__all__ = [
    "CalibratedEvent",
    "Client",
    "DatabaseError",
    "Event",
    "Match",
    "Occurrence",
    "Plan",
    "SearchResult",
    "SimilarClip",
    "StriveError",
    "connect",
]


def __getattr__(name: str) -> Any:
    # Lazy, because the server's supervisor and `db url` import this package and need no psycopg.
    if name not in __all__:
        raise AttributeError(name)
    from strive_sql import client

    return getattr(client, name)

"""A backend's side of the conversation with the model worker.

A request has a connection to itself: a verb and its texts, joined by NUL (which no SQL text can
hold), up to the end of the stream. The answer is a SQLSTATE, a body and a closing NUL.

Every connection's first search imports this file, so it imports only what is compiled or already
loaded, and passes JSON and vectors through as text.
"""

import _socket
import os
import stat
import time

from strive_udf.sql_errors import sql_error

SUCCESS = "00000"
DETAILS_NEEDED = "?"  # In place of a plan, and followed by the closest event's name.
MAX_TEXT_CHARS = 10_000  # Far more than the encoder reads.
TEXTS_PER_REQUEST = 512  # Bounds the work that a cancelled statement leaves behind.
DEFAULT_TIMEOUT_S = 120.0

_CANCEL_CHECK_S = 0.1
_CONNECTION_FAILURE = "08006"
_REMEDY = (
    "Run `strive-sql db start` for the embedded server, or `strive-sql worker` on the host of "
    "your own."
)

_known_address = ""


def default_address(server_uid: int) -> str:
    """Return the worker's socket for a server that does not set `strive.worker_address`."""
    return f"/tmp/strive-sql-worker-{server_uid}.sock"


def embed(content: str) -> str:
    """Return one text's vector, as a pgvector literal."""
    return _ask("embed", [content[:MAX_TEXT_CHARS]]).partition("\n")[2]


def embed_all(contents: list[str | None]) -> list[tuple[int, str, str]]:
    """Return (position from 1, model, vector) for each text that is not NULL."""
    if contents and isinstance(contents[0], list):
        raise sql_error("strive.embed_all takes an array of one dimension.")
    texts = {at: text[:MAX_TEXT_CHARS] for at, text in enumerate(contents, 1) if text is not None}
    positions = list(texts)
    rows: list[tuple[int, str, str]] = []
    for start in range(0, len(positions), TEXTS_PER_REQUEST):
        _let_postgres_cancel()
        batch = positions[start : start + TEXTS_PER_REQUEST]
        model, *vectors = _ask("embed", [texts[at] for at in batch]).split("\n")
        rows += [(at, model, vector) for at, vector in zip(batch, vectors, strict=True)]
    return rows


def ask_planner(query: str, context_json: str) -> str:
    """Return the model, embedding and plan of a query, as JSON."""
    if len(query) > MAX_TEXT_CHARS:
        raise sql_error(
            f"The query has {len(query)} characters. Shorten it to {MAX_TEXT_CHARS} at most.",
            "54000",
        )
    answer = _ask("plan", [query, context_json])
    if not answer.startswith(DETAILS_NEEDED):
        return answer
    # Not an argument: a caller who could forge these would steer other roles' cached plans.
    details = "strive.plan_details($1::jsonb ->> 'collection', $2)::text"
    details_json = _select(details, context_json, answer.removeprefix(DETAILS_NEEDED))
    return _ask("plan", [query, context_json, details_json or ""])


def ask(verb: str, request_json: str) -> str:
    """Return the JSON with which the worker answers a request."""
    return _ask(verb, [request_json])


def _ask(verb: str, texts: list[str]) -> str:
    global _known_address
    request = "\0".join([verb, *texts]).encode()
    # Requests change nothing, so one that met a dying or moved worker can be sent again.
    for _ in range(2):
        address = _known_address = _known_address or _configured_address()
        try:
            answer = _exchange(address, request)
        except OSError as error:
            _known_address = ""
            cause = error.strerror or str(error)
            continue
        sqlstate, body = answer[: len(SUCCESS)], answer[len(SUCCESS) :]
        if sqlstate != SUCCESS:
            raise sql_error(body, sqlstate)
        return body
    raise sql_error(
        f"The model worker cannot be reached at {os.path.realpath(address)}: {cause}. {_REMEDY}",
        _CONNECTION_FAILURE,
    )


def _exchange(address: str, request: bytes) -> str:
    status = os.lstat(address)
    if not stat.S_ISSOCK(status.st_mode) or status.st_uid != os.geteuid():
        raise PermissionError("it is not a socket owned by the server's OS user")
    started_s = time.monotonic()
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(_CANCEL_CHECK_S)
        connection.connect(address)
        unsent = memoryview(request)
        while unsent:
            try:
                unsent = unsent[connection.send(unsent) :]
            except TimeoutError:
                _keep_waiting(started_s)
        connection.shutdown(_socket.SHUT_WR)
        answer = bytearray()
        while not answer.endswith(b"\0"):
            try:
                received = connection.recv(65_536)
            except TimeoutError:
                _keep_waiting(started_s)
                continue
            if not received:
                raise ConnectionError("it stopped before it answered")
            answer += received
        return answer[:-1].decode()
    finally:
        connection.close()


def _keep_waiting(started_s: float) -> None:
    _let_postgres_cancel()
    setting = _select("current_setting('strive.worker_timeout_s', true)::text")
    try:
        timeout_s = float(setting or DEFAULT_TIMEOUT_S)
    except ValueError:
        raise sql_error(
            f"strive.worker_timeout_s is {setting!r}. Set it to a number of seconds."
        ) from None
    if time.monotonic() - started_s > timeout_s:
        raise sql_error(
            f"The model worker did not answer within {timeout_s:g} s. Read its log and restart "
            "it, or raise strive.worker_timeout_s.",
            _CONNECTION_FAILURE,
        )


def _let_postgres_cancel() -> None:
    # PostgreSQL acts on a cancel or statement_timeout only when Python calls SQL.
    _select("NULL")


def _configured_address() -> str:
    return _select("strive.worker_address()") or default_address(os.geteuid())


def _select(expression: str, *texts: str) -> str | None:
    import plpy  # Exists only inside a backend, and the worker imports this file too.

    statement = plpy.prepare(f"SELECT {expression} AS value", ["text"] * len(texts))
    value: str | None = statement.execute(texts)[0]["value"]
    return value

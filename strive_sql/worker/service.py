"""Accept backends' requests. `strive_udf.worker_client` describes their form."""

import contextlib
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from strive_loaders.errors import StriveError
from strive_sql.llm.errors import LlmError
from strive_sql.server.accounts import server_account
from strive_sql.worker.errors import WorkerError
from strive_sql.worker.listener import listen, require_vacant
from strive_udf.worker_client import SUCCESS, default_address

if TYPE_CHECKING:
    from strive_sql.worker.answers import Answers

_INVALID_PARAMETER = "22023"
_EXTERNAL_ROUTINE_FAILED = "38000"
# A query takes the interpreter's lock a few times, and each time may wait this long for an ingest.
_SWITCH_INTERVAL_S = 0.0005

_log = logging.getLogger(__name__)


def serve(socket_path: Path | None = None, server_user: str | None = None) -> None:
    """Serve the server that runs as `server_user`, until interrupted or terminated."""
    account = server_account(server_user)
    path = (socket_path or Path(default_address(account.pw_uid))).absolute()
    require_vacant(path)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Listen first, so that requests wait for the models rather than fail.
    with listen(path, account) as listener, contextlib.suppress(KeyboardInterrupt):
        try:
            answers = _new_answers()
            answers.load()
            print(f"The model worker serves {account.pw_name} at {path}.", file=sys.stderr)
            _accept_forever(listener, answers.to)
        finally:
            path.unlink(missing_ok=True)


def serve_supervised(listener: socket.socket) -> None:
    """Serve on a supervisor's socket. Nobody watches, so failures to load go to SQL clients."""
    answers = _new_answers()
    threading.Thread(target=answers.load, daemon=True).start()
    _accept_forever(listener, answers.to)


def _new_answers() -> "Answers":
    # OpenBLAS's threads spin after each product, and it reads this when NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from strive_sql.worker.answers import Answers

    return Answers()


def _accept_forever(listener: socket.socket, answer: Callable[[str, list[str]], str]) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    while True:
        connection, _ = listener.accept()
        threading.Thread(target=_converse, args=(connection, answer), daemon=True).start()


def _converse(connection: socket.socket, answer: Callable[[str, list[str]], str]) -> None:
    # A backend whose statement is cancelled hangs up.
    with connection, contextlib.suppress(ConnectionError):
        request = b"".join(iter(lambda: connection.recv(65_536), b""))
        verb, *texts = request.decode(errors="replace").split("\0")
        try:
            reply = SUCCESS + answer(verb, texts)
        except WorkerError as error:
            reply = f"{_EXTERNAL_ROUTINE_FAILED}{error}"
        except LlmError as error:
            reply = f"{error.sqlstate}{error}"
        except StriveError as error:
            reply = f"{_INVALID_PARAMETER}{error}"
        except Exception as error:
            _log.exception("A request to %s failed.", verb)
            reply = (
                f"{_EXTERNAL_ROUTINE_FAILED}The model worker failed with "
                f"{type(error).__name__}: {error}. Its log has the traceback."
            )
        connection.sendall(reply.encode(errors="replace") + b"\0")

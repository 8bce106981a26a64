"""The embedded server's worker. Its argument is the descriptor of the supervisor's socket."""

import os
import socket
import sys
import threading

from strive_sql.worker.service import serve_supervised


def _exit_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)  # The pipe closes however the supervisor ends.
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    serve_supervised(socket.socket(fileno=int(sys.argv[1])))

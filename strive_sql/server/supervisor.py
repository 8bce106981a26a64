"""Keep the embedded server's model worker alive for as long as the server runs.

The supervisor holds the worker's listening socket, so requests wait through a restart.
"""

import contextlib
import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from strive_sql.server import cluster, status
from strive_sql.server.errors import ServerError
from strive_sql.server.home import Home
from strive_sql.server.server_python import WARM_UP

_POLL_S = 0.2
_MIN_RESTART_INTERVAL_S = 1.0
_STOP_PATIENCE_S = 10


def start(home: Home, listener: socket.socket) -> None:
    """Start a supervisor in the background. The caller holds the start lock."""
    environment = dict(os.environ)
    if folder := environment.get("STRIVE_TEXT_MODEL"):
        environment["STRIVE_TEXT_MODEL"] = str(Path(folder).expanduser().absolute())
    with home.supervisor_lock.open("w") as lock, cluster.open_log(home.worker_log) as log:
        os.fchmod(lock.fileno(), 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        descriptors = [lock.fileno(), listener.fileno()]
        launch = subprocess.run(
            [sys.executable, "-P", "-m", __name__, home.root, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=descriptors,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
    if launch.returncode != 0:
        raise ServerError(f"The model worker did not start. {home.worker_log} says why.")


def stop(home: Home) -> None:
    """Stop the supervisor and its worker, if they run. The caller holds the start lock."""
    deadline_s = time.monotonic() + _STOP_PATIENCE_S
    while status.is_supervised(home):
        if pid := home.supervisor_lock.read_text():
            is_overdue = time.monotonic() > deadline_s
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL if is_overdue else signal.SIGTERM)
        time.sleep(0.01)


def _supervise(home: Home, lock_fd: int, listener_fd: int) -> None:
    stop_requests = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_requests.append(number))
    os.write(lock_fd, b"%d" % os.getpid())

    def start_worker() -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "strive_sql.worker", str(listener_fd)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener_fd])

    worker, started_s = start_worker(), time.monotonic()
    # Library searches need no kernel, so compiling them gives way to everything else.
    warm_up = subprocess.Popen(cluster.command(home, "python", "-P", "-c", WARM_UP))
    os.setpriority(os.PRIO_PROCESS, warm_up.pid, 19)
    try:
        while not stop_requests and status.recorded_postmaster(home):
            warm_up.poll()
            if worker.poll() is not None and time.monotonic() > started_s + _MIN_RESTART_INTERVAL_S:
                print(f"{time.ctime()} The worker ended with {worker.returncode}.", file=sys.stderr)
                worker, started_s = start_worker(), time.monotonic()
            time.sleep(_POLL_S)
    finally:
        for child in (worker, warm_up):
            child.kill()
            child.wait()


if __name__ == "__main__":
    if os.fork() == 0:  # The command that started the server must not be left with a child.
        _supervise(Home(Path(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]))

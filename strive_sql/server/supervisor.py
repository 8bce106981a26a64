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

from strive_sql.llm.settings import KEY_VARIABLE
from strive_sql.server import cluster, status
from strive_sql.server.errors import ServerError
from strive_sql.server.home import Home
from strive_sql.server.server_python import WARM_UP

_POLL_S = 0.2
_MIN_RESTART_INTERVAL_S = 1.0
_STOP_PATIENCE_S = 10
_UNUSED_MODULES = r"/lib/python3\.\d+/(.*/)?(tests?|idlelib|tkinter|turtledemo)/"


def start(home: Home, listener: socket.socket) -> None:
    """Start a supervisor in the background. The caller holds the start lock."""
    environment = os.environ | {"STRIVE_HOME": str(home.root)}  # For the LLM's settings.
    environment.pop(KEY_VARIABLE, None)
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
    chores = _start_chores(home)
    try:
        while not stop_requests and status.recorded_postmaster(home):
            chores = [chore for chore in chores if chore.poll() is None]
            if worker.poll() is not None and time.monotonic() > started_s + _MIN_RESTART_INTERVAL_S:
                print(f"{time.ctime()} The worker ended with {worker.returncode}.", file=sys.stderr)
                worker, started_s = start_worker(), time.monotonic()
            time.sleep(_POLL_S)
    finally:
        for child in (worker, *chores):
            child.kill()
            child.wait()


def _start_chores(home: Home) -> list[subprocess.Popen[bytes]]:
    """Compile what backends would otherwise compile. No library search needs it, so it can wait."""
    commands = [
        cluster.command(home, "python", "-P", "-c", WARM_UP),
        # Much of the prefix's bytecode arrives stale, and root's server cannot rewrite it.
        [str(home.bin / "python"), "-I", "-m", "compileall", "-qq", "-x", _UNUSED_MODULES]
        + [str(library) for library in home.prefix.glob("lib/python3.??")],
    ]
    chores = [subprocess.Popen(command, umask=0o022) for command in commands]
    for chore in chores:
        os.setpriority(os.PRIO_PROCESS, chore.pid, 19)
    return chores


if __name__ == "__main__":
    if os.fork() == 0:  # The command that started the server must not be left with a child.
        _supervise(Home(Path(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]))

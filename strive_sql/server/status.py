"""What state the embedded server is in. Every command asks, so this imports little."""

import _socket
import fcntl
import os
from pathlib import Path
from typing import NamedTuple

from strive_sql.server.files import package_folder
from strive_sql.server.home import Home

HOST = "127.0.0.1"


class Postmaster(NamedTuple):
    pid: int
    port: int
    is_ready: bool


def recorded_postmaster(home: Home) -> Postmaster | None:
    """Return the postmaster that the data folder names, if a process has its id."""
    try:
        lines = (home.data / "postmaster.pid").read_bytes().split(b"\n")
        pid = int(lines[0])
        os.kill(pid, 0)
        return Postmaster(pid, int(lines[3]), b"ready" in b"".join(lines[7:]))
    except (OSError, ValueError, IndexError):
        return None


def live_postmaster(home: Home) -> Postmaster | None:
    """Return the postmaster if it listens. After a crash, its id may be another process's."""
    postmaster = recorded_postmaster(home)
    if postmaster is None:
        return None
    probe = _socket.socket()
    try:
        probe.settimeout(5)
        return postmaster if probe.connect_ex((HOST, postmaster.port)) == 0 else None
    finally:
        probe.close()


def is_supervised(home: Home) -> bool:
    """Tell whether the worker's supervisor runs: it holds its lock for as long as it lives."""
    try:
        with home.supervisor_lock.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def code_fingerprint() -> str:
    """Return a text that changes whenever a file of the package does."""
    packages = ("strive_sql", "strive_sql.schema", "strive_sql.migrations", "strive_udf")
    folders = {str(package_folder(name)) for name in packages}
    lines = set()
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.startswith((".", "__pycache__")):
                continue
            if entry.is_dir():
                folders.add(entry.path)
            else:
                status = entry.stat()
                lines.add(f"{entry.path!a} {status.st_size} {status.st_mtime_ns}\n")
    return "".join(sorted(lines))


def holds(path: Path, text: str) -> bool:
    """Tell whether a file exists with exactly this text."""
    try:
        return path.read_text("utf-8") == text
    except OSError:
        return False

"""The worker's Unix socket."""

import contextlib
import os
import pwd
import socket
from pathlib import Path

from strive_sql.worker.errors import WorkerError


def listen(path: Path, owner: pwd.struct_passwd) -> socket.socket:
    """Listen at `path`, for `owner` alone. A socket already there is replaced with no gap."""
    listener = socket.socket(socket.AF_UNIX)
    draft = Path(f".worker-{os.getpid()}.sock")
    try:
        # An address holds about 100 bytes, so bind by a relative name.
        with contextlib.chdir(path.parent):
            draft.unlink(missing_ok=True)
            umask = os.umask(0o177)
            try:
                listener.bind(str(draft))
            finally:
                os.umask(umask)
            try:
                os.chown(draft, owner.pw_uid, -1, follow_symlinks=False)
                listener.listen(socket.SOMAXCONN)
                draft.replace(path.name)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        listener.close()
        raise WorkerError(
            f"The worker cannot listen at {path}: {error.strerror}. "
            "Choose a path in a folder that you can write."
        ) from error
    return listener


def require_vacant(path: Path) -> None:
    """Refuse a path that holds anything but the socket of a worker that has ended."""
    if not os.path.lexists(path):
        return
    if not path.is_socket():
        raise WorkerError(f"{path} exists and is not a socket. Choose another path.")
    with socket.socket(socket.AF_UNIX) as probe, contextlib.chdir(path.parent):
        if probe.connect_ex(path.name) == 0:
            raise WorkerError(f"A worker already listens at {path}. Stop that one first.")

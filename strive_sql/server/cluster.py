"""Create, start and stop the embedded server's PostgreSQL cluster."""

import contextlib
import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import BinaryIO

from strive_sql.server import logins, settings, status
from strive_sql.server.accounts import server_account
from strive_sql.server.errors import ServerError
from strive_sql.server.files import write_whole
from strive_sql.server.home import Home
from strive_sql.server.unprivileged import command_as

_PORTS = range(20_000, 32_000)  # Below those that outgoing connections take.
_PATIENCE_S = 600  # Recovery, or the checkpoint at shutdown, after a large ingest.
_ORPHAN_PATIENCE_S = 10
_MAX_LOG_BYTES = 10_000_000


def account(home: Home) -> pwd.struct_passwd:
    """Return the OS user that runs this cluster."""
    if os.geteuid() != 0:
        return server_account()
    if home.data.exists():
        return server_account(pwd.getpwuid(home.data.stat().st_uid).pw_name)
    return server_account(os.environ.get("STRIVE_SERVER_USER") or "nobody")


def command(home: Home, program: str, *arguments: str | Path) -> list[str]:
    """Return a command that runs one of the prefix's programs as the server runs."""
    environment = {
        "PATH": f"{home.bin}:{os.defpath}",
        "PYTHONHOME": str(home.prefix),  # Else PL/Python takes the system's library.
        "PYTHONNOUSERSITE": "1",
        "LC_ALL": "C.UTF-8",
        "OPENBLAS_NUM_THREADS": "1",  # Else importing NumPy starts threads in each backend.
    }
    return command_as(account(home), home.server, environment, home.bin / program, *arguments)


def create(home: Home, lock_fd: int) -> None:
    """Create the data folder, which appears whole or not at all."""
    draft = home.data.with_suffix(".new")
    if draft.exists():
        shutil.rmtree(draft)
    _make_private_folder(home, draft)
    logins.generate_passwords(home)
    with tempfile.NamedTemporaryFile("w", dir=home.server) as password_file:
        print(logins.password(home, logins.OWNER), file=password_file, flush=True)
        os.fchown(password_file.fileno(), account(home).pw_uid, -1)
        options = [
            f"--pgdata={draft}",
            f"--username={logins.OWNER}",
            f"--pwfile={password_file.name}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            # Sort order then never changes with the C library, which would corrupt indexes.
            "--locale-provider=builtin",
            "--locale=C.UTF-8",
        ]
        initdb = subprocess.run(
            command(home, "initdb", *options), capture_output=True, text=True, pass_fds=[lock_fd]
        )
    if initdb.returncode != 0:
        raise ServerError(f"The server's data folder could not be made. {initdb.stderr.strip()}")
    draft.rename(home.data)


def start(home: Home) -> status.Postmaster:
    """Start the server, and wait until it takes connections."""
    _make_private_folder(home, home.sockets)
    write_whole(home.settings, settings.render(home, _choose_port(home)))
    pg_ctl = command(
        home,
        "pg_ctl",
        "start",
        "--silent",
        f"--timeout={_PATIENCE_S}",
        f"--pgdata={home.data}",
        f'--options=--config-file="{home.settings}"',
    )
    deadline_s = time.monotonic() + _ORPHAN_PATIENCE_S
    while True:
        with open_log(home.server_log) as log:
            offset = log.tell()
            subprocess.run(
                pg_ctl, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        if postmaster := settled_postmaster(home):
            return postmaster
        said = home.server_log.read_bytes()[offset:].decode(errors="replace").strip()
        # The processes of a killed server take a moment to go.
        has_orphans = "is still in use" in said or "already exists" in said
        if not has_orphans or time.monotonic() > deadline_s:
            raise ServerError(
                f"The server did not start. Mend what {home.server_log} reports, then try "
                f"again:\n{said[-2000:]}"
            )
        time.sleep(0.2)


def stop(home: Home) -> bool:
    """Roll back open transactions and shut down. Return whether the server was running."""
    postmaster = status.live_postmaster(home)
    if postmaster is None:
        return False
    with contextlib.suppress(ProcessLookupError):
        os.kill(postmaster.pid, signal.SIGINT)
    deadline_s = time.monotonic() + _PATIENCE_S
    while status.recorded_postmaster(home):
        _wait_for_server(home, deadline_s)
    return True


def settled_postmaster(home: Home) -> status.Postmaster | None:
    """Wait out a start or a shutdown that is under way, and return the postmaster if one runs."""
    deadline_s = time.monotonic() + _PATIENCE_S
    while (postmaster := status.live_postmaster(home)) and not postmaster.is_ready:
        _wait_for_server(home, deadline_s)
    return postmaster


def open_log(path: Path) -> BinaryIO:
    """Open a log for appending. It is private, because statements and queries appear in it."""
    if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
        path.replace(path.with_suffix(".log.1"))
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


def _wait_for_server(home: Home, deadline_s: float) -> None:
    if time.monotonic() > deadline_s:
        raise ServerError(
            f"The server is still starting or stopping after {_PATIENCE_S} s. "
            f"See {home.server_log}, then try again."
        )
    time.sleep(0.02)


def _make_private_folder(home: Home, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    os.chown(folder, account(home).pw_uid, -1)


def _choose_port(home: Home) -> int:
    """Keep the last port if it is free, because BI tools store the URL."""
    last = [int(home.last_port.read_text())] if home.last_port.exists() else []
    for port in [*last, *random.SystemRandom().sample(_PORTS, 100)]:
        with socket.socket() as trial, contextlib.suppress(OSError):
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((status.HOST, port))
            break
    else:
        raise ServerError(f"No port on {status.HOST} can be opened. Bring up the loopback device.")
    write_whole(home.last_port, str(port))
    return port

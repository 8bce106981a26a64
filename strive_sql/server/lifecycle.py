"""The steps of starting and stopping the embedded server. Any of them may be interrupted."""

import contextlib
import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator

from strive_sql.server import binaries, cluster, status, supervisor
from strive_sql.server.errors import ServerError
from strive_sql.server.files import write_whole
from strive_sql.server.home import Home
from strive_sql.worker.listener import listen


def start(home: Home) -> None:
    """Do whatever is missing for the server to run the package's present code."""
    with explained(home):
        create_home(home)
        with _exclusively(home) as lock_fd, contextlib.ExitStack() as downloads:
            if not binaries.are_installed(home):
                _say(f"Installing PostgreSQL in {home.root}. This happens once.")
                downloads.enter_context(_text_model_download())
                home.installed_code.unlink(missing_ok=True)
                _stop(home)
                binaries.install(home, lock_fd)
            if not home.data.exists():
                home.installed_code.unlink(missing_ok=True)
                cluster.create(home, lock_fd)
            _start(home)


def stop(home: Home) -> bool:
    """Stop the server and its worker. Return whether the server was running."""
    with explained(home):
        if not home.server.exists():
            return False
        with _exclusively(home):
            return _stop(home)


def _start(home: Home) -> None:
    fingerprint = status.code_fingerprint()
    is_current = status.holds(home.installed_code, fingerprint)
    if is_current and status.is_supervised(home) and cluster.settled_postmaster(home):
        return  # Another command did it all while this one waited for the lock.

    # From here on, requests queue on the new socket until the new worker takes them.
    with listen(home.worker_socket, cluster.account(home)) as listener:
        supervisor.stop(home)
        if not is_current:
            home.installed_code.unlink(missing_ok=True)
            _install_extension(home)
        postmaster = cluster.settled_postmaster(home) or cluster.start(home)
        supervisor.start(home, listener)
    if not is_current:
        from strive_sql.server.provision import provision  # A plain restart needs no Alembic.

        _say("Setting up the database.")
        provision(home, postmaster.port)
        write_whole(home.installed_code, fingerprint)


def _stop(home: Home) -> bool:
    was_running = cluster.stop(home)
    supervisor.stop(home)
    home.worker_socket.unlink(missing_ok=True)
    return was_running


def _install_extension(home: Home) -> None:
    from strive_sql.server import extension

    # The prefix can be installed afresh, so it cannot be the only record of earlier versions.
    home.extension_versions.touch()
    versions = {*home.extension_versions.read_text().split(), extension.version()}
    write_whole(home.extension_versions, "\n".join(sorted(versions)))
    extension.place_files(home.bin / "pg_config", cluster.account(home), earlier_versions=versions)


def create_home(home: Home) -> None:
    # initdb and pg_ctl pass their paths through a shell, and conda pastes them into Python source.
    if set(str(home.root)) & set("'\"$`\\\n:"):
        raise ServerError(
            f"PostgreSQL cannot run from {home.root}. Set STRIVE_HOME to a path with no "
            "quote, dollar sign, backtick, backslash, colon or line break."
        )
    if (excess := len(bytes(home.prefix)) - binaries.MAX_PREFIX_BYTES) > 0:
        raise ServerError(
            f"PostgreSQL cannot run from {home.root}. Set STRIVE_HOME to a path that is at least "
            f"{excess} bytes shorter."
        )
    is_root = os.geteuid() == 0
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The server's user must pass through. A folder that holds other things is left as it is.
    if is_root and not any(home.root.iterdir()):
        home.root.chmod(home.root.stat().st_mode | 0o011)
    home.server.mkdir(mode=0o700, exist_ok=True)
    if home.server.stat().st_uid != os.geteuid():
        raise ServerError(
            f"{home.server} belongs to another OS user. Run this command as that user, or set "
            "STRIVE_HOME to a folder of your own."
        )
    home.server.chmod(0o711 if is_root else 0o700)


@contextlib.contextmanager
def _exclusively(home: Home) -> Iterator[int]:
    """Yield the start lock's descriptor, so that a child which outlives us can keep holding it."""
    lock_fd = os.open(home.start_lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock_fd, fcntl.LOCK_EX)
        yield lock_fd
    finally:
        os.close(lock_fd)


@contextlib.contextmanager
def _text_model_download() -> Iterator[None]:
    """Download alongside the block. A failure is only printed: the worker tries again."""
    command = [sys.executable, "-P", "-m", "strive_sql.worker.model_files"]
    environment = os.environ | {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as download:
        try:
            yield
            if download.poll() is None:
                _say("Downloading the text model (90 MB).")
                download.wait()
        finally:
            download.kill()


@contextlib.contextmanager
def explained(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServerError(
            f"The embedded server cannot use {error.filename or home.root}: {error.strerror}. "
            "Set STRIVE_HOME to a folder that you can write, with 1 GB free."
        ) from error


def _say(message: str) -> None:
    print(message, file=sys.stderr)

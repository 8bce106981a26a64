"""Run a program as the server's OS user, through this module's command line."""

import ctypes
import json
import os
import pwd
import stat
import sys
from pathlib import Path

_CLONE_NEWNS = 0x20000
_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_SLAVE = 0x80000


def command_as(
    account: pwd.struct_passwd, folder: Path, environment: dict[str, str], *program: str | Path
) -> list[str]:
    """Return a command that runs `program` as `account`, in `folder`, with only `environment`.

    The caller's own environment may hold keys that the server must not see.
    """
    # Isolated and by file name: this needs the standard library only.
    launcher = [sys.executable, "-I", "-S", __file__, account.pw_name, str(folder)]
    return [*launcher, json.dumps(environment), *map(str, program)]


def _closed_parent(folder: Path, account: pwd.struct_passwd) -> Path | None:
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    for parent in reversed(folder.parents):
        status = parent.stat()
        if status.st_uid == account.pw_uid:
            may_enter = stat.S_IXUSR
        else:
            may_enter = stat.S_IXGRP if status.st_gid in groups else stat.S_IXOTH
        if not status.st_mode & may_enter:
            return parent
    return None


def _tunnel(closed: Path, folder: Path) -> None:
    """Cover `closed` with an empty folder that holds only `folder`, for this process tree alone.

    No permission changes, and the rest of `closed` stays out of the server's reach.
    """
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def mount(source: bytes, target: Path, kind: bytes, flags: int, options: bytes = b"") -> None:
        check(libc.mount(source, bytes(target), kind, ctypes.c_ulong(flags), options))

    check(libc.unshare(_CLONE_NEWNS))
    mount(b"none", Path("/"), b"", _MS_REC | _MS_SLAVE)  # Keeps the mounts below from spreading.
    descriptor = os.open(folder, os.O_RDONLY)
    mount(b"tmpfs", closed, b"tmpfs", 0, b"mode=755")
    folder.mkdir(parents=True)
    mount(b"/proc/self/fd/%d" % descriptor, folder, b"", _MS_BIND | _MS_REC)


def _become(account: pwd.struct_passwd, folder: Path) -> None:
    if closed := _closed_parent(folder, account):
        try:
            _tunnel(closed, folder)
        except (OSError, AttributeError):  # AttributeError: only Linux has unshare().
            sys.exit(
                f"PostgreSQL does not run as root, and its user {account.pw_name} cannot enter "
                f"{closed}. Set STRIVE_HOME to a folder outside it, such as /var/lib/strive-sql."
            )
    os.initgroups(account.pw_name, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


if __name__ == "__main__":
    os.umask(0o022)
    if os.geteuid() == 0:
        _become(pwd.getpwnam(sys.argv[1]), Path(sys.argv[2]))
    os.chdir(sys.argv[2])
    os.execve(sys.argv[4], sys.argv[4:], json.loads(sys.argv[3]))

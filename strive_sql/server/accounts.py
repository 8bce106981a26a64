"""The OS user that a server runs as."""

import os
import pwd

from strive_sql.server.errors import ServerError


def server_account(name: str | None = None) -> pwd.struct_passwd:
    """Look up the server's OS user: by default `postgres` for root, and else the caller."""
    is_root = os.geteuid() == 0
    if name is None and is_root:
        name = "postgres"
    try:
        account = pwd.getpwuid(os.geteuid()) if name is None else pwd.getpwnam(name)
    except KeyError:
        raise ServerError(
            f"There is no OS user {name or os.geteuid()}. Name the one that the server runs as, "
            "with --server-user or, for the embedded server, STRIVE_SERVER_USER."
        ) from None
    if account.pw_uid == 0:
        raise ServerError("PostgreSQL does not run as root. Name an unprivileged OS user.")
    if not is_root and account.pw_uid != os.geteuid():
        raise ServerError(f"Only root can act for {name}. Run this command as {name} or as root.")
    return account

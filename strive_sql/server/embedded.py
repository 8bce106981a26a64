"""The embedded server: a PostgreSQL of strive-sql's own, under STRIVE_HOME."""

from strive_sql.server import status
from strive_sql.server.errors import ServerError
from strive_sql.server.home import current_home
from strive_sql.server.logins import OWNER, READER, login_url


def ensure_running() -> None:
    """Install, upgrade and start the server and its worker, as far as each is needed."""
    home = current_home()
    if status.holds(home.installed_code, status.code_fingerprint()) and status.is_supervised(home):
        postmaster = status.live_postmaster(home)
        if postmaster and postmaster.is_ready:
            return

    from strive_sql.server import lifecycle  # Most commands never pay for this import.

    lifecycle.start(home)


def url(reader: bool = False) -> str:
    """Return a libpq URL for the owner or the read-only role, starting the server if need be."""
    ensure_running()
    home = current_home()
    postmaster = status.recorded_postmaster(home)
    if postmaster is None:
        raise ServerError(f"The server has just stopped. See {home.server_log}, and try again.")
    return login_url(home, READER if reader else OWNER, postmaster.port)


def stop() -> bool:
    """Stop the server and its worker. Return whether the server was running."""
    from strive_sql.server import lifecycle

    return lifecycle.stop(current_home())

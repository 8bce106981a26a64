"""The embedded server's login roles and their passwords."""

import os

from strive_sql.server.errors import ServerError
from strive_sql.server.files import write_whole
from strive_sql.server.home import Home
from strive_sql.server.status import HOST

DATABASE = "strive"
# Not `strive`: a role's tables go by default into the schema that has its name.
OWNER = "strive_owner"
READER = "strive_analyst"


def generate_passwords(home: Home) -> None:
    """Give each role a new password, in a file that only the caller can read."""
    lines = [f"{role} {os.urandom(24).hex()}\n" for role in (OWNER, READER)]
    write_whole(home.passwords, "".join(lines), mode=0o600)


def password(home: Home, role: str) -> str:
    """Return a role's password."""
    try:
        return dict(line.split() for line in home.passwords.read_text().splitlines())[role]
    except (OSError, ValueError, KeyError) as error:
        raise ServerError(
            f"{home.passwords} is missing or damaged, so the server cannot be entered. "
            "Restore that file, or set STRIVE_HOME to a new folder."
        ) from error


def login_url(home: Home, role: str, port: int, database: str = DATABASE) -> str:
    """Return a URL with no options, which every driver accepts."""
    return f"postgresql://{role}:{password(home, role)}@{HOST}:{port}/{database}"

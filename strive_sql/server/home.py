"""Where the embedded server keeps its files."""

import os
from pathlib import Path


class Home:
    """The paths under STRIVE_HOME."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.server = root / "server"
        self.prefix = self.server / "prefix"
        self.bin = self.prefix / "bin"
        self.data = self.server / "data"
        self.sockets = self.server / "sockets"
        self.settings = self.server / "postgresql.conf"
        self.passwords = self.server / "passwords"
        self.last_port = self.server / "port"
        self.extension_versions = self.server / "extension_versions"
        self.installed_code = self.server / "installed_code"
        self.start_lock = self.server / "start.lock"
        self.supervisor_lock = self.server / "supervisor.lock"
        self.worker_socket = self.server / "worker.sock"
        self.server_log = self.server / "postgresql.log"
        self.worker_log = self.server / "worker.log"


def current_home() -> Home:
    """Return the home that the environment names."""
    if named := os.environ.get("STRIVE_HOME"):
        root = Path(named)
    elif os.geteuid() == 0:
        root = Path("/var/lib/strive-sql")  # Root's own home is closed to the server's user.
    else:
        root = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "strive-sql"
    return Home(root.expanduser().resolve())

"""Install PostgreSQL, pgvector and the server's Python from conda-forge."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from strive_sql.server.errors import ServerError
from strive_sql.server.files import write_whole
from strive_sql.server.home import Home
from strive_sql.server.status import holds

SPECS = (
    "postgresql 18.*",
    "postgresql-plpython 18.*",
    "pgvector >=0.8,<1",
    "python 3.13.*",
    "numpy 2.*",
    "numba >=0.61,<1",
)
MAX_PREFIX_BYTES = 255  # The room that conda's binaries leave for their own path.
_RECEIPT = "strive-receipt"


def are_installed(home: Home) -> bool:
    """Tell whether an install of these specs was completed, and at this path."""
    return holds(home.prefix / _RECEIPT, _receipt(home.prefix))


def install(home: Home, lock_fd: int) -> None:
    """Install into an empty prefix, in place of whatever an earlier attempt left."""
    (home.prefix / _RECEIPT).unlink(missing_ok=True)
    if home.prefix.exists():
        shutil.rmtree(home.prefix)
    # The installer can abort as its process ends, so it gets its own and is judged by its receipt.
    installer = subprocess.run(
        [sys.executable, "-P", "-m", __name__, home.prefix],
        capture_output=True,
        text=True,
        pass_fds=[lock_fd],
        umask=0o022,
    )
    if not are_installed(home):
        cause = " ".join(installer.stderr.split()) or "the installer was stopped"
        raise ServerError(
            f"PostgreSQL could not be installed from conda-forge: {cause}. Check the network and "
            "that 1 GB of disk is free, then try again; or name a server of your own with --db."
        )


def _receipt(prefix: Path) -> str:
    return "\n".join([ascii(str(prefix)), *SPECS])


async def _solve_and_link(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], SPECS, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)
    write_whole(prefix / _RECEIPT, _receipt(prefix))


if __name__ == "__main__":
    import asyncio

    try:
        asyncio.run(_solve_and_link(Path(sys.argv[1])))
    except Exception as failure:  # rattler's errors share no root.
        print(failure, file=sys.stderr, flush=True)
    os._exit(0)

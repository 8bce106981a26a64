"""Build the extension `strive`, and put its files on a server's host.

Run this module to print the script in a form that linters can parse.
"""

import hashlib
import importlib.metadata
import pwd
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from strive_sql.server import server_python
from strive_sql.server.accounts import server_account
from strive_sql.server.errors import ServerError
from strive_sql.server.files import package_folder, write_whole
from strive_udf.sql_builders import builders_sql

MIN_POSTGRESQL = 16  # The first that fills in @extschema:vector@.

_SCHEMA = package_folder("strive_sql.schema")


def script() -> str:
    """Return the SQL that creates the extension, and also upgrades any earlier version of it."""
    topics = [path.read_text("utf-8") for path in sorted(_SCHEMA.glob("[!.]*.sql"))]
    return "\n".join([*topics, builders_sql()])


def version() -> str:
    """Return the extension's version, which changes whenever its SQL or its Python does."""
    digest = hashlib.sha256((script() + server_python.udf_digest()).encode()).hexdigest()
    return f"{importlib.metadata.version('strive-sql')}+{digest[:8]}"


def install(pg_config: Path, server_user: str | None = None, python: Path | None = None) -> None:
    """Put the extension and `strive_udf` in place, and compile the kernels for `server_user`.

    `python` is the interpreter of the Python that PL/Python embeds, if it is in an unusual place.
    """
    account = server_account(server_user)
    try:
        python = place_files(pg_config, account, python)
    except OSError as error:
        raise ServerError(
            f"The install cannot use {error.filename}: {error.strerror}. Check that path, and "
            "run this command as root or as the owner of the PostgreSQL installation."
        ) from error
    print("Compiling the kernels.", file=sys.stderr)
    server_python.warm_up(python, account)


def place_files(
    pg_config: Path,
    account: pwd.struct_passwd,
    python: Path | None = None,
    earlier_versions: Iterable[str] = (),
) -> Path:
    """Write all that `install` does but the compiled kernels, and return the server's Python."""
    bin_folder, library_folder, share_folder = _ask(pg_config)
    python = python or server_python.find(bin_folder, library_folder)
    server_python.install_udf(python, account)
    _write_scripts(share_folder / "extension", earlier_versions)
    return python


def _ask(pg_config: Path) -> list[Path]:
    try:
        release, *folders = subprocess.check_output(
            [pg_config, "--version", "--bindir", "--pkglibdir", "--sharedir"], text=True
        ).splitlines()
        major = int(re.findall(r"\d+", release)[0])
    except (OSError, subprocess.CalledProcessError, ValueError, IndexError) as error:
        raise ServerError(
            f"{pg_config} does not run as a pg_config. Give the path of the server's own."
        ) from error
    if major < MIN_POSTGRESQL:
        raise ServerError(
            f"{pg_config} belongs to {release}, and strive needs {MIN_POSTGRESQL} or newer. "
            "Upgrade the server, or leave out --db to use the embedded one."
        )
    return [Path(folder) for folder in folders]


def _write_scripts(folder: Path, earlier_versions: Iterable[str]) -> None:
    current = version()
    text = '\\echo Run "strive-sql init" to load this file. \\quit\n' + script()
    present = set(folder.glob("strive--*.sql"))
    earlier = {*earlier_versions, *(name for path in present for name in path.stem.split("--")[1:])}
    wanted = {folder / f"strive--{old}--{current}.sql" for old in earlier - {current}}
    wanted.add(folder / f"strive--{current}.sql")
    for path in wanted - present:
        write_whole(path, text)
    control = (_SCHEMA / "strive.control").read_text("utf-8")
    write_whole(folder / "strive.control", f"{control}default_version = '{current}'\n")
    for path in present - wanted:
        path.unlink()


if __name__ == "__main__":
    print(script().replace("@extschema:vector@", "public").replace("@extschema@", "public"))

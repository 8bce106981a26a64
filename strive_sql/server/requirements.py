"""Check that a server can host this version of the extension, and say what to do if not."""

import psycopg

from strive_sql.server import extension, server_python
from strive_sql.server.errors import ServerError

_MIN_PGVECTOR = (0, 8)
_INSTALL = "Run `strive-sql install --pg-config PATH` on the server's host"
_EXTENSIONS = """
    SELECT name, default_version, installed_version
    FROM pg_available_extensions
    WHERE name IN ('plpython3u', 'vector', 'strive')
"""
_DESCRIBE_PYTHON = """
    CREATE FUNCTION pg_temp.describe_python(
        digest_file text, OUT prefix text, OUT missing text[], OUT digest text
    ) LANGUAGE plpython3u AS $python$
        import importlib.util, pathlib, sys
        specs = {name: importlib.util.find_spec(name) for name in ("strive_udf", "numpy", "numba")}
        missing = [name for name, spec in specs.items() if spec is None or spec.origin is None]
        if missing:
            return sys.prefix, missing, None
        path = pathlib.Path(specs["strive_udf"].origin).with_name(digest_file)
        return sys.prefix, missing, path.read_text() if path.exists() else None
    $python$
"""


def check_server(connection: psycopg.Connection) -> None:
    """Check all that can be known before anything is created."""
    info = connection.info
    if info.server_version < extension.MIN_POSTGRESQL * 10_000:
        raise ServerError(
            f"The server runs PostgreSQL {info.parameter_status('server_version')}, and strive "
            f"needs {extension.MIN_POSTGRESQL} or newer. Upgrade it, or leave out --db to use "
            "the embedded server."
        )
    rows = connection.execute(_EXTENSIONS).fetchall()
    available = {name: default for name, default, _ in rows}
    created = {name: installed for name, _, installed in rows}
    # Before the role: on a managed service, no change of role would help.
    if "plpython3u" not in available:
        raise ServerError(
            "The server has no PL/Python (plpython3u). Managed services such as RDS and Supabase "
            "do not offer it, so they cannot host strive. On a server of your own, install it (on "
            "Debian, postgresql-plpython3-VERSION); or leave out --db to use the embedded server."
        )
    _check_pgvector(available.get("vector"), created.get("vector"))
    if info.parameter_status("is_superuser") != "on":
        raise ServerError(
            f"The role {info.user} is not a superuser, and only a superuser can create PL/Python "
            "functions. Run `strive-sql init` with a superuser's URL."
        )
    if (encoding := info.parameter_status("server_encoding")) != "UTF8":
        raise ServerError(
            f"The database {info.dbname} is encoded in {encoding}. Use one made with "
            "`CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0`."
        )
    if "strive" not in available:
        raise ServerError(f"The server lacks the files of the extension strive. {_INSTALL}.")
    if available["strive"] != (version := extension.version()):
        raise ServerError(
            f"The server has the files of strive {available['strive']}, and this package is "
            f"{version}. {_INSTALL}, from the same version of the package."
        )


def check_python(connection: psycopg.Connection) -> None:
    """Check that PL/Python finds NumPy, Numba and this version of `strive_udf`."""
    with connection.transaction(force_rollback=True):
        connection.execute("CREATE EXTENSION IF NOT EXISTS plpython3u")
        connection.execute(_DESCRIBE_PYTHON)
        [(prefix, missing, digest)] = connection.execute(
            "SELECT * FROM pg_temp.describe_python(%s)", [server_python.DIGEST_FILE]
        )
    if missing:
        raise ServerError(
            f"The server's Python, in {prefix}, cannot import {', '.join(missing)}. {_INSTALL}. "
            "If that is not the Python it installed into, start the server with PYTHONHOME set "
            "to the right prefix."
        )
    if digest != server_python.udf_digest():
        raise ServerError(
            f"The server's Python, in {prefix}, has another version of strive_udf. {_INSTALL}."
        )


def _check_pgvector(available: str | None, created: str | None) -> None:
    def is_too_old(version: str) -> bool:
        return tuple(map(int, version.split(".")[:2])) < _MIN_PGVECTOR

    if available is None or is_too_old(available):
        found = f"pgvector {available}" if available else "no pgvector"
        raise ServerError(
            f"The server has {found}. Install pgvector 0.8 or newer on its host (on Debian, "
            "postgresql-VERSION-pgvector)."
        )
    if created and is_too_old(created):
        raise ServerError(
            f"The database uses pgvector {created}, and strive needs 0.8 or newer. "
            "Run `ALTER EXTENSION vector UPDATE` in it."
        )

"""Create or upgrade the extension, the tables and the reader role in a database."""

import contextlib

import psycopg
import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from psycopg import sql

from strive_sql.library import store
from strive_sql.server import requirements
from strive_sql.server.connection import open_connection
from strive_sql.server.errors import ServerError
from strive_sql.server.files import package_folder

_LOCK_KEY = int.from_bytes(b"strive")
_GRANT_READER = """
    GRANT USAGE ON SCHEMA strive, public, {vector_schema} TO strive_reader;
    GRANT SELECT ON ALL TABLES IN SCHEMA strive TO strive_reader;
    ALTER DEFAULT PRIVILEGES IN SCHEMA strive GRANT SELECT ON TABLES TO strive_reader;
"""


def init(url: str) -> None:
    """Bring a database to this package's version, in one transaction. Safe to repeat."""
    with contextlib.closing(open_connection(url)) as connection:
        engine = sqlalchemy.create_engine(
            "postgresql+psycopg://", creator=lambda: connection, poolclass=sqlalchemy.NullPool
        )
        try:
            with engine.begin() as transaction:
                # The statements that follow the wait must see what the lock's last holder did.
                connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                connection.execute("SELECT pg_catalog.pg_advisory_lock(%s)", [_LOCK_KEY])
                requirements.check_server(connection)
                requirements.check_python(connection)
                vector_schema = _create_extension(connection)
                _migrate(transaction)
                store.sync(connection)
                _create_reader(connection, vector_schema)
        except (psycopg.Error, sqlalchemy.exc.DBAPIError) as error:
            raise ServerError(
                "The database could not be set up, and is as it was. Mend this, then run the "
                f"command again: {getattr(error, 'orig', error)}"
            ) from error


def _create_extension(connection: psycopg.Connection) -> sql.Identifier:
    """Create or upgrade the extension. Return pgvector's schema, which is left on the path."""
    connection.execute("SET search_path = public")
    connection.execute("CREATE EXTENSION IF NOT EXISTS strive CASCADE")
    connection.execute("ALTER EXTENSION strive UPDATE")
    [(name,)] = connection.execute(
        "SELECT nspname FROM pg_namespace n JOIN pg_extension e ON e.extnamespace = n.oid "
        "WHERE extname = 'vector'"
    )
    vector_schema = sql.Identifier(name)
    connection.execute(sql.SQL("SET search_path = {}").format(vector_schema))
    return vector_schema


def _migrate(transaction: sqlalchemy.Connection) -> None:
    config = Config(attributes={"connection": transaction})
    config.set_main_option(
        "script_location", str(package_folder("strive_sql.migrations")).replace("%", "%%")
    )
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise ServerError(
            f"The tables are of a version that this package does not know ({error}). "
            "Upgrade the strive-sql package."
        ) from error


def _create_reader(connection: psycopg.Connection, vector_schema: sql.Identifier) -> None:
    # Roles belong to the whole cluster, where the lock does not reach.
    exists = (psycopg.errors.DuplicateObject, psycopg.errors.UniqueViolation)
    if not connection.execute("SELECT FROM pg_roles WHERE rolname = 'strive_reader'").rowcount:
        with contextlib.suppress(*exists), connection.transaction():
            connection.execute("CREATE ROLE strive_reader NOLOGIN")
    connection.execute(sql.SQL(_GRANT_READER).format(vector_schema=vector_schema))

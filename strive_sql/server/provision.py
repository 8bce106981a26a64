"""Give the embedded server its database and its read-only login."""

import psycopg
from psycopg import sql

from strive_sql.server import setup
from strive_sql.server.connection import open_connection
from strive_sql.server.home import Home
from strive_sql.server.logins import DATABASE, OWNER, READER, login_url, password

_CLOSE_OTHER_DATABASES = "REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC"
_LIMIT_READER = """
    GRANT strive_reader TO {reader};
    ALTER ROLE {reader} LOGIN PASSWORD {verifier};
    ALTER ROLE {reader} SET default_transaction_read_only = on;
    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {reader};

    -- A role can leave read-only mode, and by default may then create these two things.
    REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC;
    REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea FROM PUBLIC;
"""


def provision(home: Home, port: int) -> None:
    """Create or upgrade everything inside the cluster. Safe to repeat."""
    database, reader = sql.Identifier(DATABASE), sql.Identifier(READER)
    with open_connection(login_url(home, OWNER, port, "postgres")) as connection:
        connection.autocommit = True
        connection.execute(_CLOSE_OTHER_DATABASES)
        if not _exists(connection, "SELECT FROM pg_database WHERE datname = %s", DATABASE):
            connection.execute(sql.SQL("CREATE DATABASE {}").format(database))
        if not _exists(connection, "SELECT FROM pg_roles WHERE rolname = %s", READER):
            connection.execute(sql.SQL("CREATE ROLE {}").format(reader))

    url = login_url(home, OWNER, port)
    setup.init(url)
    with open_connection(url) as connection:
        # Hashed here, so that the password cannot reach the server's log.
        verifier = connection.pgconn.encrypt_password(
            password(home, READER).encode(), READER.encode(), b"scram-sha-256"
        )
        connection.execute(
            sql.SQL(_LIMIT_READER).format(
                database=database, reader=reader, verifier=verifier.decode()
            )
        )


def _exists(connection: psycopg.Connection, query: str, name: str) -> bool:
    return connection.execute(query, [name]).rowcount > 0

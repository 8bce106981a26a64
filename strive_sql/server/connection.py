"""Open a connection, or say why not."""

import psycopg

from strive_sql.server.errors import ServerError


def open_connection(url: str) -> psycopg.Connection:
    try:
        return psycopg.connect(url, client_encoding="UTF8")
    except psycopg.Error as error:
        cause = " ".join(str(error).split())
        raise ServerError(
            f"Cannot connect to the database ({cause}). Check the URL, and that the server runs."
        ) from error

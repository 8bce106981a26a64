"""Databases on a real embedded server, with its real model worker."""

import os
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from pytest_postgresql.janitor import DatabaseJanitor

from strive_sql.server import embedded

TEMPLATE = "strive_template"


@contextmanager
def scratch_home():
    """Point STRIVE_HOME at a new folder. Afterwards, stop any server there and delete it."""
    # Not under tmp_path, which is closed to the user that root's server runs as.
    with (
        tempfile.TemporaryDirectory(prefix="strive-test-") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("STRIVE_HOME", folder)
        try:
            yield Path(folder)
        finally:
            patch.setenv("STRIVE_HOME", folder)
            embedded.stop()


@contextmanager
def new_database(server_url, template, name=None):
    """Yield the URL of a copy of `template`, and drop it afterwards."""
    server = urlsplit(server_url)
    name = name or f"test_{uuid.uuid4().hex}"
    with DatabaseJanitor(
        user=server.username,
        password=server.password,
        host=server.hostname,
        port=server.port,
        dbname=name,
        template_dbname=template,
    ):
        url = server._replace(path=f"/{name}").geturl()
        with psycopg.connect(url) as connection:
            # As on the embedded database: a copy does not inherit database privileges.
            connection.execute(f"REVOKE TEMPORARY ON DATABASE {name} FROM PUBLIC")
        yield url


@pytest.fixture(scope="session", autouse=True)
def strive_home():
    """Keep every test, and every command that it runs, away from the user's own servers."""
    with scratch_home() as home, pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() & {"STRIVE_DATABASE_URL", "STRIVE_SERVER_USER"}:
            patch.delenv(name)
        yield home


@pytest.fixture(scope="session")
def server_urls(strive_home):
    """The owner's and the reader's URLs, on a server with an initialised template database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STRIVE_HOME", str(strive_home))
        owner_url, reader_url = embedded.url(), embedded.url(reader=True)
    with psycopg.connect(owner_url, autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET fsync = off")  # Each dropped database is a checkpoint.
        connection.execute("SELECT pg_reload_conf()")
    with new_database(owner_url, template="strive", name=TEMPLATE):
        yield owner_url, reader_url


@pytest.fixture
def database_url(server_urls):
    """The owner's URL for an initialised, empty database of this test's own."""
    with new_database(server_urls[0], TEMPLATE) as url:
        yield url


@pytest.fixture(scope="module")
def module_database_url(server_urls):
    """The owner's URL for an initialised database that one module's tests share."""
    with new_database(server_urls[0], TEMPLATE) as url:
        yield url


@pytest.fixture(scope="session")
def as_reader(server_urls):
    """A function from a database's URL to the read-only role's URL for the same database."""
    login = urlsplit(server_urls[1]).netloc
    return lambda url: urlsplit(url)._replace(netloc=login).geturl()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real sample logs, which is kept beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"The sample logs are not in {folder}.")
    return folder

"""`install`, `worker` and `init` on a cluster that was made by hand."""

import contextlib
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from fix_db import scratch_home
from strive_loaders.errors import StriveError
from strive_sql.server import binaries, extension, server_python
from strive_sql.server.accounts import server_account
from strive_sql.server.home import Home
from strive_sql.server.setup import init
from strive_sql.worker import serve
from strive_udf.worker_client import default_address

SERVER_USER = "nobody" if os.geteuid() == 0 else None


class Cluster:
    """Plain PostgreSQL, with PL/Python and pgvector available and nothing of strive's."""

    def __init__(self, folder):
        self.folder, self.account = folder, server_account(SERVER_USER)
        home = Home(folder)
        home.server.mkdir()
        with home.start_lock.open("w") as lock:
            binaries.install(home, lock.fileno())
        self.prefix, self.data = home.prefix, folder / "data"
        self.extensions = self.prefix / "share" / "extension"
        self.udf = next(self.prefix.glob("lib/python3.??/site-packages")) / "strive_udf"
        self.data.mkdir(mode=0o700)
        os.chown(self.data, self.account.pw_uid, -1)
        for path in (folder, home.server):
            path.chmod(0o711)
        (folder / "password").write_text(password := os.urandom(16).hex())
        (folder / "password").chmod(0o400)
        os.chown(folder / "password", self.account.pw_uid, -1)
        self.run("initdb", "-Uadmin", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as vacant:
            self.port = vacant.getsockname()[1]
        self.url = f"postgresql://admin:{password}@127.0.0.1:{self.port}/postgres"

    def run(self, program, *arguments):
        subprocess.run(
            [self.prefix / "bin" / program, *arguments],
            env={"PGDATA": self.data, "PYTHONHOME": self.prefix, "LC_ALL": "C.UTF-8"},
            cwd=self.folder,
            user=SERVER_USER,
            group=self.account.pw_gid if SERVER_USER else None,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    @contextlib.contextmanager
    def worker(self, socket_path):
        program = (
            "from pathlib import PosixPath; from strive_sql.worker import serve; "
            f"serve({socket_path!r}, {SERVER_USER!r})"
        )
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert "The model worker serves" in process.stderr.readline()
                yield process
            finally:
                process.terminate()


@pytest.fixture(scope="module")
def cluster():
    with scratch_home() as folder:
        cluster = Cluster(folder)
        cluster.run("pg_ctl", "start", "-o", f"-p {cluster.port} -k ''")
        try:
            with pytest.raises(StriveError, match=r"lacks the files.*strive-sql install"):
                init(cluster.url)
            extension.install(cluster.prefix / "bin" / "pg_config", SERVER_USER)
            yield cluster
        finally:
            cluster.run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="module")
def socket_path(cluster):
    """The address of a worker that serves the cluster, which has been initialised."""
    path = cluster.folder / "worker.sock"
    set_address(cluster, path)
    with cluster.worker(path):
        init(cluster.url)
        yield path


def set_address(cluster, path):
    cluster.execute(f"ALTER SYSTEM SET strive.worker_address = '{path}'")


@contextlib.contextmanager
def changed(path, text=None):
    """Hide a file or folder, or give a file another text."""
    kept = path.rename(path.with_name("kept"))
    try:
        if text is not None:
            path.write_text(text)
            path.chmod(0o644)
        yield
    finally:
        kept.replace(path)


def test_install_worker_and_init_give_a_reader_embeddings(cluster, socket_path):
    with psycopg.connect(cluster.url) as connection:
        connection.execute("SET TRANSACTION READ ONLY; SET ROLE strive_reader")

        assert connection.execute("SELECT vector_dims(strive.embed('a bus'))").fetchone() == (384,)
        connection.execute("SELECT FROM strive.alembic_version")


def test_backends_find_the_kernels_compiled(cluster):
    def cache():
        return {path: path.stat().st_mtime_ns for path in cluster.udf.rglob("*.nb?")}

    after_install = cache()
    cluster.execute("CREATE EXTENSION IF NOT EXISTS plpython3u")
    cluster.execute(f"DO LANGUAGE plpython3u '{server_python.WARM_UP}'")

    assert after_install
    assert cache() == after_install


def test_concurrent_inits_work_with_pgvector_in_another_schema(cluster, socket_path):
    cluster.execute("CREATE DATABASE second")
    url = cluster.url.removesuffix("postgres") + "second"
    with psycopg.connect(url) as connection:
        connection.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")

    program = "import sys; from strive_sql.server.setup import init; init(sys.argv[1])"
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, [[sys.executable, "-c", program, url]] * 3))

    with psycopg.connect(url) as connection:
        connection.execute("SET ROLE strive_reader")
        connection.execute("SELECT extensions.vector_dims(strive.embed('a bus'))")


def test_a_schema_that_an_ordinary_role_made_is_not_taken_over(cluster):
    cluster.execute("CREATE DATABASE squatted")
    url = cluster.url.removesuffix("postgres") + "squatted"
    with psycopg.connect(url) as connection:
        connection.execute("CREATE ROLE squatter; CREATE SCHEMA strive AUTHORIZATION squatter")

    with pytest.raises(StriveError, match='schema "strive" already exists'):
        init(url)


@pytest.mark.parametrize(
    ("control", "text", "message"),
    [
        ("plpython3u", None, "no PL/Python.*RDS and Supabase"),
        ("vector", None, "no pgvector"),
        ("vector", "default_version = '0.7.4'", r"pgvector 0\.7\.4\. Install"),
        ("strive", "default_version = '0.0.1'", r"files of strive 0\.0\.1.*strive-sql install"),
    ],
)
def test_init_names_what_the_server_lacks(cluster, control, text, message):
    with (
        changed(cluster.extensions / f"{control}.control", text),
        pytest.raises(StriveError, match=message),
    ):
        init(cluster.url)


def test_init_notices_a_missing_or_different_strive_udf(cluster):
    with changed(cluster.udf), pytest.raises(StriveError, match="cannot import strive_udf"):
        init(cluster.url)
    with (
        changed(cluster.udf / server_python.DIGEST_FILE, "another"),
        pytest.raises(StriveError, match="another version of strive_udf"),
    ):
        init(cluster.url)


def test_init_needs_a_superuser_and_a_server_that_answers(cluster):
    cluster.execute("CREATE ROLE plain LOGIN PASSWORD 'plain'")
    address = f"127.0.0.1:{cluster.port}/postgres"

    with pytest.raises(StriveError, match="plain is not a superuser"):
        init(f"postgresql://plain:plain@{address}")
    with pytest.raises(StriveError, match=r"Cannot connect.*password authentication failed"):
        init(f"postgresql://plain:wrong@{address}")


def test_install_says_what_to_run_when_numba_is_missing(cluster):
    with (
        changed(next(cluster.udf.parent.glob("numba-*-info"))),
        pytest.raises(StriveError, match=r"-m pip install 'numba>="),
    ):
        extension.install(cluster.prefix / "bin" / "pg_config", SERVER_USER)


def test_install_refuses_an_old_server_and_a_wrong_path(tmp_path):
    pg_config = tmp_path / "pg_config"
    with pytest.raises(StriveError, match="does not run as a pg_config"):
        extension.install(pg_config, SERVER_USER)

    pg_config.write_text("#!/bin/sh\nprintf 'PostgreSQL 15.4\\n/a\\n/b\\n/c\\n'\n")
    pg_config.chmod(0o755)
    with pytest.raises(StriveError, match=r"PostgreSQL 15\.4, and strive needs 16"):
        extension.install(pg_config, SERVER_USER)


def test_a_worker_does_not_replace_another_worker_or_a_file(cluster, socket_path):
    with pytest.raises(StriveError, match="already listens"):
        serve(socket_path, SERVER_USER)
    with pytest.raises(StriveError, match="is not a socket"):
        serve(cluster.folder / "password", SERVER_USER)


def test_an_open_connection_reports_a_killed_worker_and_uses_the_next(cluster, socket_path):
    path = cluster.folder / "second.sock"
    set_address(cluster, path)
    try:
        with psycopg.connect(cluster.url, autocommit=True) as connection:
            with cluster.worker(path) as worker:
                connection.execute("SELECT strive.embed('a bus')")
                worker.kill()
            with pytest.raises(psycopg.OperationalError, match=r"second\.sock.*strive-sql worker"):
                connection.execute("SELECT strive.embed('a bus')")
            with cluster.worker(path):
                connection.execute("SELECT strive.embed('a bus')")
        assert not path.exists()
    finally:
        set_address(cluster, socket_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a socket to another user.")
def test_a_socket_of_another_owner_is_refused(cluster, socket_path):
    os.chown(socket_path, 0, -1)
    socket_path.chmod(0o666)
    try:
        with pytest.raises(psycopg.OperationalError, match="not a socket owned by the server's"):
            cluster.execute("SELECT strive.embed('a bus')")
    finally:
        socket_path.chmod(0o600)
        os.chown(socket_path, cluster.account.pw_uid, -1)


def test_the_server_and_the_worker_agree_on_a_default_address(cluster, socket_path):
    default = Path(default_address(cluster.account.pw_uid))
    if os.path.lexists(default):
        pytest.skip(f"{default} belongs to a worker that this test did not start.")
    cluster.execute("ALTER SYSTEM RESET strive.worker_address")
    try:
        with cluster.worker(None):
            assert cluster.execute("SELECT vector_dims(strive.embed('a bus'))") == 384
    finally:
        set_address(cluster, socket_path)


def test_the_script_prints_with_no_placeholder_left():
    command = [sys.executable, "-m", "strive_sql.server.extension"]
    script = subprocess.check_output(command, text=True)

    assert "FUNCTION strive.embed(" in script
    assert "@extschema" not in script

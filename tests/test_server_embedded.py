"""The embedded server's life: install, start, upgrade, crash and stop.

Commands run as separate processes, from a copy of the package that the tests may edit.
"""

import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest

from fix_db import scratch_home
from strive_loaders.errors import StriveError
from strive_sql.server import embedded, status
from strive_sql.server.files import package_folder
from strive_sql.server.home import Home

PACKAGES = (
    "strive_loaders",
    "strive_sql",
    "strive_sql.migrations",
    "strive_sql.schema",
    "strive_udf",
)


class Server:
    def __init__(self, root, code):
        self.home, self.code = Home(root), code
        self.environment = {"STRIVE_HOME": str(root), "PYTHONPATH": str(code)}

    def launch(self, expression, **environment):
        program = f"import sys; from strive_sql.server.embedded import *; print({expression})"
        return subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            env=os.environ | self.environment | environment,
            stdout=subprocess.PIPE,
            text=True,
            umask=0o077,
            start_new_session=True,
        )

    def call(self, expression, **environment):
        process = self.launch(expression, **environment)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 0
        return output.strip()

    def supervisor(self):
        return psutil.Process(int(self.home.supervisor_lock.read_text()))

    def worker(self):
        def find():
            children = self.supervisor().children()
            return [child for child in children if "strive_sql.worker" in command_line(child)]

        return wait_until(find)[0]


def command_line(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


def has_ended(process):
    return not command_line(process)


def wait_until(condition, patience_s=120):
    deadline_s = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return result


def value(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def can_embed(url):
    return value(url, "SELECT vector_dims(strive.embed('a bus'))") == 384


def may_mount():
    return subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    for name in PACKAGES:
        shutil.copytree(package_folder(name), folder.joinpath(*name.split(".")), dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def server(code):
    """A server in an awkward home, whose install was killed and then raced for."""
    with scratch_home() as private:
        if os.geteuid() == 0 and not may_mount():
            private.chmod(0o711)
        server = Server(private / "a hôme, spaced" / ("long" * 30), code)
        server.home.root.parent.mkdir(mode=0o755)
        try:
            interrupted = server.launch("url()")
            wait_until(lambda: server.home.bin.exists() or interrupted.poll() is not None)
            os.killpg(interrupted.pid, signal.SIGKILL)
            interrupted.communicate()
            with ThreadPoolExecutor() as pool:
                server.first_urls = list(pool.map(server.call, ["url()"] * 3))
            yield server
        finally:
            server.call("stop()")


@pytest.fixture
def url(server):
    return server.call("url()")


def test_concurrent_starts_repair_an_interrupted_install_and_share_one_server(server):
    [url] = set(server.first_urls)

    assert can_embed(url)
    assert value(url, "SHOW server_encoding") == "UTF8"


def test_a_running_server_is_found_without_heavy_imports(server, url):
    modules = server.call("ensure_running() or ' '.join(sys.modules)").split()

    heavy = {"rattler", "sqlalchemy", "alembic", "numpy", "rich", "psycopg", "subprocess"}
    assert not heavy & set(modules)


def test_every_way_in_needs_a_password_that_only_the_user_can_read(server, url):
    methods = value(url, "SELECT array_agg(DISTINCT auth_method) FROM pg_hba_file_rules")

    assert methods == ["scram-sha-256"]
    assert value(url, "SHOW listen_addresses") == "127.0.0.1"
    home = server.home
    for path in (home.passwords, home.worker_socket, home.server_log, home.worker_log):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert home.worker_socket.stat().st_uid == home.data.stat().st_uid != 0


def test_the_server_does_not_inherit_the_users_environment(server, url):
    postmaster = psutil.Process(status.live_postmaster(server.home).pid)

    assert "STRIVE_HOME" not in postmaster.environ()


def test_the_reader_can_select_from_the_owners_new_tables(server, url):
    with psycopg.connect(url) as owner:
        owner.execute("CREATE TABLE fleet AS SELECT 'bus 7' AS vehicle")
    reader_url = server.call("url(reader=True)")

    assert value(reader_url, "SELECT vehicle FROM public.fleet") == "bus 7"
    assert value(reader_url, "SHOW transaction_read_only") == "on"


def test_the_reader_can_create_nothing_even_outside_read_only_mode(server):
    reader_url = server.call("url(reader=True)")
    with psycopg.connect(reader_url, autocommit=True) as reader:
        reader.execute("SET default_transaction_read_only = off")
        for statement in (
            "CREATE TABLE public.mine ()",
            "CREATE TABLE strive.mine ()",
            "CREATE TEMP TABLE mine ()",
            "CREATE SCHEMA mine",
            "SELECT lo_create(0)",
            "DELETE FROM strive.alembic_version",
            "DO LANGUAGE plpython3u 'pass'",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(statement)
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(reader_url, dbname="postgres")


def test_a_request_in_flight_outlives_a_killed_worker(server, url):
    worker = server.worker()
    texts = "ARRAY(SELECT n || repeat(' the road bends', 30) FROM generate_series(1, 100) n)"
    assert can_embed(url)
    with ThreadPoolExecutor() as pool:
        count = pool.submit(value, url, f"SELECT count(*) FROM strive.embed_all({texts})")
        time.sleep(0.2)
        worker.kill()

        assert count.result() == 100
    assert can_embed(url)
    assert server.worker().pid != worker.pid


def test_waiting_for_a_stuck_worker_can_be_cancelled_and_times_out(server, url):
    worker = server.worker()
    worker.suspend()
    try:
        for setting, error, message in [
            ("statement_timeout = 200", psycopg.errors.QueryCanceled, "statement timeout"),
            ("strive.worker_timeout_s = 0.2", psycopg.OperationalError, r"answer within 0\.2 s"),
        ]:
            with psycopg.connect(url) as connection:
                connection.execute(f"SET {setting}")
                started_s = time.monotonic()
                with pytest.raises(error, match=message):
                    connection.execute("SELECT strive.embed('a bus')")
                assert time.monotonic() - started_s < 1.2
    finally:
        worker.resume()


def test_a_killed_supervisor_is_reported_and_the_next_command_replaces_it(server, url):
    worker = server.worker()
    server.supervisor().kill()
    wait_until(lambda: has_ended(worker))

    with pytest.raises(psycopg.OperationalError, match=r"cannot be reached.*strive-sql db start"):
        can_embed(url)
    assert can_embed(server.call("url()"))


def test_a_killed_server_comes_back_with_its_data(server, url):
    with psycopg.connect(url) as owner:
        owner.execute("CREATE TABLE kept AS SELECT 7 AS number")
    postmaster = psutil.Process(status.live_postmaster(server.home).pid)
    supervisor = server.supervisor()
    postmaster.kill()
    wait_until(lambda: has_ended(supervisor))

    assert server.call("url()") == url
    assert value(url, "SELECT number FROM kept") == 7


def test_changed_code_is_installed_in_place_under_users_views(server, url):
    with psycopg.connect(url) as owner:
        owner.execute("CREATE VIEW mine AS SELECT vector_dims(strive.embed('a bus'))")
    worker, started = server.worker(), value(url, "SELECT pg_postmaster_start_time()")
    (server.code / "strive_udf" / "added.py").write_text("ANSWER = 42\n")
    (server.code / "strive_sql" / "schema" / "999_added.sql").write_text(
        "CREATE OR REPLACE FUNCTION strive.added() RETURNS integer LANGUAGE plpython3u "
        "AS 'from strive_udf.added import ANSWER; return ANSWER';"
    )

    server.call("ensure_running()")

    assert value(url, "SELECT strive.added()") == 42
    assert value(url, "SELECT * FROM mine") == 384
    assert has_ended(worker)
    assert value(url, "SELECT pg_postmaster_start_time()") == started


def test_a_planners_refusal_reaches_the_client_word_for_word(server):
    planner = server.code / "strive_sql" / "planner" / "__init__.py"
    original = planner.read_text()
    planner.write_text(
        f"{original}\nfrom strive_loaders.errors import StriveError\n"
        "def refuse(*arguments): raise StriveError('Say it another way.')\n"
        "Planner.plan = refuse\n"
    )
    try:
        with pytest.raises(psycopg.errors.InvalidParameterValue) as refusal:
            value(server.call("url()"), "SELECT strive.consult_planner('a bus', NULL)")
    finally:
        planner.write_text(original)

    assert refusal.value.diag.message_primary == "strive: Say it another way."


def test_stop_ends_every_process_and_a_restart_keeps_the_url(server, url):
    processes = [server.supervisor(), server.worker()]
    processes.append(psutil.Process(status.live_postmaster(server.home).pid))

    assert server.call("stop(), stop()") == "True False"

    wait_until(lambda: all(map(has_ended, processes)), patience_s=5)
    assert server.call("url()") == url


def test_a_port_that_was_taken_meanwhile_is_given_up(server, url):
    server.call("stop()")
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        moved_url = server.call("url()")

    assert moved_url != url
    assert value(moved_url, "SELECT 1") == 1


def test_a_model_that_cannot_be_loaded_is_explained_to_sql_clients(server, tmp_path):
    server.call("stop()")
    url = server.call("url()", STRIVE_TEXT_MODEL=str(tmp_path))
    try:
        with pytest.raises(psycopg.Error, match=r"STRIVE_TEXT_MODEL .* has no onnx/model\.onnx"):
            can_embed(url)
    finally:
        server.call("stop()")


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("a$b", "no quote"), ("x" * 250, "bytes shorter"), ("file/home", "you can write")],
    ids=["shell character", "too long", "not a folder"],
)
def test_an_unusable_home_is_refused_with_a_remedy(tmp_path, monkeypatch, name, remedy):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STRIVE_HOME", str(tmp_path / name))

    with pytest.raises(StriveError, match=remedy):
        embedded.ensure_running()

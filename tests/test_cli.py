"""The strive-sql command, run as a user runs it."""

import contextlib
import json
import os
import pty
import re
import subprocess
from dataclasses import asdict

import pytest

import strive_sql
from fix_db import new_database
from tables import COMMAND, captions, column, run, sidestep, write_csv

BUS_CUT_IN = "bus cuts into ego lane"
ODD_LOG_ID = "[red]x[/b]:bus:\x1b[2J"
ODD_CAPTION = "Zeppelin [/bold] :bus: \x1b]0;t\x07\x9b"


@pytest.fixture(scope="module")
def demo_run(module_database_url):
    return run(module_database_url, "demo", "--clips", "12")


@pytest.fixture(scope="module")
def url(module_database_url, demo_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    write_csv(folder / "tracks.csv", sidestep(ODD_LOG_ID))
    captions(folder / "captions.csv", **{ODD_LOG_ID: ODD_CAPTION})
    with strive_sql.connect(module_database_url) as client:
        assert not client.ingest(folder, "odd").errors
    return module_database_url


def on_terminal(url, width, *arguments):
    """Return the lines that a terminal of this width shows, without their colours."""
    ours, theirs = pty.openpty()
    environment = {"STRIVE_DATABASE_URL": url, "COLUMNS": str(width), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], env=os.environ | environment, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # How Linux reports that the other end has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    return re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).split("\r\n")


def test_the_demo_loads_traffic_marked_as_synthetic_and_finds_a_bus_cut_in(demo_run, url):
    assert demo_run.returncode == 0
    assert "12 loaded" in demo_run.stderr
    assert re.search(r"1 +synthetic-0-000000 +[\d.]+-[\d.]+ +bus \d+ +cut_in", demo_run.stdout)
    with strive_sql.connect(url) as client:
        marks = "SELECT metadata -> 'synthetic' FROM strive.logs WHERE collection = 'demo'"
        assert column(client, marks) == [True] * 12


def test_search_json_is_one_array_of_the_results(url):
    done = run(url, "search", "vehicle", "-k", "3", "--collection", "demo", "--json")

    with strive_sql.connect(url) as client:
        assert json.loads(done.stdout) == [asdict(r) for r in client.search("vehicle", 3, "demo")]


def test_a_search_that_finds_nothing_says_which_words_were_not_checked(url):
    as_json, as_text = run(url, "search", "qzxv", "--json"), run(url, "search", "qzxv")

    assert (as_json.returncode, json.loads(as_json.stdout)) == (0, [])
    assert "qzxv" in as_json.stderr
    assert "Not checked: qzxv" in as_text.stdout and "No clips found" in as_text.stdout


def test_explain_gives_plain_words_and_sql_that_runs(url):
    shown = run(url, "explain", "bus cuts in during a sandstorm", "--collection", "demo").stdout
    words, _, statement = shown.partition("\n\n")

    assert words.startswith("Rule: a bus that cuts in")
    assert "Not checked: during sandstorm" in words
    [best, *_] = json.loads(run(url, "sql", statement, "--json").stdout)
    assert best["log_id"] == "synthetic-0-000000"


def test_sql_json_is_strict_json_and_loses_no_column(url):
    statement = """
        DO $$ BEGIN RAISE NOTICE 'aside'; END $$;
        SELECT 1 AS a, 2.5 AS a, 'NaN'::float8 AS b, NULL AS c, 9007199254740993::numeric AS d,
            '{"x": [1]}'::jsonb AS e, DATE '2024-05-17' AS f, '100%' AS g
    """

    done = run(url, "sql", statement, "--json")

    assert json.loads(done.stdout) == [
        {"a": 1, "a_2": 2.5, "b": "NaN", "c": None, "d": 2**53 + 1}
        | {"e": {"x": [1]}, "f": "2024-05-17", "g": "100%"}
    ]
    assert done.stderr == "aside\n"


def test_sql_without_rows_prints_an_empty_array(url):
    assert json.loads(run(url, "sql", "SET jit = off", "--json").stdout) == []


def test_sql_keeps_each_row_on_one_aligned_line(url):
    statement = r"SELECT * FROM (VALUES (E'a\nb\tc', 5), ('公交车', 100), (NULL, 7)) t (name, n)"

    assert run(url, "sql", statement).stdout.splitlines() == [
        "name       n",
        "───────  ───",
        r"a\nb\tc    5",
        "公交车   100",
        "           7",
        "(3 rows)",
    ]


@pytest.mark.parametrize("width", [80, 200])
def test_the_results_table_fits_the_terminal_with_one_line_for_each_clip(url, width):
    with strive_sql.connect(url) as client:
        found = client.search("vehicle changes lanes", 3, "demo")

    lines = on_terminal(
        url, width, "search", "vehicle changes lanes", "-k", "3", "--collection", "demo"
    )

    header, _, *table = filter(None, lines[1:])
    assert max(map(len, [header, *table])) <= width
    assert ("Caption" in header) == (width == 200)
    assert len(table) == 3
    for line, r in zip(table, found, strict=True):
        assert line.split()[:3] == [str(r.rank), r.log_id, f"{r.start_s:.1f}-{r.end_s:.1f}"]
        assert f"{r.rule} {r.rule_score:.2f}" in line


@pytest.mark.parametrize(
    "arguments",
    [("search", "zeppelin", "-k", "1"), ("sql", "TABLE strive.captions")],
    ids=["search", "sql"],
)
def test_markup_and_control_characters_in_the_data_stay_text(url, arguments):
    shown = "".join(on_terminal(url, 200, *arguments))

    assert r"[red]x[/b]:bus:\x1b[2J" in shown
    assert r"Zeppelin [/bold] :bus: \x1b]0;t\x07\x9b" in shown
    assert shown.isprintable()


def test_control_characters_in_notices_and_errors_stay_text(url):
    statement = r"DO $$ BEGIN RAISE NOTICE E'a\x1b[2J'; RAISE E'b\x1b[2J'; END $$"

    assert run(url, "sql", statement).stderr.splitlines() == [r"a\x1b[2J", r"error: b\x1b[2J"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("search", "bus", "--collection", "dmeo", "--json"), "Use one of: demo, odd"),
        (("search", "bus", "-k", str(10**20)), "out of range"),
        (("search", "caf\udce9"), "not valid Unicode"),
        (("sql", "SELEC 1"), "syntax error"),
        (("sql", "SELECT * FROM strive.match(strive.objects('lorry'))"), "Use one of: ego, car"),
        (("sql", "SELECT * FROM strive_search('bus', top => 3)"), "k integer"),
        (("mine", "strive.objects('car')"), "without quotes"),
        (("mine", "bus honks"), "no rule expresses 'honks'"),
        (("mine",), "or --rule"),
        (("sql", "SELECT 1", "--db", "not a URL"), "Cannot connect"),
        (("ingest", ".", "--format", "xml"), "av2-sensor"),
    ],
)
def test_a_mistake_gives_a_short_error_and_exit_status_1(url, arguments, message):
    done = run(url, *arguments)

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ") and message in done.stderr
    assert len(done.stderr.splitlines()) <= 2


def test_a_database_without_the_extension_says_to_run_init(url):
    with new_database(url, "template0") as bare:
        assert "strive-sql init" in run(bare, "search", "bus").stderr
        assert run(bare, "init").returncode == 0
        assert run(bare, "search", "bus", "--json").stdout == "[]\n"


def test_ingest_reports_a_bad_log_on_one_line_loads_the_rest_and_exits_with_1(
    database_url, tmp_path
):
    broken = sidestep("broken")
    broken[2]["left_m"] = "[/wide]\n"
    path = write_csv(tmp_path / "new\nline.csv", [*broken, *sidestep("good")])

    done = run(database_url, "ingest", tmp_path)

    error, *summary = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"error: .*line\.csv, row 4: left_m is '\[/wide\].*\. Write .*", error)
    assert summary[1:] == ["  logs: 1 loaded (1 clip, 1 track, 41 samples)", "  failed: 1"]

    write_csv(path, sidestep("good", 14, pace_kmh=50))
    done = run(database_url, "ingest", path, "--replace", "--format", "tracks")
    assert done.returncode == 0 and "1 replaced" in done.stderr
    assert "which no built-in event reads: pace_kmh" in done.stderr

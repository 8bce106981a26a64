"""strive-sql evaluate retrieval: its measures, its tables and its ablations."""

import json

import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import strive_sql
from strive_loaders.errors import StriveError
from strive_sql import demo
from strive_sql.evaluation.queries import read_queries
from strive_sql.evaluation.retrieval import evaluate_retrieval
from strive_sql.evaluation.retrieval_metrics import measure
from strive_sql.evaluation.retrieval_tables import read_judgements
from tables import captions, run, sidestep, write_csv

REFERENCE = {
    **{f"acc_at_{k}": ir_measures.Success @ k for k in (1, 3, 5, 10)},
    "mrr": ir_measures.RR,
    "map": ir_measures.AP,
}
CUT_IN = "a car cuts in"
# Each log's class, sideways move, distance ahead and caption.
DRIVES = {
    "gentle": ("car", 3.0, 40, "A quiet road."),
    "sharp": ("car", 5.0, 15, "A car cuts in."),
    "far": ("car", 4.0, 90, "Sunshine."),
    "paraphrased": ("car", 0.0, 25, "A sedan merges ahead of us."),
    "bus": ("bus", 4.0, 20, "Sunshine."),
    "still": ("car", 0.0, 20, "Power cuts in town."),
}


def as_run(ranking):
    return {log_id: float(-place) for place, log_id in enumerate(ranking)}


def reference(qrels, run):
    figures = ir_measures.calc_aggregate(REFERENCE.values(), qrels, run)
    return {name: figures[metric] for name, metric in REFERENCE.items()}


def read(folder, judgements, queries=None):
    (folder / "judged.txt").write_text(judgements)
    (folder / "queries.csv").write_text(queries or "")
    return read_judgements(folder / "judged.txt", queries and folder / "queries.csv")


@pytest.fixture(scope="module")
def client(module_database_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    tracks = [
        row
        for log_id, (category, shift_m, forward_m, _) in DRIVES.items()
        for row in sidestep(log_id, shift_m, forward_m, category)
    ]
    write_csv(folder / "tracks.csv", tracks)
    captions(folder / "captions.csv", **{log_id: drive[3] for log_id, drive in DRIVES.items()})
    with strive_sql.connect(module_database_url) as client:
        assert not client.ingest(folder, "few").errors
        assert not client.load(demo.items(demo.traffic(30)), "demo").errors
        yield client


@pytest.fixture
def judged(tmp_path):
    return write_csv(tmp_path / "judged.csv", [{"query": CUT_IN, "log_id": "gentle"}])


@settings(deadline=None, derandomize=True)
@given(
    ranking=st.lists(st.sampled_from("abcdefghijklmnop"), unique=True),
    grades=st.dictionaries(st.sampled_from("abcdefghijklmnop"), st.integers(0, 2), min_size=1),
)
def test_measures_equal_those_of_ir_measures(ranking, grades):
    relevant = {log_id for log_id, grade in grades.items() if grade}

    assert measure(ranking, relevant) == approx(reference({"q": grades}, {"q": as_run(ranking)}))


def test_the_command_gives_what_ir_measures_does_for_strive_search(
    client, module_database_url, as_reader, tmp_path
):
    texts = {"1": CUT_IN, "2": "ego brakes hard", "03": "pedestrian in the rain", "4": "zzz"}
    log_ids = [drive.log.log_id for drive in demo.traffic(30)]
    qrels = tmp_path / "qrels"
    qrels.write_text(
        "".join(
            f"{query_id} 0 {log_id} {(place + int(query_id)) % 3}\n"
            for query_id in texts
            for place, log_id in enumerate(log_ids[:24])
        )
    )
    queries = write_csv(tmp_path / "q.csv", [{"query_id": i, "query": q} for i, q in texts.items()])
    searched = {
        query_id: as_run(dict.fromkeys(found.log_id for found in client.search(text, 12, "demo")))
        for query_id, text in texts.items()
    }
    expected = reference(list(ir_measures.read_trec_qrels(str(qrels))), searched)

    done = run(
        as_reader(module_database_url),
        *("evaluate", "retrieval", "--judgements", qrels, "--queries", queries, "-k", "12"),
        "--json",
    )

    *by_query, mean = json.loads(done.stdout)
    assert [row["query_id"] for row in by_query] == list(texts)
    assert 0 < expected["map"] < 1
    assert {name: mean[name] for name in REFERENCE} == approx(expected)
    assert "warning: 'zzz': no branch can check 'zzz'" in done.stderr


def test_the_table_has_a_row_for_each_query_and_system(client, module_database_url, judged):
    done = run(module_database_url, "evaluate", "retrieval", "--judgements", judged, "--ablations")

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert f"{CUT_IN} 1 0.000 1.000 1.000 1.000 0.500 0.500" in lines
    assert "text alone 0.000 0.000 0.000 0.000 0.000 0.000" in lines


def test_a_terminal_that_lacks_a_letter_gets_its_escape(
    client, module_database_url, tmp_path, monkeypatch
):
    judged = write_csv(tmp_path / "j.csv", [{"query": "café", "log_id": "gentle"}])
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    done = run(module_database_url, "evaluate", "retrieval", "--judgements", judged)

    assert "caf\\xe9" in done.stdout


def test_each_ablation_takes_out_its_own_part(client, judged):
    result = evaluate_retrieval(client, judged, ablations=True)

    found = {system: ranking for system, (ranking,) in result.rankings.items()}
    assert found["rule alone"] == ["sharp", "gentle"]
    assert found["text alone"] == ["sharp", "still"]
    assert found["dense alone"][0] == "sharp" and "paraphrased" in found["dense alone"]
    assert set(found["no rule"]) == {*found["dense alone"], *found["text alone"]}
    assert set(found["no text"]) == {*found["dense alone"], *found["rule alone"]}
    assert found["no dense"] == ["sharp", "gentle", "still"]
    assert found["no calibration"] == found["full"]
    assert "bus" not in found["full"] + found["no gates"]
    assert set(found["no selector"][:3]) == {"sharp", "gentle", "bus"}
    assert "far" in found["no gates"]
    assert "far" not in found["full"] + found["no selector"]


def test_binary_scores_leave_the_order_to_the_other_branches(client, tmp_path):
    tracks = [*sidestep("gentle", 3.0, 40), *sidestep("sharp", 5.0, 15)]
    files = write_csv(tmp_path / "t.csv", tracks), tmp_path / "c.csv"
    captions(files[1], gentle="A car cuts in.", sharp="A car is ahead.")
    judged = write_csv(tmp_path / "j.csv", [{"query": CUT_IN, "log_id": "gentle"}])
    with client.connection.transaction(force_rollback=True):
        assert not client.ingest(files, "pair").errors
        rankings = evaluate_retrieval(client, judged, collection="pair", ablations=True).rankings
        with pytest.raises(StriveError, match="Choose one with --collection"):
            evaluate_retrieval(client, judged)

    assert rankings["full"] == [["sharp", "gentle"]]
    assert rankings["binary scores"] == [["gentle", "sharp"]]


def test_no_calibration_ranks_as_the_shipped_library_does(client, judged):
    before = evaluate_retrieval(client, judged).rankings["full"]
    with client.connection.transaction(force_rollback=True):
        # cut_in is defined by this event, so the ablation must reach through it.
        client.connection.execute(
            "SELECT strive.adopt_rule('few', 'cut_in_from_left', strive.level('forward_m', 30, 90))"
        )
        after = evaluate_retrieval(client, judged, ablations=True).rankings

    assert after["rule alone"] == [["far", "gentle"]]
    assert after["no calibration"] == before != after["full"]


def test_logs_that_are_not_loaded_are_named(client, tmp_path):
    judged = write_csv(tmp_path / "j.csv", [{"query": CUT_IN, "log_id": "absent"}])

    with pytest.raises(StriveError, match="log 'absent' is not loaded"):
        evaluate_retrieval(client, judged)


@pytest.mark.parametrize(
    ("judgements", "queries"),
    [
        ("query,log_id\nturn,007\nturn,b\nturn,b\n", None),
        ("Log ID;Query;Relevance\n007;turn;0,5\nb;turn;2\nc;turn;0\nd;turn;-1\n", None),
        ("```csv\nquery_id,log_id\n1.0,007\n1.0,b\n```\n", "```\nquery_id,query\n1,turn\n```"),
        ("query_id,log_id\n01,007\n01,b\n", "query_id,query\n01,turn\n"),
        ("\ufeff\n01 0 007 1\r\n01\tQ0\tb\t2\n01 0 c 0\n", "query,query_id\nturn,01\n"),
        (
            "log_id,caption\n007,It TURNS\nb,It waits\nb,It veers\nc,It returns\nd,\n",
            "query\trelevant_if_caption_matches\nturn\t\\bturn|veer\n",
        ),
    ],
)
def test_every_form_of_judgements_means_the_same(tmp_path, judgements, queries):
    found = read(tmp_path, judgements, queries)

    assert [(q.text, q.relevant) for q in found.queries] == [("turn", {"007", "b"})]
    assert found.warnings == []


def test_queries_that_only_one_file_has_are_left_out_aloud(tmp_path):
    found = read(tmp_path, "1 0 a 1\n2 0 a 0\n3 0 a 1\n", "query_id,query\n1,x\n2,y\n4,z\n")

    assert [(q.text, q.relevant) for q in found.queries] == [("x", {"a"}), ("y", set())]
    assert [warning.rpartition(" ")[2] for warning in found.warnings] == ["'3'.", "'z'.", "'y'."]


@pytest.mark.parametrize(
    ("judgements", "queries", "message"),
    [
        ("1 0 a 1\n", None, "Pass --queries, a table of query and query_id"),
        ("log_id,caption\na,x\n", "query\nx\n", "no relevant_if_caption_matches column"),
        ("log_id,caption\na,x\n", "query,relevant_if_caption_matches\nx,(a\n", "row 2: .*unclosed"),
        ("1 0 a 1\n1 0 b\n", "query_id,query\n1,x\n", "row 2: .* not a line of TREC qrels"),
        ("1 0 a 1\n1 0 a 0\n", "query_id,query\n1,x\n", "row 2: .* another relevance"),
        ("1 0 a 1\n", "query_id,query\n1,x\n1,y\n", "row 3: .* another query"),
        ("1 0 a 1\n", "query_id,query\n2,x\n", "no log is relevant to any query"),
        ("query,log_id,relevance\nx,a,1\nx,a,0\n", None, "row 3: .* another relevance"),
        ("query,log_id,relevance\nx,a,1\nx,b,\n", None, "row 3: relevance is blank"),
        ("query,log_id,relevence\nx,a,0\n", None, "Rename 'relevence' to relevance"),
        ("query,log_id\nx,\n", None, "row 2: log_id is blank"),
    ],
)
def test_faulty_judgements_are_refused_with_their_cause(tmp_path, judgements, queries, message):
    with pytest.raises(StriveError, match=message):
        read(tmp_path, judgements, queries)


@pytest.mark.parametrize("pasted", ["```sql\n{};\n```", "```\n{}\n```", "`{}`", "{};"])
def test_a_pasted_rule_loses_its_fence(tmp_path, pasted):
    rule = "strive.objects('car')"
    path = write_csv(tmp_path / "q.csv", [{"prompt": "car", "rule_sql": pasted.format(rule)}])

    assert [query.rule_sql for query in read_queries(path)] == [rule]


def test_the_fence_around_a_pasted_table_is_no_prompt(tmp_path):
    (tmp_path / "q.csv").write_text("```csv\nprompt,rule_sql\nfast car,\n```\n")

    assert [query.prompt for query in read_queries(tmp_path / "q.csv")] == ["fast car"]

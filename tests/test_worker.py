"""The model worker, as SQL clients meet it."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import psycopg
import pytest
from tokenizers import Tokenizer, Truncation

import strive_udf
from strive_loaders.errors import StriveError
from strive_sql.planner import Planner
from strive_sql.worker import model_files
from strive_sql.worker.encoder import TextEncoder

TEXTS = ["a bus cuts in", "", 'l\'autobús 🚌 "quoted"\nnext line', "the road bends " * 200, "car"]


@pytest.fixture
def reader_url(module_database_url, as_reader):
    return as_reader(module_database_url)


@pytest.fixture
def reader(reader_url):
    with psycopg.connect(reader_url, autocommit=True) as connection:
        yield connection


def embed(connection, text):
    return json.loads(connection.execute("SELECT strive.embed(%s)::text", [text]).fetchone()[0])


def embed_many_long_texts(connection, salt):
    texts = [f"{salt} {number} " + "the road bends " * 30 for number in range(150)]
    return connection.execute("SELECT count(*) FROM strive.embed_all(%s)", [texts]).fetchone()[0]


def test_embeddings_are_the_models_mean_pooled_unit_vectors(reader):
    files = model_files.text_model()
    tokenizer = Tokenizer.from_file(str(files.tokenizer))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    session = onnxruntime.InferenceSession(str(files.weights))

    rows = reader.execute(
        "SELECT position_, model, embedding::text FROM strive.embed_all(%s)", [TEXTS]
    ).fetchall()

    assert [row[:2] for row in rows] == [(n, "Xenova/all-MiniLM-L6-v2") for n in range(1, 6)]
    for text, (_, _, embedding) in zip(TEXTS, rows, strict=True):
        ids = np.array([tokenizer.compile().encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        assert json.loads(embedding) == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
        assert embed(reader, text) == json.loads(embedding)


def test_a_paraphrase_is_nearer_than_another_subject(reader):
    query, paraphrase, other = (
        np.array(embed(reader, text))
        for text in ("the car brakes hard", "a vehicle stops suddenly", "sunny day in the park")
    )

    assert query @ paraphrase > query @ other + 0.3


def test_positions_survive_nulls_repeats_and_long_arrays(reader):
    texts = [None, *(f"clip {number % 7}" for number in range(1200)), None]

    rows = reader.execute(
        "SELECT position_, embedding = strive.embed((%(texts)s::text[])[position_]) "
        "FROM strive.embed_all(%(texts)s)",
        {"texts": texts},
    ).fetchall()

    assert rows == [(position, True) for position in range(2, 1202)]
    assert reader.execute("SELECT * FROM strive.embed_all('{}')").fetchall() == []


def test_one_call_gives_the_plan_the_embedding_and_the_model(reader):
    query = "bus cuts into ego lane"
    encoder = TextEncoder(model_files.text_model())
    plan = Planner(encoder.encode).plan(query, encoder.encode([query])[0])

    [(answer,)] = reader.execute("SELECT strive.consult_planner(%s, NULL)", [query])

    assert answer["model"] == "Xenova/all-MiniLM-L6-v2"
    assert answer["embedding"] == pytest.approx(embed(reader, query), abs=1e-7)
    assert answer["plan"] == json.loads(json.dumps(plan.as_json()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("strive.make_plan(repeat('x', 10001), NULL)", "^strive: The query has 10001 characters"),
        ("strive.embed_all('{{a},{b}}')", "^strive: strive.embed_all takes an array of one"),
    ],
)
def test_bad_arguments_are_refused_in_plain_words(reader, call, message):
    with pytest.raises(psycopg.Error, match=message):
        reader.execute(f"SELECT {call}")


def test_a_role_cannot_redirect_its_backend(reader_url, tmp_path):
    elsewhere = tmp_path / "elsewhere.sock"
    with psycopg.connect(reader_url, options=f"-c strive.worker_address={elsewhere}") as connection:
        connection.execute("SELECT set_config('strive.worker_address', %s, false)", ["other.sock"])

        assert len(embed(connection, "still answered")) == 384


def test_many_connections_each_get_their_own_answers(reader_url, reader):
    def ask(number):
        with psycopg.connect(reader_url) as connection:
            return embed(connection, f"vehicle number {number}")

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, range(32)))

    assert answers == [embed(reader, f"vehicle number {number}") for number in range(32)]


def test_a_query_does_not_wait_for_an_ingest(reader_url, reader):
    waits_s = []
    with psycopg.connect(reader_url) as ingest, ThreadPoolExecutor() as pool:
        embed(reader, "the model is loaded")
        started_s = time.monotonic()
        batch = pool.submit(embed_many_long_texts, ingest, "ingest")
        while not batch.done():
            asked_s = time.monotonic()
            embed(reader, f"query {len(waits_s)}")
            waits_s.append(time.monotonic() - asked_s)

    assert batch.result() == 150
    assert max(waits_s) < (time.monotonic() - started_s) / 3


def test_a_cancel_stops_the_wait_and_leaves_the_connection_usable(reader):
    threading.Timer(0.05, reader.cancel_safe).start()
    with pytest.raises(psycopg.errors.QueryCanceled):
        embed_many_long_texts(reader, "cancelled")

    assert len(embed(reader, "after the cancel")) == 384


def test_the_client_imports_nothing_slow():
    program = (
        "import sys; before = set(sys.modules); import strive_udf.worker_client; "
        "print(*set(sys.modules) - before)"
    )
    folder = Path(strive_udf.__path__[0]).parent
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", f"import os; {program}"], text=True, cwd=folder
    )

    own = {"strive_udf", "strive_udf.sql_errors", "strive_udf.worker_client"}
    assert set(output.split()) <= own | {"_socket", "time"}


def test_a_model_in_a_folder_is_named_by_its_weights(tmp_path, monkeypatch):
    files = model_files.text_model()
    monkeypatch.setenv("STRIVE_TEXT_MODEL", str(tmp_path))
    with pytest.raises(StriveError, match=r"has no onnx/model\.onnx"):
        model_files.text_model()

    weights = tmp_path / "onnx" / "model.onnx"
    weights.parent.mkdir()
    weights.symlink_to(files.weights)
    (tmp_path / "tokenizer.json").symlink_to(files.tokenizer)
    assert model_files.text_model().name == files.name

    weights.unlink()
    weights.write_bytes(b"other weights")
    assert model_files.text_model().name.startswith("local/")

"""strive-sql llm, and what the worker takes from its environment."""

import json
import os
import stat
import subprocess

import pytest

from fix_llm import KEY, scripted_llm
from strive_sql.llm import settings
from strive_sql.llm.errors import LlmError
from strive_sql.worker.answers import Answers
from tables import COMMAND

URL = "http://127.0.0.1:1/v1"  # Only stored.
MATCH = {
    "event": "hard_braking",
    "classes": ["bus"],
    "confidence": 0.8,
    "expressed": [],
    "weights": {"rule": 1, "dense": 0, "text": 0},
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("STRIVE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv(settings.KEY_VARIABLE, raising=False)


def command(*arguments, typed="", **environment):
    done = subprocess.run(
        [*COMMAND, "llm", *arguments],
        env=os.environ | environment,
        input=typed,
        capture_output=True,
        text=True,
        start_new_session=True,  # So that a prompt cannot reach the terminal.
    )
    said = done.stdout + done.stderr
    assert KEY not in said and "Traceback" not in said
    return done.returncode, said


def ambient(server):
    return {
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "ambient-key",
        "OPENAI_ORG_ID": "ambient-organisation",
        "OPENAI_CUSTOM_HEADERS": "X-Token: ambient-token",
    }


def test_the_key_goes_to_a_private_file_and_is_never_shown():
    assert command("set", "--url", URL, "--model", "m", STRIVE_LLM_KEY=f"{KEY}\n")[0] == 0

    assert settings.load() == settings.Settings(URL, "m", KEY, 20)
    assert stat.S_IMODE(settings.path().stat().st_mode) == 0o600
    assert KEY not in repr(settings.load())
    assert "key: set" in command("show")[1]
    assert "No LLM is set" in command("unset")[1]
    assert list(settings.path().parent.iterdir()) == []
    assert command("check")[0] == 1


def test_a_new_url_does_not_inherit_the_key():
    command("set", "--url", URL, "--model", "m", "--ask-key", typed=f"{KEY}\n")
    assert settings.load().key == KEY

    command("set", "--url", f"{URL}/other", "--model", "m")

    assert settings.load().key == ""


def test_ambient_openai_settings_are_not_sent():
    with scripted_llm() as chosen, scripted_llm() as other:
        chosen.script(MATCH)
        command("set", "--url", chosen.url, "--model", "m", **ambient(other))

        status, said = command("check", **ambient(other), http_proxy=other.url, no_proxy="")

    assert (status, said) == (0, 'It matched "a bus brakes hard" to hard_braking (0.8).\n')
    assert "ambient" not in str(chosen.headers)
    assert other.requests == []


def test_nothing_is_sent_until_an_llm_is_set(monkeypatch):
    context = {"events": [], "metadata": [], "attributes": [], "caption_share": 0}
    with scripted_llm() as server:
        for name, value in ambient(server).items():
            monkeypatch.setenv(name, value)

        answer = Answers().to("plan", ["purple giraffe juggling", json.dumps(context)])

    assert json.loads(answer)["plan"]["source"] == "none"
    assert server.requests == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "localhost:8080"}, "URL must be like"),
        ({"url": f"https://me:{KEY}@localhost/v1"}, "no login"),
        ({"url": f"https://localhost/v1?key={KEY}"}, "query"),
        ({"url": "http://localhost:port/v1"}, "URL must be like"),
        ({"model": " "}, "model's name"),
        ({"key": f"{KEY}\nX-Other: 1"}, "Copy it again"),
        ({"timeout_s": 0}, "above 0"),
        ({"timeout_s": float("nan")}, "above 0"),
    ],
)
def test_bad_settings_are_refused_without_being_quoted(change, message):
    with pytest.raises(LlmError, match=message) as raised:
        settings.Settings(**{"url": URL, "model": "m"} | change)

    assert KEY not in str(raised.value)

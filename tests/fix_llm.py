"""A scripted OpenAI-compatible server on loopback, in place of an LLM."""

import contextlib
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from strive_sql.llm import settings

KEY = "sk-scripted-0123456789abcdef"


@dataclass
class Http:
    """A whole response. Its body is JSON, bytes, or an iterator of bytes to send in turn."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", **message):
    message |= {"role": "assistant", "content": content}
    return Http(
        200, {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}
    )


def facts(request):
    """Return the data that a request gave the model, beside its instructions."""
    return json.loads(request["messages"][1]["content"])


class ScriptedLlm(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers = [], []
        self.release = threading.Event()  # For slow replies to wait on. Set at the end.
        self.lock = threading.Lock()
        self.script(Http(418))

    def script(self, *replies):
        """Give these in turn, and the last from then on.

        A reply is the model's JSON or text, an Http, or a function from the request to one.
        """
        self.replies = list(replies)

    def use(self, **changes):
        """Make this the worker's LLM, under a new model name, so that nothing is cached."""
        chosen = {"url": self.url, "model": f"scripted-{uuid.uuid4().hex}", "key": KEY}
        settings.save(settings.Settings(**chosen | changes))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append({k.lower(): v for k, v in self.headers.items()})
            replies = self.server.replies
            reply = replies.pop(0) if replies[1:] else replies[0]
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Http):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def scripted_llm():
    with ScriptedLlm() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.release.set()
            server.shutdown()


@pytest.fixture
def llm(server_urls):
    """A scripted server that is the LLM of the session's worker, for one test."""
    with scripted_llm() as server:
        server.use()
        yield server
        settings.path().unlink(missing_ok=True)

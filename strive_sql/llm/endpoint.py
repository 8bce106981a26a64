"""One chat completion from an OpenAI-compatible endpoint, within a deadline."""

import asyncio
import contextlib
import importlib
import json
import os
import time
from typing import Any

from strive_sql.llm.errors import BadAnswerError, UnavailableError
from strive_sql.llm.settings import Settings

Message = dict[str, str]

_MOST_ANSWER_TOKENS = 4000  # A reasoning model's thoughts count too.
_RETRY_DELAY_S = 0.5
_LONGEST_RETRY_DELAY_S = 2.0
_FAILURES_BEFORE_PAUSE = 3
_PAUSE_S = 30.0
_REMEDIES = {
    400: "The model must support JSON schemas, with a context of 8,192 tokens or more.",
    401: "Check the key.",
    403: "Check that the key may use this model.",
    404: "Check the model's name, and that the URL ends in /v1 or the like.",
    429: "Its rate limit or quota is used up.",
}


class Endpoint:
    """Any number of threads may call it at once."""

    def __init__(self, settings: Settings) -> None:
        # The client would send some of these as headers, and OPENAI_LOG would log requests.
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            del os.environ[name]
        importlib.import_module("openai.resources.chat")  # Slow, so not within a deadline.
        self._settings = settings
        self._sampling: dict[str, Any] = {"temperature": 0}
        self._failure_count = 0
        self._last_failure = 0.0, ""

    def complete(self, messages: list[Message], schema: dict[str, Any], deadline_s: float) -> str:
        """Return the model's text. The deadline is on the monotonic clock."""
        # Else a statement with a thousand queries would wait out a thousand time-outs.
        failed_s, cause = self._last_failure
        if self._failure_count >= _FAILURES_BEFORE_PAUSE and time.monotonic() < failed_s + _PAUSE_S:
            raise UnavailableError(f"{cause} Calls are paused for up to {_PAUSE_S:g} s.")
        # The sync client's time-out is for each read, so a trickle could hold it for ever.
        # asyncio.run would wait for a stuck name look-up.
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            try:
                body = loop.run_until_complete(self._post(messages, schema, deadline_s))
            except UnavailableError as error:
                self._failure_count += 1
                self._last_failure = time.monotonic(), str(error)
                raise
            finally:
                loop.run_until_complete(loop.shutdown_asyncgens())
        self._failure_count = 0
        return _content(body)

    async def _post(
        self, messages: list[Message], schema: dict[str, Any], deadline_s: float
    ) -> bytes:
        import openai

        settings = self._settings
        request: dict[str, Any] = {
            "model": settings.model,
            "messages": messages,
            "max_completion_tokens": _MOST_ANSWER_TOKENS,
            # Not strict, which would make the model write out every optional parameter.
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": schema["title"], "schema": schema},
            },
        }
        try:
            client = openai.AsyncOpenAI(
                base_url=settings.url,
                api_key=settings.key or "none",
                timeout=None,
                max_retries=0,  # Its own retries obey a Retry-After of minutes.
                http_client=openai.DefaultAsyncHttpxClient(
                    follow_redirects=False, trust_env=not settings.is_local
                ),
            )
            create = client.chat.completions.with_raw_response.create
            async with client, asyncio.timeout(deadline_s - time.monotonic()):
                try:
                    response = await create(**request, **self._sampling)
                except openai.APIError as error:
                    if error.param == "temperature":  # Reasoning models take only their own.
                        self._sampling = {}
                    elif (delay_s := _retry_delay_s(error)) is not None:
                        await asyncio.sleep(delay_s)
                    else:
                        raise
                    response = await create(**request, **self._sampling)
                return bytes(response.content)
        except TimeoutError:
            cause = f"The LLM did not answer within {settings.timeout_s:g} s."
        except openai.APIStatusError as error:
            remedy = _REMEDIES.get(error.status_code, "Check its URL, and its own log.")
            cause = f"The LLM's endpoint answered HTTP {error.status_code}. {remedy}"
        except Exception as error:  # Those of HTTP, TLS and proxy libraries are not all wrapped.
            kind = type(error.__cause__ or error).__name__
            cause = f"The LLM's endpoint cannot be reached ({kind}). Check it, and its URL."
        raise UnavailableError(cause)  # Outside the handlers, so that no traceback has the body.


def _retry_delay_s(error: Exception) -> float | None:
    """Return how long to wait before the one retry, or None if it is not worth making."""
    response = getattr(error, "response", None)
    if response is None:
        return _RETRY_DELAY_S
    asked = response.headers.get("retry-after", str(_RETRY_DELAY_S))
    is_passing = response.status_code in (408, 429) or response.status_code >= 500
    with contextlib.suppress(ValueError):
        if is_passing and 0 <= float(asked) <= _LONGEST_RETRY_DELAY_S:
            return float(asked)
    return None


def _content(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        content = choice["message"].get("content") or ""
        is_refusal = choice["message"].get("refusal")
        finish_reason = choice.get("finish_reason")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        content = None
    if not isinstance(content, str):
        raise UnavailableError("The LLM's endpoint sent no chat completion. Check its URL.")
    if is_refusal or finish_reason == "content_filter":
        raise BadAnswerError("The LLM refused to answer.")
    if finish_reason == "length":
        raise BadAnswerError("The LLM ran out of tokens before the end of its answer.")
    return content

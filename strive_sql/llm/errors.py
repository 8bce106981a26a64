"""Why the LLM gave no answer. No message quotes the endpoint, which might echo the key."""

from strive_loaders.errors import StriveError


class LlmError(StriveError):
    """The LLM's settings are wrong."""

    sqlstate = "55000"


class NoLlmError(LlmError):
    def __init__(self) -> None:
        super().__init__("No LLM is set. Run `strive-sql llm set` on the worker's host.")


class UnavailableError(LlmError):
    """The endpoint is down, slow or busy, or rejects the request."""

    sqlstate = "08001"


class BadAnswerError(LlmError):
    """The model refused, or its answer stayed invalid."""

    sqlstate = "22000"

"""Ask the LLM for JSON, check it, and send it back for repair. Its text is never run."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from strive_sql.llm import captions as caption_labels
from strive_sql.llm.endpoint import Endpoint
from strive_sql.llm.errors import BadAnswerError
from strive_sql.llm.question import InvalidAnswerError, Question
from strive_sql.llm.settings import Settings
from strive_udf.rules import RuleError

Answer = TypeVar("Answer")

MOST_REPAIRS = 2
_LONGEST_ANSWER_CHARS = 50_000
_SHORTEST_SECRET_CHARS = 6  # A shorter key is a placeholder, and could be any word.
_CAPTIONS_PER_CALL = 20
_CALLS_AT_ONCE = 4
_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


class Llm:
    """One model at one endpoint. Any number of threads may use it at once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model = settings.model
        self._endpoint = Endpoint(settings)

    def ask(self, question: Question[Answer]) -> Answer:
        """Return the checked answer. One time-out covers all retries and repairs."""
        deadline_s = time.monotonic() + self.settings.timeout_s
        opening = [
            {"role": "system", "content": question.instructions},
            {"role": "user", "content": json.dumps(question.facts, ensure_ascii=False)},
        ]
        messages = opening
        for _ in range(1 + MOST_REPAIRS):
            text = self._endpoint.complete(messages, question.schema, deadline_s)
            try:
                return question.read(self._decoded(text))
            except (InvalidAnswerError, RuleError) as error:
                fault = str(error)
            messages = [
                *opening,
                {"role": "assistant", "content": _storable(text[:_LONGEST_ANSWER_CHARS])},
                {"role": "user", "content": f"That is invalid. {fault} Send it all again."},
            ]
        raise BadAnswerError(
            f"The LLM's answer was still invalid after {MOST_REPAIRS} repairs "
            f"({fault.partition('. ')[0].rstrip('.'):.200})."
        )

    def label_captions(
        self, captions: Sequence[str], events: Mapping[str, str]
    ) -> list[frozenset[str]]:
        """Return the events that each caption reports, given the events' descriptions."""
        starts = range(0, len(captions), _CAPTIONS_PER_CALL)
        batches = [captions[start : start + _CAPTIONS_PER_CALL] for start in starts]
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
            answers = pool.map(self.ask, [caption_labels.question(b, events) for b in batches])
            return [labels for answer in answers for labels in answer]

    def _decoded(self, text: str) -> dict[str, Any]:
        if len(text) > _LONGEST_ANSWER_CHARS:
            raise InvalidAnswerError("It is too long.")
        try:
            answer = json.loads(text[text.index("{", _thoughts_end(text)) : text.rindex("}") + 1])
            plain = json.dumps(answer, ensure_ascii=False)
        except (ValueError, RecursionError):
            raise InvalidAnswerError("It is not one JSON object.") from None
        key = self.settings.key
        if len(key) >= _SHORTEST_SECRET_CHARS and json.dumps(key)[1:-1] in plain:
            raise BadAnswerError("The LLM's answer held the key, so it was dropped.")
        if _UNSTORABLE.search(plain):
            raise InvalidAnswerError("It has a character that is not text.")
        return dict(answer)


def _thoughts_end(text: str) -> int:
    """Servers that ignore the schema may put a model's thoughts or a code fence around the JSON."""
    return text.find("</think>") + 1 if text.lstrip().startswith("<think>") else 0


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()

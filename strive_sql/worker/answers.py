"""What the worker answers to each verb."""

import functools
import json
import threading
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from strive_sql.llm import settings
from strive_sql.llm.errors import LlmError, NoLlmError
from strive_sql.worker.encoder import DIMENSIONS, TextEncoder
from strive_sql.worker.errors import WorkerError
from strive_sql.worker.model_files import text_model
from strive_udf.worker_client import DETAILS_NEEDED

if TYPE_CHECKING:
    from strive_sql.llm.planner import LlmPlanner
    from strive_sql.planner import Plan, Planner

_CACHED_PLANS = 4096
# Both JSON and a pgvector literal. Nine digits give every float32 back exactly.
_VECTOR_FORMAT = "[" + ",".join(["%.9g"] * DIMENSIONS) + "]"


class Answers:
    """Holds the models. One that failed to load is tried again by the next request for it."""

    def __init__(self) -> None:
        self._encoder: TextEncoder | None = None
        self._planner: Planner | None = None
        self._llm: LlmPlanner | None = None
        self._encoder_lock = threading.Lock()
        self._planner_lock = threading.Lock()
        self._llm_lock = threading.Lock()
        self._cached_offline_plan = functools.lru_cache(_CACHED_PLANS)(self._offline_plan)

    def load(self) -> None:
        """Load the encoder and the planner now."""
        self._loaded_planner()

    def to(self, verb: str, texts: list[str]) -> str:
        """Return the body of the answer to a request."""
        match verb, texts:
            case "embed", _:
                encoder = self._loaded_encoder()
                return "\n".join([encoder.name, *map(_literal, encoder.encode(texts))])
            case "plan", [query, context_json]:
                return self._plan(query, context_json, None)
            case "plan", [query, context_json, details_json]:
                return self._plan(query, context_json, details_json)
            case "label", [request_json]:
                from strive_sql import labelling

                planner = self._llm_planner()
                request, llm = json.loads(request_json), planner.llm if planner else None
                return json.dumps(labelling.answer(request, self._loaded_planner(), llm))
            case "propose", [request_json]:
                from strive_sql.llm import proposer

                if (planner := self._llm_planner()) is None:
                    raise NoLlmError
                return json.dumps(planner.llm.ask(proposer.question(json.loads(request_json))))
        raise WorkerError(
            "The model worker does not know this request, so it is of another version than the "
            "extension. Restart it from the package that `strive-sql install` came from."
        )

    def _plan(self, query: str, context_json: str, details_json: str | None) -> str:
        offline, answer = self._cached_offline_plan(query, context_json)
        if not offline.leftover:
            return answer
        try:
            if (planner := self._llm_planner()) is None:
                return answer
            plan = planner.plan(query, context_json, offline, details_json)
        except LlmError as error:
            plan = replace(offline, warning=f"The query was planned without the LLM. {error}")
        return DETAILS_NEEDED + plan if isinstance(plan, str) else self._answer(query, plan)

    def _offline_plan(self, query: str, context_json: str) -> tuple["Plan", str]:
        from strive_sql.planner import Context

        embedding = self._loaded_encoder().encode([query])[0]
        context = Context.from_json(json.loads(context_json))
        plan = self._loaded_planner().plan(query, embedding, context)
        return plan, self._answer(query, plan)

    def _answer(self, query: str, plan: "Plan") -> str:
        encoder = self._loaded_encoder()
        return (
            f'{{"model": {json.dumps(encoder.name)}, '
            f'"embedding": {_literal(encoder.encode([query])[0])}, '
            f'"plan": {json.dumps(plan.as_json(), allow_nan=False)}}}'
        )

    def _llm_planner(self) -> "LlmPlanner | None":
        """Return the planner for the settings as they are now. A change drops its cache."""
        with self._llm_lock:
            wanted = settings.load()
            if wanted is None:
                self._llm = None
            elif self._llm is None or self._llm.llm.settings != wanted:
                from strive_sql.llm.client import Llm
                from strive_sql.llm.planner import LlmPlanner

                self._llm = LlmPlanner(Llm(wanted))
            return self._llm

    def _loaded_encoder(self) -> TextEncoder:
        with self._encoder_lock:
            if self._encoder is None:
                self._encoder = TextEncoder(text_model())
            return self._encoder

    def _loaded_planner(self) -> "Planner":
        with self._planner_lock:
            if self._planner is None:
                encode = self._loaded_encoder().encode
                from strive_sql.planner import Planner  # An ingest need not wait for this import.

                self._planner = Planner(encode)
            return self._planner


def _literal(vector: NDArray[np.float32]) -> str:
    return _VECTOR_FORMAT % tuple(vector.tolist())

"""What the worker answers to each verb."""

import functools
import json
import threading
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from strive_sql.worker.encoder import DIMENSIONS, TextEncoder
from strive_sql.worker.errors import WorkerError
from strive_sql.worker.model_files import text_model

if TYPE_CHECKING:
    from strive_sql.planner import Planner

_CACHED_PLANS = 4096
# Both JSON and a pgvector literal. Nine digits give every float32 back exactly.
_VECTOR_FORMAT = "[" + ",".join(["%.9g"] * DIMENSIONS) + "]"


class Answers:
    """Holds the models. One that failed to load is tried again by the next request for it."""

    def __init__(self) -> None:
        self._encoder: TextEncoder | None = None
        self._planner: Planner | None = None
        self._encoder_lock = threading.Lock()
        self._planner_lock = threading.Lock()
        self._cached_plan = functools.lru_cache(_CACHED_PLANS)(self._plan)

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
                return self._cached_plan(query, context_json)
        raise WorkerError(
            "The model worker does not know this request, so it is of another version than the "
            "extension. Restart it from the package that `strive-sql install` came from."
        )

    def _plan(self, query: str, context_json: str) -> str:
        from strive_sql.planner import Context

        encoder = self._loaded_encoder()
        embedding = encoder.encode([query])[0]
        context = Context.from_json(json.loads(context_json))
        plan = self._loaded_planner().plan(query, embedding, context).as_json()
        return (
            f'{{"model": {json.dumps(encoder.name)}, "embedding": {_literal(embedding)}, '
            f'"plan": {json.dumps(plan, allow_nan=False)}}}'
        )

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

"""The ONNX text encoder."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from strive_sql.worker.errors import WorkerError
from strive_sql.worker.model_files import ModelFiles

DIMENSIONS = 384
MAX_TOKENS = 256
_TOKENS_PER_BATCH = 384  # Larger batches leave the CPU's cache and are no faster.
_CACHED_TEXTS = 20_000


class TextEncoder:
    """Turns texts into unit vectors. Any number of threads may call it at once."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        onnxruntime.disable_telemetry_events()
        # Each run stays on its caller's thread: nothing spins, and a query shares no queue with
        # an ingest, whose batches use the cores through the pool.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._input_names = [node.name for node in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._cache: OrderedDict[str, NDArray[np.float32]] = OrderedDict()
        self._cache_lock = threading.Lock()

        # The first run is slow, so spend it here.
        dimensions = self._run([self._tokenizer.encode("a bus cuts in").ids]).shape[1]
        if dimensions != DIMENSIONS:
            raise WorkerError(
                f"{files.weights} gives vectors of {dimensions} dimensions. "
                f"Set STRIVE_TEXT_MODEL to a model that gives {DIMENSIONS}."
            )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row for each text."""
        with self._cache_lock:
            vectors = {text: self._cache[text] for text in texts if text in self._cache}
        vectors |= self._compute([text for text in dict.fromkeys(texts) if text not in vectors])
        with self._cache_lock:
            for text, vector in vectors.items():
                self._cache[text] = vector
                self._cache.move_to_end(text)
            while len(self._cache) > _CACHED_TEXTS:
                self._cache.popitem(last=False)
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def _compute(self, texts: list[str]) -> dict[str, NDArray[np.float32]]:
        tokens = {text: self._tokenizer.encode(text).ids for text in texts}
        texts = sorted(texts, key=lambda text: len(tokens[text]))
        batches = list(_batches([tokens[text] for text in texts]))
        results = self._pool.map(self._run, batches) if batches[1:] else map(self._run, batches)
        # Copies, so that a cached row does not keep its whole batch alive.
        return dict(zip(texts, (row.copy() for rows in results for row in rows), strict=True))

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), len(batch[-1])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        # A sum has the direction of the mean.
        sums = states.sum(axis=1, where=mask[:, :, None] == 1)
        unit_vectors: NDArray[np.float32] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return unit_vectors


def _batches(shortest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for tokens in shortest_first:
        if (len(batch) + 1) * len(tokens) > _TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(tokens)
    if batch:
        yield batch

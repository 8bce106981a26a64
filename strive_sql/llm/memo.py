"""Remembers the LLM's answers."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Answer = TypeVar("Answer")

_MOST_ANSWERS = 4096
_FAILURE_LIFE_S = 10.0  # Enough for a search and its explanation to agree.


@dataclass
class _Entry(Generic[Answer]):
    future: Future[Answer] = field(default_factory=Future)
    expiry_s: float = math.inf


class Memo(Generic[Answer]):
    """Threads that want the same answer share one call. Others do not wait for it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry[Answer]] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Answer | None:
        with self._lock:
            entry = self._live(key)
        return entry.future.result() if entry else None

    def get(self, key: Hashable, compute: Callable[[], Answer]) -> Answer:
        with self._lock:
            found = self._live(key)
            entry = self._entries[key] = found or _Entry()
            if len(self._entries) > _MOST_ANSWERS:
                self._entries.popitem(last=False)
        if not found:
            try:
                entry.future.set_result(compute())
            except Exception as error:
                entry.expiry_s = time.monotonic() + _FAILURE_LIFE_S
                entry.future.set_exception(error)
        return entry.future.result()

    def _live(self, key: Hashable) -> _Entry[Answer] | None:
        entry = self._entries.pop(key, None)
        if entry is None or entry.expiry_s < time.monotonic():
            return None
        self._entries[key] = entry
        return entry

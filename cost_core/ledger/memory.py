"""Answers that a reader keeps, bounded in number and in rows."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sized
from typing import Any

_MOST_ANSWERS = 128
_MOST_ROWS = 200_000  # about 120 MB


class Memory:
    def __init__(self) -> None:
        self._kept: OrderedDict[Any, tuple[Any, int]] = OrderedDict()  # the least recently used first
        self._lock = threading.Lock()

    def get[R](self, key: Any, make: Callable[[], R]) -> R:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
        made = make()
        rows = len(listed) if isinstance(listed := getattr(made, "rows", made), Sized) else 0
        if rows <= _MOST_ROWS:
            self._keep(key, made, rows)
        return made

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()

    def _keep(self, key: Any, made: Any, rows: int) -> None:
        with self._lock:
            self._kept[key] = (made, rows)
            while len(self._kept) > _MOST_ANSWERS or sum(rows for _, rows in self._kept.values()) > _MOST_ROWS:
                self._kept.popitem(last=False)

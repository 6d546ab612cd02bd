"""Keeping the results of slow steps, so that sliders and hints repeat only the quick ones."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from retint import Notice, Progress, listening
from retint.core.progress import emit

Value = TypeVar("Value")


class ResultCache:
    """Holds the most recently used values of each kind. A value's notices are given again on each use."""

    def __init__(self) -> None:
        self._kept: dict[str, dict[Hashable, tuple[Any, list[Notice]]]] = defaultdict(dict)
        self._computing: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, kind: str, key: Hashable, compute: Callable[[], Value], *, keep: int = 2) -> Value:
        """`keep` values of this kind stay. With 0, a kept value is used, but a new one displaces none."""
        value: Value
        with self._lock:
            kept, computing = self._kept[kind], self._computing.setdefault((kind, key), threading.Lock())
        with computing:
            if found := kept.get(key):
                value, notices = found
                for notice in notices:
                    emit(notice)
            else:
                events: list[Progress | Notice] = []
                with listening(events.append):
                    value = compute()
                notices = [each for each in events if isinstance(each, Notice) and each.kind == "result"]
            if keep:
                with self._lock:
                    kept.pop(key, None)
                    kept[key] = value, notices
                    if len(kept) > keep:
                        del kept[next(iter(kept))]
        return value

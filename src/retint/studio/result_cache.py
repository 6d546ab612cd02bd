"""Keeping the results of slow steps, so that sliders and hints repeat only the quick ones."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from retint import Notice, Progress, listening
from retint.core.progress import emit

Value = TypeVar("Value")


class ResultCache:
    """Holds the last few values of each kind. A value's notices are given again each time it is asked for."""

    def __init__(self) -> None:
        self._kept: dict[str, dict[Hashable, tuple[Any, list[Progress | Notice]]]] = defaultdict(dict)
        self._locks: dict[str, threading.Lock] = {}

    def get(self, kind: str, key: Hashable, compute: Callable[[], Value], *, keep: int = 2) -> Value:
        value: Value
        with self._locks.setdefault(kind, threading.Lock()):
            kept = self._kept[kind]
            if key in kept:
                value, events = kept.pop(key)
                for event in events:
                    if isinstance(event, Notice):
                        emit(event)
            else:
                events = []
                with listening(events.append):
                    value = compute()
            kept[key] = value, events
            if len(kept) > keep:
                del kept[next(iter(kept))]
        return value

"""Passing Ctrl-C on to other threads, which Python does not do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextmanager
def stopping_together() -> Iterator[None]:
    """Also a decorator. Once Ctrl-C has left this block or one nested in it, `check_stop` raises within."""
    stop = _stop.get() or threading.Event()
    token = _stop.set(stop)
    try:
        yield
    except KeyboardInterrupt:
        stop.set()
        raise
    finally:
        _stop.reset(token)


def check_stop() -> None:
    """For long loops to call between steps."""
    if (stop := _stop.get()) and stop.is_set():
        raise KeyboardInterrupt

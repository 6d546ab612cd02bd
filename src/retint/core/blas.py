"""Keeping NumPy's BLAS on one thread while Retint's own pool spreads the work."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy  # noqa: F401  (loads the library that the controller looks for)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Also a decorator. The limit is process-wide, so the last thread to leave restores it.

    BLAS's own threads spin while idle, which starves the pool, and their number changes the rounding.
    """
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()

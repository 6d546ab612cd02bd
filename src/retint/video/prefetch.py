"""Running one stage of a film's work ahead of the next."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeAlias, TypeVar

from retint.core.threads import thread_count

Item = TypeVar("Item")


Starter: TypeAlias = Callable[[Callable[[], Item]], Callable[[], Item]]
"""Starts a function, and gives one that waits for its result."""


@contextmanager
def in_background(workers: int) -> Iterator[Starter[Any]]:
    """Runs this many functions at a time, in the order of their start. With one thread, they run when waited for."""
    if thread_count() == 1:
        yield lambda function: function
        return
    pool, context = ThreadPoolExecutor(workers, "retint-ahead"), copy_context()
    try:
        yield lambda function: pool.submit(context.copy().run, function).result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # it may be far into a long shot, until Ctrl-C reaches it


@contextmanager
def prefetch(items: Iterator[Item], lead: int) -> Iterator[Iterator[Item]]:
    """The same items, none of which may be None, made on a thread of their own up to `lead` before they are taken."""
    with in_background(1) as start:

        def taken() -> Iterator[Item]:
            request = partial(start, partial(next, items, None))
            coming = deque(request() for _ in range(lead))
            while (item := coming.popleft()()) is not None:
                coming.append(request())
                yield item

        yield taken()

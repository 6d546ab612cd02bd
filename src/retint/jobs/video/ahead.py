"""Running one stage of a film's work ahead of the next."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from retint.core.threads import thread_count

Item = TypeVar("Item")


@contextmanager
def ahead(items: Iterator[Item], lead: int) -> Iterator[Iterator[Item]]:
    """The same items, none of which may be None, made on a thread of their own up to `lead` before they are taken."""
    if thread_count() == 1:
        yield items
        return
    worker = ThreadPoolExecutor(1, "retint-ahead")

    def taken() -> Iterator[Item]:
        context = copy_context()

        def request() -> "Future[Item | None]":
            return worker.submit(lambda: context.run(next, items, None))

        coming = deque(request() for _ in range(lead))
        while (item := coming.popleft().result()) is not None:
            coming.append(request())
            yield item

    try:
        yield taken()
    finally:
        worker.shutdown(wait=False, cancel_futures=True)  # it may be far into a long shot, until Ctrl-C reaches it

"""The one way Retint uses several cores: serial kernels that release the GIL, side by side on one pool."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from itertools import count, pairwise
from numbers import Integral
from typing import TypeVar

from retint.core.errors import UsageError
from retint.core.progress import Progress, emit

Item = TypeVar("Item")
Result = TypeVar("Result")

_chosen_count: int | None = None


def set_threads(threads: int | None) -> None:
    """Limit the threads that Retint computes on, for the whole process.

    Parameters
    ----------
    threads : int or None
        1 or more. None, as at the start, means one for each core.

    Examples
    --------
    >>> set_threads(2)
    """
    global _chosen_count
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise UsageError(f"threads must be 1 or more, not {threads!r}.")
    _chosen_count = threads


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _chosen_count or cores or 1


@cache
def _pool(helpers: int, process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(helpers, thread_name_prefix="retint")


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], task: str = "") -> list[Result]:
    """`[function(item) for item in items]` on all cores, reporting progress if the `task` is named.

    The caller works too and never waits for a helper that has not started, so calls may nest freely.
    """
    work = list(items)
    results: dict[int, Result] = {}
    tickets = count()
    failed = threading.Event()

    def drain() -> None:
        try:
            while not failed.is_set() and (index := next(tickets)) < len(work):
                results[index] = function(work[index])
                if task:
                    emit(Progress(task, len(results), len(work)))
        except BaseException:
            failed.set()
            raise

    # A cancelled helper stays queued while the pool is busy, and must not keep the work's arrays alive.
    threads, weak_drain = thread_count(), weakref.proxy(drain)
    helpers = [
        _pool(threads - 1, os.getpid()).submit(copy_context().run, weak_drain)
        for _ in range(min(threads, len(work)) - 1)
    ]
    try:
        drain()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(work))]


def parallel_slices(function: Callable[[slice], Result], length: int, at_least: int = 1) -> list[Result]:
    """Call `function` on consecutive slices that cover `range(length)`, each `at_least` long if possible."""
    parts = max(1, min(2 * thread_count(), length // at_least))
    bounds = [length * part // parts for part in range(parts + 1)]
    return parallel_map(function, [slice(start, stop) for start, stop in pairwise(bounds)])

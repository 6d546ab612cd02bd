"""Running a batch on a Dask cluster whose workers see the same folders."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from retint.batch.task import Job, Order, Outcome
from retint.core.errors import MissingError, MissingPackageError, UsageError, describe_fault
from retint.core.progress import Notice, Progress, emit, listening, notice
from retint.core.wording import names_flags, naming_flags, option

_IN_FLIGHT = 1000  # keeps the scheduler's memory flat
_CONNECT_SECONDS = 10


def run_on_cluster(
    job: Job, pairs: Iterable[tuple[Path, Path]], address: str, record: Callable[[Outcome], None]
) -> None:
    """What is due is decided here, so that a file may safely be rendered twice when its worker is lost."""

    def orders() -> Iterator[Order]:
        for pair in pairs:
            if isinstance(decision := job.decide(*pair), Outcome):
                record(decision)
            else:
                yield decision

    with _connect(address) as client, warnings.catch_warnings():
        if not client.nthreads():
            notice(f"{address}: waiting for workers to join.", "wait")
        warnings.filterwarnings("ignore", "Sending large graph")
        pickled = pickle.dumps(replace(job, may_repeat=True))
        # Dask blames a worker's death on all that it was running, so the suspects are tried again one by one.
        for suspect in _run_orders(client, pickled, orders(), record):
            if _run_orders(client, pickled, iter([suspect]), record):
                message = f"{suspect.source}: each worker that tried it died. Give them more memory."
                record(Outcome(suspect.source, suspect.target, "failed", message))


def _run_orders(client: Any, pickled: bytes, orders: Iterator[Order], record: Callable[[Outcome], None]) -> list[Order]:
    """Record the outcomes, and return the orders that Dask gave up on because their workers died."""
    from distributed import KilledWorker, as_completed

    shared = None
    running: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
    submitted: dict[str, Order] = {}
    suspects = []

    def submit(count: int) -> None:
        nonlocal shared
        for order in islice(orders, count):
            if shared is None or shared.status == "error":
                # A task, not scattered data: the scheduler can make it again if every worker that held it is lost.
                shared = client.submit(pickle.loads, pickled, pure=False)
            absolute = replace(order, source=order.source.absolute(), target=order.target.absolute())
            future = client.submit(_render, shared, absolute, names_flags(), pure=False)
            submitted[future.key] = order
            running.add(future)

    submit(_IN_FLIGHT)
    for future in running:
        order = submitted.pop(future.key)
        try:
            outcome, notices = future.result()
        except KilledWorker:
            suspects.append(order)
        except Exception as error:  # a lost scheduler, or workers without this version of Retint
            cause = describe_fault(error).partition(". ")[0]
            message = f"{order.source}: the cluster failed ({cause}). Check it, then {option('resume', True)}."
            record(Outcome(order.source, order.target, "failed", message))
        else:
            for event in notices:
                emit(event)
            record(replace(outcome, input=order.source, output=order.target))
        submit(1)
    return suspects


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingPackageError(f"{option('scheduler')} needs Dask.", "cluster") from error
    if not address:  # Dask would start a cluster of its own
        raise UsageError(f"{option('scheduler')} needs an address, such as tcp://HOST:8786.")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise MissingError(f"{address}: no Dask scheduler answers there. Check the address.") from error


def _render(job: Job, order: Order, as_flags: bool) -> tuple[Outcome, list[Notice]]:
    events: list[Progress | Notice] = []
    with listening(events.append), naming_flags(as_flags):
        outcome = job.render(order)
    return outcome, [event for event in events if isinstance(event, Notice)]

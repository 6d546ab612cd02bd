"""Running a batch on a Dask cluster whose workers see the same folders."""

import pickle
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from retint.batch.task import Job, Outcome
from retint.core.errors import MissingError, UsageError
from retint.core.faults import describe_fault
from retint.core.progress import Notice, Progress, emit, listening, notice

_IN_FLIGHT = 1000  # keeps the scheduler's memory flat
_CONNECT_SECONDS = 10


def run_on_cluster(
    job: Job, pairs: Iterable[tuple[Path, Path]], address: str, record: Callable[[Outcome], None]
) -> None:
    """What is due is decided here, so that a file may safely be rendered twice when its worker is lost."""
    with _connect(address) as client, warnings.catch_warnings():
        from distributed import as_completed

        if not client.nthreads():
            notice(f"{address}: waiting for workers to join.", "wait")
        # A task, not scattered data: the scheduler can make it again if every worker that held it is lost.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared: Any = client.submit(pickle.loads, pickle.dumps(job), pure=False)
        running: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
        names: dict[str, tuple[Path, Path]] = {}

        def submit(source: Path, target: Path) -> bool:
            stamp = job.decide(source, target)
            if isinstance(stamp, Outcome):
                record(stamp)
                return False
            future = client.submit(_render, shared, source.absolute(), target.absolute(), stamp, pure=False)
            names[future.key] = source, target
            running.add(future)
            return True

        submitted = (pair for pair in pairs if submit(*pair))
        list(islice(submitted, _IN_FLIGHT))
        for future in running:
            source, target = names.pop(future.key)
            record(_collect(future, source, target))
            next(submitted, None)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingError("--scheduler needs Dask. Run: pip install 'retint[cluster]'") from error
    if not address:  # Dask would start a cluster of its own
        raise UsageError("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise MissingError(f"{address}: no Dask scheduler answers there. Check the address.") from error


def _render(job: Job, source: Path, target: Path, stamp: str) -> tuple[Outcome, list[Notice]]:
    events: list[Progress | Notice] = []
    with listening(events.append):
        outcome = job.render(source, target, stamp)
    return outcome, [event for event in events if isinstance(event, Notice)]


def _collect(future: Any, source: Path, target: Path) -> Outcome:
    from distributed import KilledWorker

    try:
        outcome, notices = future.result()
    except KilledWorker:
        return Outcome(source, target, "failed", f"{source}: each worker that tried it died. Give them more memory.")
    except Exception as error:  # a lost scheduler, or workers without this version of Retint
        cause = describe_fault(error).partition(". ")[0]
        return Outcome(source, target, "failed", f"{source}: the cluster failed ({cause}). Check it, then --resume.")
    for event in notices:
        emit(event)
    collected: Outcome = replace(outcome, input=source, output=target)
    return collected

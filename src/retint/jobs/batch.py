"""Running an operation over files and folders."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from retint.core.errors import FileError, UsageError
from retint.core.files import PathLike, check_target, identities, remove_abandoned
from retint.core.progress import Listener, Progress, emit, listening
from retint.core.stopping import stopping_together
from retint.core.threads import parallel_map
from retint.io.formats.catalog import writable_format
from retint.io.icc import named_profile, profile_model
from retint.io.writing import Saving
from retint.jobs import naming
from retint.jobs.task import Job, Outcome, Status, read_stamp
from retint.models.operation import Operation

TASK = "Processing"
"""The name under which a batch reports its progress."""


class Model(Protocol):
    def using(self) -> Operation: ...


@dataclass(frozen=True)
class Summary:
    """What became of each input, in their order."""

    outcomes: tuple[Outcome, ...]

    def having(self, status: Status) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]

    @property
    def written(self) -> list[Outcome]:
        return self.having("written")

    @property
    def skipped(self) -> list[Outcome]:
        return self.having("skipped")

    @property
    def failed(self) -> list[Outcome]:
        return self.having("failed")


def process(
    model: Model | Callable[[], Model],
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
    resume: bool = False,
    dry_run: bool = False,
    format: str | None = None,
    quality: int | None = None,
    strip: bool = False,
    output_profile: PathLike | None = None,
    scheduler: str | None = None,
    progress: Listener | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> Summary:
    """Run a model on files and folders, as the command line does. An input that fails is in the summary.

    `model` may be a function that makes one: it is called once the rest of the call has been checked.
    `output` is a picture file for one input, a folder that mirrors the inputs, or None for beside them.
    `resume` passes over finished results, and redoes those whose input, model or options have changed.
    `scheduler` is the address of a Dask cluster whose workers see the same paths.
    `progress` gets Progress and Notice events, and `on_outcome` each outcome, from any thread.
    """
    with listening(progress):
        saving = Saving(quality, strip, None if output_profile is None else named_profile(output_profile))
        color_model = profile_model(saving.profile or b"") or "rgb"
        chosen = None if format is None else writable_format(format)
        if chosen and color_model not in chosen.models:
            raise UsageError(f"{chosen.name} cannot hold the output profile's colours. Use --format tiff.")
        found = naming.find_inputs(inputs)
        naming.check_output(found, output, chosen)
        to_file = output is not None and naming.names_a_file(output)
        place = None if output is None else Path(output)
        if place and to_file:
            check_target(place, identities([found[0].path]), overwrite=overwrite or resume)

        operation = _operation(model)
        if place and to_file:
            targets = [place]
        else:
            found = naming.without_earlier_results(found, place, operation.word, _is_result)
            suffixes = [naming.result_suffix(each.path, chosen, color_model) for each in found]
            targets = naming.name_results(found, suffixes, place, operation.word)
        pairs = [(each.path, target) for each, target in zip(found, targets, strict=True)]
        return _run(Job(operation, saving, overwrite, resume, dry_run), pairs, scheduler, on_outcome)


def _operation(model: Model | Callable[[], Model]) -> Operation:
    made = model() if callable(model) else model
    if not hasattr(made, "using"):
        raise UsageError(f"A batch runs a model, such as retint.load gives, not {type(made).__name__}.")
    return made.using()


def _is_result(path: Path) -> bool:
    return read_stamp(path) is not None


@stopping_together()
def _run(
    job: Job,
    pairs: list[tuple[Path, Path]],
    scheduler: str | None,
    on_outcome: Callable[[Outcome], None] | None,
) -> Summary:
    outcomes: dict[Path, Outcome] = {}
    recording = threading.Lock()

    def record(outcome: Outcome) -> None:
        with recording:
            outcomes[outcome.output] = outcome
            if on_outcome:
                on_outcome(outcome)
            emit(Progress(TASK, len(outcomes), len(pairs), "files"))

    @stopping_together()
    def run_here(pair: tuple[Path, Path]) -> None:
        record(job.run(*pair))

    emit(Progress(TASK, 0, len(pairs), "files"))
    protected = identities([*(source for source, _ in pairs), *job.operation.reads])
    allowed = []
    for source, target in pairs:
        try:
            check_target(target, protected, overwrite=True)
            allowed.append((source, target))
        except FileError as error:
            record(Outcome(source, target, "failed", str(error)))

    folders = set() if job.dry_run else {target.parent for _, target in allowed}
    for folder in folders:
        remove_abandoned(folder)
    if scheduler is None or job.dry_run:
        parallel_map(run_here, allowed)
    else:
        from retint.jobs.cluster import run_on_cluster

        run_on_cluster(job, allowed, scheduler, record)
        for folder in folders:  # a lost worker leaves its file behind
            remove_abandoned(folder)
    return Summary(tuple(outcomes[target] for _, target in pairs))

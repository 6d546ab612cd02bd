"""Running an operation over files and folders."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from retint.batch import naming
from retint.batch.task import Job, Outcome, Status, read_stamp
from retint.core.errors import FileError, UsageError
from retint.core.files import PathLike, check_target, identities, remove_abandoned
from retint.core.progress import Listener, Progress, emit, listening, notice
from retint.core.stopping import stopping_together
from retint.core.threads import parallel_map
from retint.io.formats.catalog import is_video, writable_format
from retint.io.icc import named_profile, profile_model
from retint.io.video.codecs import VideoOptions, frame_rate
from retint.io.video.sequence import Sequence, sequences_among
from retint.io.writing import SaveOptions
from retint.operations.base import Model, Operation

TASK = "Processing"
"""The name under which a batch reports its progress."""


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

    def __repr__(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        return f"<Summary: {', '.join(f'{count} {status}' for status, count in counts.items())}>"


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
    codec: str | None = None,
    sequence: bool = False,
    fps: float | str | Fraction | None = None,
    scheduler: str | None = None,
    progress: Listener | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> Summary:
    """Run a model on files and folders, as the command line does. An input that fails is in the summary.

    `model` may be a function that makes one: it is called once the rest of the call has been checked.
    `output` is a file for one input, a folder that mirrors the inputs, or None for beside them.
    `resume` passes over finished results, and redoes those whose input, model or options have changed.
    `codec` is "h264", "hevc", "prores", "ffv1" or "vp9". `sequence` treats numbered pictures as film, which
    goes into a video at `fps` frames a second if `output` names one.
    `scheduler` is the address of a Dask cluster whose workers see the same paths.
    `progress` gets Progress and Notice events, and `on_outcome` each outcome, from any thread.
    """
    if on_outcome and not callable(on_outcome):
        raise UsageError(f"on_outcome must be a function that takes an outcome, not {on_outcome!r}.")
    with listening(progress):
        save_options = SaveOptions(quality, strip, None if output_profile is None else named_profile(output_profile))
        color_model = profile_model(save_options.profile or b"") or "rgb"
        chosen = None if format is None else writable_format(format)
        if chosen and color_model not in chosen.models:
            raise UsageError(f"{chosen.name} cannot hold the output profile's colours. Use --format tiff.")
        found = naming.find_inputs(inputs)
        to_file = output is not None and naming.names_a_file(output)
        place = None if output is None else Path(output)
        video_options = VideoOptions(codec)
        if sequence and place and to_file and is_video(place):
            frames = _one_sequence(found)
            video_options = VideoOptions(codec, frames, video_options.rate if fps is None else frame_rate(fps))
            found = [each for each in found if each.path.absolute() == frames.paths[0]]
        elif fps is not None or (sequence and (codec or scheduler)):
            raise UsageError("--fps, and --sequence with --codec or --scheduler, need --sequence and -o VIDEO.")
        elif sequence:
            _sequences(found)
        naming.check_output(found, output, chosen, video_options)
        if place and to_file:
            check_target(place, identities([found[0].path]), overwrite=overwrite or resume)

        operation = _operation(model)
        if place and to_file:
            targets = [place]
        else:
            found = naming.without_earlier_results(found, place, operation.word, _is_result)
            suffixes = [naming.result_suffix(each.path, chosen, color_model, codec) for each in found]
            targets = naming.name_results(found, suffixes, place, operation.word)
        pairs = [(each.path, target) for each, target in zip(found, targets, strict=True)]
        sequences = _sequences(found) if sequence and not video_options.sequence else []
        job = Job(operation, save_options, video_options, overwrite, resume, dry_run)
        return _run(job, pairs, sequences, scheduler, on_outcome)


def only_result(
    source: naming.Input,
    output: PathLike | None,
    word: str,
    *,
    format: str | None = None,
    output_profile: PathLike | None = None,
) -> Path:
    """The name that `process` gives the result of a single picture."""
    if output is not None and naming.names_a_file(output):
        return Path(output)
    color_model = profile_model(b"" if output_profile is None else named_profile(output_profile)) or "rgb"
    suffix = naming.result_suffix(source.path, None if format is None else writable_format(format), color_model)
    return naming.name_results([source], [suffix], None if output is None else Path(output), word)[0]


def _sequences(found: list[naming.Input]) -> list[Sequence]:
    sequences = sequences_among(each.path for each in found if not is_video(each.path))
    if not sequences:
        raise UsageError(f"{found[0].path}: --sequence needs numbered frames, such as 0001.tif and 0002.tif.")
    return sequences


def _one_sequence(found: list[naming.Input]) -> Sequence:
    longest = max(_sequences(found), key=lambda sequence: sequence.length)
    if others := sorted({each.path for each in found}.difference(longest.paths)):
        raise UsageError(f"{others[0]}: is not numbered like {longest.paths[0]}. Name only the frames of one film.")
    if gap := longest.first_gap:
        notice(f"{gap}: the numbers jump after this frame. The video goes straight on with the next.")
    return Sequence(tuple(path.absolute() for path in longest.paths))  # a cluster's worker may read them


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
    sequences: list[Sequence],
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
        framed = {path for sequence in sequences for path in sequence.paths}
        parallel_map(run_here, [pair for pair in allowed if not (pair[0] in framed or is_video(pair[1]))])
        for pair in allowed:  # one film at a time: it uses all cores itself, and much memory
            if is_video(pair[1]):
                run_here(pair)
        for sequence in sequences:
            from retint.batch.sequences import run_sequence

            run_sequence(job, sequence, dict(allowed), record)
    else:
        from retint.batch.cluster import run_on_cluster

        run_on_cluster(job, allowed, scheduler, record)
        for folder in folders:  # a lost worker leaves its file behind
            remove_abandoned(folder)
    return Summary(tuple(outcomes[target] for _, target in pairs))

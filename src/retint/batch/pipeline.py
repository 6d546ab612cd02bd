"""Running an operation over files and folders."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from retint.batch import naming
from retint.batch.task import Job, Outcome, Status
from retint.core.errors import FileError, UsageError
from retint.core.files import PathLike, check_path, check_target, identities, remove_abandoned
from retint.core.progress import Listener, Progress, emit, listening, notice
from retint.core.stopping import stopping_together
from retint.core.threads import parallel_map
from retint.core.wording import option
from retint.io.formats.catalog import Format, is_video, writable_format
from retint.io.icc import named_profile, profile_model
from retint.io.video.codecs import VideoOptions, frame_rate
from retint.io.video.sequence import Sequence, sequences_among
from retint.io.writing import SaveOptions
from retint.operations.base import Model, Operation

TASK = "Processing"
"""The name under which a batch reports its progress."""


@dataclass(frozen=True)
class Summary:
    """What became of the inputs of a batch.

    Attributes
    ----------
    outcomes : tuple of Outcome
        One for each input, in their order.
    written, skipped, failed : list of Outcome
        Those with that status. `having` takes any status.

    Examples
    --------
    >>> summary = retint.process(look, "box", "graded", resume=True)
    >>> print(len(summary.having("current")), [outcome.message for outcome in summary.failed])
    """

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
    """Run a model on files and folders, as the command line does.

    Parameters
    ----------
    model : model, or a function that makes one
        Such as a `Colorizer`, `ColorMap` or `Matcher`, or what its `using` returns.
        A function is called once the rest of the call has been checked.
    inputs : path or iterable of paths
        Pictures, videos, and folders with their subfolders.
    output : path, optional
        A file for one input, or a folder that mirrors the inputs. By default each result lies beside its input.
    overwrite : bool
        Replace existing files, but never one that the job reads.
    resume : bool
        Pass over finished results, and redo those whose model or options have changed, unless they were edited.
    dry_run : bool
        Read only headers, and write nothing.
    format : {"jpeg", "png", "tiff", "webp", "avif", "jp2"}, optional
        By default that of each input.
    quality : int, optional
        From 1 to 100, for lossy formats and codecs.
    strip : bool
        Drop captions, credits, dates and places.
    output_profile : path or {"srgb", "p3", "adobe-rgb", "prophoto"}, optional
        The ICC profile to convert pictures to.
    codec : {"h264", "hevc", "prores", "ffv1", "vp9"}, optional
        By default that of each video, or one like it.
    sequence : bool
        Treat numbered pictures as film. They go into a video if `output` names one.
    fps : float, str or Fraction, optional
        The frame rate of that video, up to 1000. By default 24.
    scheduler : str, optional
        The address of a Dask cluster whose workers see the same paths.
    progress : function, optional
        Gets `Progress` and `Notice` events, from any thread.
    on_outcome : function, optional
        Gets each `Outcome` as soon as it is known, from any thread.

    Returns
    -------
    Summary
        An input that fails is listed here, and does not raise.

    Examples
    --------
    >>> summary = retint.process(retint.load("look.cube"), "holiday", "graded", resume=True)
    >>> print(len(summary.written))
    """
    if on_outcome and not callable(on_outcome):
        raise UsageError(f"on_outcome must be a function that takes an outcome, not {on_outcome!r}.")
    if output is not None:
        check_path(output, "The output")
    with listening(progress):
        save_options = SaveOptions(quality, strip, None if output_profile is None else named_profile(output_profile))
        chosen, color_model = _format_and_color_model(format, save_options.profile)
        place = None if output is None else Path(output)
        file = place if output is not None and naming.names_a_file(output) else None

        found = naming.find_inputs(inputs)
        found, video_options = _with_video_options(found, file, codec, sequence, fps, scheduler)
        naming.check_output(found, output, chosen, video_options)
        if file:
            check_target(file, identities([found[0].path]), overwrite=overwrite or resume)

        operation = _operation(model)
        found = naming.without_earlier_results(found, place, operation.word)
        targets = [file] if file else naming.name_results(found, place, operation.word, chosen, color_model, codec)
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
    profile = None if output_profile is None else named_profile(output_profile)
    place = None if output is None else Path(output)
    return naming.name_results([source], place, word, *_format_and_color_model(format, profile))[0]


def _format_and_color_model(format: str | None, profile: bytes | None) -> tuple[Format | None, str]:
    if not isinstance(format, str | None):
        raise UsageError(f"format must be a name such as 'tiff', not {format!r}.")
    chosen, color_model = None if format is None else writable_format(format), profile_model(profile or b"") or "rgb"
    if chosen and color_model not in chosen.models:
        raise UsageError(f"{chosen.name} cannot hold the output profile's colours. Use {option('format', 'tiff')}.")
    return chosen, color_model


def _with_video_options(
    found: list[naming.Input],
    file: Path | None,
    codec: str | None,
    sequence: bool,
    fps: float | str | Fraction | None,
    scheduler: str | None,
) -> tuple[list[naming.Input], VideoOptions]:
    """Frames that go into one video become one input, which their first stands for."""
    options = VideoOptions(codec)
    if sequence and file and is_video(file):
        frames = _one_sequence(found)
        first = [each for each in found if each.path.absolute() == frames.paths[0]]
        return first, VideoOptions(codec, frames, options.rate if fps is None else frame_rate(fps))
    if fps is not None or (sequence and (codec or scheduler)):
        raise UsageError(
            f"{option('fps')}, and {option('sequence', True)} with {option('codec')} or {option('scheduler')}, "
            f"need {option('sequence', True)} and a video as the output."
        )
    if sequence:
        _sequences(found)  # for its error, before the model is made
    return found, options


def _sequences(found: list[naming.Input]) -> list[Sequence]:
    sequences = sequences_among(each.path for each in found if not is_video(each.path))
    if not sequences:
        raise UsageError(
            f"{found[0].path}: {option('sequence', True)} needs numbered frames, such as 0001.tif and 0002.tif."
        )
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

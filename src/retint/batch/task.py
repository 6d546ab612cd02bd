"""One input of a batch, from its file to its result. This is all that runs on a cluster's workers."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from retint.core.cache import digest
from retint.core.errors import FileError, RetintError, SkippedError
from retint.core.faults import describe_fault
from retint.core.files import check_target
from retint.io.finding import file_state
from retint.io.formats.catalog import is_video
from retint.io.metadata.record import JOB
from retint.io.metadata.xmp import read_property
from retint.io.picture import Picture
from retint.io.reading import read_file
from retint.io.video import codecs
from retint.io.video.optional import open_video, require_pyav
from retint.io.video.sequence import Sequence
from retint.io.writing import SaveOptions
from retint.operations.base import Operation

Status: TypeAlias = Literal["written", "planned", "current", "skipped", "failed"]

_SAMPLE_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one input."""

    input: Path
    output: Path
    status: Status
    """"planned" is a dry run's "written"; "current" is a result that `resume` found finished."""
    message: str = ""
    """Why it was skipped or failed."""
    facts: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Outcome {self.status}: {self.message or f'{self.input} -> {self.output}'}>"


@dataclass(frozen=True)
class Job:
    """What all inputs of a batch share."""

    operation: Operation
    save_options: SaveOptions
    video_options: codecs.VideoOptions
    overwrite: bool
    resume: bool
    dry_run: bool

    def run(self, source: Path, target: Path) -> Outcome:
        stamp = self.decide(source, target)
        return stamp if isinstance(stamp, Outcome) else self.render(source, target, stamp)

    def decide(self, source: Path, target: Path, sequence: Sequence | None = None) -> Outcome | str:
        """The stamp for the result if it is to be written now, or else why not.

        `sequence` is the film of which the source is a frame.
        """
        try:
            stamp = self._stamp(source, target, sequence or self.video_options.sequence)
            earlier = read_stamp(target) if self.resume or not self.overwrite else None
            origin, _, state = stamp.partition("-")
            earlier_origin, _, earlier_state = (earlier or "").partition("-")
            if self.resume and earlier_state == state:
                return Outcome(source, target, "current")
            if earlier and not self.resume and (earlier_origin == origin or earlier_state == state):
                raise FileError(
                    f"{target}: already exists, from an earlier run. "
                    "Go on with --resume, or replace it with --overwrite."
                )
            check_target(target, (), overwrite=self.overwrite or earlier_origin == origin)
            if self.dry_run:
                _read_header(source)
                return Outcome(source, target, "planned")
        except Exception as error:
            return stopped(source, target, error)
        return stamp

    def render(self, source: Path, target: Path, stamp: str) -> Outcome:
        try:
            return Outcome(source, target, "written", facts=self._write_result(source, target, stamp))
        except Exception as error:
            return stopped(source, target, error)

    def _write_result(self, source: Path, target: Path, stamp: str) -> Mapping[str, Any]:
        """Turn an input into its result, and return the facts about it."""
        if is_video(target):
            require_pyav(source)
            from retint.video.rendering import Rendering

            rendering = Rendering(
                self.operation, target, self.save_options, self.video_options.codec, stamp, self.resume
            )
            if self.video_options.sequence:
                return rendering.from_sequence(self.video_options.sequence, self.video_options.rate)
            return rendering.from_video(source)
        result = Picture.open(source).repaint(self.operation.plan)
        result.write(target, self.save_options, stamp)
        return result.facts

    def _stamp(self, source: Path, target: Path, sequence: Sequence | None) -> str:
        """ORIGIN-STATE, which the result carries, so that no log can go stale.

        The origin says whose result it is, and so who may replace it: this command's, from this path.
        The state changes with the input, the model and every option, but not when files are moved.
        """
        origin = self.operation.word, _way_to(source, target)
        made_from = file_state(source), _sample(source), sequence and sequence.state
        made_by = self.operation.word, self.operation.fingerprint(source), digest(self.save_options)
        made_as = (self.video_options.codec, self.video_options.rate) if is_video(target) else None
        return f"{_hashed(origin)}-{_hashed((made_from, made_by, made_as))}"


def _hashed(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def _way_to(source: Path, target: Path) -> str:
    """From the result's folder, so that it stays the same when both are moved together."""
    place = os.path.realpath(source.parent)
    with suppress(ValueError):  # they lie on different drives
        place = os.path.relpath(place, os.path.realpath(target.parent))
    return Path(place, source.name).as_posix()


def _sample(source: Path) -> bytes:
    """Of its middle: uncompressed scans from two boxes can agree in name, size and time."""
    with suppress(OSError):  # it fails in its turn
        if source.is_file():
            with source.open("rb") as file:
                file.seek(max(0, source.stat().st_size - _SAMPLE_BYTES) // 2)
                return hashlib.sha256(file.read(_SAMPLE_BYTES)).digest()
    return b""


def read_stamp(path: Path) -> str | None:
    """The stamp of a batch's result. None for any other file, and for none."""
    if not os.path.isfile(path):  # noqa: PTH113  (never raises)
        return None
    try:
        if is_video(path):
            require_pyav(path)
            from retint.io.video.opening import read_tag

            return read_tag(path, codecs.JOB)
        return read_property(read_file(path)[0].metadata.xmp, JOB)
    except RetintError:
        return None


def _read_header(source: Path) -> None:
    if is_video(source):
        open_video(source)
    else:
        read_file(source)


def stopped(source: Path, target: Path, error: Exception) -> Outcome:
    """Whatever one file provokes, the others go on."""
    message = str(error) if isinstance(error, RetintError) else describe_fault(error)
    if source.name not in message and str(target) not in message:
        message = f"{source}: {message}"
    return Outcome(source, target, "skipped" if isinstance(error, SkippedError) else "failed", message)

"""One input of a batch, from its file to its result. This is all that runs on a cluster's workers."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from retint.batch.stamps import Stamp, content_name
from retint.core.cache import digest
from retint.core.errors import FileError, RetintError, SkippedError, describe_fault
from retint.core.files import Destination, NameTakenError, check_target
from retint.core.wording import option
from retint.io.formats.catalog import is_video
from retint.io.picture import Picture
from retint.io.reading import read_file
from retint.io.video import codecs
from retint.io.video.optional import open_video, require_pyav
from retint.io.video.sequence import Sequence
from retint.io.writing import SaveOptions
from retint.operations.base import Operation

Status: TypeAlias = Literal["written", "planned", "current", "skipped", "failed"]

_BLOCK_BYTES = 1 << 20
_LARGE_BYTES = 1 << 28
_SECTOR_BYTES = 512
_CHECK_SIDE = 64  # any preview decodes the whole file


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one input of a batch.

    Attributes
    ----------
    input, output : Path
        The input, and the name of its result, written or not.
    status : {"written", "planned", "current", "skipped", "failed"}
        "planned" is a dry run's "written". "current" is a result that `resume` found finished.
    message : str
        Why it was skipped or failed.
    facts : mapping
        What the operation reports about it, as `--json` prints.

    Examples
    --------
    >>> for outcome in retint.process(look, "box", "graded").outcomes:
    ...     print(outcome.input, outcome.status, outcome.message)
    """

    input: Path
    output: Path
    status: Status
    message: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Outcome {self.status}: {self.message or f'{self.input} -> {self.output}'}>"


@dataclass(frozen=True)
class Order:
    """A result that is to be written."""

    source: Path
    target: Path
    stamp: Stamp
    replaces: Stamp | None = None
    """That of the outdated result which has its name now."""


@dataclass(frozen=True)
class Job:
    """What all inputs of a batch share."""

    operation: Operation
    save_options: SaveOptions
    video_options: codecs.VideoOptions
    overwrite: bool
    resume: bool
    dry_run: bool
    may_repeat: bool = False
    """An order may be carried out twice, as when a worker is lost after writing and before reporting."""

    def run(self, source: Path, target: Path) -> Outcome:
        order = self.decide(source, target)
        return order if isinstance(order, Outcome) else self.render(order)

    def decide(self, source: Path, target: Path, sequence: Sequence | None = None) -> Order | Outcome:
        """The order to write the result, or else why not. `sequence` is the film of which the source is a frame."""
        try:
            decision = None
            if not source.is_file() or (source.stat().st_size > _LARGE_BYTES and not is_video(source)):
                _read_header(source)  # to refuse it without reading all of it
            if self.dry_run and not os.path.lexists(target):
                self.operation.fingerprint(source)  # for its errors
            else:
                decision = self._compare(source, target, self._stamp(source, target, sequence))
            if decision is None or (self.dry_run and isinstance(decision, Order)):
                _read_header(source)
                return Outcome(source, target, "planned")
        except Exception as error:
            return stopped(source, target, error)
        return decision

    def render(self, order: Order) -> Outcome:
        try:
            return Outcome(order.source, order.target, "written", facts=self._write_result(order))
        except Exception as error:
            return stopped(order.source, order.target, error)

    def destination(self, order: Order) -> Destination:
        film = self.video_options.sequence
        overwrite = bool(self.overwrite) or partial(self._may_replace, order)
        return Destination(order.target, overwrite, film.paths if film else (order.source,), order.stamp.seal_file)

    def _write_result(self, order: Order) -> Mapping[str, Any]:
        """Turn an input into its result, and return the facts about it."""
        destination, stamp, options = self.destination(order), str(order.stamp), self.video_options
        if is_video(order.target):
            require_pyav(order.source)
            from retint.video.rendering import Rendering

            rendering = Rendering(self.operation, destination, self.save_options, options.codec, stamp, self.resume)
            if options.sequence:
                return rendering.from_sequence(options.sequence, options.rate)
            return rendering.from_video(order.source)
        result = Picture.open(order.source).repaint(self.operation.plan)
        result.write(destination, self.save_options, stamp)
        return result.facts

    def _stamp(self, source: Path, target: Path, sequence: Sequence | None) -> Stamp:
        options = self.video_options
        settings = digest(
            self.operation.fingerprint(source),
            self.save_options,
            (options.codec, str(options.rate)) if is_video(target) else None,
            sequence and sequence.digest,  # a frame's colours depend on its neighbours
        )
        content = options.sequence.digest if options.sequence else content_name(source)
        return Stamp(content, self.operation.word, settings)

    def _compare(self, source: Path, target: Path, stamp: Stamp) -> Order | Outcome:
        """Decide by the file that has the result's name now, if any. Raises if that may not be replaced."""
        check_target(target, (), overwrite=True)
        order = Order(source, target, stamp)
        if not os.path.lexists(target) or (self.overwrite and not self.resume):
            return order
        earlier = Stamp.read(target)
        own = earlier if earlier and earlier.has_origin_of(stamp) else None
        if not self.resume:
            way_out = f"Go on with {option('resume', True)}, or replace it with {option('overwrite', True)}."
            raise (
                FileError(f"{target}: already exists, from an earlier run. {way_out}")
                if own
                else NameTakenError.at(target)
            )
        if own and own.is_intact(target):
            return Outcome(source, target, "current") if own.has_recipe_of(stamp) else replace(order, replaces=own)
        if (own or not earlier) and not _seems_whole(target):
            return order  # if it is the result cut short, `_may_replace` will see that
        if own and own.has_recipe_of(stamp):
            raise SkippedError(f"{target}: has changed since it was written, so it is kept. Delete it to redo it.")
        if self.overwrite:
            return order
        if own:
            raise FileError(
                f"{target}: has changed since it was written. Move it, or replace it with {option('overwrite', True)}."
            )
        raise NameTakenError.at(target)

    def _may_replace(self, order: Order, fresh: Path) -> bool:
        """Asked when the result is whole, because the file under its name may have come or changed meanwhile."""
        found = Stamp.read(order.target)
        is_expected = found and (found == order.replaces or (self.may_repeat and found.has_recipe_of(order.stamp)))
        if found and is_expected and found.is_intact(order.target):
            return True
        if not self.resume or _seems_whole(order.target):
            return False
        if not _is_beginning_of(order.target, fresh):
            raise NameTakenError(
                f"{order.target}: already exists, but seems damaged. Replace it with {option('overwrite', True)}."
            )
        return True


def stopped(source: Path, target: Path, error: Exception) -> Outcome:
    """The outcome of an input that raised an error, so that the others can go on."""
    message = str(error) if isinstance(error, RetintError) else describe_fault(error)
    if source.name not in message and str(target) not in message:
        message = f"{source}: {message}"
    return Outcome(source, target, "skipped" if isinstance(error, SkippedError) else "failed", message)


def _read_header(source: Path) -> None:
    if is_video(source):
        open_video(source)
    else:
        read_file(source)


def _seems_whole(path: Path) -> bool:
    """Tells a result that was edited from one that is cut off or damaged."""
    with suppress(FileError, OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _SECTOR_BYTES))
        if not any(file.read()):  # uncompressed pixels would decode all the same
            return False
        if is_video(path):
            return sum(1 for _ in open_video(path).frames(0)) > 0
        return all(page.preview(_CHECK_SIDE) for page in Picture.open(path).pages)
    return False


def _is_beginning_of(part: Path, whole: Path) -> bool:
    """Whether replacing `part` loses nothing. An interrupted copy is cut off, or ends in zeros."""
    with part.open("rb") as first, whole.open("rb") as second:
        blocks = iter(partial(first.read, _BLOCK_BYTES), b"")
        for block in blocks:
            if block != (expected := second.read(len(block))):
                return expected.startswith(block.rstrip(b"\0")) and not any(rest.strip(b"\0") for rest in blocks)
    return True

"""Which files a batch reads, and the name of each one's result."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from retint.batch.stamps import Stamp, inputs_among
from retint.core.errors import FileError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.core.wording import option
from retint.io.finding import as_list, files_in, without_clutter
from retint.io.formats.catalog import (
    BY_SUFFIX,
    PNG,
    TIFF,
    UNREAD_SUFFIXES,
    VIDEO_SUFFIXES,
    WRITTEN,
    Format,
    is_video,
    recognize,
    writable_format,
)
from retint.io.video.codecs import VideoOptions, check_container
from retint.io.video.optional import open_video

_UNWRITTEN_SUFFIXES = UNREAD_SUFFIXES | {
    ".pdf", ".eps", ".ps", ".svg", ".ai", ".xcf", ".ico",
    ".doc", ".docx", ".html", ".txt", ".zip", ".cube", ".retint",
}  # fmt: skip
"""An output with one of these is meant as a file, not as a folder."""


@dataclass(frozen=True, slots=True)
class Input:
    path: Path
    folder: Path | None
    """The folder in which it was found, or None if it was named itself."""

    @property
    def relative(self) -> Path:
        return self.path.relative_to(self.folder) if self.folder else Path(self.path.name)


def find_inputs(inputs: PathLike | Iterable[PathLike]) -> list[Input]:
    """Each file once. A missing one stays in the list, to fail in its turn, unless nothing else is there."""
    listed: list[PathLike] = as_list(inputs)
    if not listed or not all(isinstance(name, str | os.PathLike) and name for name in listed):
        raise UsageError("The inputs of a batch are files and folders. Name at least one.")
    found: dict[str, Input] = {}
    remarks = []
    for named in without_clutter([Path(name) for name in listed]):
        try:
            paths = files_in(named, UNREAD_SUFFIXES.union(BY_SUFFIX, VIDEO_SUFFIXES))
        except FileError as error:
            remarks.append(str(error))
            continue
        unread = {path for path in paths if path != named and path.suffix.lower() in UNREAD_SUFFIXES}
        if unread:
            kinds = ", ".join(sorted({path.suffix.lower() for path in unread}))
            remarks.append(f"{named}: Retint does not read {kinds} ({len(unread)} here). Save those as TIFF.")
        for path in paths:
            if path not in unread:
                found.setdefault(_place(path), Input(path, None if path == named else named))
    if not any(os.path.lexists(each.path) for each in found.values()):
        raise FileError(remarks[0] if remarks else f"{listed[0]}: no such file or folder. Check the name.")
    for remark in remarks:
        notice(remark)
    return list(found.values())


def names_a_file(output: PathLike) -> bool:
    suffix = Path(output).suffix.lower()
    return (suffix in BY_SUFFIX or suffix in VIDEO_SUFFIXES) and not _ends_like_a_folder(output)


def _ends_like_a_folder(output: PathLike) -> bool:
    return os.fspath(output).endswith(("/", os.sep))


def check_output(
    inputs: list[Input], output: PathLike | None, chosen: Format | None, video_options: VideoOptions
) -> None:
    if output is None:
        return
    if not names_a_file(output):
        if Path(output).is_file():
            raise UsageError(f"{output}: is a file, but not a picture. Name a folder, a picture or a video.")
        suffix = Path(output).suffix.lower()
        if suffix in _UNWRITTEN_SUFFIXES and not (Path(output).is_dir() or _ends_like_a_folder(output)):
            raise UsageError(
                f"{output}: results cannot be written as {suffix}. Use one of {', '.join(WRITTEN)}, "
                "or end a folder's name with /."
            )
        return
    if len(inputs) > 1:
        raise UsageError(f"{output}: one file cannot hold the results of {len(inputs)} inputs. Name a folder.")
    source, is_film = inputs[0].path, is_video(Path(output))
    if is_video(source) and not is_film:
        raise UsageError(f"{output}: a picture cannot hold the video {source}. Name a video, or a folder.")
    if is_film and not (is_video(source) or video_options.sequence):
        raise UsageError(
            f"{output}: {source} is a picture. Name a picture, or give frames with {option('sequence', True)}."
        )
    if is_film:
        check_container(Path(output), video_options.codec)
    if chosen not in (None, None if is_film else writable_format(Path(output).suffix)):
        raise UsageError(f"{output}: the suffix names another format than {option('format')}. Give only one of them.")


def without_earlier_results(inputs: list[Input], output: Path | None, word: str) -> list[Input]:
    """Drop the results that lie where this job's go, and those whose own input is in the job.

    Another command's result stays if it was named itself or lies beside its input: commands are chained that way.
    """
    if len(inputs) == 1:
        return inputs
    read = parallel_map(Stamp.read, [each.path for each in inputs])
    stamps = {each: stamp for each, stamp in zip(inputs, read, strict=True) if stamp}
    is_in_place = _output_place_test(inputs, output, word)
    dropped = set(filter(is_in_place, stamps))
    elsewhere = {each: stamp for each, stamp in stamps.items() if each not in dropped}
    origins = inputs_among((each.path for each in inputs), elsewhere.values())
    derived = []
    for each, stamp in elsewhere.items():
        folders = {path.parent for path in origins[stamp.input]}
        if folders and (stamp.command == word or (each.folder and each.path.parent not in folders)):
            derived.append(each)
    if derived:
        others = f", and {len(derived) - 1} more" if derived[1:] else ""
        notice(f"{derived[0].path}{others}: passed over, as made by Retint from another of these inputs.")
    dropped.update(derived)
    return [each for each in inputs if each not in dropped] or inputs


def _output_place_test(inputs: list[Input], output: Path | None, word: str) -> Callable[[Input], bool]:
    """Gives a test of whether an input lies where this job puts its results."""
    if output is None:
        names = {_place(name) for each in inputs for name in (each.path, each.path.parent / each.path.stem)}

        def in_place(each: Input) -> bool:
            original, dot, last = each.path.stem.rpartition(".")
            return bool(dot) and last.partition("-")[0] == word and _place(each.path.parent / original) in names
    else:
        inside = Path(os.path.realpath(output))

        def in_place(each: Input) -> bool:
            if each.folder is None or not Path(_place(each.path)).is_relative_to(inside):
                return False
            return not Path(os.path.realpath(each.folder)).is_relative_to(inside)

    return in_place


def result_suffix(source: Path, chosen: Format | None, model: str, codec: str | None = None) -> str:
    """That of the chosen format, or else of the input's if that can be written and holds the colour model."""
    if is_video(source):
        with suppress(Exception):  # it fails in its turn
            return open_video(source).result_suffix(codec)
        return source.suffix
    named = BY_SUFFIX.get(source.suffix.lower())
    if chosen is None:
        with suppress(OSError):
            chosen = recognize(source) if source.is_file() else None
        chosen = chosen or named or PNG
        chosen = chosen if chosen.bits else PNG
        chosen = chosen if model in chosen.models else TIFF
    # A bare JPEG 2000 stream has no room for metadata, so it comes back in a JP2 file.
    keeps_suffix = chosen is named and source.suffix.lower() not in (".j2k", ".j2c")
    return source.suffix if keeps_suffix else chosen.suffixes[0]


def name_results(
    inputs: list[Input], output: Path | None, word: str, chosen: Format | None, model: str, codec: str | None = None
) -> list[Path]:
    """A different name for each result, also where the disk ignores letter case."""
    suffixes = [result_suffix(each.path, chosen, model, codec) for each in inputs]
    places = [output / each.relative if output else each.path for each in inputs]
    mark = "" if output else f".{word}"

    def named(index: int, *, whole_name: bool = False, number: str = "") -> Path:
        place = places[index]
        is_known = place.suffix.lower() in BY_SUFFIX or is_video(place)
        stem = place.stem if is_known and not whole_name else place.name
        return place.parent / f"{stem}{mark}{number}{suffixes[index]}"

    targets = [named(index) for index in range(len(inputs))]
    if not (clashes := _clashes(targets)):
        return targets
    if output:  # a/x.jpg and b/x.jpg keep their folders, which tell them apart
        for group in clashes:
            sources = [Path(os.path.abspath(inputs[index].path)) for index in group]  # noqa: PTH100
            with suppress(ValueError):  # they lie on different drives
                shared = os.path.commonpath([source.parent for source in sources])
                if any(source.parent != sources[0].parent for source in sources):
                    for index, source in zip(group, sources, strict=True):
                        places[index] = output / source.relative_to(shared)
    targets = [named(index) for index in range(len(inputs))]
    for group in _clashes(targets):  # x.gif beside x.png becomes x.gif.png
        for index in group:
            targets[index] = named(index, whole_name=places[index].suffix != suffixes[index])
    taken = set(map(_folded, targets))
    for group in _clashes(targets):  # x.jpg beside X.jpg becomes x-2.jpg
        for index in group[1:]:
            numbered = (named(index, number=f"-{number}") for number in count(2))
            targets[index] = next(name for name in numbered if _folded(name) not in taken)
            taken.add(_folded(targets[index]))
    return targets


def same_name(first: Path, second: Path) -> bool:
    """Whether two files, written or not, would be one on a disk that ignores letter case."""
    return _folded(Path(os.path.realpath(first))) == _folded(Path(os.path.realpath(second)))


def _clashes(paths: list[Path]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, path in enumerate(paths):
        groups[_folded(path)].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _place(path: Path) -> str:
    """Through linked folders but not a linked file, which has its own name and so its own result."""
    return str(Path(os.path.realpath(path.parent), path.name))


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", _place(path)).casefold()

"""Writing files so that they appear whole or not at all, and never in the place of an input."""

import errno
import os
import platform
import re
import secrets
import stat
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from retint.core.errors import FileError, UsageError
from retint.core.permissions import create_no_more_readable
from retint.core.wording import option

PathLike: TypeAlias = str | os.PathLike[str]
Identity: TypeAlias = tuple[int, int] | str

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_PARTIAL_NAME = re.compile(r"\.retint-(?P<host>\w{8})-(?P<process>\d{1,9})-\w+\.partial")
_ABANDONED_AFTER_SECONDS = 3600


class NameTakenError(FileError):
    """A file that may not be replaced has the name."""

    @classmethod
    def at(cls, path: PathLike) -> Self:
        return cls(f"{path}: already exists. Choose another output, or replace it with {option('overwrite', True)}.")


@dataclass(frozen=True)
class Destination:
    """Where a file is to be written, and on what terms."""

    path: Path
    overwrite: bool | Callable[[Path], bool] = False
    """Whether a file that has the name once the new one is whole may be replaced. A function gets the new file."""
    sources: tuple[Path, ...] = ()
    """The new file is no more readable than any of these."""
    finish: Callable[[Path], None] | None = None
    """Gets the new file when it is whole, before it has its name."""

    @property
    def suffix(self) -> str:
        return self.path.suffix

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


@contextmanager
def whole_file(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Write a file atomically.

    Parameters
    ----------
    path : Destination or path
        A plain path is always replaced, so a user's file is given as a Destination.
        A file that is replaced passes on its permissions.
    durable : bool
        Flush the file first, so that it is also whole after a power cut.

    Yields
    ------
    Path
        An empty hidden file to write into. It gets its name once the block has ended without an error.

    Examples
    --------
    >>> with whole_file(Destination(Path("notes.txt"))) as partial:
    ...     partial.write_text("whole")
    """
    destination = path if isinstance(path, Destination) else Destination(Path(path), overwrite=True)
    target = destination.path
    partial = target.parent / f".retint-{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(target.stat().st_mode) if target.is_file() else None
        try:
            create_no_more_readable(partial, destination.sources, mode)
            yield partial
            if destination.finish:
                destination.finish(partial)
            if durable:
                _flush(partial)
            _publish(partial, destination)
        finally:
            partial.unlink(missing_ok=True)
        if mode is not None and not mode & stat.S_IWUSR:
            with suppress(OSError):
                target.chmod(target.stat().st_mode & ~stat.S_IWUSR)
    except OSError as error:
        raise FileError(
            f"{target}: cannot be written ({error.strerror or error}). Make room, or choose another place."
        ) from error


def _publish(partial: Path, destination: Destination) -> None:
    target, overwrite = destination.path, destination.overwrite
    if overwrite is not True:
        with suppress(FileExistsError):
            _rename_exclusively(partial, target)
            return
        if not (overwrite and overwrite(partial)):
            raise NameTakenError.at(target)
    try:
        partial.replace(target)
    except PermissionError:  # Windows does not replace a read-only file
        if not target.is_file() or (mode := target.stat().st_mode) & stat.S_IWUSR:
            raise
        target.chmod(mode | stat.S_IWUSR)
        partial.replace(target)


def _rename_exclusively(partial: Path, target: Path) -> None:
    """Raise FileExistsError if the name is taken, even by another process at the same moment."""
    try:
        os.link(partial, target)
    except FileExistsError:
        raise
    except OSError:  # FAT, exFAT and many network drives have no hard links, so an empty file reserves the name
        target.touch(exist_ok=False)
        try:
            partial.replace(target)
        except OSError:
            target.unlink()
            raise


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        try:
            os.fsync(file)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network drives cannot
                raise


def check_path(path: object, purpose: str) -> None:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"{purpose} must be a file's path, not {type(path).__name__}.")


def remove_abandoned(folder: Path) -> None:
    """Delete what `whole_file` left in a folder when its process was killed."""
    for partial in folder.glob(".retint-*.partial"):
        if not (name := _PARTIAL_NAME.fullmatch(partial.name)):
            continue
        with suppress(OSError):
            if name["host"] == _HOST and os.name == "posix":
                abandoned = not _is_running(int(name["process"]))
            else:
                abandoned = time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS
            if abandoned:
                partial.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)  # signal 0 only asks
    except ProcessLookupError:
        return False
    return True


def identity(path: PathLike) -> Identity | None:
    """The same for every name of a file, through links and letter case. None if there is no such file."""
    real = os.path.realpath(path)  # also sees through "missing/../a.jpg"
    try:
        status = Path(real).stat()
    except OSError:
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else real.casefold()


def identities(paths: Iterable[PathLike]) -> frozenset[Identity]:
    return frozenset(filter(None, map(identity, paths)))


def check_target(path: PathLike, protected: Collection[Identity], *, overwrite: bool) -> None:
    """Raise unless a result may be written to `path`."""
    if (found := identity(path)) is None:
        return
    if found in protected:
        raise FileError(f"{path}: is read by this job, so it is never overwritten. Choose another output.")
    if not Path(os.path.realpath(path)).is_file():
        raise FileError(f"{path}: is a folder or a device. Name a file to write.")
    if not overwrite:
        raise NameTakenError.at(path)

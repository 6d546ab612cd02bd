"""Writing files so that they appear whole or not at all, and never in the place of an input."""

import errno
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from retint.core.errors import FileError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]
Identity: TypeAlias = tuple[int, int] | str

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_PARTIAL_NAME = re.compile(r"\.retint-(?P<host>\w{8})-(?P<process>\d{1,9})-\w+\.partial")
_ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def whole_file(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and move it there once the block has ended without an error.

    A file that it replaces passes on its permissions. Only a `durable` file is also whole after a power cut.
    """
    target = Path(path)
    partial = target.parent / f".retint-{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if durable:
                _flush(partial)
            with suppress(OSError):  # there is no such file yet, or the disk knows no permissions
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(
            f"{target}: cannot be written ({error.strerror or error}). Make room, or choose another place."
        ) from error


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
        raise FileError(f"{path}: already exists. Choose another output, or replace it with --overwrite.")

"""The permissions of a new file: no one may read it who cannot read the files that it is made from."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_READ_WRITE = 0o666


def create_no_more_readable(path: Path, sources: Iterable[Path], mode: int | None = None) -> None:
    """Create an empty file that its owner can write, closed to all whom one of `sources` is closed to.

    Within that limit it has `mode`, or else what the umask gives.
    """
    allowed, groups = 0o777, set()
    for source in sources:
        with suppress(OSError):  # reading it reports the error
            status = source.stat()
            if status.st_mode & stat.S_IROTH:
                allowed &= 0o777 if status.st_mode & stat.S_IRGRP else ~stat.S_IRWXG
            elif status.st_mode & stat.S_IRGRP and not _has_access_list(source):
                allowed &= ~stat.S_IRWXO
                groups.add(status.st_gid)
            else:
                allowed &= stat.S_IRWXU
    wanted = (_READ_WRITE if mode is None else mode | stat.S_IRUSR | stat.S_IWUSR) & allowed
    path.touch(wanted, exist_ok=False)
    with suppress(OSError):  # some disks have no permissions
        if mode is None:
            wanted = stat.S_IMODE(path.stat().st_mode)
        if groups and not _move_to_group(path, groups):
            wanted &= ~stat.S_IRWXG
        path.chmod(wanted)


def _has_access_list(path: Path) -> bool:
    """With a POSIX ACL, the group's bits are the ACL's mask, and do not say that the group may read."""
    with suppress(OSError):
        return hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    return False


def _move_to_group(path: Path, groups: set[int]) -> bool:
    """The group's bits let in the same people only if the file has the one group of its sources."""
    if len(groups) == 1 and hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, *groups)
    return groups == {path.stat().st_gid}

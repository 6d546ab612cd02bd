"""The encoded frames of an unfinished video, kept beside it so that a stopped job can go on."""

import struct
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from retint.core.cache import digest
from retint.core.errors import RetintError
from retint.core.files import Destination
from retint.core.permissions import create_no_more_readable

_HEAD = struct.Struct("<qqq?II")
_MAX_PACKET_BYTES = 1 << 30


class Entry(NamedTuple):
    time: int
    decoding_time: int
    duration: int
    is_key: bool
    data: bytes


class Journal:
    """Checksums are chained from the job's key, so what another run has written into the file is never replayed."""

    def __init__(self, file: BinaryIO, key: bytes) -> None:
        self._file, self._checksum = file, zlib.crc32(key)
        self.times = array("q")
        """After `replay`: of the frames that are done, and of the one to go on with."""

    def replay(self) -> Iterator[Entry]:
        """All before the last key frame. The rest may lack frames, and is dropped."""
        file, end = self._file, 0
        file.seek(0)
        group: list[Entry] = []
        checksum = self._checksum
        while read := self._read(checksum):
            entry = read[0]
            if entry.is_key:
                self.times[-1:] = array("q", [*sorted(each.time for each in group), entry.time])
                yield from group
                group, end, self._checksum = [], file.tell() - len(entry.data) - _HEAD.size, checksum
            group.append(entry)
            checksum = read[1]
        file.truncate(end)

    def add(self, entry: Entry) -> None:
        self._checksum = _checksum(entry, self._checksum)
        self._file.write(_HEAD.pack(*entry[:4], len(entry.data), self._checksum) + entry.data)
        self._file.flush()

    def _read(self, previous: int) -> tuple[Entry, int] | None:
        head = self._file.read(_HEAD.size)
        if len(head) < _HEAD.size:
            return None
        time, decoding_time, duration, is_key, size, checksum = _HEAD.unpack(head)
        entry = Entry(time, decoding_time, duration, is_key, self._file.read(min(size, _MAX_PACKET_BYTES)))
        return (entry, checksum) if _checksum(entry, previous) == checksum else None


def _checksum(entry: Entry, previous: int) -> int:
    return zlib.crc32(entry.data, zlib.crc32(repr(entry[:4]).encode(), previous))


@contextmanager
def journal_for(destination: Destination, key: str, *, resume: bool) -> Iterator[Journal]:
    """It outlasts Ctrl-C, a kill and a full disk, but not an input that can never be finished."""
    path = destination.path.with_name(f".retint-{digest(destination.path.name)[:16]}.resume")
    if not resume:
        _remove(path)
    with suppress(FileExistsError):
        create_no_more_readable(path, destination.sources)
    try:
        with path.open("a+b") as file:
            yield Journal(file, key.encode())
    except RetintError:
        _remove(path)
        raise
    _remove(path)


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # on Windows, while another run has it open
        path.unlink()

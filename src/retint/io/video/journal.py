"""The encoded frames of an unfinished video, kept beside it so that a stopped job can go on."""

import struct
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from retint.core.cache import digest
from retint.core.errors import RetintError

_HEAD = struct.Struct("<qqq?II")


class Entry(NamedTuple):
    time: int
    decoding_time: int
    duration: int
    is_key: bool
    data: bytes


class Journal:
    def __init__(self, file: BinaryIO, key: bytes) -> None:
        self._file, self._key = file, key
        self.times = array("q")
        """After `replay`: of the frames that are done, and of the one to go on with."""

    def replay(self) -> Iterator[Entry]:
        """All before the last key frame. The rest may lack frames, and is dropped."""
        file, end = self._file, len(self._key)
        file.seek(0)
        if file.read(end) != self._key:
            file.truncate(0)
            file.write(self._key)
            return
        group: list[Entry] = []
        while entry := self._read():
            if entry.is_key:
                self.times[-1:] = array("q", [*sorted(each.time for each in group), entry.time])
                yield from group
                group, end = [], file.tell() - len(entry.data) - _HEAD.size
            group.append(entry)
        file.truncate(end)

    def add(self, entry: Entry) -> None:
        self._file.write(_HEAD.pack(*entry[:4], len(entry.data), _checksum(entry)) + entry.data)
        self._file.flush()

    def _read(self) -> Entry | None:
        head = self._file.read(_HEAD.size)
        if len(head) < _HEAD.size:
            return None
        time, decoding_time, duration, is_key, size, checksum = _HEAD.unpack(head)
        entry = Entry(time, decoding_time, duration, is_key, self._file.read(min(size, 1 << 30)))
        return entry if _checksum(entry) == checksum else None


def _checksum(entry: Entry) -> int:
    return zlib.crc32(entry.data, zlib.crc32(repr(entry[:4]).encode()))


@contextmanager
def journal_for(target: Path, key: str, *, resume: bool) -> Iterator[Journal]:
    """It outlasts Ctrl-C, a kill and a full disk, but not an input that can never be finished."""
    path = target.with_name(f".retint-{digest(target.name)[:16]}.resume")
    if not resume:
        path.unlink(missing_ok=True)
    try:
        with path.open("a+b") as file:
            yield Journal(file, key.encode())
    except RetintError:
        path.unlink(missing_ok=True)
        raise
    path.unlink(missing_ok=True)

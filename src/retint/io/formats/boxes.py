"""The boxes of which JPEG 2000, HEIC and AVIF files are made (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator
from io import SEEK_END
from typing import BinaryIO

from retint.io.raster import DamagedError


def boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each box's name and the length of its body, with the file positioned at that body."""
    at, end = 0, file.seek(0, SEEK_END)
    while at + 8 <= end:
        file.seek(at)
        size, name = struct.unpack(">I4s", file.read(8))
        at += int.from_bytes(file.read(8)) if size == 1 else size or end - at
        if not file.tell() <= at <= end:
            raise DamagedError("a box runs past the end")
        yield name, at - file.tell()


def box(name: bytes, body: bytes) -> bytes:
    return (len(body) + 8).to_bytes(4) + name + body

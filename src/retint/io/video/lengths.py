"""Telling a cut-off video by its container. FFmpeg would read up to the cut and report nothing."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

_SEGMENT = b"\x18\x53\x80\x67"
_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_cut_off(path: Path, demuxer: str) -> bool:
    """Whether the file is shorter than it says. Containers that state no length pass."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        match demuxer.partition(",")[0]:
            case "mov":
                return _boxes_end(file, size) > size
            case "matroska":
                return _segment_end(file.read(256)) > size
            case "avi":
                return _chunks_end(file) > size
            case "mpegts":
                return _ends_inside_packet(file.read(4096), size)
            case "asf":
                return _stated_size(file.read(1 << 16)) > size
    return False


def _boxes_end(file: BinaryIO, size: int) -> int:
    """Of the last box that holds or lists media. Some cameras append other data."""
    at = end = 0
    while at + 16 <= size:
        file.seek(at)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if length < 8:
            break
        at += length
        end = at if name in (b"mdat", b"moov", b"moof") else end
    return end


def _segment_end(head: bytes) -> int:
    _, found, rest = head.partition(_SEGMENT)
    if not (found and rest and rest[0]):
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1  # a live recording
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(head) - len(rest) + width + length


def _ends_inside_packet(head: bytes, size: int) -> bool:
    forms = ((0, 188), (4, 192), (0, 204))  # where each packet has its mark, and how long it is
    return any(set(head[mark::packet]) == {0x47} and size % packet for mark, packet in forms)


def _stated_size(head: bytes) -> int:
    properties = head.partition(_FILE_PROPERTIES)[2]
    is_broadcast = len(properties) < 76 or properties[72] & 1
    return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")


def _chunks_end(file: BinaryIO) -> int:
    end = 0
    while (head := file.read(8))[:4] == b"RIFF":
        length = int.from_bytes(head[4:], "little")
        if length == 2**32 - 1:  # written to a pipe
            break
        end = file.tell() + length
        file.seek(end + length % 2)
    return end

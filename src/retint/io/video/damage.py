"""Noticing that a video has lost data. FFmpeg mostly reads up to a cut, or around a hole, and raises nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av

from retint.io.raster import UnsupportedError
from retint.io.video import matroska, quicktime
from retint.io.video.ffmpeg import captured_log

DAMAGED = "cut short or damaged. Restore it from a copy, or save what is left with 'ffmpeg -i IN -c:v ffv1 OUT.mkv'."

# Healthy files from real cameras provoke other errors, such as "unable to decode APP fields", so these are listed.
_LOST_DATA = re.compile(
    r"first byte of an EBML number|indicated by an EBML number|exceeds containing master|exceeds max length"
    r"|Invalid length|Invalid track number|Error parsing frame sizes|File ended prematurely"  # Matroska
    r"|max resync size reached"  # MPEG transport streams
    r"|CRC mismatch|bytestream end mismatch"  # FFV1 and Ogg
    r"|^overread \d|^error count|^error dc|^error y="  # Motion JPEG
    r"|Concealing bitstream errors"  # DV
)
_NO_MEMORY = re.compile(r"get_buffer\(\) failed|(?:Could not|Cannot|Failed to) allocate")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_DATA_HEAD_BYTES = 50
_DV_BLOCK_BYTES = 80
_PIPED_AVI_FRAMES = 1 << 30
_AVI_TAIL_BYTES = 1 << 22


@contextmanager
def refusing_lost_data() -> Iterator[None]:
    """Raise if FFmpeg logs, on this thread and within the block, that it had to skip or make up data."""
    with captured_log(av.logging.ERROR) as lines:
        try:
            yield
        finally:
            if any(_NO_MEMORY.search(text) for _, _, text in lines):  # decoders report that as invalid data
                raise MemoryError
    if any(_LOST_DATA.search(text) for _, _, text in lines):
        raise UnsupportedError(DAMAGED)


def is_incomplete(path: Path, demuxer: str) -> bool:
    """Whether the file is shorter than it says, or lacks parts that it must have."""
    size = path.stat().st_size
    with path.open("rb") as file:
        match demuxer.partition(",")[0]:
            case "mov":
                return quicktime.stated_length(file, size) > size
            case "matroska":
                return matroska.stated_length(file, size) > size
            case "avi":
                return _riff_length(file) > size
            case "mpegts":
                return _ends_inside_packet(file.read(4096), size)
            case "asf":
                return _lacks_asf_packets(file, size)
            case "dv":
                file.seek(max(0, size - _DV_BLOCK_BYTES))
                return not any(file.read())
    return False


def avi_lacks_frames(path: Path, *, read: int, stated: int, indexed: int, end: int) -> bool:
    """Whether the demuxer has passed over frames, which it does in silence.

    The first three count frames up to the last one that was read, that the header states, and that the index lists.
    Each count includes dropped frames, which are empty chunks. The last frame that was read ends at byte `end`.
    """
    with path.open("rb") as file:
        file.seek(end)
        tail, has_index, _ = file.read(_AVI_TAIL_BYTES).partition(b"idx1")
    if has_index:
        return read < indexed
    return stated != _PIPED_AVI_FRAMES and read + len(re.findall(rb"\d\dd[bc]\0\0\0\0", tail)) < stated


def _ends_inside_packet(head: bytes, size: int) -> bool:
    forms = ((0, 188), (4, 192), (0, 204))  # where each packet has its sync byte, and how long it is
    return any(set(head[sync::packet]) == {0x47} and size % packet for sync, packet in forms)


def _lacks_asf_packets(file: BinaryIO, size: int) -> bool:
    """Packets have one size, and none starts with zeros."""
    head = file.read(1 << 16)
    properties = head.partition(_ASF_FILE_PROPERTIES)[2]
    if len(properties) < 84 or properties[72] & 1:  # a broadcast states nothing
        return False
    stated, packets, packet_size, header_size = (
        int.from_bytes(field, "little")
        for field in (properties[24:32], properties[40:48], properties[76:80], head[16:24])
    )
    if stated > size:
        return True
    first = header_size + _ASF_DATA_HEAD_BYTES
    for start in range(first, min(size, first + packets * packet_size), packet_size or 1):
        file.seek(start)
        if not any(file.read(8)):
            return True
    return False


def _riff_length(file: BinaryIO) -> int:
    end = 0
    while (head := file.read(8))[:4] == b"RIFF":
        length = int.from_bytes(head[4:], "little")
        if length == 2**32 - 1:  # written to a pipe
            break
        end = file.tell() + length
        file.seek(end + length % 2)
    return end

"""What PyAV does not reach in QuickTime and MP4 files (ISO/IEC 14496-12): their length and clean aperture."""

import io
import struct
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

from av.stream import Stream

from retint.io.video.stream_info import Aperture, StreamInfo

_CLAP = struct.Struct(">IIIIiIiI")
"""The aperture's width, height, and offsets from the centre, as fractions."""
_RESERVE = "~" * (8 + _CLAP.size)
_TO_SAMPLE_ENTRIES = (b"minf", b"stbl", b"stsd")
# The bytes before the first child box, in a box that has fields of its own.
_STSD_FIELDS, _SAMPLE_ENTRY_FIELDS, _HANDLER_FIELDS = 8, 78, 24


class _Box(NamedTuple):
    name: bytes
    start: int
    body: int
    end: int


def stated_length(file: BinaryIO, size: int) -> int:
    """Up to the end of the last box that holds or lists media. Some cameras append other data."""
    return max((box.end for box in _boxes(file, 0, size) if box.name in (b"mdat", b"moov", b"moof")), default=0)


def read_aperture(file: BinaryIO, size: int, width: int, height: int) -> Aperture | None:
    """Of the first video track that states one."""
    for media in _find(file, _Box(b"", 0, 0, size), (b"moov", b"trak", b"mdia")):
        if not any(_read(file, handler)[8:12] == b"vide" for handler in _find(file, media, (b"hdlr",))):
            continue
        for table in _find(file, media, _TO_SAMPLE_ENTRIES):
            for entry in _boxes(file, table.body + _STSD_FIELDS, table.end):
                for box in _find(file, entry._replace(body=entry.body + _SAMPLE_ENTRY_FIELDS), (b"clap",)):
                    return _aperture(_read(file, box), width, height)
    return None


def reserve_room(stream: Stream, stream_info: StreamInfo) -> None:
    """Pad the track's handler name, so that `complete_header` need not move the media."""
    if stream_info.aperture:
        stream.metadata["handler_name"] = stream.metadata.get("handler_name", "VideoHandler")[:50] + _RESERVE


def complete_header(path: Path, stream_info: StreamInfo) -> None:
    """Put the clean aperture in the place of the reserve, in the first track."""
    if not (aperture := stream_info.aperture):
        return
    left, top, right, bottom = aperture
    sides = stream_info.width - left - right, stream_info.height - top - bottom
    fractions = (*sides, (left - right) / 2, (top - bottom) / 2)
    clap = _box(b"clap", _CLAP.pack(*(part for each in fractions for part in each.as_integer_ratio())))

    def without_reserve(handler: bytes) -> bytes:
        fields, name = handler[:_HANDLER_FIELDS], handler[_HANDLER_FIELDS:].replace(_RESERVE.encode(), b"", 1)
        is_counted = fields[4:8] == b"mhlr"  # QuickTime starts the name with its length
        return fields + (bytes([len(name) - 1]) + name[1:] if is_counted else name)

    def with_clap(table: bytes) -> bytes:
        entry = table[_STSD_FIELDS:]
        return table[:_STSD_FIELDS] + _box(entry[4:8], entry[8:] + clap)

    with path.open("r+b") as file:
        media = next(_find(file, _Box(b"", 0, 0, path.stat().st_size), (b"moov", b"trak", b"mdia")))
        body = _edited(_edited(_read(file, media), (b"hdlr",), without_reserve), _TO_SAMPLE_ENTRIES, with_clap)
        assert len(body) == media.end - media.body
        file.seek(media.body)
        file.write(body)


def _aperture(clap: bytes, width: int, height: int) -> Aperture | None:
    numbers = _CLAP.unpack_from(clap.ljust(_CLAP.size, b"\0"))
    if not all(numbers[1::2]):
        return None
    clean_width, clean_height, across, down = map(Fraction, numbers[::2], numbers[1::2])
    beside, above = (width - clean_width) / 2, (height - clean_height) / 2
    return Aperture(beside + across, above + down, beside - across, above - down).within(width, height)


def _boxes(file: BinaryIO, at: int, end: int) -> Iterator[_Box]:
    while at + 8 <= end:
        file.seek(at)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        length, head = (long_length, 16) if length == 1 else (length, 8)
        if length < head:
            return
        yield _Box(name, at, at + head, at + length)
        at += length


def _find(file: BinaryIO, parent: _Box, names: Sequence[bytes]) -> Iterator[_Box]:
    for box in _boxes(file, parent.body, parent.end):
        if box.name == names[0] and box.end <= parent.end:
            yield from _find(file, box, names[1:]) if names[1:] else [box]


def _read(file: BinaryIO, box: _Box) -> bytes:
    file.seek(box.body)
    return file.read(box.end - box.body)


def _box(name: bytes, body: bytes) -> bytes:
    return (8 + len(body)).to_bytes(4) + name + body


def _edited(boxes: bytes, names: Sequence[bytes], change: Callable[[bytes], bytes]) -> bytes:
    """With the body of the box that `names` lead to changed, and the lengths around it."""
    if not names:
        return change(boxes)
    box = next(box for box in _boxes(io.BytesIO(boxes), 0, len(boxes)) if box.name == names[0])
    return boxes[: box.start] + _box(box.name, _edited(boxes[box.body : box.end], names[1:], change)) + boxes[box.end :]

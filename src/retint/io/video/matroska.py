"""What PyAV does not reach in Matroska and WebM files (RFC 9559): their length, crop, shape and field order."""

import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

from av.stream import Stream

from retint.io.video.stream_info import Aperture, FieldOrder, StreamInfo

_SEGMENT, _CLUSTER, _TRACKS, _TRACK_ENTRY, _NAME, _VIDEO = 0x18538067, 0x1F43B675, 0x1654AE6B, 0xAE, 0x536E, 0xE0
_CRC, _VOID, _INTERLACED, _FIELD_ORDER = 0xBF, 0xEC, 0x9A, 0x9D
_DISPLAY_WIDTH, _DISPLAY_HEIGHT, _DISPLAY_UNIT = 0x54B0, 0x54BA, 0x54B2
_CROPS = (0x54CC, 0x54BB, 0x54DD, 0x54AA)
"""Left, top, right and bottom."""
_FIELD_ORDERS = {FieldOrder.TT: 1, FieldOrder.BB: 6, FieldOrder.TB: 9, FieldOrder.BT: 14}
_RESERVE = "~" * 120
_LARGEST_DENOMINATOR = 8000  # keeps the display size near the picture's


class _Element(NamedTuple):
    id: int
    start: int
    body: int
    end: int
    """Of the parent, if a live recording has left the size unknown."""


def stated_length(file: BinaryIO, size: int) -> int:
    return next((element.end for element in _children(file, _whole(size)) if element.id == _SEGMENT), 0)


def read_aperture(file: BinaryIO, size: int, width: int, height: int) -> Aperture | None:
    """Of the first video track."""
    for video in _find(file, _whole(size), (_SEGMENT, _TRACKS, _TRACK_ENTRY, _VIDEO)):
        crops = {
            child.id: _read(file, child.body, child.end) for side in _CROPS for child in _find(file, video, (side,))
        }
        return Aperture(*(Fraction(int.from_bytes(crops.get(side, b""))) for side in _CROPS)).within(width, height)
    return None


def reserve_room(stream: Stream, stream_info: StreamInfo) -> None:
    """Pad the track's name, so that `complete_header` need not move the media."""
    key = next((key for key in stream.metadata if key.lower() == "title"), "title")
    stream.metadata[key] = stream.metadata.get(key, "") + _RESERVE


def complete_header(path: Path, stream_info: StreamInfo) -> None:
    """Put what the muxer leaves out in the place of the reserve, in the first track."""
    values = _video_values(stream_info)
    with path.open("r+b") as file:
        tracks = next(_find(file, _whole(path.stat().st_size), (_SEGMENT, _TRACKS)))
        entry, body = next(_find(file, tracks, (_TRACK_ENTRY,))), b""
        for child in _children(file, entry):
            if child.id == _NAME:
                name = _read(file, child.body, child.end).removesuffix(_RESERVE.encode())
                body += _element(_NAME, name) if name else b""
            elif child.id == _VIDEO:
                kept = [_read(file, each.start, each.end) for each in _children(file, child) if each.id not in values]
                added = [_element(key, value.to_bytes(4)) for key, value in values.items() if value]
                body += _element(_VIDEO, b"".join(kept + added))
            else:
                body += _read(file, child.start, child.end)
        spare = entry.end - entry.body - len(body) - len(_element(_VOID, b""))
        file.seek(entry.body)
        file.write(body + _element(_VOID, bytes(spare)))
        for checksum in _find(file, tracks, (_CRC,)):
            value = zlib.crc32(_read(file, checksum.end, tracks.end))
            file.seek(checksum.body)
            file.write(value.to_bytes(4, "little"))


def _video_values(stream_info: StreamInfo) -> dict[int, int]:
    """By their element. 0 takes an element out, so that its default holds."""
    left, top, right, bottom = crops = [round(side) for side in stream_info.aperture or (0, 0, 0, 0)]
    values = dict(zip(_CROPS, crops, strict=True))
    if stream_info.pixel_aspect:
        values |= {_DISPLAY_UNIT: 0, _DISPLAY_WIDTH: 0, _DISPLAY_HEIGHT: 0}  # square pixels
    if stream_info.pixel_aspect and stream_info.pixel_aspect != 1:
        width, height = max(1, stream_info.width - left - right), max(1, stream_info.height - top - bottom)
        shape = (Fraction(width, height) * stream_info.pixel_aspect).limit_denominator(_LARGEST_DENOMINATOR)
        scale = max(1, round(height / shape.denominator))
        values |= {_DISPLAY_WIDTH: shape.numerator * scale, _DISPLAY_HEIGHT: shape.denominator * scale}
    if stream_info.field_order in _FIELD_ORDERS:
        values |= {_INTERLACED: 1, _FIELD_ORDER: _FIELD_ORDERS[stream_info.field_order]}
    return values


def _whole(size: int) -> _Element:
    return _Element(0, 0, 0, size)


def _children(file: BinaryIO, parent: _Element) -> Iterator[_Element]:
    """Up to the media, or to anything that is no element."""
    at = parent.body
    while at < parent.end:
        head = _read(file, at, at + 12).ljust(18, b"\0")
        id_width = 9 - head[0].bit_length()
        size_width = 9 - head[id_width].bit_length()
        if id_width > 4 or size_width > 8 or (key := int.from_bytes(head[:id_width])) == _CLUSTER:
            return
        unknown, body = (1 << 7 * size_width) - 1, at + id_width + size_width
        size = int.from_bytes(head[id_width : id_width + size_width]) & unknown
        yield (element := _Element(key, at, body, max(body, parent.end) if size == unknown else body + size))
        at = element.end


def _find(file: BinaryIO, parent: _Element, ids: Sequence[int]) -> Iterator[_Element]:
    for child in _children(file, parent):
        if child.id == ids[0] and child.end <= parent.end:
            yield from _find(file, child, ids[1:]) if ids[1:] else [child]


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def _element(key: int, body: bytes) -> bytes:
    return key.to_bytes(-(-key.bit_length() // 8)) + (1 << 28 | len(body)).to_bytes(4) + body

"""Stating the pixel aspect in a Matroska file (RFC 9559), which PyAV has no means to pass to the muxer."""

import re
import zlib
from fractions import Fraction
from pathlib import Path

_HEADER_BYTES = 1 << 20
_TRACKS = re.compile(
    rb"\x16\x54\xae\x6b(?P<size>.{1,8}?)(?:\xbf\x84(?P<checksum>....))?"
    rb"(?P<entry>\xae\x01\0\0\0\0\0(?P<entry_size>..)(?P<before>.*?)"
    rb"\xe0(?P<video_size>[\x80-\xf8])(?P<video>\xb0.{4,24}?)\x54\xb2\x81\x04)",
    re.DOTALL,
)
"""Up to where FFmpeg says, in the first track, that the display size is unknown."""


def set_display_shape(path: Path, shape: Fraction, height: int) -> bool:
    """Replace that with a width and a height of this ratio. Returns whether it could be done.

    The six more bytes come out of the track's own size field, so that nothing else in the file moves.
    """
    shape = shape.limit_denominator(8000)
    scale = max(1, round(height / shape.denominator))
    sides = shape.numerator * scale, shape.denominator * scale
    with path.open("r+b") as file:
        header = bytearray(file.read(_HEADER_BYTES))
        found = _TRACKS.search(bytes(header))
        if not found or max(sides) >= 1 << 16 or int.from_bytes(found["entry_size"]) > 16_000:
            return False
        header[found.start("entry") : found.end()] = b"".join(
            [
                b"\xae" + (0x4000 + int.from_bytes(found["entry_size"]) + 6).to_bytes(2) + found["before"],
                bytes([0xE0, found["video_size"][0] + 6]) + found["video"],
                b"\x54\xb0\x82" + sides[0].to_bytes(2) + b"\x54\xba\x82" + sides[1].to_bytes(2),
            ]
        )
        if found["checksum"]:
            end = found.end("size") + int.from_bytes(found["size"]) - (1 << 7 * len(found["size"]))
            checksum = zlib.crc32(header[found.start("entry") : end])
            header[slice(*found.span("checksum"))] = checksum.to_bytes(4, "little")
        file.seek(0)
        file.write(header[: found.end()])
    return True

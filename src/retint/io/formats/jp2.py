"""JPEG 2000 (ITU-T T.800), written losslessly unless a quality is given."""

import struct
from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO
from math import ceil, log10
from pathlib import Path
from typing import BinaryIO

import numpy as np
from imagecodecs import jpeg2k_decode, jpeg2k_encode

from retint.core.arrays import Pixels
from retint.core.threads import thread_count
from retint.io.formats.boxes import box, boxes
from retint.io.metadata.record import Metadata, metric_dpi, parse_resources
from retint.io.raster import (
    SEVERAL_FRAMES,
    DamagedError,
    OutputPage,
    Raster,
    UnsupportedError,
    dtype_for,
    plain_layout,
    to_full_range,
    whole_reader,
)

_STREAM = b"\xff\x4f\xff\x51"
_STREAM_HEAD = 64
_END_OF_STREAM = b"\xff\xd9"
_LOST_TAIL = bytes(64)
# The boxes in which Adobe's programs and ExifTool keep metadata.
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_EXIF = b"JpgTiffExif->JP2"
_ADOBE_EXIF = bytes.fromhex("0537cdab9d0c4431a72afa561f2a113e")
_ADOBE_IPTC = bytes.fromhex("2c4c0100850440b9a03e562148d6dfeb")
_CMYK, _SRGB, _GREY = 12, 16, 17
_BY_PROFILE, _BY_ANY_PROFILE = 2, 3


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        head = file.read(_STREAM_HEAD)
        listed = [(b"jp2c", head)] if head.startswith(_STREAM) else list(_nested_boxes(file))
    if sum(name == b"jp2c" for name, _ in listed) > 1:
        raise UnsupportedError(SEVERAL_FRAMES)
    bodies = dict(reversed(listed))  # the first of a kind counts
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", bodies[b"jp2c"])
    if b"pclr" in bodies:
        channels, depth = bodies[b"pclr"][2:4]
    color = bodies.get(b"colr", b"\1")
    is_cmyk = channels == 4 and (color[19:23] == b"CMYK" or color[3:] == _CMYK.to_bytes(4))
    if depth >= 16 or channels > 4:
        raise UnsupportedError("holds measurements. Save it as 8 or 16 bits of grey or RGB.")

    blocks = {body[:16]: body[16:] for name, body in listed if name == b"uuid"}
    metadata = Metadata(
        profile=color[3:] if color[0] in (_BY_PROFILE, _BY_ANY_PROFILE) else b"",
        dpi=_dpi(bodies.get(b"resc") or bodies.get(b"resd")),
        xmp=blocks.get(_XMP, b""),
        resources=parse_resources(blocks.get(_ADOBE_IPTC, b"")) | parse_resources(blocks.get(_IPTC, b"")),
    ).with_exif(blocks.get(_EXIF) or blocks.get(_ADOBE_EXIF, b""))
    model, extras = ("cmyk", ()) if is_cmyk else plain_layout(channels)
    return [
        Raster(
            width=right - left,
            height=bottom - top,
            model=model,
            dtype=dtype_for(depth + 1),
            extras=extras,
            metadata=metadata,
            read=whole_reader(partial(_decode, path, depth + 1, color)),
            streams=False,
        )
    ]


def _nested_boxes(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Names and bodies, also of boxes within boxes, with only the head of the coded pixels."""
    for name, length in boxes(file):
        body = file.read(_STREAM_HEAD if name == b"jp2c" else length)
        yield from _nested_boxes(BytesIO(body)) if name in (b"jp2h", b"res ") else [(name, body)]


def _dpi(body: bytes | None) -> tuple[float, float] | None:
    down, down_under, across, across_under, down_power, across_power = struct.unpack(">4H2b", body or bytes(10))
    if 0 in (down, down_under, across, across_under):
        return None
    return metric_dpi(across / across_under * 10**across_power), metric_dpi(down / down_under * 10**down_power)


def _decode(path: Path, bits: int, color: bytes) -> Pixels:
    data = bytearray(path.read_bytes())
    if data.endswith(_LOST_TAIL) and data.rfind(_END_OF_STREAM) < data.index(_STREAM):
        raise DamagedError("zeros in place of the end")  # the decoder would take them for empty packets
    if color[0] == _BY_PROFILE:  # hide the profile, or the decoder would clip the picture to sRGB
        at = data.index(b"colr" + color) + 4
        data[at : at + 7] = struct.pack(">B2xI", 1, _GREY if color[19:23] == b"GRAY" else _SRGB)
    return to_full_range(jpeg2k_decode(data, planar=False, numthreads=thread_count()), bits)


def write(file: BinaryIO, pages: Sequence[OutputPage], quality: int | None) -> None:
    (page,) = pages
    metadata, lossless = page.metadata, quality in (None, 100)
    stream = jpeg2k_encode(
        page.gather(),
        None if lossless else 25 + (quality or 0) // 4,  # the peak signal-to-noise ratio, in dB
        codecformat="j2k",
        planar=False,
        reversible=lossless,
        numthreads=thread_count(),
    )
    bits = 8 * page.dtype.itemsize
    header = box(b"ihdr", struct.pack(">IIH4B", page.height, page.width, page.channels, bits - 1, 7, 0, 0))
    header += box(b"colr", b"\2\0\0" + metadata.profile)
    if page.extras:
        roles = [4, 0, 0, 1, 1, 0, 2, 2, 0, 3, 3, 1, 0]  # three colours, then the opacity of all
        header += box(b"cdef", np.array(roles, ">u2").tobytes())
    if metadata.dpi:
        (across, across_power), (down, down_power) = map(_per_metre, metadata.dpi)
        header += box(b"res ", box(b"resc", struct.pack(">4H2b", down, 254, across, 254, down_power, across_power)))
    file.write(box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ") + box(b"jp2h", header))
    blocks = {_EXIF: metadata.exif_block(), _IPTC: metadata.iptc, _XMP: metadata.xmp}
    file.writelines(box(b"uuid", kind + block) for kind, block in blocks.items() if block)
    file.writelines([b"\0\0\0\0jp2c", stream])  # size 0 means up to the end


def _per_metre(dpi: float) -> tuple[int, int]:
    """A 16-bit number of dots in 254 metres, and its power of ten."""
    power = ceil(log10(dpi / 0xFFFF))
    return round(dpi / 10**power), power + 4

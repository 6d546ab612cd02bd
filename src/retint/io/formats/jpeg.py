"""JPEG (ITU-T T.81). Strips are encoded apart, on all cores, and joined with restart markers."""

import hashlib
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import SEEK_END, BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from retint.core.arrays import Pixels
from retint.core.wording import option
from retint.io.formats import jpeg_integrity, vips
from retint.io.metadata import exif, xmp
from retint.io.metadata.ifd import blob
from retint.io.metadata.record import SOURCE_TYPE, Metadata, parse_resources
from retint.io.raster import SEVERAL_FRAMES, OutputPage, Raster, UnsupportedError

DEFAULT_QUALITY = 95

_BASELINE, _EXTENDED, _PROGRESSIVE, _LOSSLESS, _START_OF_SCAN, _RESTART_INTERVAL = 0xC0, 0xC1, 0xC2, 0xC3, 0xDA, 0xDD
_JFIF = 0xE0, b"JFIF\0"
_EXIF = 0xE1, exif.PREFIX
_XMP = 0xE1, b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = 0xE1, b"http://ns.adobe.com/xmp/extension/\0"
_PROFILE = 0xE2, b"ICC_PROFILE\0"
_MORE_PICTURES = 0xE2, b"MPF\0"
_PHOTOSHOP = 0xED, b"Photoshop 3.0\0"
_COMMENT = 0xFE, b""
_ROOM = 65_450  # of a segment's 65,533 bytes, after the longest prefix
_PICTURE_LIST = 0xB002
_SAMSUNG_CLIP = 0x0A30
_SAMSUNG_DIRECTORY_BYTES = 4096
_MAIN_XMP = f"retint:.*|{SOURCE_TYPE}"
"""Retint's notes stay in the main part of a long packet, which is all that many programs read."""


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        segments = list(_segments(file))
        trailing_clip = _has_samsung_clip(file)

    def bodies(marker: int, prefix: bytes) -> list[bytes]:
        return [body[len(prefix) :] for found, body in segments if found == marker and body.startswith(prefix)]

    if any(_lists_frames(body) for body in bodies(*_MORE_PICTURES)):
        raise UnsupportedError(SEVERAL_FRAMES)
    if any(body[0] != 8 for body in bodies(_EXTENDED, b"")) or bodies(_LOSSLESS, b""):
        raise UnsupportedError("is a 12-bit or lossless JPEG, which Retint does not read. Save it as a TIFF.")
    image = vips.load(path, "jpeg", {})
    extension = b"".join(part[40:] for part in sorted(bodies(*_EXTENDED_XMP), key=lambda part: part[:40]))
    metadata = Metadata(
        profile=vips.attached(image, "icc-profile-data"),
        xmp=xmp.merged(b"".join(bodies(*_XMP)[:1]), extension),
        resources=parse_resources(b"".join(bodies(*_PHOTOSHOP))),
        texts=tuple((b"Comment", body) for body in bodies(*_COMMENT)),
        subsampled=vips.attached(image, "jpeg-chroma-subsample") == "4:2:0",
        trailing_clip=trailing_clip,
    ).with_exif(b"".join(bodies(*_EXIF)[:1]))
    metadata = replace(metadata, dpi=metadata.dpi or _jfif_dpi(b"".join(bodies(*_JFIF))))
    raster = vips.to_raster(image, path, "jpeg", {}, metadata)
    return [
        replace(raster, read=partial(_read_strips, path), shrinks=(1, 2, 4, 8), streams=not bodies(_PROGRESSIVE, b""))
    ]


def _read_strips(path: Path, rows: int, shrink: int) -> Iterator[Pixels]:
    """libjpeg merely warns of lost data, as it does of harmless quirks. Where in doubt, the codes are parsed."""
    with path.open("rb") as file:
        list(_segments(file))
        in_doubt = jpeg_integrity.has_zero_run(file)
    done = 0
    if not in_doubt:
        with suppress(vips.pyvips.Error):
            for strip in vips.read_strips(path, "jpeg", {"fail_on": "warning"}, rows, shrink):
                yield strip
                done += 1
            return
    data = path.read_bytes()
    jpeg_integrity.check_stream(data)
    data += jpeg_integrity.END_OF_IMAGE
    yield from islice(vips.read_strips(data, "jpeg", {}, rows, shrink), done, None)


def _has_samsung_clip(file: BinaryIO) -> bool:
    """Samsung's trailer ends with a directory of 12-byte entries. Its older phones set no flag in the XMP."""
    file.seek(max(file.seek(0, SEEK_END) - _SAMSUNG_DIRECTORY_BYTES, 0))
    _, found, directory = file.read().rpartition(b"SEFH")
    kinds = (int.from_bytes(directory[at : at + 2], "little") for at in range(10, len(directory) - 8, 12))
    return bool(found) and directory.endswith(b"SEFT") and _SAMSUNG_CLIP in kinds


def _segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The markers and their bodies, up to the coded pixels."""
    file.seek(2)
    previous = marker = 0
    while marker != _START_OF_SCAN and (byte := file.read(1)):
        if previous == 0xFF and byte[0] not in (0, 0xFF):
            marker = byte[0]
            yield marker, file.read(max(0, int.from_bytes(file.read(2)) - 2))
        previous = byte[0]


def _jfif_dpi(body: bytes) -> tuple[float, float] | None:
    unit, across, down = struct.unpack_from(">2xBHH", body.ljust(7, b"\0"))
    per_inch = {1: 1.0, 2: 2.54}.get(unit)
    return (across * per_inch, down * per_inch) if per_inch and across and down else None


def _lists_frames(body: bytes) -> bool:
    """Whether a multi-picture index has further views, and not just previews and gain maps."""
    tags, order = exif.parse_block(body)
    entries = blob(tags, _PICTURE_LIST)
    kinds = np.frombuffer(entries, order + "u4", len(entries) // 4)[4::4]
    return bool((kinds >> 16 & 0xFF == 2).any())


def write(file: BinaryIO, pages: Sequence[OutputPage], quality: int | None) -> None:
    from imagecodecs import jpeg8_encode

    (page,) = pages
    halved = page.metadata.subsampled and page.model == "rgb" and (quality or 0) <= DEFAULT_QUALITY
    unit = 16 if halved else 8
    given, coded = {"rgb": ("RGB", "YCbCr"), "cmyk": ("CMYK", "YCCK"), "grey": ("GRAY", "GRAY")}[page.model]

    def encode(strip: Pixels, top: int) -> bytes:
        data = bytes(
            jpeg8_encode(
                ~strip if page.model == "cmyk" else strip,  # as Photoshop stores inks
                quality or DEFAULT_QUALITY,
                colorspace=given,
                outcolorspace=coded,
                subsampling="420" if halved else "444",
                optimize=False,  # all strips must share the standard Huffman tables
            )
        )
        stream = BytesIO(data)
        tables = list(_segments(stream))
        if top:
            lead = bytes([0xFF, 0xD0 + (top // page.rows - 1) % 8])
        else:
            lead = _header(page, tables, -(-page.width // unit) * (page.rows // unit))
        return lead + memoryview(data)[stream.tell() : -2]

    file.write(b"\xff\xd8" + metadata_segments(page.metadata, jfif=page.model != "cmyk"))
    page.render(encode, file.write)
    file.write(b"\xff\xd9")


def _header(page: OutputPage, tables: list[tuple[int, bytes]], units_per_strip: int) -> bytes:
    """The first strip's tables, made to speak for the whole picture."""
    parts = []
    for marker, body in tables:
        if marker == _BASELINE:
            body = body[:1] + page.height.to_bytes(2) + body[3:]
        if marker == _START_OF_SCAN and page.height > page.rows:
            parts.append(_segment(_RESTART_INTERVAL, b"", units_per_strip.to_bytes(2)))
        if marker != _JFIF[0]:
            parts.append(_segment(marker, b"", body))
    return b"".join(parts)


def metadata_segments(metadata: Metadata, *, jfif: bool) -> bytes:
    parts = []
    if jfif:
        across, down = (min(max(round(dots), 1), 0xFFFF) for dots in metadata.dpi or (1, 1))
        parts.append(_segment(*_JFIF, struct.pack(">3B2H2x", 1, 2, bool(metadata.dpi), across, down)))
    block = metadata.exif_block()
    if len(block) > _ROOM:
        block = replace(metadata, tags=exif.without_maker_note(metadata.tags)).exif_block()
    if len(block) > _ROOM:
        raise UnsupportedError(f"JPEG has no room for this much EXIF. Write a TIFF, or use {option('strip', True)}.")
    if block:
        parts.append(_segment(*_EXIF, block))
    parts += _xmp_segments(metadata.xmp)
    profile = _pieces(metadata.profile)
    parts += [_segment(*_PROFILE, bytes([n, len(profile)]) + piece) for n, piece in enumerate(profile, 1)]
    parts += [_segment(*_PHOTOSHOP, piece) for piece in _pieces(metadata.photoshop_block())]
    parts += [_segment(*_COMMENT, piece) for text in metadata.comments() for piece in _pieces(text)]
    return b"".join(parts)


def _xmp_segments(packet: bytes) -> list[bytes]:
    if len(packet) <= _ROOM:
        return [_segment(*_XMP, packet)] if packet else []
    main, extension = xmp.Packet(packet), xmp.Packet(packet)
    main.remove(f"(?!{_MAIN_XMP}).*")
    extension.remove(_MAIN_XMP)
    packet = bytes(extension)
    digest = hashlib.md5(packet, usedforsecurity=False).hexdigest().upper()
    main.set("xmpNote:HasExtendedXMP", digest)
    return [_segment(*_XMP, bytes(main))] + [
        _segment(*_EXTENDED_XMP, digest.encode() + struct.pack(">II", len(packet), n * _ROOM) + piece)
        for n, piece in enumerate(_pieces(packet))
    ]


def _pieces(data: bytes) -> list[bytes]:
    return [data[at : at + _ROOM] for at in range(0, len(data), _ROOM)]


def _segment(marker: int, prefix: bytes, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(prefix) + len(body) + 2) + prefix + body

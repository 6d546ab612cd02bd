"""PNG. Strips are deflated apart, on all cores, and flushed so that they join into one stream."""

import struct
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import SEEK_CUR
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from retint.core.arrays import Array, Pixels, full_scale
from retint.io import cicp
from retint.io.formats import vips
from retint.io.metadata.record import METRES_PER_INCH, Metadata, metric_dpi, parse_resources
from retint.io.raster import CHANNELS, SEVERAL_FRAMES, OutputPage, Raster, UnsupportedError, check_size, to_dtype

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_XMP = b"XML:com.adobe.xmp"
_RAW = b"Raw profile type "  # how ImageMagick and ExifTool store IPTC, and once stored EXIF and XMP
_LONGEST_TEXT = 1 << 26
_SUB, _AVERAGE = 1, 3
_COLOR_CHUNK_BYTES = {b"cICP": 4, b"gAMA": 4, b"cHRM": 32}
_UNIT = 100_000
"""What 1 is in gAMA and cHRM."""
_SRGB_GAMMAS = (2.15, 2.25)
"""Programs write 1/2.2, or 0.45, when they mean sRGB."""
_CREDIBLE_GAMMAS = (0.1, 10)
_SMALLEST_GAMUT = 1e-3
"""Twice the area of the primaries' triangle in xy, where sRGB has 0.22."""


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        width, height, bits, interlaced = struct.unpack(">16xIIB3x?", file.read(29))
        check_size(width, height)
        listed = list(_chunks(file))
    chunks = dict(listed)
    if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1:
        raise UnsupportedError(SEVERAL_FRAMES)
    texts = [_text(name, body) for name, body in listed if name in (b"tEXt", b"zTXt", b"iTXt")]
    raw = {
        keyword.removeprefix(_RAW).lower(): bytes.fromhex(text.split(b"\n", 3)[-1].decode())
        for keyword, text in texts
        if keyword.startswith(_RAW)
    }
    across, down, unit = struct.unpack(">IIB", chunks.get(b"pHYs", bytes(9)))
    options = {"unlimited": True}  # or more than 50 texts are an error
    image = vips.load(path, "png", options)
    metadata = Metadata(
        profile=_profile(chunks, vips.attached(image, "icc-profile-data") if b"iCCP" in chunks else b"", bits),
        dpi=(metric_dpi(across), metric_dpi(down)) if unit and across and down else None,
        xmp=dict(texts).get(_XMP) or raw.get(b"xmp", b""),
        resources=parse_resources(raw.get(b"8bim", b"")) | parse_resources(raw.get(b"iptc", b"")),
        texts=tuple(text for text in texts if not text[0].startswith((_XMP, _RAW, b"exif:"))),
    ).with_exif(chunks.get(b"eXIf") or raw.get(b"exif") or raw.get(b"app1", b""))
    raster = replace(vips.to_raster(image, path, "png", options, metadata), streams=not interlaced)
    if chunks.get(b"cICP", b"")[3:] == b"\0":
        return [replace(raster, read=partial(_read_narrow_range, raster.read, CHANNELS[raster.model]))]
    return [raster]


def _profile(chunks: dict[bytes, bytes], embedded: bytes, bits: int) -> bytes:
    """By the first that the file has of cICP, iCCP, sRGB, and cHRM with gAMA, as the specification orders them."""
    if codes := chunks.get(b"cICP"):
        cicp.refuse_hdr(codes[1])
        if cicp.are_known(*codes[:2]) or not (chunks.keys() & {b"iCCP", b"sRGB", b"gAMA", b"cHRM"}):
            return cicp.coded_profile(*codes[:2])
    if embedded or b"sRGB" in chunks:
        return embedded
    chromaticities = _chromaticities(chunks.get(b"cHRM", bytes(32)))
    gamma = _UNIT / max(int.from_bytes(chunks.get(b"gAMA", b"")), 1)
    means_srgb = _SRGB_GAMMAS[0] < gamma < _SRGB_GAMMAS[1] and cicp.are_primaries(chromaticities, cicp.BT709)
    # Eight bits are too few for linear light. Old programs wrote a lone gamma of 1 to mean "do not correct".
    is_mislabelled = gamma == 1 and bits <= 8 and b"cHRM" not in chunks
    is_stated = _CREDIBLE_GAMMAS[0] < gamma < _CREDIBLE_GAMMAS[1] and not (means_srgb or is_mislabelled)
    return cicp.described_profile(chromaticities, gamma if is_stated else None)


def described_by_pillow(info: Mapping[Any, Any], bits: int) -> bytes:
    """The profile that a Pillow image's `info` amounts to. Pillow lists a PNG's colour chunks there as numbers."""
    numbers = {b"gAMA": [info["gamma"]] if "gamma" in info else (), b"cHRM": info.get("chromaticity", ())}
    chunks = {
        name: b"".join(round(n * _UNIT).to_bytes(4) for n in values) for name, values in numbers.items() if values
    }
    embedded: bytes = info.get("icc_profile") or b""
    return _profile(chunks, embedded, bits) if chunks and "srgb" not in info else embedded


def _chromaticities(body: bytes) -> cicp.Chromaticities:
    """sRGB's, where the chunk describes no gamut around its white."""
    points = np.frombuffer(body, ">u4").reshape(4, 2) / _UNIT
    white, *primaries = np.column_stack([points, np.ones(4)])
    is_sound = abs(np.linalg.det(primaries)) > _SMALLEST_GAMUT and points.max() <= 1 and points[:, 1].min() > 0
    if is_sound and np.linalg.solve(np.transpose(primaries), white).min() > 0:
        return tuple(points.ravel().tolist())
    return cicp.PRIMARIES[cicp.BT709]


def _read_narrow_range(
    read: Callable[[int, int], Iterator[Pixels]], colors: int, rows: int, shrink: int
) -> Iterator[Pixels]:
    """Black is at 16 and white at 235, in steps of 256 at 16 bits."""
    for strip in read(rows, shrink):
        levels = strip[..., :colors] * np.float32(256 / (full_scale(strip) + 1))
        yield np.dstack([to_dtype((levels - 16) / 219, strip.dtype), strip[..., colors:]])


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """All but the pixels and broken colour chunks. Texts may follow the pixels, so the whole file is walked."""
    file.seek(len(SIGNATURE))
    name = b""
    while name != b"IEND":
        size, name = struct.unpack(">I4s", file.read(8))
        if name in (b"IDAT", b"fdAT"):
            file.seek(size + 4, SEEK_CUR)
            continue
        body, checksum = file.read(size), file.read(4)
        if name not in _COLOR_CHUNK_BYTES or (size == _COLOR_CHUNK_BYTES[name] and chunk(name, body)[-4:] == checksum):
            yield name, body


def _text(name: bytes, body: bytes) -> tuple[bytes, bytes]:
    keyword, _, text = body.partition(b"\0")
    if name == b"iTXt":
        packed, text = text[0], text[2:].split(b"\0", 2)[2]
        return keyword, zlib.decompressobj().decompress(text, _LONGEST_TEXT) if packed else text
    if name == b"zTXt":
        text = zlib.decompressobj().decompress(text[1:], _LONGEST_TEXT)
    return keyword, text if keyword == _XMP else text.decode("latin-1").encode()


def write(file: BinaryIO, pages: Sequence[OutputPage], quality: int | None) -> None:
    (page,) = pages
    color_type = (2 if page.model == "rgb" else 0) + (4 if page.extras else 0)
    header = struct.pack(">II2B3x", page.width, page.height, 8 * page.dtype.itemsize, color_type)
    file.write(SIGNATURE + chunk(b"IHDR", header) + b"".join(_metadata_chunks(page.metadata)))
    checksum = zlib.adler32(b"")

    def encode(strip: Pixels, top: int) -> tuple[Array, bytes]:
        lines = _filtered(strip)
        packer = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE)  # on photographs: as small, and far faster
        packed = packer.compress(lines.data) + packer.flush(zlib.Z_SYNC_FLUSH)
        return lines, chunk(b"IDAT", packed if top else b"\x78\x01" + packed)

    def append(encoded: tuple[Array, bytes]) -> None:
        nonlocal checksum
        checksum = zlib.adler32(encoded[0].data, checksum)
        file.write(encoded[1])

    page.render(encode, append)
    last_block = b"\x03\x00"
    file.write(chunk(b"IDAT", last_block + checksum.to_bytes(4)) + chunk(b"IEND", b""))


def _filtered(strip: Pixels) -> Array:
    """Rows less their prediction. The first looks only left, so that it needs nothing of the strip above."""
    step = strip.shape[2] * strip.itemsize
    rows = np.ascontiguousarray(strip, strip.dtype.newbyteorder(">")).view(np.uint8).reshape(len(strip), -1)
    predicted = np.zeros_like(rows)
    predicted[:, step:] = rows[:, :-step]
    left, above = predicted[1:], rows[:-1]
    predicted[1:] = (left & above) + ((left ^ above) >> 1)  # their mean, without overflow
    lines = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    lines[0, 0], lines[1:, 0] = _SUB, _AVERAGE
    np.subtract(rows, predicted, out=lines[:, 1:])
    return lines


def _metadata_chunks(metadata: Metadata) -> Iterator[bytes]:
    yield chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.profile))
    if metadata.dpi:
        across, down = (min(round(dots / METRES_PER_INCH), 2**31 - 1) for dots in metadata.dpi)
        yield chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    if block := metadata.exif_block():
        yield chunk(b"eXIf", block)
    if block := metadata.photoshop_block():
        text = b"\nIPTC profile\n%8d\n%s\n" % (len(block), block.hex("\n", -36).encode())
        yield chunk(b"zTXt", _RAW + b"iptc\0\0" + zlib.compress(text))
    for keyword, text in (*metadata.texts, (_XMP, metadata.xmp)):
        if text:
            yield chunk(b"iTXt", keyword + bytes(5) + text)


def chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(body, zlib.crc32(name)).to_bytes(4)

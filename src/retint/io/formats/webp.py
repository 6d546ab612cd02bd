"""WebP. A lossless file stays lossless."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from io import SEEK_CUR
from pathlib import Path
from typing import BinaryIO

from retint.io.formats import vips
from retint.io.raster import DamagedError, OutputPage, Raster, checked_reader

DEFAULT_QUALITY = 95

_LOSSY, _LOSSLESS = b"VP8 ", b"VP8L"
_LOST_BYTES, _PIXELS_PER_ZERO_BYTE = 1024, 1024
"""A flat picture codes to zeros, but to a tenth as many as this allows. A longer run is lost data."""


def read(path: Path) -> list[Raster]:
    raster = vips.read_single(path, "webp")[1]
    with path.open("rb") as file:
        metadata = replace(raster.metadata, lossless=_find_pixels(file)[0] == _LOSSLESS)
    check = partial(_check_for_zeros, path, _LOST_BYTES + raster.width * raster.height // _PIXELS_PER_ZERO_BYTE)
    return [replace(raster, metadata=metadata, read=checked_reader(check, raster.read))]


def _find_pixels(file: BinaryIO) -> tuple[bytes, int]:
    """The name and length of the chunk with the coded pixels, with the file positioned at its body."""
    file.seek(12)
    while (head := file.read(8))[:4] not in (_LOSSY, _LOSSLESS, b""):
        file.seek((int.from_bytes(head[4:], "little") + 1) // 2 * 2, SEEK_CUR)
    return head[:4], int.from_bytes(head[4:], "little")


def _check_for_zeros(path: Path, run: int) -> None:
    with path.open("rb") as file:
        if bytes(run) in file.read(_find_pixels(file)[1]):
            raise DamagedError("zeros in place of coded pixels")


def write(file: BinaryIO, pages: Sequence[OutputPage], quality: int | None) -> None:
    from PIL import Image

    (page,) = pages
    Image.fromarray(page.gather()).save(
        file,
        "WEBP",
        quality=quality or DEFAULT_QUALITY,
        lossless=quality == 100 or (quality is None and page.metadata.lossless),
        exact=True,  # keeps the colours under transparent pixels
        icc_profile=page.metadata.profile,
        exif=page.metadata.exif_block(always=True),
        xmp=page.metadata.xmp_with_iptc(),
    )

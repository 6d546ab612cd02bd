"""WebP. A lossless file stays lossless."""

from collections.abc import Sequence
from dataclasses import replace
from io import SEEK_CUR
from pathlib import Path
from typing import BinaryIO

from retint.io.formats import vips
from retint.io.raster import OutputPage, Raster

DEFAULT_QUALITY = 95


def read(path: Path) -> list[Raster]:
    raster = vips.read_single(path, "webp")[1]
    return [replace(raster, metadata=replace(raster.metadata, lossless=_is_lossless(path)))]


def _is_lossless(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(12)
        while (head := file.read(8))[:4] not in (b"VP8 ", b"VP8L", b""):
            file.seek((int.from_bytes(head[4:], "little") + 1) // 2 * 2, SEEK_CUR)
    return head.startswith(b"VP8L")


def write(file: BinaryIO, sheets: Sequence[OutputPage], quality: int | None) -> None:
    from PIL import Image

    (sheet,) = sheets
    Image.fromarray(sheet.gather()).save(
        file,
        "WEBP",
        quality=quality or DEFAULT_QUALITY,
        lossless=quality == 100 or (quality is None and sheet.metadata.lossless),
        exact=True,  # keeps the colours under transparent pixels
        icc_profile=sheet.metadata.profile,
        exif=sheet.metadata.exif_block(always=True),
        xmp=sheet.metadata.xmp_with_iptc(),
    )

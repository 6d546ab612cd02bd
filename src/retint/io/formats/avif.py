"""AVIF, and the HEIF container that it shares with HEIC."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from retint.io.formats import jpeg, vips
from retint.io.icc import bt2020, built_in
from retint.io.metadata.record import Metadata
from retint.io.raster import SEVERAL_FRAMES, OutputPage, Raster, UnsupportedError

DEFAULT_QUALITY = 90

# Code points of ITU-T H.273.
_BT2020, _DISPLAY_P3 = 9, 12
_HDR_CURVES = (16, 18)


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        head = file.read(1 << 16)
    if re.search(b"avis|msf1", head[: int.from_bytes(head[:4])]):
        raise UnsupportedError(SEVERAL_FRAMES)
    image, raster = vips.read_single(path, "heif")
    vips.pyvips.vips_lib.vips_error_clear()  # this loader leaves messages behind even when all is well
    metadata = replace(
        raster.metadata,
        orientation=1,  # the container's own rotation, which the decoder applies, overrules EXIF
        profile=raster.metadata.profile or _coded_profile(head),
        ten_bit=vips.attached(image, "bits-per-sample") == 10,
    )
    return [replace(raster, metadata=metadata)]


def _coded_profile(head: bytes) -> bytes:
    """A profile for the colour space that the file names by number. None is needed for sRGB."""
    codes = re.search(rb"(?s)colrnclx\0(.)\0(.)", head)
    primaries, curve = (codes[1][0], codes[2][0]) if codes else (0, 0)
    if curve in _HDR_CURVES:
        raise UnsupportedError("is an HDR picture. Export it with a standard range first.")
    if primaries == _BT2020:
        return bt2020()
    return built_in("p3") if primaries == _DISPLAY_P3 else b""


def write(file: BinaryIO, sheets: Sequence[OutputPage], quality: int | None) -> None:
    (sheet,) = sheets
    deep = sheet.dtype != np.uint8
    across, down = (dots / 25.4 for dots in sheet.metadata.dpi or (72, 72))
    image = vips.pyvips.Image.new_from_array(sheet.gather())
    image = image.copy(interpretation="rgb16" if deep else "srgb", xres=across, yres=down)
    _attach(image, sheet.metadata)
    bits = (10 if sheet.metadata.ten_bit else 12) if deep else 8
    file.write(image.heifsave_buffer(compression="av1", Q=quality or DEFAULT_QUALITY, bitdepth=bits, effort=2))


def _attach(image: Any, metadata: Metadata) -> None:
    pyvips = vips.pyvips
    # libvips drops each EXIF tag for which the image has no field, and only its loaders make those.
    stub = pyvips.Image.black(1, 1).jpegsave_buffer(keep="none")
    segments = jpeg.metadata_segments(replace(metadata, xmp=b""), jfif=False)
    parsed = pyvips.Image.jpegload_buffer(stub[:2] + segments + stub[2:])
    for name in parsed.get_fields():
        if name.startswith(("exif-", "icc-")):
            image.set_type(parsed.get_typeof(name), name, parsed.get(name))
    if packet := metadata.xmp_with_iptc():
        image.set_type(pyvips.GValue.blob_type, "xmp-data", packet)

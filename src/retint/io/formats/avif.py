"""AVIF, and the header of HEIC, which has the same container."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from retint.io.cicp import coded_profile, refuse_hdr
from retint.io.formats import jpeg, vips
from retint.io.formats.heif_container import check_coded_items, read_container
from retint.io.metadata.record import Metadata
from retint.io.orientation import Turn
from retint.io.raster import SEVERAL_FRAMES, OutputPage, Raster, UnsupportedError, checked_reader

DEFAULT_QUALITY = 90


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        brands = file.read(min(int.from_bytes(file.read(4)), 256) - 4)
        if re.search(b"avis|msf1", brands):
            raise UnsupportedError(SEVERAL_FRAMES)
        container = read_container(file)
    primaries, transfer = container.color_codes or (0, 0)
    refuse_hdr(transfer)
    image, raster = vips.read_single(path, "heif", unlimited=True)  # Retint has its own pixel limit
    vips.pyvips.vips_lib.vips_error_clear()  # this loader leaves messages behind even when all is well
    # The decoder applies the container's own rotation, which overrules EXIF.
    turn = Turn(container.orientation, *Turn(container.orientation).size(raster.width, raster.height))
    metadata = replace(
        raster.metadata.with_positions_turned(turn),
        orientation=1,
        profile=raster.metadata.profile or coded_profile(primaries, transfer),
        ten_bit=vips.attached(image, "bits-per-sample") == 10,
    )
    return [replace(raster, metadata=metadata, read=checked_reader(partial(check_coded_items, path), raster.read))]


def write(file: BinaryIO, pages: Sequence[OutputPage], quality: int | None) -> None:
    (page,) = pages
    deep = page.dtype != np.uint8
    across, down = (dots / 25.4 for dots in page.metadata.dpi or (72, 72))
    image = vips.pyvips.Image.new_from_array(page.gather())
    image = image.copy(interpretation="rgb16" if deep else "srgb", xres=across, yres=down)
    _attach(image, page.metadata)
    bits = (10 if page.metadata.ten_bit else 12) if deep else 8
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

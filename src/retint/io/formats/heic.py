"""HEIC, which is only read, and needs the `heif` extra."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from retint.core.arrays import Pixels
from retint.core.errors import MissingPackageError
from retint.io.formats import avif
from retint.io.formats.heif_container import check_coded_items
from retint.io.raster import Raster, whole_reader


def read(path: Path) -> list[Raster]:
    if find_spec("pillow_heif") is None:
        raise MissingPackageError(f"{path}: HEIC needs an extra package.", "heif")
    (raster,) = avif.read(path)  # libvips reads the container, but has no decoder for its pixels
    return [replace(raster, read=whole_reader(partial(_decode, path)))]


def _decode(path: Path) -> Pixels:
    from pillow_heif import open_heif

    check_coded_items(path)
    pixels = np.atleast_3d(np.asarray(open_heif(path, convert_hdr_to_8bit=False)))
    return pixels if pixels.shape[2] > 2 else pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]

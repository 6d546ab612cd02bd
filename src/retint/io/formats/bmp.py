"""BMP, which is only read: it has no place for the note that colours are estimated."""

import struct
from functools import partial
from pathlib import Path

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from retint.core.arrays import Pixels
from retint.io.metadata.record import Metadata
from retint.io.raster import Raster, plain_layout, whole_reader

_FILE_HEADER = 14


def read(path: Path) -> list[Raster]:
    # Not Image.open, whose pixel limit is lower than Retint's.
    with BmpImageFile(path) as image:
        mode = {"1": "L", "P": "RGB"}.get(image.mode, image.mode)
        across, down = (round(dots, 1) for dots in image.info.get("dpi", (0, 0)))
        metadata = Metadata(profile=_profile(path), dpi=(across, down) if min(across, down) > 0 else None)
    model, extras = plain_layout(len(mode))
    return [
        Raster(
            width=image.width,
            height=image.height,
            model=model,
            dtype=np.dtype(np.uint8),
            extras=extras,
            metadata=metadata,
            read=whole_reader(partial(_decode, path, mode)),
            streams=False,
        )
    ]


def _profile(path: Path) -> bytes:
    with path.open("rb") as file:
        header = file.read(_FILE_HEADER + 124).ljust(_FILE_HEADER + 124, b"\0")
        size, space, offset, length = struct.unpack_from("<I52x4s52xII", header, _FILE_HEADER)
        file.seek(_FILE_HEADER + offset)
        return file.read(length) if size == 124 and space == b"DEBM" else b""


def _decode(path: Path, mode: str) -> Pixels:
    with BmpImageFile(path) as image:
        return np.asarray(image if image.mode == mode else image.convert(mode))

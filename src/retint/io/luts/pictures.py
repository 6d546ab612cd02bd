"""LUTs stored as pictures, with one pixel for each node.

A HaldCLUT lists the nodes row by row, red fastest. The other layouts have one square tile for each blue, with red
across and green down: in a grid (OBS, GPUImage), in a row (Unreal, ReShade, Unity) or in a column.
"""

from math import isqrt
from pathlib import Path

import numpy as np

from retint.color.lut import Lut
from retint.core.arrays import Floats, Pixels
from retint.core.errors import FileError, NotALutError
from retint.io.formats.png import chunk
from retint.io.formats.vips import pyvips
from retint.io.luts.title import title_for
from retint.io.raster import CHANNELS, to_dtype
from retint.io.reading import read_file
from retint.io.strips import strip_rows

_LEVEL = 12
_PNG_HEADER_BYTES = 33
_SIZE_OF_PIXEL_COUNT = {size**3: size for size in range(2, 257)}
_FLOAT = np.dtype(np.float32)

# Telling a table from a photo, and one layout from another.
_LINES = 16
"""The lines of nodes that are examined along each axis are this many squared."""
_TIE = 1.05
"""Of layouts whose variation is within this factor of the least, the most common is taken."""
_NOISE = 2 / 255
"""Steps up to this size may be rounding or dither."""
_SMALL_TABLE_WAVINESS, _WAVINESS_BY_ROOT_OF_SIZE = 1.5, 0.33
"""Limits on a line's total variation over its range. That is 1 if it is monotonic; in photos it grows like a random
walk's, and is about 8 at 64 nodes."""


def hald_bytes(lut: Lut, space: str = "sRGB", size: int | None = None) -> bytes:
    """A 16-bit PNG. No level has our tables' nodes, so the default is a fine one, which follows their bends."""
    level = isqrt(size) if size else _LEVEL
    pixels = (lut.resampled(level**2).clip(0, 1) * 65535).round().astype(np.uint16)
    image = pyvips.Image.new_from_array(pixels.reshape(level**3, level**3, 3), interpretation="rgb16")
    png = bytes(image.pngsave_buffer(filter="sub", compression=3))
    title = chunk(b"tEXt", b"Title\0" + title_for(space).encode())  # libvips would compress it
    return png[:_PNG_HEADER_BYTES] + title + png[_PNG_HEADER_BYTES:]


def read_lut_picture(path: Path) -> Lut:
    """The picture's numbers are the table's: a profile in it is ignored, as other readers do."""
    raster = read_file(path)[0]
    width, height = raster.width, raster.height
    size = _SIZE_OF_PIXEL_COUNT.get(width * height, 0)
    if not size or width % size or (height % size and width != height):
        raise _not_a_lut(path, f"{width}×{height} is not one of its sizes, like 512×512 or 1024×32")
    if raster.model not in ("rgb", "grey"):
        raise _not_a_lut(path, "it is neither RGB nor grey")
    stored = np.concatenate([strip[..., : CHANNELS[raster.model]] for strip in raster.read(strip_rows(width), 1)])
    readings = _readings(np.broadcast_to(stored, (height, width, 3)), size)
    variations = np.array([_variation(reading) for reading in readings])
    table = readings[np.argmax(variations <= _TIE * variations.min())]
    most_waviness = max(_SMALL_TABLE_WAVINESS, _WAVINESS_BY_ROOT_OF_SIZE * size**0.5)
    if not np.isfinite(table).all() or _waviness(table) > most_waviness:
        raise _not_a_lut(path, "it looks like an ordinary picture")
    return Lut(np.ascontiguousarray(to_dtype(table, _FLOAT)))


def _readings(pixels: Pixels, size: int) -> list[Pixels]:
    """The tables that the picture can stand for, the most common first. A wrong one is full of jumps."""
    height, width = pixels.shape[:2]

    def from_tiles(picture: Pixels) -> Pixels:
        return picture.reshape(height // size, size, width // size, size, 3).swapaxes(1, 2).reshape(size, size, size, 3)

    if height == size:  # a row of tiles is as smooth upside down, which is how Unity stores it
        table = from_tiles(pixels)
        return [table[:, ::-1] if _green_is_reversed(table) else table]
    is_hald_size = width == height and isqrt(size) ** 2 == size
    hald = [pixels.reshape(size, size, size, 3)] if is_hald_size else []
    return [*hald, from_tiles(pixels), from_tiles(pixels[::-1])]


def _green_is_reversed(table: Pixels) -> bool:
    """Whether green darkens the result while red and blue lighten it, or the reverse."""
    blue, green, red = ((lines[-1] - lines[0]).mean() for lines in _lines(table))
    return bool(green * (red + blue) < 0)


def _lines(table: Pixels) -> list[Floats]:
    """Evenly spread lines of nodes along blue, green and red, each with its own axis first."""
    step = max(len(table) // _LINES, 1)
    return [to_dtype(np.moveaxis(table, axis, 0)[:, ::step, ::step], _FLOAT) for axis in range(3)]


def _variation(table: Pixels, noise: float = 0) -> float:
    return float(sum((np.abs(np.diff(lines, axis=0)) - noise).clip(0).sum() for lines in _lines(table)))


def _waviness(table: Pixels) -> float:
    ranges = sum(np.ptp(lines, axis=0).sum() for lines in _lines(table))
    return _variation(table, _NOISE) / ranges if ranges else 0


def _not_a_lut(path: Path, reason: str) -> FileError:
    return NotALutError(f"{path}: not a HaldCLUT or a tiled LUT, {reason}.", "Name the map first, then the pictures.")

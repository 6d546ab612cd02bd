"""YCbCr TIFFs, as FFmpeg writes them. libvips converts the subsampled ones and JPEG, but not the rest."""

from collections.abc import Callable, Iterator

import numpy as np

from retint.core.arrays import Floats, Pixels, full_scale
from retint.io.metadata.ifd import Directory, Tag, number, numbers
from retint.io.raster import to_dtype

_JPEG_COMPRESSIONS = (6, 7)


def read_as_rgb(
    read: Callable[[int, int], Iterator[Pixels]], tags: Directory, rows: int, shrink: int
) -> Iterator[Pixels]:
    is_full_size = numbers(tags, Tag.CHROMA_SUBSAMPLING) == [1, 1]
    converts = is_full_size and number(tags, Tag.COMPRESSION) not in _JPEG_COMPRESSIONS
    for strip in read(rows, shrink):
        stored = strip[..., : number(tags, Tag.SAMPLES)]  # libvips adds an opaque alpha where it converts
        yield np.dstack([_to_rgb(stored[..., :3], tags), stored[..., 3:]]) if converts else stored


def _to_rgb(stored: Pixels, tags: Directory) -> Pixels:
    top = full_scale(stored)
    middle = (top + 1) // 2
    levels = _fractions(tags, Tag.BLACK_AND_WHITE, [0, top, middle, top, middle, top])
    zero, full = levels[::2], levels[1::2]
    luma, cb, cr = np.moveaxis((stored - zero) / (full - zero), 2, 0)
    of_red, of_green, of_blue = _fractions(tags, Tag.LUMA_WEIGHTS, [0.299, 0.587, 0.114])
    red, blue = luma + cr * (1 - of_red), luma + cb * (1 - of_blue)
    green = (luma - of_red * red - of_blue * blue) / of_green
    return to_dtype(np.dstack([red, green, blue]), stored.dtype)


def _fractions(tags: Directory, tag: Tag, default: list[float]) -> Floats:
    pairs = np.array(numbers(tags, tag), np.float32)
    is_sound = len(pairs) == 2 * len(default) and pairs[1::2].all()
    return pairs[::2] / pairs[1::2] if is_sound else np.array(default, np.float32)

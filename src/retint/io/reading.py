"""From a file or an array to its pages, with one clear error for each way in which that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from retint.core.arrays import Array, Pixels
from retint.core.errors import FileError, RetintError, UsageError
from retint.io.formats.catalog import recognize
from retint.io.raster import Raster, UnsupportedError, plain_layout, whole_reader

PIXEL_LIMIT = 1_000_000_000


def read_file(path: Path) -> list[Raster]:
    """The pages of a picture file, from its header alone."""
    with _explained(path):
        if not path.is_file():
            problem = "is a folder or a device. Name a picture." if path.exists() else None
            raise UnsupportedError(problem or "no such file. Check the name.")
        if path.stat().st_size == 0:
            raise UnsupportedError("the file is empty. Copy or scan it again.")
        if (found := recognize(path)) is None:
            raise UnsupportedError(
                "not a picture that Retint reads, or damaged. Save it as TIFF, PNG or JPEG."
            )
        pages: list[Raster] = found.codec.read(path.absolute())
        for page in pages:
            if min(page.width, page.height) < 1:
                raise ValueError("no pixels")
            if page.width * page.height > PIXEL_LIMIT:
                raise UnsupportedError(
                    f"{page.width} x {page.height} is over the limit of 1 gigapixel. Split or reduce it."
                )
    return [replace(page, read=partial(_checked_strips, path, page)) for page in pages]


def read_array(array: Array) -> Raster:
    is_float = array.dtype.kind == "f"
    if not is_float and array.dtype.str[1:] not in ("u1", "u2"):
        raise UsageError(f"A picture's array must be uint8, uint16, or float in 0..1, not {array.dtype}.")
    if array.ndim not in (2, 3) or array.size == 0 or np.atleast_3d(array).shape[2] > 4:
        raise UsageError(
            f"A picture's array must be (height, width) with up to 4 channels, not {array.shape}."
        )
    pixels = np.atleast_3d(np.asarray(array))
    if is_float and np.median(np.nan_to_num(pixels[:: len(pixels) // 32 + 1, ::8], posinf=0)) > 2:
        raise UsageError("A picture's float array must be in 0..1. Divide it by its white, such as 255.")
    model, extras = plain_layout(pixels.shape[2])
    return Raster(
        width=pixels.shape[1],
        height=pixels.shape[0],
        model=model,
        dtype=np.dtype(np.float32) if is_float else array.dtype.newbyteorder("="),
        extras=extras,
        read=whole_reader(pixels.view),
    )


def _checked_strips(path: Path, page: Raster, rows: int, shrink: int) -> Iterator[Pixels]:
    """Kernels trust the size that the header gave, so the pixels are held to it."""
    with _explained(path):
        height = 0
        for strip in page.read(rows, shrink):
            height += len(strip)
            fits = strip.shape[1:] == (page.width // shrink, page.channels) and height <= page.height
            if not fits or (strip.dtype != page.dtype and strip.dtype.kind + page.dtype.kind != "ff"):
                raise ValueError("the pixels differ from the header")
            yield strip
        if height != page.height // shrink:
            raise ValueError("rows are missing")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except RetintError:
        raise
    except UnsupportedError as error:
        raise FileError(f"{path}: {error}") from error
    except MemoryError as error:
        raise FileError(f"{path}: too large for the free memory. Save it as a TIFF in strips.") from error
    except Exception as error:  # five decoders, each with errors of its own
        if isinstance(error, OSError) and error.strerror:
            raise FileError(
                f"{path}: cannot be read ({error.strerror}). Check the file and its drive."
            ) from error
        raise FileError(f"{path}: cut short or damaged. Restore it from a copy.") from error

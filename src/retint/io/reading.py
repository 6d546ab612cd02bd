"""From a file or an array to its pages, with one clear error for each way in which that fails."""

import errno
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from retint.core.arrays import Array, Pixels
from retint.core.errors import FileError, RetintError, UsageError
from retint.core.wording import names_flags
from retint.io.cicp import refuse_hdr_profile
from retint.io.finding import file_state
from retint.io.formats.catalog import UNREAD_SUFFIXES, is_video, recognize
from retint.io.raster import DamagedError, Raster, UnsupportedError, check_size, plain_layout, whole_reader

_MOTION_CAVEAT = "is a motion photo; the result is the still picture, and the clip stays only in the original."

_OUT_OF_MEMORY = re.compile(r"(?i)out of memory|(insufficient|not enough|allocate) memory|bad_alloc")
_DECODER_BYTES = 192 << 20
"""What a decoder may need for its libraries, threads and buffers, whatever the picture's size."""
_WHOLE_PAGE_BYTES_PER_SAMPLE = 10
"""Room for two copies with 32-bit samples besides the result."""


def read_file(path: Path) -> list[Raster]:
    """The pages of a picture file, from its header alone."""
    with _explained(path):
        if not path.is_file():
            problem = "is a folder or a device. Name a picture." if path.exists() else None
            raise UnsupportedError(problem or "no such file. Check the name.")
        if path.stat().st_size == 0:
            raise UnsupportedError("the file is empty. Copy or scan it again.")
        place = path.absolute()
        state = file_state(place)
        if (found := recognize(path)) is None:
            if path.suffix.lower() == ".retint":
                way_out = "Give it to --model, or to 'retint apply'." if names_flags() else "Open it with retint.load."
                raise UnsupportedError(f"is a saved model, not a picture. {way_out}")
            if is_video(path):
                raise UnsupportedError(
                    "is a video, not a picture. Use a still here; a video can be the INPUT of colorize, "
                    "restore, match and apply, or of retint.process."
                )
            if (suffix := path.suffix.lower()) in UNREAD_SUFFIXES:
                raise UnsupportedError(f"Retint does not read {suffix}. Save it as TIFF, PNG or JPEG.")
            raise UnsupportedError("not a picture that Retint reads, or damaged. Save it as TIFF, PNG or JPEG.")
        pages: list[Raster] = found.codec.read(place)
        for page in pages:
            check_size(page.width, page.height)
            refuse_hdr_profile(page.metadata.profile)
    if pages[0].metadata.has_motion_clip():
        pages[0] = replace(pages[0], caveat=pages[0].caveat or _MOTION_CAVEAT)
    return [_guarded(page, path, partial(_check_unchanged, path, place, state)) for page in pages]


def _guarded(page: Raster, path: Path, check_unchanged: Callable[[], None]) -> Raster:
    masks = tuple(_guarded(mask, path, check_unchanged) for mask in page.masks)
    return replace(page, read=partial(_checked_strips, path, check_unchanged, page), masks=masks)


def read_array(array: Array) -> Raster:
    is_float = array.dtype.kind == "f"
    if not is_float and array.dtype.str[1:] not in ("u1", "u2"):
        raise UsageError(f"A picture's array must be uint8, uint16, or float in 0..1, not {array.dtype}.")
    if array.ndim not in (2, 3) or array.size == 0 or np.atleast_3d(array).shape[2] > 4:
        raise UsageError(f"A picture's array must be (height, width) with up to 4 channels, not {array.shape}.")
    pixels = np.atleast_3d(np.asarray(array))
    if _is_beyond_white(pixels):
        raise UsageError("A picture's float array must be in 0..1. Divide it by its white, such as 255.")
    if is_float and _is_below_black(pixels):
        raise UsageError("A picture's float array must be in 0..1. If it is in -1..1, pass (array + 1) / 2.")
    model, extras = plain_layout(pixels.shape[2])
    return Raster(
        width=pixels.shape[1],
        height=pixels.shape[0],
        model=model,
        dtype=np.dtype(np.float32) if is_float else array.dtype.newbyteorder("="),
        extras=extras,
        read=whole_reader(pixels.view),
    )


def _is_beyond_white(pixels: Pixels) -> bool:
    """Whether floats are on another scale, such as 0..255, and do not merely overshoot in places."""
    return pixels.dtype.kind == "f" and bool((_some(pixels) > 4).mean() > 0.5)


def _is_below_black(pixels: Pixels) -> bool:
    """Whether floats are centred on 0, and do not merely undershoot, as noise and resampling do."""
    some = _some(pixels)
    return bool((some < -0.02).mean() > 0.5 or (some < -0.3).mean() > 0.03)


def _some(pixels: Pixels) -> Pixels:
    return pixels[:: len(pixels) // 32 + 1, ::8]


def _check_unchanged(path: Path, place: Path, state: tuple[str, int, int]) -> None:
    """Pixels are read long after the header, and after colours were planned for them."""
    with suppress(FileError):
        if file_state(place) == state:
            return
    raise FileError(f"{path}: was changed, moved or deleted after it was opened. Open it again.")


def _checked_strips(
    path: Path, check_unchanged: Callable[[], None], page: Raster, rows: int, shrink: int
) -> Iterator[Pixels]:
    check_unchanged()
    try:
        for strip in _fitting_strips(path, page, rows, shrink):
            check_unchanged()
            yield strip
    except FileError:
        check_unchanged()  # a file that is being rewritten looks damaged
        raise


def _fitting_strips(path: Path, page: Raster, rows: int, shrink: int) -> Iterator[Pixels]:
    """Kernels trust the size that the header gave, so the pixels are held to it."""
    with _explained(path, 0 if page.streams else page.width * page.height * page.channels):
        height = 0
        for strip in page.read(rows, shrink):
            height += len(strip)
            fits = strip.shape[1:] == (page.width // shrink, page.channels) and height <= page.height
            if not fits or (strip.dtype != page.dtype and strip.dtype.kind + page.dtype.kind != "ff"):
                raise DamagedError("the pixels differ from the header")
            if _is_beyond_white(strip):
                raise UnsupportedError("has float values far above 1, which is white. Scale them to 0..1.")
            yield strip
        if height != page.height // shrink:
            raise DamagedError("rows are missing")


@contextmanager
def _explained(path: Path, held_samples: int = 0) -> Iterator[None]:
    """Turn any decoder's failure into one line. `held_samples` is how many the decoder keeps in memory."""
    try:
        yield
    except RetintError:
        raise
    except UnsupportedError as error:
        raise FileError(f"{path}: {error}") from error
    except Exception as error:  # five decoders, each with errors of its own
        if _is_for_lack_of_memory(error, held_samples):
            way_out = "Close other programs, or save it as a TIFF in strips."
            raise FileError(f"{path}: too large for the free memory. {way_out}") from error
        if isinstance(error, OSError) and error.strerror:
            raise FileError(f"{path}: cannot be read ({error.strerror}). Check the file and its drive.") from error
        raise FileError(f"{path}: cut short or damaged. Restore it from a copy.") from error


def _is_for_lack_of_memory(error: Exception, held_samples: int) -> bool:
    """Several decoders fail in the same words whatever the cause, so the memory that they need is asked for again."""
    if isinstance(error, DamagedError):
        return False
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
        return True
    try:
        np.empty(_DECODER_BYTES + _WHOLE_PAGE_BYTES_PER_SAMPLE * held_samples, np.uint8)  # reserved, never touched
    except MemoryError:
        return True
    return False

"""A page of pixels on its way in from a file, and on its way out to one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from retint.core.arrays import Pixels, full_scale
from retint.io.metadata.record import Metadata

Model: TypeAlias = Literal["grey", "rgb", "cmyk", "lab"]
CHANNELS: dict[Model, int] = {"grey": 1, "rgb": 3, "cmyk": 4, "lab": 3}
PIXEL_LIMIT = 1_000_000_000
UNSPECIFIED, ALPHA = 0, 2
"""What a channel after the colours is, in TIFF's numbers. An unspecified one is a mask or a scanner's infrared."""
SEVERAL_FRAMES = "holds several frames. Save them as separate files, as a TIFF, or as a video."


class UnsupportedError(Exception):
    """Raised by a format's module with the cause and the way out; its caller adds the file's name."""


class DamagedError(ValueError):
    """Raised by a format's module where data is lost. Its caller words the message."""


def check_size(width: int, height: int) -> None:
    if width * height > PIXEL_LIMIT:
        raise UnsupportedError(f"{width} x {height} is over the limit of 1 gigapixel. Split or reduce it.")
    if min(width, height) < 1:
        raise DamagedError("no pixels")


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: int
    height: int
    model: Model
    dtype: np.dtype[Any]
    extras: tuple[int, ...] = ()
    metadata: Metadata = field(default_factory=Metadata)
    bilevel_mask: bool = False
    """It is a TIFF transparency mask, which has one bit for each pixel in the file."""

    @property
    def channels(self) -> int:
        return CHANNELS[self.model] + len(self.extras)


@dataclass(frozen=True, kw_only=True)
class Raster(Shape):
    """A page as stored: not yet turned upright. Lab has a* and b* offset by half the range, as in ICC."""

    read: Callable[[int, int], Iterator[Pixels]]
    """(rows, shrink) to strips of shape (rows, width, channels), from the top."""
    shrinks: tuple[int, ...] = (1,)
    """The factors by which the decoder itself can reduce."""
    caveat: str = ""
    """What a result will lack."""
    streams: bool = True
    """False if the decoder holds the whole page in memory."""
    masks: tuple["Raster", ...] = ()
    """A TIFF's further pages that belong to this one and are no pictures, such as a scanner's infrared."""


@dataclass(frozen=True, kw_only=True)
class OutputPage(Shape):
    """A finished page, upright, whose strips are made on demand."""

    rows: int
    """Of every strip but the last: a multiple of 16."""
    render: Callable[[Callable[[Pixels, int], Any], Callable[[Any], object]], None]
    """(encode, write): calls encode(strip, top row) on all cores, and write on its results in order."""
    masks: tuple["OutputPage", ...] = ()

    def gather(self) -> Pixels:
        whole = np.empty((self.height, self.width, self.channels), self.dtype)
        self.render(lambda strip, top: np.copyto(whole[top : top + len(strip)], strip), lambda _: None)
        return whole


def plain_layout(channels: int) -> tuple[Model, tuple[int, ...]]:
    """What one to four channels mean where nothing else is said."""
    return "grey" if channels < 3 else "rgb", () if channels % 2 else (ALPHA,)


def whole_reader(decode: Callable[[], Pixels]) -> Callable[[int, int], Iterator[Pixels]]:
    """A Raster's `read` for a decoder that only gives the entire picture."""
    return partial(_slices, decode)


def checked_reader(
    check: Callable[[], None], read: Callable[[int, int], Iterator[Pixels]]
) -> Callable[[int, int], Iterator[Pixels]]:
    """A Raster's `read` that first looks for damage which the decoder would not report."""
    return partial(_after_check, check, read)


def _after_check(
    check: Callable[[], None], read: Callable[[int, int], Iterator[Pixels]], rows: int, shrink: int
) -> Iterator[Pixels]:
    check()
    yield from read(rows, shrink)


def _slices(decode: Callable[[], Pixels], rows: int, shrink: int) -> Iterator[Pixels]:
    pixels = np.atleast_3d(decode())
    for top in range(0, len(pixels), rows):
        yield pixels[top : top + rows]


def to_dtype(pixels: Pixels, dtype: np.dtype[Any]) -> Pixels:
    """The same tones in another type."""
    if pixels.dtype == dtype:
        return pixels
    if dtype.kind == "f":
        return (pixels / np.float32(full_scale(pixels))).astype(dtype, copy=False)
    white = np.iinfo(dtype).max
    scaled = pixels * np.float32(white / full_scale(pixels)) + np.float32(0.5)
    return np.asarray(np.fmin(np.fmax(scaled, 0, out=scaled), white, out=scaled), dtype)  # NaN becomes 0


def dtype_for(bits: int) -> np.dtype[Any]:
    return np.dtype(np.uint8 if bits <= 8 else np.uint16)


def to_full_range(pixels: Pixels, bits: int) -> Pixels:
    """Stretch samples of, say, 12 bits over the range of the type that holds them."""
    dtype = dtype_for(bits)
    return pixels if bits == 8 * dtype.itemsize else to_dtype(pixels / np.float32(2**bits - 1), dtype)

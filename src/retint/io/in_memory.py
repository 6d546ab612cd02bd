"""Pictures that a program holds, as rasters: arrays and tensors, Pillow images, and the bytes of a file."""

import os
import threading
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from retint.core.arrays import Array, Pixels
from retint.core.errors import FileError, UsageError
from retint.io.formats.catalog import Format, recognize_content
from retint.io.icc import built_in
from retint.io.metadata.exif import PREFIX
from retint.io.metadata.ifd import Tag
from retint.io.metadata.record import Metadata
from retint.io.page import Page
from retint.io.raster import Raster, whole_reader
from retint.io.reading import read_array, read_file
from retint.io.writing import without_extra_samples

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_CHANNELS = 4
_WHITES = (1, 255, 65535)
_OVERSHOOT = 4
"""Pillow's modes I and F state no white. It is the first of _WHITES that no value exceeds this many times."""
_reading = threading.Lock()
"""A list may hold one open file or unloaded image twice, and its items are opened on several threads."""


class HasArray(Protocol):
    def __array__(self) -> Any: ...


class HasArrayInterface(Protocol):
    """Such as a Pillow image, which is not named here because importing Pillow slows every start."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


@runtime_checkable
class Readable(Protocol):
    def read(self) -> bytes: ...


Encoded: TypeAlias = bytes | bytearray | memoryview
InMemory: TypeAlias = HasArray | HasArrayInterface | Encoded | Readable


def is_pillow_image(source: object) -> bool:
    if not hasattr(type(source), "__array_interface__") or isinstance(source, np.ndarray):
        return False
    from PIL.Image import Image

    return isinstance(source, Image)


def is_array_like(source: object) -> bool:
    """Whether NumPy can take it as it is. A Pillow image does not count: its numbers may be a palette's or inks."""
    speaks_numpy = hasattr(type(source), "__array__") or hasattr(type(source), "__array_interface__")
    return speaks_numpy and not is_pillow_image(source)


def as_array(source: object) -> Array:
    try:
        return np.asarray(source)
    except (TypeError, RuntimeError) as error:
        raise UsageError(
            f"NumPy cannot read this {type(source).__name__}. For a tensor, pass tensor.detach().float().cpu()."
        ) from error


def has_channels_first(array: Array) -> bool:
    """For (channels, height, width), with or without a batch's axis. If both ends could be channels, the last is."""
    return array.ndim in (3, 4) and array.shape[-3] <= _MOST_CHANNELS < array.shape[-1]


def read_in_memory(source: InMemory) -> tuple[str, list[Raster], Format | None]:
    """A name for messages, the pages, and the format if they were encoded."""
    if is_array_like(source):
        return "array", [read_array(_one_picture(as_array(source)))], None
    if is_pillow_image(source):
        name = str(file_behind(source) or "image")
        return name, [_read_pillow(source, name)], None  # type: ignore[arg-type]
    if isinstance(source, Encoded | Readable):
        name, content = str(file_behind(source) or "bytes"), _content_of(source)
        return name, _read_encoded(content, name), recognize_content(content)
    raise UsageError(
        f"A picture is a path, a Picture, an array, a Pillow image, bytes or an open file, not {type(source).__name__}."
    )


def file_behind(source: object) -> Path | None:
    """The file that a Pillow image or a file object was opened from."""
    name = getattr(source, "filename" if is_pillow_image(source) else "name", None)
    return Path(name) if isinstance(name, str | os.PathLike) and os.path.isfile(name) else None  # noqa: PTH113


def _content_of(source: Encoded | Readable) -> bytes:
    """A file object is read from its start if it can seek, as Pillow does, so it may be given twice."""
    if not isinstance(source, Readable):
        return bytes(source)
    try:
        with _reading:
            if hasattr(source, "seek") and getattr(source, "seekable", lambda: True)():
                source.seek(0)
            content: object = source.read()
    except (OSError, ValueError) as error:
        raise UsageError("The file object cannot be read. Give one that is open in mode 'rb'.") from error
    if not isinstance(content, bytes):
        raise UsageError("The file object gives text. Give one that is open in mode 'rb'.")
    return content


def _read_encoded(content: bytes, name: str) -> list[Raster]:
    """The decoders read files, so the bytes pass through a private one, which is gone when this returns."""
    with TemporaryDirectory(prefix="retint-") as folder:
        (path := Path(folder, "picture")).write_bytes(content)
        try:
            return [_decoded(page) for page in read_file(path)]
        except FileError as error:
            raise FileError(str(error).replace(str(path), name)) from error


def _decoded(page: Raster) -> Raster:
    pixels = np.concatenate(list(page.read(256, 1)))
    return replace(page, read=whole_reader(pixels.view), shrinks=(1,))


def _one_picture(array: Array) -> Array:
    if array.ndim == 4 and len(array) != 1:
        raise UsageError(f"One picture is needed here, and an array of {array.shape} is a batch of {len(array)}.")
    if array.ndim == 3 and min(array.shape[0], array.shape[2]) > _MOST_CHANNELS:
        raise UsageError(
            f"An array of {array.shape} has no axis of up to 4 channels. For a batch of greys, pass array[..., None]."
        )
    array = array[0] if array.ndim == 4 else array
    return np.moveaxis(array, 0, -1) if has_channels_first(array) else array


def _read_pillow(image: "Image", name: str) -> Raster:
    try:
        with _reading:
            image.load()  # turns a TIFF upright, and then drops its orientation
    except (OSError, ValueError) as error:
        raise FileError(f"{name}: Pillow cannot load it ({error}). Open it again, or give its path.") from error
    from retint.io.formats.png import described_by_pillow

    raster = read_array(_pillow_pixels(image))
    if image.mode in ("CMYK", "LAB"):
        raster = replace(raster, model="cmyk" if image.mode == "CMYK" else "lab", extras=())
    info = image.info
    across, down = map(float, info.get("dpi", (0, 0)))
    xmp = info.get("xmp") or b""
    metadata = Metadata(
        profile=described_by_pillow(info, 16 if image.mode.startswith("I") else 8),
        dpi=(across, down) if across > 1 and down > 1 else None,  # Pillow says 1 for a TIFF that states none
        xmp=xmp if isinstance(xmp, bytes) else b"",
    ).with_exif(info.get("exif") or b"")
    stated = image.getexif().get(Tag.ORIENTATION, 1)
    return replace(raster, metadata=replace(metadata, orientation=stated if stated in range(1, 9) else 1))


def _pillow_pixels(image: "Image") -> Pixels:
    if image.mode == "CMYK":
        return np.asarray(image)
    if image.mode.startswith("I;16"):  # Pillow inverts a TIFF in which 0 is white only up to 8 bits
        is_negative = getattr(image, "tag_v2", {}).get(Tag.PHOTOMETRIC) == 0
        return ~np.asarray(image) if is_negative else np.asarray(image)
    if image.mode == "LAB":  # band by band, because as a whole a* and b* come signed
        return np.dstack([np.asarray(band) for band in image.split()])
    if image.mode in ("I", "F"):
        values = np.asarray(image, np.float32)
        peak = np.nanmax(values, initial=0)
        return values / np.float32(next((white for white in _WHITES if peak <= _OVERSHOOT * white), 1))
    colors = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    return np.asarray(image.convert(colors + "A" if image.has_transparency_data else colors))


def to_pillow(page: Page) -> "Image":
    """Upright 8-bit RGB or RGBA, with the profile, EXIF, XMP and resolution in its `info`."""
    from PIL import Image

    # Pillow drops a profile unless told to keep it, so only a caller who gave RGB numbers gets other than sRGB back.
    keeps_profile = page.raster.model == "rgb" and page.encoding.result_profile == page.raster.metadata.profile
    output = page.output(None if keeps_profile else built_in("srgb"), np.dtype(np.uint8))
    image, metadata = Image.fromarray(without_extra_samples(output, keep_alpha=True).gather()), output.metadata
    block = metadata.exif_block()
    info = {"icc_profile": metadata.profile, "exif": block and PREFIX + block, "xmp": metadata.xmp, "dpi": metadata.dpi}
    image.info.update({key: value for key, value in info.items() if value})
    return image

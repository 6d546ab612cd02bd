"""From pages to a file, within what its format can hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from retint.core.arrays import Pixels, full_scale
from retint.core.errors import FileError, UsageError
from retint.core.files import Destination, whole_file
from retint.core.progress import notice
from retint.io.formats.catalog import TIFF, Format, writable_format
from retint.io.page import Page
from retint.io.raster import ALPHA, OutputPage, UnsupportedError, dtype_for


@dataclass(frozen=True)
class SaveOptions:
    """The choices in writing a picture."""

    quality: int | None = None
    strip: bool = False
    profile: bytes | None = None

    def __post_init__(self) -> None:
        if self.quality is not None and self.quality not in range(1, 101):
            raise UsageError(f"quality must be a whole number from 1 to 100, not {self.quality}")


def write_pages(pages: Sequence[Page], path: Destination, save_options: SaveOptions, job: str | None = None) -> None:
    """Write the file whole or not at all. `job` is the stamp by which a resumed batch knows its results."""
    target = writable_format(path.suffix or path.path.name)
    with whole_file(path) as partial, partial.open("wb") as file:
        encode_pages(pages, file, target, path.path, save_options, job)


def encode_pages(
    pages: Sequence[Page], file: BinaryIO, target: Format, path: Path, save_options: SaveOptions, job: str | None = None
) -> None:
    """Into a file that can seek. `path` only names it in messages."""
    try:
        if len(pages) > 1 and target is not TIFF:
            raise UnsupportedError(f"cannot hold the picture's {len(pages)} pages. Write a TIFF.")
        outputs = [_fitted(page, target, path, save_options, job) for page in pages]
        target.codec.write(file, outputs, save_options.quality and int(save_options.quality))
    except UnsupportedError as error:
        raise FileError(f"{path}: {error}") from error


def _fitted(page: Page, target: Format, path: Path, save_options: SaveOptions, job: str | None) -> OutputPage:
    too_deep = 8 * page.raster.dtype.itemsize > target.bits
    output = page.output(save_options.profile, dtype_for(target.bits) if too_deep else None)
    if max(output.width, output.height) > target.longest_side:
        raise UnsupportedError(f"cannot hold a side of over {target.longest_side} pixels. Write a TIFF.")
    if output.model not in target.models:
        raise UnsupportedError(f"cannot hold the output profile's {output.model.upper()}. Write a TIFF.")
    if (output.masks or output.extras not in ((), (ALPHA,))) and target is not TIFF:
        notice(f"{path}: only a TIFF holds the picture's extra channels, so they are left out.")
    if too_deep:
        notice(f"{path}: reduced to {target.bits} bits. A TIFF keeps the picture's depth.")
    if save_options.strip:
        masks = tuple(replace(mask, metadata=mask.metadata.stripped()) for mask in output.masks)
        output = replace(output, metadata=output.metadata.stripped(), masks=masks)
    output = replace(output, metadata=output.metadata.noting(job=job))
    return output if target is TIFF else without_extra_samples(output, keep_alpha=target.alpha)


def without_extra_samples(output: OutputPage, *, keep_alpha: bool) -> OutputPage:
    """The output with only its colours and alpha. Alpha may only be dropped where it is opaque."""
    if not output.extras or (output.extras == (ALPHA,) and keep_alpha):
        return output
    colors = output.channels - len(output.extras)
    alpha = [colors + output.extras.index(ALPHA)] if ALPHA in output.extras else []
    kept = [*range(colors), *(alpha if keep_alpha else [])]

    def narrowed(strip: Pixels) -> Pixels:
        if not keep_alpha and (strip[..., alpha] < full_scale(strip)).any():
            raise UnsupportedError("cannot hold the picture's transparency. Write a PNG or a TIFF.")
        return np.ascontiguousarray(strip[..., kept])

    def render(encode: Callable[[Pixels, int], Any], write: Callable[[Any], object]) -> None:
        output.render(lambda strip, top: encode(narrowed(strip), top), write)

    return replace(output, extras=(ALPHA,) * (len(kept) - colors), render=render)

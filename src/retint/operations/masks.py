"""Reading the masks that choose where an operation learns and where it acts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from retint.core.arrays import Floats, Pixels
from retint.core.cache import digest
from retint.core.errors import FitError, UsageError
from retint.io.in_memory import as_array, is_array_like
from retint.io.picture import Picture, Preview, Source
from retint.io.raster import CHANNELS
from retint.io.sources import Sources, listed, open_pictures
from retint.io.strips import STRIP_PIXELS, strip_rows

FINE_MASK_SIDE = 4096
"""A mask that limits where a change is applied is read at up to this size."""


def open_mask(mask: Source) -> Picture:
    """As `Picture.open`, but an array may also hold booleans."""
    if isinstance(mask, Picture) or not is_array_like(mask):
        return Picture.open(mask)
    first, *others = _unstacked(mask)
    if others:
        raise UsageError(f"One mask is needed here, not a stack of {len(others) + 1}. Combine them, or choose one.")
    array = as_array(first)
    return Picture.open(array.astype(np.float32) if array.dtype == bool else array)


def _unstacked(masks: Sources) -> list[Source]:
    """An array of masks has no axis of channels: (n, height, width) is n of them."""
    if isinstance(masks, Picture) or not is_array_like(masks):
        return listed(masks)
    array = as_array(masks)
    return list(array) if array.ndim == 3 and array.shape[2] > 4 and len(array) else listed(array) or [array]


def read_mask(mask: Picture, of: Picture, long_side: int) -> Floats:
    """(h, w) in 0..1: the mask's opacity if part of it is transparent, and otherwise its lightness."""
    slack = 0.02 * mask.width * of.height + max(of.width, of.height)
    if abs(mask.width * of.height - mask.height * of.width) > slack:
        raise FitError(
            f"{mask.name}: this {mask.width}×{mask.height} mask has not the shape of {of.name} "
            f"({of.width}×{of.height}). Paint it on a copy of that picture."
        )
    preview = mask.preview(long_side)
    if preview.lab[..., 0].max() < 10 and (stretched := _with_ones_as_white(mask)):
        preview = stretched.preview(long_side)
    chosen = _chosen(preview)
    if not chosen.max() > 0.005:
        raise FitError(f"{mask.name}: the mask chooses nothing. Paint the wanted area white.")
    return chosen


def _chosen(preview: Preview) -> Floats:
    if preview.alpha is not None and preview.alpha.min() < 0.5:
        return preview.alpha
    return np.asarray(((preview.lab[..., 0] - 1) / 98).clip(0, 1), np.float32)  # JPEG leaves dust on both


def _with_ones_as_white(mask: Picture) -> Picture | None:
    """For a mask of whole numbers that holds only 0 and 1, as programs make them. None for any other."""
    page = mask.pages[0]
    raster = page.raster
    strips = raster.read(strip_rows(raster.width, STRIP_PIXELS), 1)
    if raster.dtype.kind == "f" or any(strip[..., : CHANNELS[raster.model]].max() > 1 for strip in strips):
        return None
    white = raster.dtype.type(np.iinfo(raster.dtype).max)

    def read(rows: int, shrink: int) -> Iterator[Pixels]:
        return (np.where(strip == 1, white, strip) for strip in raster.read(rows, shrink))

    return replace(mask, pages=(replace(page, raster=replace(raster, read=read, shrinks=(1,))),))


def mask_digest(mask: Picture | None, long_side: int) -> str | None:
    return None if mask is None else digest(read_mask(mask, mask, long_side))


def masks_for(pictures: list[Picture], given: Sources) -> list[Picture]:
    """One mask for all, or one for each: paired by name if each holds its picture's, or else in order."""
    masks = open_pictures([open_mask(each) if is_array_like(each) else each for each in _unstacked(given)])
    if len(masks) == 1:
        return masks * len(pictures)
    if len(masks) != len(pictures):
        raise UsageError(f"{len(masks)} masks were given for {len(pictures)} pictures. Give one, or one for each.")
    # Sorting is not to be trusted: a1.jpg comes before a10.jpg, but a1_mask.png after a10_mask.png.
    stems = [picture.path.stem if picture.path else "" for picture in pictures]
    named = {
        max((stem for stem in stems if stem in mask.path.stem), key=len, default=""): mask
        for mask in masks
        if mask.path
    }
    return [named[stem] for stem in stems] if len(named) == len(stems) and "" not in named else masks

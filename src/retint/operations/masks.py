"""Reading the masks that choose where an operation learns and where it acts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from retint.core.arrays import Floats, Pixels
from retint.core.cache import digest
from retint.core.errors import FitError, UsageError
from retint.io.finding import as_list
from retint.io.picture import Picture, Preview, Source
from retint.io.raster import CHANNELS
from retint.io.sources import open_pictures
from retint.io.strips import STRIP_PIXELS, strip_rows

FINE_MASK_SIDE = 4096
"""A mask that limits where a change is applied is read at up to this size."""


def open_mask(mask: Source) -> Picture:
    is_boolean = isinstance(mask, np.ndarray) and mask.dtype == bool
    return Picture.open(np.asarray(mask, np.float32) if is_boolean else mask)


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


def masks_for(pictures: list[Picture], given: Source | Iterable[Source]) -> list[Picture]:
    """One mask for all, or one for each: paired by name if each holds its picture's, or else in order."""
    listed: list[Source] = as_list(given)
    masks = open_pictures([open_mask(each) if isinstance(each, np.ndarray) else each for each in listed])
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

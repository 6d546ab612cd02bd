"""From pictures and masks to the small copies that matching works on."""

from collections.abc import Iterable

import numpy as np

from retint.core.arrays import Floats
from retint.core.cache import digest
from retint.core.errors import FitError, UsageError
from retint.io.finding import open_pictures
from retint.io.picture import Picture, Source
from retint.matching.pairs import View
from retint.vision.filters import resize

SIDE = 768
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
    if preview.alpha is not None and preview.alpha.min() < 0.5:
        return preview.alpha
    return np.asarray(((preview.lab[..., 0] - 1) / 98).clip(0, 1), np.float32)  # JPEG leaves dust on both


def mask_digest(mask: Picture | None, long_side: int) -> str | None:
    return None if mask is None else digest(read_mask(mask, mask, long_side))


def view_of(picture: Picture, mask: Picture | None = None) -> View:
    preview = picture.preview(SIDE)
    lab, weight = preview.lab, np.ones(preview.lab.shape[:2], np.float32)
    if preview.alpha is not None:
        weight = preview.alpha**2
        visible = weight > 0
        if not visible.any():
            raise FitError(
                f"{picture.name}: every pixel is transparent or not a number. Use another picture."
            )
        lab = np.where(visible[..., None], lab, lab[visible].mean(0))  # what is hidden must not be recognised
    if mask is not None:
        weight = weight * resize(read_mask(mask, picture, SIDE), weight.shape)
        if not weight.max() > 0.05:
            raise FitError(
                f"{mask.name}: the mask chooses nothing of {picture.name}. Paint the wanted area white."
            )
    return View(lab, weight, mask is not None)


def masks_for(pictures: list[Picture], given: Source | Iterable[Source]) -> list[Picture]:
    """One mask for all, or one for each: paired by name if each holds its picture's, or else in order."""
    single = isinstance(given, str | np.ndarray) or not isinstance(given, Iterable)
    listed: list[Source] = [given] if single else list(given)  # type: ignore[list-item, arg-type]
    masks = open_pictures([open_mask(each) if isinstance(each, np.ndarray) else each for each in listed])
    if len(masks) == 1:
        return masks * len(pictures)
    if len(masks) != len(pictures):
        raise UsageError(
            f"{len(masks)} masks were given for {len(pictures)} pictures. Give one, or one for each."
        )
    # Sorting is not to be trusted: a1.jpg comes before a10.jpg, but a1_mask.png after a10_mask.png.
    stems = [picture.path.stem if picture.path else "" for picture in pictures]
    named = {
        max((stem for stem in stems if stem in mask.path.stem), key=len, default=""): mask
        for mask in masks
        if mask.path
    }
    return [named[stem] for stem in stems] if len(named) == len(stems) and "" not in named else masks

"""From pictures and masks to the small copies that matching works on."""

from collections.abc import Iterable

import numpy as np

from retint.core.arrays import Floats
from retint.core.errors import FitError, UsageError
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
    if abs(mask.width * of.height - mask.height * of.width) > 0.02 * mask.width * of.height + max(
        of.width, of.height
    ):
        raise FitError(
            f"{mask.name}: this {mask.width}×{mask.height} mask has not the shape of {of.name} "
            f"({of.width}×{of.height}). Paint it on a copy of that picture."
        )
    preview = mask.preview(long_side)
    if preview.alpha is not None and preview.alpha.min() < 0.5:
        return preview.alpha
    return np.asarray(((preview.lab[..., 0] - 1) / 98).clip(0, 1), np.float32)  # JPEG leaves dust on both


def view_of(picture: Picture, mask: Picture | None = None, *, long_side: int = SIDE) -> View:
    preview = picture.preview(long_side)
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
        weight = weight * resize(read_mask(mask, picture, long_side), weight.shape)
        if not weight.max() > 0.05:
            raise FitError(
                f"{mask.name}: the mask chooses nothing of {picture.name}. Paint the wanted area white."
            )
    return View(lab, weight, mask is not None)


def masks_for(masks: Source | Iterable[Source] | None, count: int) -> list[Picture | None]:
    """One mask for each of `count` pictures, from none, one for all, or one each."""
    if masks is None:
        return [None] * count
    single = isinstance(masks, str | np.ndarray) or not isinstance(masks, Iterable)
    opened: list[Picture | None] = [open_mask(each) for each in ([masks] if single else masks)]  # type: ignore[arg-type, union-attr]
    if len(opened) not in (1, count):
        raise UsageError(f"{len(opened)} masks were given for {count} references. Give one, or one for each.")
    return opened * (count // len(opened))

"""A small copy of the photograph in a scan, without its border, mount or transparent parts."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Array, Floats
from retint.io.picture import Picture
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import bounds_of, find_photograph

SIDE = 448
_LEAST_SIDE = 32
"""A smaller picture is enlarged, so that every stage has pixels to work on."""
_LEAST_SHARE = 0.01
"""With less of its frame visible, a picture is not judged."""


@dataclass(frozen=True, eq=False)
class Photograph:
    lab: Floats
    """(height, width, 3), cut to the bounds of `inside`."""
    inside: Array
    """(height, width), true on the photograph."""


def crop_photograph(picture: Picture) -> Photograph | None:
    """None if next to nothing of it is visible."""
    preview = picture.preview(SIDE)
    lab = preview.lab
    visible = np.ones(lab.shape[:2], np.float32) if preview.alpha is None else preview.alpha
    if min(lab.shape[:2]) < _LEAST_SIDE:
        shape = np.maximum(scaled_shape(lab.shape, SIDE), _LEAST_SIDE).tolist()
        lab, visible = resize(lab, shape), resize(visible, shape)
    inside = (visible > 0.5) & find_photograph(lab[..., 0].copy())
    if inside.mean() < _LEAST_SHARE:
        return None
    bounds = bounds_of(inside)
    lab = np.where(visible[..., None] > 0.5, lab, lab[inside].mean(0))  # what is hidden must not be recognised
    return Photograph(np.ascontiguousarray(lab[bounds]), inside[bounds])

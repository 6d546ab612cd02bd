"""A small copy of the photograph in a scan, without its border, mount or transparent parts."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.io.picture import Picture
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.planes import stretched
from retint.vision.regions import shrunk

_SHARP_SIDE, _SIDE = 768, 448
_LEAST_SIDE = 32
"""A smaller picture is enlarged, so that every stage has pixels to work on."""
_LEAST_SHARE = 0.01
"""With less of its frame visible, a picture is not judged."""
_MARK_ZONE, _MARK_WINDOW, _MARK_CONTRAST = 0.22, 15, 20
"""A mark lies within the first share of an edge, and differs from the median a*b* of such a window by the third."""
_FILL_LIGHTNESS, _FILL_SIDE = 0.5, 9
_CLEARANCE = 3
_BLOWN, _WHITE_PERCENTILE, _DIMMEST_WHITE = 94, 99, 75
"""From the first L* up, a pixel may be clipped. White is that percentile of the others, and at least the third."""


@dataclass(frozen=True, eq=False)
class Photograph:
    lab: Floats
    """(height, width, 3), cut to the bounds of `inside`."""
    points: Floats
    """The same, but picked from a larger copy. Averaging dulls glints and deep shadows, which show white and black."""
    inside: Array
    """(height, width), true on the photograph."""

    def grey(self) -> Floats:
        """For the prior. A blown sky stays white under a cast that dims all else, so it sets no white point."""
        lightness = np.ascontiguousarray(self.lab[..., 0])
        unblown = lightness[shrunk((lightness < _BLOWN).astype(np.uint8), _CLEARANCE) > 0]
        white = np.percentile(unblown, _WHITE_PERCENTILE) if unblown.size else _BLOWN
        return stretched(np.minimum(lightness, np.float32(max(white, _DIMMEST_WHITE))))

    def telling_pixels(self) -> Array:
        """`inside`, but for what did not fade with it and would pass for its extremes: a border's edge, marks, fills."""
        core = shrunk((self.inside & ~_marks(self.lab) & ~_black_fills(self.lab)).astype(np.uint8), _CLEARANCE) > 0
        return np.asarray(core if core.any() else self.inside)


def crop_photograph(picture: Picture) -> Photograph | None:
    """None if next to nothing of it is visible."""
    preview = picture.preview(_SHARP_SIDE)
    shape = preview.lab.shape[:2]
    if max(shape) > _SIDE or min(shape) < _LEAST_SIDE:
        shape = np.maximum(scaled_shape(shape, _SIDE), _LEAST_SIDE).tolist()
    lab = resize(preview.lab, shape)
    points = cv2.resize(preview.lab, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    visible = np.ones(shape, np.float32) if preview.alpha is None else resize(preview.alpha, shape)
    inside = (visible > 0.5) & find_photograph(lab[..., 0].copy())
    if inside.mean() < _LEAST_SHARE:
        return None
    bounds = bounds_of(inside)
    if preview.alpha is not None:  # what is hidden must not be recognised
        lab = np.where(visible[..., None] > 0.5, lab, lab[inside].mean(0))
    return Photograph(np.ascontiguousarray(lab[bounds]), points[bounds], inside[bounds])


def _black_fills(lab: Floats) -> Array:
    """Areas of pure black without grain, such as a mask or the corners of a straightened scan."""
    black = (lab[..., 0] < _FILL_LIGHTNESS).astype(np.uint8)
    return np.asarray(cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((_FILL_SIDE,) * 2, np.uint8)) > 0)


def _marks(lab: Floats) -> Array:
    """Thin, vivid strokes near the edges, such as a date stamp or a note in ink."""
    planes = [(lab[..., axis] + 128).clip(0, 255).astype(np.uint8) for axis in (1, 2)]
    steps = [cv2.absdiff(plane, cv2.medianBlur(plane, _MARK_WINDOW)).astype(np.float32) for plane in planes]
    marks: Array = np.hypot(*steps) > _MARK_CONTRAST
    top, left = (round(_MARK_ZONE * side) for side in marks.shape)
    marks[top : len(marks) - top, left : marks.shape[1] - left] = False
    return marks

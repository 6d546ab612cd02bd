"""A small copy of the photograph in a scan, without its border, mount or transparent parts."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.io.picture import Picture
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.planes import stretched
from retint.vision.regions import parts_touching, shrunk

_SHARP_SIDE, _SIDE = 768, 448
_LEAST_SIDE = 32
"""A smaller picture is enlarged, so that every stage has pixels to work on."""
_LEAST_SHARE = 0.01
"""With less of its frame visible, a picture is not judged."""
_MARK_ZONE, _MARK_WINDOW, _MARK_CONTRAST = 0.22, 15, 20
"""A mark lies within the first share of an edge, and differs from the median a*b* of such a window by the third."""
_FILL_TOLERANCE, _FILL_RADIUS = 0.5, 4
"""A fill lies within this L* of black or white, and a broad one holds a square of this radius."""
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
        """For the prior. A blown sky and a black fill did not change with the rest, so they set no levels."""
        lightness = np.ascontiguousarray(self.lab[..., 0])
        unblown = lightness[shrunk((lightness < _BLOWN).astype(np.uint8), _CLEARANCE) > 0]
        white = np.percentile(unblown, _WHITE_PERCENTILE) if unblown.size else _BLOWN
        return stretched(lightness.clip(lightness[self.telling_pixels].min(), np.float32(max(white, _DIMMEST_WHITE))))

    @cached_property
    def telling_pixels(self) -> Array:
        """`inside`, but for what did not fade with it and would pass for its extremes: edges, marks and fills."""
        core = shrunk((self.inside & ~_marks(self.lab) & ~_fills(self.lab[..., 0])).astype(np.uint8), _CLEARANCE) > 0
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


def _fills(lightness: Floats) -> Array:
    """Pure black or white that touches the edge, as in the corners of a straightened scan, and broad black masks."""
    black, white = lightness < _FILL_TOLERANCE, lightness > 100 - _FILL_TOLERANCE
    edge = shrunk(np.ones(black.shape, np.uint8), 1) == 0
    broad = shrunk(black.astype(np.uint8), _FILL_RADIUS) > 0
    fills = parts_touching(black, edge | broad) | parts_touching(white, edge)
    # A sample's neighbour must not lie in one either.
    return np.asarray(cv2.dilate(fills.astype(np.uint8), np.ones((2 * _CLEARANCE + 1,) * 2, np.uint8)) > 0)


def _marks(lab: Floats) -> Array:
    """Thin, vivid strokes near the edges, such as a date stamp or a note in ink."""
    planes = [(lab[..., axis] + 128).clip(0, 255).astype(np.uint8) for axis in (1, 2)]
    steps = [cv2.absdiff(plane, cv2.medianBlur(plane, _MARK_WINDOW)).astype(np.float32) for plane in planes]
    marks: Array = np.hypot(*steps) > _MARK_CONTRAST
    top, left = (round(_MARK_ZONE * side) for side in marks.shape)
    marks[top : len(marks) - top, left : marks.shape[1] - left] = False
    return marks

"""Painting recoloured objects at full size, a strip at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from retint.color.space import RgbSpace
from retint.core.arrays import Array, Floats, Pixels
from retint.io.raster import to_dtype
from retint.recoloring.matting import Matte, is_reached, unmix
from retint.recoloring.scene import Box, pixel_bounds
from retint.recoloring.shading import ColorChange

f32 = np.float32


class ObjectPainter:
    """A Painter for a picture of this size and space. Where objects overlap, the later one wins."""

    def __init__(self, objects: Sequence[tuple[Matte, ColorChange]], space: RgbSpace, size: tuple[int, int]) -> None:
        self._layers = [(matte.box, matte.planes(space), change) for matte, change in reversed(objects)]
        self._space, self._size = space, size

    def __call__(self, strip: Pixels, top: int) -> Pixels:
        result = np.array(np.broadcast_to(strip, (*strip.shape[:2], 3)), order="C")
        pixels = result.reshape(-1, 3)
        found = [(*self._reached(box, planes, top, len(strip)), change) for box, planes, change in self._layers]
        if not any(len(numbers) for numbers, _, _ in found):
            return result
        # Each object is unmixed from the original, so that two which touch share their edge.
        original = np.nan_to_num(to_dtype(pixels, np.dtype(f32)), posinf=1, neginf=0)
        painted, free = original.copy(), np.ones((len(pixels), 1), f32)
        for numbers, planes, change in found:
            rgb, left = original[numbers], free[numbers]
            alpha, front, back = unmix(rgb, planes)
            front = self._space.lab_to_rgb(change(self._space.rgb_to_lab(front)))
            share = np.minimum((left + f32(1e-6)) / (alpha + f32(1e-6)), 1)
            painted[numbers] += share * (back + alpha * (front - back) - rgb)
            free[numbers] = np.maximum(left - alpha, 0)
        for numbers, _, _ in found:
            new = to_dtype(painted[numbers].clip(0, np.maximum(original[numbers], 1)), result.dtype)
            pixels[numbers] = np.where(np.isnan(pixels[numbers]), pixels[numbers], new)  # NaN means no data
        return result

    def _reached(self, box: Box, planes: Floats, top: int, count: int) -> tuple[Array, Floats]:
        """The numbers of the strip's pixels that an object may change, and its planes at each."""
        height, width = self._size
        first, left, last, right = pixel_bounds(box, self._size)
        rows = np.arange(max(first, top), min(last, top + count))
        if not len(rows) or left == right:
            return np.zeros(0, int), np.zeros((0, planes.shape[2]), f32)
        at = (((rows + 0.5) / height - box[0]) / (box[2] - box[0]) * len(planes) - 0.5).clip(0, len(planes) - 1)
        above, below = planes[np.floor(at).astype(int)], planes[np.ceil(at).astype(int)]
        enlarged = cv2.resize(above + (below - above) * (at % 1).astype(f32)[:, None, None], (right - left, len(rows)))
        down, across = np.nonzero(is_reached(enlarged[..., 0]))
        return (rows[down] - top) * width + left + across, enlarged[down, across]

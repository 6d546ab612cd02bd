"""Keeping a restoration from turning grain and a scanner's noise into coloured speckle.

Faded dyes need gains of two or three, and noise gains as much. A table cannot see a pixel's neighbours, but it can
give each colour the mean tint that the neighbours of such pixels have. This regression needs no model of the noise,
and leaves the table as it is for a photo without any.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from retint.color.lut import Lut
from retint.core.arrays import Array, Floats

f32 = np.float32
_LUMA = np.array([0.299, 0.587, 0.114], f32)
_NOISE_LIMIT = 2
"""Of the median speckle. A pixel that stands out further is detail, such as a thread or a lip, and pulls no harder."""
_FEW_PIXELS = 10
"""A node with this many pixels moves half as far in a step."""
_STEPS = 5


def without_speckle(lut: Lut, photos: Sequence[tuple[Floats, Array]]) -> Lut:
    """The table, refitted to photos that are given as (height, width, 3) encoded colours and where these count."""
    colors, shifts = map(np.concatenate, zip(*(_speckle(lut, *each) for each in photos), strict=True))
    wanted, shape = lut.apply(colors) + shifts, lut.table.shape
    nodes = np.ravel_multi_index(tuple(np.rint(colors * (lut.size - 1)).astype(int).T[::-1]), shape[:3])
    used, nodes = np.unique(nodes, return_inverse=True)
    counts = np.bincount(nodes) + np.where(used == lut.size**3 - 1, np.inf, _FEW_PIXELS)  # white stays white
    for _ in range(_STEPS):
        table = lut.table.reshape(-1, 3).copy()
        table[used] += np.column_stack([np.bincount(nodes, each) / counts for each in (wanted - lut.apply(colors)).T])
        lut = Lut(table.clip(0, 1).reshape(shape))
    return lut


def _speckle(lut: Lut, rgb: Floats, counted: Array) -> tuple[Floats, Floats]:
    """A quarter of the colours, and the shift at constant luma that gives each, once restored, its neighbours' tint."""
    restored = lut.apply(rgb)
    tints = restored - (restored @ _LUMA)[..., None]
    picked = np.unravel_index(np.flatnonzero(counted)[::4], counted.shape)
    shifts = cv2.medianBlur(tints, 3)[picked] - tints[picked]
    shifts -= (shifts @ _LUMA)[:, None]
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    return rgb[picked], shifts * np.minimum(_NOISE_LIMIT * np.median(lengths) / (lengths + f32(1e-9)), 1)

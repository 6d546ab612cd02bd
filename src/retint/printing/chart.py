"""A page of colour patches to print, scan and calibrate with."""

from dataclasses import replace

import cv2
import numpy as np

from retint.color.lut import identity_table
from retint.core.arrays import Floats, Pixels
from retint.io.icc import built_in
from retint.io.metadata.record import Metadata
from retint.io.page import Page
from retint.io.picture import Picture
from retint.io.reading import read_array

DPI = 300
_PATCH, _COLUMNS, _ROWS = 80, 26, 34
_EDGE = 80
"""With the patches, 190 × 244 mm: inside the margins of both A4 and Letter."""
_NOTE = "Retint chart. Print it as you print photos, let it dry, and scan the whole page."


def chart() -> Picture:
    """An sRGB page at 300 dpi, always the same. `ColorMap.from_print` reads it like any other original."""
    rng = np.random.RandomState(0)  # unlike a Generator's, its numbers are the same in every NumPy
    patches = rng.permutation(_colors(rng)).reshape(_ROWS, _COLUMNS, 3)
    page = np.pad(
        _enlarged((patches * 255).round().astype(np.uint8), _PATCH),
        [(_EDGE,), (_EDGE,), (0,)],
        constant_values=255,
    )
    size = _EDGE - 10
    for rows in (slice(size), slice(-size, None)):
        for columns in (slice(size), slice(-size, None)):
            code = np.pad(rng.randint(0, 2, (5, 5)), 1).astype(np.uint8) * 255
            page[rows, columns] = _enlarged(code, size // 7)[..., None]
    cv2.putText(page, _NOTE, (_EDGE + 30, 52), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (0, 0, 0), 2, cv2.LINE_AA)
    raster = replace(read_array(page), metadata=Metadata(profile=built_in("srgb"), dpi=(DPI, DPI)))
    return Picture("chart", None, (Page(raster),))


def _colors(rng: np.random.RandomState) -> Floats:
    """The whole cube; a grey ramp; bare paper and one grey all over the page, which show uneven light;
    and muted colours, where photographs have most of theirs and errors show most.
    """
    cube = identity_table(9).reshape(-1, 3)
    greys = np.r_[np.linspace(0, 1, 33), np.ones(20), np.full(16, 0.6)][:, None] * np.ones(3)
    count = _ROWS * _COLUMNS - len(cube) - len(greys)
    muted = np.linspace(0.08, 0.92, count)[:, None] + rng.uniform(-0.08, 0.08, (count, 3))
    return np.vstack([cube, greys, muted])


def _enlarged(cells: Pixels, times: int) -> Pixels:
    return cells.repeat(times, 0).repeat(times, 1)

"""A page of colour patches to print, scan and calibrate with."""

from dataclasses import replace

import cv2
import numpy as np

from retint.color.lut import identity_table
from retint.core.arrays import Array, Floats, Pixels
from retint.io.icc import built_in
from retint.io.metadata.record import Metadata
from retint.io.page import Page
from retint.io.picture import Picture
from retint.io.reading import read_array
from retint.vision.filters import resize

DPI = 300
_PATCH, _COLUMNS, _ROWS = 80, 26, 34
_EDGE = 80
"""With the patches, 190 × 244 mm: inside the margins of both A4 and Letter."""
_HEIGHT, _WIDTH = _ROWS * _PATCH + 2 * _EDGE, _COLUMNS * _PATCH + 2 * _EDGE
_NOTE = "Retint chart. Print it as you print photos, let it dry, and scan the whole page."
_CENTRE = 0.36
"""The share of a patch's side that is measured. The rest is mixed with its neighbours by blur and JPEG."""
_LEAST_CORRELATION = 0.9
"""With the chart's lightness. A copy that was scaled, compressed or corrected has more, and a photo about 0."""


def chart() -> Picture:
    """Make the page of colour patches to print, scan and give to `ColorMap.from_print`.

    Returns
    -------
    Picture
        2240 × 2880 pixels of sRGB at 300 dpi, which is 190 × 244 mm. It is the same in every release.

    Examples
    --------
    >>> retint.chart().save("chart.png")
    """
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


def is_chart(lightness: Floats) -> bool:
    """Whether an (h, w) L* plane shows the chart, upright and uncropped."""
    if abs(lightness.shape[1] / len(lightness) - _WIDTH / _HEIGHT) > 0.005:
        return False
    cells = _ROWS + 2, _COLUMNS + 2
    given, known = (resize(plane, cells).ravel() for plane in (lightness, chart().preview(360).lab[..., 0]))
    return bool(given.std() > 1 and np.corrcoef(given, known)[0, 1] > _LEAST_CORRELATION)


def patch_centres(shape: tuple[int, ...]) -> Array:
    """(h, w): where a copy of the chart of that shape is measured. The bare margin counts as a ring of patches."""
    rows, columns = (
        np.abs((np.arange(pixels) + 0.5) / pixels * cells % 1 - 0.5) < _CENTRE / 2
        for pixels, cells in zip(shape[:2], (_ROWS + 2, _COLUMNS + 2), strict=True)
    )
    centres = np.outer(rows, columns)
    down, across = round(shape[0] * _EDGE / _HEIGHT), round(shape[1] * _EDGE / _WIDTH)
    centres[:down] = centres[-down:, :across] = centres[-down:, -across:] = False  # the note and the corner marks
    return centres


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

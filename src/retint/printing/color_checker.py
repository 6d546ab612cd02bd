"""Finding and measuring a 24-patch ColorChecker that lies beside the print."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Floats, Pixels
from retint.printing.sampling import Placement
from retint.vision.filters import resize, scaled_shape

# X-Rite's published L*a*b* (D50), row by row from dark skin to black. The pigments changed in November 2014.
EDITIONS = np.array([
    [
        (37.99, 13.56, 14.06), (65.71, 18.13, 17.81), (49.93, -4.88, -21.93), (43.14, -13.10, 21.91),
        (55.11, 8.84, -25.40), (70.72, -33.40, -0.20), (62.66, 36.07, 57.10), (40.02, 10.41, -45.96),
        (51.12, 48.24, 16.25), (30.33, 22.98, -21.59), (72.53, -23.71, 57.26), (71.94, 19.36, 67.86),
        (28.78, 14.18, -50.30), (55.26, -38.34, 31.37), (42.10, 53.38, 28.19), (81.73, 4.04, 79.82),
        (51.94, 49.99, -14.57), (51.04, -28.63, -28.64), (96.54, -0.43, 1.19), (81.26, -0.64, -0.34),
        (66.77, -0.73, -0.50), (50.87, -0.15, -0.27), (35.66, -0.42, -1.23), (20.46, -0.08, -0.97),
    ],
    [
        (37.54, 14.37, 14.92), (64.66, 19.27, 17.50), (49.32, -3.82, -22.54), (43.46, -12.74, 22.72),
        (54.94, 9.61, -24.79), (70.48, -32.26, -0.37), (62.73, 35.83, 56.50), (39.43, 10.75, -45.17),
        (50.57, 48.64, 16.67), (30.10, 22.54, -20.87), (71.77, -24.13, 58.19), (71.51, 18.24, 67.37),
        (28.37, 15.42, -49.80), (54.38, -39.72, 32.27), (42.43, 51.05, 28.62), (81.80, 2.67, 80.41),
        (50.63, 51.28, -14.12), (49.57, -29.71, -28.32), (95.19, -1.03, 2.93), (81.29, -0.57, 0.44),
        (66.89, -0.75, -0.06), (50.76, -0.13, 0.14), (35.63, -0.46, -0.48), (20.64, 0.07, -0.46),
    ],
], np.float32)  # fmt: skip

_GRID = np.mgrid[:4, :6][::-1].reshape(2, -1).T.astype(np.float32)
"""The column and row of each patch."""
_SEARCH_SIDE = 2000
_PITCH, _MARGIN = 80, 2
"""The card is straightened to this many pixels from patch to patch, with so many patches of room around it."""
_CENTRE = 16
"""Pixels measured on each side of a patch's centre, in the straightened card."""
_LEAST_CORRELATION = 0.7
"""With the card's L*, a* and b*. The detector also reports clutter, which has far less."""


@dataclass(frozen=True, eq=False)
class ColorChecker:
    seen: Floats
    """(24, 3): L*a*b* in the scan."""
    places: Floats
    """(24, 2): in the print's coordinates, which go from -1 to 1 across the print."""


def find_color_checker(scan: Floats, placement: Placement) -> ColorChecker | None:
    """Search (h, w, 3) L*a*b* outside the print, whose own patches or subject must not be taken for one."""
    small = resize(scan, scaled_shape(scan.shape, min(_SEARCH_SIDE, max(scan.shape))))
    scale, pixels = len(scan) / len(small), _bgr(small)
    cv2.fillConvexPoly(pixels, (placement.corners / scale).round().astype(np.int32), (128, 128, 128))
    if (centres := _patch_centres(pixels)) is None:
        return None
    centres, straight = centres * scale, (_GRID + _MARGIN) * _PITCH
    # The detector is only precise on a large, upright card, so it gets a second look at one.
    card, to_scan = _straightened(scan, straight, centres)
    if (better := _patch_centres(_bgr(card))) is not None:
        centres = cv2.perspectiveTransform(better[None], to_scan)[0]
        card, _ = _straightened(scan, straight, centres)
    patches = [card[y - _CENTRE : y + _CENTRE, x - _CENTRE : x + _CENTRE] for x, y in straight.astype(int)]
    seen = np.median(patches, (1, 2))
    if not (np.diag(np.corrcoef(seen.T, EDITIONS[0].T), 3) > _LEAST_CORRELATION).all():
        return None
    places = cv2.perspectiveTransform(centres[None], np.linalg.inv(placement.to_scan))[0]
    return ColorChecker(seen, places)


def _bgr(lab: Floats) -> Pixels:
    return cv2.convertScaleAbs(cv2.cvtColor(SRGB.lab_to_rgb(lab), cv2.COLOR_RGB2BGR), alpha=255)


def _patch_centres(bgr: Pixels) -> Floats | None:
    detector = cv2.mcc.CCheckerDetector.create()
    detector.setColorChartType(cv2.mcc.MCC24)
    if not detector.process(bgr, 1):
        return None
    return np.asarray(np.reshape(detector.getBestColorChecker().getColorCharts(), (24, 4, 2)).mean(1))


def _straightened(scan: Floats, straight: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """The card, and the homography from it to the scan."""
    to_scan = cv2.findHomography(straight, centres)[0]
    size = (5 + 2 * _MARGIN) * _PITCH, (3 + 2 * _MARGIN) * _PITCH
    return cv2.warpPerspective(scan, to_scan, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP), to_scan

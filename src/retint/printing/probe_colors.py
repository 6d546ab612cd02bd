"""The colours on which a printer and its correction are judged."""

from functools import cache

import cv2
import numpy as np

from retint.color.baking import nearest_lab
from retint.color.space import SRGB
from retint.core.arrays import Floats

HUES = {"red": 0, "orange": 30, "yellow": 55, "green": 120, "cyan": 185, "blue": 220, "purple": 275, "pink": 325}
SHADES = {"dark": (0.65, 0.4), "vivid": (0.75, 0.8), "pale": (0.3, 0.9)}
"""Saturation and value, as in HSV."""
GREYS = {"black": 0.08, "grey": 0.5, "white": 0.96}

_COUNT = 4000
_LIGHTNESS_SHAPE = 1.3, 1.45
"""A beta distribution with its quartiles near L* 27 and 68."""
_CHROMA_SHAPE, _MEAN_CHROMA = 1.2, 18
_WHITE_SHARE = 0.03
"""Blown highlights."""
_HUE_FAMILIES = np.array([(0.6, 75, 35), (0.2, 260, 25), (0.2, 0, 360)])
"""Share, mean and spread in degrees: skin, earth and foliage; sky and water; everything else."""


def swatches() -> dict[str, Floats]:
    """Named colours all over the gamut, in L*a*b*: the greys, then each hue in each shade."""
    named = {name: (0, 0, value) for name, value in GREYS.items()}
    hsv = named | {f"{shade} {name}": (hue, *rest) for name, hue in HUES.items() for shade, rest in SHADES.items()}
    lab = SRGB.rgb_to_lab(cv2.cvtColor(np.array([list(hsv.values())], np.float32), cv2.COLOR_HSV2RGB))
    return dict(zip(hsv, lab[0], strict=True))


@cache
def photo_colors() -> Floats:
    """(n, 3): L*a*b* colours spread as in everyday photos, which are far duller than the chart."""
    rng = np.random.RandomState(0)
    lightness = 100 * rng.beta(*_LIGHTNESS_SHAPE, _COUNT)
    chroma = rng.gamma(_CHROMA_SHAPE, _MEAN_CHROMA / _CHROMA_SHAPE, _COUNT)
    lightness[: round(_WHITE_SHARE * _COUNT)], chroma[: round(_WHITE_SHARE * _COUNT)] = 100, 0
    family = _HUE_FAMILIES[rng.choice(len(_HUE_FAMILIES), _COUNT, p=_HUE_FAMILIES[:, 0])]
    hue = np.radians(rng.normal(family[:, 1], family[:, 2]))
    return nearest_lab(np.column_stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)]), SRGB)

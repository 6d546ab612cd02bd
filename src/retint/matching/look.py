"""The family of looks between different scenes: a change of light, and a grade.

A look is a weighted sum of `look_terms`, read as a velocity: a colour flows along it for unit time. So gains
multiply exactly, and the look from B to A is the inverse of that from A to B.

Colours are in opponent coordinates, which are linear in sRGB's numbers and close to L*a*b* near middle grey.
"""

import numpy as np

from retint.color.baking import nearest_rgb
from retint.color.space import SRGB
from retint.core.arrays import Floats

_TO_OPPONENT = np.array([[21.3, 95.4, 33.6], [71.5, -146.1, 104.5], [7.2, 50.7, -138.1]])
"""Rows for red, green and blue: the slopes of L*, a* and b* at middle grey, with white at 100."""
_TO_RGB = np.linalg.inv(_TO_OPPONENT)
_WARMER, _GREENER = (axis - axis @ _TO_OPPONENT[:, 0] / 100 for axis in np.array([[1, 0, -1], [-0.5, 1, -0.5]]))
_BLOWN = (0.9, 0.98)
"""Between these values of its lowest channel, a colour turns into a clipped white, which no light tints."""
_CLIPPING_LOWEST, _CLIPPING_HIGHEST = (0.88, 0.06), (0.97, 0.025)
"""A colour counts as clipped as its lowest or its highest channel passes the first value, and fully so much later."""
_FLOW_STEPS = 3

# The usual size of each term, as a standard deviation. Gains and curves are in sRGB's numbers, from 0 to 1.
_LIGHT = {"exposure": 0.1, "temperature": 0.1, "tint": 0.04}
_CURVES = {
    "mid-tones": (0.012, 0.04),
    "contrast": (0.03, 0.012),
    "quarter tones": (0.008, 0.003),
    "black level": (0.07, 0.007),
    "white level": (0.027, 0.007),
}
"""Each curve acts on all three channels alike, and by the second size differently on each."""
_GAIN = 0.015
_LIGHTNESS_CURVES = (0.011, 0.008)
_SATURATION, _HUE_MIX, _LIGHTNESS_BY_HUE = 0.1, 0.12, 0.05

TERM_SIZES = np.array(
    [
        *_LIGHT.values(),
        *(size for common, colored in _CURVES.values() for size in (common, colored, colored)),
        _GAIN,
        *_LIGHTNESS_CURVES,
        _SATURATION,
        *(_LIGHTNESS_BY_HUE, _HUE_MIX, _HUE_MIX) * 2,
    ]
)
IS_LIGHT = np.arange(len(TERM_SIZES)) < len(_LIGHT)


def to_opponent(lab: Floats) -> Floats:
    """Of (..., 3) L*a*b* colours, each taken to its nearest in sRGB."""
    return np.asarray(nearest_rgb(lab) @ _TO_OPPONENT, np.float32)


def to_lab(opponent: Floats) -> Floats:
    return SRGB.rgb_to_lab((opponent @ _TO_RGB).clip(0, 1).astype(np.float32))


def clipped_share(opponent: Floats) -> Floats:
    """From 0 to 1: how far each colour is at the top of its range, where it no longer shows the light."""
    rgb = opponent @ _TO_RGB
    lowest = (rgb.min(-1) - _CLIPPING_LOWEST[0]) / _CLIPPING_LOWEST[1]
    highest = (rgb.max(-1) - _CLIPPING_HIGHEST[0]) / _CLIPPING_HIGHEST[1]
    return np.asarray(np.maximum(lowest, highest).clip(0, 1))


def look_terms(opponent: Floats) -> Floats:
    """(n, 3, terms): how each term moves each of (n, 3) colours, in the order of `TERM_SIZES`."""
    rgb, tone = (opponent @ _TO_RGB).clip(0, 1), (opponent[:, :1] / 100).clip(0, 1)
    # By sRGB's curve, a gain in linear light scales each number plus 0.055, or in the toe the number itself.
    gain = np.minimum(rgb + 0.055, 2.4 * rgb)
    unblown = gain * np.interp(rgb.min(1, keepdims=True), _BLOWN, (1, 0))
    curves = *(np.sin(waves * np.pi * rgb) for waves in (1, 2, 3)), (1 - rgb) ** 4, rgb**5
    light = gain, unblown * _WARMER, unblown * _GREENER
    by_channel = *light, *(curve * axis for curve in curves for axis in (1, _WARMER, _GREENER)), gain
    axes = np.eye(3)
    terms = [
        *(shift @ _TO_OPPONENT for shift in by_channel),
        *(100 * np.sin(waves * np.pi * tone) * axes[0] for waves in (1, 2)),
        opponent * (0, 1, 1),
        *(opponent[:, [side]] * axis for side in (1, 2) for axis in axes),
    ]
    return np.stack(terms, -1)


def apply_look(weights: Floats, opponent: Floats) -> Floats:
    """Integrate the flow by the midpoint method."""
    step = weights / _FLOW_STEPS
    for _ in range(_FLOW_STEPS):
        opponent = opponent + look_terms(opponent + look_terms(opponent) @ step / 2) @ step
    return opponent

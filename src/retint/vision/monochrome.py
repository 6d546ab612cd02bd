"""Telling grey and toned pictures from colour ones."""

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import find_photograph

_MOST_RESIDUAL_WARM, _MOST_RESIDUAL_COLD = 7.0, 5.8
"""Haze, snow and sea make real photos nearly all blue far more often than a cyanotype does."""
_MOST_OFF_HUE = 9.0
_MOST_TONE = 45.0


def is_monochrome(lab: Floats, alpha: Floats | None = None) -> bool:
    """Whether colour is only a mild, smooth function of lightness and place, as toning and stains are."""
    if np.abs(lab[..., 1:]).max() < 2:
        return True
    shape = scaled_shape(lab.shape, min(128, max(lab.shape[:2])))
    small = resize(lab, shape)
    y, x = np.meshgrid(*((np.arange(n) + 0.5) / n * 2 - 1 for n in shape), indexing="ij")
    # A mount and the very edge of a print have tones of their own.
    shown: Array = resize(find_photograph(lab[..., 0].copy()).astype(np.float32), shape) > 0.99
    shown &= np.maximum(np.abs(x), np.abs(y)) < 0.95
    if alpha is not None:
        shown &= resize(alpha, shape) > 0.5
    if not shown.any():
        return True

    tone, colors, x, y = small[shown, 0] / 50 - 1, small[shown, 1:], x[shown], y[shown]
    # Toning and stains vary mostly in b*, and a pale portrait in a*. A dark picture has less of every colour.
    stress = np.array([1.3, 0.9]) / np.clip(np.percentile(small[shown, 0], 99) / 75, 0.4, 1)
    bends = [np.abs(tone - knot) for knot in (-0.6, -0.3, 0, 0.4)]
    terms = np.column_stack([np.ones_like(tone), tone, tone * tone, *bends, x, y, x * y])
    weights = np.ones((len(terms), 1))
    for _ in range(4):  # robustly, or a small colourful subject would bend the fit towards itself
        weighed = terms * weights
        fitted = terms @ np.linalg.solve(weighed.T @ terms + 1e-3 * np.eye(terms.shape[1]), weighed.T @ colors)
        residual = np.linalg.norm((colors - fitted) * stress, axis=1)
        weights = 1 / (1 + residual[:, None] ** 2)
    hue = colors.mean(0) / (np.linalg.norm(colors.mean(0)) + 1e-6)
    strength = (colors @ hue).clip(0, _MOST_TONE)
    off_hue = np.linalg.norm(colors - strength[:, None] * hue, axis=1)
    most_residual = _MOST_RESIDUAL_WARM if hue[1] > 0 else _MOST_RESIDUAL_COLD
    return bool(np.percentile(residual, 99) < most_residual and np.percentile(off_hue, 95) < _MOST_OFF_HUE)

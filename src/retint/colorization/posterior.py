"""Each pixel's histogram of colours, and the steps from it to one colour."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.vision.components import squared_distances
from retint.vision.objects import ObjectMap

f32 = np.float32

_POOLED_SHARE = 0.73
"""How much of a pixel's histogram is its region's. The rest keeps lips redder than cheeks."""
_EDGE_SENSITIVITY = 2
_MEDIAN_STEPS, _MEDIAN_SOFTNESS = 3, 10
"""Colours nearer to each other than the second are averaged, and further ones compete."""
_PIXELS_AT_ONCE = 2048
"""Their histograms fit the processor's cache."""
_VIVID = 40
"""The chroma that `Boldness.chroma` is measured in."""
_SURE_SKIN = 0.45, 0.85
"""Wood and sand have up to the first probability of the colours of skin, and faces the second."""
_TONING_SOFTNESS = 8
"""Nearer than this to the toning curve, the push away from it fades, or noise would choose its direction."""


@dataclass(frozen=True)
class Boldness:
    """How far a decision departs from the least expected error, which alone would look like sepia."""

    chroma: float
    """A colour's probability is weighted by (1 + C*/40) to this power."""
    variety: float
    """The reward for each unit of distance from the picture's toning curve, where a unit of error costs 1."""
    red_discount: float = 0.0
    """The share of `chroma` that reds and pinks do not get. A wrong red is garish, and a half-hearted one is mauve."""
    skin_discount: float = 0.0
    """The share of chroma that is taken back from sure skin, which boldness would turn orange."""

    def weights(self, palette: Floats) -> Floats:
        chroma = np.hypot(*palette.T)
        redness = np.maximum(palette[:, 0] / (chroma + f32(1e-3)), 0) ** 3
        return np.asarray((1 + chroma / f32(_VIVID)) ** (f32(self.chroma) * (1 - f32(self.red_discount) * redness)))


@dataclass(frozen=True, eq=False)
class ColorPosterior:
    """Arrays start with (rows, columns) of a small grid."""

    objects: ObjectMap
    probabilities: Floats
    """(..., colours)"""
    palette: Floats
    """(colours, 2) a*b*"""
    boldness: Boldness
    coverage: Floats | float = 1.0
    """0 where the references show nothing like the pixel, up to 1."""
    copied: Floats | float = 0.0
    """(..., 2) the a*b* of the very same thing in a reference, as in a colour still of a film, times its share."""
    copied_share: Floats | float = 0.0
    """(..., 1)"""
    smoothing_reach: float = 14
    """In lengths of the picture. The prior's outlines can hold a colour that spreads over a whole plain backdrop."""


def pool_objects(posterior: ColorPosterior) -> ColorPosterior:
    """Mix each histogram with its object's, so that the whole object sides with one colour."""
    pooled = posterior.objects.pool(posterior.probabilities)
    rows, own = (each.reshape(len(pooled), -1) for each in (pooled, posterior.probabilities))
    cv2.addWeighted(rows, _POOLED_SHARE, own, 1 - _POOLED_SHARE, 0, dst=rows)
    return replace(posterior, probabilities=pooled)


def geometric_median(posterior: ColorPosterior) -> tuple[Floats, Floats]:
    """Each pixel's a*b*, and the mean distance from it to the pixel's other likely colours.

    The median (by Weiszfeld's iteration) sides with the stronger of two rival colours, where a mean would mix them
    to brown. It is pushed away from the toning curve: the colour that the picture has on average at that grey.
    """
    palette, grey, boldness = posterior.palette, posterior.objects.grey, posterior.boldness
    probabilities = posterior.probabilities.reshape(grey.size, -1)
    weights = boldness.weights(palette)
    weighted_palette = np.column_stack([palette * weights[:, None], weights])
    sums = probabilities @ weighted_palette
    colors, total = sums[:, :2] / sums[:, 2:], sums[:, 2:]
    toning, spread = _toning_curve(grey.ravel(), colors), np.empty(grey.size, f32)
    for start in range(0, grey.size, _PIXELS_AT_ONCE):
        part = slice(start, start + _PIXELS_AT_ONCE)
        for step in range(1, _MEDIAN_STEPS + 1):
            distances = squared_distances(colors[part], palette, plus=_MEDIAN_SOFTNESS**2)
            np.sqrt(distances, out=distances)
            if step == _MEDIAN_STEPS:
                spread[part] = np.einsum("ij,ij->i", probabilities[part], distances)
            pulls = np.divide(probabilities[part], distances, out=distances) @ weighted_palette
            away = colors[part] - toning[part]
            away /= np.sqrt(np.einsum("ij,ij->i", away, away) + f32(_TONING_SOFTNESS**2))[:, None]
            colors[part] = (pulls[:, :2] + f32(boldness.variety) * total[part] * away) / pulls[:, 2:]
    if posterior.objects.skin is not None:
        colors *= np.interp(posterior.objects.skin.reshape(-1, 1), _SURE_SKIN, (1, 1 - boldness.skin_discount))
    return colors.reshape(*grey.shape, 2), spread.reshape(grey.shape)


def smooth_surfaces(posterior: ColorPosterior, colors: Floats) -> Floats:
    """Even colours out up to outlines, which removes patches from skies and backdrops."""
    return posterior.objects.smooth(colors, posterior.smoothing_reach, _EDGE_SENSITIVITY)


def copy_exact_matches(posterior: ColorPosterior, colors: Floats) -> Floats:
    """Where a reference shows the very same thing, its colours are better than any decision."""
    return np.asarray(colors * (1 - posterior.copied_share) + posterior.copied, f32)


def _toning_curve(grey: Floats, colors: Floats) -> Floats:
    powers = np.vander(grey.astype(np.float64), 4)
    return np.asarray(powers @ np.linalg.solve(powers.T @ powers + 1e-3 * np.eye(4), powers.T @ colors), f32)

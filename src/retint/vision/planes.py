"""Planes that describe each pixel of a grey picture by its surroundings."""

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.filters import blur, guided_filter, resize, scaled_shape

f32 = np.float32
LOCAL_PLANES = 26
_TEXTURE_SIDE = 384
_SCALES = (1.2 / 384, 3 / 384, 7 / 384, 16 / 384)

# The networks and saved forests depend on these.
_STRETCH_PERCENTILES, _STRETCHED_SPAN = (0.3, 99.7), 0.94
"""Dust lies beyond these percentiles. The tones between them fill this much of 0..1."""
_LEAST_SPAN = 20
"""In L*. A flatter picture is stretched no further, or its grain would fill the range."""

_LEAST_GRAIN, _GRAINY_RATIO = 0.002, 3
"""In a grainy picture, the flattest parts deviate this much, and the busiest less than so many times as much."""


def stretched(lightness: Floats) -> Floats:
    """L* spread over about 0..1, which undoes fading."""
    low, high = np.percentile(blur(lightness, 1)[::2, ::2], _STRETCH_PERCENTILES)
    middle, span = (low + high) / 2, max(high - low, _LEAST_SPAN)
    return np.clip((lightness - f32(middle)) * f32(_STRETCHED_SPAN / span) + f32(0.5), 0, 1)


def without_grain(grey: Floats) -> Floats:
    """Smooth as much as the flattest parts show to be noise."""
    return guided_filter(grey, grey[..., None], 1, 4 * _finest_variances(grey)[0] + 1e-6)[..., 0]


def is_grainy(lightness: Floats) -> bool:
    """Whether the flattest parts are nearly as rough as the busiest."""
    flattest, busiest = _finest_variances(stretched(lightness))
    return flattest > _LEAST_GRAIN**2 and busiest < _GRAINY_RATIO**2 * flattest


def _finest_variances(grey: Floats) -> tuple[float, float]:
    """From pixel to pixel (Immerkær, 1996), in the flattest and the busiest parts that are not clipped."""
    residual = cv2.filter2D(grey, -1, np.outer([1, -2, 1], [1, -2, 1]) / 6)
    tiles = scaled_shape(grey.shape, 20)
    energy, level = resize(residual * residual, tiles), resize(grey, tiles)
    unclipped = energy[(level > 0.08) & (level < 0.92)]
    flattest, busiest = np.percentile(unclipped, [5, 90]) if len(unclipped) else (0, 0)
    return float(flattest), float(busiest)


def equalized(grey: Floats) -> Array:
    """uint8 with a flat histogram, from 0..1."""
    return np.asarray(cv2.equalizeHist((grey * 255 + 0.5).clip(0, 255).astype(np.uint8)))


def local_planes(grey: Floats, shape: tuple[int, int]) -> Floats:
    """(*shape, 26) from 0..1: the grey, equalised too, and at four scales its mean, the rest, and its texture."""
    working = resize(grey, scaled_shape(grey.shape, _TEXTURE_SIDE))
    slopes = cv2.Sobel(working, -1, 1, 0), cv2.Sobel(working, -1, 0, 1), cv2.Laplacian(working, -1)
    measures = resize(np.dstack([working, *map(np.abs, slopes)]), shape)
    own = resize(grey, shape)
    planes = [own, resize(equalized(working), shape) / f32(255)]
    for scale in _SCALES:
        mean, across, down, curved = cv2.split(blur(measures, scale * max(shape)))
        planes += [
            mean,
            own - mean,
            *map(np.sqrt, (across, down, curved)),
            across / (across + down + f32(1e-3)),
        ]
    return cv2.merge(planes)


def surface_planes(grey: Floats, shape: tuple[int, int]) -> Floats:
    """(*shape, 2) in 0..1: the typical grey and roughness near each pixel. Medians do not blur across outlines."""
    working = resize(grey, scaled_shape(grey.shape, _TEXTURE_SIDE))
    roughness = np.sqrt(np.abs(working - blur(working, 1)) * 4)
    medians = [cv2.medianBlur((plane * 255).clip(0, 255).astype(np.uint8), 13) for plane in (working, roughness)]
    return resize(np.dstack(medians), shape) / f32(255)

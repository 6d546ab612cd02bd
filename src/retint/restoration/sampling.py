"""The evidence for a restoration: a photo's colours, each beside the colours that the prior expects there."""

from typing import NamedTuple

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.prior import PriorPrediction

QUANTILES = (0.002, 0.01, 0.04, 0.12, 0.3, 0.5, 0.7, 0.88, 0.96, 0.99, 0.998)
"""Dense at the ends, where the black and white points show."""
_NEIGHBOR_STEP = 2


class Samples(NamedTuple):
    """Pixels of one photo, or of several frames of one shot. Colours are encoded sRGB in 0..1."""

    colors: Floats
    """(count, 3)"""
    neighbors: Floats
    """(count, 3) the colour of a pixel nearby. Differences across edges tell about the light."""
    probabilities: Floats
    """(count, colours) the prior's histogram over its palette."""
    tones: Floats
    """(many, 3) all of the photo's pixels, for the quantiles."""


def sample_pixels(rgb: Floats, prior: PriorPrediction, inside: Array) -> Samples:
    """The pixels of `rgb` at the centres of the prior's cells, where the mask `inside` is true."""
    rows, columns = (
        ((np.arange(cells) + 0.5) * side / cells).astype(int)
        for cells, side in zip(prior.grey.shape, inside.shape, strict=True)
    )
    kept = inside[np.ix_(rows, columns)]
    nearby = rgb[np.ix_(np.abs(rows - _NEIGHBOR_STEP), np.abs(columns - _NEIGHBOR_STEP))]
    return Samples(rgb[np.ix_(rows, columns)][kept], nearby[kept], prior.probabilities[kept], rgb[inside])


def channel_quantiles(tones: Floats) -> Floats:
    """(..., 3, quantiles) from (..., 3, count)."""
    return np.sort(tones)[..., (np.array(QUANTILES) * tones.shape[-1]).astype(int)]

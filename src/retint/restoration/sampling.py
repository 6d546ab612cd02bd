"""The evidence for a restoration: a photo's colours, each beside the colours that the prior expects there."""

from typing import NamedTuple

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.prior import PriorPrediction

QUANTILES = (0.0004, 0.002, 0.01, 0.04, 0.12, 0.3, 0.5, 0.7, 0.88, 0.96, 0.99, 0.998, 0.9996)
"""Dense at the ends, where the black and white points show."""
_NEIGHBOR_STEP = 4
_TAIL_EMPHASIS = 0.6
"""A pixel is drawn in proportion to its rank from the nearest end of a channel, to the minus this power."""


class Samples(NamedTuple):
    """Pixels of one photo, or of several frames of one shot. Colours are encoded sRGB in 0..1."""

    colors: Floats
    """(count, 3)"""
    neighbors: Floats
    """(count, 3) the colour of a pixel nearby. Differences across edges tell about the light."""
    probabilities: Floats
    """(count, colours) the prior's histogram over its palette."""
    weights: Floats
    """(count,) the share of the photo that each stands for."""


def sample_pixels(rgb: Floats, prior: PriorPrediction, inside: Array, count: int) -> Samples:
    """Importance sampling where `inside` is true. The few lightest and darkest pixels tell most about a fault."""
    candidates = np.flatnonzero(inside)
    levels = np.rint(rgb.reshape(-1, 3)[candidates].T * 255).astype(np.uint8, order="C")
    density = np.maximum.reduce([_tail_density(channel) for channel in levels])
    totals = np.cumsum(density, dtype=float)
    drawn = np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)
    rows, columns = np.unravel_index(candidates[drawn], inside.shape)
    cells = rows * prior.grey.shape[0] // inside.shape[0], columns * prior.grey.shape[1] // inside.shape[1]
    nearby = rgb[np.abs(rows - _NEIGHBOR_STEP), np.abs(columns - _NEIGHBOR_STEP)]
    weights = 1 / density[drawn]
    return Samples(rgb[rows, columns], nearby, prior.probabilities[cells], weights / weights.sum())


def channel_quantiles(colors: Floats, weights: Floats) -> Floats:
    """(..., 3, quantiles) from (..., 3, count) colours and their (..., count) weights."""
    order = np.argsort(colors)
    totals = np.cumsum(np.take_along_axis(weights[..., None, :], order, -1), -1)
    ranks = (totals[..., None, :] < np.array(QUANTILES, np.float32)[:, None] * totals[..., -1:, None]).sum(-1)
    return np.take_along_axis(colors, np.take_along_axis(order, ranks, -1), -1)


def _tail_density(levels: Array) -> Floats:
    shares = np.bincount(levels, minlength=256) / len(levels)
    ranks = np.cumsum(shares) - shares / 2
    return np.asarray((np.minimum(ranks, 1 - ranks) + 1e-4) ** -_TAIL_EMPHASIS, np.float32)[levels]

"""What one picture shows of its own look, whatever its subject: its black, its white and the tint of its greys."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.matching.look import clipped_share
from retint.matching.optimal_transport import sorted_colors
from retint.matching.patches import ScenePatches

_QUANTILES = 2000
_BLACK, _WHITE = slice(1, 10), slice(-14, -2)
"""Of those quantiles: near the ends, but short of a small lamp or a glint."""
_SHADOWS, _HIGHLIGHTS = 25, 68
_CROSSOVER = (30, 60)
"""Between these lightnesses, a grey turns from a shadow into a highlight."""
_TINTS = np.stack(np.meshgrid(*[np.arange(-24, 25, 3, dtype=np.float32)] * 2), -1).reshape(-1, 2)
"""The tints that are tried, as they show at a lightness of 60."""
_TINT_SIZE, _TINT_TOLERANCE = 10, 4
_INDEPENDENT_GREYS = 8
"""A picture's greys together count as this many observations, or as fewer if they cover under `_LEAST_GREY` of it."""
_LEAST_GREY = 0.01


@dataclass(frozen=True, eq=False)
class NeutralAxis:
    """Colours in opponent coordinates."""

    black: Floats
    white: Floats
    greys: Floats
    """(2, 3): how a neutral thing shows in the shadows, and in the highlights."""
    grey_errors: Floats
    """(2,): the standard deviations of their tints."""


def measure_neutral_axis(patches: ScenePatches, rng: np.random.Generator) -> NeutralAxis:
    ordered = sorted_colors(patches, patches.weights, rng, _QUANTILES)
    colors = patches.colors[:, patches.colors.shape[1] // 2]
    votes = patches.weights * patches.neutrality**2 * (1 - clipped_share(colors)) * (colors[:, 0] / 10).clip(0, 1)
    votes /= patches.weights.sum()
    lit = np.interp(colors[:, 0], _CROSSOVER, (0, 1))
    greys, errors = zip(
        _grey(colors, votes * (1 - lit), _SHADOWS), _grey(colors, votes * lit, _HIGHLIGHTS), strict=True
    )
    return NeutralAxis(np.median(ordered[_BLACK], 0), np.median(ordered[_WHITE], 0), np.array(greys), np.array(errors))


def _grey(colors: Floats, votes: Floats, lightness: float) -> tuple[Floats, float]:
    """The posterior mean and spread of the tint that most of the neutral things share."""
    misses = colors[:, None, 1:] - _TINTS * _shading(colors[:, :1, None])
    support = votes @ (1 / (1 + (misses * misses).sum(2) / _TINT_TOLERANCE**2))
    count = _INDEPENDENT_GREYS * votes.sum() / (votes.sum() + _LEAST_GREY)
    odds = np.exp(count * support / (support.max() + 1e-12) - (_TINTS**2).sum(1) / (2 * _TINT_SIZE**2))
    tints = _TINTS * _shading(np.array(lightness))
    mean = np.average(tints, 0, odds)
    return np.array([lightness, *mean]), float(np.sqrt(np.average((tints - mean) ** 2, 0, odds).mean()))


def _shading(lightness: Floats) -> Floats:
    """A coloured light's tint grows with L* + 16."""
    return np.asarray((lightness + 16) / 76)

"""The default colour map: one overall grade, plus an affine map for each object, blended by posteriors."""

from dataclasses import dataclass

import numpy as np

from retint.color.baking import lab_to_linear
from retint.colormap.gaussian_classes import Classes, quadratic_terms
from retint.core.arrays import Floats

f32 = np.float32

TONES = 13
"""Bumps along L* that make the tone curve, and that tint the shadows, mid-tones and highlights."""
STEPS = 7
"""Bumps along each of red, green and blue: films, curves tools and inks act channel by channel."""
GRADE_TERMS = 10 + TONES + 3 * STEPS
A_TERM, B_TERM = 2, 3
"""The terms that are a* and b* themselves, over `UNIT`."""
_OBJECT_UNIT = 20
_BACKGROUND_COST = 4.0
"""A colour this far from every object gets half of their correction. Further out, only the grade remains."""


def bumps(unit: Floats, count: int) -> Floats:
    """(n, count): quadratic B-splines at even steps over 0..1, which sum to 1."""
    at = unit.clip(0, 1) * f32(count - 2)
    first = np.minimum(at.astype(np.intp), count - 3)
    rest = at - first.astype(f32)
    values = np.zeros((len(unit), count), f32)
    flat, where = values.reshape(-1), np.arange(len(unit)) * count + first
    flat[where], flat[where + 1], flat[where + 2] = (1 - rest) ** 2 / 2, 0.5 + rest * (1 - rest), rest**2 / 2
    return values


def terms(lab: Floats, objects: Classes) -> Floats:
    """(n, GRADE_TERMS + 4 k): the functions of a colour whose weighted sum is its shift."""
    count = len(objects.means)
    result = np.empty((len(lab), GRADE_TERMS + 4 * count), f32)
    # Each linear channel on a square-root scale from 0 to 1. Saved maps depend on these numbers.
    channels = np.sqrt(lab_to_linear(lab).clip(0) + f32(0.01)) * f32(1 / 0.905) - f32(0.1 / 0.905)
    steps = bumps(channels.reshape(-1), STEPS).reshape(len(lab), 3 * STEPS)
    result[:, :GRADE_TERMS] = np.hstack([quadratic_terms(lab), bumps(lab[:, 0] / 100, TONES), steps])
    posteriors = np.exp(-np.minimum(objects.costs(lab), 20))
    posteriors /= posteriors.sum(1, keepdims=True) + f32(np.exp(-_BACKGROUND_COST))
    local = result[:, GRADE_TERMS:].reshape(len(lab), 4, count)
    local[:, 0] = posteriors
    for axis in range(3):
        offsets = lab[:, axis, None] / _OBJECT_UNIT - (objects.means[:, axis] / _OBJECT_UNIT).astype(f32)
        np.multiply(posteriors, offsets, out=local[:, 1 + axis])
    return result


@dataclass(frozen=True, eq=False)
class ObjectColorMap:
    objects: Classes
    coefficients: Floats
    """(GRADE_TERMS + 4 k, 3)"""

    def __call__(self, lab: Floats) -> Floats:
        moved: Floats = lab + terms(lab, self.objects) @ self.coefficients
        return moved

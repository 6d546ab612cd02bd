"""From a probe's coarse scores to a soft mask that follows the picture's edges."""

from functools import cached_property

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.preferred.moves import ramp
from retint.vision.filters import blur, resize, smooth_within_edges

f32 = np.float32
_BINS = (14, 64, 64)
_BIN_WIDTHS = np.array([7.5, 2.5, 2.5], f32)
_LOWEST = np.array([0, -80, -80], f32)
_DOUBTFUL = 0.5
"""The share of the threshold at which a patch's colour alone decides."""


def support(scores: Floats) -> Floats:
    """Scores, given as shares of the threshold, without the backbone's stray patches."""
    closed = np.maximum(scores, cv2.medianBlur(scores, 3))
    return np.minimum(closed, 1.5 * blur(closed, 0.8))


class Masker:
    """Makes the masks of one picture."""

    def __init__(self, lab: Floats) -> None:
        self._lab = lab

    def mask(self, scores: Floats, eligible: Floats) -> Floats:
        """(h, w) in 0..1, from the patches' `support` and from how `eligible` each pixel's colour is.

        Pixels of other colours have no vote and follow their neighbours. The map leaves them alone anyway,
        and so the mask does not sag beside a branch or a roof, which would show as a halo.
        """
        shape = self._lab.shape
        # Beside the object, colour has a say even where the patch is mostly something else, as at an ear.
        fringe = 0.42 * ramp(cv2.dilate(scores, np.ones((3, 3))), 0.5, 1)
        score = resize(np.maximum(scores, fringe), shape)
        nearby = resize(blur(cv2.dilate(ramp(scores, 0.8, 1.1), np.ones((5, 5))), 1.5), shape)
        # A patch on the outline also shows the background, so it teaches less and is trusted less.
        core = resize(ramp(cv2.erode(scores, np.ones((3, 3))), 0.6, 1), shape)
        inside = self._density(ramp(score, 0.8, 1.2) * (core + f32(0.05)) * eligible)
        outside = self._density(ramp(score, 0.45, 0.25) * (nearby + f32(0.1)))
        by_color = np.log((inside + 3e-5) / (outside + 1e-4)).clip(-4, 2.5).astype(f32).reshape(-1)[self._bins]
        odds = np.minimum(9 * (score - f32(_DOUBTFUL)), 2 + 2.5 * core) + by_color
        voice = eligible + f32(0.02)
        votes = smooth_within_edges(np.dstack([ramp(odds, -2.5, 2.5) * voice, voice]), *self._ties)
        return ramp(votes[..., 0] / votes[..., 1], 0.2, 0.7)

    @cached_property
    def _smooth(self) -> Floats:
        return blur(self._lab, 0.8)

    @cached_property
    def _bins(self) -> Array:
        places = ((self._smooth - _LOWEST) / _BIN_WIDTHS).astype(np.int32)
        return np.asarray(np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), _BINS, mode="clip"))

    @cached_property
    def _ties(self) -> list[Floats]:
        scaled = self._smooth * np.array([0.4, 1, 1], f32)
        steps = (np.diff(scaled, axis=axis) for axis in (1, 0))
        stiffness = f32((max(scaled.shape) / 24) ** 2)
        return [stiffness * np.exp(np.sqrt(np.einsum("...i,...i", step, step)) / f32(-0.45)) for step in steps]

    def _density(self, weights: Floats) -> Floats:
        counts = np.bincount(self._bins.reshape(-1), weights.reshape(-1), np.prod(_BINS)).astype(f32)
        planes = blur(np.ascontiguousarray(np.moveaxis(counts.reshape(_BINS), 0, -1)), 0.8)
        steps = np.arange(_BINS[0])
        spread = planes @ np.exp(-0.5 * (steps - steps[:, None]) ** 2).astype(f32)
        return np.asarray(np.moveaxis(spread, -1, 0) / max(float(spread.sum()), 1e-6))

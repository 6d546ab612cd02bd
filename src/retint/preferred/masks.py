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
_SMOOTHING, _MOST_PEAK = 0.8, 1.5
_FRINGE_SCORE = 0.42
# Between each two scores, a patch goes from not at all to fully: beside the object, near it, within it, and so on.
_BESIDE, _NEAR, _CORE, _INSIDE, _OUTSIDE = (0.5, 1), (0.8, 1.1), (0.6, 1), (0.8, 1.2), (0.45, 0.25)
_RIM_WEIGHT, _FAR_WEIGHT = 0.05, 0.1
"""In the colour histograms: of the object's outline against its core, and of the far background against the near."""
_UNSEEN_INSIDE, _UNSEEN_OUTSIDE, _COLOR_LOG_ODDS = 3e-5, 1e-4, (-4, 2.5)
_LOG_ODDS_PER_SCORE, _RIM_LOG_ODDS, _CORE_LOG_ODDS = 9, 2, 2.5
"""A score's log odds are capped, so that colour can overrule it, most easily on the outline."""
_VOTE_LOG_ODDS, _MASK_VOTES = (-2.5, 2.5), (0.2, 0.7)
_INELIGIBLE_WEIGHT = 0.02
_SMOOTHING_REACH, _EDGE_CONTRAST, _EDGE_AXES = 1 / 24, 0.45, np.array([0.4, 1, 1], f32)
"""Votes spread over this share of the picture, and hardly across a step of this ΔE, in which L* counts less."""


def denoised_scores(scores: Floats) -> Floats:
    """Scores, given as shares of the threshold, without the backbone's artifact tokens."""
    closed = np.maximum(scores, cv2.medianBlur(scores, 3))
    return np.minimum(closed, _MOST_PEAK * blur(closed, _SMOOTHING))


class Masker:
    """Makes the masks of one picture."""

    def __init__(self, lab: Floats) -> None:
        self._lab = lab

    def mask(self, scores: Floats, eligible: Floats) -> Floats:
        """(h, w) in 0..1, from the patches' `denoised_scores` and from how `eligible` each pixel's colour is.

        Pixels of other colours have no vote and follow their neighbours. The map leaves them alone anyway,
        and so the mask does not sag beside a branch or a roof, which would show as a halo.
        """
        shape = self._lab.shape
        # Beside the object, colour counts even where the patch is mostly something else, as at an ear.
        fringe = _FRINGE_SCORE * ramp(cv2.dilate(scores, np.ones((3, 3))), *_BESIDE)
        score = resize(np.maximum(scores, fringe), shape)
        nearby = resize(blur(cv2.dilate(ramp(scores, *_NEAR), np.ones((5, 5))), 1.5), shape)
        # A patch on the outline also shows the background, so it has less weight.
        core = resize(ramp(cv2.erode(scores, np.ones((3, 3))), *_CORE), shape)
        inside = self._density(ramp(score, *_INSIDE) * (core + f32(_RIM_WEIGHT)) * eligible)
        outside = self._density(ramp(score, *_OUTSIDE) * (nearby + f32(_FAR_WEIGHT)))
        by_color = np.log((inside + _UNSEEN_INSIDE) / (outside + _UNSEEN_OUTSIDE)).clip(*_COLOR_LOG_ODDS)
        odds = np.minimum(_LOG_ODDS_PER_SCORE * (score - f32(_DOUBTFUL)), _RIM_LOG_ODDS + _CORE_LOG_ODDS * core)
        odds += by_color.astype(f32).reshape(-1)[self._bins]
        weights = eligible + f32(_INELIGIBLE_WEIGHT)
        votes = smooth_within_edges(np.dstack([ramp(odds, *_VOTE_LOG_ODDS) * weights, weights]), *self._edge_weights)
        return ramp(votes[..., 0] / votes[..., 1], *_MASK_VOTES)

    @cached_property
    def _smooth(self) -> Floats:
        return blur(self._lab, _SMOOTHING)

    @cached_property
    def _bins(self) -> Array:
        places = ((self._smooth - _LOWEST) / _BIN_WIDTHS).astype(np.int32)
        return np.asarray(np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), _BINS, mode="clip"))

    @cached_property
    def _edge_weights(self) -> list[Floats]:
        scaled = self._smooth * _EDGE_AXES
        steps = (np.diff(scaled, axis=axis) for axis in (1, 0))
        stiffness = f32((max(scaled.shape) * _SMOOTHING_REACH) ** 2)
        return [
            stiffness * np.exp(np.sqrt(np.einsum("...i,...i", step, step)) / f32(-_EDGE_CONTRAST)) for step in steps
        ]

    def _density(self, weights: Floats) -> Floats:
        counts = np.bincount(self._bins.reshape(-1), weights.reshape(-1), np.prod(_BINS)).astype(f32)
        planes = blur(np.ascontiguousarray(np.moveaxis(counts.reshape(_BINS), 0, -1)), _SMOOTHING)
        steps = np.arange(_BINS[0])
        spread = planes @ np.exp(-0.5 * (steps - steps[:, None]) ** 2).astype(f32)
        return np.asarray(np.moveaxis(spread, -1, 0) / max(float(spread.sum()), 1e-6))

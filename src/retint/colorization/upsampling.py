"""From colours on the small grid to lines in L* that follow the edges of the picture at any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.colorization.chroma import Chroma
from retint.core.arrays import Floats
from retint.vision.filters import blur, guided_coefficients, resize, smooth_within_edges
from retint.vision.planes import stretched

f32 = np.float32
_EPSILON = 1e-3
"""The guided filter's regulariser, as a share of the squared range of tones."""
_REACH_IN_CELLS = 2
_EDGE_STEP = 0.015
"""A step in stretched grey of this size weakens the tie between two pixels by a factor of e."""


@dataclass(frozen=True, eq=False)
class GuidedUpsampler:
    """Enlarges in two steps, with the edges of the working copy drawn in between, so that no halo is left."""

    lightness: Floats
    """The working copy's L*."""

    def __call__(self, colors: Floats) -> Floats:
        """`Chroma.lines` on the working copy, from a*b* on a coarser grid."""
        guide = self.lightness / f32(100)
        epsilon = float(np.ptp(guide[::4, ::4])) ** 2 * _EPSILON + 1e-5
        coarse = guided_coefficients(resize(guide, colors.shape), colors, 1, epsilon)
        enlarged = Chroma(resize(coarse, guide.shape)).at(self.lightness)
        strength = f32(_REACH_IN_CELLS * max(guide.shape) / max(colors.shape[:2])) ** 2
        smoothed = smooth_within_edges(enlarged, *(strength * each for each in self._ties))
        return guided_coefficients(guide, smoothed, 1, epsilon)

    @cached_property
    def _ties(self) -> list[Floats]:
        grey = blur(stretched(self.lightness), 0.6)
        return [np.exp(np.abs(np.diff(grey, axis=axis)) * f32(-1 / _EDGE_STEP)) for axis in (1, 0)]


def unguided(colors: Floats) -> Floats:
    """`Chroma.lines` that give the colours as they are."""
    return np.dstack([np.zeros_like(colors), colors])

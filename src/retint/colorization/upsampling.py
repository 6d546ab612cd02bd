"""From colours on the small grid to lines in L* that follow the edges of the picture at any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.color.baking import nearest_lab
from retint.color.space import SRGB
from retint.colorization.chroma import Chroma
from retint.core.arrays import Floats
from retint.vision.filters import blur, guided_coefficients, resize, smooth_within_edges
from retint.vision.planes import stretched

f32 = np.float32
_EPSILON = 1e-3
"""The guided filter's regulariser, as a share of the squared range of tones."""
_COARSE_SHARE = 0.1
"""On the coarse grid, grain has averaged out, so this share of it is enough."""
_MOST_TURN, _VIVID_CHROMAS = np.radians(10), (30, 45)
"""The hue may turn this far, over these chromas. Skin has less, and would look sallow."""
_HIGHLIGHTS = 5
"""A cell's light pixels, which leave the gamut first, lie about this far above its mean L*."""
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
        tones = resize(guide, colors.shape)
        coarse = guided_coefficients(tones, _turned_to_gamut(100 * tones, colors), 1, epsilon * _COARSE_SHARE)
        enlarged = Chroma(resize(coarse, guide.shape)).at(self.lightness)
        strength = f32(_REACH_IN_CELLS * max(guide.shape) / max(colors.shape[:2])) ** 2
        smoothed = smooth_within_edges(enlarged, *(strength * each for each in self._ties))
        return guided_coefficients(guide, smoothed, 1, epsilon)

    @cached_property
    def _ties(self) -> list[Floats]:
        grey = blur(stretched(self.lightness), 0.6)
        return [np.exp(np.abs(np.diff(grey, axis=axis)) * f32(-1 / _EDGE_STEP)) for axis in (1, 0)]


def _turned_to_gamut(lightness: Floats, colors: Floats) -> Floats:
    """Colours outside sRGB, turned a little towards the hue that clipping would give them.

    A light yellow has only a narrow range of hues. Painting keeps the hue, so a near miss would come out as cream.
    """
    turned = colors[..., 0] + np.complex64(1j) * colors[..., 1]
    vivid = np.abs(turned) > _VIVID_CHROMAS[0]
    own, clipped = turned[vivid], nearest_lab(np.column_stack([lightness[vivid] + _HIGHLIGHTS, colors[vivid]]), SRGB)
    most = np.interp(np.abs(own), _VIVID_CHROMAS, (0, _MOST_TURN))
    turned[vivid] *= np.exp(1j * np.angle((clipped[:, 1] + 1j * clipped[:, 2]) * own.conj()).clip(-most, most))
    return np.dstack([turned.real, turned.imag])


def unguided(colors: Floats) -> Floats:
    """`Chroma.lines` that give the colours as they are."""
    return np.dstack([np.zeros_like(colors), colors])

"""From each pixel's histogram to one colour: a random field over the picture, then a decision."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from retint.colorization.outlines import barriers
from retint.core.arrays import Floats
from retint.vision.components import closeness, k_means, squared_distances
from retint.vision.filters import smooth_within_edges

f32 = np.float32
_REGIONS = 32
_BOLDNESS = 0.235
_REGAINED = 0.036
"""The share of chroma that is given back after each smoothing."""
_WELL_KNOWN, _KNOWN, _STRANGE = 0.54, 0.67, 0.8
"""Steps of strangeness: up to the first the forest is trusted pixel by pixel, up to the second region by region,
and from the third not at all."""
_RIM = 0.03
"""Nearly a patch of the backbone, as a share of the picture's side."""
_SEEN = (0.12, 0.3)
_PLAIN = (0.15, 0.33)
"""The roughness of a clear sky, and of grass."""
_EARTH = np.array([np.cos(np.radians(58)), np.sin(np.radians(58))], f32)
"""The hue of skin, wood and soil."""


@dataclass(frozen=True)
class ColorPosterior:
    """What the forest and its advisers say about each pixel of the field. Arrays start with (height, width)."""

    grey: Floats
    traits: Floats
    """(..., n): close for pixels that show the same kind of thing. The last is their roughness."""
    strangeness: Floats
    """How far each is from anything in the references."""
    probabilities: Floats
    """(..., colours)"""
    palette: Floats
    """(colours, 2)"""
    references: float = math.inf
    """How many photos it rests on, where that is known."""

    def places(self) -> Floats:
        """(height, width, 2), in units of the longer side."""
        return np.moveaxis(np.indices(self.grey.shape, f32), 0, 2) / f32(max(self.grey.shape))

    def calmed(self) -> "ColorPosterior":
        """Without fine texture, which is no edge."""
        return replace(self, grey=cv2.medianBlur(cv2.medianBlur(self.grey, 5), 5))

    @property
    def plainness(self) -> Floats:
        """1 on a clear sky, 0 on grass."""
        return 1 - _ramp(self.traits[..., -1], *_PLAIN)

    def smooth(self, planes: Floats, reach: float) -> Floats:
        """Spread planes over about `reach` (a share of the longer side), up to edges in grey or in traits."""
        strength = f32(reach * max(self.grey.shape)) ** 2
        return smooth_within_edges(planes, *(strength * each for each in self._ties))

    def pooled(self, planes: Floats) -> Floats:
        """Planes from the backbone, shared over each plain surface.

        Water beside a bather looks a little like the bather to it, but has no edge to the other water.
        """
        plain, by_roughness = self.plainness[..., None], replace(self, traits=self.traits[..., -1:])
        sums = by_roughness.smooth(np.dstack([planes * plain, plain + f32(1e-4)]), 0.3)
        return np.asarray(planes + plain * (sums[..., :-1] / sums[..., -1:] - planes))

    @cached_property
    def _ties(self) -> list[Floats]:
        across, down = barriers(self.grey.T, self.traits.swapaxes(0, 1)).T, barriers(self.grey, self.traits)
        return [np.exp(-np.minimum(each, 30)) for each in (across, down)]


def mean_field(belief: ColorPosterior) -> ColorPosterior:
    """The belief after each region that is alike has settled on one family of hues.

    These are mean-field steps (Krähenbühl and Koltun, 2011), with the messages passed through soft regions.
    The stranger a region is, the less its pixels' own votes count.
    """
    members = _regions(belief)
    shares = members.T / (members.sum(0)[:, None] + f32(1e-6))
    strangeness = members @ (shares @ belief.strangeness.reshape(-1, 1))
    doubt = _ramp(strangeness, _WELL_KNOWN, _KNOWN)
    own = belief.probabilities.reshape(belief.grey.size, -1)
    own = own + (f32(0.1) + f32(0.5) * doubt) * (members @ (shares @ own) - own)
    # Grey has no hue, so it neither gains nor loses: agreeing on colours themselves would favour it.
    hues = belief.palette / np.sqrt(np.square(belief.palette).sum(1, keepdims=True) + f32(100))
    agreed = own
    for _ in range(2):
        agreed = own * np.exp((members @ (shares @ (agreed @ hues)) * (f32(0.35) + f32(0.75) * doubt)) @ hues.T)
        agreed /= agreed @ np.ones((len(hues), 1), f32) + f32(1e-12)
    strangeness = np.maximum(strangeness.reshape(*belief.grey.shape, 1), belief.strangeness[..., None] - f32(0.02))
    return replace(
        belief,
        probabilities=agreed.reshape(belief.probabilities.shape),
        strangeness=belief.calmed().pooled(strangeness)[..., 0],
    )


def geometric_median(belief: ColorPosterior) -> tuple[Floats, Floats]:
    """Each pixel's colour, and the mean distance from it to the pixel's other likely colours.

    The colour is the histogram's geometric median (by Weiszfeld's iteration), which sides with the stronger of
    two rivals where a mean would mix them to brown. A small reward for chroma keeps it from playing safe.
    """
    palette = belief.palette
    flat = belief.probabilities.reshape(-1, len(palette))
    weighed_palette = np.column_stack([palette, np.ones(len(palette), f32)])
    colors = flat @ palette
    for _ in range(4):
        distances = np.sqrt(squared_distances(colors, palette) + f32(9))
        pulls = (flat / distances) @ weighed_palette
        outwards = colors / np.sqrt(np.einsum("ij,ij->i", colors, colors) + 100)[:, None]
        colors = (pulls[:, :2] + f32(_BOLDNESS + 0.17 / belief.references) * outwards) / pulls[:, 2:].clip(1e-3)
    return colors.reshape(*belief.grey.shape, 2), np.einsum("ij,ij->i", flat, distances).reshape(belief.grey.shape)


def familiarity(belief: ColorPosterior) -> Floats:
    """1 for things that the references show, falling to 0 for things unlike anything in them."""
    return 1 - _ramp(belief.strangeness, _KNOWN, _STRANGE)


def desaturate_novel(belief: ColorPosterior, colors: Floats) -> Floats:
    """Unfamiliar things keep a little of their warmth, and lose the colour that they borrowed from the scene."""
    allowance = 0.35 / belief.references**2  # beside one photo all is strange, and must still get some colour
    lost = f32(0.85) * _ramp(_with_rims(belief), _KNOWN + allowance, _STRANGE + 3 * allowance)
    warmth = np.minimum((colors @ _EARTH).clip(0, 13), 40 * (1 - belief.grey))[..., None] * _EARTH
    return np.asarray(colors + lost[..., None] * (warmth - colors))


def smooth_surfaces(belief: ColorPosterior, colors: Floats, spread: Floats) -> Floats:
    """Smooth colours over whole surfaces, where these are plain, or few or unlike references make them patchy."""
    if belief.references == math.inf:  # only the backbone can tell where a surface ends
        return colors
    with_chroma = np.dstack([colors, np.hypot(colors[..., 0], colors[..., 1])])
    smoothed = _from_the_sure(belief.calmed(), with_chroma, spread, 0.12)
    a, b, chroma = np.split(smoothed, 3, 2)
    wide = smoothed[..., :2] * np.minimum((chroma + 1) / (np.hypot(a, b) + 1), 1.4)  # mixing hues must not dull them
    doubt = _ramp(belief.strangeness, _WELL_KNOWN, _KNOWN) + f32(np.clip(8 / belief.references - 0.6, 0, 0.6))
    share = np.maximum(f32(0.8) * np.minimum(doubt, 1), belief.plainness)
    evened = (colors + share[..., None] * (wide - colors)) * f32(1 + _REGAINED)
    return _where_new(belief, evened, colors)


def guided_upsample(belief: ColorPosterior, colors: Floats, spread: Floats) -> Floats:
    """Snap colours to edges."""
    return _where_new(belief, _from_the_sure(belief, colors, spread, 0.035) * f32(1 + _REGAINED), colors)


def _with_rims(belief: ColorPosterior) -> Floats:
    """Strangeness, widened on busy ground, where a dull rim does not show.

    A patch that is half a face and half leaves looks familiar enough, and would turn the face green.
    """
    width = 2 * round(_RIM * belief.grey.size**0.5) + 1
    widened = cv2.dilate(belief.strangeness, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))
    return np.asarray(widened + belief.plainness * (belief.strangeness - widened))


def _where_new(belief: ColorPosterior, smoothed: Floats, colors: Floats) -> Floats:
    """Where a reference shows the very same thing, as a colour still of a film does, smoothing only loses detail."""
    return np.asarray(colors + _ramp(belief.strangeness, *_SEEN)[..., None] * (smoothed - colors))


def _from_the_sure(belief: ColorPosterior, planes: Floats, spread: Floats, reach: float) -> Floats:
    """Smooth, with sure pixels counting most. The rim of a sky is unsure, and so loses its neighbour's colour."""
    weights = spread[..., None] ** f32(-2)
    smoothed = belief.smooth(np.dstack([planes * weights, weights]), reach)
    return smoothed[..., :-1] / smoothed[..., -1:]


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray((values - f32(low)) / f32(high - low)).clip(0, 1)


def _regions(belief: ColorPosterior) -> Floats:
    """(pixels, regions): soft membership in clusters of traits, grey and place."""
    features = np.dstack([belief.traits / 0.2, belief.grey / 0.12, belief.places() / 0.5])
    features = features.reshape(belief.grey.size, -1)
    centres, _ = k_means(features[:: 1 + len(features) // 1500], _REGIONS, np.random.default_rng(0))
    scores = closeness(features, centres) - f32(0.5) * np.einsum("ij,ij->i", features, features)[:, None]
    members: Floats = np.exp(np.maximum(scores, -60, out=scores), out=scores)
    members /= members @ np.ones((len(centres), 1), f32)
    return members

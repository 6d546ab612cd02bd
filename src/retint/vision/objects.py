"""Which pixels of a picture belong together: soft regions, smoothing up to outlines, and the object at a spot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.components import closeness, k_means, squared_distances, unit_length
from retint.vision.filters import smooth_within_edges
from retint.vision.planes import surface_planes
from retint.vision.prior import PriorPrediction
from retint.vision.runtime import Network

f32 = np.float32

_REGIONS, _REGION_SAMPLE = 32, 1500
_REGION_SHARPNESS = 24
"""Of the softmax that shares a pixel among regions. Less mixes objects, and more draws seams on plain ground."""
_EMBEDDING_STEP, _GREY_STEP = 0.08, 0.03
"""A difference between neighbours of this size weakens their tie by a factor of e."""

WEIGHTS = Path(__file__).with_suffix(".onnx")
"""The object decoder, which `training/hints` makes."""
_SAME_AS_SEED = 0.005
_MEAN_SHIFT_REACHES = 0.06, 0.06, 0.3
"""Shares of the longer side. The first steps look only nearby, or a large backdrop would pull the mean to itself."""
_SEED_DISCOUNT = 0.15
"""A seed's own similarity still counts, less this, because a stroke may cross several things."""
_GENEROSITY, _SELECTION_REACH = 0.02, 0.3
"""The first is added to similarities, because half a garment looks worse than a little too much."""
_SURE_PART = 0.66
SELECTION_RAMP = 0.45, 0.55
"""The similarities over which a mask rises from 0 to 1."""

_SKIN_HUES, _SKIN_CHROMAS = (25, 68), (11, 50)
SKIN_RAMP = 0.08, 0.3
"""A pixel that is this much likelier to be skin than a seed starts, and ends, being left out of the seed's object."""

_TEXTURE_WEIGHTS = np.array([4.8, 3, 2, 0.55, 0.55], f32)
"""Without the prior: of a pixel's typical grey, roughness, own grey, row and column."""

_decoder = Network(WEIGHTS)


@dataclass(frozen=True, eq=False)
class ObjectMap:
    """A picture on a small grid, described so that the pixels of one object are close to each other."""

    grey: Floats
    """(rows, columns) in 0..1."""
    embedding: Floats
    """(rows, columns, n): close for pixels that are likely to share a colour. Unrelated ones are about 1 apart."""
    _describe: Callable[[], list[Floats]]
    """Makes `descriptors`. Only hints and selections need them."""
    skin: Floats | None = None
    """(rows, columns): the prior's probability of the colours of skin."""

    @classmethod
    def from_prior(cls, prediction: PriorPrediction) -> Self:
        grey, embedding = prediction.grey, prediction.embedding
        a, b = prediction.palette.T
        hue, chroma = np.degrees(np.arctan2(b, a)), np.hypot(a, b)
        is_skin = (hue.clip(*_SKIN_HUES) == hue) & (chroma.clip(*_SKIN_CHROMAS) == chroma)
        describe = partial(_decoder, **prediction.inputs)
        return cls(grey, embedding, describe, prediction.probabilities @ is_skin.astype(f32))

    @classmethod
    def from_texture(cls, grey: Floats, working_grey: Floats) -> Self:
        """Without the backbone: by grey, roughness and place. `working_grey` is a sharper copy of `grey`."""
        embedding = np.dstack(
            [surface_planes(working_grey, (len(grey), grey.shape[1])), grey, pixel_places(grey.shape)]
        )
        embedding *= _TEXTURE_WEIGHTS
        return cls(grey, embedding, partial(list, [embedding]))

    def pool(self, values: Floats) -> Floats:
        """Each pixel's `values` (rows, columns, n) replaced by the mean over the soft regions that it belongs to."""
        members = self._members
        means = members.T @ values.reshape(len(members), -1) / (members.sum(0)[:, None] + f32(1e-6))
        return np.reshape(members @ means, values.shape)

    def smooth(self, planes: Floats, reach: float, sensitivity: int = 1) -> Floats:
        """Spread planes (rows, columns, n) over about `reach`, a share of the longer side, but not across outlines.

        With a higher `sensitivity`, that many times fainter outlines stop them.
        """
        strength = f32(reach * max(self.grey.shape)) ** 2
        return smooth_within_edges(planes, *(strength * (each + f32(1e-9)) ** sensitivity for each in self._ties))

    def pixels_at(self, places: Floats) -> Array:
        """The numbers of the pixels at (n, 2) places, given down and across as shares of the height and width."""
        shape = np.array(self.grey.shape)
        return np.asarray(np.ravel_multi_index(tuple((places * shape).astype(int).T), self.grey.shape, mode="clip"))

    def similarity(self, seeds: Array) -> Floats:
        """(rows, columns, len(seeds)): 1 for a pixel just like the seed of that number, 0 for an unrelated one."""
        rows = self.descriptors[0].reshape(self.grey.size, -1)
        return np.reshape(1 - squared_distances(rows, rows[seeds]) / 2, (*self.grey.shape, -1))

    def select(self, similarity: Floats) -> Floats:
        """Masks (rows, columns, objects) in 0..1, from each pixel's greatest `similarity` to each object's seeds.

        A seed shows only one fold of its object, or lies on a crack. The mean of what it finds says more.
        """
        seeds = similarity >= similarity.max((0, 1)) - f32(_SAME_AS_SEED)
        rows, allowed = self.descriptors[0].reshape(self.grey.size, -1), self._without_skin(seeds)
        gaps = np.dstack([cv2.distanceTransform(np.uint8(~each), cv2.DIST_L2, 3) for each in np.moveaxis(seeds, 2, 0)])
        lengths, reached = np.linalg.norm(rows, axis=1), similarity
        for reach in _MEAN_SHIFT_REACHES:
            nearby = allowed * np.exp(-np.square(gaps / f32(reach * max(self.grey.shape))) / 2)
            members = (_ramp(reached, *SELECTION_RAMP) * nearby).reshape(len(rows), -1) + f32(1e-9)
            centres = unit_length(members.T @ rows) * (lengths @ members / members.sum(0))[:, None]
            to_centres = 1 - squared_distances(rows, centres).reshape(similarity.shape) / 2
            reached = np.maximum(similarity - f32(_SEED_DISCOUNT), to_centres)
        scores = self.smooth(reached + f32(_GENEROSITY), _SELECTION_REACH)
        return _hysteresis(_ramp(scores, *SELECTION_RAMP) * allowed, seeds | (scores > _SURE_PART))

    def _without_skin(self, seeds: Array) -> Floats:
        """Masks that are 0 on skin, unless an object's `seeds`, a mask, are on skin too.

        Hands lie on garments and are smaller than a patch, so features alone would take them along.
        """
        if self.skin is None:
            return np.ones(seeds.shape, f32)
        at_seeds = (self.skin[..., None] * seeds).sum((0, 1)) / seeds.sum((0, 1), f32)
        return 1 - _ramp(self.skin[..., None] - at_seeds, *SKIN_RAMP)

    @cached_property
    def descriptors(self) -> list[Floats]:
        """(rows, columns, n) each: what `similarity` compares and, with the prior, a context for the hint network."""
        return self._describe()

    @cached_property
    def _members(self) -> Floats:
        """(pixels, regions), with rows that sum to 1."""
        rows = self.embedding.reshape(self.grey.size, -1)
        centres, _ = k_means(rows[:: 1 + len(rows) // _REGION_SAMPLE], _REGIONS, np.random.default_rng(0))
        scores = closeness(rows, centres) - f32(0.5) * np.einsum("ij,ij->i", rows, rows)[:, None]
        members: Floats = np.exp(np.maximum(scores * f32(_REGION_SHARPNESS), -60))
        members /= members @ np.ones((len(centres), 1), f32)
        return members

    @cached_property
    def _ties(self) -> list[Floats]:
        def tie(axis: int) -> Floats:
            change = np.diff(self.embedding, axis=axis)
            steps = np.sqrt(np.einsum("...i,...i", change, change)) / f32(_EMBEDDING_STEP)
            return np.asarray(np.exp(-np.minimum(steps + np.abs(np.diff(self.grey, axis=axis)) / f32(_GREY_STEP), 30)))

        return [tie(1), tie(0)]


def pixel_places(shape: tuple[int, ...]) -> Floats:
    """(rows, columns, 2): each pixel's row and column, as shares of the longer side."""
    return np.moveaxis(np.indices(shape, f32), 0, 2) / f32(max(shape))


def _hysteresis(masks: Floats, sure: Array) -> Floats:
    """Only the connected parts of each mask that hold a sure pixel. The others would be blotches on like things."""
    for mask, anchors in zip(np.moveaxis(masks, 2, 0), np.moveaxis(sure, 2, 0), strict=True):
        labels = cv2.connectedComponents(np.uint8(mask > 0))[1]
        mask *= np.bincount(labels[anchors], minlength=labels.max() + 1)[labels] > 0
    return masks


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.clip((values - f32(low)) / f32(high - low), 0, 1))

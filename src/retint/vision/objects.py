"""Which pixels of a picture belong together: soft regions, smoothing up to outlines, and the object at a spot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.bilateral_grid import BilateralGrid
from retint.vision.components import closeness, k_means, principal_axes, squared_distances, unit_length
from retint.vision.filters import smooth_within_edges
from retint.vision.planes import surface_planes
from retint.vision.prior import PriorPrediction

f32 = np.float32

_REGIONS, _REGION_SAMPLE = 32, 1500
_REGION_SHARPNESS = 24
"""Of the softmax that shares a pixel among regions. Less mixes objects, and more draws seams on plain ground."""
_EMBEDDING_STEP, _GREY_STEP = 0.08, 0.03
"""A difference between neighbours of this size weakens their tie by a factor of e."""

_FEATURE_AXES = 24
_SURELY_INSIDE, _SURELY_OUTSIDE = 0.61, 0.39
"""The similarities to a seed between which a pixel is left for the classifier to decide."""
_INSIDE_WEIGHT, _RIDGE = 1.5, 0.003
_CLASSIFIER_SAMPLE = 4000
_SELECTION_REACH = 0.2
_SELECTION_RAMP = 0.48, 0.62
"""The classifier's scores over which a mask rises from 0 to 1."""

_SKIN_HUES, _SKIN_CHROMAS = (25, 68), (11, 50)
_SKIN_RAMP = 0.1, 0.35
"""A pixel that is this much likelier to be skin than a seed starts, and ends, being left out of the seed's object."""

_TEXTURE_WEIGHTS = np.array([4.8, 3, 2, 0.55, 0.55], f32)
"""Without the prior: of a pixel's typical grey, roughness, own grey, row and column."""


@dataclass(frozen=True, eq=False)
class ObjectMap:
    """A picture on a small grid, described so that the pixels of one object are close to each other."""

    grey: Floats
    """(rows, columns) in 0..1."""
    embedding: Floats
    """(rows, columns, n): close for pixels that are likely to share a colour. Unrelated ones are about 1 apart."""
    _describe: Callable[[], Floats]
    """Makes the (rows, columns, m) descriptors that `similarity` compares. Only hints and selections need them."""
    skin: Floats | None = None
    """(rows, columns): the prior's probability of the colours of skin."""

    @classmethod
    def from_prior(cls, prediction: PriorPrediction) -> Self:
        grey, embedding = prediction.grey, prediction.embedding
        a, b = prediction.palette.T
        hue, chroma = np.degrees(np.arctan2(b, a)), np.hypot(a, b)
        is_skin = (hue.clip(*_SKIN_HUES) == hue) & (chroma.clip(*_SKIN_CHROMAS) == chroma)
        describe = partial(_with_features, embedding, prediction.features, grey)
        return cls(grey, embedding, describe, prediction.probabilities @ is_skin.astype(f32))

    @classmethod
    def from_texture(cls, grey: Floats, working_grey: Floats) -> Self:
        """Without the backbone: by grey, roughness and place. `working_grey` is a sharper copy of `grey`."""
        embedding = np.dstack(
            [surface_planes(working_grey, (len(grey), grey.shape[1])), grey, pixel_places(grey.shape)]
        )
        embedding *= _TEXTURE_WEIGHTS
        return cls(grey, embedding, partial(np.asarray, embedding))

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
        rows = self._descriptors.reshape(self.grey.size, -1)
        return np.reshape(1 - squared_distances(rows, rows[seeds]) / 2, (*self.grey.shape, -1))

    def select(self, similarity: Floats) -> Floats:
        """Masks (rows, columns, objects) in 0..1, from each pixel's greatest `similarity` to each object's seeds.

        A seed shows only one fold of its object. So the pixels clearly like it and those clearly unlike it train a
        linear classifier, which decides the rest.
        """
        rows = np.dstack([self._descriptors, np.ones_like(self.grey)]).reshape(self.grey.size, -1)
        allowed = self.without_skin(similarity)
        known = (similarity * allowed).reshape(len(rows), -1)
        scores = np.column_stack([_classified(rows, each) for each in known.T]).reshape(similarity.shape)
        return _ramp(self.smooth(scores, _SELECTION_REACH), *_SELECTION_RAMP) * allowed

    def without_skin(self, similarity: Floats) -> Floats:
        """Masks that are 0 on skin, unless an object's seeds are on skin too.

        Hands lie on garments and are smaller than a patch, so features alone would take them along.
        """
        if self.skin is None:
            return np.ones_like(similarity)
        seeds = similarity >= similarity.max((0, 1)) - f32(0.02)
        at_seeds = (self.skin[..., None] * seeds).sum((0, 1)) / seeds.sum((0, 1), f32)
        return 1 - _ramp(self.skin[..., None] - at_seeds, *_SKIN_RAMP)

    @cached_property
    def _descriptors(self) -> Floats:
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


def _with_features(embedding: Floats, features: Floats, grey: Floats) -> Floats:
    """The embedding joins things of one likely colour. The backbone tells them apart, and ignores stripes."""
    rows = features[:, :, -1].reshape(-1, features.shape[3])
    rows = rows - rows.mean(0)
    components = unit_length(rows @ principal_axes(rows, _FEATURE_AXES, np.random.default_rng(0))[0])
    enlarged = BilateralGrid(grey).enlarge(components.reshape(*features.shape[:2], -1))
    return np.asarray(np.dstack([embedding, unit_length(enlarged)]) * f32(0.5**0.5))


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.clip((values - f32(low)) / f32(high - low), 0, 1))


def _classified(rows: Floats, similarity: Floats) -> Floats:
    """Weighted ridge regression of 1 inside and 0 outside."""
    step = 1 + len(rows) // _CLASSIFIER_SAMPLE
    sample = np.append(np.arange(0, len(rows), step), similarity.argmax())
    inside = similarity[sample] > _SURELY_INSIDE
    weights = np.where(inside, f32(_INSIDE_WEIGHT), similarity[sample] < _SURELY_OUTSIDE)
    weighted = rows[sample].T * (weights / weights.sum())
    gram = weighted @ rows[sample] + _RIDGE * np.eye(rows.shape[1])
    scores = rows @ np.linalg.solve(gram, weighted @ inside.astype(f32)).astype(f32)
    return np.asarray(scores / max(scores[sample][inside].mean(), 0.1))  # the penalty shrinks a small object's scores

"""Which pixels of a picture belong together: soft regions, smoothing up to outlines, and likeness to a spot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.components import closeness, k_means, squared_distances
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
_SKIN_HUES, _SKIN_CHROMAS = (25, 68), (11, 50)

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

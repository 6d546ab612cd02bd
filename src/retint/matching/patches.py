"""A picture as a grid of patches, each with its colours and a description of what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retint.colormap.pairs import LabImage
from retint.core.arrays import Array, Floats
from retint.matching.look import to_opponent
from retint.vision.backbone import Backbone
from retint.vision.components import unit_length
from retint.vision.filters import resize, shape_of_area
from retint.vision.mounts import find_photograph
from retint.vision.planes import stretched
from retint.vision.prior import GREYS_PER_TOKEN, decode_features
from retint.vision.probes import built_in_probes

f32 = np.float32

THING, SKIN, HAIR = range(3)
"""The kinds of patch. Hair includes the doubtful patches around a head."""

_PATCHES = 560
_SAMPLES = 4
"""Along each side of a patch."""
_LEAST_COVERAGE = 0.2
_SKIN_SCORE, _PERSON_SCORE = 0.7, 0.5
_NEUTRAL_RADIUS = 6
"""In a*b*: a colour within about this of grey is neutral."""
_SKIN_HUES, _SKIN_CHROMAS, _SKIN_LIGHTNESS = (24, 72), (8, 40), 15
"""What skin of any tone is within under ordinary light, for use without the backbone."""


@dataclass(frozen=True, eq=False)
class ScenePatches:
    features: Floats
    """(n, d), of unit length."""
    colors: Floats
    """(n, 16, 3): samples of each patch in opponent coordinates, from dark to light."""
    color_weights: Floats
    """(n, 16)"""
    kinds: Array
    """(n,): THING, SKIN or HAIR."""
    neutrality: Floats
    """(n,): the probability that what the patch shows is white, grey or black."""
    cells: Array
    """(n,): each patch's flat index in its picture's grid. Transparent and masked patches are left out."""

    @property
    def weights(self) -> Floats:
        return np.asarray(self.color_weights.mean(1))

    def __getitem__(self, chosen: slice) -> "ScenePatches":
        return ScenePatches(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["ScenePatches"]) -> "ScenePatches":
        return cls(*(np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True)))


def grid_shape(image: LabImage) -> tuple[int, int]:
    return shape_of_area(image.lab.shape, _PATCHES)


def describe(image: LabImage, backbone: Backbone | None) -> ScenePatches:
    """The backbone sees a grey copy, so that no cast changes what a patch is taken for.

    Without a backbone, a patch is described by its colour, relative to the rest of its picture.
    """
    rows, columns = grid_shape(image)
    lab, weights, cells = _samples(image, rows, columns)
    if backbone is None:
        means = lab.mean(1)
        features, kinds = _color_features(means, cells // columns / rows), np.where(_like_skin(means), SKIN, THING)
        return ScenePatches(features, to_opponent(lab), weights, kinds, np.ones(len(cells), f32), cells)

    grey = stretched(image.lightness)
    prior = decode_features(backbone.features(grey, (rows, columns)), grey, stride=GREYS_PER_TOKEN)
    tokens = unit_length(backbone.normalized(prior.features, (9, 12)).reshape(rows * columns, 2, -1)[cells])
    skin, hair = (tokens[:, 1] @ built_in_probes()[name] for name in ("skin", "hair"))
    kinds = np.select([skin > _SKIN_SCORE, skin + hair > _PERSON_SCORE], [SKIN, HAIR], THING)
    neutrality = prior.probabilities @ np.exp(-(prior.palette**2).sum(1) / (2 * _NEUTRAL_RADIUS**2))
    features = unit_length(tokens.reshape(len(cells), -1))
    return ScenePatches(features, to_opponent(lab), weights, kinds, neutrality.reshape(-1)[cells], cells)


def _samples(image: LabImage, rows: int, columns: int) -> tuple[Floats, Floats, Array]:
    """The (n, 16, 3) L*a*b* samples of the patches that count, their weights, and those patches' indices."""
    # A frame, a mount or a film's black bars say nothing of the look.
    weight = image.weight if image.masked else image.weight * find_photograph(image.lightness)
    weight = weight if weight.any() else image.weight
    fine = 2 * _SAMPLES * rows, 2 * _SAMPLES * columns
    fine_weight = resize(weight, fine)
    lab = resize(image.lab * weight[..., None], fine) / np.maximum(fine_weight, f32(1e-6))[..., None]
    # One of each four samples is taken, not their mean, to keep the contrast. A thin mask still finds its pixels.
    both = np.dstack([lab, fine_weight]).reshape(rows, _SAMPLES, 2, columns, _SAMPLES, 2, 4)
    both = both.transpose(0, 3, 1, 4, 2, 5, 6).reshape(rows * columns, _SAMPLES**2, 4, 4)
    both = np.take_along_axis(both, both[..., 3].argmax(2)[..., None, None], 2)[:, :, 0]
    coverage = both[..., 3].mean(1)
    cells = np.flatnonzero(coverage >= _LEAST_COVERAGE * coverage.max())
    colors, weights = both[cells, :, :3], both[cells, :, 3] / coverage.max()
    means = np.einsum("nsc,ns->nc", colors, weights) / weights.sum(1, keepdims=True)
    colors = np.where(weights[..., None] > 0, colors, means[:, None])
    order = colors[..., 0].argsort(1)
    return np.take_along_axis(colors, order[..., None], 1), np.take_along_axis(weights, order, 1), cells


def _color_features(means: Floats, heights: Floats) -> Floats:
    """Unit vectors whose cosine falls as the patches' ranks in colour and in height move apart."""
    deviations = means - np.median(means, 0)
    spreads = deviations.std(0) + np.array([2, 4, 4])
    angles = np.column_stack([np.tanh(deviations / spreads / 2) * (1.5, 1, 1), heights * 0.6])
    return np.hstack([np.cos(angles), np.sin(angles)], dtype=f32) / 2


def _like_skin(lab: Floats) -> Array:
    chroma, hue = np.hypot(lab[:, 1], lab[:, 2]), np.degrees(np.arctan2(lab[:, 2], lab[:, 1]))
    within = (hue == hue.clip(*_SKIN_HUES)) & (chroma == chroma.clip(*_SKIN_CHROMAS))
    return np.asarray(within & (lab[:, 0] > _SKIN_LIGHTNESS))

"""A picture as a grid of patches, each with its colours and a description of what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retint.color.space import SRGB
from retint.colormap.pairs import LabImage
from retint.core.arrays import Array, Floats
from retint.vision.backbone import Backbone
from retint.vision.filters import resize, scaled_shape
from retint.vision.heads import is_head

f32 = np.float32

GRID = 32
_SAMPLES = 4
_SKIN_REACH = 9


@dataclass(frozen=True, eq=False)
class Patches:
    features: Floats
    """(n, d), of unit length."""
    colors: Floats
    """(n, 16, 3): samples of each patch, from dark to light."""
    color_weights: Floats
    """(n, 16)"""
    is_person: Array
    cells: Array
    """(n,): each patch's flat index in its picture's grid. Transparent and masked patches are left out."""

    @property
    def weights(self) -> Floats:
        return np.asarray(self.color_weights.mean(1))

    @classmethod
    def joined(cls, parts: Sequence["Patches"]) -> "Patches":
        return cls(*(np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True)))


def grid_shape(view: LabImage) -> tuple[int, int]:
    return scaled_shape(view.lab.shape, GRID)


def describe(view: LabImage, backbone: Backbone | None) -> Patches:
    """Without a backbone, a patch is described by its colour, relative to the rest of its picture."""
    rows, columns = grid_shape(view)
    fine = 2 * _SAMPLES * rows, 2 * _SAMPLES * columns
    weight = resize(view.weight, fine)
    lab = resize(view.lab * view.weight[..., None], fine) / np.maximum(weight, f32(1e-6))[..., None]
    # Every other sample is taken, not their mean, to keep the contrast. A thin mask still finds its pixels.
    both = np.dstack([lab, weight]).reshape(rows, _SAMPLES, 2, columns, _SAMPLES, 2, 4)
    both = both.transpose(0, 3, 1, 4, 2, 5, 6).reshape(rows * columns, _SAMPLES**2, 4, 4)
    both = np.take_along_axis(both, both[..., 3].argmax(2)[..., None, None], 2)[:, :, 0]
    coverage = both[..., 3].mean(1)
    cells = np.flatnonzero(coverage >= 0.2 * coverage.max())
    colors, weights = both[cells, :, :3], both[cells, :, 3] / coverage.max()
    means = np.einsum("nsc,ns->nc", colors, weights) / weights.sum(1, keepdims=True)
    colors = np.where(weights[..., None] > 0, colors, means[:, None])
    order = colors[..., 0].argsort(1)
    colors, weights = np.take_along_axis(colors, order[..., None], 1), np.take_along_axis(weights, order, 1)

    if backbone is None:
        return Patches(_color_features(means, cells // columns / rows), colors, weights, _like_skin(means), cells)
    tokens = backbone.tokens(SRGB.lab_to_rgb(view.lab), long_side=GRID, blocks=(9, 12))
    tokens = tokens.reshape(rows * columns, 2, -1)[cells]
    features = (tokens / np.linalg.norm(tokens, axis=2, keepdims=True)).reshape(len(cells), -1) * f32(0.5**0.5)
    return Patches(features, colors, weights, _with_bare_skin(is_head(tokens[:, 1]), means), cells)


def _color_features(means: Floats, heights: Floats) -> Floats:
    """Unit vectors whose cosine falls as the patches' ranks in colour and in height move apart."""
    deviations = means - np.median(means, 0)
    spreads = deviations.std(0) + np.array([2, 4, 4])
    angles = np.column_stack([np.tanh(deviations / spreads / 2) * (1.5, 1, 1), heights * 0.6])
    return np.hstack([np.cos(angles), np.sin(angles)], dtype=f32) / 2


def _like_skin(lab: Floats) -> Array:
    """The colours that skin of any tone has under ordinary light."""
    chroma, hue = cv2.cartToPolar(lab[:, 1].copy(), lab[:, 2].copy(), angleInDegrees=True)
    return np.asarray((np.abs(hue.ravel() - 48) < 24) & (np.abs(chroma.ravel() - 24) < 16) & (lab[:, 0] > 15))


def _with_bare_skin(heads: Array, means: Floats) -> Array:
    """Heads, and whatever has the colour of their faces: arms and hands."""
    if heads.sum() < 3:
        return heads
    colors = means[heads]
    face = np.median(colors[colors[:, 1] >= np.median(colors[:, 1])], 0)
    if np.hypot(face[1], face[2]) < _SKIN_REACH:
        return heads
    return np.asarray(heads | (np.linalg.norm((means - face) * (0.5, 1, 1), axis=1) < _SKIN_REACH))

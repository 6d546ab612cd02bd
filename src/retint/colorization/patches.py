"""A reference as an unordered set of patches. This is all that the `semantic` method learns from, and saves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.pretrained import prior_of
from retint.colorization.reference import Reference
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays, cached, digest
from retint.vision.bilateral_grid import TONES, BilateralGrid
from retint.vision.filters import resize
from retint.vision.prior import PriorPrediction, prior_version

f32 = np.float32
DIMENSIONS = 192
COLOR, PRIOR_PLANES, WEIGHT = slice(0, 2), slice(2, 7), slice(7, 8)
"""The columns of `Patches.tones`."""
PRIOR_COLOR = slice(4, 6)
"""Among them, the prior's a*b*."""
_BASIS = Path(__file__).with_name("patch_basis.npy")
"""The mean and principal axes of the backbone's features. Saved files depend on it, so it never changes."""
_FEATURE_STEP = 0.2
"""Components are stored as int8 in steps of this."""
_BLOCKS_PER_SIDE = 4


@dataclass(frozen=True, eq=False)
class Patches:
    """In random order."""

    features: Array
    """int8 (patches, DIMENSIONS): see `patch_features`."""
    tones: Array
    """float16 (patches, TONES, 8): for each tone of each patch, its weight, and the means times that weight."""
    folds: Array
    """uint8 (patches,): its block of the picture, by which a lone reference is cross-validated. It is not saved."""

    @classmethod
    def of(cls, reference: Reference) -> Self:
        """Through the cache."""
        return cls(**cached(digest("patches", prior_version(), reference.key), lambda: _extract(reference)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(each, name) for each in parts]) for name in ("features", "tones", "folds"))
        )

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.features[rows], self.tones[rows], self.folds[rows])

    def __len__(self) -> int:
        return len(self.features)

    def arrays(self) -> Arrays:
        return {"patch_features": self.features, "patch_tones": self.tones}

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        features = stored.array("patch_features", np.int8, None, DIMENSIONS)
        tones = stored.array("patch_tones", np.float16, len(features), TONES, WEIGHT.stop)
        stored.require(len(tones) and (tones[..., WEIGHT] >= 0).all(), "bad patches")
        return cls(features, tones, np.zeros(len(features), np.uint8))


def patch_features(features: Floats) -> Floats:
    """(patches, DIMENSIONS) from the backbone's features, in the units of `Patches.features`."""
    basis = _basis()
    return np.asarray((features.reshape(-1, len(basis)) - basis[:, 0]) @ basis[:, 1:] / f32(_FEATURE_STEP))


def prior_planes(prior: PriorPrediction, lightness: Floats) -> Floats:
    """(rows, columns, 5): L*, stretched grey, and the prior's a*, b* and spread. They outlast a retraining."""
    palette, chroma = prior.palette, np.hypot(*prior.palette.T)
    # Squaring favours the likeliest colour over the mean, which is dull.
    sums = np.square(prior.probabilities) @ (
        np.column_stack([palette, np.ones_like(chroma)]) * (1 + chroma[:, None] / 40)
    )
    variance = prior.probabilities @ np.square(chroma) - np.einsum("...i,...i", prior.mean, prior.mean)
    tones = resize(lightness, prior.grey.shape), prior.grey * f32(100)
    return np.dstack([*tones, sums[..., :2] / sums[..., 2:], np.sqrt(np.maximum(variance, 0))])


def _extract(reference: Reference) -> Arrays:
    lab, weights = reference.decode()
    return patch_arrays(prior_of(lab), lab, weights, int(reference.key, 16))


def patch_arrays(prior: PriorPrediction, lab: Floats, weights: Floats, seed: int) -> Arrays:
    """The fields of `Patches` for a colour picture, whose pixels count by `weights`."""
    shape, (rows, columns) = prior.grey.shape, prior.features.shape[:2]
    planes = np.dstack([resize(lab[..., 1:], shape), prior_planes(prior, lab[..., 0].copy()), np.ones(shape, f32)])
    weights = resize(weights / weights.max(), shape)
    tones = (
        BilateralGrid(prior.grey).gather(planes * weights[..., None], (rows, columns)).reshape(-1, TONES, WEIGHT.stop)
    )
    down, across = (np.arange(count) * _BLOCKS_PER_SIDE // count for count in (rows, columns))
    opacity = tones[..., WEIGHT].sum((1, 2))
    kept = np.random.default_rng(seed).permutation(np.flatnonzero(opacity >= opacity.max() / 2))
    return {
        "features": np.rint(patch_features(prior.features)[kept]).clip(-127, 127).astype(np.int8),
        "tones": tones[kept].astype(np.float16),
        "folds": (down[:, None] * _BLOCKS_PER_SIDE + across).ravel()[kept].astype(np.uint8),
    }


@cache
def _basis() -> Floats:
    return np.asarray(np.load(_BASIS), f32)

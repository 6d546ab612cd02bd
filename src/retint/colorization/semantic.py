"""The `semantic` method: a forest learns from the references, and the prior colours what they do not show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retint.colorization.color_forest import ColorForest, Example, Stored, quantized, ranges_of
from retint.colorization.patch_index import COMPONENTS, PatchIndex, PatchVotes
from retint.colorization.patches import COLOR, PRIOR_PLANES, WEIGHT, Patches, patch_features, prior_planes
from retint.colorization.posterior import Boldness, ColorPosterior
from retint.colorization.pretrained import prior_of
from retint.colorization.settings import ForestSettings
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.forest.nodes import Test
from retint.vision.bilateral_grid import TONE_FLOOR, BilateralGrid, tone_weights
from retint.vision.components import k_means, nearest, squared_distances
from retint.vision.filters import resize
from retint.vision.objects import ObjectMap
from retint.vision.prior import PriorPrediction

f32 = np.float32
_PLANES = 19 + COMPONENTS
_PALETTE = 64
_TRAINING_PATCHES = 5000
_RARE_TONE = 0.02, 0.27
"""Between these shares of its patch, a tone's chance of becoming a sample rises from 0 to 1."""
_DUPLICATE_PROBES, _DUPLICATE_DISTANCE = 24, 0.12
"""Two photos count as one if the median patch of one is this near to the other, relative to its own length."""

_BOLDNESS = Boldness(chroma=1.2, variety=0.26)
_COVERED, _NOVEL = 0.25, 0.7
"""The novelty up to which the references fully cover a pixel, and from which only the prior counts."""
_IDENTICAL, _DIFFERENT = 0.15, 0.27
"""The novelty up to which a reference's colours are copied, and from which they are not."""
_PICTURE_SHARE, _PICTURE_PERCENTILE = 0.6, 65
"""For copying, most of the picture must match as well: any two clear skies are alike."""


@dataclass(frozen=True, eq=False)
class SemanticMethod:
    index: PatchIndex
    forest: ColorForest
    ranges: Floats
    """(2, planes): the values that the forest reads as 0 and 255."""
    reference_count: int

    @classmethod
    def fit(cls, references: Sequence[Patches], settings: ForestSettings, seed: int) -> Self:
        rng, joined = np.random.default_rng(seed), Patches.join(references)
        order = rng.permutation(len(joined))  # also hides which patches came from one photo
        index = PatchIndex(joined.take(order))
        rows = np.arange(min(len(joined), _TRAINING_PATCHES))
        votes = index.ask_out_of_fold(rows, fold_numbers(references)[order])
        planes, colors = _samples(index.patches.tones[rows].astype(f32), votes, rng)
        ranges, (palette, _) = ranges_of(planes), k_means(colors, _PALETTE, rng)
        example = Example(quantized(planes[None], ranges), np.arange(len(planes)), colors, nearest(colors, palette))
        forest = ColorForest.fit([lambda: example], palette, settings, seed, tests=(Test.READ,))
        return cls(index, forest, ranges, len(references))

    def predict(self, lab: Floats, *, detail: int) -> ColorPosterior:
        return self.steer(prior_of(lab, detail), lab[..., 0].copy())

    def steer(self, prior: PriorPrediction, lightness: Floats) -> ColorPosterior:
        """The prior's histograms for a picture of this L*, mixed with the forest's."""
        objects, grid, cells = ObjectMap.from_prior(prior), BilateralGrid(prior.grey), prior.features.shape[:2]
        votes = self.index.ask(patch_features(prior.features), resize(prior.grey, cells).ravel())
        close, wide = (grid.read(votes.by_tone[:, n].reshape(*cells, -1, 5)) for n in range(2))
        by_patch = grid.enlarge(_patch_planes(votes).reshape(*cells, -1))
        planes = _forest_planes(prior_planes(prior, lightness), close, wide, by_patch)
        learnt = self.forest.probabilities(quantized(planes, self.ranges)).reshape(*prior.grey.shape, -1)

        novelty = objects.pool(by_patch[..., 2:3])
        coverage = np.clip((_NOVEL - novelty) / (_NOVEL - _COVERED), 0, 1)
        # At the usual novelty of a like scene, the prior counts as one more reference.
        share = coverage / (1 + np.square(novelty / f32(_COVERED)) / f32(self.reference_count))
        probabilities = np.dstack([learnt * share, prior.probabilities * (1 - share)])
        palette = np.vstack([self.forest.palette, prior.palette])
        mismatch = novelty + f32(_PICTURE_SHARE) * (f32(np.percentile(votes.novelty, _PICTURE_PERCENTILE)) - novelty)
        copied = np.clip((_DIFFERENT - mismatch) / (_DIFFERENT - _IDENTICAL), 0, 1)
        return ColorPosterior(
            objects, probabilities, palette, _BOLDNESS, coverage[..., 0], close[..., :2] * copied, copied
        )

    def arrays(self) -> Arrays:
        return self.index.patches.arrays() | self.forest.arrays() | {"ranges": self.ranges}

    @classmethod
    def restore(cls, stored: Stored, reference_count: int) -> Self:
        forest, ranges = ColorForest.restore(stored, _PLANES + 2), stored.array("ranges", f32, 2, _PLANES)
        return cls(PatchIndex(Patches.restore(stored)), forest, ranges, reference_count)


def _patch_planes(votes: PatchVotes) -> Floats:
    return np.hstack([votes.residual, votes.novelty, votes.components])


def _forest_planes(from_prior: Floats, close: Floats, wide: Floats, by_patch: Floats) -> Floats:
    """(..., _PLANES). Saved forests read these by number, so their order and meaning are part of the file format."""
    prior_color = from_prior[..., 2:4]
    guesses = close[..., :2], wide[..., :2], prior_color + wide[..., 2:], prior_color + by_patch[..., :2]
    a, b = np.split(np.mean(guesses, 0), 2, -1)
    turned = np.hypot(a, b), a + b, a - b  # a tree cuts only along planes
    return np.concatenate([from_prior, *guesses, a, b, *turned, by_patch[..., 2:]], -1)


def _samples(tones: Floats, votes: PatchVotes, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The forest's planes and the true a*b*, for the tones that each patch has much of."""
    shares = tones[..., WEIGHT][..., 0]
    patch, tone = np.nonzero(shares / shares.max() >= rng.uniform(*_RARE_TONE, shares.shape))
    means = tones[patch, tone] / tones[patch, tone, WEIGHT]
    sums = np.einsum(
        "nt,nvtc->vnc", tone_weights(means[:, PRIOR_PLANES][:, 1] / 100) + TONE_FLOOR, votes.by_tone[patch]
    )
    close, wide = sums[..., :-1] / (sums[..., -1:] + f32(1e-9))
    return _forest_planes(means[:, PRIOR_PLANES], close, wide, _patch_planes(votes)[patch]), means[:, COLOR]


def fold_numbers(references: Sequence[Patches]) -> Array:
    """Each patch's fold: its photo together with any near-duplicates, or its block if that leaves only one."""
    groups = np.arange(len(references))
    probes = np.concatenate([each.features[np.arange(_DUPLICATE_PROBES) % len(each)] for each in references]).astype(
        f32
    )
    lengths = np.einsum("ij,ij->i", probes, probes) + 1
    for number, each in enumerate(references):
        gaps = squared_distances(probes, each.features.astype(f32)).min(1) / lengths
        alike = np.median(gaps.reshape(len(references), -1), 1) < _DUPLICATE_DISTANCE
        groups[np.isin(groups, groups[alike])] = groups[number]
    return (
        np.repeat(groups, [len(each) for each in references])
        if len(set(groups)) > 1
        else Patches.join(references).folds.astype(int)
    )

"""The `local` method: a forest on planes of lightness, texture and position. It needs no backbone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np

from retint.colorization.color_forest import ColorForest, Example, Stored, quantized, ranges_of
from retint.colorization.posterior import Boldness, ColorPosterior
from retint.colorization.reference import SIDE, Reference, usable_pixels
from retint.colorization.settings import MOST_FOR_ONE_SCENE, ForestSettings
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.threads import parallel_map
from retint.forest.nodes import Test
from retint.vision.components import k_means, nearest
from retint.vision.filters import resize, scaled_shape, shape_of_area
from retint.vision.objects import ObjectMap
from retint.vision.planes import LOCAL_PLANES, is_grainy, local_planes, stretched, without_grain

f32 = np.float32
_PLANES = LOCAL_PLANES + 1
_TRAINING_CELLS, _CELLS = 11_500, 18_000
"""The size of the grid on which the forest learns, and on which it predicts."""
_PALETTE = 80
_TESTS = (Test.READ,) * 30 + (Test.X, Test.Y, Test.CIRCLE)
_BOLDNESS = Boldness(chroma=0.9, variety=0.19)
_SMOOTHING_REACH = 0.5
"""Short, because texture alone leaves gaps in outlines."""
_TONED = 1
"""A mean a*b* above this marks an old print."""


@dataclass(frozen=True, eq=False)
class LocalMethod:
    forest: ColorForest
    ranges: Floats
    """(2, planes): the values that the forest reads as 0 and 255."""

    @classmethod
    def fit(cls, references: Sequence[Reference], settings: ForestSettings, seed: int) -> Self:
        laid_out = lru_cache(MOST_FOR_ONE_SCENE)(_laid_out)
        some = parallel_map(laid_out, references[:: -(-len(references) // MOST_FOR_ONE_SCENE)])
        step = 2 * len(some) + 1
        ranges = ranges_of(np.concatenate([planes.reshape(-1, _PLANES)[::step] for planes, _, _ in some]))
        sample = np.concatenate([colors[::step] for _, _, colors in some])
        palette, _ = k_means(sample, _PALETTE, np.random.default_rng(seed))

        def example(reference: Reference) -> Example:
            planes, pixels, colors = laid_out(reference)
            return Example(quantized(planes, ranges), pixels, colors, nearest(colors, palette))

        examples = [partial(example, each) for each in references]
        return cls(ColorForest.fit(examples, palette, settings, seed, tests=_TESTS), ranges)

    def predict(self, lab: Floats, *, detail: int) -> ColorPosterior:
        lightness = resize(lab[..., 0].copy(), scaled_shape(lab.shape, min(SIDE * detail, max(lab.shape[:2]))))
        grey = stretched(lightness)
        if np.abs(lab[::4, ::4, 1:]).mean() > _TONED or is_grainy(lab[..., 0].copy()):
            grey = without_grain(grey)
            lightness = (lightness + grey * 100) / 2  # an old print's absolute tones are only half trusted
        planes = _planes(lightness, grey, _CELLS * detail**2)
        probabilities = self.forest.probabilities(quantized(planes, self.ranges)).reshape(*planes.shape[:2], -1)
        objects = ObjectMap.from_texture(resize(grey, planes.shape), grey)
        return ColorPosterior(objects, probabilities, self.forest.palette, _BOLDNESS, smoothing_reach=_SMOOTHING_REACH)

    def arrays(self) -> Arrays:
        return self.forest.arrays() | {"ranges": self.ranges}

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        return cls(ColorForest.restore(stored, _PLANES + 2), stored.array("ranges", f32, 2, _PLANES))


def _planes(lightness: Floats, grey: Floats, cells: int) -> Floats:
    shape = shape_of_area(grey.shape, cells)
    return np.dstack([resize(lightness, shape), local_planes(grey, shape)])


def _laid_out(reference: Reference) -> tuple[Floats, Array, Floats]:
    """Its planes, the numbers of the pixels to learn from, and their a*b*."""
    lab, weights = reference.decode()
    lightness = lab[..., 0].copy()
    planes = _planes(lightness, stretched(lightness), _TRAINING_CELLS)
    pixels = usable_pixels(resize(weights, planes.shape))
    return planes, pixels, resize(lab[..., 1:], planes.shape).reshape(-1, 2)[pixels]

"""The `local` and `semantic` methods: learning from planes of texture, and of what the backbone recognises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from retint.colorization import features
from retint.colorization.color_forest import ColorForest, Example, Stored
from retint.colorization.grey_image import GreyImage
from retint.colorization.patch_index import Patches, PatchIndex, PatchVotes
from retint.colorization.random_field import ColorPosterior
from retint.colorization.reference import Reference
from retint.colorization.settings import ForestSettings
from retint.colorization.stacked_networks import StackedNetworks
from retint.colorization.tokens import in_context, tokens_of
from retint.colorization.training import TrainingImage
from retint.core.arrays import Floats
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.forest.nodes import Test
from retint.vision.components import k_means, nearest
from retint.vision.planes import surface_planes

f32 = np.float32
REVISION = 5
"""Raised with any change to what is learnt: saved models and cached work of another revision are made again."""

_FIELD = 160
_PALETTE = 80
_UNTOLD = 0.35
"""The strangeness that `local`, which cannot measure it, takes all things to have: a usual one."""
_USUAL_COLOR = (2, 8)
_TESTS = (Test.READ,) * 30 + (Test.X, Test.Y, Test.CIRCLE)


@dataclass(frozen=True, eq=False)
class PlaneMethod:
    forest: ColorForest
    ranges: Floats
    memory: PatchIndex | None = None
    advisers: StackedNetworks | None = None
    """Like the memory, only for `semantic`."""

    @classmethod
    def fit(cls, references: Sequence[Reference], settings: ForestSettings, seed: int, *, semantic: bool) -> Self:
        rng, numbers = np.random.default_rng(seed), range(len(references))
        lessons = parallel_map(partial(TrainingImage.of, seed), references)
        memory: PatchIndex | None = None
        recalls: list[PatchVotes] = []
        if semantic:
            remembered = parallel_map(_remembered, lessons, "Studying the references")
            memory, recalls = PatchIndex.fit([each[0] for each in remembered], [each[1] for each in remembered], seed)

        planes = parallel_map(lambda n: features.planes_of(lessons[n].view, recalls[n] if semantic else None), numbers)
        step = 2 * len(lessons) + 1
        ranges = features.ranges_of(np.concatenate([each.reshape(-1, each.shape[2])[::step] for each in planes]))
        # One or two photos say as much about their own light as about the scene.
        shared_cast = (np.mean([each.mean_color() for each in lessons], 0) - _USUAL_COLOR) * 0.28 / len(lessons) ** 2
        guesses = [each[..., features.GUESS] if semantic else None for each in planes]
        colors = parallel_map(lambda n: lessons[n].targets(guesses[n], shared_cast), numbers)
        palette, _ = k_means(np.concatenate([each[::step] for each in colors]), _PALETTE, rng)

        def example(n: int) -> Example:
            stack = features.stack_of(planes[n], ranges)
            return Example(stack, lessons[n].pixels, colors[n], nearest(colors[n], palette))

        examples = parallel_map(example, numbers)
        makers = [partial(examples.__getitem__, n) for n in numbers]
        forest = ColorForest.fit(makers, palette, settings, seed, tests=_TESTS)
        if memory is None:
            return cls(forest, ranges)
        directions = [memory.directions(each) for each in recalls]
        return cls(forest, ranges, memory, StackedNetworks.fit(lessons, directions, colors, palette, seed))

    def predict(self, lightness: Floats, *, detail: int, worn: bool) -> ColorPosterior:
        view, palette = GreyImage.of(lightness, _FIELD * detail, detail=detail, worn=worn), self.forest.palette
        if self.memory is None or self.advisers is None:
            traits, strangeness = surface_planes(view.grey, view.shape), np.full(view.shape, _UNTOLD, f32)
            return ColorPosterior(view.field_grey, traits, strangeness, self._ask_forest(view, None), palette)
        patches = features.patches_of(view, tokens_of(view.grey, detail))
        recall = self.memory.recall(
            patches if detail == 1 else replace(patches, tokens=in_context(patches.tokens, view.grey))
        )
        traits, strangeness = features.traits_and_strangeness(view, patches, self.memory)
        directions = self.memory.directions(recall)
        probabilities = self.advisers.revised(self._ask_forest(view, recall), view, directions, worn=worn)
        return ColorPosterior(view.field_grey, traits, strangeness, probabilities, palette, self.memory.picture_count)

    def _ask_forest(self, view: GreyImage, recall: PatchVotes | None) -> Floats:
        stack = features.stack_of(features.planes_of(view, recall), self.ranges)
        return self.forest.probabilities(stack).reshape(*view.shape, -1)

    def arrays(self) -> Arrays:
        arrays = self.forest.arrays() | {"ranges": self.ranges}
        return arrays | (self.memory.arrays() | self.advisers.arrays() if self.memory and self.advisers else {})

    @classmethod
    def restore(cls, stored: Stored, *, semantic: bool) -> Self:
        planes = features.plane_count(semantic=semantic)
        forest, ranges = ColorForest.restore(stored, planes + 2), stored.array("ranges", f32, 2, planes)
        if not semantic:
            return cls(forest, ranges)
        return cls(forest, ranges, PatchIndex.restore(stored), StackedNetworks.restore(stored, len(forest.palette)))


def _remembered(lesson: TrainingImage) -> tuple[Patches, Floats]:
    """Its patches, and their colours by tone."""
    view = lesson.view
    key = digest("tokens", REVISION, view.grey)
    tokens = cached(key, lambda: {"tokens": tokens_of(view.grey).astype(np.float16)})["tokens"].astype(f32)
    return features.patches_of(view, tokens), lesson.colors_by_tone(tokens.shape)

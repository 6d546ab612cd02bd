"""The `local` and `semantic` methods: learning from planes of texture, and of what the backbone recognises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from retint.colorization import features
from retint.colorization.color_forest import ColorForest, Example, Stored
from retint.colorization.field import Belief
from retint.colorization.film import on_film
from retint.colorization.memory import Memory, Patches, Recall
from retint.colorization.reference import Reference, usable_pixels
from retint.colorization.settings import ForestSettings
from retint.colorization.view import View
from retint.core.arrays import Floats
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.forest.nodes import Test
from retint.vision.components import k_means, nearest
from retint.vision.filters import resize
from retint.vision.planes import surface_planes

f32 = np.float32
REVISION = 1
"""Raised with any change to what is learnt: saved models and cached work of another revision are made again."""

_LEARNING_FIELD, _PREDICTING_FIELD = 128, 160
_PALETTE = 48
_FILM_SHARE = 0.5
_CAST_REMOVED, _MOST_CAST = 0.7, 6
_USUAL_COLOR = (2, 8)
_TESTS = (Test.READ,) * 30 + (Test.X, Test.Y, Test.CIRCLE)


@dataclass(frozen=True)
class _Lesson:
    """A reference on its field, as it is and as an old print."""

    view: View
    film_view: View
    colors: Floats
    weights: Floats

    @classmethod
    def of(cls, seed: int, reference: Reference) -> Self:
        lab, weights = reference.decode()
        view = View.of(lab[..., 0].copy(), _LEARNING_FIELD, worn=False)
        film = on_film(lab, np.random.default_rng([seed, int(reference.key, 16)]))
        film_view = View.of(film, _LEARNING_FIELD, worn=True)
        return cls(view, film_view, resize(lab[..., 1:], view.shape), resize(weights, view.shape))

    def remembered(self) -> tuple[Patches, Floats]:
        """Its patches, and their colours by tone."""
        view, weights = self.view, self.weights[..., None]
        key = digest("tokens", REVISION, view.grey)
        tokens = cached(key, lambda: {"tokens": view.tokens().astype(np.float16)})["tokens"].astype(f32)
        colors = view.tones.gather(np.dstack([self.colors * weights, weights]), tokens.shape)
        return features.patches_of(view, tokens), colors

    def mean_color(self) -> Floats:
        return np.asarray(np.average(self.colors.reshape(-1, 2), 0, self.weights.ravel()))

    def targets(self, guess: Floats | None, shared_cast: Floats) -> Floats:
        """(pixels, 2). A tint that sets it apart from the rest's `guess` would teach trees to tell pictures apart."""
        cast = shared_cast
        if guess is not None:
            own = np.median((self.colors - guess).reshape(-1, 2)[usable_pixels(self.weights)], 0)
            cast = cast + own * _CAST_REMOVED * min(1, _MOST_CAST / (np.hypot(*own) + 1e-9))
        lightness = self.view.lightness[..., None]
        return np.reshape(
            self.colors - cast.astype(f32) * (np.minimum(lightness, 100 - lightness) / 25).clip(0, 1), (-1, 2)
        )


@dataclass(frozen=True, eq=False)
class PlaneMethod:
    forest: ColorForest
    film_forest: ColorForest
    """A third as many trees again, which have learnt from simulated old prints, and join in for worn pictures."""
    ranges: Floats
    memory: Memory | None

    @classmethod
    def fit(cls, references: Sequence[Reference], settings: ForestSettings, seed: int, *, semantic: bool) -> Self:
        rng, numbers = np.random.default_rng(seed), range(len(references))
        lessons = parallel_map(partial(_Lesson.of, seed), references)
        memory: Memory | None = None
        recalls: Sequence[Recall | None] = [None] * len(lessons)
        if semantic:
            remembered = parallel_map(_Lesson.remembered, lessons, "Studying the references")
            memory, recalls = Memory.fit([each[0] for each in remembered], [each[1] for each in remembered], seed)

        planes = parallel_map(lambda n: features.planes_of(lessons[n].view, recalls[n]), numbers)
        step = 2 * len(lessons) + 1
        ranges = features.ranges_of(np.concatenate([each.reshape(-1, each.shape[2])[::step] for each in planes]))
        pixels = [usable_pixels(lesson.weights) for lesson in lessons]
        # One or two photos say as much about their own light as about the scene.
        shared_cast = (np.mean([each.mean_color() for each in lessons], 0) - _USUAL_COLOR) * 0.28 / len(lessons) ** 2
        guesses = [each[..., features.GUESS] if semantic else None for each in planes]
        colors = parallel_map(lambda n: lessons[n].targets(guesses[n], shared_cast)[pixels[n]], numbers)
        palette, _ = k_means(np.concatenate([each[::step] for each in colors]), _PALETTE, rng)

        classes = parallel_map(lambda each: nearest(each, palette), colors)

        def grown(planes_of: Callable[[int], Floats], settings: ForestSettings) -> ColorForest:
            examples = parallel_map(
                lambda n: Example(features.stack_of(planes_of(n), ranges), pixels[n], colors[n], classes[n]),
                numbers,
            )
            return ColorForest.fit(
                [partial(examples.__getitem__, n) for n in numbers], palette, settings, seed, tests=_TESTS
            )

        fewer = replace(settings, trees=-(-settings.chosen()["trees"] // 3))
        film_forest = grown(lambda n: features.planes_of(lessons[n].film_view, recalls[n]), fewer)
        return cls(grown(planes.__getitem__, settings), film_forest, ranges, memory)

    def predict(self, lightness: Floats, *, detail: int, worn: bool) -> Belief:
        view = View.of(lightness, _PREDICTING_FIELD * detail, detail=detail, worn=worn)
        if self.memory is None:
            recall, traits, strangeness = (
                None,
                surface_planes(view.grey, view.shape),
                np.zeros(view.shape, f32),
            )
        else:
            patches = features.patches_of(view, view.tokens(detail))
            recall = self.memory.recall(patches)
            traits, strangeness = features.traits_and_strangeness(view, patches, self.memory)
        references = self.memory.picture_count if self.memory else np.inf
        stack = features.stack_of(features.planes_of(view, recall), self.ranges)
        probabilities = self.forest.probabilities(stack)
        if worn:
            probabilities += f32(_FILM_SHARE) * (self.film_forest.probabilities(stack) - probabilities)
        return Belief(
            view.field_grey,
            traits,
            strangeness,
            probabilities.reshape(*view.shape, -1),
            self.forest.palette,
            references,
        )

    def arrays(self) -> Arrays:
        arrays = self.forest.arrays() | self.film_forest.arrays("film_") | {"ranges": self.ranges}
        return arrays | (self.memory.arrays() if self.memory else {})

    @classmethod
    def restore(cls, stored: Stored, *, semantic: bool) -> Self:
        planes = features.plane_count(semantic=semantic)
        return cls(
            ColorForest.restore(stored, planes + 2),
            ColorForest.restore(stored, planes + 2, "film_"),
            stored.array("ranges", f32, 2, planes),
            Memory.restore(stored) if semantic else None,
        )

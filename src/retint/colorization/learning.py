"""The `local` and `semantic` methods: a forest on planes of texture, and of what the backbone recognises."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from retint.colorization.color_forest import ColorForest, Example, Stored
from retint.colorization.field import Belief
from retint.colorization.memory import COMPONENTS, Memory, Patches, Recall
from retint.colorization.reference import Reference, usable_pixels
from retint.colorization.settings import ForestSettings
from retint.colorization.view import View
from retint.core.arrays import Floats
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.forest.nodes import Test
from retint.forest.stack import Stack
from retint.vision.components import k_means, nearest, principal_axes
from retint.vision.filters import resize
from retint.vision.planes import LOCAL_PLANES, surface_planes

f32 = np.float32
REVISION = 2
"""Raised with any change to what is learnt: saved models and cached work of another revision are made again."""

_LEARNING_FIELD, _PREDICTING_FIELD = 128, 192
_PALETTE = 48
_TRAITS = 15
_CAST_REMOVED = 0.7
_MOST_CAST = 6
_TESTS = (Test.READ,) * 30 + (Test.X, Test.Y, Test.CIRCLE)
_LOCAL_PLANES, _SEMANTIC_PLANES = LOCAL_PLANES + 1, 18 + COMPONENTS


@dataclass(frozen=True)
class _Lesson:
    """A reference on its field."""

    view: View
    colors: Floats
    weights: Floats

    @classmethod
    def of(cls, reference: Reference) -> Self:
        lab, weights = reference.decode()
        view = View.of(lab[..., 0].copy(), _LEARNING_FIELD)
        return cls(view, resize(lab[..., 1:], view.shape), resize(weights, view.shape))


@dataclass(frozen=True, eq=False)
class PlaneMethod:
    forest: ColorForest
    ranges: Floats
    """(2, planes): the values that become 0 and 255."""
    memory: Memory | None

    @classmethod
    def fit(
        cls, references: Sequence[Reference], settings: ForestSettings, seed: int, *, semantic: bool
    ) -> Self:
        lessons = parallel_map(_Lesson.of, references)
        memory: Memory | None = None
        recalls: Sequence[Recall | None] = [None] * len(lessons)
        if semantic:
            patches, colors = zip(*parallel_map(_remember, lessons, "Studying the references"), strict=True)
            memory, recalls = Memory.fit(patches, colors, seed)

        def describe(number: int) -> tuple[Floats, Floats]:
            lesson = lessons[number]
            planes, guess = _planes(lesson.view, recalls[number])
            cast = _cast(lesson, guess) if guess is not None and len(lessons) > 1 else 0
            return planes, (lesson.colors - cast).reshape(-1, 2)

        planes, targets = zip(*parallel_map(describe, range(len(lessons))), strict=True)
        pixels = [usable_pixels(lesson.weights) for lesson in lessons]
        step = 2 * len(lessons) + 1
        sample = np.concatenate([each.reshape(-1, each.shape[2])[::step] for each in planes])
        ranges = np.percentile(np.ascontiguousarray(sample.T), [0.1, 99.9], axis=1).astype(f32)
        seen = np.concatenate([each[at][::step] for each, at in zip(targets, pixels, strict=True)])
        palette = k_means(seen, _PALETTE, np.random.default_rng(seed))

        def example(number: int) -> Example:
            colors = targets[number][pixels[number]]
            return Example(_stack(planes[number], ranges), pixels[number], colors, nearest(colors, palette))

        examples = [partial(lambda made: made, made) for made in parallel_map(example, range(len(lessons)))]
        return cls(ColorForest.fit(examples, palette, settings, seed, tests=_TESTS), ranges, memory)

    def predict(self, lightness: Floats, *, detail: int, faded: bool) -> Belief:
        view = View.of(lightness, _PREDICTING_FIELD * detail, detail=detail, faded=faded)
        if self.memory is None:
            planes = _planes(view, None)[0]
            traits = surface_planes(view.grey, view.shape)
            strangeness = np.zeros(view.shape, f32)
        else:
            patches = _patches(view, view.tokens(detail))
            planes = _planes(view, self.memory.recall(patches))[0]
            enlarged = view.tones.enlarge(
                np.dstack([_traits(patches.tokens), self.memory.strangeness(patches)])
            )
            traits, strangeness = enlarged[..., :-1], enlarged[..., -1]
        probabilities = self.forest.probabilities(_stack(planes, self.ranges)).reshape(*view.shape, -1)
        return Belief(view.field_grey, traits, strangeness, probabilities, self.forest.palette)

    def arrays(self) -> Arrays:
        return self.forest.arrays() | {"ranges": self.ranges} | (self.memory.arrays() if self.memory else {})

    @classmethod
    def restore(cls, stored: Stored, *, semantic: bool) -> Self:
        planes = _LOCAL_PLANES + semantic * _SEMANTIC_PLANES
        forest, ranges = ColorForest.restore(stored, planes + 2), stored.array("ranges", f32, 2, planes)
        return cls(forest, ranges, Memory.restore(stored) if semantic else None)


def _patches(view: View, tokens: Floats) -> Patches:
    return Patches(tokens, resize(view.lightness, tokens.shape) / f32(100))


def _remember(lesson: _Lesson) -> tuple[Patches, Floats]:
    """A reference's patches, and their colours by tone."""
    view, weights = lesson.view, lesson.weights[..., None]
    key = digest("tokens", REVISION, view.grey)
    tokens = cached(key, lambda: {"tokens": view.tokens().astype(np.float16)})["tokens"].astype(f32)
    return _patches(view, tokens), view.tones.gather(
        np.dstack([lesson.colors * weights, weights]), tokens.shape
    )


def _planes(view: View, recall: Recall | None) -> tuple[Floats, Floats | None]:
    """(height, width, planes), and the a*b* that the backbone alone suggests."""
    if recall is None:
        return np.dstack(view.planes()), None
    close, broad = (view.tones.read(recall.votes[:, :, n]) for n in range(2))
    whole_votes = recall.votes.sum(3)[..., :2].reshape(*recall.votes.shape[:2], 4)
    enlarged = view.tones.enlarge(
        np.dstack([recall.regressed, whole_votes, recall.similarity, recall.components])
    )
    guess = (enlarged[..., :2] + close + broad) / 3
    a, b = guess[..., 0], guess[..., 1]
    turned = np.hypot(a, b), a + b, a - b  # trees only cut along planes
    regressed = resize(recall.regressed, view.shape)
    return np.dstack([*view.planes(), close, broad, regressed, guess, *turned, enlarged]), guess


def _traits(features: Floats) -> Floats:
    """The features along the picture's own strongest axes, which also tell apart things that no reference shows."""
    rows = features.reshape(-1, features.shape[2])
    rows = rows - rows.mean(0)
    axes, _ = principal_axes(rows[:: -(-len(rows) // 1000)], _TRAITS, np.random.default_rng(0))
    return np.reshape(rows @ axes, (*features.shape[:2], -1))


def _cast(lesson: _Lesson, guess: Floats) -> Floats:
    """The tint that sets a reference apart from the rest. Left in, it teaches trees to tell pictures apart."""
    gap = np.median((lesson.colors - guess).reshape(-1, 2)[usable_pixels(lesson.weights)], 0)
    gap *= min(1, _MOST_CAST / (np.hypot(*gap) + 1e-9))
    lightness = lesson.view.lightness[..., None]
    return np.asarray(_CAST_REMOVED * gap * (np.minimum(lightness, 100 - lightness) / 25).clip(0, 1), f32)


def _stack(planes: Floats, ranges: Floats) -> Stack:
    scaled = planes - ranges[0]
    scaled *= 255 / np.maximum(ranges[1] - ranges[0], f32(1e-6))
    return Stack([np.clip(scaled, 0, 255, out=scaled).astype(np.uint8)])

"""Mohn, Gaebelein, Hänsch and Hellwich, "Towards Image Colorization with Random Forests", as published."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import cv2
import numpy as np

from retint.colorization.color_forest import ColorForest, Example, Stored
from retint.colorization.reference import Reference, usable_pixels
from retint.colorization.settings import ForestSettings
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.threads import parallel_map
from retint.forest.nodes import Test
from retint.forest.stack import Stack
from retint.vision.filters import resize, scaled_shape
from retint.vision.planes import equalized

# The paper gives the number of bins, and leaves the rest open.
BINS = 32
_BIN_WIDTH = 256 / BINS
_SIDE = 384
_SCALES = (1, 0.75, 0.5)
_PIXELS_AT_ONCE = 512

_TESTS = (Test.READ, Test.DIFFERENCE, Test.CIRCLE, Test.X, Test.Y)


@dataclass(frozen=True, eq=False)
class PaperMethod:
    forest: ColorForest
    patch: int

    @classmethod
    def fit(cls, references: Sequence[Reference], settings: ForestSettings, seed: int) -> Self:
        patch, rebalance = settings.chosen()["patch"], settings.chosen()["rebalance"]
        examples = [partial(_example, each, scale, patch) for each in references for scale in _SCALES]
        centres = (np.arange(BINS) + 0.5) * _BIN_WIDTH - 128
        palette = np.stack(np.meshgrid(centres, centres, indexing="ij"), -1).reshape(-1, 2).astype(np.float32)
        weigh = partial(class_weights, rebalance=rebalance)
        return cls(
            ColorForest.fit(examples, palette, settings, seed, tests=_TESTS, as_in_paper=True, weigh=weigh),
            patch,
        )

    def predict(self, lightness: Floats) -> tuple[Floats, Floats]:
        """Eq. 5 on a small copy: (h, w, 2) the most likely a*b*, and (h, w) its probability."""
        stack = _stack(resize(lightness, scaled_shape(lightness.shape, _SIDE)), self.patch)

        def best(first: int) -> tuple[Array, Floats]:
            probabilities = self.forest.probabilities(stack, slice(first, first + _PIXELS_AT_ONCE))
            classes = probabilities.argmax(1)
            return classes, probabilities[np.arange(len(classes)), classes]

        parts = parallel_map(best, range(0, len(stack.starts), _PIXELS_AT_ONCE))
        classes, probability = (np.concatenate(part).reshape(stack.shape) for part in zip(*parts, strict=True))
        return self.forest.palette[classes], probability

    def arrays(self) -> Arrays:
        return self.forest.arrays()

    @classmethod
    def restore(cls, stored: Stored, settings: ForestSettings) -> Self:
        patch = settings.chosen()["patch"]
        return cls(ColorForest.restore(stored, patch * patch + 2), patch)


def class_weights(frequencies: Floats, rebalance: str) -> Floats:
    """Section 2.3's rebalancing. "smoothed" is eq. 4 of Zhang et al. (2016), with σ = 5 and λ = 0.5."""
    if rebalance == "none":
        return np.ones_like(frequencies)
    if rebalance == "divide":
        return np.asarray(1 / np.maximum(frequencies, 1e-12))
    smooth = cv2.GaussianBlur(frequencies.reshape(BINS, BINS), (0, 0), 5 / _BIN_WIDTH).ravel()
    return np.asarray(1 / (0.5 * smooth + 0.5 / np.count_nonzero(frequencies)))


def _stack(lightness: Floats, patch: int) -> Stack:
    return Stack([equalized(lightness / 100)], patch)


def _example(reference: Reference, scale: float, patch: int) -> Example:
    lab, weights = reference.decode(round(_SIDE * scale))
    pixels = usable_pixels(weights)
    colors = lab.reshape(-1, 3)[pixels, 1:]
    a, b = ((colors + 128) / _BIN_WIDTH).astype(np.intp).clip(0, BINS - 1).T
    return Example(_stack(lab[..., 0], patch), pixels, colors, a * BINS + b)

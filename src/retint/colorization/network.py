"""A small neural network that gives the same histograms as the forest.

A tree asks about one plane at a time. The network weighs hundreds of features at once, so the two err differently.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.core.arrays import Floats
from retint.core.cache import Arrays
from retint.core.kernels import kernel

f32 = np.float32
_HIDDEN = 128
_STEPS, _BATCH = 600, 256
_RATE, _WARM_UP = 3e-3, 20
_MOMENTUM, _VARIANCE_MEMORY = 0.9, 0.98


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified units, then a softmax."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats

    @classmethod
    def fit(cls, inputs: Floats, histograms: Floats, noise: Floats, rng: np.random.Generator) -> Self:
        """By Adam (Kingma and Ba, 2015) on the cross-entropy. `noise` is the deviation added to each input."""
        width, classes = inputs.shape[1], histograms.shape[1]
        network = cls(
            rng.standard_normal((width, _HIDDEN), f32) * f32(0.7 / width**0.5),
            np.zeros(_HIDDEN, f32),
            rng.standard_normal((_HIDDEN, classes), f32) * f32(0.1 / _HIDDEN**0.5),
            np.log(histograms.mean(0) + f32(1e-4)),
        )
        weights = [each.reshape(-1) for each in network.arrays("").values()]
        moments = [np.zeros((2, len(each)), f32) for each in weights]
        noises = rng.standard_normal((8 * _BATCH, width), f32) * noise
        for step in range(1, _STEPS + 1):
            rows, start = rng.integers(0, len(inputs), _BATCH), rng.integers(7 * _BATCH)
            batch = inputs.take(rows, 0)
            batch += noises[start : start + _BATCH]
            rate = _RATE * min(step / _WARM_UP, 1) * (1 - step / (_STEPS + 1)) * (1 - _VARIANCE_MEMORY**step) ** 0.5
            for n, gradient in enumerate(network.gradients(batch, histograms.take(rows, 0))):
                _descend(weights[n], gradient.reshape(-1), moments[n][0], moments[n][1], f32(rate))
        return network

    def probabilities(self, inputs: Floats) -> Floats:
        return self._answer(self._hidden(inputs))

    def gradients(self, inputs: Floats, histograms: Floats) -> list[Floats]:
        """Of the summed cross-entropy, for each of the fields."""
        hidden = self._hidden(inputs)
        errors = self._answer(hidden) - histograms
        blame = errors @ self.second.T
        blame *= hidden > 0
        return [inputs.T @ blame, blame.sum(0), hidden.T @ errors, errors.sum(0)]

    def _hidden(self, inputs: Floats) -> Floats:
        hidden: Floats = inputs @ self.first
        hidden += self.first_bias
        return np.maximum(hidden, 0, out=hidden)

    def _answer(self, hidden: Floats) -> Floats:
        scores: Floats = hidden @ self.second
        scores += self.second_bias
        scores -= scores.max(1, keepdims=True)
        np.exp(np.maximum(scores, -30, out=scores), out=scores)
        return np.asarray(scores / (scores @ np.ones((scores.shape[1], 1), f32)))

    def arrays(self, prefix: str) -> Arrays:
        return {prefix + each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def restore(cls, stored: Stored, prefix: str, width: int, classes: int) -> Self:
        shapes = (width, _HIDDEN), (_HIDDEN,), (_HIDDEN, classes), (classes,)
        pairs = zip(fields(cls), shapes, strict=True)
        return cls(*(stored.array(prefix + field.name, f32, *shape) for field, shape in pairs))


@kernel
def _descend(weights: Floats, gradient: Floats, mean: Floats, variance: Floats, rate: np.float32) -> None:
    for i in range(len(weights)):
        # The floors keep the moments of a unit that never fires from becoming subnormal, which is slow.
        mean[i] += f32(1 - _MOMENTUM) * (gradient[i] + f32(1e-20) - mean[i])
        variance[i] += f32(1 - _VARIANCE_MEMORY) * (gradient[i] * gradient[i] + f32(1e-8) - variance[i])
        weights[i] -= rate * mean[i] / np.sqrt(variance[i])

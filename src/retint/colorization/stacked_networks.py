"""The two networks that advise the forest: one has learnt from the references, one from simulated old prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.grey_image import GreyImage
from retint.colorization.network import Network
from retint.colorization.network_inputs import COUNT, NetworkInputs, noise_for
from retint.colorization.training import TrainingImage
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.threads import parallel_map
from retint.vision.components import squared_distances

f32 = np.float32
_SAMPLES = 48_000
_SOFTNESS = 4
"""A pixel also counts for palette colours about this much further from it than the nearest."""
_PIXELS_AT_ONCE = 4096
_POWER = 0.65
"""Between a geometric mean and a plain product, as the two opinions are partly independent."""
_WORN_SHARE = 0.8
"""For a worn picture the other network has the rest of the say: its tones may still be nearly true."""


@dataclass(frozen=True, eq=False)
class StackedNetworks:
    fresh: Network
    worn: Network

    @classmethod
    def fit(
        cls,
        lessons: Sequence[TrainingImage],
        directions: Sequence[Floats],
        targets: Sequence[Floats],
        palette: Floats,
        seed: int,
    ) -> Self:
        def trained(worn: bool) -> Network:
            rng, cues, colors = np.random.default_rng([seed, 2, worn]), [], []
            for lesson, own_directions, own_targets in zip(lessons, directions, targets, strict=True):
                views = lesson.film_views if worn else [lesson.view]
                for view in views:
                    at = rng.permutation(len(lesson.pixels))[: _SAMPLES // (len(lessons) * len(views))]
                    cues.append(NetworkInputs(view, own_directions).at(lesson.pixels[at]))
                    colors.append(own_targets[at])
            histograms = _histograms(np.concatenate(colors), palette)
            return Network.fit(np.concatenate(cues), histograms, noise_for(len(lessons)), rng)

        return cls(*parallel_map(trained, (False, True)))

    def revised(self, probabilities: Floats, view: GreyImage, directions: Floats, *, worn: bool) -> Floats:
        """The forest's (height, width, colours) times the networks', so that a colour needs the support of both."""
        cues, shape = NetworkInputs(view, directions), probabilities.shape
        probabilities = probabilities.reshape(-1, shape[2])
        says = {self.worn: _WORN_SHARE, self.fresh: 1 - _WORN_SHARE} if worn else {self.fresh: 1}

        def revise(pixels: Array) -> Floats:
            told, logs = cues.at(pixels), np.log(probabilities[pixels] + f32(1e-3))
            for network, say in says.items():
                logs += f32(say) * np.log(network.probabilities(told))
            product = np.exp(logs * f32(_POWER))
            return np.asarray(product / product.sum(1, keepdims=True))

        parts = np.array_split(np.arange(len(probabilities)), -(-len(probabilities) // _PIXELS_AT_ONCE))
        return np.concatenate(parallel_map(revise, parts)).reshape(shape)

    def arrays(self) -> Arrays:
        return self.fresh.arrays("fresh_") | self.worn.arrays("worn_")

    @classmethod
    def restore(cls, stored: Stored, classes: int) -> Self:
        return cls(*(Network.restore(stored, prefix, COUNT, classes) for prefix in ("fresh_", "worn_")))


def _histograms(colors: Floats, palette: Floats) -> Floats:
    gaps = squared_distances(colors, palette)
    shares = np.exp(np.maximum((gaps.min(1, keepdims=True) - gaps) / f32(2 * _SOFTNESS**2), -20))
    return np.asarray(shares / shares.sum(1, keepdims=True))

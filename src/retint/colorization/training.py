"""A reference, laid out for learning."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retint.colorization.augmentation import simulate_old_print
from retint.colorization.grey_image import GreyImage
from retint.colorization.reference import Reference, usable_pixels
from retint.core.arrays import Array, Floats
from retint.vision.filters import resize

f32 = np.float32
_FIELD = 128
_FILMS = 2
_CAST_REMOVED, _MOST_CAST = 0.7, 6


@dataclass(frozen=True)
class TrainingImage:
    """A reference on its field, as it is and as old prints."""

    view: GreyImage
    film_views: list[GreyImage]
    colors: Floats
    weights: Floats
    pixels: Array
    """The numbers of the pixels to learn from."""

    @classmethod
    def of(cls, seed: int, reference: Reference) -> Self:
        lab, weights = reference.decode()
        view = GreyImage.of(lab[..., 0].copy(), _FIELD, worn=False)
        rng = np.random.default_rng([seed, int(reference.key, 16)])
        film_views = [GreyImage.of(simulate_old_print(lab, rng), _FIELD, worn=True) for _ in range(_FILMS)]
        weights = resize(weights, view.shape)
        return cls(view, film_views, resize(lab[..., 1:], view.shape), weights, usable_pixels(weights))

    def colors_by_tone(self, cells: tuple[int, ...]) -> Floats:
        weights = self.weights[..., None]
        return self.view.tones.gather(np.dstack([self.colors * weights, weights]), cells)

    def mean_color(self) -> Floats:
        return np.asarray(np.average(self.colors.reshape(-1, 2), 0, self.weights.ravel()))

    def targets(self, guess: Floats | None, shared_cast: Floats) -> Floats:
        """(pixels, 2). A tint that sets it apart from the rest's `guess` would teach trees to tell pictures apart."""
        cast = shared_cast
        if guess is not None:
            own = np.median((self.colors - guess).reshape(-1, 2)[self.pixels], 0)
            cast = cast + own * _CAST_REMOVED * min(1, _MOST_CAST / (np.hypot(*own) + 1e-9))
        lightness = self.view.lightness[..., None]
        corrected = self.colors - cast.astype(f32) * (np.minimum(lightness, 100 - lightness) / 25).clip(0, 1)
        return np.asarray(corrected.reshape(-1, 2)[self.pixels])

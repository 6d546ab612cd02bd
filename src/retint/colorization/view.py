"""A grey picture, prepared in the same way for learning and for predicting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from retint.colorization.reference import SIDE
from retint.core.arrays import Floats
from retint.vision.backbone import load_backbone
from retint.vision.filters import resize, scaled_shape
from retint.vision.planes import ROUGHNESS, local_planes, stretched, without_grain
from retint.vision.tones import Tones

BLOCKS = (6, 9, 10, 11, 12)
TOKENS = 700


@dataclass(frozen=True, eq=False)
class View:
    grey: Floats
    """At the working size, in 0..1, without fading and grain."""
    lightness: Floats
    """L* on the field: the small grid on which the forest works."""
    scanned: Floats
    """The same, but as it was given even if the picture is worn."""

    @classmethod
    def of(cls, lightness: Floats, field_side: int, *, detail: int = 1, worn: bool) -> Self:
        """A `worn` picture is an old print, whose absolute tones are only half trusted."""
        side = min(SIDE * detail, max(lightness.shape))
        grey = stretched(resize(lightness, scaled_shape(lightness.shape, side)))
        if worn:
            grey = without_grain(grey)
        scanned = resize(lightness, shape_of_area(grey.shape, field_side**2 * 0.7))
        return cls(grey, (resize(grey * 100, scanned.shape) + scanned) / 2 if worn else scanned, scanned)

    @property
    def shape(self) -> tuple[int, int]:
        return self.lightness.shape[0], self.lightness.shape[1]

    @cached_property
    def field_grey(self) -> Floats:
        return resize(self.grey, self.shape)

    @cached_property
    def tones(self) -> Tones:
        return Tones(self.field_grey)

    @cached_property
    def local_planes(self) -> Floats:
        return local_planes(self.grey, self.shape)

    @property
    def roughness(self) -> Floats:
        return self.local_planes[..., ROUGHNESS]

    def tokens(self, detail: int = 1) -> Floats:
        """(rows, columns, features), of unit length."""
        return _tokens(self.grey, TOKENS * detail**2)

    def in_context(self, tokens: Floats) -> Floats:
        """Tokens of a close look, averaged with those of the usual one: mirrored, so that its errors fall elsewhere."""
        mixed = tokens + resize(_tokens(self.grey[:, ::-1], TOKENS)[:, ::-1], tokens.shape)
        return np.asarray(mixed / np.linalg.norm(mixed, axis=2, keepdims=True))


def _tokens(grey: Floats, count: int) -> Floats:
    tokens = load_backbone().tokens(grey, long_side=max(shape_of_area(grey.shape, count)), blocks=BLOCKS, mended=True)
    tokens /= np.sqrt(len(BLOCKS) * np.einsum("...i,...i", tokens, tokens))[..., None]
    return tokens.reshape(*tokens.shape[:2], -1)


def shape_of_area(shape: tuple[int, ...], area: float) -> tuple[int, int]:
    """A grid of about `area` cells and the same proportions, so that a panorama keeps some height."""
    aspect = min(max(shape[:2]) / min(shape[:2]), 16)
    return scaled_shape(shape, np.sqrt(area * aspect))

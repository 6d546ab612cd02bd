"""A grey picture, prepared in the same way for learning and for predicting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from retint.colorization.reference import SIDE
from retint.core.arrays import Floats
from retint.vision.bilateral_grid import BilateralGrid
from retint.vision.filters import resize, scaled_shape, shape_of_area
from retint.vision.planes import ROUGHNESS, local_planes, stretched, without_grain


@dataclass(frozen=True, eq=False)
class GreyImage:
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
    def tones(self) -> BilateralGrid:
        return BilateralGrid(self.field_grey)

    @cached_property
    def local_planes(self) -> Floats:
        return local_planes(self.grey, self.shape)

    @property
    def roughness(self) -> Floats:
        return self.local_planes[..., ROUGHNESS]

"""EXIF orientations, 1 to 8: where stored pixels and positions lie once the picture is upright."""

from dataclasses import dataclass

from retint.core.arrays import Array

_MIRRORS_X, _MIRRORS_Y = (2, 3, 6, 7), (3, 4, 7, 8)
"""The orientations that reverse an axis, after those above 4 have swapped the two."""


def is_sideways(orientation: int) -> bool:
    return orientation > 4


def turned(pixels: Array, orientation: int) -> Array:
    """A view of stored pixels as they are shown."""
    if is_sideways(orientation):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in _MIRRORS_Y else 1, :: -1 if orientation in _MIRRORS_X else 1]


@dataclass(frozen=True)
class Turn:
    """An orientation, with the stored size in which positions are measured."""

    orientation: int
    width: float = 1
    height: float = 1

    def size(self, width: float, height: float) -> tuple[float, float]:
        return (height, width) if is_sideways(self.orientation) else (width, height)

    def point(self, x: float, y: float) -> tuple[float, float]:
        (x, y), (width, height) = self.size(x, y), self.size(self.width, self.height)
        return width - x if self.orientation in _MIRRORS_X else x, height - y if self.orientation in _MIRRORS_Y else y

    def rectangle(self, left: float, top: float, width: float, height: float) -> tuple[float, float, float, float]:
        (x, y), (width, height) = self.point(left + width / 2, top + height / 2), self.size(width, height)
        return x - width / 2, y - height / 2, width, height

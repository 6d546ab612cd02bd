"""A picture's colours as decided on a small copy. Hints and saturation act on this, quickly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retint.colorization.posterior import ColorPosterior
from retint.core.arrays import Array, Floats
from retint.vision.filters import resize
from retint.vision.mounts import bounds_of
from retint.vision.objects import ObjectMap

f32 = np.float32
_SUGGESTIONS = 5
_CLEARLY_DIFFERENT = 12


@dataclass(frozen=True, eq=False)
class Estimate:
    lightness: Floats
    """The working copy's L*."""
    inside: Array
    """False on a mount, border or caption. The grids below cover only the box around the rest."""
    objects: ObjectMap
    colors: Floats
    """(rows, columns, 2) a*b*"""
    spread: Floats
    """(rows, columns): how far they may be off."""
    sureness: Floats
    """(rows, columns) in 0..1."""
    upsample: Callable[[Floats], Floats]
    """From a*b* on the grid to `Chroma.lines`."""
    posterior: ColorPosterior | None = None
    """For suggestions, if the method keeps its histograms."""

    @property
    def confidence(self) -> Floats:
        """On the working copy: 0 where the colour is a guess, up to 1."""
        return np.where(self.inside, self.placed(self.sureness[..., None])[..., 0], f32(1))

    def suggestions(self, down: float, across: float) -> Floats:
        """A few clearly different a*b* that are likely at a spot, its present colour first."""
        (pixel,) = self.objects.pixels_at(self.in_box(np.array([[down, across]])))
        found = [self.colors.reshape(-1, 2)[pixel]]
        if self.posterior:
            likely = self.posterior.probabilities.reshape(self.spread.size, -1)[pixel]
            for color in self.posterior.palette[np.argsort(-likely)[: np.count_nonzero(likely)]]:
                if np.linalg.norm(np.array(found) - color, axis=1).min() > _CLEARLY_DIFFERENT:
                    found.append(color)
        return np.array(found[:_SUGGESTIONS])

    def in_box(self, places: Floats) -> Floats:
        """From shares of the whole picture's height and width to shares of the box's."""
        rows, columns = bounds_of(self.inside)
        corner, size = (rows.start, columns.start), (rows.stop - rows.start, columns.stop - columns.start)
        return np.asarray((places * self.inside.shape - corner) / size)

    def placed(self, planes: Floats) -> Floats:
        """Planes that cover the box, on the whole working copy, with 0 on the mount."""
        placed = np.zeros((*self.inside.shape, planes.shape[2]), f32)
        box = bounds_of(self.inside)
        placed[box] = resize(planes, placed[box].shape)
        placed[~self.inside] = 0
        return placed

"""A picture's colours as decided on a small copy. Hints and saturation act on this, quickly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from retint.colorization.chroma import Chroma
from retint.colorization.hint_propagation import HintPropagator, HintSamples
from retint.colorization.paper import PaperMethod
from retint.colorization.plane_method import PlaneMethod
from retint.colorization.random_field import (
    ColorPosterior,
    desaturate_novel,
    familiarity,
    geometric_median,
    guided_upsample,
    mean_field,
    smooth_surfaces,
)
from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.vision.filters import blur, guided_coefficients, resize, smooth_within_edges
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.planes import is_grainy, stretched

f32 = np.float32
SIDE = 576
"""The longer side of the small copy, at detail 1."""
_SUGGESTIONS = 5
_SURE, _UNSURE = 10, 36
"""A pixel's mean distance in a*b* to its other likely colours, at full confidence and at none."""


@dataclass(frozen=True, eq=False)
class Estimate:
    lightness: Floats
    """The small copy's L*."""
    inside: Array
    """False on a mount, border or caption. The fields below cover only the box around the rest."""
    colors: Floats
    """(rows, columns, 2)"""
    sureness: Floats
    """(rows, columns) in 0..1."""
    belief: ColorPosterior | None = None
    """None for the paper's method, whose colours are used as they are."""
    spread: Floats | None = None

    @classmethod
    @serial_blas()
    def make(cls, method: PlaneMethod | PaperMethod, lab: Floats, *, detail: int = 1) -> Self:
        lightness = lab[..., 0].copy()
        if isinstance(method, PaperMethod):
            return cls(lightness, np.ones(lightness.shape, bool), *method.predict(lightness))
        inside = find_photograph(lightness)
        box = bounds_of(inside)
        worn = bool(np.abs(lab[box][::4, ::4, 1:]).mean() > 1) or is_grainy(lightness[box])
        return cls.from_belief(lightness, inside, method.predict(lightness[box], detail=detail, worn=worn))

    @classmethod
    def from_belief(cls, lightness: Floats, inside: Array, belief: ColorPosterior) -> Self:
        agreed = mean_field(belief)
        colors, spread = geometric_median(agreed)
        colors = guided_upsample(belief, desaturate_novel(agreed, smooth_surfaces(agreed, colors, spread)), spread)
        decided = np.clip((_UNSURE - spread) / (_UNSURE - _SURE), 0, 1)
        return cls(lightness, inside, colors, familiarity(agreed) * decided, belief, spread)

    @property
    def confidence(self) -> Floats:
        """On the small copy: 0 where the references lack the thing or disagree about it, up to 1."""
        return np.where(self.inside, self._placed(self.sureness[..., None])[..., 0], f32(1))

    def suggestions(self, down: float, across: float) -> Floats:
        """A few clearly different a*b* that the forest finds likely at a spot, likeliest first."""
        row, column = np.clip(self._in_box(np.array([down, across])), 0, 0.999) * self.sureness.shape
        found = [self.colors[int(row), int(column)]]
        if self.belief:
            likely = self.belief.probabilities[int(row), int(column)]
            for index in np.argsort(-likely)[: np.count_nonzero(likely)]:
                if np.linalg.norm(np.array(found) - self.belief.palette[index], axis=1).min() > 12:
                    found.append(self.belief.palette[index])
        return np.array(found[:_SUGGESTIONS])

    @serial_blas()
    def chroma(self, dabs: HintSamples | None = None, saturation: float = 1.0) -> Chroma:
        """`saturation` scales the estimate, and leaves the dabs as they were painted."""
        colors = self.colors * f32(saturation)
        if dabs is not None:
            places = self._in_box(dabs.places)
            shown = ((places >= 0) & (places <= 1)).all(1)
            if shown.any():
                colors = self._spreader.hinted(HintSamples(places[shown], dabs.colors[shown]), colors)
        if self.belief is None:
            return Chroma(np.dstack([np.zeros_like(colors), colors]))
        lines = self._placed(self._lines(colors))
        return Chroma(lines if self.inside.all() else lines * self.inside[..., None])

    def _lines(self, colors: Floats) -> Floats:
        """Enlarge in two steps, with the edges of the small copy drawn in between, so that no halo is left."""
        guide = self.lightness[bounds_of(self.inside)] / f32(100)
        epsilon = float(np.ptp(guide[::4, ::4])) ** 2 * 1e-3 + 1e-5
        coarse = np.dstack(guided_coefficients(resize(guide, colors.shape), colors, 1, epsilon))
        enlarged = Chroma(resize(coarse, guide.shape)).at(guide * f32(100))
        return np.dstack(guided_coefficients(guide, smooth_within_edges(enlarged, *self._ties), 1, epsilon))

    @cached_property
    def _ties(self) -> list[Floats]:
        grey = blur(stretched(self.lightness[bounds_of(self.inside)]), 0.6)
        strength = f32(2 * max(grey.shape) / max(self.colors.shape[:2])) ** 2
        return [strength * np.exp(np.abs(np.diff(grey, axis=axis)) * f32(-1 / 0.015)) for axis in (1, 0)]

    @cached_property
    def _spreader(self) -> HintPropagator:
        if self.belief and self.spread is not None:
            return HintPropagator(self.belief, self.colors, self.spread)
        grey = resize(stretched(self.lightness), self.colors.shape)
        blank = np.zeros((*grey.shape, 1), f32)
        return HintPropagator(
            ColorPosterior(grey, blank, grey, blank, np.zeros((1, 2), f32)), self.colors * 0, grey * 0 + _UNSURE
        )

    def _in_box(self, places: Floats) -> Floats:
        rows, columns = bounds_of(self.inside)
        corner, size = (rows.start, columns.start), (rows.stop - rows.start, columns.stop - columns.start)
        return np.asarray((places * self.inside.shape - corner) / size)

    def _placed(self, planes: Floats) -> Floats:
        placed = np.zeros((*self.inside.shape, planes.shape[2]), f32)
        box = bounds_of(self.inside)
        placed[box] = resize(planes, placed[box].shape)
        return placed

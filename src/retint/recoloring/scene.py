"""The small copy of a photo on which objects are chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats
from retint.core.errors import FitError
from retint.io.picture import Picture
from retint.recoloring.material import typical_color
from retint.vision.backbone import load_backbone
from retint.vision.components import unit_length
from retint.vision.filters import resize, scaled_shape, shape_of_area
from retint.vision.objects import ObjectMap
from retint.vision.planes import stretched
from retint.vision.prior import TOKENS, PriorPrediction, decode_features
from retint.vision.probes import built_in_probes

Box: TypeAlias = tuple[float, float, float, float]
"""Top, left, bottom and right, as shares of the picture's height and width."""

_PREVIEW_SIDE = 2048
"""Enough that a close-up of a small object still has detail."""
_CLOSE_UP_SIDE = 900
_MARGIN, _LEAST_MARGIN = 0.08, 12
"""Around an object in its close-up: a share of its longer side, and pixels."""
_BACKBONE_SIDE = 640
_SPOT = 0.004
"""The radius over which a spot's colour is read, as a share of the longer side."""
_BACKDROP = np.array([65, 0, 0], np.float32)
"""Shown where a picture is transparent. Both white and black things stand out from it."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo or a part of it. Keep it to choose several objects: the backbone runs once, on first use."""

    name: str
    lab: Floats
    """(height, width, 3)"""
    opacity: Floats
    """(height, width) in 0..1."""
    box: Box = (0, 0, 1, 1)

    @classmethod
    def of(cls, picture: Picture) -> Self:
        preview = picture.preview(_PREVIEW_SIDE)
        if preview.alpha is None:
            return cls(picture.name, preview.lab, np.ones(preview.lab.shape[:2], np.float32))
        return cls(picture.name, np.where(preview.alpha[..., None] > 0.02, preview.lab, _BACKDROP), preview.alpha)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lab), self.lab.shape[1]

    @cached_property
    def objects(self) -> ObjectMap:
        # Its guess at where skin is would cut holes into brown and orange things. Here the colours are known.
        return replace(ObjectMap.from_prior(self._prediction), skin=None)

    @cached_property
    def body(self) -> Floats:
        """(height, width, 2): about 1 on skin and on hair, and 0 elsewhere. It is coarse."""
        tokens = unit_length(load_backbone().normalized(self._prediction.features, (12,))[:, :, -1])
        probes = built_in_probes()
        return resize(tokens @ np.column_stack([probes["skin"], probes["hair"]]), self.shape)

    @cached_property
    def _prediction(self) -> PriorPrediction:
        shape = scaled_shape(self.shape, min(max(self.shape), _BACKBONE_SIDE))
        lab = resize(self.lab, shape)
        # The prior learnt from grey, but the backbone tells things apart better when it sees their colours.
        features = load_backbone().features(SRGB.lab_to_rgb(lab), shape_of_area(shape, TOKENS))
        return decode_features(features, stretched(np.ascontiguousarray(lab[..., 0])))

    def close_up(self, mask: Array) -> "Scene":
        """The part of a whole photo around a boolean mask of any size."""
        size, places = np.array(self.shape), np.argwhere(mask)
        first, last = places.min(0) * size / mask.shape, (places.max(0) + 1) * size / mask.shape
        margin = max(_MARGIN * (last - first).max(), _LEAST_MARGIN)
        start, stop = np.maximum(first - margin, 0).astype(int), np.minimum(last + margin, size).astype(int)
        window = np.s_[start[0] : stop[0], start[1] : stop[1]]
        shape = scaled_shape(tuple(stop - start), min((stop - start).max(), _CLOSE_UP_SIDE))
        (top, left), (bottom, right) = start / size, stop / size
        lab, opacity = resize(self.lab[window], shape), resize(self.opacity[window], shape)
        return Scene(self.name, lab, opacity, (top, left, bottom, right))

    def cut(self, plane: Floats) -> Floats:
        """This part of a plane that covers the whole photo."""
        top, left, bottom, right = self.box
        (height, width), (rows, columns) = plane.shape, self.shape
        down = (top + (np.arange(rows) + 0.5) / rows * (bottom - top)) * height
        across = (left + (np.arange(columns) + 0.5) / columns * (right - left)) * width
        return np.asarray(plane[np.ix_(down.astype(int), across.astype(int))])

    def similarity_to(self, places: Floats) -> Floats:
        """(rows, columns, 1) on the grid of `objects`: each pixel's greatest similarity to (n, 2) places."""
        seeds = self.objects.pixels_at((np.column_stack(self.pixels_at(places)) + 0.5) / self.shape)
        return np.asarray(self.objects.similarity(seeds).max(2, keepdims=True))

    def color_at(self, place: Floats) -> Floats:
        """The typical CIELAB around a place."""
        y, x = (int(each[0]) for each in self.pixels_at(place[None]))
        if self.opacity[y, x] == 0:
            raise FitError(f"{self.name}: the picture is transparent at that spot. Choose a spot on the object.")
        radius = max(2, round(_SPOT * max(self.shape)))
        window = np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        return typical_color(self.lab[window][self.opacity[window] > 0])

    def pixels_at(self, places: Floats) -> tuple[Array, Array]:
        """The rows and columns of (n, 2) places, given down and across as shares of the whole photo."""
        start, stop = np.array(self.box[:2]), np.array(self.box[2:])
        rows, columns = ((places - start) / (stop - start) * self.shape).astype(int).clip(0, np.array(self.shape) - 1).T
        return rows, columns


def pixel_bounds(box: Box, shape: tuple[int, int]) -> list[int]:
    """The box in the pixels of a picture of this (height, width)."""
    return [round(share * side) for share, side in zip(box, shape * 2, strict=True)]

"""The hints that a user gives for colorizing: painted layers and single points."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Self, TypeAlias

import cv2
import numpy as np

from retint.color.names import Color, parse_color
from retint.colorization.hint_propagation import HintSamples
from retint.core.cache import digest, file_digest
from retint.core.errors import FileError, UsageError
from retint.core.progress import notice
from retint.io.finding import files_in
from retint.io.picture import Picture, Source

Point: TypeAlias = tuple[float, float, Color]
"""x and y in the upright picture's pixels, and a colour."""

_LAYER_SIDE = 1024


@dataclass(frozen=True, eq=False)
class Hints:
    layers: Source | None
    """One layer, or a folder of layers named like the inputs."""
    points: tuple[Point, ...]

    @classmethod
    def of(cls, layers: Source | None, points: Iterable[Point]) -> Self:
        if isinstance(layers, list | tuple):
            raise UsageError("hints is a painted layer or a folder of them. Give (x, y, colour) as points=.")
        if isinstance(layers, str | os.PathLike):
            layers = Path(layers).absolute()
            if not layers.exists():
                raise FileError(f"{layers}: no such file or folder. Check the name of the hints.")
        elif layers is not None:
            layers = Picture.open(layers)
        return cls(layers, tuple(map(_checked, points)))

    @cached_property
    def files(self) -> tuple[Path, ...]:
        if isinstance(self.layers, Path):
            return tuple(files_in(self.layers))
        return self.layers.reads if isinstance(self.layers, Picture) else ()

    def fingerprint(self, source: Path) -> str:
        layer = self._layer_for(source)
        if isinstance(layer, Path):
            return digest(self.points, file_digest(layer))
        return digest(self.points, None if layer is None else np.asarray(layer))

    def samples(self, page: Picture) -> HintSamples:
        layer = self._layer_for(page.path)
        parts = [HintSamples() if layer is None else _painted(Picture.open(layer), page)]
        if self.points:
            parts.append(_pointed(self.points, page))
        return HintSamples(np.vstack([part.places for part in parts]), np.vstack([part.colors for part in parts]))

    def _layer_for(self, source: Path | None) -> Source | None:
        """In a folder, the layer with the input's name; of several, the one in a subfolder like the input's."""
        folder = self.layers
        if not (isinstance(folder, Path) and folder.is_dir()):
            return self.layers
        if source is None:
            raise UsageError(f"{folder}: an array has no name to find in a folder of hints. Name the layer itself.")
        names = {source.stem.casefold(), source.name.casefold()}
        depths = {
            path: len(below)
            for path in self.files
            if path.stem.casefold() in names
            for below in [path.parent.relative_to(folder).parts]
            if source.absolute().parent.parts[::-1][: len(below)] == below[::-1]
        }
        best = [path for path, depth in depths.items() if depth == max(depths.values())]
        if len(best) > 1:
            raise FileError(f"{source}: both {best[0]} and {best[1]} could be its hints. Remove one.")
        if not best:
            notice(f"{source}: {folder} has no layer of that name, so it gets no hints from there.")
        return best[0] if best else None


def parse_point(text: str) -> Point:
    """From "X,Y,COLOUR"."""
    try:
        x, y, color = text.split(",", 2)
        point = float(x), float(y), color
    except ValueError as error:
        raise UsageError(f"A hint is X,Y,COLOUR, like 120,80,#c04030 or 120,80,navy, not {text!r}.") from error
    return _checked(point)


def _checked(point: Point) -> Point:
    match point:
        case (x, y, color) if isinstance(x, Real) and isinstance(y, Real):
            parse_color(color)
            return float(x), float(y), color if isinstance(color, str) else tuple(map(int, color))
    raise UsageError(f"A hint is (x, y, colour), not {point!r}.")


def _pointed(points: tuple[Point, ...], page: Picture) -> HintSamples:
    for x, y, _ in points:
        if not (0 <= x < page.width and 0 <= y < page.height):
            raise FileError(
                f"{page.name}: the hint at {x:g},{y:g} is outside its {page.width} x {page.height} pixels. "
                "Count X from the left and Y from the top."
            )
    places = (np.array([(y, x) for x, y, _ in points]) + 0.5) / (page.height, page.width)
    return HintSamples(places.clip(0, 1), np.array([parse_color(color)[1:] for _, _, color in points]))


def _painted(layer: Picture, page: Picture) -> HintSamples:
    if abs(np.log(layer.width / layer.height * page.height / page.width)) > 0.02:
        raise FileError(
            f"{layer.name}: {layer.width} x {layer.height} does not fit over {page.name} "
            f"({page.width} x {page.height}). Export the layer at the whole picture's size."
        )
    preview = layer.preview(_LAYER_SIDE)
    if preview.alpha is None:
        raise FileError(f"{layer.name}: has no transparency. Save only the strokes, as a PNG with a clear ground.")
    if not preview.alpha.any():
        notice(f"{layer.name}: nothing is painted on it, so it gives no hints.")
    # A stroke counts by its middle: a soft rim often spills over the object's edge.
    strongest = cv2.dilate(preview.alpha, np.ones((9, 9), np.uint8))
    painted = ((preview.alpha > 0.02) & (preview.alpha > 0.6 * strongest)).astype(np.uint8)
    depth = cv2.distanceTransform(painted, cv2.DIST_C, 3)
    middle = (painted > 0) & (depth >= np.minimum(cv2.dilate(depth, np.ones((5, 5), np.uint8)), 3))
    return HintSamples((np.argwhere(middle) + 0.5) / middle.shape, preview.lab[middle, 1:])

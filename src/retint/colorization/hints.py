"""The hints that a user gives for colorizing: painted layers and single points."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias

import cv2
import numpy as np

from retint.color.space import SRGB
from retint.colorization.hint_propagation import HintSamples
from retint.core.cache import digest, file_digest
from retint.core.errors import FileError, UsageError
from retint.core.progress import notice
from retint.io.finding import files_in
from retint.io.picture import Picture, Source

Point: TypeAlias = tuple[float, float, str]
"""x and y in the upright picture's pixels, and a colour as "#RRGGBB"."""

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

    def dabs(self, page: Picture) -> HintSamples | None:
        layer = self._layer_for(page.path)
        parts = [] if layer is None else [_painted(Picture.open(layer), page)]
        if self.points:
            parts.append(_pointed(self.points, page))
        if not parts:
            return None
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
    """From "X,Y,#RRGGBB"."""
    try:
        x, y, color = text.split(",")
        return _checked((float(x), float(y), color.strip()))
    except ValueError as error:
        raise UsageError(f"A hint is X,Y,#RRGGBB, like 120,80,#c04030, not {text!r}.") from error


def _checked(point: Point) -> Point:
    match point:
        case (x, y, str(color)) if re.fullmatch("#?[0-9a-fA-F]{6}", color) and np.isreal([x, y]).all():
            return float(x), float(y), color
    raise UsageError(f"A hint is (x, y, '#RRGGBB'), not {point!r}.")


def _pointed(points: tuple[Point, ...], page: Picture) -> HintSamples:
    for x, y, _ in points:
        if not (0 <= x < page.width and 0 <= y < page.height):
            raise FileError(
                f"{page.name}: the hint at {x:g},{y:g} is outside its {page.width} x {page.height} pixels. "
                "Count X from the left and Y from the top."
            )
    places = (np.array([(y, x) for x, y, _ in points]) + 0.5) / (page.height, page.width)
    rgb = np.array([list(bytes.fromhex(color[-6:])) for _, _, color in points], np.uint8)
    return HintSamples(places.clip(0, 1), SRGB.rgb_to_lab(rgb)[:, 1:])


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

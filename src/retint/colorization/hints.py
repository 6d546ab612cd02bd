"""The hints that a user gives for colorizing: painted layers and single points."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Self, TypeAlias

import cv2
import numpy as np

from retint.color.names import Color, parse_color
from retint.colorization.hint_propagation import HintSamples
from retint.core.arrays import Array
from retint.core.cache import digest, file_digest
from retint.core.errors import FileError, UsageError
from retint.core.progress import notice
from retint.core.wording import option
from retint.io.finding import files_in
from retint.io.picture import Picture, Preview, Source

Point: TypeAlias = tuple[float, float, Color] | tuple[float, float, Color, int]
"""x and y in the upright picture's pixels, a colour, and in a film the frame, which is 1 if left out."""

_LAYER_SIDE = 1024
_ASPECT_TOLERANCE = 0.02
"""A layer that was exported at another size has its sides rounded."""
_LEAST_ALPHA = 0.02
_RIM_ALPHA, _RIM_WINDOW = 0.6, 9
"""A stroke's soft rim has less than this share of the greatest opacity within a window of so many pixels."""
_CORE_DEPTH = 3
"""A stroke counts from this many pixels inside its outline, and a thinner one along its middle."""


@dataclass(frozen=True, eq=False)
class Hints:
    layers: Source | None
    """One layer, or a folder of layers named like the inputs. NAME@FRAME is for that frame of a film."""
    points: tuple[Point, ...]

    @classmethod
    def of(cls, layers: Source | None, points: Iterable[Point]) -> Self:
        if isinstance(layers, list | tuple):
            raise UsageError("hints is a painted layer or a folder of them. Give (x, y, colour) as points=.")
        if not isinstance(points, Iterable):
            raise UsageError(f"points must be a list of (x, y, colour), not {points!r}.")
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
        """Changes with the hints of this input, be it a still, a video or one of a folder's numbered frames."""
        if not isinstance(self.layers, Path):
            return digest(self.points, None if self.layers is None else np.asarray(self.layers))
        layers = [*self._layers_for(source).items(), *self._named_after(source.absolute().parent)]
        return digest(self.points, [(frame, file_digest(path)) for frame, path in layers if isinstance(path, Path)])

    def samples(self, page: Picture) -> HintSamples:
        """The hints of a still picture."""
        if framed := [point[3] for point in self.points if len(point) == 4]:
            raise FileError(
                f"{page.name}: is a still picture, but a hint is for frame {framed[0]}. Leave the frame out, "
                f"or give numbered frames with {option('sequence', True)}."
            )
        layers = self._layers_for(page.path) if self._is_folder else {None: self.layers}
        if None not in layers:
            self._report_no_layer(page.path)
        return _joined([layers.get(None)], self.points, page)

    def samples_by_frame(self, source: Path | None, canvas: Picture) -> dict[int, HintSamples]:
        """The hints of a film, by frame number from 1. `source` is its file, or the folder of its frames."""
        layers = self._layers_for(source)
        if self._is_folder and not layers:
            self._report_no_layer(source)
        layers_at, points_at = defaultdict[int, list[Source]](list), defaultdict[int, list[Point]](list)
        for frame, layer in layers.items():
            if frame == 0:
                raise FileError(f"{layer!s}: frames are counted from 1. Rename the layer.")
            layers_at[frame or 1].append(layer)
        for point in self.points:
            points_at[point[3] if len(point) == 4 else 1].append(point)
        return {frame: _joined(layers_at[frame], points_at[frame], canvas) for frame in {*layers_at, *points_at}}

    def refuse_layers_named_like(self, frames: Sequence[Path]) -> None:
        """Such a layer would also change the other frames' results, whose fingerprints know nothing of it."""
        if self._is_folder:
            for number, frame in enumerate(frames, 1):
                for _, layer in self._named_after(frame):
                    name = f"{frame.absolute().parent.name}@{number}{layer.suffix}"
                    raise FileError(f"{layer}: layers for numbered frames are named by their folder. Name it {name}.")

    @cached_property
    def _is_folder(self) -> bool:
        return isinstance(self.layers, Path) and self.layers.is_dir()

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[int | None, Path]]]:
        """The folder's layers with their frames. A@2.png may be for frame 2 of A.mp4, or for the still A@2.tif."""
        found = defaultdict[str, list[tuple[int | None, Path]]](list)
        for path in self.files if self._is_folder else ():
            found[path.stem.casefold()].append((None, path))
            name, frame = _split_frame(path.stem)
            if frame is not None:
                found[name.casefold()].append((frame, path))
        return dict(found)

    def _named_after(self, source: Path) -> list[tuple[int | None, Path]]:
        """The folder's layers with this input's name, at its top or in subfolders like the input's."""
        names = dict.fromkeys((source.stem.casefold(), source.name.casefold()))
        return [
            (frame, path)
            for name in names
            for frame, path in self._by_name.get(name, ())
            for below in [path.parent.relative_to(str(self.layers)).parts]
            if source.absolute().parent.parts[::-1][: len(below)] == below[::-1]
        ]

    def _layers_for(self, source: Path | None) -> dict[int | None, Source]:
        """An input's layers by the frame in their names. Of several for one frame, the deepest in the folder wins."""
        if self.layers is None:
            return {}
        if not self._is_folder:
            return {_split_frame(self.layers.stem)[1] if isinstance(self.layers, Path) else None: self.layers}
        if source is None:
            raise UsageError(
                f"{self.layers!s}: an array has no name to find in a folder of hints. Name the layer itself."
            )
        best: dict[int | None, Path] = {}
        for frame, path in sorted(self._named_after(source), key=lambda each: -len(each[1].parts)):
            if (first := best.setdefault(frame, path)) != path and len(first.parts) == len(path.parts):
                raise FileError(f"{source}: both {first} and {path} could be its hints. Remove one.")
        return dict(best)

    def _report_no_layer(self, source: Path | None) -> None:
        notice(f"{source}: {self.layers!s} has no layer of that name, so it gets no hints from there.")


def parse_point(text: str) -> Point:
    """From "X,Y,COLOUR" or "X,Y,COLOUR@FRAME"."""
    spot, at, frame = text.partition("@")
    try:
        x, y, color = spot.split(",", 2)
        point: Point = (float(x), float(y), color, int(frame)) if at else (float(x), float(y), color)
    except ValueError as error:
        raise UsageError(
            f"A hint is X,Y,COLOUR, like 120,80,#c04030, or in a film X,Y,COLOUR@FRAME, like 120,80,navy@25, "
            f"not {text!r}."
        ) from error
    return _checked(point)


def _checked(point: Point) -> Point:
    match point:
        case (x, y, color) if isinstance(x, Real) and isinstance(y, Real):
            parse_color(color)
            return float(x), float(y), color if isinstance(color, str) else tuple(map(int, color))
        case (x, y, color, frame):
            if not (isinstance(frame, int | np.integer) and frame >= 1):
                raise UsageError(f"A hint's frame is a whole number, counted from 1, not {frame!r}.")
            return *_checked((x, y, color))[:3], int(frame)
    raise UsageError(f"A hint is (x, y, colour), or in a film (x, y, colour, frame), not {point!r}.")


def _split_frame(stem: str) -> tuple[str, int | None]:
    """The two parts of "NAME@FRAME"."""
    name, at, frame = stem.rpartition("@")
    return (name, int(frame)) if at and frame.isdecimal() else (stem, None)


def _joined(layers: Iterable[Source | None], points: Sequence[Point], page: Picture) -> HintSamples:
    parts = [HintSamples(), *(_painted(Picture.open(layer), page) for layer in layers if layer is not None)]
    if points:
        parts.append(_pointed(points, page))
    return HintSamples(np.vstack([part.places for part in parts]), np.vstack([part.colors for part in parts]))


def _pointed(points: Sequence[Point], page: Picture) -> HintSamples:
    spots = [point[:3] for point in points]
    for x, y, _ in spots:
        if not (0 <= x < page.width and 0 <= y < page.height):
            raise FileError(
                f"{page.name}: the hint at {x:g},{y:g} is outside its {page.width} x {page.height} pixels. "
                "Count X from the left and Y from the top."
            )
    places = (np.array([(y, x) for x, y, _ in spots]) + 0.5) / (page.height, page.width)
    return HintSamples(places.clip(0, 1), np.array([parse_color(color)[1:] for _, _, color in spots]))


def read_layer(layer: Picture, long_side: int, over: str, width: int, height: int) -> tuple[Preview, Array]:
    """A small copy of a layer for the picture of this name and size, and a boolean mask of its strokes."""
    if abs(np.log(layer.width / layer.height * height / width)) > _ASPECT_TOLERANCE:
        raise FileError(
            f"{layer.name}: {layer.width} x {layer.height} does not fit over {over} ({width} x {height}). "
            "Check that it was painted for this picture, and export it at the whole picture's size."
        )
    preview = layer.preview(long_side)
    if preview.alpha is None:
        raise FileError(f"{layer.name}: has no transparency. Save only the strokes, as a PNG with a clear ground.")
    # A soft rim is left out, because it often spills over the object's edge.
    strongest = cv2.dilate(preview.alpha, np.ones((_RIM_WINDOW, _RIM_WINDOW), np.uint8))
    return preview, (preview.alpha > _LEAST_ALPHA) & (preview.alpha > _RIM_ALPHA * strongest)


def _painted(layer: Picture, page: Picture) -> HintSamples:
    preview, painted = read_layer(layer, _LAYER_SIDE, page.name, page.width, page.height)
    if not painted.any():
        notice(f"{layer.name}: nothing is painted on it, so it gives no hints.")
    depth = cv2.distanceTransform(painted.astype(np.uint8), cv2.DIST_C, 3)
    deepest = cv2.dilate(depth, np.ones((2 * _CORE_DEPTH - 1,) * 2, np.uint8))
    middle = painted & (depth >= np.minimum(deepest, _CORE_DEPTH))
    return HintSamples((np.argwhere(middle) + 0.5) / middle.shape, preview.lab[middle, 1:])

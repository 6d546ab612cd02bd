"""A picture's objects, and the figure that shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retint.color.space import lab_to_bytes
from retint.colormap.gaussian_classes import moments
from retint.core.arrays import Array, Floats, Pixels
from retint.reports.drawing import BLUE, FAINT, INK, ORANGE, Box, Canvas, Plot, ellipse, lab_to_color
from retint.reports.figure import Figure

_WIDTH, _MARGIN, _TILE, _COLUMNS = 1240, 20, 200, 6
_LINES = {"before": FAINT, "after": ORANGE, "reference": BLUE}


@dataclass(frozen=True)
class Cloud:
    """An object's colours in CIELAB."""

    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, lab: Floats) -> "Cloud":
        return cls(*moments(lab, np.ones(len(lab))))

    def outline(self) -> Floats:
        return ellipse(self.mean[1:], self.covariance[1:, 1:])


@dataclass(frozen=True)
class Segment:
    role: str
    """"paired", "unpaired" or "person" (these two get only the overall grade); empty with no reference."""
    area: float
    clouds: Mapping[str, Cloud]
    """Its colours "before" and, where known, "after" and in the "reference"."""

    def __repr__(self) -> str:
        return f"<Segment, {self.area:.0%} of the picture{self.role and ', '}{self.role}>"


@dataclass(frozen=True, eq=False)
class Segmentation(Figure):
    """Objects are in order of size. Labels are indices into them, and -1 where no object is."""

    objects: list[Segment]
    labels: Array
    """(h, w), stretched over the picture."""
    pictures: Mapping[str, Pixels]
    """Small uint8 copies: "picture" and, with a reference, "result" and "reference"."""
    partner_labels: Array | None
    """For different scenes: which object each part of that reference was paired with."""
    facts: Mapping[str, Any]
    reads: tuple[Path, ...]

    def draw(self) -> Pixels:
        panels: list[tuple[str, Pixels, Array | None]] = [(name, each, None) for name, each in self.pictures.items()]
        panels.insert(1, ("objects", self.pictures["picture"], self.labels))
        if self.partner_labels is not None:
            panels[-1] = (
                "reference, with the objects' partners",
                self.pictures["reference"],
                self.partner_labels,
            )
        width = (_WIDTH - _MARGIN) / len(panels)
        height = min(420, max((width - _MARGIN) * len(each) / each.shape[1] for _, each, _ in panels))
        top = height + 100
        canvas = Canvas(_WIDTH, round(top) + (len(self.objects) // _COLUMNS + 1) * (_TILE + 5))
        for at, (name, pixels, labels) in enumerate(panels):
            canvas.text(_MARGIN + at * width, 14, name)
            shown = pixels if labels is None else self._painted(pixels, labels, flat=name == "objects")
            box = canvas.picture(Box(_MARGIN + at * width, 36, width - _MARGIN, height), shown)
            if labels is not None:
                _number(canvas, box, labels)
        canvas.text(_MARGIN, height + 46, self.facts["summary"].replace("ΔE", "CIEDE2000"))
        canvas.legend(_MARGIN, height + 70, {name: _LINES[name] for name in list(_LINES)[: 1 + 2 * (len(panels) > 2)]})

        outlines = [
            (lab_to_color(each.clouds["before"].mean), each.clouds["before"].outline()) for each in self.objects
        ]
        tiles = [("all objects, before", outlines)]
        for number, each in enumerate(self.objects, 1):
            lines = [
                (_LINES[name], each.clouds[name].outline())
                for name in ("before", "reference", "after")
                if name in each.clouds
            ]
            tiles.append((f"{number}: {each.area:.0%} {each.role}", lines))
        for at, (title, lines) in enumerate(tiles):
            left, upper = _MARGIN + at % _COLUMNS * _TILE + 24, top + at // _COLUMNS * (_TILE + 5)
            canvas.text(left, upper, title, size=13)
            if at:
                canvas.rectangle(Box(left + _TILE - 60, upper, 20, 15), outlines[at - 1][0], INK)
            points = np.vstack([line for _, line in lines])
            middle, reach = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() / 2 + 3
            plot = Plot(
                canvas,
                Box(left, upper + 20, _TILE - 40, _TILE - 40),
                middle - reach,
                middle + reach,
                ("a*", "b*"),
            )
            for color, line in lines:
                plot.curve(line, color, 3.5 if color == BLUE else 1.5)
        return canvas.pixels()

    def _painted(self, pixels: Pixels, labels: Array, *, flat: bool) -> Pixels:
        """With the objects' borders in white and, if `flat`, each object in its mean colour."""
        rows, columns = (np.arange(pixels.shape[axis]) * labels.shape[axis] // pixels.shape[axis] for axis in (0, 1))
        fine = labels[np.ix_(rows, columns)]
        palette = lab_to_bytes(np.array([*(each.clouds["before"].mean for each in self.objects), (100, 0, 0)]))
        painted = palette[fine] if flat else pixels.copy()
        if fine.shape != labels.shape:
            painted[1:][fine[1:] != fine[:-1]] = painted[:, 1:][fine[:, 1:] != fine[:, :-1]] = 255
        return np.asarray(painted)

    def __repr__(self) -> str:
        return f"<Segmentation, {len(self.objects)} objects>"


def _number(canvas: Canvas, box: Box, labels: Array) -> None:
    """Write each object's number where the object is thickest."""
    for label in np.unique(labels[labels >= 0]):
        depth = cv2.distanceTransform(np.pad(labels == label, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        y, x = (np.array(np.unravel_index(depth.argmax(), depth.shape)) + 0.5) / depth.shape
        canvas.text(
            box.left + x * box.width,
            box.top + y * box.height,
            str(label + 1),
            size=12,
            anchor="mm",
            halo=True,
        )

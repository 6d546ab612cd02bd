"""A small canvas for reports: pictures, text, swatches and plots."""

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from retint.color.space import lab_to_bytes
from retint.core.arrays import Floats, Pixels

Color: TypeAlias = tuple[int, int, int]

INK, FAINT, GRID, PAPER = (30, 30, 30), (120, 120, 120), (222, 222, 222), (255, 255, 255)
BLUE, ORANGE = (0, 114, 178), (213, 94, 0)
"""Told apart with any kind of colour vision."""
_FINENESS = 2
"""Everything is drawn this much larger and then reduced, because Pillow's lines are not smoothed."""


def lab_to_color(lab: Floats) -> Color:
    red, green, blue = lab_to_bytes(lab).tolist()
    return red, green, blue


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width * _FINENESS, height * _FINENESS), PAPER)
        self._draw = ImageDraw.Draw(self._image)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: int = 14,
        color: Color = INK,
        anchor: str = "la",
        halo: bool = False,
    ) -> None:
        """The built-in font has little beyond ASCII. `anchor` is Pillow's."""
        place, font = (x * _FINENESS, y * _FINENESS), _font(size * _FINENESS)
        self._draw.text(place, text, color, font, anchor, stroke_width=2 * _FINENESS * halo, stroke_fill=PAPER)

    def line(self, points: Floats, color: Color, width: float = 1) -> None:
        self._draw.line((points * _FINENESS).ravel().tolist(), color, round(width * _FINENESS), "curve")

    def rectangle(self, box: Box, fill: Color | None, outline: Color | None = None) -> None:
        corners = box.left, box.top, box.left + box.width, box.top + box.height
        self._draw.rectangle([each * _FINENESS for each in corners], fill, outline, _FINENESS)

    def picture(self, box: Box, pixels: Pixels) -> Box:
        """Fit (h, w, 3) uint8 pixels into the box, at its top left, and return where they lie."""
        scale = min(box.width / pixels.shape[1], box.height / len(pixels))
        size = (
            max(1, round(pixels.shape[1] * scale * _FINENESS)),
            max(1, round(len(pixels) * scale * _FINENESS)),
        )
        self._image.paste(
            Image.fromarray(pixels).resize(size), (round(box.left * _FINENESS), round(box.top * _FINENESS))
        )
        return Box(box.left, box.top, size[0] / _FINENESS, size[1] / _FINENESS)

    def legend(self, x: float, y: float, entries: dict[str, Color]) -> None:
        for label, color in entries.items():
            self.line(np.array([[x, y + 9], [x + 18, y + 9]]), color, 3)
            self.text(x + 24, y, label)
            x += 44 + _font(14).getlength(label)

    def pixels(self) -> Pixels:
        return np.asarray(self._image.reduce(_FINENESS))


class Plot:
    """Axes in a box of a canvas, with the ends of their ranges marked."""

    def __init__(self, canvas: Canvas, box: Box, low: Floats, high: Floats, names: tuple[str, str]) -> None:
        self._canvas, self._box, self._low, self._high = canvas, box, low, high
        canvas.rectangle(box, None, GRID)
        for axis in (0, 1):
            if low[axis] < 0 < high[axis]:
                ends = np.array([low, high])
                ends[:, axis] = 0
                self.curve(ends, GRID, 1)
        bottom = box.top + box.height
        for share, anchor, label in (
            (0, "la", f"{low[0]:.0f}"),
            (0.5, "ma", names[0]),
            (1, "ra", f"{high[0]:.0f}"),
        ):
            canvas.text(box.left + share * box.width, bottom + 2, label, size=11, color=FAINT, anchor=anchor)
        for share, anchor, label in (
            (0, "rs", f"{low[1]:.0f}"),
            (0.5, "rm", names[1]),
            (1, "rt", f"{high[1]:.0f}"),
        ):
            canvas.text(box.left - 3, bottom - share * box.height, label, size=11, color=FAINT, anchor=anchor)

    def curve(self, points: Floats, color: Color, width: float = 2) -> None:
        """Through (n, 2) points, kept inside the axes."""
        unit = ((points - self._low) / (self._high - self._low)).clip(0, 1)
        box = self._box
        self._canvas.line(unit * (box.width, -box.height) + (box.left, box.top + box.height), color, width)


def ellipse(mean: Floats, covariance: Floats) -> Floats:
    """(n, 2) points two standard deviations from a mean in the plane."""
    turn = np.linspace(0, 2 * np.pi, 60)
    root = np.linalg.cholesky(covariance + 0.01 * np.eye(2))
    return np.asarray(mean + 2 * np.column_stack([np.cos(turn), np.sin(turn)]) @ root.T)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)

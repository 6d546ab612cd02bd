"""What a calibration found, as one picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retint.colormap.color_map import ColorMap
from retint.core.arrays import Floats, Pixels
from retint.core.errors import UsageError
from retint.printing.pipeline import PrintCorrection
from retint.printing.printer import HUES, SHADES, Printer, swatches
from retint.reports.drawing import FAINT, GRID, ORANGE, Box, Canvas, Plot, lab_to_color
from retint.reports.figure import Figure

_WIDTH, _HEIGHT, _MARGIN = 1120, 740, 20
_LINES = {"uncorrected": FAINT, "corrected (expected)": ORANGE}


@dataclass(frozen=True, eq=False)
class PrintReport(Figure):
    printer: Printer
    facts: Mapping[str, Any]
    reads: tuple[Path, ...]

    def draw(self) -> Pixels:
        canvas, facts = Canvas(_WIDTH, _HEIGHT), self.facts
        canvas.text(
            _MARGIN,
            16,
            f"Colour difference (CIEDE2000): {facts['delta_e_before']:.1f} before, "
            f"{facts['delta_e_expected']:.1f} expected after",
            size=22,
        )
        canvas.text(
            _MARGIN,
            50,
            f"The printer's model misses the scan by {facts['delta_e_misfit']:.1f}. "
            f"Its black is L* {facts['black']:.0f}. "
            f"The light fell off by {facts['uneven_light']:.0%} across the print. "
            "All colours are relative to the paper.",
        )
        self._draw_swatches(canvas, 90)
        self._draw_plots(canvas, 390)
        return canvas.pixels()

    def _versions(self, lab: Floats) -> tuple[Floats, Floats]:
        return self.printer.forward(lab), self.printer.corrected_print(lab)

    def _draw_swatches(self, canvas: Canvas, top: int) -> None:
        canvas.text(
            _MARGIN,
            top,
            "Each colour as wanted, as printed, and as expected after correction. "
            "Crossed: not in the print, so only estimated.",
        )
        named = swatches()
        wanted = np.array(list(named.values()))
        versions = np.stack([wanted, *self._versions(wanted)], 1)
        width = (_WIDTH - 2 * _MARGIN + 12) / (len(HUES) + 1)
        for at, name in enumerate(named):
            column, row = divmod(at, len(SHADES))
            left, upper = _MARGIN + column * width, top + 28 + row * 86
            for part, lab in enumerate(versions[at]):
                canvas.rectangle(Box(left + part * (width - 12) / 3, upper, (width - 12) / 3, 58), lab_to_color(lab))
            canvas.rectangle(Box(left, upper, width - 12, 58), None, GRID)
            canvas.text(left, upper + 60, name, size=12)
            if name in self.printer.uncovered:
                canvas.text(left + (width - 12) / 6, upper + 29, "X", size=20, anchor="mm", halo=True)

    def _draw_plots(self, canvas: Canvas, top: int) -> None:
        canvas.legend(_MARGIN, top, _LINES)
        ramp = (np.linspace(0, 100, 101)[:, None] * (1, 0, 0)).astype(np.float32)
        greys = self._versions(ramp)
        spots = self.printer.differences
        errors = [np.percentile(spots[name], np.linspace(0, 99, 101)) for name in ("before", "expected")]
        plots = (
            ("Greys: lightness printed", ("L* wanted", "L*"), [lab[:, 0] for lab in greys]),
            ("Greys: tint printed", ("L* wanted", "C*"), [np.hypot(lab[:, 1], lab[:, 2]) for lab in greys]),
            ("Difference over the picture", ("% of it, best first", ""), errors),
        )
        width = (_WIDTH - _MARGIN) / len(plots)
        for at, (title, names, curves) in enumerate(plots):
            box = Box(_MARGIN + 26 + at * width, top + 56, width - 52, 250)
            canvas.text(box.left, top + 34, title)
            highest = 100 if at == 0 else max(5, np.ceil(np.max(curves)))
            plot = Plot(canvas, box, np.zeros(2), np.array([100, highest]), names)
            if at == 0:
                plot.curve(ramp[:, [0, 0]], GRID, 1)
            for curve, color in zip(curves, _LINES.values(), strict=True):
                plot.curve(np.column_stack([ramp[:, 0], curve]), color)


def print_report(correction: ColorMap) -> PrintReport:
    """The report on a map fresh from `ColorMap.from_print`: `.save(path)`, or `.draw()` for an array."""
    if not isinstance(correction, PrintCorrection):
        raise UsageError("Only a map fresh from ColorMap.from_print has a report. Calibrate again to draw one.")
    return PrintReport(correction.printer, correction.facts, correction.reads)

"""The report on a calibration: its verdict, its figures, and plots of the printer."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retint.colormap.color_map import ColorMap
from retint.core.arrays import Floats, Pixels
from retint.core.errors import UsageError
from retint.core.files import PathLike
from retint.printing.accuracy import Accuracy
from retint.printing.pipeline import fresh_correction
from retint.printing.probe_colors import HUES, SHADES, swatches
from retint.printing.verdict import judge
from retint.reports.drawing import FAINT, GRID, ORANGE, Box, Canvas, Plot, lab_to_color
from retint.reports.figure import Figure
from retint.reports.page import Html, Report, gallery, table, tag

_WIDTH, _MARGIN, _LINE, _LETTERS = 1120, 20, 26, 115
_SWATCH_HEIGHT, _SWATCH_ROW, _SWATCH_GAP = 58, 86, 12
_PLOT_HEIGHT = 250
_CURVES = {"uncorrected": FAINT, "corrected (expected)": ORANGE}


@dataclass(frozen=True, eq=False)
class PrintReport(Report, Figure):
    accuracy: Accuracy
    reads: tuple[Path, ...]
    title: str = "Printer calibration"

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As a web page if the name ends in .html, and otherwise as one picture."""
        (Report if _is_page(path) else Figure).save(self, path, overwrite=overwrite)

    def figures(self) -> dict[str, Pixels]:
        """The plots as (height, width, 3) uint8 sRGB, by caption."""
        return {
            "Each colour as wanted, as printed, and as expected after correction. "
            "Crossed: not in the print, so only estimated.": self._swatches(),
            "The grey ramp, and how the colour difference is spread.": self._plots(),
        }

    def body(self) -> list[Html]:
        faults, *rest = judge(self.accuracy).sentences
        return [
            tag("p", tag("strong", faults)),
            *(tag("p", sentence) for sentence in rest),
            tag("h2", "Measurements"),
            tag("p", "ΔE is the mean CIEDE2000, of which 1 is just visible. All colours are relative to the paper."),
            table(("", ""), self.measurements().items()),
            tag("h2", "Colours"),
            *(gallery({caption: pixels}, _WIDTH * 2 // 3) for caption, pixels in self.figures().items()),
        ]

    def draw(self) -> Pixels:
        parts = [_text(judge(self.accuracy).sentences, 18)]
        parts.append(_text(tuple(f"{name}: {value}" for name, value in self.measurements().items()), 14))
        for caption, pixels in self.figures().items():
            parts += [_text((caption,), 14), pixels]
        return np.vstack(parts)

    def measurements(self) -> dict[str, str]:
        """The report's figures as text, by their names."""
        facts = self.accuracy.facts()
        device = "a camera" if facts["photographed"] else "a scanner"
        return {
            f"ΔE before, on {facts['measured_on']}": f"{facts['delta_e_before']:.1f}",
            "ΔE expected after": f"{facts['delta_e_expected']:.1f}",
            "ΔE between the printer's model and the scan": f"{facts['delta_e_misfit']:.1f}",
            "The printer's black": f"L* {facts['black']:.0f}",
            "Captured with": f"{device}, {'and a' if facts['color_checker'] else 'with no'} ColorChecker",
            "Uneven light, taken out": f"{facts['uneven_light']:.0%}",
            "Glare, taken out": f"{facts['glare']:.1%} of white",
        }

    def _versions(self, lab: Floats) -> tuple[Floats, Floats]:
        return self.accuracy.printer.forward(lab), self.accuracy.corrected_print(lab)

    def _swatches(self) -> Pixels:
        canvas, named = Canvas(_WIDTH, len(SHADES) * _SWATCH_ROW), swatches()
        wanted = np.array(list(named.values()))
        versions = np.stack([wanted, *self._versions(wanted)], 1)
        pitch = (_WIDTH - 2 * _MARGIN + _SWATCH_GAP) / (len(HUES) + 1)
        third = (pitch - _SWATCH_GAP) / 3
        for at, name in enumerate(named):
            column, row = divmod(at, len(SHADES))
            left, top = _MARGIN + column * pitch, 4 + row * _SWATCH_ROW
            for part, lab in enumerate(versions[at]):
                canvas.rectangle(Box(left + part * third, top, third, _SWATCH_HEIGHT), lab_to_color(lab))
            canvas.rectangle(Box(left, top, 3 * third, _SWATCH_HEIGHT), None, GRID)
            canvas.text(left, top + _SWATCH_HEIGHT + 2, name, size=12)
            if name in self.accuracy.printer.uncovered:
                canvas.text(left + third / 2, top + _SWATCH_HEIGHT / 2, "X", size=20, anchor="mm", halo=True)
        return canvas.pixels()

    def _plots(self) -> Pixels:
        canvas = Canvas(_WIDTH, _PLOT_HEIGHT + 3 * _LINE + _MARGIN)
        canvas.legend(_MARGIN, 4, _CURVES)
        ramp = (np.linspace(0, 100, 101)[:, None] * (1, 0, 0)).astype(np.float32)
        greys = self._versions(ramp)
        errors = [np.percentile(each, ramp[:, 0] * 0.99) for each in (self.accuracy.before, self.accuracy.expected)]
        plots = (
            ("Greys: lightness printed", ("L* wanted", "L*"), [lab[:, 0] for lab in greys]),
            ("Greys: tint printed", ("L* wanted", "C*"), [np.hypot(lab[:, 1], lab[:, 2]) for lab in greys]),
            ("Colour difference", ("% of the colours, best first", "dE"), errors),
        )
        pitch = (_WIDTH - _MARGIN) / len(plots)
        for at, (title, names, curves) in enumerate(plots):
            box = Box(_MARGIN + _LINE + at * pitch, 2 * _LINE + 8, pitch - 2 * _LINE, _PLOT_HEIGHT)
            canvas.text(box.left, box.top - 22, title)
            highest = 100 if at == 0 else max(5, np.ceil(np.max(curves)))
            plot = Plot(canvas, box, np.zeros(2), np.array([100, highest]), names)
            if at == 0:
                plot.curve(ramp[:, [0, 0]], GRID, 1)
            for curve, color in zip(curves, _CURVES.values(), strict=True):
                plot.curve(np.column_stack([ramp[:, 0], curve]), color)
        return canvas.pixels()

    def __repr__(self) -> str:
        return f"<PrintReport from {', '.join(path.name for path in self.reads[:2]) or 'arrays'}>"


def print_report(correction: ColorMap) -> PrintReport:
    """Report on a printer and its correction.

    Parameters
    ----------
    correction : ColorMap
        Fresh from `ColorMap.from_print`. A saved one keeps only its verdict and figures, in `facts`.

    Returns
    -------
    PrintReport
        `.save("x.html")` writes text with figures. `.save("x.png")` and `.draw()` give the same as one picture.

    Examples
    --------
    >>> correction = retint.ColorMap.from_print(retint.chart(), "scan.tif")
    >>> retint.print_report(correction).save("report.html")
    """
    return PrintReport(Accuracy(fresh_correction(correction, "a report").printer, correction.mapping), correction.reads)


def check_print_report_suffix(path: PathLike) -> None:
    if not (_is_page(path) or Path(path).suffix.lower() == ".png"):
        raise UsageError(f"{path}: end the report's name in .html, or in .png for one picture.")


def _is_page(path: PathLike) -> bool:
    return str(path).lower().endswith((".html", ".htm"))


def _text(paragraphs: tuple[str, ...], size: int) -> Pixels:
    # The canvas's font has no Greek.
    lines = [line for each in paragraphs for line in textwrap.wrap(each.replace("Δ", "d"), _LETTERS * 18 // size)]
    canvas = Canvas(_WIDTH, len(lines) * _LINE + _MARGIN // 2)
    for at, line in enumerate(lines):
        canvas.text(_MARGIN, _MARGIN // 2 + at * _LINE, line, size=size)
    return canvas.pixels()

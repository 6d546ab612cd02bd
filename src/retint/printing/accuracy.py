"""How far a printer's prints are from their originals, without and with a correction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from retint.color.baking import LabMap, linear_to_lab, nearest_lab
from retint.color.difference import delta_e
from retint.core.arrays import Floats
from retint.printing.printer import Printer
from retint.printing.probe_colors import photo_colors

_MISFIT_SHARE = 0.5
"""Of the model's misfit, about this much is its own error. The rest is the scan's noise, which is not printed."""
_PAPER_SHARE = 0.5
"""An error in the white of the paper shifts the darker colours by less."""


@dataclass(frozen=True, eq=False)
class Accuracy:
    printer: Printer
    correction: LabMap

    @property
    def on_typical_photos(self) -> bool:
        """The prints cover the gamut, so the figures can be for photos in general, and not only for the originals."""
        return not self.printer.uncovered

    @cached_property
    def colors(self) -> Floats:
        """(n, 3): the L*a*b* colours that the figures are for."""
        return photo_colors() if self.on_typical_photos else np.vstack([each.original for each in self.printer.prints])

    def corrected_print(self, lab: Floats) -> Floats:
        """What (n, 3) colours are expected to print as, once corrected."""
        return self.printer.forward(nearest_lab(self.correction(lab), self.printer.space))

    @cached_property
    def before(self) -> Floats:
        """(n,): the CIEDE2000 of each colour's print."""
        return delta_e(self.colors, self.printer.forward(self.colors))

    @cached_property
    def expected(self) -> Floats:
        """(n,): the same after correction, with what the measurement may be off by."""
        camera = max(each.capture.camera_error for each in self.printer.prints)
        error = np.linalg.norm([_MISFIT_SHARE * self.misfit, _PAPER_SHARE * self.paper_error, camera])
        return np.asarray(np.hypot(delta_e(self.colors, self.corrected_print(self.colors)), error))

    @property
    def misfit(self) -> float:
        return float(self.printer.misfits.mean())

    @property
    def paper_error(self) -> float:
        return max(each.paper.error for each in self.printer.prints)

    def facts(self) -> dict[str, Any]:
        before, expected = float(self.before.mean()), float(self.expected.mean())
        captures = [each.capture for each in self.printer.prints]
        return {
            "prints": len(captures),
            "delta_e_before": round(before, 2),
            "delta_e_expected": round(expected, 2),
            "delta_e_misfit": round(self.misfit, 2),
            "measured_on": "typical photos" if self.on_typical_photos else "the originals",
            "black": round(float(self.printer.forward(np.zeros((1, 3), np.float32))[0, 0]), 1),
            "paper": linear_to_lab(self.printer.prints[0].paper.color).astype(float).round(1).tolist(),
            "uneven_light": round(max(each.unevenness for each in captures), 2),
            "glare": round(max(each.glare for each in captures), 3),
            "photographed": any(each.photographed for each in captures),
            "color_checker": any(each.color_checker for each in captures),
            "uncovered": self.printer.uncovered,
            "summary": f"ΔE {before:.1f} before, {expected:.1f} expected after",
        }

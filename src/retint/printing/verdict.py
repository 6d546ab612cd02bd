"""What a calibration means, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from retint.printing.accuracy import Accuracy
from retint.printing.checks import missing_inks

# In CIEDE2000.
_ACCURATE = 2
"""Prints this close to their originals need nothing."""
_LEAST_GAIN = 0.5
_MOST_MISFIT, _MOST_PAPER_ERROR = 2, 2
_MOST_LEFT = 0.6
"""A good correction leaves less than this share of the error."""

_MIDTONES = 30, 80
_VISIBLE_SHIFT, _VISIBLE_CAST, _VISIBLE_CONTRAST, _VISIBLE_CHROMA = 2, 2, 0.12, 0.1
"""In L*, in chroma, and as shares. Up to twice as much is called slight."""
_COLORFUL = 15
_CASTS = {
    "magenta": 335, "red": 25, "orange": 60, "yellow": 95, "green": 150, "cyan": 205, "blue": 270, "purple": 305,
}  # fmt: skip
"""Hue angles in CIELAB."""
_USE_IT = "Apply it to each photo, and print the copy with the same paper and settings."


@dataclass(frozen=True)
class Verdict:
    """A grade and three sentences, which `facts["verdict"]` of a printer's correction holds by these names."""

    grade: Literal["good", "rough", "poor", "unneeded"]
    prints: str
    """What is wrong with the prints."""
    correction: str
    """How good the correction is."""
    advice: str
    """What to do next."""

    @property
    def sentences(self) -> tuple[str, str, str]:
        return self.prints, self.correction, self.advice


def saved_verdict(facts: Mapping[str, Any]) -> Verdict | None:
    """The verdict in a map's facts. Lookup tables, matches and corrections of release 0.1 have none."""
    saved, names = facts.get("verdict"), [field.name for field in fields(Verdict)]
    if isinstance(saved, dict) and all(isinstance(saved.get(name), str) for name in names):
        return Verdict(*(saved[name] for name in names))
    return None


def judge(accuracy: Accuracy) -> Verdict:
    printer, before, expected = accuracy.printer, accuracy.before.mean(), accuracy.expected.mean()
    figures = f"ΔE {before:.1f} before, {expected:.1f} expected after, on {accuracy.facts()['measured_on']}"
    if lacking := missing_inks(printer.pairs.before, printer.pairs.after):
        return Verdict(
            "poor",
            f"The printer prints no {' and no '.join(lacking)}.",
            f"No correction can replace a missing ink ({figures}).",
            "Do not use it. Check the cartridges and clean the nozzles, then print and scan again.",
        )
    prints, rough = _faults(accuracy), any(each.capture.rough for each in printer.prints)
    if expected > before + _LEAST_GAIN or (expected > before > _ACCURATE):
        return Verdict(
            "poor",
            prints,
            f"This correction makes the prints worse ({figures}).",
            "Do not use it. Calibrate with the default intent and method, from a scan of the chart.",
        )
    if rough:
        return Verdict(
            "rough",
            prints,
            f"The correction is rough, because a camera adds contrast and colour of its own ({figures}).",
            "Try it on one print. For a true one, use a scanner, or lay a ColorChecker beside the print.",
        )
    if max(each.capture.camera_error for each in printer.prints) > _MOST_MISFIT:
        return Verdict(
            "rough",
            prints,
            f"The correction is rough, because the ColorChecker's colours fit the camera only loosely ({figures}).",
            "Photograph both again in soft daylight, with HDR and filters off.",
        )
    if accuracy.paper_error > _MOST_PAPER_ERROR:
        return Verdict(
            "rough",
            prints,
            f"The correction is rough, because the scan does not show the paper's own white ({figures}).",
            "Scan the print with its white border, and dark enough that the paper is not pure white.",
        )
    if accuracy.misfit > _MOST_MISFIT:
        return Verdict(
            "rough",
            prints,
            f"The correction is rough, because the same colour differs across the print ({figures}).",
            "Look for streaks, creases, shadows and reflections, and scan again.",
        )
    if before - expected < _LEAST_GAIN and before <= _ACCURATE:
        return Verdict("unneeded", prints, f"A correction gains little ({figures}).", "Print without it.")
    if expected > max(_MOST_LEFT * before, _ACCURATE):
        return Verdict(
            "rough",
            prints,
            f"The correction helps only in part, because the printer cannot reach many of the colours ({figures}).",
            "Try it on one print. Photo paper and the driver's best quality reach more.",
        )
    if printer.uncovered:
        return Verdict(
            "good",
            prints,
            f"The correction is good for colours like those of the print ({figures}).",
            f"{_USE_IT} For all other colours, calibrate with the chart.",
        )
    return Verdict("good", prints, f"The correction is good ({figures}).", _USE_IT)


def _faults(accuracy: Accuracy) -> str:
    """Lightness, contrast, saturation and cast, as far as they show."""
    forward, to_grey = accuracy.printer.forward, np.array([1, 0, 0], np.float32)
    greys = np.linspace(*_MIDTONES, 11, dtype=np.float32)[:, None] * to_grey
    shifts = forward(greys) - greys
    lightness, a, b = shifts.mean(0)
    contrast = np.polyfit(greys[:, 0], shifts[:, 0], 1)[0]
    hue = np.degrees(np.arctan2(b, a))
    cast = min(_CASTS, key=lambda name: abs((_CASTS[name] - hue + 180) % 360 - 180))
    # Against the print of the grey beside each colour, so that a cast does not count as saturation.
    sent = accuracy.colors[np.hypot(*accuracy.colors[:, 1:].T) > _COLORFUL]
    printed = forward(sent) - forward(sent * to_grey)
    chroma = np.hypot(*printed[:, 1:].T).sum() / np.hypot(*sent[:, 1:].T).sum() - 1 if len(sent) else 0
    sizes = {
        "dark" if lightness < 0 else "light": lightness / _VISIBLE_SHIFT,
        cast: np.hypot(a, b) / _VISIBLE_CAST,
        "flat" if contrast < 0 else "contrasty": contrast / _VISIBLE_CONTRAST,
        "dull" if chroma < 0 else "vivid": chroma / _VISIBLE_CHROMA,
    }
    ranked = sorted(sizes, key=lambda name: -abs(sizes[name]))
    faults = [f"{'too' if abs(sizes[name]) > 2 else 'a little'} {name}" for name in ranked if abs(sizes[name]) > 1]
    if not faults:
        close = accuracy.before.mean() <= _ACCURATE
        return (
            "The prints are close to their originals." if close else "The greys print well, but some colours are off."
        )
    *first, last = faults
    return f"The prints are {', '.join(first)}{' and ' * bool(first)}{last}."

"""Refusing a scan that would give a wrong correction, with the cause and what to do."""

import numpy as np

from retint.color.baking import linear_to_lab, nearest_rgb
from retint.color.difference import delta_e
from retint.colormap.pairs import Pairs
from retint.core.arrays import Floats
from retint.core.errors import FitError
from retint.printing.chart import PATCHES_ACROSS
from retint.printing.illumination import Illumination
from retint.printing.sampling import Placement, Samples

_LEAST_VISIBLE = 0.55
_LEAST_PATCH = 8
"""Pixels. A smaller patch is mixed with its neighbours by the lens and by JPEG."""
_LEAST_TONES = 25
"""The range of L* in the original."""
_SAME_FILE = 0.5
"""A median CIEDE2000 that a copy of a file stays under, and no print does."""
_LEAST_COLORFULNESS = 0.1
_LEAST_SAMPLES = 50
"""Of a kind of colour, to judge by it."""
_NEUTRAL = 12
"""The chroma under which a colour sent counts as grey."""
_LIGHT_GREYS, _MOST_CLIPPED = (80, 94), 0.2
"""At most this share of the greys in this range of L* may be clipped."""
_DARK_GREYS = 15
_DEEPEST_BLACK = 1.5
"""L*. That is a density of 2.8, which no print on paper reaches."""
_TINTED_BLACK, _STRETCHED_WHITE = 15, 0.9
"""Automatic colour stretches each channel alone. It leaves a black above this chroma and a paper above this level."""
_BROAD_GLARE = 0.005
"""As a share of white, on the cleaner half of the page. Glare that covers a whole page hides how black it is."""
_STRONG_GLARE = 0.15
_CHECKER_MISFIT = 4
_INKS = "cyan", "magenta", "yellow"
_INK_DEMAND, _LEAST_DELIVERED = 0.25, 0.2
"""A colour needs an ink if one channel is this far below the highest. The print must show this share of that."""


def check_placement(placement: Placement | None, original: str, scan: str, *, chart: bool) -> Placement:
    if placement is None:
        raise FitError(
            f"{scan}: no print of {original} was found in it. "
            "Give each original, then the scan of its print, sharp and filling much of the frame."
        )
    if placement.visible < _LEAST_VISIBLE:
        raise FitError(
            f"{scan}: it shows only {placement.visible:.0%} of {original}. "
            "Name the original first and the scan second, and scan the whole print."
        )
    if chart and (width := placement.sides[::2].min()) < _LEAST_PATCH * PATCHES_ACROSS:
        raise FitError(
            f"{scan}: the chart is only {width:.0f} pixels wide in it, so its patches run together. "
            "Scan at 300 dpi, or move closer."
        )
    return placement


def check_subject(samples: Samples, original: str, scan: str, *, chart: bool) -> None:
    """Refuse an original that teaches too little, and a scan that is no colour scan."""
    sent, seen = samples.sent, linear_to_lab(samples.seen)
    if np.ptp(sent[:, 0]) < _LEAST_TONES:
        raise FitError(f"{original}: too few tones to learn a printer from. Print 'retint chart' instead.")
    if np.median(delta_e(sent, seen)) < _SAME_FILE:
        raise FitError(
            f"{scan}: this is the {'chart' if chart else 'original'} file itself, not a scan of its print. "
            "Print it, and scan the paper."
        )
    if _colorfulness(seen) < _LEAST_COLORFULNESS * (_colorfulness(sent) - 1):
        raise FitError(f"{scan}: it is grey, and {original} is not. Print and scan in colour.")


def check_exposure(samples: Samples, scan: str) -> None:
    """Refuse clipped highlights. A channel whose ink is missing stays as light as the paper for another reason."""
    lightness, lacking = samples.sent[:, 0], missing_inks(samples.sent, linear_to_lab(samples.seen))
    light = (_chroma(samples.sent) < _NEUTRAL) & (lightness > _LIGHT_GREYS[0]) & (lightness < _LIGHT_GREYS[1])
    clipped = samples.clipped[light][:, [ink not in lacking for ink in _INKS]].any(1)
    if len(clipped) >= _LEAST_SAMPLES and clipped.mean() > _MOST_CLIPPED:
        raise FitError(
            f"{scan}: the paper is burnt out, and the light colours with it. "
            "Scan again with automatic exposure off, or photograph it darker."
        )


def check_color_checker(misfit: float, scan: str) -> None:
    if misfit > _CHECKER_MISFIT:
        raise FitError(
            f"{scan}: the ColorChecker's colours cannot be read. "
            "Lay it flat beside the print, in the same light and free of reflections, or take it away."
        )


def check_glare(light: Illumination, paper: Floats, scan: str) -> None:
    if max(light.glare_quantile(0.5) / _BROAD_GLARE, light.glare_quantile(1) / _STRONG_GLARE) > paper.mean():
        raise FitError(
            f"{scan}: a reflection lies over the print and hides how dark it is. "
            "Light it from the side, away from windows and lamps that it mirrors, or use a scanner."
        )


def check_black(pairs: Pairs, paper: Floats, scan: str) -> None:
    """Refuse a black that no ink makes. `pairs` are relative to the `paper`."""
    dark = pairs[(pairs.before[:, 0] < _DARK_GREYS) & (_chroma(pairs.before) < _NEUTRAL)]
    if len(dark) < _LEAST_SAMPLES:
        return
    black = np.median(dark.after[dark.before[:, 0].argsort()[: _LEAST_SAMPLES // 2]], 0)
    if black[0] < _DEEPEST_BLACK:
        raise FitError(
            f"{scan}: its black is darker than any ink, so its contrast was raised. "
            "Scan again with automatic colour and contrast off."
        )
    tinted = _chroma(black) > _TINTED_BLACK and not missing_inks(pairs.before, pairs.after)
    if tinted and paper.min() > _STRETCHED_WHITE:
        raise FitError(
            f"{scan}: its channels were stretched, which has coloured the black. "
            "Scan again with automatic colour and exposure off."
        )


def missing_inks(sent: Floats, printed: Floats) -> list[str]:
    """The inks that the (n, 3) L*a*b* colours sent call for, and the print does not show."""
    demand, delivered = (rgb.max(1, keepdims=True) - rgb for rgb in (nearest_rgb(sent), nearest_rgb(printed)))
    needed = demand > _INK_DEMAND
    short = (delivered * needed).sum(0) < _LEAST_DELIVERED * (demand * needed).sum(0)
    return [ink for ink, lacks in zip(_INKS, short & (needed.sum(0) >= _LEAST_SAMPLES), strict=True) if lacks]


def _chroma(lab: Floats) -> Floats:
    return np.asarray(np.hypot(lab[..., 1], lab[..., 2]))


def _colorfulness(lab: Floats) -> float:
    return float(np.sqrt(lab[:, 1:].var(0).sum()))

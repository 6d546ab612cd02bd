"""Refusing a scan that would give a wrong correction, with the cause and what to do."""

import numpy as np

from retint.color.baking import linear_to_lab, nearest_rgb
from retint.color.difference import delta_e
from retint.colormap.pairs import Pairs
from retint.core.arrays import Array, Floats
from retint.core.errors import FitError, PrintNotFoundError
from retint.printing.camera import Camera
from retint.printing.capture import Capture
from retint.printing.illumination import Illumination
from retint.printing.sampling import Placement, Samples

_LEAST_VISIBLE = 0.55
_LEAST_TONES = 25
"""The range of L* in the original."""
_SAME_LIGHTNESS, _SAME_COLOR = 0.6, 2.5
"""Median differences in L* and CIEDE2000 that a copy of a file stays under, even as a small JPEG, and no print does."""
_LEAST_COLORFULNESS = 0.1
_LEAST_SAMPLES = 50
"""Of a kind of colour, to judge by it."""
_NEUTRAL = 12
"""The chroma under which a colour sent counts as grey."""
_PALE_TONES, _MOST_CLIPPED = (88, 94), 0.25
"""At most this share of the pale colours in this range of L* may be clipped."""
_LIKE_PAPER = 99
_BURNT_OUT = (
    "the paper is burnt out, and the light colours with it. "
    "Scan again with automatic exposure off, or photograph it darker."
)
_DARK_GREYS = 15
_DEEPEST_BLACK = 1.5
"""L*. That is a density of 2.8, which no print on paper reaches."""
_TINTED_BLACK, _STRETCHED_WHITE = 15, 0.9
"""Automatic colour stretches each channel alone. It leaves a black above this chroma and a paper above this level."""
_BROAD_GLARE, _STRONG_GLARE = 0.005, 0.15
"""As shares of white: on the cleaner half of the page, and anywhere."""
_WASHED_OUT = 24
"""L*. Photo papers print a deeper black, so a lighter one makes half as much glare convincing."""
_CHECKER_MISFIT, _MOST_PROCESSING = 4, 3.5
"""In CIEDE2000: left on a ColorChecker, and undone without one. Stronger curves differ too much in shape to guess."""
_INKS = "cyan", "magenta", "yellow"
_INK_DEMAND, _LEAST_DELIVERED = 0.25, 0.2
"""A colour needs an ink if one channel is this far below the highest. The print must show this share of that."""
_UNINKED_BLACK = 0.5
"""How far one encoded channel of the black is above the lowest if its ink is missing."""


def check_placement(placement: Placement | None, original: str, scan: str) -> Placement:
    if placement is None:
        raise PrintNotFoundError(
            f"{scan}: no print of {original} was found in it.",
            "Give each original, then the scan of its print, sharp and filling much of the frame.",
        )
    if placement.visible < _LEAST_VISIBLE:
        raise PrintNotFoundError(
            f"{scan}: it shows only {placement.visible:.0%} of {original}.",
            "Name the original first and the scan second, and scan the whole print.",
        )
    return placement


def check_subject(samples: Samples, original: str, scan: str, *, chart: bool) -> None:
    """Refuse an original that teaches too little, and a scan that is no colour scan."""
    sent, seen = samples.sent, linear_to_lab(samples.seen)
    if np.ptp(sent[:, 0]) < _LEAST_TONES:
        raise FitError(f"{original}: too few tones to learn a printer from. Print 'retint chart' instead.")
    if np.median(np.abs(sent - seen)[:, 0]) < _SAME_LIGHTNESS and np.median(delta_e(sent, seen)) < _SAME_COLOR:
        raise FitError(
            f"{scan}: this is the {'chart' if chart else 'original'} file itself, not a scan of its print. "
            "Print it, and scan the paper."
        )
    if _colorfulness(seen) < _LEAST_COLORFULNESS * (_colorfulness(sent) - 1):
        raise FitError(f"{scan}: it is grey, and {original} is not. Print and scan in colour.")


def check_exposure(samples: Samples, scan: str) -> None:
    """Refuse clipped highlights. A channel whose ink is missing stays as light as the paper for another reason."""
    light = _is_pale(samples.sent)
    lacking = missing_inks(samples.sent, linear_to_lab(samples.seen))
    channels = samples.clipped[:, [ink not in lacking for ink in _INKS]].sum(1)
    clipped = channels > (_chroma(samples.sent) > _NEUTRAL)  # a tint may reach the top in one channel
    if clipped[light].sum() > max(_MOST_CLIPPED * light.sum(), _LEAST_SAMPLES / 2):
        raise FitError(f"{scan}: {_BURNT_OUT}")


def check_highlights(pairs: Pairs, scan: str) -> None:
    """Refuse highlights that were clipped below the top of the file's range. `pairs` are relative to the paper."""
    pale = pairs.after[_is_pale(pairs.before), 0]
    if len(pale) >= _LEAST_SAMPLES and np.median(pale) > _LIKE_PAPER:
        raise FitError(f"{scan}: {_BURNT_OUT}")


def check_color_checker(camera: Camera, scan: str) -> None:
    if camera.misfit is not None and camera.misfit > _CHECKER_MISFIT:
        raise FitError(
            f"{scan}: the ColorChecker's colours cannot be read. "
            "Lay it flat beside the print, in the same light and free of reflections, or take it away."
        )


def check_processing(capture: Capture, scan: str) -> None:
    if capture.rough and capture.processing > _MOST_PROCESSING:
        raise FitError(
            f"{scan}: the camera changed its contrast and colours too much to tell them from the printer's. "
            "Use a scanner, or lay a ColorChecker beside the print."
        )


def check_glare(light: Illumination, pairs: Pairs, paper: Floats, scan: str) -> None:
    """Refuse glare that leaves no clean part of the page to tell how black the print is."""
    broad, strongest = (light.glare_quantile(share) / paper.mean() for share in (0.5, 1))
    black = _black(pairs.before, pairs.after)
    washed_out = black is not None and black[0] > _WASHED_OUT
    if broad > _BROAD_GLARE / (2 if washed_out else 1) or strongest > _STRONG_GLARE:
        raise FitError(
            f"{scan}: a reflection or a hard shadow lies over the print, and hides its true tones. "
            "Light it softly from the side, so that it mirrors no lamp or window, or use a scanner."
        )


def check_black(pairs: Pairs, paper: Floats, scan: str) -> None:
    """Refuse a black that no ink makes. `pairs` are relative to the `paper`."""
    if (black := _black(pairs.before, pairs.after)) is None:
        return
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
    lacking = short & (needed.sum(0) >= _LEAST_SAMPLES)
    if (black := _black(sent, printed)) is not None:  # a black mixed from three inks shows it too
        lacking |= nearest_rgb(black) - nearest_rgb(black).min() > _UNINKED_BLACK
    return [ink for ink, lacks in zip(_INKS, lacking, strict=True) if lacks]


def _black(sent: Floats, printed: Floats) -> Floats | None:
    """What the darkest greys sent were printed as, if any were sent."""
    dark = np.flatnonzero((sent[:, 0] < _DARK_GREYS) & (_chroma(sent) < _NEUTRAL))
    if len(dark) < _LEAST_SAMPLES:
        return None
    return np.asarray(np.median(printed[dark[sent[dark, 0].argsort()[: _LEAST_SAMPLES // 2]]], 0))


def _is_pale(lab: Floats) -> Array:
    return np.asarray((lab[:, 0] > _PALE_TONES[0]) & (lab[:, 0] < _PALE_TONES[1]) & (_chroma(lab) < 2 * _NEUTRAL))


def _chroma(lab: Floats) -> Floats:
    return np.asarray(np.hypot(lab[..., 1], lab[..., 2]))


def _colorfulness(lab: Floats) -> float:
    return float(np.sqrt(lab[:, 1:].var(0).sum()))

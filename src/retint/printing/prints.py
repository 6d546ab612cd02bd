"""A measured print: its colours, relative to the white of its paper."""

from dataclasses import dataclass, replace

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.difference import delta_e
from retint.colormap.pairs import Pairs
from retint.colormap.regression import MapPrior, fit_map
from retint.core.arrays import Floats
from retint.printing.capture import Capture
from retint.printing.sampling import Samples

WHITE = np.array([[100, 0, 0]], np.float32)

_PAPER_PRIOR = MapPrior(objects=16, linear=(8, 8), quadratic=(1, 1), tone=(4, 1), channel=(2, 2), local=(0.5, 0.5))
"""Stiff, because it is extrapolated to white."""
_WHITEST_SHARE = 0.005
_LEAST_BORDER, _BORDER_SCATTER = 100, 3
"""A border counts if so many spots of it are seen, and their median CIEDE2000 from its colour is below this."""
_BORDER_ERROR, _TINT_TOLERANCE = 1.5, 3
"""In ΔE, between a border and the paper. The inferred paper's tint is that many times less sure than its lightness."""
_CLIPPED_BORDER, _OVEREXPOSED = 99, 103
"""In L*: a border at the top of the scan's range says nothing if the picture leads to a brighter paper."""
_INFERENCE_ERROR, _ERROR_PER_GAP = 0.3, 0.2
"""In ΔE: of the inferred paper, and its growth with the distance from the picture's whitest colours to white."""
_BURNT = 1.04
"""The other colours must lead to a paper this much brighter than it was seen, before they are believed instead."""


@dataclass(frozen=True, eq=False)
class Paper:
    color: Floats
    """(3,): its linear RGB in the scan."""
    error: float
    """By how many ΔE that may be off."""


@dataclass(frozen=True, eq=False)
class Print:
    pairs: Pairs
    """The colours sent, and those printed, relative to the paper."""
    original: Floats
    """(n, 3): L*a*b* colours drawn evenly from the original."""
    chart: bool
    paper: Paper
    capture: Capture


def relative_to(paper: Floats, pairs: Pairs) -> Pairs:
    """Media-relative colorimetry: the linear colour `paper` becomes white."""
    return replace(pairs, after=linear_to_lab(lab_to_linear(pairs.after) / paper.astype(np.float32)))


def usable_pairs(samples: Samples, rng: np.random.Generator, *, chart: bool) -> Pairs:
    """If the paper is a little overexposed, drop what is clipped, so that its white is extrapolated from the rest."""
    pairs = Pairs(samples.sent, linear_to_lab(samples.seen), np.ones(len(samples), np.float32))
    intact = samples.intact
    # With an ink missing, most colours are as light as the paper in one channel.
    if intact[samples.white].all() or intact.mean() < 0.5:
        return pairs
    excess = _inferred_paper(pairs[intact], rng).color / np.median(samples.seen[samples.white], 0)
    burnt = (excess.max() if chart else excess.min()) > _BURNT  # from a photo, single channels are too unsure
    return pairs[intact] if burnt else pairs


def paper_white(pairs: Pairs, border: Floats, rng: np.random.Generator) -> Paper:
    """From the picture, and from (n, 3) linear colours around it.

    The nearer the picture's own colours come to white, the less the border counts. It may be a table or the
    scanner's lid, so it is ignored if it is darker than what they lead to, or far from it.
    """
    inferred = _inferred_paper(pairs, rng)
    if len(border) < _LEAST_BORDER:
        return inferred
    around, error = np.median(border, 0), inferred.error
    seen, expected = linear_to_lab(around), linear_to_lab(inferred.color)
    plain = np.median(delta_e(linear_to_lab(border), seen)) < _BORDER_SCATTER
    burnt = seen[0] > _CLIPPED_BORDER and expected[0] > _OVEREXPOSED
    distance = max(expected[0] - seen[0], delta_e(seen, expected) / _TINT_TOLERANCE)
    if not plain or burnt or distance > _BORDER_ERROR + error:
        return inferred
    share = error**2 / (error**2 + _BORDER_ERROR**2)
    return Paper(inferred.color + (around - inferred.color) * share, _BORDER_ERROR * share**0.5)


def _inferred_paper(pairs: Pairs, rng: np.random.Generator) -> Paper:
    """Extrapolated from the whitest colours sent."""
    gaps = np.linalg.norm(pairs.before - WHITE, axis=1)
    nearest = gaps.argsort()[: round(len(pairs) * _WHITEST_SHARE)]
    printer, whitest = fit_map(pairs, _PAPER_PRIOR, rng), pairs[nearest]
    white = printer(WHITE)[0] + np.median(whitest.after - printer(whitest.before), 0)
    return Paper(lab_to_linear(white).clip(0.01), _INFERENCE_ERROR + _ERROR_PER_GAP * float(gaps[nearest].mean()))

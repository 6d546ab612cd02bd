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
_BORDER_ERROR = 1.5
_INFERENCE_ERROR, _ERROR_PER_GAP = 0.3, 0.2
"""In ΔE: of the inferred paper, and its growth with the distance from the picture's whitest colours to white."""
_CLEARLY_CLIPPED = 1.04
"""The light patches must lead to a paper this much brighter than it was seen, before they are believed instead."""


@dataclass(frozen=True, eq=False)
class Print:
    pairs: Pairs
    """The colours sent, and those printed, relative to the paper."""
    original: Floats
    """(n, 3): L*a*b* colours drawn evenly from the original."""
    paper: Floats
    """(3,): the paper's linear RGB in the scan."""
    capture: Capture

    def scaled(self, gain: Floats) -> "Print":
        printed = linear_to_lab(lab_to_linear(self.pairs.after) * gain.astype(np.float32))
        return replace(self, pairs=replace(self.pairs, after=printed), paper=self.paper / gain)


def as_pairs(samples: Samples) -> Pairs:
    return Pairs(samples.sent, linear_to_lab(samples.seen), np.ones(len(samples), np.float32))


def without_burnt_paper(chart: Samples, rng: np.random.Generator) -> Samples:
    """If the chart's paper is a little overexposed, drop what is clipped, so that the light patches decide."""
    white, clipped = chart.sent[:, 0] > 99.5, chart.clipped.any(1)
    if not (white & clipped).any():
        return chart
    intact = chart[~clipped]
    burnt = _inferred_paper(as_pairs(intact), rng) > _CLEARLY_CLIPPED * np.median(chart.seen[white], 0)
    return intact if burnt.any() else chart


def paper_white(pairs: Pairs, border: Floats, rng: np.random.Generator) -> Floats:
    """The linear colour that white prints as, from the picture and from (n, 3) linear colours around it.

    The nearer the picture's own colours come to white, the less the border counts. It may be a table or the
    scanner's lid, so it is ignored if it is far from what they lead to.
    """
    inferred = _inferred_paper(pairs, rng)
    if len(border) < _LEAST_BORDER:
        return inferred
    around, error = np.median(border, 0), _INFERENCE_ERROR + _ERROR_PER_GAP * gap_to_white(pairs)
    scatter, distance = (np.median(delta_e(linear_to_lab(each), linear_to_lab(around))) for each in (border, inferred))
    if scatter >= _BORDER_SCATTER or distance > 2 + 2 * error:
        return inferred
    return np.asarray(inferred + (around - inferred) * error**2 / (error**2 + _BORDER_ERROR**2), np.float32)


def gap_to_white(pairs: Pairs) -> float:
    """How far from white the whitest colours sent are."""
    return float(np.linalg.norm(_whitest(pairs).before - WHITE, axis=1).mean())


def _inferred_paper(pairs: Pairs, rng: np.random.Generator) -> Floats:
    printer, whitest = fit_map(pairs, _PAPER_PRIOR, rng), _whitest(pairs)
    return lab_to_linear(printer(WHITE)[0] + np.median(whitest.after - printer(whitest.before), 0)).clip(0.01)


def _whitest(pairs: Pairs) -> Pairs:
    return pairs[np.linalg.norm(pairs.before - WHITE, axis=1).argsort()[: round(len(pairs) * _WHITEST_SHARE)]]

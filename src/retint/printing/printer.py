"""The forward model of a printer, fitted to its prints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from retint.color.baking import lab_to_linear
from retint.color.difference import delta_e
from retint.color.space import RgbSpace
from retint.colormap.gaussian_classes import Classes
from retint.colormap.object_map import ObjectColorMap
from retint.colormap.pairs import Pairs
from retint.colormap.regression import MapPrior, fit_map
from retint.core.arrays import Array, Floats
from retint.printing.prints import WHITE, Paper, Print, relative_to
from retint.printing.probe_colors import swatches
from retint.vision.components import k_means

_PRIOR = MapPrior(
    objects=64,
    observations=12_000,
    linear=(6, 3),
    quadratic=(2, 1),
    channel=(5, 3),
    local=(1, 1),
    least_slope=0.1,
)
_CHART_PRIOR = replace(_PRIOR, observations=150_000)
"""The centres of patches are measured far more exactly than the pixels of a photo."""
_PRINTS_IN_FULL = 3
"""More prints are thinned to this many prints' worth of samples."""
_BARE_SHARE, _BARE_WEIGHT = 0.01, 5
"""Pairs of white and white are added, since white prints as the paper by definition."""
_COVERED, _COVERING_SAMPLES = 9, 5
"""A colour is covered if so many samples lie within this CIEDE2000 of it."""
_CENTRES = 200
_DOUBLING_DISTANCE = 10
"""In L*a*b*, from the nearest colour printed: where the model's error is taken to be twice its misfit."""
_CELL, _LEAST_COMMON, _LEAST_LIGHTNESS = 8, 100, 30
"""Two scans are compared on samples in the same cells of L*a*b*, if they have so many above this L*."""


@dataclass(frozen=True, eq=False)
class Printer:
    prints: Sequence[Print]
    forward: ObjectColorMap
    """From the colour sent to the colour printed, relative to the paper."""
    space: RgbSpace
    """Of the files that are sent to it."""
    centres: Classes
    """Clusters of the colours that were sent."""

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.joined([each.pairs for each in self.prints])

    @cached_property
    def misfits(self) -> Floats:
        """The CIEDE2000 between the model and the scans, at some of their samples."""
        some = self.pairs[::4]
        return delta_e(self.forward(some.before), some.after)

    @cached_property
    def uncovered(self) -> list[str]:
        """The names of the swatches that no print came near: their correction is an estimate."""
        near = {name: delta_e(self.pairs.before, lab) < _COVERED for name, lab in swatches().items()}
        return [name for name, samples in near.items() if samples.sum() < _COVERING_SAMPLES]

    def uncertainty(self, lab: Floats) -> Floats:
        """By how many ΔE the model may be off at (n, 3) colours: more, the farther they are from those printed."""
        distances = np.sqrt(2 * self.centres.costs(lab).min(1).clip(0))
        return np.asarray(np.median(self.misfits) * (1 + distances / _DOUBLING_DISTANCE))


def fit_printer(prints: Sequence[Print], space: RgbSpace, rng: np.random.Generator) -> Printer:
    forward, sent = _fit_forward(prints, rng), np.vstack([each.pairs.before[::4] for each in prints])
    return Printer(prints, forward, space, Classes.around(k_means(sent, _CENTRES, rng, rounds=1)[0]))


def equalize_exposures(prints: Sequence[Print], rng: np.random.Generator) -> Sequence[Print]:
    """Each scan has its own estimate of the paper. All are brought to the surest, by the colours that they share."""
    if len(prints) == 1:
        return prints
    anchor = min(prints, key=lambda each: each.paper.error)
    forward = _fit_forward([anchor], rng)

    def equalized(other: Print) -> Print:
        common = other.pairs[np.isin(_cells(other.pairs), _cells(anchor.pairs))]
        common = common[common.before[:, 0] > _LEAST_LIGHTNESS]
        if other is anchor or len(common) < _LEAST_COMMON:
            return other
        ratio = lab_to_linear(common.after).sum(0) / lab_to_linear(forward(common.before)).sum(0)
        paper = Paper(other.paper.color * ratio, anchor.paper.error)
        return replace(other, pairs=relative_to(ratio, other.pairs), paper=paper)

    return [equalized(each) for each in prints]


def _fit_forward(prints: Sequence[Print], rng: np.random.Generator) -> ObjectColorMap:
    pairs = Pairs.joined([each.pairs[:: -(-len(prints) // _PRINTS_IN_FULL)] for each in prints])
    bare = np.repeat(WHITE, round(len(pairs) * _BARE_SHARE), 0)
    prior = _CHART_PRIOR if any(each.chart for each in prints) else _PRIOR
    return fit_map(Pairs.joined([pairs, Pairs(bare, bare, np.full(len(bare), _BARE_WEIGHT, np.float32))]), prior, rng)


def _cells(pairs: Pairs) -> Array:
    return np.asarray((pairs.before // _CELL).astype(int) @ (1, 100, 10_000))

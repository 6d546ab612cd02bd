"""A printer, as its prints show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from retint.color.baking import LabMap, TableMap, lab_to_linear, linear_to_lab, nearest_lab
from retint.color.difference import delta_e
from retint.color.space import SRGB, RgbSpace
from retint.colormap.gaussian_classes import Classes
from retint.colormap.object_map import ObjectMap
from retint.colormap.pairs import Pairs
from retint.colormap.paper import PaperMap, PaperOptions, fit_paper
from retint.colormap.regression import MapPrior, fit_map
from retint.core.arrays import Array, Floats
from retint.printing.inversion import invert
from retint.printing.scans import WHITE, Print, gap_to_white
from retint.vision.components import k_means

f32 = np.float32

INTENTS = ("relative", "perceptual")
HUES = {
    "red": 0,
    "orange": 30,
    "yellow": 55,
    "green": 120,
    "cyan": 185,
    "blue": 220,
    "purple": 275,
    "pink": 325,
}
SHADES = {"dark": (0.65, 0.4), "vivid": (0.75, 0.8), "pale": (0.3, 0.9)}
"""Saturation and value, as in HSV."""
GREYS = {"black": 0.08, "grey": 0.5, "white": 0.96}
_COVERED = 9
_DOUBLING_DISTANCE = 10
_PRIOR = MapPrior(
    objects=64,
    observations=12_000,
    linear=(6, 3),
    quadratic=(2, 1),
    channel=(5, 3),
    local=(1, 1),
    least_slope=0.1,
)


def swatches() -> dict[str, Floats]:
    """Named colours all over the gamut, in L*a*b*: the greys, then each hue in each shade."""
    named = {name: (0, 0, value) for name, value in GREYS.items()}
    hsv = named | {f"{shade} {name}": (hue, *rest) for name, hue in HUES.items() for shade, rest in SHADES.items()}
    lab = SRGB.rgb_to_lab(cv2.cvtColor(np.array([list(hsv.values())], f32), cv2.COLOR_HSV2RGB))
    return dict(zip(hsv, lab[0], strict=True))


@dataclass(frozen=True, eq=False)
class Printer:
    prints: Sequence[Print]
    forward: ObjectMap
    """From the colour sent to the colour printed, relative to the paper."""
    correction: TableMap | PaperMap
    space: RgbSpace
    """Of the files that are sent to it."""

    @classmethod
    def fit(
        cls, prints: Sequence[Print], space: RgbSpace, *, method: str, intent: str, rng: np.random.Generator
    ) -> "Printer":
        prints = _on_one_scale(prints, rng)
        forward = _forward(prints, rng)
        if method == "objects":
            lut = invert(forward, space, intent, _doubt(prints, forward, rng))
            return cls(prints, forward, TableMap(lut, space), space)
        even = Pairs.joined([each.even for each in prints])
        backward = fit_paper(Pairs(even.after, even.before, even.weights), PaperOptions(), registered=True)
        return cls(prints, forward, backward, space)

    def corrected_print(self, lab: Floats) -> Floats:
        """What (n, 3) colours are expected to print as, once corrected."""
        return self.forward(nearest_lab(self.correction(lab), self.space))

    @cached_property
    def uncovered(self) -> list[str]:
        """The names of the swatches that no print came near: their correction is an estimate."""
        sent = np.vstack([each.varied.before for each in self.prints])
        return [name for name, lab in swatches().items() if np.count_nonzero(delta_e(sent, lab) < _COVERED) < 5]

    @cached_property
    def differences(self) -> dict[str, Floats]:
        """CIEDE2000 at spots all over the originals: "before", "expected" after, and the model's "misfit".

        What the model fails to explain in the scan is counted into what is expected.
        """
        even = Pairs.joined([each.even for each in self.prints])
        modelled = self.forward(even.before)
        return {
            "before": delta_e(even.before, even.after),
            "expected": delta_e(even.before, self.corrected_print(even.before) + even.after - modelled),
            "misfit": delta_e(modelled, even.after),
        }

    def facts(self) -> dict[str, Any]:
        before, expected, misfit = (round(float(each.mean()), 2) for each in self.differences.values())
        return {
            "prints": len(self.prints),
            "delta_e_before": before,
            "delta_e_expected": expected,
            "delta_e_misfit": misfit,
            "black": round(float(self.forward(np.zeros((1, 3), f32))[0, 0]), 1),
            "paper": linear_to_lab(self.prints[0].paper).astype(float).round(1).tolist(),
            "uneven_light": round(max(each.unevenness for each in self.prints), 2),
            "uncovered": self.uncovered,
            "summary": f"ΔE {before:.1f} before, {expected:.1f} expected after",
        }


def _forward(prints: Sequence[Print], rng: np.random.Generator) -> ObjectMap:
    pairs = Pairs.joined([each.varied[:: -(-len(prints) // 3)] for each in prints])
    bare = np.repeat(WHITE, len(pairs) // 100, 0)
    return fit_map(Pairs.joined([pairs, Pairs(bare, bare, np.full(len(bare), 5, f32))]), _PRIOR, rng)


def _doubt(prints: Sequence[Print], forward: ObjectMap, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """How far off the model may be: its misfit, growing with a colour's distance from all those printed."""
    pairs = Pairs.joined([each.varied[::4] for each in prints])
    misfit = np.median(delta_e(forward(pairs.before), pairs.after))
    seen = Classes.around(k_means(pairs.before, 200, rng, rounds=1)[0])
    return lambda lab: misfit * (1 + np.sqrt(2 * seen.costs(lab).min(1).clip(0)) / _DOUBLING_DISTANCE)


def _on_one_scale(prints: Sequence[Print], rng: np.random.Generator) -> Sequence[Print]:
    """Each scan guessed its own paper. The one with the whitest colours knows best, so all follow it."""
    if len(prints) == 1:
        return prints
    surest = min(prints, key=lambda each: gap_to_white(each.varied))
    forward = _forward([surest], rng)
    return [each if each is surest else each.scaled(_gain(each, surest, forward)) for each in prints]


def _gain(other: Print, surest: Print, forward: LabMap) -> Floats:
    def cells(pairs: Pairs) -> Array:
        return np.asarray((pairs.before // 8).astype(int) @ (1, 100, 10_000))

    common = other.varied[np.isin(cells(other.varied), cells(surest.varied)) & (other.varied.before[:, 0] > 30)]
    if len(common) < 100:
        return np.ones(3, f32)
    return np.asarray(lab_to_linear(forward(common.before)).sum(0) / lab_to_linear(common.after).sum(0))

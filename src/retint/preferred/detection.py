"""Deciding which objects a picture shows, and whether and how far each should move."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.io.colors_file import PreferredColor
from retint.preferred.masks import Masker, support
from retint.preferred.moves import Move, eligible, goal, heading, ramp, tints, typical
from retint.vision.filters import resize
from retint.vision.probes import features

f32 = np.float32
_LEAST_SHIFT = 0.5


@dataclass(frozen=True, eq=False)
class Found:
    name: str
    mask: Floats
    move: Move
    area: float
    """Its share of the picture."""


@serial_blas()
def find_objects(lab: Floats, visible: Floats, colors: Mapping[str, PreferredColor], strength: float) -> list[Found]:
    """The objects to move in a (h, w, 3) picture. Where two overlap, the one named first has the pixel."""
    grid, masker, free, found = features(lab), Masker(lab), np.ones_like(visible), []
    for name, color in colors.items():
        scores = support(grid @ np.array(color.probe, f32) / f32(color.threshold))
        if not color.strength or scores.max() < 1:
            continue
        can_be = eligible(lab, color) * visible
        sure = resize(ramp(scores, 0.8, 1.1), lab.shape) * visible * free
        if (sure * can_be).sum() < max(0.3 * visible.size / scores.size, 0.04 * sure.sum()):
            continue
        mask = masker.mask(scores, can_be) * free
        weights = mask * can_be
        share = strength * (_daylight(lab[sure > 0.99]) if name == "sky" else 1)
        if move := _move(lab[::2, ::2], weights[::2, ::2], visible[::2, ::2], color, share):
            # A range of hues is kept by the map itself, pixel by pixel at full size.
            found.append(Found(name, mask if color.hues else weights, move, float(weights.mean())))
            free = free - weights
    return found


def _move(lab: Floats, weights: Floats, visible: Floats, color: PreferredColor, share: float) -> Move | None:
    chosen = weights > 0.1
    if not chosen.any():
        return None
    centre = typical(lab[chosen], weights[chosen])
    if color.hues:
        trust = float(ramp(eligible(centre, color), 0.4, 0.95))  # not an overcast sky, nor dry grass
    else:
        trust = _has_own_color(centre, lab[(visible > 0.5) & ~chosen], color)
    shift = (goal(centre, color) - complex(tints(centre))) * color.strength * share * trust
    return Move(color, centre, shift) if abs(shift) > _LEAST_SHIFT else None


def _daylight(sky: Floats) -> float:
    """0 if part of the (n, 3) sky glows, as at sunset. Then its blue part is left as it is too."""
    glow = ramp(np.maximum(sky[:, 2], sky[:, 1] + sky[:, 2]), 3, 8)
    return float(ramp(glow.sum() / max(len(sky), 1), 0.05, 0.02))


def _has_own_color(centre: Floats, others: Floats, color: PreferredColor) -> float:
    """0 for a marble face: it is far from the preferred colour, and yet only has the colour of the light."""
    if len(others) < 10 or color.chroma[0] < 10:
        return 1.0
    light = np.median(others[others[:, 0] >= np.percentile(others[:, 0], 70)], 0)
    own = tints(centre) - tints(light) * min(1, (centre[0] + 16) / (light[0] + 16))
    needed = min(color.chroma[0], 25) * min(1, (centre[0] + 16) / 80)
    along = max((each * heading(-color.hue)).real / needed for each in (own, 0.5 * tints(centre)))
    return float(ramp(along, 0.14, 0.24))

"""Deciding which objects a picture shows, and whether and how far each should move."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.io.colors_file import PreferredColor
from retint.matching.preferred.masks import Masker, support
from retint.matching.preferred.moves import Move, eligible, goal, heading, ramp, tints, typical
from retint.matching.preferred.probes import features
from retint.vision.filters import resize

f32 = np.float32
_LEAST_SHIFT = 0.3


@dataclass(frozen=True, eq=False)
class Found:
    name: str
    mask: Floats
    move: Move
    area: float
    """Its share of the picture."""


@serial_blas()
def find_objects(lab: Floats, visible: Floats, colors: Mapping[str, PreferredColor]) -> list[Found]:
    """The objects to move in a (h, w, 3) picture. Where two overlap, the one named first has the pixel."""
    if _is_toned(lab[::3, ::3].reshape(-1, 3), visible[::3, ::3].reshape(-1)):
        return []
    grid, masker, free, found = features(lab), Masker(lab), np.ones_like(visible), []
    for name, color in colors.items():
        scores = support(grid @ np.array(color.probe, f32) / f32(color.threshold))
        if not color.strength or scores.max() < 1:
            continue
        can_be = eligible(lab, color) * visible
        sure = resize(ramp(scores, 0.8, 1.1), lab.shape) * visible * free
        if (sure * can_be).sum() < 0.3 * visible.size / scores.size:
            continue
        mask = masker.mask(scores, can_be) * free
        weights = mask * can_be
        if (move := _move(*(plane[::2, ::2] for plane in (lab, weights, sure, visible)), color)) is not None:
            found.append(Found(name, mask, move, float(weights.mean())))
            free = free - weights
    return found


def _move(lab: Floats, weights: Floats, sure: Floats, visible: Floats, color: PreferredColor) -> Move | None:
    chosen = weights > 0.1
    if not chosen.any():
        return None
    centre = typical(lab[chosen], weights[chosen])
    if color.hues:
        trust = _in_daylight(lab, sure, color) * float(ramp(abs(tints(centre)), 6, 12))  # not if overcast
    else:
        trust = _has_own_color(centre, lab[(visible > 0.5) & ~chosen], color)
    shift = (goal(centre, color) - complex(tints(centre))) * color.strength * trust
    return Move(color, centre, shift) if abs(shift) > _LEAST_SHIFT else None


def _in_daylight(lab: Floats, sure: Floats, color: PreferredColor) -> float:
    """0 if part of the object has the opposite colour, as the sky has at sunset. Then all of it is meant so."""
    opposite = ramp(-(tints(lab) * heading(-color.hue)).real, 3, 8) * (sure > 0.99)
    return float(ramp(opposite.sum() / sure.sum(), 0.05, 0.02))


def _has_own_color(centre: Floats, others: Floats, color: PreferredColor) -> float:
    """0 for a marble face: it is far from the preferred colour, and yet only has the colour of the light."""
    if len(others) < 10:
        return 1.0
    light = np.median(others[others[:, 0] >= np.percentile(others[:, 0], 70)], 0)
    own = tints(centre) - tints(light) * min(1, (centre[0] + 16) / (light[0] + 16))
    needed = min(color.chroma[0], 25)
    if needed < 10:
        return 1.0
    along = max((each * heading(-color.hue)).real / needed for each in (own, 0.5 * tints(centre)))
    return float(ramp(along, 0.14, 0.24))


def _is_toned(lab: Floats, visible: Floats) -> bool:
    """Whether lightness alone sets the colour, as in a grey or sepia print. Nothing in it has a wrong colour."""
    lab = lab[visible > 0.5]
    if len(lab) < 10:
        return True
    terms = np.vander(lab[:, 0].astype(np.float64) / 50 - 1, 6)
    rest = lab[:, 1:] - terms @ np.linalg.lstsq(terms, lab[:, 1:])[0]
    return bool(np.percentile(np.linalg.norm(rest, axis=1), 99.5) < 3.5)

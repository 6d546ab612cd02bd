"""Every stage of `prefer`: which objects a picture shows, and whether and how far each should move."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.io.colors_file import PreferredColor
from retint.preferred.masks import Masker, denoised_scores
from retint.preferred.moves import Move, eligible, goal, ramp, tints, typical, unit_hue
from retint.vision.filters import resize
from retint.vision.probes import features

f32 = np.float32

_SURE_SCORES = (0.8, 1.1)
"""As shares of an object's threshold: between these, a patch becomes surely the object."""
_LEAST_PATCHES, _LEAST_ELIGIBLE = 0.3, 0.04
"""An object needs this many patches' worth of pixels in its colours, and this share of its sure area."""
_LEAST_WEIGHT = 0.1
_TYPICAL_ELIGIBILITY = (0.4, 0.95)
"""The typical colour must itself be eligible, which an overcast sky and dry grass are not."""
_GLOW_CHROMAS, _GLOW_SHARES = (3, 8), (0.05, 0.02)
"""Sky that is this warm glows, and with this share of glow it is a sunset."""
_LIGHT_PERCENTILE = 70
_COLORED, _FULL_CHROMA, _FULL_LIGHTNESS = 10, 25, 64
_OWN_COLOR_SHARES = (0.14, 0.24)
"""Of the preferred chroma: how much colour an object needs beyond the light's, to be no statue."""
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
        scores = denoised_scores(grid @ np.array(color.probe, f32) / f32(color.threshold))
        if not color.strength or scores.max() < 1:
            continue
        eligibility = eligible(lab, color) * visible
        sure = resize(ramp(scores, *_SURE_SCORES), lab.shape) * visible * free
        if (sure * eligibility).sum() < max(_LEAST_PATCHES * visible.size / scores.size, _LEAST_ELIGIBLE * sure.sum()):
            continue
        mask = masker.mask(scores, eligibility) * free
        weights = mask * eligibility
        share = strength * (_daylight_share(lab[sure > 0.99]) if name == "sky" else 1)
        if move := _plan_move(lab[::2, ::2], weights[::2, ::2], visible[::2, ::2], color, share):
            # A range of hues is kept by the map itself, pixel by pixel at full size.
            found.append(Found(name, mask if color.hues else weights, move, float(weights.mean())))
            free = free - weights
    return found


def _plan_move(lab: Floats, weights: Floats, visible: Floats, color: PreferredColor, share: float) -> Move | None:
    chosen = weights > _LEAST_WEIGHT
    if not chosen.any():
        return None
    centre = typical(lab[chosen], weights[chosen])
    if color.hues:
        trust = float(ramp(eligible(centre, color), *_TYPICAL_ELIGIBILITY))
    else:
        trust = _has_own_color(centre, lab[(visible > 0.5) & ~chosen], color)
    shift = (goal(centre, color) - complex(tints(centre))) * color.strength * share * trust
    return Move(color, centre, shift) if abs(shift) > _LEAST_SHIFT else None


def _daylight_share(sky: Floats) -> float:
    """0 if part of the (n, 3) sky glows, as at sunset. Then its blue part is left as it is too."""
    glow = ramp(np.maximum(sky[:, 2], sky[:, 1] + sky[:, 2]), *_GLOW_CHROMAS)
    return float(ramp(glow.sum() / max(len(sky), 1), *_GLOW_SHARES))


def _has_own_color(centre: Floats, others: Floats, color: PreferredColor) -> float:
    """0 for a marble face: it is far from the preferred colour, and yet only has the colour of the light."""
    if len(others) < 10 or color.chroma[0] < _COLORED:
        return 1.0
    light = np.median(others[others[:, 0] >= np.percentile(others[:, 0], _LIGHT_PERCENTILE)], 0)
    own = tints(centre) - tints(light) * min(1, (centre[0] + 16) / (light[0] + 16))
    needed = min(color.chroma[0], _FULL_CHROMA) * min(1, (centre[0] + 16) / (_FULL_LIGHTNESS + 16))
    along = max((each * unit_hue(-color.hue)).real / needed for each in (own, 0.5 * tints(centre)))
    return float(ramp(along, *_OWN_COLOR_SHARES))

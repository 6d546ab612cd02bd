"""Learning a preferred colour, and a probe for its object, from masked pictures."""

from dataclasses import replace

import numpy as np

from retint.colormap.pairs import LabImage
from retint.core.arrays import Floats
from retint.core.threads import parallel_map
from retint.io.colors_file import PreferredColor
from retint.preferred.moves import tints, typical
from retint.vision.probes import fit_probes, patch_shares

_SHARE_OF_OWN_SCORE = 0.68
"""An object scores less in a new photograph than in those that it was learnt from."""
_LEAST_THRESHOLD, _CORE_SHARE, _RIDGE = 0.25, 0.8, 0.01
_DARK_SHARE = 0.8
"""Of the object's own lightness: below it, the preferred chroma falls."""
_STRENGTH = 0.75
_LEAST_REACH, _REACH_SHARE = 25, 0.6
_LEAST_HUED_CHROMA, _HUE_RANGE, _CAST_TURN = 20, 25, 500
"""Half the range of hues is the second in degrees, plus the third over the chroma: the turn of a cast of 9 in a*b*."""


def learn_color(views: list[LabImage], base: PreferredColor | None) -> PreferredColor:
    """Each view's weight marks the object. A built-in `base` keeps its probe, which has seen more."""
    chosen = [view.weight > 0.5 * view.weight.max() for view in views]
    colors = [view.lab[where] for view, where in zip(views, chosen, strict=True)]
    weights = [np.full(len(each), 1 / len(each)) for each in colors]  # each photograph counts once
    centre = typical(np.concatenate(colors), np.concatenate(weights))
    chroma = round(float(abs(tints(centre))), 1)
    hue = round(float(np.angle(tints(centre), deg=True)) % 360, 1)
    dark = round(_DARK_SHARE * float(centre[0]))
    if base:
        return replace(base, hue=hue, chroma=(chroma, chroma), leeway=0, dark=dark, strength=_STRENGTH)

    per_view = parallel_map(lambda n: _examples(views[n].lab, chosen[n]), range(len(views)), "Learning")
    examples = [example for some in per_view for example in some]
    probe = fit_probes(examples, ridge=_RIDGE)[0].astype(float).round(3)
    patches, shares = (np.concatenate(parts) for parts in zip(*examples, strict=True))
    own_score = float(np.median(patches[shares[:, 0] >= _CORE_SHARE * shares[:, 0].max()] @ probe))
    return PreferredColor(
        hue,
        (chroma, chroma),
        tuple(probe.tolist()),
        reach=round(max(_LEAST_REACH, _REACH_SHARE * chroma)),
        hues=_hues_around(hue, chroma),
        dark=dark,
        threshold=round(max(_SHARE_OF_OWN_SCORE * own_score, _LEAST_THRESHOLD), 2),
    )


def _hues_around(hue: float, chroma: float) -> tuple[float, float] | None:
    """A cast turns a weak colour further than a strong one, and can give a near-grey any hue."""
    if chroma < _LEAST_HUED_CHROMA:
        return None
    half = _HUE_RANGE + _CAST_TURN / chroma
    return round(hue - half) % 360, round(hue + half) % 360


def _examples(lab: Floats, chosen: Floats) -> list[tuple[Floats, Floats]]:
    """The picture, its mirror image from further away, and a closer look at the object."""
    masks = np.dstack([chosen, ~chosen])
    rows, columns = np.nonzero(chosen)
    margin = max(np.ptp(rows), np.ptp(columns)) // 3 + max(chosen.shape) // 16
    closer = tuple(slice(max(at.min() - margin, 0), at.max() + margin + 1) for at in (rows, columns))
    views = (np.s_[:, :], 32), (np.s_[:, ::-1], 16), (closer, 22)
    return [patch_shares(lab[part], masks[part], long_side) for part, long_side in views]

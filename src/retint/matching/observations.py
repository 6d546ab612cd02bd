"""Colours of two different scenes that should be equal but for the look, and how far each may be off.

An object differs from its partner because of the look, which all objects share, and because it is another
object. The second part is noise. Its sizes are standard deviations in opponent coordinates, about ΔE.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retint.core.arrays import Floats
from retint.matching.look import clipped_share
from retint.matching.neutral_axis import NeutralAxis
from retint.matching.optimal_transport import SceneObject
from retint.matching.patches import HAIR, SKIN, THING

USUAL_SIMILARITY = 0.7
_TONES = 4
"""Each object is seen as this many colours, from its shadows to its highlights."""


@dataclass(frozen=True)
class _Noise:
    """How an object of middle lightness may differ from its partner."""

    shade: float
    """All of it is lighter or darker."""
    contrast: float
    tint: float
    saturation: float
    """As a share of its chroma."""
    hue: float
    """In radians."""
    tone_lightness: float
    """Each of its tones on its own."""
    tone_tint: float


_NOISES = {
    THING: _Noise(14, 4, 4.9, 0.17, 0.09, 7.7, 4.5),
    # Skin and hair of any lightness are as likely, so they tell the hue and little else.
    SKIN: _Noise(35, 6, 2, 0.22, 0, 4, 2),
    HAIR: _Noise(35, 8, 3, 0.3, 0, 8, 3),
}
_NOISE_POWERS = np.array([[2.5, 4.6], [0.47, 0.4], [-0.47, 0.43], [0.27, -0.34], [0.5, 0.35]])
"""The logarithm of a thing's noise, in lightness and in colour, is linear in its `_noise_predictors`."""
_SAME_MATERIAL = np.array([12, 6, 6])
"""Objects within this of each other are likely parts of one, and share their error."""
_CLIPPED_NOISE = 25
_LEAST_NOISE = 0.22
_THING_TAILS, _OTHER_TAILS, _NO_TAILS = 1.25, 6, 1000
"""Degrees of freedom of Student's t. A thing's partner is often of another colour altogether."""

_BLACK_NOISE, _WHITE_NOISE, _GREY_NOISE = (3.4, 2.5), (4.5, 2.5), 0.9
"""Of the ends in lightness and in tint, and of the greys as a multiple of their own errors."""
_WHITE_SLACK = 8
"""Ordinary photos' whites differ by this much in lightness, so only the rest of a difference is a look."""
_UNRELATED, _FADE = 0.45, 6
"""Up to this similarity the neutral axes and `_SKIN_FREEDOM` count in full. Above it they give way to objects."""
_SKIN_FREEDOM = (12, 3, 3)
"""How far skin may move when the reference shows none to compare it with."""
_UNKNOWN = 1000
"""A noise so large that the coordinate counts for nothing."""


@dataclass(frozen=True, eq=False)
class Observation:
    before: Floats
    """(n, 3)"""
    after: Floats
    covariance: Floats
    """(3 n, 3 n): of the error in `after - before`."""
    tails: float
    is_thing: bool = False


def mean_similarity(objects: list[SceneObject]) -> float:
    return float(np.average([each.similarity for each in objects], weights=[each.area for each in objects]))


def observe_objects(objects: list[SceneObject]) -> list[Observation]:
    means = np.array([each.colors.mean(0) for each in objects]) / _SAME_MATERIAL
    crowds = np.exp(-((means[:, None] - means) ** 2).sum(2) / 2).sum(1)
    observations = []
    for each, crowd in zip(objects, crowds, strict=True):
        if each.partner is not None:
            observations.append(_of_object(each, each.partner, crowd))
        elif each.kind == SKIN:
            skin = each.colors.mean(0)
            observations.append(_of_color(skin, skin, np.multiply(_SKIN_FREEDOM, _fade(objects)), _NO_TAILS))
    return observations


def observe_neutrals(ours: NeutralAxis, theirs: NeutralAxis, objects: list[SceneObject]) -> list[Observation]:
    """These need no partners, so they carry a look between scenes that have nothing in common."""
    fade = _fade(objects)

    def of_end(before: Floats, after: Floats, lightness: float, tint: float, tails: float) -> Observation:
        # An end that has a colour is a coloured thing, and no black or white.
        tint = np.hypot(tint, np.linalg.norm((before + after)[1:]) / 4)
        return _of_color(before, after, (lightness, tint, tint), tails)

    white = theirs.white - np.clip(theirs.white - ours.white, -_WHITE_SLACK, _WHITE_SLACK) * (1, 0, 0) / fade
    grey_noises = _GREY_NOISE * fade * (np.hypot(ours.grey_errors, theirs.grey_errors) + 0.5)
    return [
        of_end(ours.black, theirs.black, _BLACK_NOISE[0] * fade, _BLACK_NOISE[1], _OTHER_TAILS),
        of_end(ours.white, white, _WHITE_NOISE[0] * fade, _WHITE_NOISE[1], _NO_TAILS),
        *(
            _of_color(before, after, (_UNKNOWN, noise, noise), _OTHER_TAILS)
            for before, after, noise in zip(ours.greys, theirs.greys, grey_noises, strict=True)
        ),
    ]


def _fade(objects: list[SceneObject]) -> float:
    return float(np.exp(_FADE * max(mean_similarity(objects) - _UNRELATED, 0)))


def _of_color(before: Floats, after: Floats, noise: ArrayLike, tails: float) -> Observation:
    return Observation(before[None], after[None], np.diag(np.square(noise)), tails)


def _of_object(found: SceneObject, partner: Floats, crowd: float) -> Observation:
    before, after = (colors.reshape(_TONES, -1, 3).mean(1) for colors in (found.colors, partner))
    tones, tints = (before[:, :1] + after[:, :1]) / 2, (before + after) / 2 * (0, 1, 1)
    is_thing, noise = found.kind == THING, _NOISES[found.kind]
    in_lightness, in_color = np.exp(_noise_predictors(found, partner, crowd) @ _NOISE_POWERS) if is_thing else (1, 1)
    room = np.sqrt(tones.clip(0.1, 99.9) * (100 - tones.clip(0.1, 99.9))) / 50  # little near black and white
    darker = (np.eye(3)[0] + tints / (tones + 16)) * room * in_lightness
    shared = [
        noise.shade * darker,
        noise.contrast * darker * (tones - tones.mean()) / (tones.std() + 3),
        *(noise.tint * in_color * room * axis for axis in np.eye(3)[1:]),
        noise.saturation * in_color * tints,
        noise.hue * in_color * tints[:, [0, 2, 1]] * (0, -1, 1),
    ]
    own = room * (noise.tone_lightness * in_lightness, noise.tone_tint * in_color, noise.tone_tint * in_color)
    clipped = np.maximum(*(clipped_share(colors).reshape(_TONES, -1).mean(1) for colors in (found.colors, partner)))
    variances = own**2 + (_CLIPPED_NOISE * clipped[:, None]) ** 2 + _LEAST_NOISE**2
    factors = np.reshape(shared, (len(shared), -1))
    covariance = factors.T @ factors + np.diag(variances.ravel())
    return Observation(before, after, covariance, _THING_TAILS if is_thing else _OTHER_TAILS, is_thing)


def _noise_predictors(found: SceneObject, partner: Floats, crowd: float) -> Floats:
    """Each is 0 for a usual object: how unlike, small, many-coloured and contrasty it is, and how often repeated."""
    variances = found.colors.var(0) + partner.var(0)
    ratios = 1 / (16 * found.mass + 1e-3), np.sqrt((1 + variances[1:].sum()) / 30), (np.sqrt(variances[0]) + 2) / 15
    return np.array([USUAL_SIMILARITY - found.similarity, *np.log([*ratios, crowd / 2])])

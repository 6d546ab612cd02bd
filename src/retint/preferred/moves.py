"""The object map that takes an object's colours towards the preferred one. It never changes L*.

A colour's a* and b* are one complex number here: its modulus is the chroma and its angle the hue.
"""

from dataclasses import dataclass

import numpy as np

from retint.color.space import SRGB, RgbSpace
from retint.core.arrays import Array, Floats
from retint.io.colors_file import PreferredColor

f32 = np.float32

_MOST_GAIN = 1.5
"""Of chroma, so that a hazy sky or a dull wood stays recognisably so."""
_OUTLIER_DISTANCE = 10
_FADE = 0.25
"""An object's limits in reach and in hue are soft, by this share of their size."""
_NEAR_BLACK = (1, 9)
_LEAST_CHROMA_UNIT, _COLORFUL_SHARES = 20, (0.1, 0.4)
"""A colour has a hue to speak of from these shares of the object's least chroma."""
_SHADING_OFFSET, _MOST_SHADING, _DARKEST_MOVED = 8, 1.1, 12
_SKIN_CHROMA = 25
_MEMBER_DISTANCES, _PALER_DISTANCES, _PALER_DAMPING = (34, 16), (4, 18), 0.7
"""In a*b* from the typical colour, for an object as colourful as skin: where the move fades, and where it is damped."""


def ramp(values: Floats | float, start: float, end: float) -> Floats:
    """Smoothly from 0 at `start` to 1 at `end`, which may be the lower one."""
    along = np.clip((np.asarray(values, f32) - f32(start)) * f32(1 / (end - start)), 0, 1)
    return np.asarray(along * along * (3 - 2 * along))


def tints(lab: Floats) -> Array:
    return np.ascontiguousarray(lab[..., 1:], f32).view(np.complex64)[..., 0]


def unit_hue(hue: float) -> complex:
    """The a*b* of chroma 1 at this hue in degrees."""
    return complex(np.exp(1j * np.radians(hue)))


def typical(lab: Floats, weights: Floats) -> Floats:
    """The mean of (n, 3) colours, with little weight on outliers such as lips and eyes."""
    centre = np.average(lab, 0, weights)
    for _ in range(3):
        distances = np.abs(tints(lab - centre)) / _OUTLIER_DISTANCE
        centre = np.average(lab, 0, weights / (1 + distances * distances))
    return np.asarray(centre, f32)


def eligible(lab: Floats, color: PreferredColor) -> Floats:
    """How far, from 0 to 1, each colour can be the object's at all."""
    tint = tints(lab)
    chroma = np.abs(tint)
    least = _least_chroma(lab[..., 0], color)
    nearest = chroma.clip(least, color.chroma[1]) * np.complex64(unit_hue(color.hue))
    near = ramp(np.abs(tint - nearest), color.reach, (1 - _FADE) * color.reach) * ramp(lab[..., 0], *_NEAR_BLACK)
    if color.hues is None:
        return near
    first, last = color.hues
    half = (last - first) % 360 / 2 or 180
    off_middle = np.abs(np.angle(tint * np.complex64(unit_hue(-first - half)), deg=True))
    colorful = ramp(chroma / max(color.chroma[0], _LEAST_CHROMA_UNIT), *_COLORFUL_SHARES)
    within: Floats = near * ramp(off_middle, (1 + _FADE) * half, (1 - _FADE) * half) * colorful
    return within


def _least_chroma(lightness: Floats, color: PreferredColor) -> Floats:
    return np.asarray(color.chroma[0] * ((lightness + 1) / (color.dark + 1)).clip(0, 1))


def goal(centre: Floats, color: PreferredColor) -> complex:
    """The preferred a*b* for an object of this typical colour: one that sRGB can show at its lightness."""
    lightness, chroma = float(centre[0]), float(np.abs(tints(centre)))
    least, most = float(_least_chroma(centre[0], color)), color.chroma[1]
    if color.hues:
        least = min(least, _MOST_GAIN * chroma)
    off = float(np.angle(tints(centre) * unit_hue(-color.hue), deg=True))
    wanted = min(max(chroma, least), most) * unit_hue(color.hue + min(max(off, -color.leeway), color.leeway))
    shown = SRGB.rgb_to_lab(SRGB.lab_to_rgb(np.array([lightness, wanted.real, wanted.imag], f32)))
    return complex(tints(shown))


@dataclass(frozen=True, eq=False)
class Move:
    """From (n, 3) L*a*b* colours to new ones. It fades out for colours that are not the object's."""

    color: PreferredColor
    centre: Floats
    """The object's typical L*a*b* in this picture."""
    shift: complex
    """How far that colour moves."""

    def __call__(self, lab: Floats) -> Floats:
        shifts = self.shift * (self._rotation(lab) if self.color.hues else self._translation(lab))
        return np.asarray(lab + np.stack([np.zeros(shifts.shape), shifts.real, shifts.imag], -1), f32)

    def within(self, space: RgbSpace, lab: Floats) -> Floats:
        """Kept in a gamut. Chroma gives way, as clipping would change L*, but by no more than the move."""
        moved = self(lab)
        change = space.rgb_to_lab(space.lab_to_rgb(moved)) - lab
        share = np.abs(tints(moved - lab)) / (np.abs(tints(change)) + f32(1e-6))
        return np.asarray(lab + change * np.minimum(share, 1)[:, None])

    def _rotation(self, lab: Floats) -> Array:
        """Turn and scale about grey, so that clouds and haze keep their place between white and blue."""
        relative = tints(lab) / tints(self.centre)
        return np.asarray(eligible(lab, self.color) * relative / np.maximum(np.abs(relative) / _MOST_GAIN, 1))

    def _translation(self, lab: Floats) -> Floats:
        """Move as a change of light would, which also works where a cast has made the object grey."""
        shading = np.minimum((lab[..., 0] + _SHADING_OFFSET) / (self.centre[0] + _SHADING_OFFSET), _MOST_SHADING)
        apart = tints(lab) - tints(self.centre) * np.minimum(shading, 1)
        size = max(1.0, self.color.chroma[0] / _SKIN_CHROMA)
        paler = -(apart * unit_hue(-self.color.hue)).real  # as teeth and the whites of eyes are, in any light
        belongs = ramp(np.abs(apart) / size, *_MEMBER_DISTANCES)
        belongs = belongs * (1 - _PALER_DAMPING * ramp(paler / size, *_PALER_DISTANCES))
        return np.asarray(belongs * shading * ramp(lab[..., 0], 0, min(_DARKEST_MOVED, self.centre[0] + 1)))

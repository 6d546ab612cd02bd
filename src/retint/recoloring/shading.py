"""Moving a material to another colour, with its shading, texture and highlights."""

from dataclasses import dataclass, replace

import numpy as np

from retint.color.space import RgbSpace
from retint.core.arrays import Floats

f32 = np.float32

_CONTRAST_POWER = 0.45
"""Matt shading scales with L* + 16, and sheen not at all. Cloth has both, so contrast follows this power."""
_BLACK_LEVEL = 32
"""In a material darker than this L*, the darkest pixels are noise and not black, so they are lifted too."""
_SHADE_POWER = 0.8
"""Chroma follows this power of L* + 16. It would be 1 with no light but the lamp's."""
_TINT_KEPT, _TINT_CHROMA = 0.6, 15
"""The share of the light's own tints that a grey material hands on. It is halved at this chroma."""
_LIGHTNESS_LIMITS = 1.2, 98.8
"""Within ΔE 1 of black and white, which leaves some room for texture."""
_MOST_BOOST = 1.3
_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class ColorChange:
    """Takes the CIELAB `old` to `new`, and other shades of `old` to like shades of `new`."""

    old: Floats
    new: Floats

    def __call__(self, lab: Floats) -> Floats:
        """(n, 3) to (n, 3)."""
        lightness = self._tones(lab[:, :1].clip(0, 100))
        old_shading, shading = (lab[:, :1] + 16) / (self.old[0] + 16), (lightness + 16) / (self.new[0] + 16)
        chroma = np.hypot(self.old[1], self.old[2])

        # A highlight is lighter and paler than the material, because it has the lamp's colour.
        fullness = (lab[:, 1:] @ self.old[1:, None] + _TINT_CHROMA**2) / (chroma**2 + _TINT_CHROMA**2)
        gloss = (1 - fullness).clip(0, 1) * ((lab[:, :1] - self.old[0]) / 15).clip(0, 1)
        tint = (lab[:, 1:] - self.old[1:] * np.minimum(old_shading, 1)) * (
            _TINT_KEPT / (1 + (chroma / _TINT_CHROMA) ** 2)
        )
        body = self.new[1:] * np.minimum(shading, f32(1.15)) ** f32(_SHADE_POWER) * (1 - gloss)
        return np.hstack([lightness, body + tint]).astype(f32)

    def _tones(self, lightness: Floats) -> Floats:
        """Two power curves that meet at the typical lightness with one slope, and never clip."""
        old, new = self.old[0], self.new[0]
        slope = ((new + 16) / (old + 16)) ** _CONTRAST_POWER

        def curve(values: Floats, start: float, end: float) -> Floats:
            lift = max(_BLACK_LEVEL - start, 2)
            return np.asarray(end * np.minimum((values + lift) / (start + lift), 1) ** (slope * (start + lift) / end))

        return np.where(lightness < old, curve(lightness, old, new), 100 - curve(100 - lightness, 100 - old, 100 - new))


def fit_change(colors: Floats, target: Floats, space: RgbSpace) -> tuple[ColorChange, Floats]:
    """The change that takes the median of (n, 3) `colors` to the target within a gamut, and the median it reaches."""
    goal = in_gamut(target, space)
    goal[0] = np.clip(goal[0], *_LIGHTNESS_LIMITS)
    change = ColorChange(np.median(colors, axis=0), goal)
    for _ in range(_ROUNDS):  # shadows and the gamut take chroma away, so the aim is a little beyond the goal
        aim = change.new[1:] + goal[1:] - _median_after(change, colors, space)[1:]
        aim *= min(1, (_MOST_BOOST * np.hypot(*goal[1:]) + 3) / (np.hypot(*aim) + 1e-6))
        change = replace(change, new=np.array([goal[0], *aim], f32))
    return change, _median_after(change, colors, space)


def in_gamut(lab: Floats, space: RgbSpace) -> Floats:
    return space.rgb_to_lab(space.lab_to_rgb(lab))


def _median_after(change: ColorChange, colors: Floats, space: RgbSpace) -> Floats:
    return np.asarray(np.median(in_gamut(change(colors), space), axis=0))

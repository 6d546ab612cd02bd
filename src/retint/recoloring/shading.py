"""Moving a material to another colour, with its shading, texture and highlights."""

from dataclasses import dataclass, replace

import numpy as np

from retint.color.space import RgbSpace
from retint.core.arrays import Floats

f32 = np.float32

_MATT_POWER, _SUNLIT_POWER, _SHEEN_POWER = 0.7, 0.5, 0.3
"""Matt shading scales with L* + 16, and sheen not at all. Cloth has both, so contrast follows a power of that ratio.

The first is for shadows that are made lighter, the second for lights that are made darker, and the third for the rest.
"""
_BLACK_LEVEL = 24
"""In a material darker than this L*, the darkest pixels are noise and not black, so they are lifted too."""
_LIT_PERCENTILE, _CLIPPED, _BEYOND_CLIPPING = 97, 2, 5
"""Lit beyond the gamut, a vivid colour turns neon and then pale. So the first percentile of an object's L* goes only
the third past the L* at which its colour loses the second in a*b*."""
_SHADE_POWER = 0.8
"""Chroma follows this power of L* + 16. It would be 1 with no light but the lamp's."""
_TINT_KEPT, _TINT_CHROMA = 0.6, 15
"""The share of the light's own tints that a grey material hands on. It is halved at this chroma."""
_LIGHTNESS_LIMITS = 1.2, 98.8
"""Within ΔE 1 of black and white, which leaves some room for texture."""
_MOST_BOOST = 1.3
_ROUNDS = 5
_OFFSET = np.array([16, 0, 0], f32)


@dataclass(frozen=True, eq=False)
class ColorChange:
    """Takes the CIELAB `old` to `new`, and other shades of `old` to like shades of `new`."""

    old: Floats
    new: Floats
    most_gain: float
    """Of contrast above `old`. It keeps the lit parts of a vivid colour within the gamut, with their folds."""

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
        lightness += gloss**3 * np.maximum(lab[:, :1] - lightness, 0)
        return np.hstack([lightness, body + tint]).astype(f32)

    def _tones(self, lightness: Floats) -> Floats:
        """A power curve for the shadows and a shoulder for the highlights. Neither clips."""
        old, new = self.old[0], self.new[0]
        ratio = (new + 16) / (old + 16)
        lift = max(_BLACK_LEVEL - old, 2)
        slope = max(ratio**_MATT_POWER, ratio**_SHEEN_POWER)
        shadows = new * np.minimum((lightness + lift) / (old + lift), 1) ** (slope * (old + lift) / new)
        gain = min(ratio**_SUNLIT_POWER, ratio**_SHEEN_POWER, self.most_gain)
        rise = np.maximum(lightness - old, 0) * gain
        squeeze = max(1 / (100 - new) - 1 / (gain * (101 - old)), 0)
        return np.asarray(shadows + rise / (1 + squeeze * rise))


def fit_change(colors: Floats, target: Floats, space: RgbSpace) -> tuple[ColorChange, Floats]:
    """The change that takes the median of (n, 3) `colors` to the target within a gamut, and the median it reaches."""
    goal = in_gamut(target, space)
    goal[0] = np.clip(goal[0], *_LIGHTNESS_LIMITS)
    typical = np.median(colors, axis=0)
    rise = np.percentile(colors[:, 0], _LIT_PERCENTILE) - typical[0]
    change = ColorChange(typical, goal, _headroom(goal, space) / max(rise, 1))
    for _ in range(_ROUNDS):  # shadows and the gamut take chroma away, so the aim is a little beyond the goal
        aim = change.new[1:] + goal[1:] - _median_after(change, colors, space)[1:]
        aim *= min(1, (_MOST_BOOST * np.hypot(*goal[1:]) + 3) / (np.hypot(*aim) + 1e-6))
        change = replace(change, new=np.array([goal[0], *aim], f32))
    return change, _median_after(change, colors, space)


def in_gamut(lab: Floats, space: RgbSpace) -> Floats:
    return space.rgb_to_lab(space.lab_to_rgb(lab))


def _headroom(color: Floats, space: RgbSpace) -> float:
    """The L* that light may add to a colour. It scales L* + 16, a* and b* alike, until a channel clips."""
    lit = (color + _OFFSET) * np.linspace(1, 116 / (color[0] + 16), 100, dtype=f32)[:, None] - _OFFSET
    fits = np.linalg.norm(in_gamut(lit, space) - lit, axis=1) < _CLIPPED
    return float(lit[fits, 0].max(initial=color[0]) - color[0] + _BEYOND_CLIPPING)


def _median_after(change: ColorChange, colors: Floats, space: RgbSpace) -> Floats:
    return np.asarray(np.median(in_gamut(change(colors), space), axis=0))

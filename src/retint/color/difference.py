"""Colour differences."""

import numpy as np

from retint.core.arrays import Floats


def delta_e(one: Floats, other: Floats) -> Floats:
    """CIEDE2000 (CIE 142-2001) between (..., 3) L*a*b* colours, with all parametric factors at 1."""
    (l1, a1, b1), (l2, a2, b2) = np.moveaxis(one, -1, 0), np.moveaxis(other, -1, 0)
    a_scale = 1.5 - _chroma_weight((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(a1 * a_scale, b1), np.hypot(a2 * a_scale, b2)
    h1, h2 = np.arctan2(b1, a1 * a_scale) % (2 * np.pi), np.arctan2(b2, a2 * a_scale) % (2 * np.pi)
    delta_hue = h2 - h1
    delta_hue = np.where(np.abs(delta_hue) > np.pi, delta_hue - np.sign(delta_hue) * (2 * np.pi), delta_hue)
    chroma, hue = (c1 + c2) / 2, np.degrees(h1 + delta_hue / 2) % 360

    def harmonic(times: int, shift: float) -> Floats:
        return np.asarray(np.cos(np.radians(times * hue + shift)))

    hue_scale = 1 - 0.17 * harmonic(1, -30) + 0.24 * harmonic(2, 0) + 0.32 * harmonic(3, 6) - 0.20 * harmonic(4, -63)
    from_middle = ((l1 + l2) / 2 - 50) ** 2
    by_lightness = (l2 - l1) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    by_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(c1 * c2) * np.sin(delta_hue / 2) / (1 + 0.015 * chroma * hue_scale)
    blue_rotation = -2 * _chroma_weight(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    squares = by_lightness**2 + by_chroma**2 + by_hue**2 + blue_rotation * by_chroma * by_hue
    return np.asarray(np.sqrt(squares))


def _chroma_weight(chroma: Floats) -> Floats:
    power = (chroma / 25) ** 7
    return np.asarray(np.sqrt(power / (power + 1)))

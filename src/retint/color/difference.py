"""Colour differences."""

import numpy as np

from retint.core.arrays import Floats


def delta_e(one: Floats, other: Floats) -> Floats:
    """CIEDE2000 (CIE 142-2001) between (..., 3) L*a*b* colours, with all parametric factors at 1."""
    (l1, a1, b1), (l2, a2, b2) = np.moveaxis(one, -1, 0), np.moveaxis(other, -1, 0)
    stretch = 1.5 - _vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(a1 * stretch, b1), np.hypot(a2 * stretch, b2)
    h1, h2 = np.arctan2(b1, a1 * stretch) % (2 * np.pi), np.arctan2(b2, a2 * stretch) % (2 * np.pi)
    turn = h2 - h1
    turn = np.where(np.abs(turn) > np.pi, turn - np.sign(turn) * (2 * np.pi), turn)
    chroma, hue = (c1 + c2) / 2, np.degrees(h1 + turn / 2) % 360

    def wave(times: int, shift: float) -> Floats:
        return np.asarray(np.cos(np.radians(times * hue + shift)))

    hue_scale = 1 - 0.17 * wave(1, -30) + 0.24 * wave(2, 0) + 0.32 * wave(3, 6) - 0.20 * wave(4, -63)
    from_middle = ((l1 + l2) / 2 - 50) ** 2
    by_lightness = (l2 - l1) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    by_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(c1 * c2) * np.sin(turn / 2) / (1 + 0.015 * chroma * hue_scale)
    blue_rotation = -2 * _vividness(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    squares = by_lightness**2 + by_chroma**2 + by_hue**2 + blue_rotation * by_chroma * by_hue
    return np.asarray(np.sqrt(squares))


def _vividness(chroma: Floats) -> Floats:
    power = (chroma / 25) ** 7
    return np.asarray(np.sqrt(power / (power + 1)))

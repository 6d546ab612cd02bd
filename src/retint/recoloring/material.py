"""Which colours one dyed material can show under changing light."""

import numpy as np

from retint.core.arrays import Floats

f32 = np.float32

_NOISE = 4.0
"""The a*b* by which noise and tinted light move any colour."""
_HUE_SPREAD = 0.2
"""In radians. Clipped channels and light from other folds turn the hue about this far."""
_PALEST, _FULLEST = 0.55, 1.35
"""The chroma that is usual for a material, as shares of what its shading predicts."""
_NEUTRAL_RANGE, _VIVID_RANGE, _VIVID_CHROMA = 28, 50, 40
"""The usual reach of shading in L*. Only lightness tells greys apart, so they get less."""
_SAMPLE = 4000


def color_distance(lab: Floats, color: Floats) -> Floats:
    """How far (..., 3) colours are from the shadows and highlights of one `color`. Up to 1 is usual."""
    lightness, a, b = np.moveaxis(lab, -1, 0)
    chroma, hue = np.hypot(color[1], color[2]), np.arctan2(color[2], color[1])
    along, across = a * np.cos(hue) + b * np.sin(hue), b * np.cos(hue) - a * np.sin(hue)
    shading = (lightness + 16) / (color[0] + 16)
    headroom = (101 - lightness) / (101 - color[0])
    least = (
        _PALEST * chroma * np.minimum(np.minimum(shading, lightness / (color[0] + 1) + f32(0.1)), headroom).clip(0, 1)
    )
    most = _FULLEST * chroma * np.maximum(shading, 1)
    by_chroma = (along - np.clip(along, least, most)) / (_NOISE + f32(0.05) * chroma)
    by_hue = across / (_NOISE + _HUE_SPREAD * np.maximum(along, 0))
    by_lightness = (lightness - color[0]) / f32(np.interp(chroma, [0, _VIVID_CHROMA], [_NEUTRAL_RANGE, _VIVID_RANGE]))
    return np.asarray(np.sqrt(by_chroma**2 + by_hue**2 + by_lightness**2), f32)


def typical_color(colors: Floats, start: Floats | None = None) -> Floats:
    """The median of those (n, 3) colours that are of one material: that of `start`, or else the commonest."""
    colors = few(colors)
    if start is None:
        candidates = few(colors, 24)
        start = candidates[np.argmax([np.exp(-(color_distance(colors, each) ** 2)).sum() for each in candidates])]
    for _ in range(2):
        alike = colors[color_distance(colors, start) < 1.5]
        start = np.median(alike, axis=0) if len(alike) else start
    return start


def few(rows: Floats, count: int = _SAMPLE) -> Floats:
    """At most `count` of the rows, the same each time. Even steps would fall in with stripes."""
    return rows if len(rows) <= count else rows[np.random.default_rng(0).integers(len(rows), size=count)]

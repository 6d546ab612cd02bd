"""Which colours one dyed material can show under changing light."""

import numpy as np

from retint.core.arrays import Array, Floats

f32 = np.float32

SAME_DYE, ALIKE, DOUBTFUL, UNLIKE = 0.7, 1.3, 1.95, 2.6
"""Steps of `color_distance`, from the typical colour of another part of the object to one that is surely foreign."""

_NOISE = 3.0, 6.0
"""The a*b* by which noise and tinted light move black and white."""
_HUE_SPREAD, _SUN_AND_SHADE = 0.2, 0.008
"""In radians. Clipped channels and light from other folds turn the hue about this far, and so much more for each
step up in L*, since sun and shade differ in colour."""
_PALEST, _FULLEST = 0.7, 1.4
"""The chroma that is usual for a material, as shares of what its shading predicts."""
_NEUTRAL_RANGE, _VIVID_RANGE, _VIVID_CHROMA = 32, 80, 40
"""The usual reach of shading in L*. Only lightness tells greys apart, so they get less."""
_LEAST_SPREAD, _DOUBLING_STEP = 1.2, 60
"""Of a material's chromaticity, and the step in L* from its typical shade at which the spread is twice as wide."""
_LEAST_SHARE = 0.035
"""Saturation also varies by this share of itself."""
_LIGHT_SPREAD = 6
"""In L*, for greys that are lighter than the samples: chromaticity cannot tell them from a dull material."""
_EARTH_HUES = 30, 95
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
    noise = _NOISE[0] + (_NOISE[1] - _NOISE[0]) * color[0] / 100
    usual = np.clip(along, least, most)
    by_chroma = (along - usual) / (noise + f32(0.15) * usual)
    step, vividness = (
        lightness - color[0],
        np.clip(np.minimum(along / np.minimum(shading, 1), 2 * chroma) / _VIVID_CHROMA, 0, 1),
    )
    spread = _HUE_SPREAD * (1 + _fold_depth(lab, color)) + _SUN_AND_SHADE * np.maximum(step, 0)
    by_hue = across / (noise + spread * np.maximum(along, 0))
    by_lightness = step / (_NEUTRAL_RANGE + (_VIVID_RANGE - _NEUTRAL_RANGE) * vividness)
    return np.asarray(np.sqrt(by_chroma**2 + by_hue**2 + by_lightness**2), f32)


def color_deviation(lab: Floats, samples: Floats) -> Floats:
    """How far (..., 3) colours are from those of (n, 3) samples of a material, in its own standard deviations.

    The samples' chromaticity is fitted as a line over lightness, robustly, since some of them are of other things.
    """
    middle = np.median(samples, axis=0)
    hue, span = np.arctan2(middle[2], middle[1]), np.percentile(samples[:, 0], [3, 97])
    turn = np.array([[np.cos(hue), -np.sin(hue)], [np.sin(hue), np.cos(hue)]], f32)

    def terms(colors: Floats) -> Floats:
        steps = (colors[..., :1].clip(*span) - middle[0]) / _DOUBLING_STEP
        return np.concatenate([np.ones_like(steps), steps], axis=-1).astype(f32)

    def errors(colors: Floats, line: Floats) -> Floats:
        widening = 1 + np.abs(colors[..., :1] - middle[0]) / _DOUBLING_STEP
        widening += _fold_depth(colors, middle)[..., None]
        return np.asarray((chromaticity(colors) @ turn - terms(colors) @ line) / widening)

    line, known = np.array([chromaticity(middle) @ turn, [0, 0]], f32), terms(samples)
    noise = _LEAST_SPREAD * max(1, 60 / (middle[0] + 20))  # chromaticity magnifies a dark colour's
    least = np.array([noise + _LEAST_SHARE * line[0, 0], noise], f32)
    for _ in range(4):
        misses = errors(samples, line)
        spread = np.hypot(1.48 * np.median(np.abs(misses), axis=0), least)
        weighted = known.T / (1 + np.square(misses / spread / 2).sum(1)) ** 2
        line = np.linalg.solve(weighted @ known + np.diag([0, 1]), weighted @ (chromaticity(samples) @ turn))
    deviation = np.linalg.norm(errors(lab, line.astype(f32)) / spread, axis=-1)

    # Among colours lighter than the samples, a grey is foreign, and a vivid one is the material with a clipped channel.
    lighter = np.maximum(lab[..., 0] - span[1], 0) / _LIGHT_SPREAD
    vividness = np.hypot(lab[..., 1], lab[..., 2]) / _VIVID_CHROMA
    deviation /= 1 + np.clip(2 * vividness - 2, 0, 1) * np.maximum(lab[..., 0] - middle[0], 0) / (2 * _LIGHT_SPREAD)
    return np.asarray(np.hypot(deviation, lighter * np.maximum(1 - 2 * vividness, 0)), f32)


def _fold_depth(lab: Floats, color: Floats) -> Floats:
    """Up to 4 for dark colours that are as saturated as the material, and more so than skin.

    A deep fold is lit by the material itself, which turns its hue and deepens it.
    """
    least = max(0.8 * np.hypot(*chromaticity(color)), _VIVID_CHROMA)
    saturated = np.clip((np.linalg.norm(chromaticity(lab), axis=-1) - least) / 10, 0, 1)
    return np.asarray(4 * saturated * np.clip(1 - (lab[..., 0] + 3) / (color[0] + 3), 0, 1) ** 2, f32)


def chromaticity(lab: Floats) -> Floats:
    """(..., 2): the a*b* that colours would have at an L* of 50, but less for dark ones, which are noisy."""
    return np.asarray(lab[..., 1:] * (70 / (np.maximum(lab[..., :1], 0) + 20)))


def typical_color(colors: Floats, start: Floats | None = None) -> Floats:
    """The median of those (n, 3) colours that are of one material: that of `start`, or else the commonest."""
    colors = few(colors)
    if start is None:
        candidates = few(colors, 24)
        start = candidates[np.argmax([np.exp(-(color_distance(colors, each) ** 2)).sum() for each in candidates])]
    for _ in range(2):
        alike = colors[color_distance(colors, start) < ALIKE]
        start = np.median(alike, axis=0) if len(alike) else start
    return start


def is_distinctive(lab: Floats, least_chroma: float) -> Array:
    """Which (..., 3) colours are seldom there by chance. Greys are everywhere, and so are earth hues."""
    return np.asarray((np.linalg.norm(chromaticity(lab), axis=-1) > least_chroma) & ~has_earth_hue(lab))


def has_earth_hue(lab: Floats) -> Array:
    """Which (..., 3) colours have the hue of skin, hair or wood."""
    hue = np.degrees(np.arctan2(lab[..., 2], lab[..., 1]))
    return np.asarray((hue > _EARTH_HUES[0]) & (hue < _EARTH_HUES[1]))


def few(rows: Floats, count: int = _SAMPLE) -> Floats:
    """At most `count` of the rows, the same each time. Even steps would fall in with stripes."""
    return rows if len(rows) <= count else rows[np.random.default_rng(0).integers(len(rows), size=count)]

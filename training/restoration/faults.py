"""Simulated faults of prints, slides, scanners and cameras.

Each takes encoded sRGB colours as (photos, 3, count) in 0..1, and draws its own parameters for each photo.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats

Fault = Callable[[Floats, Generator], Floats]

f32 = np.float32
_LUMINANCE = SRGB.to_xyz[1:2]
_IDENTITY = np.eye(3, dtype=f32)
_CAMERA_MIX = np.array([[0.64, 0.30, 0.06], [0.11, 0.73, 0.16], [0.03, 0.27, 0.70]], f32)
"""From linear sRGB to a typical camera's white-balanced raw values."""
_DYE_ABSORPTION = np.array([[0, 0.12, 0.02], [0.2, 0, 0.08], [0.1, 0.22, 0]], f32)
"""The unwanted density of cyan, magenta and yellow dye (columns) in red, green and blue light (rows)."""
_CLIPPED_SAMPLES = 8
_TWO_STOPS = float(np.log(4))


class _Draw:
    """Random parameters, shaped to broadcast over (photos, 3, count). `width` is 1 for all channels, or 3 for each."""

    def __init__(self, rgb: Floats, rng: Generator) -> None:
        self.photos, self.rng = len(rgb), rng

    def uniform(self, low: float, high: float, width: int = 1) -> Floats:
        return self.rng.uniform(low, high, (self.photos, width, 1)).astype(f32)

    def normal(self, deviation: float, width: int = 1) -> Floats:
        return self.rng.normal(0, deviation, (self.photos, width, 1)).astype(f32)

    def chance(self, share: float) -> Array:
        return self.uniform(0, 1) < share

    def jittered(self, matrix: Floats, deviation: float) -> Floats:
        return matrix * np.exp(self.rng.normal(0, deviation, (self.photos, 3, 3))).astype(f32)


def spoil(truth: Floats, rng: Generator, families: dict[Fault, float]) -> tuple[Floats, Array]:
    """Each photo with a fault of one of the families, drawn by their shares, and which family that was."""
    drawn = rng.choice(list(families), len(truth), p=list(families.values()))
    spoilt = np.empty_like(truth)
    for fault in families:
        spoilt[drawn == fault] = fault(truth[drawn == fault], rng)
    return spoilt.clip(0, 1), drawn


def no_fault(rgb: Floats, rng: Generator) -> Floats:
    return rgb


def dye_fading(rgb: Floats, rng: Generator) -> Floats:
    """Each dye loses density at its own rate, the paper stains, and the print is scanned."""
    draw = _Draw(rgb, rng)
    age, darkest = draw.uniform(0.06, 1) ** 0.5, draw.uniform(0.001, 0.012)
    absorption = _rows_to_one(_IDENTITY + draw.jittered(_DYE_ABSORPTION, 0.4) * draw.uniform(-0.6, 1.4).clip(0))
    dyes = np.linalg.inv(absorption) @ -np.log(_linear(rgb) * (1 - darkest) + darkest)
    # In the dark, cyan goes first and leaves red. In light, magenta does and leaves green, and thin dye goes soonest.
    weakness, shared = draw.uniform(0, 1, 3), draw.uniform(0, 0.7)
    one_fails, weakest = draw.chance(0.55), rng.choice(_IDENTITY, len(rgb), p=(0.5, 0.27, 0.23))[..., None]
    weakness = np.where(one_fails, np.maximum(0.4 * weakness, weakest * draw.uniform(0.6, 1)), weakness)
    shared = np.where(one_fails, shared / 2, shared)
    dyes *= 1 - 0.8 * age * (shared * draw.uniform(0.2, 1) + (1 - shared) * weakness)
    dyes -= age * weakness * draw.uniform(0, 0.5) * draw.chance(0.25) * np.tanh(2 * dyes)
    dyes /= 1 + np.abs(dyes) * age * draw.uniform(0, 0.15, 3) * draw.chance(0.35)
    yellow = np.array([[0.15], [0.4], [1]], f32) * draw.uniform(0, 1) ** 1.5 * 1.3 * draw.chance(0.75)
    stain = age * (yellow + draw.uniform(0, 0.3, 3) * draw.chance(0.5))
    density = absorption @ dyes
    density += stain * np.exp(-density * draw.uniform(-1, 0.6).clip(0))
    flare = draw.uniform(0, 0.25) ** 2 * draw.chance(0.5)
    scan = _encoded(np.exp(-density) * (1 - flare) + flare)
    # Age takes the colour out of the dyes, but not out of the stain.
    grey = _encoded(np.exp(-(density - stain).mean(1, keepdims=True) - stain) * (1 - flare) + flare)
    return _scanned(scan + (grey - scan) * age * draw.uniform(0, 0.9) ** 2 * draw.chance(0.45), draw)


def shifted_curves(rgb: Floats, rng: Generator) -> Floats:
    """Any black point, white point and gamma in each channel: bad copies, crossed curves, expired film."""
    draw = _Draw(rgb, rng)
    amount = draw.uniform(0.25, 1)
    rgb = _saturated(rgb, 1 - amount * draw.uniform(-0.1, 0.55) * draw.chance(0.65))
    rgb = (rgb + f32(1e-4)) ** np.exp(amount * (draw.normal(0.15) + draw.normal(0.2, 3)))
    black = amount * (draw.uniform(0, 0.22) + draw.uniform(-0.06, 0.2, 3) * draw.uniform(0, 1.3))
    white = 1 - amount * (draw.uniform(0, 0.15) + draw.uniform(-0.08, 0.22, 3) * draw.uniform(0, 1.3))
    return _scanned((black + (white - black) * rgb).clip(0, 1), draw)


def lost_contrast(rgb: Floats, rng: Generator) -> Floats:
    """Haze, glare or a flat, dark scan, with little or no cast."""
    draw = _Draw(rgb, rng)
    black, white = draw.uniform(0.03, 0.3) * draw.chance(0.85), 1 - draw.uniform(0, 0.35) * draw.chance(0.7)
    flat = black + (white - black) * _saturated(rgb, draw.uniform(0.7, 1.2).clip(0, 1))
    return (flat * np.exp(draw.normal(0.02, 3))).clip(0, 1)


def colored_light(rgb: Floats, rng: Generator) -> Floats:
    """Gains in linear sRGB, of any hue, and up to two stops between channels."""
    draw = _Draw(rgb, rng)
    direction = draw.normal(1, 3) * draw.uniform(0.3, 1) + np.array([[1], [0], [-1]], f32) * draw.normal(1)
    stops = (0.12 + np.abs(draw.normal(0.65))).clip(0, _TWO_STOPS)
    direction -= direction.mean(1, keepdims=True)
    gains = np.exp(direction * stops / np.ptp(direction, axis=1, keepdims=True))
    # A meter keeps the luminance or the mean, a filter only takes light away, and many cases lie between.
    kept = np.where(draw.chance(0.5), _LUMINANCE @ gains, gains.prod(1, keepdims=True) ** (1 / 3))
    gains /= kept * (gains.max(1, keepdims=True) / kept) ** draw.uniform(-0.3, 1.3).clip(0, 1)
    exposure = np.exp(draw.normal(0.2) * draw.chance(0.3))
    return _encoded(_with_blown_highlights(_linear(rgb), draw, 0.7) * gains * exposure)


def wrong_white_balance(rgb: Floats, rng: Generator) -> Floats:
    """A camera's wrong setting: gains on raw values, which then pass through its colour matrix and tone curve."""
    draw = _Draw(rgb, rng)
    to_raw = _rows_to_one(_IDENTITY + draw.uniform(0.5, 1.15) * (draw.jittered(_CAMERA_MIX, 0.2) - _IDENTITY))
    # Some cameras apply the tone curve in sRGB, and raw converters in a wider space.
    to_working = _IDENTITY + draw.uniform(-0.5, 1).clip(0) * (to_raw - _IDENTITY)
    shoulder, contrast = draw.uniform(0, 2.2) ** 2, draw.uniform(1, 1.45)
    shown = to_working @ _linear(rgb)
    scene = (shown / (1 + shoulder - shoulder * shown) + f32(1e-6)) ** (1 / contrast)
    warmth = np.where(draw.chance(0.5), f32(1), f32(-1)) * (0.05 + draw.uniform(0, 1) ** 1.3 * _TWO_STOPS / 2)
    gains = np.exp(warmth * np.array([[0.8], [0], [-1.1]], f32) * np.exp(draw.normal(0.2, 3)) + draw.normal(0.04, 3))
    # Green's gain is mostly 1, but some converters give that to the strongest channel, and others to the weakest.
    gains /= np.select(
        [draw.chance(0.15), draw.chance(0.25)], [each(gains, 1, keepdims=True) for each in (np.max, np.min)], 1
    )
    raw = to_raw @ np.linalg.inv(to_working) @ _with_blown_highlights(scene, draw, 0.8)
    # The matrix belongs to the chosen light, so it is a little wrong too.
    from_raw = to_working @ np.linalg.inv(_rows_to_one(draw.jittered(to_raw, 0.05)))
    scene = (from_raw @ np.minimum(raw * gains, draw.uniform(1, 1.6))).clip(1e-6, 1) ** contrast
    return _encoded(np.linalg.inv(to_working) @ (scene * (1 + shoulder) / (1 + shoulder * scene)))


def toned_print(rgb: Floats, rng: Generator) -> Floats:
    """A black-and-white print, toned or yellowed, with stains that have nothing to do with what it shows."""
    draw = _Draw(rgb, rng)
    grey = rng.dirichlet((3, 4, 3), (len(rgb), 1)).astype(f32) @ rgb
    tint = draw.uniform(-0.3, 1.6).clip(0)
    sepia = np.array([[-1], [0], [1.4]], f32) * draw.uniform(-0.06, 0.25) + draw.normal(0.04, 3)
    black = draw.uniform(0, 0.25) * draw.chance(0.7) * np.exp(tint * draw.normal(0.15, 3))
    paper = np.array([[0], [0.3], [1]], f32) * draw.uniform(0, 0.25) + draw.normal(0.012, 3)
    white = draw.uniform(0.75, 1.1).clip(0, 1) - tint * paper
    toned = black + (white - black) * (grey + f32(1e-4)) ** np.exp(tint * sepia)
    toned += tint * draw.normal(0.008, 3) * np.sin(grey * draw.uniform(4, 10) + draw.uniform(0, 6))
    stains = rng.standard_normal(grey.shape, f32) * (np.array([[0.3], [0], [-1]], f32) + draw.normal(0.3, 3))
    noise = rng.standard_normal(rgb.shape, f32) * draw.uniform(0, 0.005)
    return toned + tint * (stains * draw.uniform(0, 0.17) ** 2 + noise)


def _scanned(rgb: Floats, draw: _Draw) -> Floats:
    """At times a scanner or a phone adds its own exposure, balance and tone curve."""
    is_processed = draw.chance(0.35)
    rgb = (rgb * np.exp(is_processed * (draw.normal(0.08) + draw.normal(0.03, 3)))).clip(0, 1)
    rgb = rgb * (1 - draw.chance(0.12) * draw.uniform(0.1, 0.45))  # dense slides and plates come out dim
    rgb = rgb + is_processed * rgb * (1 - rgb) * (draw.normal(0.2) + draw.uniform(-0.2, 0.6) * (2 * rgb - 1))
    # Automatic levels bring the contrast back. Alike in all channels they leave the cast, and else its mid-tones.
    low, high = np.split(np.sort(rgb)[..., [_CLIPPED_SAMPLES, -_CLIPPED_SAMPLES]], 2, -1)
    alike = draw.chance(0.6)
    low, high = np.where(alike, low.min(1, keepdims=True), low), np.where(alike, high.max(1, keepdims=True), high)
    return rgb + draw.chance(0.22) * draw.uniform(0.4, 1.3).clip(0, 1) * ((rgb - low) / (high - low + f32(0.02)) - rgb)


def _with_blown_highlights(linear: Floats, draw: _Draw, share: float) -> Floats:
    """What a photo clipped to white was brighter in the scene, and stays white under another light."""
    blown = ((linear.min(1, keepdims=True) - 0.85) / 0.15).clip(0, 1)
    return linear * (1 + draw.chance(share) * draw.uniform(0, 2) ** 2 * blown * blown)


def _saturated(rgb: Floats, saturation: Floats) -> Floats:
    grey = np.array([[0.3, 0.5, 0.2]], f32) @ rgb
    return (grey + saturation * (rgb - grey)).clip(0, 1)


def _rows_to_one(matrices: Floats) -> Floats:
    return matrices / matrices.sum(-1, keepdims=True)


def _linear(rgb: Floats) -> Floats:
    return np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def _encoded(linear: Floats) -> Floats:
    linear = linear.clip(1e-7, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, linear * 12.92)


FAMILIES: dict[Fault, float] = {
    no_fault: 0.13,
    dye_fading: 0.35,
    shifted_curves: 0.11,
    lost_contrast: 0.03,
    colored_light: 0.19,
    wrong_white_balance: 0.17,
    toned_print: 0.02,
}
"""Each with its share of the training examples."""

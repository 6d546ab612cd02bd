"""Describing a picture's toning, and the colour that toning does not explain.

Toning makes colour a function of lightness: the toning curve. The residual from that curve is either damage (stains,
silvering, tape, ink) or the colour of the scene. They differ in size, hue and smoothness, and in following edges.
"""

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.filters import resize

f32 = np.float32

# The network of `monochrome` is fitted to these statistics: fit it again after any change to them.
SIDE = 64
"""The statistics are taken from the picture squeezed into a square of this many pixels."""
_ZONES = (0.71, 0.28)
"""The shares of the picture, from its middle outwards, that are described. Damage gathers at the rim."""
_KNOTS = 9
"""The toning curve is straight between this many evenly spaced L*."""
_HUES = np.radians([78, 123, 168, 213])
"""The axes in a*b* along which the residual is measured. The first is the yellow-brown of aged paper."""
_TAILS = (0.004, 0.03, 0.15, 0.85, 0.97, 0.996)
"""Quantiles of the residual. The outermost notice a small colourful subject."""
_OUTLIER_DISTANCE = 3.0
"""In a*b*: a pixel this far from the toning curve has half the weight when the curve is fitted again."""
_EDGE_STEP, _FLAT_STEP = 12.0, 3.0
"""In L*: the gradients at which a pixel half counts as an edge, and half counts as flat."""

_AXES = np.column_stack([np.cos(_HUES), np.sin(_HUES)]).astype(f32)
_DOWN, _ACROSS = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(f32)
_FROM_MIDDLE = np.maximum(np.abs(_DOWN), np.abs(_ACROSS))
_SMOOTH_FIELDS = np.stack([_DOWN, _ACROSS, _DOWN * _ACROSS, _DOWN**2, _ACROSS**2, _DOWN**4, _ACROSS**4]).reshape(7, -1)


def shrink_along_toning(lab: Floats, shown: Array) -> tuple[Floats, Array]:
    """The pixels of the mask `shown` squeezed into (SIDE, SIDE, 3), and their mask at that size.

    A plain average of black and white detail is greyer than the print's middle tones, and would look like a thing of
    another colour. So only the residual is averaged, and the toning is read again from the averaged lightness.
    """
    levels = np.arange(101, dtype=f32)
    level = (lab[..., 0] + f32(0.5)).clip(0, 100).astype(np.intp)
    at = level[shown]
    counts = np.bincount(at, minlength=len(levels))
    means = np.stack([np.bincount(at, lab[..., axis][shown], len(levels)) for axis in (1, 2)]) / np.maximum(counts, 1)
    curve = means - _residual(means.astype(f32), _linear_spline_basis(levels, _KNOTS), counts.astype(f32))
    toning = np.column_stack([0 * levels, *curve]).astype(f32)

    coverage = resize(shown.astype(f32), (SIDE, SIDE))
    untoned = (lab - toning.take(level, axis=0)) * shown[..., None]
    square = resize(untoned, (SIDE, SIDE)) / np.maximum(coverage, 1e-6)[..., None]
    for axis in (1, 2):
        square[..., axis] += np.interp(square[..., 0], levels, toning[:, axis])
    return square, coverage > 0


def toning_statistics(lab: Floats, shown: Array) -> Floats:
    """A vector that describes the pixels of a (SIDE, SIDE, 3) picture where the mask `shown` is true."""
    planes = np.ascontiguousarray(lab.reshape(-1, 3).T)
    parts = [each.ravel() for zone in _zones(shown) for each in _describe_zone(planes, zone)]
    statistics = np.concatenate(parts, dtype=f32)
    return np.arcsinh(2 * statistics)  # nearly a logarithm: faint colour matters as much as strong colour


def residual_correlation(lab: Floats, other_colors: Floats, shown: Array) -> float:
    """The correlation of a picture's a*b* with other (SIDE, SIDE, 2) a*b*, once uneven toning is taken from both."""
    at = np.flatnonzero(_zones(shown)[0])
    pixels = np.dstack([lab, other_colors]).reshape(-1, 5)[at].T
    basis = _uneven_basis(_linear_spline_basis(pixels[0], _KNOTS), pixels[0], at)
    own, other = _residual(pixels[1:], basis, f32(1)).reshape(2, -1)
    return float(own @ other / (np.linalg.norm(own) * np.linalg.norm(other) + 1e-6))


def _zones(shown: Array) -> list[Array]:
    return [shown & (limit >= _FROM_MIDDLE) for limit in _quantiles(_FROM_MIDDLE[shown], _ZONES)]


def _describe_zone(planes: Floats, zone: Array) -> list[Floats]:
    at = np.flatnonzero(zone)
    pixels = planes.take(at, axis=1)
    lightness, colors = pixels[0], pixels[1:]

    curve = _linear_spline_basis(lightness, _KNOTS)
    distances = np.square(_residual(colors, curve, f32(1))).sum(0)
    # Fitted again without the outliers, or a colourful subject would bend the curve towards itself.
    residual = _AXES @ _residual(colors, curve, 1 / (1 + distances / _OUTLIER_DISTANCE**2))
    uneven_residual = _AXES @ _residual(colors, _uneven_basis(curve, lightness, at), f32(1))

    gradients = _gradients(np.vstack([lightness, residual]), zone)
    steps, color_steps = gradients[0], gradients[1:]
    edge_and_flat = np.stack([steps / (steps + _EDGE_STEP), 1 / (1 + (steps / _FLAT_STEP) ** 2)])
    tones = _linear_spline_basis(lightness, 5)
    return [
        _quantiles(residual, _TAILS),
        _quantiles(uneven_residual, _TAILS),
        _quantiles(color_steps, (0.25, 0.6, 0.9, 0.99)),
        _weighted_means(color_steps, edge_and_flat),
        _weighted_means(np.abs(residual[::2]), tones),
        _weighted_means(colors, tones) / 4,
        _quantiles(steps, (0.25, 0.6, 0.9)) / 4,
        _quantiles(lightness, (0.02, 0.5, 0.98)) / 40,
    ]


def _linear_spline_basis(lightness: Floats, knots: int) -> Floats:
    places = np.linspace(0, 100, knots, dtype=f32)[:, None]
    return np.asarray(np.maximum(1 - np.abs(lightness - places) / places[1], 0))


def _uneven_basis(curve: Floats, lightness: Floats, at: Array) -> Floats:
    """The toning curve's basis, with terms that change it slowly across the print, as fading and silvering do."""
    fields = _SMOOTH_FIELDS.take(at, axis=1)
    return np.vstack([curve, fields, fields * (lightness - lightness.mean()) / 30])


def _residual(colors: Floats, basis: Floats, weights: Floats | np.float32) -> Floats:
    """What a weighted least-squares fit of `basis` (terms, pixels) leaves of `colors` (planes, pixels)."""
    weighted = basis * weights
    coefficients = np.linalg.solve(weighted @ basis.T + 0.01 * np.eye(len(basis)), weighted @ colors.T)
    return np.asarray(colors - coefficients.T.astype(f32) @ basis)


def _gradients(values: Floats, zone: Array) -> Floats:
    """Gradient magnitudes of `values` (planes, pixels of `zone`). They are 0 on the zone's rim."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    inner = cv2.erode(zone.astype(np.uint8), cross, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    at, column = np.flatnonzero(zone), zone.ravel().cumsum() - 1
    reach = inner.ravel()[at].astype(int)
    left, right, above, below = (values.take(column[at + reach * step], axis=1) for step in (-1, 1, -SIDE, SIDE))
    return np.asarray(np.abs(right - left) + np.abs(below - above))


def _quantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Along the last axis. Sorting is several times faster than `np.quantile` on so few values."""
    return np.sort(values)[..., (np.array(shares) * (values.shape[-1] - 1)).astype(int)]


def _weighted_means(values: Floats, weights: Floats) -> Floats:
    """One for each row of `values` and of `weights`, shrunk to 0 where only a few pixels have weight."""
    return np.asarray(values @ weights.T / (weights.sum(1) + 5))

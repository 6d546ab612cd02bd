"""Fitting an `ObjectColorMap` to pairs of colours: robust ridge regression that keeps lightness rising."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.lut import identity_table
from retint.color.space import SRGB
from retint.colormap.gaussian_classes import UNIT, Classes, moments
from retint.colormap.object_map import A_TERM, B_TERM, GRADE_TERMS, STEPS, TONES, ObjectColorMap, terms
from retint.colormap.pairs import Pairs
from retint.core.arrays import Array, Floats
from retint.core.threads import parallel_map
from retint.vision.components import k_means

f32 = np.float32

_ROUND_WEIGHTS = (0.01, 1, 1, 1)
"""Of the pairs against the prior. The first round is stiff, so that outliers show before an object can fit them."""
_FIRST_VARIANCE, _LEAST_VARIANCE = 25.0, 0.04
_NORMAL_UPPER_QUARTILE = 1.32
"""Of a squared standard normal variable."""
_OUTLIER_SCALE, _OBJECT_OUTLIER_SCALE, _LEAST_TOLERANCE = 3, 2, 0.5
"""A pair is an outlier beyond these multiples of the median error of all pairs, and of its object's, plus that ΔE."""
_LEAST_OBJECT = 0.003
"""An object with a smaller share of the pairs has no tolerance of its own."""
_CLIPPED_BLACK, _CLIPPED_WHITE = 4e-4, 5e-3
"""In linear light: about one 8-bit step from each end."""
_CLUSTERED_PAIRS, _OBJECT_WIDENING, _LEAST_OBJECT_SPREAD = 4000, 1.5, 4
_CURVE_LENGTH_SCALE = 0.3
_SATURATION_SPREAD = 20
_SLOPE_PENALTY, _SLOPE_ROUNDS, _SLOPE_PAIRS = 1e4, 6, 500
_GREY = 0.1
"""A reference with less a* and b* than this is grey."""
_PATCHY_ERROR = 2.5
"""Larger errors come from uneven light or things that moved. They lie in patches, and do not average out."""


@dataclass(frozen=True)
class MapPrior:
    """What is expected of a map. The pairs are spreads in ΔE: of its change to L*, and to a* and b*."""

    objects: int = 48
    observations: float = 8000
    """The pairs' errors are not independent: together they count as this many."""
    offset: tuple[float, float] = (20, 20)
    linear: tuple[float, float] = (8, 8)
    quadratic: tuple[float, float] = (2, 2)
    tone: tuple[float, float] = (8, 2)
    channel: tuple[float, float] = (6, 6)
    local: tuple[float, float] = (2.5, 2.5)
    least_slope: float = 0.05
    """L* rises at least this steeply, everywhere."""


def fit_map(pairs: Pairs, prior: MapPrior, rng: np.random.Generator) -> ObjectColorMap:
    """Solve for the grade and all objects together. The noisier the pairs, the more the prior counts."""
    objects = find_objects(pairs, prior.objects, rng)
    halves = slice(0, len(pairs) // 2), slice(len(pairs) // 2, None)
    design = np.vstack(parallel_map(lambda half: terms(pairs.before[half], objects), halves))
    precisions = [_precision(prior, side, len(objects.means)) for side in (0, 1)]
    labels = objects.labels(pairs.before)
    slopes = _slope_terms(pairs.before[:: max(1, len(pairs) // _SLOPE_PAIRS)], objects)
    shares = pairs.weights * f32(prior.observations / pairs.weights.sum())
    after, robust_weights, variances = pairs.after, shares, np.full(2, _FIRST_VARIANCE)
    for round_weight in _ROUND_WEIGHTS:
        gram, right_side = _normal_equations(design, after - pairs.before, robust_weights * f32(round_weight), halves)
        systems = [gram / variances[side] + precisions[side] for side in (0, 1)]
        lightness = _solve_rising(systems[0], right_side[:, 0] / variances[0], slopes, prior.least_slope)
        chroma = _solve_chroma(systems[1], right_side[:, 1:] / variances[1], prior.linear[1])
        coefficients = np.column_stack([lightness, chroma]).astype(f32)
        fitted = pairs.before + design @ coefficients
        after = _unclipped(pairs.after, fitted)
        squares = (after - fitted) ** 2
        distances = np.sqrt(squares.sum(1))
        robust_weights = shares / (1 + (distances / _tolerances(distances, labels)) ** 2) ** 2
        by_axis = np.quantile(squares, 0.75, axis=0) / _NORMAL_UPPER_QUARTILE + _LEAST_VARIANCE
        variances = np.array([by_axis[0], by_axis[1:].mean()])
        variances *= (1 + by_axis.sum() / _PATCHY_ERROR**2) ** 2
    if np.abs(pairs.after[:, 1:]).max() < _GREY:  # make colours that the source lacks exactly grey too
        coefficients[:, 1:] = 0
        coefficients[A_TERM, 1] = coefficients[B_TERM, 2] = -UNIT
    return ObjectColorMap(objects, coefficients)


@cache
def probe_colors() -> Floats:
    """Colours all over sRGB, and a grey ramp."""
    greys = np.linspace(0, 99, 34)[:, None] * (1, 0, 0)
    return np.vstack([SRGB.rgb_to_lab(identity_table(9)).reshape(-1, 3), greys]).astype(f32)


def _normal_equations(
    design: Floats, shifts: Floats, weights: Floats, parts: tuple[slice, ...]
) -> tuple[Floats, Floats]:
    def products(part: slice) -> Floats:
        roots = np.sqrt(weights[part])[:, None]
        weighted = design[part] * roots
        return np.hstack([weighted.T @ weighted, weighted.T @ (shifts[part] * roots)], dtype=np.float64)

    total = np.sum(parallel_map(products, parts), 0)
    gram = total[:, :-3]
    slack = np.diag(np.diag(gram)) * 2e-6  # keeps the float32 sums positive definite
    return gram + slack, total[:, -3:]


def _tolerances(distances: Floats, labels: Array) -> Floats:
    """How far off each pair may be. A whole object that is off was recoloured: its pairs are not outliers."""
    counts = np.bincount(labels)
    medians = distances[np.lexsort((distances, labels))][np.cumsum(counts) - (counts + 1) // 2 - (counts == 0)]
    medians *= counts > _LEAST_OBJECT * len(labels)
    usual = np.maximum(_OUTLIER_SCALE * np.median(distances), _OBJECT_OUTLIER_SCALE * medians[labels])
    return np.asarray(usual + f32(_LEAST_TOLERANCE))


def _unclipped(seen: Floats, fitted: Floats) -> Floats:
    """A channel seen at black or white only says "at least that far", so a fit beyond it is not wrong."""
    linear, guess = lab_to_linear(seen), lab_to_linear(fitted)
    beyond = (np.abs(linear) < _CLIPPED_BLACK) & (guess < 0) | (np.abs(linear - 1) < _CLIPPED_WHITE) & (guess > 1)
    return linear_to_lab(np.where(beyond, guess, linear))


def find_objects(pairs: Pairs, count: int, rng: np.random.Generator) -> Classes:
    """Clusters, widened so that each overlaps its neighbours."""
    some = pairs[:: max(1, len(pairs) // _CLUSTERED_PAIRS)]
    means, labels = k_means(some.before, count, rng)
    members = (some[labels == k] for k in range(len(means)))
    covariances = np.array([moments(each.before, each.weights)[1] for each in members])
    precisions = np.linalg.inv(covariances * _OBJECT_WIDENING**2 + np.eye(3) * _LEAST_OBJECT_SPREAD**2)
    return Classes(means.astype(np.float64), precisions, np.zeros(len(means)))


def _curve_precision(count: int) -> Floats:
    """Of the bumps of a smooth curve: the inverse of a Matérn 3/2 covariance."""
    steps = np.linspace(0, 1, count)
    apart = np.abs(steps[:, None] - steps) / _CURVE_LENGTH_SCALE
    return np.linalg.inv((1 + apart) * np.exp(-apart))


def _precision(prior: MapPrior, side: int, objects: int) -> Floats:
    spreads = [prior.offset[side], prior.linear[side], prior.quadratic[side], 1, prior.local[side]]
    precision = np.diag(np.repeat(spreads, [1, 3, 6, GRADE_TERMS - 10, 4 * objects]) ** -2.0)
    tones, steps = slice(10, 10 + TONES), slice(10 + TONES, GRADE_TERMS)
    precision[tones, tones] = _curve_precision(TONES) / prior.tone[side] ** 2
    precision[steps, steps] = np.kron(np.eye(3), _curve_precision(STEPS)) / prior.channel[side] ** 2
    return precision


def _solve_chroma(system: Floats, right_side: Floats, linear_spread: float) -> Floats:
    """a* and b* share one more unknown, a change of saturation, which carries over to hues never seen."""
    ties = np.zeros_like(right_side)
    ties[A_TERM, 0] = ties[B_TERM, 1] = linear_spread**-2
    plain, per_saturation = np.hsplit(np.linalg.solve(system, np.hstack([right_side, ties])), 2)
    precision = ties.sum() + _SATURATION_SPREAD**-2 - (ties * per_saturation).sum()
    coefficients: Floats = plain + per_saturation * (ties * plain).sum() / precision
    return coefficients


def _slope_terms(seen: Floats, objects: Classes) -> Floats:
    probes, step = np.vstack([probe_colors(), seen]), np.array([1, 0, 0], f32)
    return (terms(probes + step, objects) - terms(probes - step, objects)).astype(np.float64) / 2


def _solve_rising(system: Floats, right_side: Floats, slopes: Floats, least: float) -> Floats:
    """Solve for L*, with a quadratic penalty on each probe colour at which it would not rise."""
    held = np.zeros(len(slopes), bool)
    for _ in range(_SLOPE_ROUNDS):
        active = slopes[held]
        coefficients = np.linalg.solve(
            system + _SLOPE_PENALTY * (active.T @ active), right_side + _SLOPE_PENALTY * (least - 1) * active.sum(0)
        )
        falling = ~held & (1 + slopes @ coefficients < least / 2)
        if not falling.any():
            break
        held |= falling
    return coefficients

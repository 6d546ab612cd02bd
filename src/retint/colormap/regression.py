"""Fitting an ObjectMap to pairs of colours: robust ridge regression that keeps lightness rising."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.lut import identity_table
from retint.color.space import SRGB
from retint.colormap.gaussian_classes import UNIT, Classes, moments
from retint.colormap.object_map import A_TERM, B_TERM, GRADE_TERMS, STEPS, TONES, ObjectMap, terms
from retint.colormap.pairs import Pairs
from retint.core.arrays import Array, Floats
from retint.core.threads import parallel_map
from retint.vision.components import k_means

f32 = np.float32

_FREEDOMS = (0.01, 1, 1, 1)
"""The first round is stiff, so that wrong pairs stand out before an object can bend to them."""
_SATURATION_SPREAD = 20
_STIFFNESS = 1e4
_LEAST_OBJECT = 0.003
_GREY = 0.1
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


def fit_map(pairs: Pairs, prior: MapPrior, rng: np.random.Generator) -> ObjectMap:
    """Solve for the grade and all objects together. The noisier the pairs, the more the prior counts."""
    objects = find_objects(pairs, prior.objects, rng)
    halves = slice(0, len(pairs) // 2), slice(len(pairs) // 2, None)
    design = np.vstack(parallel_map(lambda half: terms(pairs.before[half], objects), halves))
    precisions = [_precision(prior, side, len(objects.means)) for side in (0, 1)]
    labels = objects.labels(pairs.before)
    slopes = _slope_terms(pairs.before[:: max(1, len(pairs) // 500)], objects)
    shares = pairs.weights * f32(prior.observations / pairs.weights.sum())
    after, trust, variances = pairs.after, shares, np.full(2, 25.0)
    for freedom in _FREEDOMS:
        gram, pulls = _normal_equations(design, after - pairs.before, trust * f32(freedom), halves)
        systems = [gram / variances[side] + precisions[side] for side in (0, 1)]
        lightness = _solve_rising(systems[0], pulls[:, 0] / variances[0], slopes, prior.least_slope)
        chroma = _solve_chroma(systems[1], pulls[:, 1:] / variances[1], prior.linear[1])
        coefficients = np.column_stack([lightness, chroma]).astype(f32)
        fitted = pairs.before + design @ coefficients
        after = _unclipped(pairs.after, fitted)
        squares = (after - fitted) ** 2
        distances = np.sqrt(squares.sum(1))
        trust = shares / (1 + (distances / _tolerances(distances, labels)) ** 2) ** 2
        by_axis = np.quantile(squares, 0.75, axis=0) / 1.32 + 0.04  # the variance, were the errors normal
        variances = np.array([by_axis[0], by_axis[1:].mean()])
        variances *= (1 + by_axis.sum() / _PATCHY_ERROR**2) ** 2
    if np.abs(pairs.after[:, 1:]).max() < _GREY:  # then colours never seen become grey too, exactly
        coefficients[:, 1:] = 0
        coefficients[A_TERM, 1] = coefficients[B_TERM, 2] = -UNIT
    return ObjectMap(objects, coefficients)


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
    slack = np.diag(np.diag(gram)) * 2e-6  # float32 sums are only that sure to be positive
    return gram + slack, total[:, -3:]


def _tolerances(distances: Floats, labels: Array) -> Floats:
    """How far off each pair may be. A whole object that is off was recoloured: its pairs are not outliers."""
    counts = np.bincount(labels)
    medians = distances[np.lexsort((distances, labels))][np.cumsum(counts) - (counts + 1) // 2 - (counts == 0)]
    medians *= counts > _LEAST_OBJECT * len(labels)
    return np.asarray(np.maximum(3 * np.median(distances), 2 * medians[labels]) + f32(0.5))


def _unclipped(seen: Floats, fitted: Floats) -> Floats:
    """A channel seen at black or white only says "at least that far", so a fit beyond it is not wrong."""
    linear, guess = lab_to_linear(seen), lab_to_linear(fitted)
    beyond = (np.abs(linear) < 4e-4) & (guess < 0) | (np.abs(linear - 1) < 5e-3) & (guess > 1)
    return linear_to_lab(np.where(beyond, guess, linear))


def find_objects(pairs: Pairs, count: int, rng: np.random.Generator) -> Classes:
    """Clusters, widened so that each overlaps its neighbours."""
    some = pairs[:: max(1, len(pairs) // 4000)]
    means, labels = k_means(some.before, count, rng)
    members = (some[labels == k] for k in range(len(means)))
    covariances = np.array([moments(each.before, each.weights)[1] for each in members])
    precisions = np.linalg.inv(covariances * 1.5**2 + np.eye(3) * 4**2)
    return Classes(means.astype(np.float64), precisions, np.zeros(len(means)))


def _curve_precision(count: int) -> Floats:
    """Of the bumps of a smooth curve: the inverse of a Matérn 3/2 covariance."""
    steps = np.linspace(0, 1, count)
    apart = np.abs(steps[:, None] - steps) / 0.3
    return np.linalg.inv((1 + apart) * np.exp(-apart))


def _precision(prior: MapPrior, side: int, objects: int) -> Floats:
    spreads = [prior.offset[side], prior.linear[side], prior.quadratic[side], 1, prior.local[side]]
    precision = np.diag(np.repeat(spreads, [1, 3, 6, GRADE_TERMS - 10, 4 * objects]) ** -2.0)
    tones, steps = slice(10, 10 + TONES), slice(10 + TONES, GRADE_TERMS)
    precision[tones, tones] = _curve_precision(TONES) / prior.tone[side] ** 2
    precision[steps, steps] = np.kron(np.eye(3), _curve_precision(STEPS)) / prior.channel[side] ** 2
    return precision


def _solve_chroma(system: Floats, pulls: Floats, linear_spread: float) -> Floats:
    """a* and b* share one more unknown, a change of saturation, which carries over to hues never seen."""
    ties = np.zeros_like(pulls)
    ties[A_TERM, 0] = ties[B_TERM, 1] = linear_spread**-2
    plain, per_saturation = np.hsplit(np.linalg.solve(system, np.hstack([pulls, ties])), 2)
    sureness = ties.sum() + _SATURATION_SPREAD**-2 - (ties * per_saturation).sum()
    coefficients: Floats = plain + per_saturation * (ties * plain).sum() / sureness
    return coefficients


def _slope_terms(seen: Floats, objects: Classes) -> Floats:
    probes, step = np.vstack([probe_colors(), seen]), np.array([1, 0, 0], f32)
    return (terms(probes + step, objects) - terms(probes - step, objects)).astype(np.float64) / 2


def _solve_rising(system: Floats, pulls: Floats, slopes: Floats, least: float) -> Floats:
    """Solve for L*, with a stiff spring on each probe colour at which it would not rise."""
    held = np.zeros(len(slopes), bool)
    for _ in range(6):
        springs = slopes[held]
        coefficients = np.linalg.solve(
            system + _STIFFNESS * (springs.T @ springs), pulls + _STIFFNESS * (least - 1) * springs.sum(0)
        )
        falling = ~held & (1 + slopes @ coefficients < least / 2)
        if not falling.any():
            break
        held |= falling
    return coefficients

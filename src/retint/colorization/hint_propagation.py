"""Giving each hint's colour to its object, and letting plausible hints correct the light of the rest."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from retint.colorization.estimate import Estimate
from retint.core.arrays import Array, Floats
from retint.vision.components import k_means, squared_distances
from retint.vision.filters import resize
from retint.vision.mounts import bounds_of

f32 = np.float32
_SAME_COLOR = 8
"""Touching samples whose a*b* fall into one cell of this size are one stroke."""
_MOST_STROKES, _SEEDS_PER_STROKE = 48, 12

_NEARNESS = 0.25
"""Where two hints claim a pixel, the whole picture's length between them counts as this much less similarity."""
_RIVALRY = 0.04
"""The difference in similarity over which one claim gives way to another."""
_SHADE_POWER = 0.7
"""In shadow, chroma falls as this power of L* + 16. It would be 1 with no light but the lamp's."""
_SPOT = 0.012
"""Within about this share of the picture's side, a hint holds whatever the object's mask says."""

_PLAUSIBLE, _SURPRISING = 8, 22
"""From the first to the second distance to the estimate, a hint stops adjusting colours and starts replacing them."""
_LIKENESS_LENGTH, _SHARED_CAST, _NOISE = 0.7, 0.1, 0.1
"""Of the Gaussian process on the estimate's errors."""


@dataclass(frozen=True)
class HintSamples:
    """Hinted spots. A later one replaces an earlier one in its place."""

    places: Floats = field(default_factory=lambda: np.zeros((0, 2), f32))
    """(n, 2) down and across, as shares of the height and width."""
    colors: Floats = field(default_factory=lambda: np.zeros((0, 2), f32))
    """(n, 2) a*b*"""


def propagate_hints(estimate: Estimate, colors: Floats, hints: HintSamples) -> Floats:
    """`colors` (rows, columns, 2), which are the estimate's at some saturation, changed to meet the hints."""
    strokes, wanted = _strokes(estimate, hints)
    if not strokes:
        return colors
    objects, flat = estimate.objects, colors.reshape(-1, 2)
    similarity = np.dstack([objects.similarity(seeds).max(2) for seeds in strokes])
    distances = np.dstack([_distances(objects.grey.shape, seeds) for seeds in strokes])
    masks = np.maximum(objects.select(similarity), np.exp(-np.minimum(np.square(distances / f32(_SPOT)), 30)))
    owned = _without_overlap(masks, similarity - f32(_NEARNESS) * distances).reshape(len(flat), -1)

    errors = wanted - np.array([flat[seeds].mean(0) for seeds in strokes])
    surprise = np.clip((np.hypot(*errors.T) - _PLAUSIBLE) / (_SURPRISING - _PLAUSIBLE), 0, 1)
    likeness = similarity.reshape(owned.shape)
    drift = _regress_errors(likeness, strokes, errors * (1 - surprise[:, None]), estimate.spread.reshape(-1, 1))

    lightness = resize(estimate.lightness[bounds_of(estimate.inside)], objects.grey.shape).reshape(-1, 1)
    shade = _shading(lightness, np.array([lightness[seeds].mean() for seeds in strokes]))
    replaced = (owned * surprise * shade) @ wanted
    adjusted = (owned @ (1 - surprise))[:, None] * flat + (owned * (1 - surprise) * shade) @ errors
    free = 1 - owned.sum(1, keepdims=True)
    return np.asarray(replaced + adjusted + free * (flat + drift), f32).reshape(colors.shape)


def _strokes(estimate: Estimate, hints: HintSamples) -> tuple[list[Array], Floats]:
    """For each patch of touching samples of one colour: the numbers of a few of its pixels, and its a*b*."""
    places = estimate.in_box(hints.places)
    shown = ((places >= 0) & (places <= 1)).all(1)
    pixels, latest = np.unique(estimate.objects.pixels_at(places[shown])[::-1], return_index=True)
    colors = hints.colors[shown][::-1][latest].astype(f32)
    shape, labels = estimate.spread.shape, np.zeros(len(pixels), int)
    cells = np.unique(np.rint(colors / _SAME_COLOR), axis=0, return_inverse=True)[1].ravel()
    for cell in np.unique(cells):
        painted = np.zeros(shape, np.uint8)
        painted.flat[pixels[cells == cell]] = 1
        labels[cells == cell] = cv2.connectedComponents(painted)[1].flat[pixels[cells == cell]] + labels.max()
    if labels.max(initial=0) > _MOST_STROKES:  # a layer that is painted all over
        where = np.column_stack(np.unravel_index(pixels, shape)) / max(shape)
        labels = k_means(np.hstack([where, colors / 40]), _MOST_STROKES, np.random.default_rng(0))[1]
    members = [labels == label for label in np.unique(labels)]
    seeds = [pixels[each][:: -(-each.sum() // _SEEDS_PER_STROKE)] for each in members]
    return seeds, np.array([colors[each].mean(0) for each in members])


def _distances(shape: tuple[int, ...], seeds: Array) -> Floats:
    """From each pixel to the nearest seed, as a share of the longer side."""
    places = np.indices(shape, f32).reshape(2, -1).T / f32(max(shape))
    return np.reshape(np.sqrt(squared_distances(places, places[seeds]).min(1)), shape)


def _without_overlap(masks: Floats, claims: Floats) -> Floats:
    """Masks that sum to the greatest of them. A pixel that several cover goes to the strongest claim."""
    weights = masks * np.exp(np.maximum((claims - claims.max(2, keepdims=True)) / f32(_RIVALRY), -30))
    return np.asarray(weights * (masks.max(2, keepdims=True) / (weights.sum(2, keepdims=True) + f32(1e-30))))


def _shading(lightness: Floats, at_hints: Floats) -> Floats:
    """(pixels, hints): the share of a hint's chroma that a pixel keeps. The gamut pales the highlights."""
    return np.asarray(np.minimum((lightness + 16) / (at_hints + 16), 1) ** f32(_SHADE_POWER))


def _regress_errors(similarity: Floats, strokes: list[Array], errors: Floats, spread: Floats) -> Floats:
    """A small error is mostly the light's, and shared by like things, the more so the less sure their colour is."""
    kernel = np.exp(-np.sqrt(np.maximum(2 - 2 * similarity, 0)) / f32(_LIKENESS_LENGTH)) + f32(_SHARED_CAST)
    gram, at_hints = (np.array([each[seeds].mean(0) for seeds in strokes]) for each in (kernel, spread))
    weights = np.linalg.lstsq((gram + gram.T) / 2 + _NOISE * np.eye(len(gram)), errors / at_hints, rcond=0.01)[0]
    return np.asarray(spread * (kernel @ weights.astype(f32)))

"""Giving each hint's colour to its object.

A small network, which `training/hints` makes, weighs each hint against the estimate for each pixel. A hint stays in its
object, unless hints on other objects show the same error of the estimate, as under a coloured light.
"""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from retint.colorization.estimate import Estimate
from retint.core.arrays import Array, Floats
from retint.core.progress import notice
from retint.vision.components import k_means, squared_distances
from retint.vision.filters import resize
from retint.vision.mounts import bounds_of
from retint.vision.objects import ObjectMap, pixel_places
from retint.vision.runtime import Network
from retint.vision.selection import select

f32 = np.float32
WEIGHTS = Path(__file__).with_name("hint_network.onnx")
KERNELS, KERNEL_WIDTH, TRAITS = 2, 8, 4
"""A pixel's context: learnt spaces in which near pixels have like errors, and a few learnt numbers about itself."""

_SAME_COLOR = 8
"""Touching samples whose a*b* fall into one cell of this size are one stroke."""
_MOST_STROKES, _SEEDS_PER_STROKE = 48, 12
_NEARNESS, _CLAIM_REACH = 0.5, 0.1
"""A hint's claim to a pixel is their similarity, less the first times their distance, smoothed up to outlines."""
_RIVALRY, _RIVAL_COLORS = 0.02, 25
"""Between hints whose a*b* differ by more than the second, a claim that is weaker by the first starts to give way."""
_SPOT = 0.02
"""Within about this share of the picture's side, a hint is met exactly."""
_PAIRS_AT_ONCE = 20_000

_network = Network(WEIGHTS)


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
    objects = estimate.objects
    spaces, traits = _spaces_and_traits(objects)
    distances = _distances([*spaces, pixel_places(objects.grey.shape)], strokes)
    similarity = 1 - np.square(distances[..., 0]) / 2
    spots = _spots(distances[..., -1], similarity)
    masks = np.maximum(_masks(objects, similarity, distances[..., -1], wanted), spots)
    lightness = resize(estimate.lightness[bounds_of(estimate.inside)], objects.grey.shape)
    skin = np.zeros_like(lightness) if objects.skin is None else objects.skin
    pixels = np.dstack([colors, estimate.spread, skin, lightness, traits]).astype(f32).reshape(len(masks), -1)
    links = np.dstack([masks, distances])
    at_hints, hint_links = _means_over(pixels, strokes), _means_over(links, strokes)
    spread_over = partial(_network, at_hints=at_hints, wanted=wanted, hint_links=hint_links)
    step = _PAIRS_AT_ONCE // len(strokes)
    parts = (slice(at, at + step) for at in range(0, len(pixels), step))
    hinted = np.concatenate([spread_over(pixels=pixels[at], links=links[at])[0] for at in parts])

    # The network hedges, as the least error asks, but the user has said what the colour is there.
    hinted += spots @ (wanted - _means_over(hinted, strokes)) / np.maximum(spots.sum(1, keepdims=True), 1)
    return hinted.reshape(colors.shape)


def report_hints_on_mount(estimate: Estimate, hints: HintSamples, name: str) -> None:
    shape = np.array(estimate.inside.shape)
    rows, columns = np.minimum(hints.places * shape, shape - 1).astype(int).T
    if not estimate.inside[rows, columns].all():
        notice(f"{name}: a hint lies on what was taken for a mount or border, which stays neutral.")


def _distances(spaces: list[Floats], strokes: list[Array]) -> Floats:
    """(pixels, strokes, spaces): in each (rows, columns, n) space, from each pixel to each stroke's nearest seed."""
    seeds, starts = np.concatenate(strokes), np.cumsum([0, *map(len, strokes[:-1])])
    rows = (each.reshape(-1, each.shape[2]) for each in spaces)
    squares = [np.minimum.reduceat(squared_distances(each, each[seeds]), starts, 1) for each in rows]
    return np.asarray(np.sqrt(np.dstack(squares)))


def _spaces_and_traits(objects: ObjectMap) -> tuple[list[Floats], Floats]:
    """Without the prior there is no context. The network is trained for that case too."""
    embedding, *context = objects.descriptors
    if not context:
        return [embedding] * (1 + KERNELS), np.zeros((*objects.grey.shape, TRAITS), f32)
    *kernels, traits = np.split(context[0], KERNEL_WIDTH * np.arange(1, KERNELS + 1), 2)
    return [embedding, *kernels], traits


def _masks(objects: ObjectMap, similarity: Floats, distances: Floats, wanted: Floats) -> Floats:
    """(pixels, strokes). Where clearly different hints both cover a pixel, the stronger claim takes it, unmixed."""
    grid, claims = (*objects.grey.shape, -1), similarity - f32(_NEARNESS) * distances
    masks = select(objects, similarity.reshape(grid)).reshape(similarity.shape)
    claims = objects.smooth(claims.reshape(grid), _CLAIM_REACH).reshape(similarity.shape)
    strengths = masks * np.exp(np.maximum((claims - claims.max(1, keepdims=True)) / f32(_RIVALRY), -30))
    rivals = (squared_distances(wanted, wanted) > _RIVAL_COLORS**2).astype(f32)
    return np.asarray(masks * strengths / (strengths + (strengths * masks) @ rivals + f32(1e-30)))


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
        where = pixel_places(shape).reshape(-1, 2)[pixels]
        labels = k_means(np.hstack([where, colors / 40]), _MOST_STROKES, np.random.default_rng(0))[1]
    members = [labels == label for label in np.unique(labels)]
    seeds = [pixels[each][:: -(-each.sum() // _SEEDS_PER_STROKE)] for each in members]
    return seeds, np.array([colors[each].mean(0) for each in members])


def _spots(distances: Floats, similarity: Floats) -> Floats:
    """1 under a hint, falling to 0 a few pixels away or across an edge."""
    return np.asarray(np.exp(-np.minimum(np.square(distances / f32(_SPOT)) + np.square(4 - 4 * similarity), 30)))


def _means_over(values: Floats, strokes: list[Array]) -> Floats:
    return np.array([values[seeds].mean(0) for seeds in strokes])

"""Giving each hint's colour to its object.

A small network, which `training/hints.py` makes, weighs each hint against the estimate for each pixel. A hint that
is close to the estimate mostly says something about the light, and may reach far. Any other stays in its object.
"""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from retint.colorization.estimate import Estimate
from retint.core.arrays import Array, Floats
from retint.core.progress import notice
from retint.vision.components import k_means, squared_distances
from retint.vision.filters import resize
from retint.vision.mounts import bounds_of
from retint.vision.objects import pixel_places
from retint.vision.runtime import Network

f32 = np.float32
WEIGHTS = Path(__file__).with_name("hint_network.onnx")
PAIR_FEATURES = 16

_SAME_COLOR = 8
"""Touching samples whose a*b* fall into one cell of this size are one stroke."""
_MOST_STROKES, _SEEDS_PER_STROKE = 48, 12
_PLAUSIBLE, _SURPRISING = 5, 14
"""From the first to the second distance to the estimate, a hint is confined to its object, and fills it more firmly."""
_NEARNESS, _CLAIM_REACH = 0.5, 0.1
"""A hint's claim to a pixel is their similarity, less the first times their distance, smoothed up to outlines."""
_RIVALRY, _RIVAL_COLORS = 0.02, 25
"""Between hints whose a*b* differ by more than the second, a claim that is weaker by the first starts to give way."""
_SPOT = 0.02
"""Within about this share of the picture's side, a hint is met exactly."""
_PAIRS_AT_ONCE = 60_000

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
    inputs, spots = network_inputs(estimate, colors, strokes, wanted)
    step = _PAIRS_AT_ONCE // len(strokes)
    parts = [
        {name: inputs[name][at : at + step] for name in ("pairs", "colors")} for at in range(0, colors.size // 2, step)
    ]
    hinted = np.concatenate([_network(**inputs | part)[0] for part in parts])

    # The network hedges, as the least error asks, but the user has said what the colour is there.
    hinted += spots @ (wanted - _means_over(hinted, strokes)) / np.maximum(spots.sum(1, keepdims=True), 1)
    return hinted.reshape(colors.shape)


def report_hints_on_mount(estimate: Estimate, hints: HintSamples, name: str) -> None:
    shape = np.array(estimate.inside.shape)
    rows, columns = np.minimum(hints.places * shape, shape - 1).astype(int).T
    if not estimate.inside[rows, columns].all():
        notice(f"{name}: a hint lies on what was taken for a mount or border, which stays neutral.")


def network_inputs(
    estimate: Estimate, colors: Floats, strokes: list[Array], wanted: Floats
) -> tuple[dict[str, Floats], Floats]:
    """For strokes, each the numbers of some pixels, and their (strokes, 2) a*b*. Also gives their `_spots`."""
    objects, colors = estimate.objects, colors.reshape(-1, 2)
    similarity = np.dstack([objects.similarity(seeds).max(2) for seeds in strokes])
    distances = _distances(pixel_places(objects.grey.shape), strokes)
    claims = objects.smooth(similarity - f32(_NEARNESS) * distances.reshape(similarity.shape), _CLAIM_REACH)
    planes = objects.select(similarity), objects.without_skin(similarity), similarity, claims
    masks, allowed, similarity, claims = (each.reshape(len(colors), -1) for each in planes)
    lightness = resize(estimate.lightness[bounds_of(estimate.inside)], objects.grey.shape).reshape(-1, 1) / 25 - 2
    spread = estimate.spread.reshape(-1, 1) / 10 - 2
    at_hints, hint_lightness = _means_over(colors, strokes), _means_over(lightness, strokes).T
    errors = np.hypot(*(wanted - at_hints).T)
    surprise = np.clip((errors - _PLAUSIBLE) / (_SURPRISING - _PLAUSIBLE), 0, 1)
    masks = _without_rivals(masks, claims, wanted)
    spots = _spots(distances, similarity)
    pairs = [
        np.maximum(masks, spots),
        allowed,
        2 * similarity - 1,
        np.sqrt(np.maximum(2 - 2 * similarity, 0)) - 1,
        _distances(objects.embedding, strokes) - 1,
        np.log(distances + f32(0.02)) / 2 + f32(0.5),
        np.sqrt(squared_distances(colors, at_hints)) / 20,
        lightness - hint_lightness,
        np.abs(lightness - hint_lightness),
        *(lightness, spread, np.hypot(*colors.T)[:, None] / 25),
        *(hint_lightness, _means_over(spread, strokes).T, np.hypot(*wanted.T) / 25, errors / 20),
    ]
    inputs = {
        "pairs": np.stack(np.broadcast_arrays(*pairs), -1, dtype=f32),
        "colors": colors,
        "wanted": wanted,
        "at_hints": at_hints,
        "surprise": surprise,
    }
    return inputs, spots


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


def _distances(planes: Floats, strokes: list[Array]) -> Floats:
    """(pixels, strokes): in these planes, from each pixel to each stroke's nearest."""
    rows = planes.reshape(-1, planes.shape[2])
    starts = np.cumsum([0, *map(len, strokes[:-1])])
    return np.asarray(np.sqrt(np.minimum.reduceat(squared_distances(rows, rows[np.concatenate(strokes)]), starts, 1)))


def _without_rivals(masks: Floats, claims: Floats, wanted: Floats) -> Floats:
    """Where two clearly different hints both cover a pixel, the stronger claim takes it, so that they do not mix."""
    strengths = masks * np.exp(np.maximum((claims - claims.max(1, keepdims=True)) / f32(_RIVALRY), -30))
    rivals = (squared_distances(wanted, wanted) > _RIVAL_COLORS**2).astype(f32)
    return np.asarray(masks * strengths / (strengths + (strengths * masks) @ rivals + f32(1e-30)))


def _spots(distances: Floats, similarity: Floats) -> Floats:
    """1 under a hint, falling to 0 a few pixels away or across an edge."""
    return np.asarray(np.exp(-np.minimum(np.square(distances / f32(_SPOT)) + np.square(4 - 4 * similarity), 30)))


def _means_over(values: Floats, strokes: list[Array]) -> Floats:
    return np.array([values[seeds].mean(0) for seeds in strokes])

"""Finding an object's pixels: roughly by what the backbone sees, then exactly by the object's own colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.errors import FitError
from retint.recoloring.material import color_distance, few, typical_color
from retint.recoloring.scene import Scene
from retint.vision.components import k_means, nearest, squared_distances
from retint.vision.filters import blur, resize, scaled_shape, smooth_within_edges

f32 = np.float32

_ROUGH_SIDE = 384
_SPOT = 0.004
"""The radius over which a spot's colour is read, as a share of the longer side."""
_SAME_MATERIAL = 1.6
"""The greatest `color_distance` within a rough mask."""
_GAP, _RELATED = 0.3, 0.25
"""Parts are one object if they are within this share of its size, and what lies between has this similarity."""

_PALETTE, _COLOR_SIGMA, _LIGHTNESS_WEIGHT = 64, 3.5, 0.45
_CELLS, _CELL_SIGMA = 48, 3.0
_ROUNDS = 4
_SHAPE_WEIGHT, _SHAPE_BLUR = 2.2, 0.03
_COLOR_WEIGHT = 1.0
_EDGE_STEP, _SMOOTHING = 2.5, 0.04
_REACH = 0.3


@dataclass(frozen=True, eq=False)
class RoughObject:
    mask: Array
    """Booleans over the whole photo, at a small size."""
    color: Floats
    """(3,) its typical CIELAB."""
    places: Floats
    """(n, 2) the spots that are known to be on it. There are none if the user gave a mask."""


def objects_at(scene: Scene, places: Floats) -> list[RoughObject]:
    """One object for the (n, 2) places of each colour."""
    radius = max(2, round(_SPOT * max(scene.shape)))
    colors = []
    for y, x in zip(*scene.pixels_at(places), strict=True):
        if scene.opacity[y, x] == 0:
            raise FitError(f"{scene.name}: the picture is transparent at that spot. Choose a spot on the object.")
        around = scene.lab[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        colors.append(typical_color(around.reshape(-1, 3)))
    alike = np.array([color_distance(np.array(colors), each) < _SAME_MATERIAL for each in colors])
    groups = (alike | alike.T).argmax(0)
    return [_object_at(scene, places[groups == first], colors[first]) for first in np.unique(groups)]


def object_under(scene: Scene, mask: Floats) -> RoughObject:
    """The object of the commonest colour under a mask in 0..1."""
    chosen = resize(mask, scene.shape) * scene.opacity
    if not chosen.any():
        raise FitError(f"{scene.name}: the picture is transparent under the mask. Paint the object white.")
    inside = chosen >= chosen.max() / 2
    return RoughObject(inside, typical_color(scene.lab[inside]), np.zeros((0, 2), f32))


def _object_at(scene: Scene, places: Floats, color: Floats) -> RoughObject:
    objects, shape = scene.objects, scaled_shape(scene.shape, min(_ROUGH_SIDE, max(scene.shape)))
    similarity = objects.similarity(objects.pixels_at(places)).max(2, keepdims=True)
    lab, selected = resize(scene.lab, shape), resize(objects.select(similarity)[..., 0], shape) > 0.5
    spots = tuple((places * shape).astype(int).T)
    selected[spots] = True
    color = typical_color(lab[selected], color)
    mask = selected & (color_distance(lab, color) < _SAME_MATERIAL)
    mask[spots] = True
    main = _parts_touching(mask, spots)
    near = distance_to(main) < _GAP * np.sqrt(main.sum())
    bridged = _parts_touching(mask | (near & (resize(similarity[..., 0], shape) > _RELATED)), spots) & mask
    return RoughObject(bridged, typical_color(lab[bridged], color), places)


def snap_to_edges(view: Scene, rough: RoughObject) -> Array:
    """The object's pixels in its close-up, without prints of another colour.

    This is mean-field inference in a random field (Krähenbühl and Koltun, 2011). Each pixel weighs the object's
    shape, how well its colour suits the material, and the votes of like-coloured pixels nearby.
    """
    side, objects = max(view.shape), view.objects
    given = view.cut(rough.mask)
    distance = color_distance(view.lab, rough.color)
    known = given & (distance < _SAME_MATERIAL)
    seen = objects.select(resize(known.astype(f32), objects.grey.shape)[..., None])[..., 0]
    shape = resize(seen, view.shape)
    if not len(rough.places):
        shape = (shape + given) / 2
    away = distance_to(given) / f32(_REACH * np.sqrt(given.sum()) + 2)
    shape = blur(shape, _SHAPE_BLUR * side / 2)
    evidence = (
        _SHAPE_WEIGHT * (2 * shape - 1) - np.minimum(np.maximum(distance - 1.2, 0) * 3, 9) - 4 * away.clip(0, 2) ** 2
    )
    evidence[view.opacity == 0] = -20

    votes, ties = _Neighbours(view.lab), _ties(view.lab, (_SMOOTHING * side) ** 2)
    belief = (known * shape).astype(f32)
    for _ in range(_ROUNDS):
        odds = np.clip(evidence + _COLOR_WEIGHT * votes.log_odds(belief), -6, 6)
        odds = smooth_within_edges(odds[..., None], *ties)[..., 0]
        belief = 1 / (1 + np.exp(-2 * odds))
    mask = _parts_touching(belief > 0.5, known & (shape > 0.5))
    return mask if mask.any() else given


class _Neighbours:
    """A bilateral grid whose colour axis is a palette: it counts the pixels of like colour near each pixel."""

    def __init__(self, lab: Floats) -> None:
        colors = lab.reshape(-1, 3) * np.array([_LIGHTNESS_WEIGHT, 1, 1], f32)
        colors[:, 1:] /= np.sqrt(1 + np.hypot(colors[:, 1:2], colors[:, 2:]) / 25)  # vivid colours vary more
        palette = k_means(few(colors), _PALETTE, np.random.default_rng(0))[0]
        self._affinity = np.exp(-np.minimum(squared_distances(palette, palette) / f32(2 * _COLOR_SIGMA**2), 30))
        self._grid = (*scaled_shape(lab.shape, _CELLS), len(palette))
        rows, columns = (
            np.arange(side) * cells // side for side, cells in zip(lab.shape[:2], self._grid, strict=False)
        )
        self._bins = (rows[:, None] * self._grid[1] + columns) * len(palette) + nearest(colors, palette).reshape(
            lab.shape[:2]
        )
        self._all = self._count(np.ones(lab.shape[:2], f32))

    def log_odds(self, belief: Floats) -> Floats:
        share = np.clip(self._count(belief) / (self._all + f32(1e-6)), 0, 1)
        return np.asarray(np.log((share + f32(0.02)) / (f32(1.02) - share)).ravel()[self._bins])

    def _count(self, weights: Floats) -> Floats:
        counts = np.bincount(self._bins.ravel(), weights.ravel(), int(np.prod(self._grid))).astype(f32)
        return np.asarray(blur(counts.reshape(self._grid), _CELL_SIGMA) @ self._affinity)


def _ties(lab: Floats, strength: float) -> list[Floats]:
    steps = (np.diff(lab, axis=axis) for axis in (1, 0))
    return [f32(strength) * np.exp(-np.sqrt(np.einsum("...i,...i", step, step)) / f32(_EDGE_STEP)) for step in steps]


def distance_to(mask: Array) -> Floats:
    """From each pixel to the nearest true one."""
    return np.minimum(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5), f32(sum(mask.shape)))


def _parts_touching(mask: Array, where: Array | tuple[Array, ...]) -> Array:
    labels = cv2.connectedComponents(mask.astype(np.uint8))[1]
    return np.asarray(np.isin(labels, np.unique(labels[where])) & mask)

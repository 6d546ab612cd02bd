"""Finding an object's pixels: roughly by what the backbone sees, then exactly with the object's own colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.errors import FitError
from retint.recoloring.material import color_deviation, color_distance, few, typical_color
from retint.recoloring.random_field import RandomField
from retint.recoloring.scene import Scene
from retint.vision.filters import resize, scaled_shape
from retint.vision.objects import ObjectMap

f32 = np.float32

_ROUGH_SIDE = 384
_SPOT = 0.004
"""The radius over which a spot's colour is read, as a share of the longer side."""
_ALIKE, _UNLIKE = 1.3, 2.6
"""Up to the first `color_distance` a colour is surely the material's, and from the second surely not."""
_GAP, _RELATED = 0.8, 0.3
"""Parts are one object if they are within this share of its size, and what lies between has this similarity."""
_SAME_DYE = 0.7
"""The greatest `color_distance` between the typical colours of two parts."""
_SMALL_PART, _MOST_PARTS = 0.08, 16
_CORE, _MASK_ERROR = 0.04, 0.12
"""How far a rough outline may lie outside and inside the true one, as shares of the object's size."""

_BODY = 0.3, 0.5
"""From the first score a pixel may be skin or hair, and from the second it surely is."""

_LANDMARKS, _KERNEL_WIDTH, _RIDGE = 64, 0.5, 3e-4
_SHAPE_WEIGHT, _COLOR_WEIGHT, _MASK_WEIGHT = 6.0, 2.5, 1.0
"""In log odds: for the classifier's score, for each unit of `color_distance`, and for the user's mask."""
_USUAL, _MOST_DOUBT = 2.5, 3.0
"""A greater `color_deviation` counts against a pixel, but no more than its shape can outweigh: folds deviate too."""
_SURE, _CERTAIN = 1.5, 20
"""In log odds. At first, only pixels that are sure vote."""
_LEFTOVER_REACH = 0.09


@dataclass(frozen=True, eq=False)
class RoughObject:
    """Two masks of booleans over the whole photo, at any size."""

    likely: Array
    possible: Array
    color: Floats
    """(3,) its typical CIELAB."""
    places: Floats | None = None
    """(n, 2) the spots that the user chose. None if the user gave a mask."""


def objects_at(scene: Scene, places: Floats) -> list[RoughObject]:
    """One object for the (n, 2) places of each colour."""
    radius = max(2, round(_SPOT * max(scene.shape)))
    colors = []
    for y, x in zip(*scene.pixels_at(places), strict=True):
        if scene.opacity[y, x] == 0:
            raise FitError(f"{scene.name}: the picture is transparent at that spot. Choose a spot on the object.")
        around = scene.lab[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        colors.append(typical_color(around.reshape(-1, 3)))
    alike = np.array([color_distance(np.array(colors), each) < _ALIKE for each in colors])
    groups = (alike | alike.T).argmax(0)
    return [_object_at(scene, places[groups == first], colors[first]) for first in np.unique(groups)]


def object_under(scene: Scene, mask: Floats) -> RoughObject:
    """The object of the commonest colour under a mask in 0..1."""
    chosen = resize(mask, scene.shape) * scene.opacity
    if not chosen.any():
        raise FitError(f"{scene.name}: the picture is transparent under the mask. Paint the object white.")
    inside = chosen >= chosen.max() / 2
    color = typical_color(scene.lab[_core(inside, 3 * _CORE)])
    return RoughObject(inside, _grown(inside, _MASK_ERROR), color)


def _object_at(scene: Scene, places: Floats, color: Floats) -> RoughObject:
    objects, shape = scene.objects, scaled_shape(scene.shape, min(_ROUGH_SIDE, max(scene.shape)))
    similarity = objects.similarity(objects.pixels_at(places)).max(2, keepdims=True)
    lab, selected = resize(scene.lab, shape), resize(objects.select(similarity)[..., 0], shape) > 0.5
    spots = np.zeros(shape, bool)
    spots[tuple((places * shape).astype(int).T)] = True
    color = typical_color(lab[selected | spots], color)
    distance = color_distance(lab, color)
    alike = selected & (distance < _ALIKE) | spots
    likely = _parts_touching(alike, spots)
    color = typical_color(lab[likely], color)

    # The other half of an open jacket lies beyond a shirt. Another cap lies beyond a wall or a third cap.
    between = (resize(similarity[..., 0], shape) > _RELATED) & ~_core(selected, _CORE) & _grown(likely, _GAP)
    joined = _parts_touching(_grown(alike, _CORE) | between, spots)
    for part in _parts(alike & joined & ~likely):
        if color_distance(np.median(lab[part], axis=0), color) < _SAME_DYE:
            likely |= part

    # The backbone misses cuffs and corners. They have the object's colour, and unlike a backdrop they are small.
    possible = _grown(likely, _MASK_ERROR) | _parts_touching(selected & (distance < _UNLIKE), likely)
    for part in _parts(_parts_touching((distance < _ALIKE) & ~likely, _grown(likely, 0))):
        if part.sum() < _SMALL_PART * likely.sum():
            possible |= part
    return RoughObject(likely, possible, color, places)


def snap_to_edges(view: Scene, rough: RoughObject) -> Array:
    """The object's pixels in its close-up, without prints of another colour."""
    likely, possible = view.cut(rough.likely), view.cut(rough.possible)
    distance, field = color_distance(view.lab, rough.color), RandomField(view.lab)
    allowed = (view.opacity > 0) & (possible | (rough.places is not None))
    evidence = np.where(allowed, _evidence(view, rough.places, likely, possible, distance), -_CERTAIN)
    mask = field.solve(evidence, evidence > _SURE, evidence < -_SURE)
    mask = field.solve(evidence, mask, ~mask & (evidence < 0))
    mask = _parts_touching(mask, _grown(likely, 2 * _CORE))
    if not mask.any():
        return likely

    # A missed rim or deep fold would keep the old colour. It joins if its colour is not found further out.
    near = _grown(mask, _LEFTOVER_REACH) & allowed
    evidence = np.where(near, np.minimum(evidence, 0) / 2 - 1, -_CERTAIN)
    return field.solve(np.where(mask, _CERTAIN, evidence), mask, ~near | ~mask & (distance > _ALIKE))


def _evidence(view: Scene, places: Floats | None, likely: Array, possible: Array, distance: Floats) -> Floats:
    """Each pixel's own log odds of being on the object, from what it shows and from its colour."""
    body = _other_body_parts(view, likely if places is None else view.pixels_at(places))
    inside = _core(likely & (distance < _ALIKE), _CORE) & (body < _BODY[0])
    deviation = color_deviation(view.lab, few(view.lab[inside if inside.any() else likely]))
    outside = ~possible | (distance > _UNLIKE) | (body > _BODY[1])
    shape = _classify(view.objects, inside & (deviation < _USUAL), outside)

    evidence = _SHAPE_WEIGHT * (resize(shape, view.shape).clip(0, 1) - 0.5)
    evidence -= _COLOR_WEIGHT * np.clip(distance - (_ALIKE + _UNLIKE) / 2, 0, 4)
    evidence -= np.clip(deviation - _USUAL, 0, _MOST_DOUBT)
    if places is None:
        evidence += np.where(likely, _MASK_WEIGHT, -_MASK_WEIGHT)
    else:
        evidence[view.pixels_at(places)] = _CERTAIN
    return np.asarray(evidence)


def _other_body_parts(view: Scene, chosen: Array | tuple[Array, Array]) -> Floats:
    """The score of skin or hair, but not of the one that the user chose."""
    return np.asarray((view.body * (np.median(view.body[chosen], axis=0) < _BODY[0])).max(2))


def _classify(objects: ObjectMap, inside: Array, outside: Array) -> Floats:
    """Scores of about 1 on the object and 0 off it, by kernel ridge regression from the pixels that are sure."""
    sure = [resize(each.astype(f32), objects.grey.shape).ravel() for each in (inside, outside)]
    landmarks = np.concatenate([few(np.flatnonzero(each >= each.max() / 2), _LANDMARKS) for each in sure])
    rows = np.exp((objects.similarity(landmarks).reshape(-1, len(landmarks)) - 1) / f32(_KERNEL_WIDTH))
    positive, negative = (each**2 / (np.sum(each**2) + f32(1e-6)) for each in sure)
    gram = (rows.T * (positive + negative)) @ rows + _RIDGE * np.eye(len(landmarks))
    return np.reshape(rows @ np.linalg.solve(gram, rows.T @ positive).astype(f32), objects.grey.shape)


def distance_to(mask: Array) -> Floats:
    """From each pixel to the nearest true one."""
    return np.minimum(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5), f32(sum(mask.shape)))


def _grown(mask: Array, share: float) -> Array:
    """A mask's size is the side of a square of its area."""
    return np.asarray(distance_to(mask) <= share * np.sqrt(mask.sum()) + 2)


def _core(mask: Array, share: float) -> Array:
    depth = distance_to(~mask)
    return np.asarray(depth > min(share * np.sqrt(mask.sum()), depth.max() / 2))


def _parts(mask: Array) -> list[Array]:
    """The largest connected parts."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return [labels == label for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_PARTS]]


def _parts_touching(mask: Array, where: Array) -> Array:
    labels = cv2.connectedComponents(mask.astype(np.uint8))[1]
    return np.asarray(np.isin(labels, np.unique(labels[where])) & mask)

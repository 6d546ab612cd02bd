"""Finding an object's exact pixels in its close-up, from what they show and from the object's own colours."""

import numpy as np

from retint.core.arrays import Array, Floats
from retint.recoloring.material import ALIKE, DOUBTFUL, SAME_DYE, UNLIKE, color_deviation, color_distance, few
from retint.recoloring.random_field import RandomField
from retint.recoloring.regions import dilated, eroded, opened, parts_touching
from retint.recoloring.rough_selection import OUTLINE_ERROR, RoughObject
from retint.recoloring.scene import Scene
from retint.vision.filters import resize
from retint.vision.objects import ObjectMap

f32 = np.float32

_CORE = 0.04
"""Pixels this far inside a rough outline, as a share of the object's size, are examples of the object."""
_PRINT = 0.025
"""Thinner strokes of another colour may be prints, which do not show that the object ends there."""
_MAYBE_BODY, _SURELY_BODY = 0.3, 0.5
"""Scores of skin or hair."""
_UNRELATED = 0.25
"""A pixel that is less similar to the spots is no example."""
_LANDMARKS, _KERNEL_WIDTH, _RIDGE = 64, 0.5, 3e-4

# All evidence is in log odds.
_SHAPE_WEIGHT, _COLOR_WEIGHT, _MASK_WEIGHT = 6.0, 2.5, 1.0
"""For the classifier's score, for each unit of `color_distance`, and for the user's mask."""
_USUAL, _MOST_DOUBT = 2.5, 3.0
"""A greater `color_deviation` counts against a pixel, but no more than its shape can outweigh: folds deviate too."""
_SURE, _CERTAIN = 1.5, 20.0
"""At first, only pixels that are sure vote."""
_VOTE_LIMIT, _LEFTOVER_VOTE_LIMIT, _LEFTOVER_COLOR_WEIGHT = 3.5, 5.0, 4.0
_INERTIA = 0.35
_PATCH_REACH, _PATCH_STEP = 0.25, 9
"""A spot with weak evidence claims what it touches within this share of the object's size and this CIELAB distance."""


def snap_to_edges(view: Scene, rough: RoughObject) -> Array:
    """The object's pixels as booleans, without prints of another colour."""
    likely, possible = view.cut(rough.likely), view.cut(rough.possible)
    allowed = (view.opacity > 0) & (possible if rough.places is None else True)
    size = np.sqrt(likely.sum())
    distance = color_distance(view.lab, rough.color)
    body = _other_body_parts(view, likely if rough.places is None else view.pixels_at(rough.places))
    inside = eroded(likely & (distance < ALIKE), _CORE) & (body < _MAYBE_BODY)
    deviation = color_deviation(view.lab, few(view.lab[inside if inside.any() else likely]))
    outside = ~possible | opened(distance > UNLIKE, _PRINT * size) | (body > _SURELY_BODY)
    if rough.places is not None:  # close up, the backbone can tell trousers from shoes of the same colour
        inside &= resize(view.similarity_to(rough.places)[..., 0], view.shape) > _UNRELATED
    score = resize(_classify(view.objects, inside & (deviation < _USUAL), outside), view.shape)

    shape = _SHAPE_WEIGHT * (score.clip(0, 1) - 0.5)
    if rough.places is None:
        shape += np.where(likely, _MASK_WEIGHT, -_MASK_WEIGHT)
    doubt = np.maximum(deviation - _USUAL, 0)
    evidence = shape - np.minimum(doubt, _MOST_DOUBT) - _COLOR_WEIGHT * np.maximum(distance - DOUBTFUL, 0)
    for place in () if rough.places is None else rough.places:
        _claim_patch(evidence, view, place, _PATCH_REACH * size)
    evidence[~allowed] = -_CERTAIN

    field = RandomField(view.lab)
    mask = field.cut(evidence + field.votes(evidence > _SURE, evidence < -_SURE, _VOTE_LIMIT))
    mask = field.cut(evidence + field.votes(mask, ~mask & (evidence < 0), _VOTE_LIMIT))
    mask = parts_touching(mask, dilated(likely, OUTLINE_ERROR))
    if not mask.any():
        return likely
    against = np.minimum(shape, 0) - doubt - _SURE
    mask = _with_leftovers(field, mask, allowed, against, distance, foreign=(distance > ALIKE) | (doubt > 1))

    # Votes can leave an outline on flat ground. Without them it moves on to the nearest edge.
    settled = field.cut(np.where(mask, _INERTIA + np.maximum(evidence, 0), np.minimum(evidence, 0) / 3 - _INERTIA))
    return settled if settled.any() else mask


def _other_body_parts(view: Scene, chosen: Array | tuple[Array, Array]) -> Floats:
    """The score of skin or hair, but not of the one that the user chose."""
    return np.asarray((view.body * (np.median(view.body[chosen], axis=0) < _MAYBE_BODY)).max(2))


def _classify(objects: ObjectMap, inside: Array, outside: Array) -> Floats:
    """Scores of about 1 on the object and 0 off it, by kernel ridge regression from the pixels that are sure."""
    sure = [resize(each.astype(f32), objects.grey.shape).ravel() for each in (inside, outside)]
    landmarks = np.concatenate([few(np.flatnonzero(each >= each.max() / 2), _LANDMARKS) for each in sure])
    rows = np.exp((objects.similarity(landmarks).reshape(-1, len(landmarks)) - 1) / f32(_KERNEL_WIDTH))
    positive, negative = (each**2 / (np.sum(each**2) + f32(1e-6)) for each in sure)
    gram = (rows.T * (positive + negative)) @ rows + _RIDGE * np.eye(len(landmarks))
    return np.reshape(rows @ np.linalg.solve(gram, rows.T @ positive).astype(f32), objects.grey.shape)


def _claim_patch(evidence: Floats, view: Scene, place: Floats, reach: float) -> None:
    """A user adds a spot where a part was missed, so the spot has to overrule the evidence around it."""
    y, x = (int(each[0]) for each in view.pixels_at(place[None]))
    if evidence[y, x] < _SURE:
        rows, columns = np.ogrid[: len(evidence), : evidence.shape[1]]
        patch = np.linalg.norm(view.lab - view.color_at(place), axis=2) < _PATCH_STEP
        patch &= np.hypot(rows - y, columns - x) <= reach
        patch[y, x] = True
        evidence[parts_touching(patch, (y, x))] = _SHAPE_WEIGHT


def _with_leftovers(
    field: RandomField, mask: Array, allowed: Array, against: Floats, distance: Floats, *, foreign: Array
) -> Array:
    """A missed corner or deep fold would keep the old colour. It joins if that colour is not found further out."""
    near = dilated(mask, OUTLINE_ERROR) & allowed
    enclosed = ~parts_touching(~mask, ~near)
    evidence = np.where(enclosed, _SURE, against) - _LEFTOVER_COLOR_WEIGHT * np.maximum(distance - SAME_DYE, 0)
    evidence = np.where(mask, _CERTAIN, np.where(near, evidence, -_CERTAIN))
    outside = ~near | (~mask & np.where(enclosed, distance > ALIKE, foreign))
    return field.cut(evidence + field.votes(mask, outside, _LEFTOVER_VOTE_LIMIT))

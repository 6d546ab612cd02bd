"""Finding an object's exact pixels in its close-up, from what they show and from the object's own colours."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Array, Floats
from retint.recoloring.material import (
    ALIKE,
    DOUBTFUL,
    SAME_DYE,
    UNLIKE,
    color_deviation,
    color_distance,
    few,
    is_distinctive,
)
from retint.recoloring.random_field import RandomField
from retint.recoloring.rough_selection import OUTLINE_ERROR, RoughObject
from retint.recoloring.scene import Scene
from retint.vision.filters import resize
from retint.vision.objects import ObjectMap
from retint.vision.regions import dilated, eroded, opened, parts_touching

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
_TINTED, _COLORFUL = 10, 20
"""The chromaticity from which a pixel, and an object, no longer count as grey."""
_INERTIA = 0.35
"""What holds a pixel to its side while the outline settles."""
_PATCH_REACH, _PATCH_STEP = 0.25, 9
"""A spot with weak evidence claims what it touches within this share of the object's size and this CIELAB distance."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What speaks for and against each pixel of a close-up on its own. All are (height, width)."""

    total: Floats
    """Log odds."""
    shape: Floats
    """The part of them that comes from what the pixel shows."""
    doubt: Floats
    """How far its colour is beyond the object's usual deviation."""
    distance: Floats
    """Its `color_distance` from the object's typical colour."""
    allowed: Array


def weigh_evidence(view: Scene, rough: RoughObject) -> Evidence:
    """Learn the object's look and colours from its core, and judge each pixel by them."""
    likely, possible = view.cut(rough.likely), view.cut(rough.possible)
    size, distance = np.sqrt(likely.sum()), color_distance(view.lab, rough.color)
    body = _other_body_parts(view, likely if rough.places is None else view.pixels_at(rough.places))
    inside = eroded(likely & (distance < ALIKE), _CORE) & (body < _MAYBE_BODY)
    outside = ~possible | opened(distance > UNLIKE, _PRINT * size) | (body > _SURELY_BODY)
    doubt = np.maximum(color_deviation(view.lab, few(view.lab[inside if inside.any() else likely])) - _USUAL, 0)
    inside &= doubt == 0
    if rough.places is not None:  # close up, the backbone can tell trousers from shoes of the same colour
        inside &= resize(view.similarity_to(rough.places)[..., 0], view.shape) > _UNRELATED

    score = _classify(view.objects, inside if inside.any() else likely, outside)
    shape = _SHAPE_WEIGHT * (resize(score, view.shape).clip(0, 1) - 0.5)
    allowed = view.opacity > 0
    if rough.places is None:
        shape += np.where(likely, _MASK_WEIGHT, -_MASK_WEIGHT)
        allowed &= possible
    total = shape - np.minimum(doubt, _MOST_DOUBT) - _COLOR_WEIGHT * np.maximum(distance - DOUBTFUL, 0)
    for place in () if rough.places is None else rough.places:
        _claim_patch(total, view, place, _PATCH_REACH * size)
    return Evidence(np.where(allowed, total, -_CERTAIN), shape, doubt, distance, allowed)


def snap_to_edges(view: Scene, rough: RoughObject, evidence: Evidence) -> Array:
    """The object's pixels as booleans, without prints of another colour."""
    field, total, likely = RandomField(view.lab), evidence.total, view.cut(rough.likely)
    mask = field.cut(total + field.votes(total > _SURE, total < -_SURE, _VOTE_LIMIT))
    mask = field.cut(total + field.votes(mask, ~mask & (total < 0), _VOTE_LIMIT))
    mask = parts_touching(mask, dilated(likely, OUTLINE_ERROR))
    if not mask.any():
        return likely
    distinctive = is_distinctive(view.lab, _TINTED) & is_distinctive(rough.color, _COLORFUL)
    mask = _with_leftovers(field, mask, evidence, distinctive)

    # Votes can leave an outline on flat ground. Without them it moves on to the nearest edge.
    support = np.where(distinctive & (evidence.distance < ALIKE), np.maximum(total, 1), np.maximum(total, total / 8))
    settled = field.cut(np.where(mask, _INERTIA + support, np.minimum(total, 0) / 3 - _INERTIA))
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


def _with_leftovers(field: RandomField, mask: Array, evidence: Evidence, distinctive: Array) -> Array:
    """A missed corner or deep fold would keep the old colour. It joins if that colour is not found further out.

    That is proof enough in a hole, or for a distinctive colour. Otherwise it may be a hand, and must fit better.
    """
    near, distance = dilated(mask, OUTLINE_ERROR) & evidence.allowed, evidence.distance
    enclosed = ~parts_touching(~mask, ~near)
    beside = np.where(distinctive, -1, np.minimum(evidence.shape, 0) - evidence.doubt - _SURE)
    foreign = np.where(distinctive, distance > DOUBTFUL, (distance > ALIKE) | (~enclosed & (evidence.doubt > 1)))
    odds = np.where(enclosed, _SURE, beside) - _LEFTOVER_COLOR_WEIGHT * np.maximum(distance - SAME_DYE, 0)
    odds = np.where(mask, _CERTAIN, np.where(near, odds, -_CERTAIN))
    return field.cut(odds + field.votes(mask, ~near | (~mask & foreign), _LEFTOVER_VOTE_LIMIT))

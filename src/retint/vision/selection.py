"""The object at a spot, as a mask. Hints and `recolor` both start from it."""

import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.components import squared_distances, unit_length
from retint.vision.objects import ObjectMap
from retint.vision.regions import distance_to, parts_touching

f32 = np.float32

SELECTION_RAMP = 0.45, 0.55
"""The similarities over which a mask rises from 0 to 1."""
SKIN_RAMP = 0.08, 0.3
"""A pixel that is this much likelier to be skin than a seed starts, and ends, being left out of the seed's object."""
_SAME_AS_SEED = 0.005
_MEAN_SHIFT_REACHES = 0.06, 0.06, 0.3
"""Shares of the longer side. The first steps look only nearby, or a large backdrop would pull the mean to itself."""
_SEED_DISCOUNT = 0.15
"""A seed's own similarity still counts, less this, because a stroke may cross several things."""
_MARGIN = 0.02
"""Added to similarities, because half a garment looks worse than a little too much."""
_SMOOTHING_REACH = 0.3
_SURE_PART = 0.66
"""A part apart from the seeds needs a pixel this similar. Weaker ones would be blotches on other, like things."""


def select(objects: ObjectMap, similarity: Floats) -> Floats:
    """Masks (rows, columns, n) in 0..1, from each pixel's greatest `similarity` to the seeds of each of n objects."""
    seeds = similarity >= similarity.max((0, 1)) - f32(_SAME_AS_SEED)
    allowed = _without_skin(objects.skin, seeds)
    scores = objects.smooth(_mean_shift(objects, similarity, seeds, allowed) + f32(_MARGIN), _SMOOTHING_REACH)
    return _hysteresis(_ramp(scores, *SELECTION_RAMP) * allowed, seeds | (scores > _SURE_PART))


def _without_skin(skin: Floats | None, seeds: Array) -> Floats:
    """0 on skin, unless the seeds are on skin too. Hands lie on garments, and are smaller than a patch."""
    if skin is None:
        return np.ones(seeds.shape, f32)
    at_seeds = (skin[..., None] * seeds).sum((0, 1)) / seeds.sum((0, 1), f32)
    return 1 - _ramp(skin[..., None] - at_seeds, *SKIN_RAMP)


def _mean_shift(objects: ObjectMap, similarity: Floats, seeds: Array, allowed: Floats) -> Floats:
    """The similarity to the mean of what the seeds find. A seed itself shows only one fold, or lies on a crack."""
    rows = objects.descriptors[0].reshape(objects.grey.size, -1)
    gaps = np.dstack([distance_to(each) for each in np.moveaxis(seeds, 2, 0)]) / f32(max(objects.grey.shape))
    lengths, reached = np.linalg.norm(rows, axis=1), similarity
    for reach in _MEAN_SHIFT_REACHES:
        nearby = np.exp(-np.minimum(np.square(gaps / f32(reach)) / 2, 30))
        members = (_ramp(reached, *SELECTION_RAMP) * allowed * nearby).reshape(len(rows), -1) + f32(1e-9)
        centres = unit_length(members.T @ rows) * (lengths @ members / members.sum(0))[:, None]
        to_centres = 1 - squared_distances(rows, centres).reshape(similarity.shape) / 2
        reached = np.maximum(similarity - f32(_SEED_DISCOUNT), to_centres)
    return reached


def _hysteresis(masks: Floats, sure: Array) -> Floats:
    """Only the connected parts of each mask that hold a sure pixel."""
    for mask, anchors in zip(np.moveaxis(masks, 2, 0), np.moveaxis(sure, 2, 0), strict=True):
        mask *= parts_touching(mask > 0, anchors)
    return masks


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.clip((values - f32(low)) / f32(high - low), 0, 1))

"""Choosing, from many mixed photos, the ones most like a picture."""

import numpy as np

from retint.colorization.view import View, shape_of_area
from retint.core.arrays import Array, Floats
from retint.vision.backbone import WIDTH, load_backbone
from retint.vision.filters import resize
from retint.vision.planes import LOCAL_PLANES, local_planes

MOST_FOR_ONE_FOREST = 30
"""Up to this many references are all used. More are a library."""
_FEWEST, _MOST = 8, 18
_TOKENS = 150
_BANDS = 3


def describe(lightness: Floats, *, semantic: bool) -> Floats:
    """A vector that is close for pictures of like scenes."""
    view = View.of(lightness, 48, worn=False)
    if not semantic:
        return resize(local_planes(view.grey, view.shape), (_BANDS, 1)).ravel()
    tokens = load_backbone().tokens(view.grey, long_side=max(shape_of_area(view.grey.shape, _TOKENS)))
    return np.asarray(tokens.mean((0, 1, 2)))


def description_length(*, semantic: bool) -> int:
    return WIDTH if semantic else _BANDS * LOCAL_PLANES


def pick(library: Floats, description: Floats) -> Array:
    """The numbers of the photos to learn from, most alike first."""
    mean, deviation = library.mean(0), library.std(0) + 1e-6
    photos, wanted = (library - mean) / deviation, (description - mean) / deviation
    photos /= np.linalg.norm(photos, axis=1, keepdims=True) + 1e-9
    wanted /= np.linalg.norm(wanted) + 1e-9
    # Asking again together with the first answers finds the rest of their scene.
    likeness = photos @ (wanted + photos[np.argsort(-(photos @ wanted), kind="stable")[:4]].mean(0))
    order = np.argsort(-likeness, kind="stable")[:_MOST]
    return order[: max(_FEWEST, np.count_nonzero(likeness[order] > 0.35 * likeness[order[0]]))]

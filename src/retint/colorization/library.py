"""Choosing, from many mixed photos, the ones most like a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.grey_image import GreyImage
from retint.colorization.plane_method import REVISION
from retint.colorization.reference import Reference
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.vision.backbone import WIDTH, load_backbone
from retint.vision.filters import resize, shape_of_area
from retint.vision.planes import LOCAL_PLANES

_FEWEST, _MOST = 8, 18
_TOKENS = 150
_BANDS = 3


@dataclass(frozen=True, eq=False)
class Library:
    descriptions: Floats
    """For each photo, a vector that is close for like scenes."""
    semantic: bool

    @classmethod
    def index(cls, references: Sequence[Reference], *, semantic: bool) -> Self:
        def described(reference: Reference) -> Floats:
            key = digest("description", REVISION, semantic, reference.key)
            return cached(key, lambda: {"vector": _describe(reference.decode()[0][..., 0], semantic)})["vector"]

        return cls(np.stack(parallel_map(described, references, "Indexing the library")), semantic)

    def pick(self, lightness: Floats) -> Array:
        """The numbers of the photos to learn from, most alike first."""
        vectors = np.vstack([self.descriptions, _describe(lightness, self.semantic)]) - self.descriptions.mean(0)
        vectors /= self.descriptions.std(0) + 1e-6
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        photos, wanted = vectors[:-1], vectors[-1]
        # Asking again together with the first answers finds the rest of their scene.
        likeness = photos @ (wanted + photos[np.argsort(-(photos @ wanted), kind="stable")[:4]].mean(0))
        order = np.argsort(-likeness, kind="stable")[:_MOST]
        return order[: max(_FEWEST, np.count_nonzero(likeness[order] > 0.35 * likeness[order[0]]))]

    def arrays(self) -> Arrays:
        return {"descriptions": self.descriptions}

    @classmethod
    def restore(cls, stored: Stored, count: int, *, semantic: bool) -> Self:
        length = WIDTH if semantic else _BANDS * LOCAL_PLANES
        return cls(stored.array("descriptions", np.float32, count, length), semantic)


def _describe(lightness: Floats, semantic: bool) -> Floats:
    view = GreyImage.of(lightness, 48, worn=False)
    if not semantic:
        return resize(view.local_planes, (_BANDS, 1)).ravel()
    tokens = load_backbone().tokens(view.grey, long_side=max(shape_of_area(view.grey.shape, _TOKENS)))
    return np.asarray(tokens.mean((0, 1, 2)))

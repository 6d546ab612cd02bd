"""Many mixed references, from which each picture gets the ones most like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.patches import DIMENSIONS, Patches, patch_features
from retint.colorization.reference import Reference
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.vision.backbone import load_backbone
from retint.vision.components import unit_length
from retint.vision.filters import shape_of_area
from retint.vision.planes import stretched

_FEWEST, _MOST = 8, 18
_LEAST_LIKENESS = 0.35
"""Beyond the fewest, a photo is picked if it has this share of the best one's likeness."""
_EXPANSION = 4
"""The query is repeated together with so many of its first answers, which finds the rest of their scene."""
_TOKENS = 150


@dataclass(frozen=True, eq=False)
class Library:
    descriptions: Floats
    """For each photo, a vector that is close for like scenes."""
    patches_of: Callable[[int], Patches]
    """A photo's patches, by its number. They are extracted only once it is picked."""

    @classmethod
    def index(cls, references: Sequence[Reference]) -> Self:
        def described(reference: Reference) -> Floats:
            key = digest("scene description", reference.key)
            return cached(key, lambda: {"vector": _describe(reference.decode()[0][..., 0])})["vector"]

        return cls(
            np.stack(parallel_map(described, references, "Indexing the library")), partial(_extracted, references)
        )

    def pick(self, lightness: Floats) -> tuple[int, ...]:
        """The numbers of the photos to learn from, most alike first."""
        vectors = np.vstack([self.descriptions, _describe(lightness)]) - self.descriptions.mean(0)
        vectors = unit_length(vectors / np.sqrt(self.descriptions.std(0) + 1e-6))
        photos, wanted = vectors[:-1], vectors[-1]
        likeness = photos @ (wanted + photos[np.argsort(-(photos @ wanted), kind="stable")[:_EXPANSION]].mean(0))
        order = np.argsort(-likeness, kind="stable")[:_MOST]
        count = np.count_nonzero(likeness[order] > _LEAST_LIKENESS * likeness[order[0]])
        return tuple(order[: max(_FEWEST, count)].tolist())

    def arrays(self) -> Arrays:
        photos = parallel_map(self.patches_of, range(len(self.descriptions)), "Studying the library")
        ends = np.cumsum([len(each) for each in photos], dtype=np.int64)
        return Patches.join(photos).arrays() | {"descriptions": self.descriptions, "patch_ends": ends}

    @classmethod
    def restore(cls, stored: Stored, count: int) -> Self:
        patches, ends = Patches.restore(stored), stored.array("patch_ends", np.int64, count)
        stored.require(ends[-1] == len(patches) and (ends > np.append(0, ends[:-1])).all(), "bad patch_ends")
        return cls(stored.array("descriptions", np.float32, count, DIMENSIONS), partial(_stored, patches, ends))


def _extracted(references: Sequence[Reference], number: int) -> Patches:
    return Patches.of(references[number])


def _stored(patches: Patches, ends: Array, number: int) -> Patches:
    return patches.take(slice(ends[number - 1] if number else 0, ends[number]))


def _describe(lightness: Floats) -> Floats:
    grey = stretched(np.ascontiguousarray(lightness))
    return np.asarray(patch_features(load_backbone().features(grey, shape_of_area(grey.shape, _TOKENS))).mean(0))

"""Fitting the method that a user chose, through the cache, and reading it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from numpy.typing import DTypeLike

from retint.colorization.color_forest import Stored
from retint.colorization.library import Library
from retint.colorization.local import LocalMethod
from retint.colorization.paper import PaperMethod
from retint.colorization.patches import Patches
from retint.colorization.reference import Reference
from retint.colorization.semantic import SemanticMethod
from retint.colorization.settings import MOST_FOR_ONE_SCENE, ForestSettings
from retint.core.arrays import Array
from retint.core.blas import serial_blas
from retint.core.cache import Arrays, cached, digest
from retint.core.threads import parallel_map
from retint.vision.prior import prior_version

Fitted: TypeAlias = SemanticMethod | LocalMethod | PaperMethod

REVISION = 9
"""Raised with any change to results, so that cached work and resumed batches of another revision are made again."""


@dataclass(frozen=True)
class Recipe:
    """All that decides what is learnt from given references."""

    method: str
    settings: ForestSettings
    seed: int

    def key(self, content: object) -> str:
        return digest(REVISION, prior_version(), self.method, self.settings.chosen(), self.seed, content)

    def needs_library(self, reference_count: int) -> bool:
        return self.method == "semantic" and reference_count > MOST_FOR_ONE_SCENE

    @serial_blas()
    def learn(self, references: Sequence[Reference]) -> Fitted | Library:
        """Through the cache."""
        if self.needs_library(len(references)):
            return Library.index(references)
        arrays = cached(self.key([each.key for each in references]), lambda: self._fit(references).arrays())
        return self.restore(_Trusted(arrays), len(references))

    @serial_blas()
    def restore(self, stored: Stored, reference_count: int) -> Fitted | Library:
        if self.needs_library(reference_count):
            return Library.restore(stored, reference_count)
        if self.method == "semantic":
            return SemanticMethod.restore(stored, reference_count)
        return LocalMethod.restore(stored) if self.method == "local" else PaperMethod.restore(stored, self.settings)

    def _fit(self, references: Sequence[Reference]) -> Fitted:
        if self.method == "semantic":
            patches = parallel_map(Patches.of, references, "Studying the references")
            return SemanticMethod.fit(patches, self.settings, self.seed)
        return (LocalMethod if self.method == "local" else PaperMethod).fit(references, self.settings, self.seed)


@lru_cache(4)
@serial_blas()
def fit_picked(recipe: Recipe, library: Library, picked: frozenset[int]) -> SemanticMethod:
    """Neighbours in a box, and frames of a shot, often pick the same photos from a library."""
    return SemanticMethod.fit(parallel_map(library.patches_of, sorted(picked)), recipe.settings, recipe.seed)


@dataclass(frozen=True)
class _Trusted:
    """Arrays that need no checks, because this revision wrote them and the cache has verified their checksum."""

    arrays: Arrays

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        return self.arrays[name]

    def require(self, condition: object, fault: str) -> None:
        assert condition, fault

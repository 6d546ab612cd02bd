"""The three methods behind one door: fitting them, once, and reading them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from numpy.typing import DTypeLike

from retint.colorization.color_forest import Stored
from retint.colorization.library import Library
from retint.colorization.paper import PaperMethod
from retint.colorization.plane_method import REVISION, PlaneMethod
from retint.colorization.reference import Reference
from retint.colorization.settings import ForestSettings
from retint.core.arrays import Array
from retint.core.blas import serial_blas
from retint.core.cache import Arrays, cached, digest

Fitted: TypeAlias = PlaneMethod | PaperMethod
_MOST_FOR_ONE_FOREST = 30


@dataclass(frozen=True)
class Recipe:
    """All that decides what is learnt from given references."""

    method: str
    settings: ForestSettings
    seed: int

    def key(self, references: Sequence[Reference]) -> str:
        return digest(REVISION, self, [each.key for each in references])

    @property
    def is_semantic(self) -> bool:
        return self.method == "semantic"

    def needs_library(self, references: Sequence[Reference]) -> bool:
        return self.method != "paper" and len(references) > _MOST_FOR_ONE_FOREST

    @serial_blas()
    def learn(self, references: Sequence[Reference]) -> Fitted | Library:
        """Through the cache."""
        if self.needs_library(references):
            return Library.index(references, semantic=self.is_semantic)
        return self.restore(_Trusted(cached(self.key(references), lambda: self.fit(references).arrays())))

    def fit(self, references: Sequence[Reference]) -> Fitted:
        if self.method == "paper":
            return PaperMethod.fit(references, self.settings, self.seed)
        return PlaneMethod.fit(references, self.settings, self.seed, semantic=self.is_semantic)

    def restore(self, stored: Stored) -> Fitted:
        if self.method == "paper":
            return PaperMethod.restore(stored, self.settings)
        return PlaneMethod.restore(stored, semantic=self.is_semantic)


@lru_cache(4)
def fit_picked(recipe: Recipe, references: tuple[Reference, ...]) -> Fitted:
    """Neighbours in a box, and frames of a shot, often pick the same photos from a library."""
    return recipe.fit(references)


@dataclass(frozen=True)
class _Trusted:
    """Arrays that this revision wrote, and the cache's checksum has vouched for."""

    arrays: Arrays

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        return self.arrays[name]

    def require(self, condition: object, fault: str) -> None:
        assert condition, fault

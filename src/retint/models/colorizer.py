"""The model that colours grey pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Self, overload

import numpy as np

from retint.colorization.estimate import SIDE, Estimate
from retint.colorization.learning import REVISION
from retint.colorization.library import MOST_FOR_ONE_FOREST, describe, description_length, pick
from retint.colorization.methods import Fitted, Recipe
from retint.colorization.monochrome import is_monochrome
from retint.colorization.reference import Reference
from retint.colorization.settings import DETAILS, METHODS, ForestSettings
from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.core.cache import cached, digest
from retint.core.errors import MissingError, SkippedError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.io.model_file import ModelFile, write_model
from retint.io.outputs import guard_output
from retint.io.picture import Picture, Source
from retint.models.colorizing import Colorizing
from retint.models.draft import Draft
from retint.models.hints import Hints, Point
from retint.models.references import read_references
from retint.vision.weights import weights_path

KIND = "colorizer"


@dataclass(frozen=True, eq=False, repr=False)
class Colorizer:
    """Get one from `Colorizer.fit` or `retint.load`."""

    recipe: Recipe
    references: Sequence[Reference]
    learnt: Fitted | Floats
    """The fitted forest. A library has a description of each photo instead, and fits a forest for each input."""
    reads: tuple[Path, ...] = ()
    """The files that it came from, which no result may replace."""

    @classmethod
    def fit(
        cls,
        references: Source | Iterable[Source],
        *,
        method: str | None = None,
        forest: ForestSettings | None = None,
        seed: int = 0,
    ) -> Self:
        """Learn from colour photos: files, folders, Pictures or sRGB arrays. 10 to 20 of a like scene are best.

        More than 30 are a library, from which each input gets the ones most like it.
        `method` is "semantic", "local" or "paper". None is "semantic", or "local" if its weights cannot be had.
        """
        if method not in (None, *METHODS):
            raise UsageError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
        if not isinstance(seed, int) or seed < 0:
            raise UsageError(f"seed must be a whole number from 0 up, not {seed!r}.")
        settings = forest or ForestSettings()
        settings.completed(method or "semantic")
        copies, reads = read_references(references)
        method = _available(method)
        recipe = Recipe(method, settings.completed(method), seed)
        return cls(recipe, copies, _learn(recipe, copies), reads)

    def refit(self, references: Sequence[Reference]) -> Self:
        """The same kind of colorizer from some of its `references`."""
        return replace(self, references=references, learnt=_learn(self.recipe, references))

    @property
    def method(self) -> str:
        return self.recipe.method

    @cached_property
    def key(self) -> str:
        """The same for colorizers that give the same results."""
        return self.recipe.key(self.references)

    def draft(self, source: Source, *, detail: int = 1, recolor: bool = False) -> Draft:
        """Do the slow part for one picture. The draft then takes hints and saturation in a moment.

        `detail` 2 or 3 looks that many times closer, for small subjects. A picture that has real colour
        raises SkippedError, unless `recolor` is set.
        """
        check_detail(detail)
        picture = Picture.open(source)
        preview = picture.preview(SIDE * detail)
        with serial_blas():
            if not recolor and not is_monochrome(preview.lab, preview.alpha):
                raise SkippedError(
                    f"{picture.name}: skipped, because it is in colour. --recolor colorizes it anew."
                )
            fitted, picked = self._fitted_for(preview.lab[..., 0])
        estimate = Estimate.make(fitted, preview.lab, detail=detail)
        return Draft(picture, estimate, self.method, (*picture.reads, *self.reads), picked)

    def using(
        self,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        detail: int = 1,
        recolor: bool = False,
    ) -> Colorizing:
        """This model with its options, for `retint.process`.

        `hints` is a transparent layer with strokes, or a folder of them named like the inputs. `points` are
        (x, y, "#RRGGBB").
        """
        check_detail(detail)
        return Colorizing(self, Hints.of(hints, points), saturation, detail, recolor)

    @overload
    def apply(
        self,
        source: Array,
        *,
        hints: Source | None = ...,
        points: Iterable[Point] = ...,
        saturation: float = ...,
        detail: int = ...,
        recolor: bool = ...,
    ) -> Array: ...
    @overload
    def apply(
        self,
        source: PathLike | Picture,
        *,
        hints: Source | None = ...,
        points: Iterable[Point] = ...,
        saturation: float = ...,
        detail: int = ...,
        recolor: bool = ...,
    ) -> Picture: ...
    def apply(
        self,
        source: Source,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        detail: int = 1,
        recolor: bool = False,
    ) -> Picture | Array:
        """Colorize one picture, keeping its size, lightness, depth and alpha. An array gives an array."""
        options = self.using(
            hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor
        )
        return options.apply(source)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .retint file. It holds small copies of the references, and their names without folders."""
        check_model_suffix(path)
        settings = {
            "method": self.method,
            "forest": self.recipe.settings.chosen(),
            "seed": self.recipe.seed,
            "revision": REVISION,
            "references": [each.name for each in self.references],
        }
        arrays = {
            "jpegs": np.concatenate([each.jpeg for each in self.references]),
            "jpeg_sizes": np.array([len(each.jpeg) for each in self.references], np.uint32),
            "masks": np.stack([each.mask for each in self.references]),
        }
        arrays |= (
            {"descriptions": self.learnt} if isinstance(self.learnt, np.ndarray) else self.learnt.arrays()
        )
        write_model(guard_output(path, reads=self.reads, overwrite=overwrite), KIND, settings, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        recipe, references = _read_recipe(file), _read_copies(file)
        learnt: Fitted | Floats
        if file.settings.get("revision") != REVISION:
            notice(f"{file.path}: made by another release, so it learns again from its references.")
            learnt = _learn(recipe, references)
        elif _is_library(recipe, references):
            length = description_length(semantic=recipe.method == "semantic")
            learnt = file.array("descriptions", np.float32, len(references), length)
        else:
            learnt = recipe.restore(file)
        return cls(recipe, references, learnt, (file.path.absolute(),))

    def _fitted_for(self, lightness: Floats) -> tuple[Fitted, tuple[str, ...]]:
        """The forest for this picture, and the names of the photos picked for it from a library."""
        if not isinstance(self.learnt, np.ndarray):
            return self.learnt, ()
        numbers = pick(self.learnt, describe(lightness, semantic=self.method == "semantic"))
        fitted = _fit_picked(self.recipe, tuple(self.references[n] for n in sorted(numbers)))
        return fitted, tuple(self.references[n].name for n in numbers)

    def __repr__(self) -> str:
        return f"<Colorizer {self.method!r}, {len(self.references)} references>"


@overload
def colorize(
    source: Array,
    *,
    like: Source | Iterable[Source],
    method: str | None = ...,
    hints: Source | None = ...,
    points: Iterable[Point] = ...,
    saturation: float = ...,
    detail: int = ...,
    recolor: bool = ...,
    seed: int = ...,
) -> Array: ...
@overload
def colorize(
    source: PathLike | Picture,
    *,
    like: Source | Iterable[Source],
    method: str | None = ...,
    hints: Source | None = ...,
    points: Iterable[Point] = ...,
    saturation: float = ...,
    detail: int = ...,
    recolor: bool = ...,
    seed: int = ...,
) -> Picture: ...
def colorize(
    source: Source,
    *,
    like: Source | Iterable[Source],
    method: str | None = None,
    hints: Source | None = None,
    points: Iterable[Point] = (),
    saturation: float = 1.0,
    detail: int = 1,
    recolor: bool = False,
    seed: int = 0,
) -> Picture | Array:
    """`Colorizer.fit(like).apply(source)`: give a grey picture the colours of colour photos of a like scene."""
    colorizer = Colorizer.fit(like, method=method, seed=seed)
    return colorizer.apply(
        source, hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor
    )


def check_detail(detail: int) -> None:
    if detail not in DETAILS:
        raise UsageError(f"detail must be 1, 2 or 3, not {detail!r}.")


def check_model_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".retint":
        raise UsageError(f"{path}: a colorizer is saved as a .retint file. Give the name that ending.")


def _available(method: str | None) -> str:
    if method in ("local", "paper"):
        return method
    try:
        weights_path()
    except MissingError as error:
        if method:
            raise
        notice(f"Going on with the less accurate method 'local'. {error}")
        return "local"
    return "semantic"


def _is_library(recipe: Recipe, references: Sequence[Reference]) -> bool:
    return recipe.method != "paper" and len(references) > MOST_FOR_ONE_FOREST


def _learn(recipe: Recipe, references: Sequence[Reference]) -> Fitted | Floats:
    if not _is_library(recipe, references):
        return recipe.fit(references, keep=True)
    with serial_blas():
        return np.stack(
            parallel_map(partial(_description, recipe.method), references, "Indexing the library")
        )


def _description(method: str, reference: Reference) -> Floats:
    def compute() -> dict[str, Floats]:
        return {"description": describe(reference.decode()[0][..., 0], semantic=method == "semantic")}

    return cached(digest("description", REVISION, method, reference.key), compute)["description"]


@lru_cache(4)
def _fit_picked(recipe: Recipe, references: tuple[Reference, ...]) -> Fitted:
    return recipe.fit(references, keep=False)


def _read_recipe(file: ModelFile) -> Recipe:
    method, seed = file.settings.get("method"), file.settings.get("seed")
    file.require(method in METHODS and isinstance(seed, int) and seed >= 0, "bad method or seed")
    try:
        return Recipe(
            str(method), ForestSettings(**file.settings["forest"]).completed(str(method)), seed or 0
        )
    except (KeyError, TypeError, UsageError) as error:
        raise file.damaged("bad settings") from error


def _read_copies(file: ModelFile) -> list[Reference]:
    names, jpegs = file.settings.get("references"), file.array("jpegs", np.uint8, None)
    if not (isinstance(names, list) and names):
        raise file.damaged("no references")
    sizes, masks = (
        file.array("jpeg_sizes", np.uint32, len(names)),
        file.array("masks", np.uint8, len(names), 512),
    )
    file.require(sizes.sum() == len(jpegs), "bad references")
    copies = np.split(jpegs, np.cumsum(sizes[:-1], dtype=np.int64))
    return [Reference(str(name), *rest) for name, *rest in zip(names, copies, masks, strict=True)]

"""The model that colours grey pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from retint.colorization.colorizer_file import read_colorizer, write_colorizer
from retint.colorization.draft import Draft, check_saturation, confidence_picture
from retint.colorization.estimate import SIDE, Estimate
from retint.colorization.hints import Hints, Point
from retint.colorization.library import Library
from retint.colorization.methods import Fitted, Recipe, fit_picked
from retint.colorization.reference import Reference
from retint.colorization.reference_files import read_references
from retint.colorization.settings import DETAILS, METHODS, ForestSettings
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.cache import digest
from retint.core.errors import MissingError, SkippedError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.core.wording import option
from retint.io.model_file import ModelFile
from retint.io.outputs import guard_output
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind
from retint.operations.base import Operation
from retint.operations.options import check_seed
from retint.vision.monochrome import is_monochrome
from retint.vision.weights import weights_path


@dataclass(frozen=True, eq=False, repr=False)
class Colorizer:
    """Get one from `Colorizer.fit` or `retint.load`."""

    recipe: Recipe
    references: Sequence[Reference]
    learnt: Fitted | Library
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
        if not isinstance(forest, ForestSettings | None):
            raise UsageError(f"forest must be a retint.ForestSettings, not {type(forest).__name__}.")
        seed = check_seed(seed)
        settings = forest or ForestSettings()
        settings.completed(method or "semantic")
        copies, reads = read_references(references)
        method = _available(method)
        recipe = Recipe(method, settings.completed(method), seed)
        return cls(recipe, copies, recipe.learn(copies), reads)

    def refit(self, references: Sequence[Reference]) -> Self:
        """The same kind of colorizer from some of its `references`."""
        return replace(self, references=references, learnt=self.recipe.learn(references))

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
                    f"{picture.name}: skipped, because it is in colour. {option('recolor', True)} colorizes it anew."
                )
            picked = self.picked_for(preview.lab[..., 0])
        fitted = self.narrowed(picked).learnt
        assert not isinstance(fitted, Library)
        estimate = Estimate.make(fitted, preview.lab, detail=detail)
        return Draft(picture, estimate, self.method, (*picture.reads, *self.reads), tuple(each.name for each in picked))

    def using(
        self,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        detail: int = 1,
        recolor: bool = False,
    ) -> "ColorizeOperation":
        """This model with its options, for `retint.process`.

        `hints` is a transparent layer with strokes, or a folder of them named like the inputs. `points` are
        (x, y, "#RRGGBB").
        """
        check_detail(detail)
        return ColorizeOperation(self, Hints.of(hints, points), saturation, detail, recolor)

    @keeps_kind
    def apply(
        self,
        source: Sources,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        detail: int = 1,
        recolor: bool = False,
    ) -> Any:
        """Colorize one picture, keeping its size, lightness, depth and alpha. It gives the kind that it got."""
        options = self.using(hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor)
        return options.apply(source)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .retint file. It holds small copies of the references, and their names without folders."""
        check_model_suffix(path)
        target = guard_output(path, reads=self.reads, overwrite=overwrite)
        write_colorizer(target, self.recipe, self.references, self.learnt)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls(*read_colorizer(file), (file.path.absolute(),))

    @serial_blas()
    def picked_for(self, lightness: Floats) -> tuple[Reference, ...]:
        """From a library, the photos most like this L*, the likest first. Otherwise none."""
        return (
            tuple(self.references[n] for n in self.learnt.pick(lightness)) if isinstance(self.learnt, Library) else ()
        )

    @serial_blas()
    def narrowed(self, picked: Sequence[Reference]) -> Self:
        """What is learnt from only these of a library. Unlike `refit`, it does not crowd the cache."""
        if not picked:
            return self
        references = tuple(filter(set(picked).__contains__, self.references))
        return replace(self, references=references, learnt=fit_picked(self.recipe, references))

    def __repr__(self) -> str:
        return f"<Colorizer {self.method!r}, {len(self.references)} references>"


class ColorizeOperation(Operation):
    """A colorizer with its options, as a batch runs it."""

    word = "colorized"

    def __init__(self, colorizer: Colorizer, hints: Hints, saturation: float, detail: int, recolor: bool) -> None:
        check_saturation(saturation)
        self.colorizer, self.hints = colorizer, hints
        self.saturation, self.detail, self.recolor = float(saturation), detail, recolor
        self.reads = (*colorizer.reads, *hints.files)

    def draft(self, page: Picture) -> Draft:
        return self.colorizer.draft(page, detail=self.detail, recolor=self.recolor)

    def plan(self, page: Picture) -> RenderPlan:
        return self.finish(self.draft(page))

    def finish(self, draft: Draft) -> RenderPlan:
        if draft.is_much_unsure:
            notice(
                f"{draft.picture.name}: the references say little about {draft.unsure:.0%} of it, so its colour "
                "there is a cautious guess. Add references that show such things, or give hints."
            )
        plan = draft.render_plan(self.hints, self.saturation, draft.picture)
        return replace(plan, side_output=partial(confidence_picture, draft.confidence, draft.picture, draft.reads))

    def fingerprint(self, source: Path) -> str:
        return digest(self.colorizer.key, self.hints.fingerprint(source), self.saturation, self.detail, self.recolor)


@keeps_kind
def colorize(
    source: Sources,
    *,
    like: Source | Iterable[Source],
    method: str | None = None,
    hints: Source | None = None,
    points: Iterable[Point] = (),
    saturation: float = 1.0,
    detail: int = 1,
    recolor: bool = False,
    seed: int = 0,
) -> Any:
    """`Colorizer.fit(like).apply(source)`: give a grey picture the colours of colour photos of a like scene."""
    colorizer = Colorizer.fit(like, method=method, seed=seed)
    return colorizer.apply(source, hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor)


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

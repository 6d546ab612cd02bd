"""The model that colours grey pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from retint.colorization.colorizer_file import read_copies, read_learnt, read_recipe, write_colorizer
from retint.colorization.draft import Draft, check_saturation, confidence_picture
from retint.colorization.hints import Hints, Point
from retint.colorization.library import Library
from retint.colorization.pipeline import SIDE, Method, estimate_colors
from retint.colorization.pretrained import PretrainedMethod
from retint.colorization.recipe import Recipe, fit_picked
from retint.colorization.reference import SIGNATURE_LENGTH, Reference
from retint.colorization.reference_files import read_references
from retint.colorization.settings import DETAILS, METHODS, PRETRAINED, ForestSettings
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.cache import digest, file_digest
from retint.core.errors import MissingError, SkippedError, UsageError
from retint.core.files import PathLike, check_path
from retint.core.progress import notice
from retint.core.threads import parallel_map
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
    """Gives grey and toned pictures colour. Get one from `Colorizer.pretrained`, `Colorizer.fit` or `retint.load`.

    It may be shared between threads.

    Examples
    --------
    >>> colorizer = retint.Colorizer.fit("beach-photos")
    >>> colorizer.apply("scan.tif").save("colour.tif")
    """

    recipe: Recipe
    learnt: Method | Library
    key: str
    """The same for colorizers that give the same results."""
    references: Sequence[Reference] = ()
    """Small copies of its photos. A saved colorizer has none."""
    signatures: Floats = field(default_factory=lambda: np.zeros((0, SIGNATURE_LENGTH), np.float32))
    """One for each photo that it has learnt from: see `signature_of`."""
    reads: tuple[Path, ...] = ()
    """The files that it came from, which no result may replace."""

    @classmethod
    def pretrained(cls) -> Self:
        """The colorizer that needs no references.

        Raises
        ------
        MissingError
            If the backbone's weights are not on this machine and cannot be downloaded.

        Examples
        --------
        >>> retint.Colorizer.pretrained().apply("scan.tif").save("colour.tif")
        """
        weights_path()
        recipe = Recipe(PRETRAINED, ForestSettings(), 0)
        return cls(recipe, PretrainedMethod(), recipe.key(None))

    @classmethod
    def fit(
        cls,
        references: Sources,
        *,
        method: str | None = None,
        forest: ForestSettings | None = None,
        seed: int = 0,
    ) -> Self:
        """Learn from colour photos. They win where they show a thing, and built-in knowledge colours the rest.

        Parameters
        ----------
        references : source, folder, or several of them
            10 to 20 photos of a like scene are best. More than 30 are a library, from which each input gets the
            ones most like it.
        method : {"semantic", "local", "paper"}, optional
            By default "semantic", or "local" if the backbone's weights cannot be had.
        forest : ForestSettings, optional
            The size of the forest, and how its trees are grown.
        seed : int, from 0
            For the forest's random choices.

        Returns
        -------
        Colorizer

        Examples
        --------
        >>> retint.Colorizer.fit("beach-photos").save("beach.retint")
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
        return cls.from_references(Recipe(method, settings.completed(method), seed), copies, reads)

    @classmethod
    def from_references(cls, recipe: Recipe, references: Sequence[Reference], reads: tuple[Path, ...] = ()) -> Self:
        key, signatures = recipe.key([each.key for each in references]), parallel_map(Reference.signature, references)
        return cls(recipe, recipe.learn(references), key, references, np.stack(signatures), reads)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        recipe, reads = read_recipe(file), (file.path.absolute(),)
        if file.format == 1:
            notice(
                f"{file.path}: saved by Retint 0.1, so it holds copies of its photos, and learns from them again. "
                "Given to 'retint train', it is saved without them."
            )
            return cls.from_references(recipe, read_copies(file), reads)
        learnt, signatures = read_learnt(file, recipe)
        return cls(recipe, learnt, recipe.key(file_digest(file.path)), (), signatures, reads)

    @property
    def method(self) -> str:
        """One of "pretrained", "semantic", "local" and "paper"."""
        return self.recipe.method

    def draft(self, source: Source, *, detail: int = 1, recolor: bool = False) -> Draft:
        """Do the slow part for one picture. The draft then takes hints and saturation in a moment.

        Parameters
        ----------
        source : path, Picture, array, Pillow image, bytes or binary file
            Of several pages, the first is taken.
        detail, recolor
            As in `retint.colorize`.

        Returns
        -------
        Draft

        Examples
        --------
        >>> draft = retint.Colorizer.pretrained().draft("scan.tif")
        >>> draft.render(points=[(480, 230, "navy")]).save("navy.jpg")
        """
        check_detail(detail)
        picture = Picture.open(source)
        preview = picture.preview(SIDE * detail)
        with serial_blas():
            if not recolor and not is_monochrome(preview.lab, preview.alpha):
                raise already_in_color(picture.name)
        picked = self.picked_for(preview.lab[..., 0])
        method = self.narrowed(picked).learnt
        assert not isinstance(method, Library)
        estimate = estimate_colors(method, preview.lab, detail=detail)
        return Draft(picture, estimate, self.method, (*picture.reads, *self.reads), self.names_of(picked))

    def using(
        self,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        detail: int = 1,
        recolor: bool = False,
        levels: bool = False,
    ) -> "ColorizeOperation":
        """This model with the options of `retint.colorize`, for `retint.process`.

        Examples
        --------
        >>> retint.process(retint.Colorizer.pretrained().using(levels=True), "box", "box-colour")
        """
        check_detail(detail)
        check_saturation(saturation)
        return ColorizeOperation(self, Hints.of(hints, points), float(saturation), detail, recolor, levels)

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
        levels: bool = False,
    ) -> Any:
        """Colorize a picture, or each of a list or a batch.

        Parameters
        ----------
        source, hints, points, saturation, detail, recolor, levels
            As in `retint.colorize`.

        Returns
        -------
        result
            The same kind as `source`, with three colour channels. A path gives a Picture.

        Examples
        --------
        >>> colorizer.apply("scan.tif", saturation=1.2).save("colour.tif")
        """
        return self.using(
            hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor, levels=levels
        ).apply(source)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .retint file, for `retint.load`. It holds neither the references nor their names.

        Parameters
        ----------
        path : path
            Ends in .retint.
        overwrite : bool
            Whether an existing file may be replaced. One that the colorizer was made from never is.

        Examples
        --------
        >>> retint.Colorizer.fit("beach-photos").save("beach.retint")
        """
        check_model_suffix(path)
        if isinstance(self.learnt, PretrainedMethod):
            raise UsageError("The pretrained colorizer is part of Retint, so there is nothing to save.")
        target = guard_output(path, reads=self.reads, overwrite=overwrite)
        with serial_blas():
            write_colorizer(target, self.recipe, self.learnt, self.signatures)

    @serial_blas()
    def picked_for(self, lightness: Floats) -> tuple[int, ...]:
        """From a library, the numbers of the photos most like this L*, the likest first. Otherwise none."""
        return self.learnt.pick(lightness) if isinstance(self.learnt, Library) else ()

    def narrowed(self, picked: Sequence[int]) -> Self:
        """What is learnt from only these photos of a library."""
        if not isinstance(self.learnt, Library):
            return self
        return replace(self, learnt=fit_picked(self.recipe, self.learnt, frozenset(picked)))

    def names_of(self, picked: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.references[n].name if self.references else f"reference {n + 1}" for n in picked)

    def __repr__(self) -> str:
        return f"<Colorizer {self.method!r}, {len(self.signatures)} references>"


@dataclass(frozen=True, eq=False, repr=False)
class ColorizeOperation(Operation):
    """A colorizer with its options, as a batch runs it."""

    colorizer: Colorizer
    hints: Hints
    saturation: float
    detail: int
    recolor: bool
    levels: bool
    word = "colorized"

    @property
    def reads(self) -> tuple[Path, ...]:  # type: ignore[override]
        return *self.colorizer.reads, *self.hints.files

    def plan(self, page: Picture) -> RenderPlan:
        draft = self.colorizer.draft(page, detail=self.detail, recolor=self.recolor)
        plan = draft.render_plan(self.hints, self.saturation, self.levels, page)
        return replace(plan, side_output=partial(confidence_picture, draft.confidence, page, draft.reads))

    def fingerprint(self, source: Path) -> str:
        options = self.saturation, self.detail, self.recolor, self.levels
        return digest(self.colorizer.key, self.hints.fingerprint(source), options)

    def __repr__(self) -> str:
        return f"<ColorizeOperation of {self.colorizer!r}>"


@keeps_kind
def colorize(
    source: Sources,
    *,
    like: Sources | None = None,
    method: str | None = None,
    hints: Source | None = None,
    points: Iterable[Point] = (),
    saturation: float = 1.0,
    detail: int = 1,
    recolor: bool = False,
    levels: bool = False,
    seed: int = 0,
) -> Any:
    """Give a grey or toned picture colour, keeping its size, lightness, depth and alpha.

    Parameters
    ----------
    source : path, Picture, array, Pillow image, bytes, binary file, list or batch
        An array is sRGB, (height, width[, channels]), of uint8, uint16, or float in 0..1.
    like : source, folder, or several of them, optional
        Colour photos that steer the result. `method` and `seed` say how they are learnt: see `Colorizer.fit`.
    hints : source or folder, optional
        A transparent layer with strokes of colour, or a folder of layers named like the inputs.
    points : iterable of (x, y, colour)
        Each colours the object at that pixel. A colour is a hex code, a CSS name or (r, g, b) from 0 to 255.
        For a film, (x, y, colour, frame) names the frame, counted from 1.
    saturation : float, from 0 to 4
        Scales the estimated colour. Hints stay as painted.
    detail : {1, 2, 3}
        Looks that many times closer, for small subjects.
    recolor : bool
        Also colorize a picture that has real colour, which otherwise raises SkippedError.
    levels : bool
        Also stretch the tones of a flat scan.

    Returns
    -------
    result
        The same kind as `source`, with three colour channels. A path gives a Picture.

    Examples
    --------
    >>> retint.colorize("scan.tif", points=[(480, 230, "navy")]).save("colour.tif")
    """
    if like is None and method is not None:
        raise UsageError(f"{option('method')} says how references are learnt. Name some with {option('like')}.")
    colorizer = Colorizer.pretrained() if like is None else Colorizer.fit(like, method=method, seed=seed)
    return colorizer.apply(
        source, hints=hints, points=points, saturation=saturation, detail=detail, recolor=recolor, levels=levels
    )


def already_in_color(name: str) -> SkippedError:
    return SkippedError(f"{name}: skipped, because it is in colour. {option('recolor', True)} colorizes it anew.")


def check_detail(detail: int) -> None:
    if detail not in DETAILS:
        raise UsageError(f"detail must be 1, 2 or 3, not {detail!r}.")


def check_model_suffix(path: PathLike) -> None:
    check_path(path, "The place to save to")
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

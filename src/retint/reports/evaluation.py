"""How well a colorizer recovers the colours of photos that it has not seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from retint.color.space import SRGB, lab_to_bytes
from retint.colorization.colorizer import Colorizer
from retint.colorization.reference import signature_of
from retint.core.arrays import Floats, Pixels
from retint.core.errors import FitError, UsageError
from retint.core.threads import parallel_map
from retint.io.picture import Picture, Source
from retint.io.sources import open_pictures
from retint.reports.page import Html, Report, gallery, table, tag
from retint.vision.filters import resize, scaled_shape

COLORIZED, GREY = "colorized", "left grey"
COLUMNS = ("", "A20 %", "A40 %", "error", "PSNR dB", "chroma")
_SIDE, _SHOWN_SIDE = 768, 384
_WHITE_ERROR = 60
_SAME_PHOTO = 0.8
"""Two copies of a photo have signatures that agree within this, whatever their size and quality."""


@dataclass(frozen=True)
class Score:
    a20: float
    """The percentage of pixels within an a*b* distance of 20: the paper's eq. 7."""
    a40: float
    error: float
    """The mean a*b* distance."""
    psnr: float
    chroma: float
    true_chroma: float

    @classmethod
    def of(cls, result: Floats, truth: Floats) -> Self:
        """From two arrays of L*a*b* pixels."""
        errors = np.linalg.norm((result - truth)[..., 1:], axis=-1)
        squared = np.mean(np.square(SRGB.lab_to_rgb(result) - SRGB.lab_to_rgb(truth)))
        chromas = (np.linalg.norm(lab[..., 1:], axis=-1).mean() for lab in (result, truth))
        figures = (
            100 * np.mean(errors < 20),
            100 * np.mean(errors < 40),
            errors.mean(),
            -10 * np.log10(squared + 1e-10),
        )
        return cls(*map(float, (*figures, *chromas)))

    def cells(self) -> list[str]:
        ratio = self.chroma / max(self.true_chroma, 1e-3)
        return [f"{self.a20:.1f}", f"{self.a40:.1f}", f"{self.error:.2f}", f"{self.psnr:.1f}", f"{ratio:.2f}"]


@dataclass(frozen=True)
class Case:
    """One photo."""

    name: str
    scores: Mapping[str, Score]
    pictures: dict[str, Pixels]

    def __repr__(self) -> str:
        return f"<Case {self.name!r}, mean a*b* error {self.scores['colorized'].error:.1f}>"


@dataclass(frozen=True)
class Evaluation(Report):
    method: str
    cases: Sequence[Case]
    reads: tuple[Path, ...]
    title = "Retint evaluation"

    @property
    def scores(self) -> dict[str, Score]:
        """Means over the photos, for "colorized", "left grey" and, with `likeness`, the three groups."""
        return {
            row: Score(*np.mean([astuple(case.scores[row]) for case in self.cases], 0).tolist())
            for row in self.cases[0].scores
        }

    def body(self) -> list[Html]:
        parts = [
            tag(
                "p",
                f"The method {self.method}, on photos made grey and held out of its references. A20 and A40 are "
                "the shares of pixels within that a*b* distance of the truth, error is the mean distance, and chroma "
                "is relative to the true one. A dull picture also has a low error, so read them together.",
            ),
            _table(self.scores),
        ]
        for case in self.cases:
            parts += [tag("h2", case.name), _table(case.scores), gallery(case.pictures)]
        return parts

    def __repr__(self) -> str:
        error = self.scores["colorized"].error
        return f"<Evaluation of {self.method!r} on {len(self.cases)} photos, mean a*b* error {error:.1f}>"


def evaluate(colorizer: Colorizer, photos: Source | Iterable[Source], *, likeness: bool = False) -> Evaluation:
    """Make colour photos grey, colorize them and compare. A photo is never among its own references.

    Parameters
    ----------
    colorizer : Colorizer
    photos : source, folder, or several of them
        In colour.
    likeness : bool
        Also repeat the paper's experiment: for each photo, the references are ranked by how alike their colours
        are, and forests learn from the most "similar" third, an evenly "mixed" one and the most "dissimilar".

    Returns
    -------
    Evaluation
        `scores` holds the means by row, `cases` each photo's, and `save` writes a page.

    Examples
    --------
    >>> retint.evaluate(retint.Colorizer.pretrained(), "held-out").save("report.html")
    """
    if not isinstance(colorizer, Colorizer):
        raise UsageError(f"Only a Colorizer can be evaluated, not {type(colorizer).__name__}.")
    pictures = open_pictures(photos)
    cases = parallel_map(lambda picture: _case(colorizer, picture, likeness), pictures, "Evaluating")
    reads = (*colorizer.reads, *(path for picture in pictures for path in picture.reads))
    return Evaluation(colorizer.method, cases, reads)


def _case(colorizer: Colorizer, picture: Picture, likeness: bool) -> Case:
    preview = picture.preview(_SIDE)
    truth = preview.lab
    shown = np.ones(truth.shape[:2], bool) if preview.alpha is None else preview.alpha >= preview.alpha.max() / 2
    models = _models(colorizer, picture.name, truth, likeness)
    grey = truth * np.array([1, 0, 0], np.float32)
    # Through drafts, because `apply` would advise the user about pictures that are not theirs.
    drafts = ((name, model.draft(SRGB.lab_to_rgb(grey))) for name, model in models.items())
    results = {name: SRGB.rgb_to_lab(np.asarray(draft.render())) for name, draft in drafts}
    error = np.linalg.norm((results[COLORIZED] - truth)[..., 1:], axis=-1)
    pictures = {"original": lab_to_bytes(truth)} | {name: lab_to_bytes(lab) for name, lab in results.items()}
    pictures[f"error (white is {_WHITE_ERROR} or more)"] = (error * (255 / _WHITE_ERROR)).clip(0, 255).astype(np.uint8)
    shape = scaled_shape(truth.shape, _SHOWN_SIDE)
    return Case(
        picture.path.name if picture.path else picture.name,
        {name: Score.of(lab[shown], truth[shown]) for name, lab in (results | {GREY: grey}).items()},
        {caption: resize(pixels, shape) for caption, pixels in pictures.items()},
    )


def _models(colorizer: Colorizer, name: str, truth: Floats, likeness: bool) -> dict[str, Colorizer]:
    """For each row of the table, a colorizer that has not seen this photo."""
    unseen = np.abs(colorizer.signatures - signature_of(truth)).max(1, initial=0) > _SAME_PHOTO
    if unseen.all() and not likeness:
        return {COLORIZED: colorizer}
    if not colorizer.references:
        need = "its references cannot be ranked" if likeness else "this one cannot be left out of them"
        raise FitError(f"{name}: the colorizer holds no photos, so {need}. Name the references themselves.")
    others = list(compress(colorizer.references, unseen))
    if len(others) < (3 if likeness else 1):
        raise FitError(f"{name}: too few references are left beside it. Name more colour photos.")
    groups = {COLORIZED: others}
    if likeness:
        histogram, third = _histogram(truth), len(others) // 3
        ranked = sorted(others, key=lambda each: -np.minimum(_histogram(each.decode(96)[0]), histogram).sum())
        groups |= {"similar": ranked[:third], "mixed": ranked[1::3][:third], "dissimilar": ranked[-third:]}
    return {row: Colorizer.from_references(colorizer.recipe, group) for row, group in groups.items()}


def _histogram(lab: Floats) -> Floats:
    counts = np.histogramdd(lab[..., 1:].reshape(-1, 2), 32, [(-128, 128)] * 2)[0]
    return np.asarray(counts / counts.sum())


def _table(scores: Mapping[str, Score]) -> Html:
    return table(COLUMNS, [[name, *score.cells()] for name, score in scores.items()])

"""One picture's colours, decided but not yet rendered."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from retint.color.space import lab_to_bytes
from retint.colorization.chroma import ChromaPainter
from retint.colorization.estimate import Estimate
from retint.colorization.hint_propagation import report_hints_on_mount
from retint.colorization.hints import Hints, Point
from retint.colorization.pipeline import render_chroma
from retint.colormap.levels import Levels
from retint.core.arrays import Floats
from retint.core.errors import UsageError
from retint.io.picture import Picture, RenderPlan, Source
from retint.vision.filters import resize, scaled_shape

_UNSURE = 0.35
"""Confidence below this counts as unsure."""
_MOST_SATURATION = 4


@dataclass(frozen=True, eq=False)
class Draft:
    """One picture's estimated colours, from `Colorizer.draft`. Rendering it with other hints takes a moment.

    Examples
    --------
    >>> draft = retint.Colorizer.pretrained().draft("scan.tif")
    >>> print(f"{draft.unsure:.0%} unsure")
    >>> draft.render(points=[(480, 230, "navy")]).save("navy.jpg")
    """

    picture: Picture
    estimate: Estimate
    method: str
    reads: tuple[Path, ...]
    """The files that it was made from, which no result may replace."""
    picked: tuple[str, ...]
    """The photos chosen for it from a library, most alike first."""

    @property
    def confidence(self) -> Floats:
        """A small map over the whole picture: 0 where the colour is a guess or the references lack a thing, up to 1."""
        return self.estimate.confidence

    @property
    def unsure(self) -> float:
        """The share of the picture with little confidence."""
        return float(np.mean(self.estimate.sureness < _UNSURE))

    def suggestions(self, x: float, y: float) -> list[str]:
        """Likely colours for a pixel, as "#rrggbb" at its own lightness. The first is the one it has now.

        Parameters
        ----------
        x, y : float
            In pixels from the top left of the upright picture. A place outside it counts as the nearest inside.

        Returns
        -------
        list of str
            From one to five clearly different colours.

        Examples
        --------
        >>> draft.render(points=[(480, 230, draft.suggestions(480, 230)[-1])]).save("other.jpg")
        """
        if not all(isinstance(each, Real) and not np.isnan(float(each)) for each in (x, y)):
            raise UsageError(f"x and y must be numbers of pixels, not {x!r} and {y!r}.")
        down, across = np.clip([y / self.picture.height, x / self.picture.width], 0, 0.9999)
        small = self.estimate.lightness
        lightness = small[int(down * small.shape[0]), int(across * small.shape[1])]
        lab = np.array([(lightness, *color) for color in self.estimate.suggestions(down, across)])
        return list(dict.fromkeys("#" + bytes(rgb).hex() for rgb in lab_to_bytes(lab)))

    def render(
        self,
        onto: Source | None = None,
        *,
        hints: Source | None = None,
        points: Iterable[Point] = (),
        saturation: float = 1.0,
        levels: bool = False,
    ) -> Picture:
        """The first page in colour.

        Parameters
        ----------
        onto : source, optional
            A copy of the picture to paint instead, say a smaller one.
        hints, points, saturation, levels
            As in `retint.colorize`.

        Examples
        --------
        >>> draft.render(points=[(480, 230, "navy")], saturation=1.2).save("bolder.jpg")
        """
        canvas = self.picture if onto is None else Picture.open(onto)
        given = Hints.of(hints, points)
        first_page = replace(canvas, pages=canvas.pages[:1], reads=(*canvas.reads, *self.reads, *given.files))
        return first_page.repaint(lambda page: self.render_plan(given, saturation, levels, page))

    def render_plan(self, hints: Hints, saturation: float, levels: bool, canvas: Picture) -> RenderPlan:
        check_saturation(saturation)
        samples = hints.samples(self.picture)
        report_hints_on_mount(self.estimate, samples, self.picture.name)
        chroma = render_chroma(self.estimate, samples, saturation)
        facts: dict[str, Any] = {"method": self.method, "unsure": round(self.unsure, 3)}
        if self.picked:
            facts["references"] = list(self.picked)
        tones = Levels.fit(self.estimate.lightness[self.estimate.inside]) if levels else None
        painter = ChromaPainter(chroma, canvas.space, canvas.height, canvas.width, tones)
        return RenderPlan(painter, facts, estimated=self.method)

    def confidence_picture(self) -> Picture:
        """The confidence as a grey picture, white where it is high, at the picture's size up to 2048 pixels."""
        return confidence_picture(self.confidence, self.picture, self.reads)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.render()._repr_mimebundle_()

    def __repr__(self) -> str:
        return f"<Draft of {self.picture.name!r}, method {self.method!r}, {self.unsure:.0%} unsure>"


def confidence_picture(confidence: Floats, picture: Picture, reads: tuple[Path, ...]) -> Picture:
    size = picture.height, picture.width
    enlarged = resize(confidence, scaled_shape(size, min(max(size), 2048)))
    return replace(Picture.open((enlarged * 255 + 0.5).astype(np.uint8)), reads=reads)


def check_saturation(saturation: object) -> None:
    if not (isinstance(saturation, Real) and 0 <= float(saturation) <= _MOST_SATURATION):
        raise UsageError(
            f"saturation must be from 0 to {_MOST_SATURATION}, not {saturation!r}. 1 leaves it as estimated."
        )

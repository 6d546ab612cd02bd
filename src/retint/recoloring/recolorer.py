"""The operation behind `retint recolor`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from retint.color.names import Color, parse_color
from retint.core.arrays import Floats
from retint.core.cache import digest
from retint.core.errors import FitError, UsageError
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind
from retint.operations.base import Operation
from retint.operations.masks import mask_digest, open_mask, read_mask
from retint.recoloring.material import typical_color
from retint.recoloring.pipeline import plan_recoloring, select_objects
from retint.recoloring.scene import Scene
from retint.vision.prior import prior_version
from retint.vision.weights import weights_path

Points: TypeAlias = Sequence[Sequence[float]] | Sequence[float]

_MASK_SIDE, _SWATCH_SIDE = 1024, 256


class Recolorer(Operation):
    """Gives one object an exact colour, and keeps its shading, texture, highlights and prints.

    Give one of `at` and `only`, and one of `to` and `like`.

    Parameters
    ----------
    at : (x, y), or a list of them
        Pixels on the object, counted from the top left of the upright picture.
    only : path, Picture or array
        A rough mask of the picture's proportions, white on the object. It snaps to the object's edges.
    to : str or (r, g, b)
        A hex code, a CSS name, "lab(L a b)", or sRGB from 0 to 255.
    like : path, Picture or array
        A photo with a swatch in its middle.

    Examples
    --------
    >>> retint.process(retint.Recolorer(at=(400, 230), to="navy"), "shots/", "navy/")
    """

    word = "recolored"

    def __init__(
        self,
        *,
        at: Points | None = None,
        only: Source | None = None,
        to: Color | None = None,
        like: Source | None = None,
    ) -> None:
        if (at is None) == (only is None):
            raise UsageError(f"Choose the object with either {option('at')} or {option('only')}.")
        if to is not None and like is None:
            swatch, self.target = None, parse_color(to)
        elif like is not None and to is None:
            swatch = Picture.open(like)
            self.target = swatch_color(swatch)
        else:
            raise UsageError(f"Give the new colour with either {option('to')} or {option('like')}.")
        self.points = None if at is None else _checked_points(at)
        self.only = None if only is None else open_mask(only)
        self.reads = tuple(path for each in (self.only, swatch) if each for path in each.reads)
        self._fingerprint = digest(self.points, mask_digest(self.only, _MASK_SIDE), self.target, prior_version())
        weights_path()  # so that a batch fails once, and not for each photo

    def plan(self, page: Picture) -> RenderPlan:
        places = None if self.points is None else places_of(self.points, page)
        mask = None if self.only is None else read_mask(self.only, page, _MASK_SIDE)
        mattes = select_objects(Scene.of(page), places=places, mask=mask)
        return plan_recoloring(page, [(matte, self.target) for matte in mattes])

    def fingerprint(self, source: Path) -> str:
        return self._fingerprint


@keeps_kind
def recolor(
    source: Sources,
    *,
    at: Points | None = None,
    only: Source | None = None,
    to: Color | None = None,
    like: Source | None = None,
) -> Any:
    """Give one object in a photo an exact colour. Nothing else changes.

    Parameters
    ----------
    source : path, Picture, array, Pillow image, bytes, binary file, list or batch
        An array is sRGB of (height, width[, channels]): uint8, uint16, or float in 0..1.
    at, only, to, like
        See `Recolorer`.

    Returns
    -------
    result
        The same kind as `source`, and a Picture for a path.

    Examples
    --------
    >>> retint.recolor("cap.jpg", at=[(400, 230)], to="#1f3a68").save("cap.navy.jpg")
    """
    return Recolorer(at=at, only=only, to=to, like=like).apply(source)


def swatch_color(swatch: Picture) -> Floats:
    """The typical CIELAB in the middle half of a photo, or in all that is opaque of a cut-out."""
    preview = swatch.preview(_SWATCH_SIDE)
    if preview.alpha is None:
        top, left = (side // 4 for side in preview.lab.shape[:2])
        return typical_color(preview.lab[top : -top or None, left : -left or None].reshape(-1, 3))
    if not preview.alpha.any():
        raise FitError(f"{swatch.name}: the swatch is wholly transparent. Give a photo of the colour.")
    return typical_color(preview.lab[preview.alpha >= preview.alpha.max() / 2])


def places_of(points: Floats, picture: Picture) -> Floats:
    """(n, 2) pixels (x, y) as places: down and across, as shares of the height and width."""
    for x, y in points:
        if not (0 <= x < picture.width and 0 <= y < picture.height):
            raise FitError(
                f"{picture.name}: the spot {x:g},{y:g} is outside this {picture.width}×{picture.height} picture. "
                "Give X,Y in pixels from the top left."
            )
    return np.asarray((np.floor(points[:, ::-1]) + 0.5) / (picture.height, picture.width))


def _checked_points(at: Points) -> Floats:
    problem = UsageError(f"{option('at')} takes pixels as x and y, such as (400, 230), not {at!r}.")
    try:
        points = np.atleast_2d(np.array(at, np.float64))
    except (TypeError, ValueError) as error:
        raise problem from error
    if points.shape[1:] != (2,) or not len(points) or not np.isfinite(points).all():
        raise problem
    if ((points > 0) & (points < 1)).all():
        raise UsageError(f"{option('at')} takes pixels, not shares of the picture. Multiply by its width and height.")
    return points

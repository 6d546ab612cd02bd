"""Moving skin, sky, foliage and remembered objects towards their preferred colours."""

from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from retint.color.baking import bake
from retint.colormap.pairs import lab_image_of
from retint.colormap.rendering import UNCHANGED, Layer, LayerPainter
from retint.core.cache import digest
from retint.core.errors import FileError, FitError, MissingError
from retint.core.files import PathLike
from retint.io.colors_file import read_colors
from retint.io.picture import Picture, RenderPlan
from retint.io.sources import Sources, keeps_kind
from retint.operations.base import Operation
from retint.operations.options import check_strength
from retint.preferred.built_in import built_in_colors
from retint.preferred.pipeline import Found, find_objects
from retint.vision.monochrome import is_monochrome
from retint.vision.weights import weights_path

_TABLE_SIZE = 33


def require_weights(verb: str) -> None:
    try:
        weights_path()
    except MissingError as error:
        raise MissingError(f"{verb} needs the backbone's weights to recognise objects. {error}") from error


class Preference(Operation):
    """Finds skin, sky and foliage, and moves each towards its preferred colour. Lightness stays.

    Parameters
    ----------
    colors : path, optional
        A TOML file that changes those three or adds objects, as `remember` writes it.
    strength : float
        From 0 to 1. It scales every move.

    Examples
    --------
    >>> retint.process(Preference(strength=0.5), "holiday/", "preferred/")
    """

    word = "preferred"

    def __init__(self, colors: PathLike | None = None, *, strength: float = 1.0) -> None:
        self.strength = check_strength(strength)
        built_in, own = built_in_colors(), {}
        if colors is not None:
            if not (own := read_colors(Path(colors), built_in)):
                raise FileError(f"{colors}: names no colours. Add a table such as [skin], or leave it out.")
            self.reads = (Path(colors).absolute(),)
        # The user's own objects come first, so that a remembered hedge is not also moved as foliage.
        self.colors = {name: color for name, color in own.items() if name not in built_in} | built_in | own
        require_weights("prefer")

    def plan(self, page: Picture) -> RenderPlan:
        if not (objects := self._find(page)):
            return RenderPlan(UNCHANGED, {"objects": [], "summary": "nothing to change"})
        layers = [
            Layer(bake(partial(each.move.within, page.space), page.space, _TABLE_SIZE), each.mask) for each in objects
        ]
        facts = [_facts(each) for each in objects]
        summary = ", ".join(f"{each['name']} moved by ΔE {each['shift']:.1f}" for each in facts)
        return RenderPlan(LayerPainter(layers, page.height, page.width), {"objects": facts, "summary": summary})

    def fingerprint(self, source: Path) -> str:
        return digest(self.strength, [(name, astuple(color)) for name, color in self.colors.items()])

    def _find(self, page: Picture) -> list[Found]:
        try:
            view = lab_image_of(page)
        except FitError:  # nothing is visible
            return []
        if is_monochrome(view.lab, view.weight):  # a grey or sepia picture is meant to be so
            return []
        return find_objects(view.lab, view.weight, self.colors, self.strength)

    def __repr__(self) -> str:
        return f"<Preference for {', '.join(self.colors)}, strength {self.strength:g}>"


def _facts(found: Found) -> dict[str, Any]:
    before, shift = found.move.centre.astype(float), found.move.shift
    return {
        "name": found.name,
        "area": round(found.area, 4),
        "before": before.round(1).tolist(),
        "after": np.add(before, [0, shift.real, shift.imag]).round(1).tolist(),
        "shift": round(abs(shift), 1),
    }


@keeps_kind
def prefer(source: Sources, *, colors: PathLike | None = None, strength: float = 1.0) -> Any:
    """Move skin, sky and foliage towards their preferred colours.

    Parameters
    ----------
    source : picture, list or batch
        Anything that `Picture.open` takes.
    colors, strength
        As for `Preference`.

    Returns
    -------
    result
        The same kind as `source`. A path gives a Picture.

    Examples
    --------
    >>> prefer("photo.jpg").save("preferred.jpg")
    """
    return Preference(colors, strength=strength).apply(source)

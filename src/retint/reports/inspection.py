"""What a saved model or lookup table holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retint.color.baking import TableMap
from retint.colorization.colorizer import Colorizer
from retint.colorization.recipe import Fitted
from retint.colormap.color_map import ColorMap
from retint.core.files import PathLike
from retint.io.display import hue_sweep
from retint.loading import load
from retint.printing.verdict import saved_verdict
from retint.reports.forest_figures import ForestFigures
from retint.reports.page import Html, Report, gallery, table, tag

_ITEMS_SHOWN = 60


@dataclass(frozen=True)
class Inspection(Report):
    title: str
    model: Colorizer | ColorMap
    facts: Mapping[str, Any]
    reads: tuple[Path, ...]

    def lines(self) -> list[tuple[str, str]]:
        """The facts as names and short texts."""
        verdict = saved_verdict(self.facts)
        facts = {**self.facts, "verdict": " ".join(verdict.sentences)} if verdict else self.facts
        return [(name.replace("_", " "), _text(fact)) for name, fact in facts.items()]

    def body(self) -> list[Html]:
        parts = [table(("", ""), self.lines())]
        if isinstance(self.model, ColorMap):
            sweep = hue_sweep()
            return [
                *parts,
                gallery({"every hue and grey": sweep, "after the map": self.model.apply(sweep)}, 400),
            ]
        if isinstance(self.model.learnt, Fitted):
            parts += [tag("h2", "The forest"), gallery(ForestFigures(self.model.learnt.forest).draw(), 480)]
        return parts

    def __repr__(self) -> str:
        return f"<Inspection of {self.model!r}>"


def inspect(path: PathLike) -> Inspection:
    """Describe a .retint file or a lookup table.

    Parameters
    ----------
    path : path
        Anything that `retint.load` opens.

    Returns
    -------
    Inspection
        `facts` has the figures, and `save` draws them on a page.

    Examples
    --------
    >>> retint.inspect("beach.retint").save("beach.html")
    """
    model = load(path)
    facts = _map_facts(model) if isinstance(model, ColorMap) else _colorizer_facts(model)
    return Inspection(Path(path).name, model, facts, model.reads)


def _colorizer_facts(colorizer: Colorizer) -> dict[str, Any]:
    facts = {"kind": "colorizer", "method": colorizer.method, "seed": colorizer.recipe.seed}
    facts |= {
        "forest": colorizer.recipe.settings.chosen(),
        "references": len(colorizer.signatures),
        "holds_photos": bool(colorizer.references),
    }
    if not isinstance(colorizer.learnt, Fitted):
        return facts | {"kind": "colorizer with a library, which grows a forest for each input"}
    return facts | ForestFigures(colorizer.learnt.forest).facts()


def _map_facts(color_map: ColorMap) -> dict[str, Any]:
    mapping = color_map.mapping
    if isinstance(mapping, TableMap):
        form = {"kind": "colour map, as a lookup table", "points": len(mapping.lut.table)}
    else:
        form = {"kind": "colour map, object by object", "objects": len(mapping.objects.means)}
    return {**color_map.facts, **form, "strength": color_map.strength}


def _text(fact: object) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{name} {_text(part)}" for name, part in fact.items())
    if isinstance(fact, list):
        more = f" and {len(fact) - _ITEMS_SHOWN} more" if len(fact) > _ITEMS_SHOWN else ""
        return ", ".join(map(_text, fact[:_ITEMS_SHOWN])) + more
    return f"{fact:.4g}" if isinstance(fact, float) else str(fact)

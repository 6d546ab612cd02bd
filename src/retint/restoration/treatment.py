"""From a restoration and the user's options to what is done to the photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from retint.color.baking import bake, weakened
from retint.colorization.colorizer import ColorizeOperation, Colorizer
from retint.colormap.color_map import ColorMap
from retint.colormap.rendering import Layer, LayerPainter
from retint.core.errors import SkippedError
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan
from retint.restoration.network import TABLE_SIZE
from retint.restoration.pipeline import Restoration


@dataclass(frozen=True)
class Treatment:
    restoration: Restoration
    strength: float
    corrects: bool
    colorizes: bool

    def color_map(self, pictures: Sequence[Picture]) -> ColorMap:
        """`pictures` are those that it was estimated from."""
        kind, change = self.restoration.kind, self.restoration.change * self.strength
        moved = "monochrome print, tones" if kind == "monochrome" else "colours"
        facts = {"kind": kind, "change": round(change, 1), "summary": f"{moved} moved by ΔE {change:.1f}"}
        reads = tuple(path for picture in pictures for path in picture.reads)
        return ColorMap(self.restoration.mapping, facts, reads, self.strength)

    def plan(self, page: Picture) -> RenderPlan:
        """Without colorizing."""
        color_map = self.color_map([page])
        return replace(color_map.using().plan(page), facts=color_map.facts, side_output=lambda: color_map)

    def tone_painter(self, page: Picture) -> LayerPainter:
        """Colorizing replaces a print's tint, so only its tones are left to mend."""
        assert self.restoration.levels
        lut = bake(weakened(self.restoration.levels, self.strength), page.space, TABLE_SIZE)
        return LayerPainter([Layer(lut)], page.height, page.width)


def print_colorizer() -> ColorizeOperation:
    """It colorizes whatever it is given, because the restoration has judged that to be monochrome."""
    return Colorizer.pretrained().using(recolor=True)


def with_tones(colorized: RenderPlan, tones: LayerPainter) -> RenderPlan:
    """The tones come second, because the colorizer's painter follows the original ones."""
    facts = {**colorized.facts, "kind": "monochrome", "summary": "monochrome print, restored and colorized"}
    return RenderPlan(lambda strip, top: tones(colorized.paint(strip, top), top), facts, colorized.estimated)


def left_alone(name: str) -> SkippedError:
    return SkippedError(f"{name}: left alone, because it looks sound. {option('force', True)} corrects it anyway.")

"""The operation behind `retint restore`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from retint.color.baking import bake, weakened
from retint.colorization.colorizer import ColorizeOperation, Colorizer
from retint.colormap.color_map import ColorMap
from retint.colormap.rendering import UNCHANGED, Layer, LayerPainter
from retint.core.cache import digest
from retint.core.errors import SkippedError
from retint.core.progress import notice
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind, open_pictures, transform
from retint.operations.base import Operation
from retint.operations.options import check_strength
from retint.restoration import network
from retint.restoration.pipeline import Restoration, estimate_restoration
from retint.vision import prior
from retint.vision.weights import weights_path


class Restorer(Operation):
    """Mends faded dyes, yellowed paper, lost contrast and a wrong white balance, with one colour map for each photo.

    A monochrome print gets its range of tones back and becomes neutral. A sound photo is left alone.

    Parameters
    ----------
    strength : float, from 0 to 1
        The share of the correction that is applied.
    colorize : bool
        Also colorize monochrome prints, with the built-in colorizer.
    force : bool
        Also correct photos that look sound.

    Examples
    --------
    >>> retint.process(retint.Restorer(colorize=True), "box/", "box-restored/")
    >>> retint.Restorer().fit("slide.tif").save("roll.cube")
    """

    word = "restored"

    def __init__(self, strength: float = 1.0, colorize: bool = False, *, force: bool = False) -> None:
        self.strength, self.colorize, self.force = check_strength(strength), bool(colorize), bool(force)
        weights_path()  # so that a batch fails once, and not for each photo

    @keeps_kind
    def apply(self, source: Sources) -> Any:
        """`restore` with these options. Most photos are sound, so such a one comes back as it is, and is no error."""
        return transform(source, self._restored_or_kept)

    def fit(self, source: Source | Iterable[Source]) -> ColorMap:
        """The map that restores a picture, or one map for several that faded alike. It never colorizes.

        Parameters
        ----------
        source : path, Picture, array, or a list or folder of them

        Returns
        -------
        color_map : ColorMap
            Its facts hold "kind" ("color" or "monochrome") and "change", the mean CIEDE2000 that it moves the photo.

        Raises
        ------
        SkippedError
            If the picture looks sound, unless `force` is set.
        """
        pictures = open_pictures(source)
        restoration = estimate_restoration(pictures)
        if self._leaves_colors(restoration):
            raise skipped(pictures[0].name)
        return self._color_map(restoration, pictures)

    def plan(self, page: Picture) -> RenderPlan:
        restoration = estimate_restoration([page])
        if not self.changes(restoration):
            raise skipped(page.name)
        if self.colorizes(restoration):
            return self.after_colorizing(self.colorizer().plan(page), self.tone_painter(restoration, page), restoration)
        return self.plan_of(restoration, page)

    def fingerprint(self, source: Path) -> str:
        return digest(_weights_digest(), self.strength, self.colorize, self.force)

    def changes(self, restoration: Restoration) -> bool:
        return self.colorizes(restoration) or not self._leaves_colors(restoration)

    def colorizes(self, restoration: Restoration) -> bool:
        return self.colorize and restoration.kind == "monochrome"

    def plan_of(self, restoration: Restoration, page: Picture) -> RenderPlan:
        color_map = self._color_map(restoration, [page])
        return replace(color_map.using().plan(page), facts=color_map.facts, side_output=lambda: color_map)

    def colorizer(self) -> ColorizeOperation:
        return Colorizer.pretrained().using(recolor=True)

    def tone_painter(self, restoration: Restoration, page: Picture) -> LayerPainter:
        assert restoration.levels
        lut = bake(weakened(restoration.levels, self.strength), page.space, network.TABLE_SIZE)
        return LayerPainter([Layer(lut)], page.height, page.width)

    def after_colorizing(self, colorized: RenderPlan, tones: LayerPainter, restoration: Restoration) -> RenderPlan:
        """Colorizing replaces the tint, so only the tones are left to mend. Its painter needs the original ones."""
        facts = {**colorized.facts, "kind": restoration.kind, "summary": "monochrome print, restored and colorized"}
        return RenderPlan(lambda strip, top: tones(colorized.paint(strip, top), top), facts, colorized.estimated)

    def _leaves_colors(self, restoration: Restoration) -> bool:
        return restoration.is_sound and not self.force

    def _color_map(self, restoration: Restoration, pictures: list[Picture]) -> ColorMap:
        change = restoration.change * self.strength
        what = "monochrome print, tones" if restoration.kind == "monochrome" else "colours"
        facts = {"kind": restoration.kind, "change": round(change, 1), "summary": f"{what} moved by ΔE {change:.1f}"}
        reads = tuple(path for picture in pictures for path in picture.reads)
        return ColorMap(restoration.mapping, facts, reads, self.strength)

    def _restored_or_kept(self, picture: Picture) -> Picture:
        try:
            return self.protecting(picture.repaint(self.plan))
        except SkippedError as skip:
            notice(str(skip))
            return picture.repaint(lambda _: RenderPlan(UNCHANGED, {"kind": "sound", "summary": "left alone"}))


@keeps_kind
def restore(source: Sources, *, strength: float = 1.0, colorize: bool = False, force: bool = False) -> Any:
    """Mend a faded print or a colour cast. It needs no reference, and invents no detail.

    Parameters
    ----------
    source : path, Picture, array, Pillow image, bytes, binary file, list or batch
        An array is sRGB of (height, width[, channels]): uint8, uint16, or float in 0..1.
    strength, colorize, force
        See `Restorer`.

    Returns
    -------
    result
        The same kind as `source`, and a Picture for a path. A sound photo comes back unchanged, with a notice.

    Examples
    --------
    >>> retint.restore("print.tif").save("print.restored.tif")
    """
    return Restorer(strength=strength, colorize=colorize, force=force).apply(source)


def skipped(name: str) -> SkippedError:
    return SkippedError(
        f"{name}: left alone, because its colours look sound. {option('force', True)} corrects it anyway."
    )


@cache
def _weights_digest() -> str:
    return digest(network.WEIGHTS.read_bytes(), prior.WEIGHTS.read_bytes())

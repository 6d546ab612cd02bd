"""The operation behind `retint restore`."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from retint.colormap.color_map import ColorMap
from retint.colormap.rendering import UNCHANGED
from retint.core.cache import digest
from retint.core.errors import SkippedError
from retint.core.progress import notice
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind, open_pictures, transform
from retint.operations.base import Operation
from retint.operations.options import check_strength
from retint.restoration import network
from retint.restoration.pipeline import estimate_restoration
from retint.restoration.treatment import Treatment, left_alone, print_colorizer, with_tones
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
        treatment = self.examine(pictures)
        if not treatment.corrects:
            raise left_alone(pictures[0].name)
        return treatment.color_map(pictures)

    def plan(self, page: Picture) -> RenderPlan:
        treatment = self.examine([page])
        if treatment.colorizes:
            return with_tones(print_colorizer().plan(page), treatment.tone_painter(page))
        if not treatment.corrects:
            raise left_alone(page.name)
        return treatment.plan(page)

    def fingerprint(self, source: Path) -> str:
        return digest(_weights_digest(), self.strength, self.colorize, self.force)

    def examine(self, pictures: Sequence[Picture]) -> Treatment:
        """The first half of `fit` and `plan`: one decision for all the pictures."""
        restoration = estimate_restoration(pictures)
        corrects, colorizes = self.force or not restoration.is_sound, self.colorize and restoration.kind == "monochrome"
        return Treatment(restoration, self.strength, corrects, colorizes)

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


@cache
def _weights_digest() -> str:
    return digest(network.WEIGHTS.read_bytes(), prior.WEIGHTS.read_bytes())

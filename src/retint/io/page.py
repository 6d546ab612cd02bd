"""One page of a picture: its stored pixels, and the colour transforms (painters) that are applied as it is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from retint.core.arrays import Floats, Pixels
from retint.core.files import PathLike
from retint.io.downsampling import AreaDownsampler
from retint.io.icc import convert, profile_model
from retint.io.metadata import exif
from retint.io.orientation import is_sideways, turned
from retint.io.profiles import Encoding, encoding_of, is_srgb
from retint.io.raster import ALPHA, CHANNELS, OutputPage, Raster, to_dtype
from retint.io.strips import STRIP_PIXELS, stream, strip_rows, upright_strips

Painter: TypeAlias = Callable[[Pixels, int], Pixels]
"""(strip, top row) to a new strip. Serial and thread-safe: the caller spreads strips over the cores.

In: C-contiguous (rows, width, 3), or (rows, width, 1) for a grey file; upright; uint8, uint16 or float32;
encoded in the picture's space; no alpha; not to be changed. Out: (rows, width, 3) of the same dtype.
"""

_FLOAT = np.dtype(np.float32)
_OPAQUE = 0.9999
"""The least mean alpha that rounding leaves of an opaque area."""


class Savable(Protocol):
    def save(self, path: PathLike, *, overwrite: bool = False) -> None: ...


@dataclass(frozen=True)
class RenderPlan:
    """What an operation has decided to do to a page."""

    paint: Painter
    facts: Mapping[str, Any] = field(default_factory=dict)
    """For --json. The command line prints facts["summary"], if there is one."""
    estimated: str | None = None
    """The colorizing method, for the note in the XMP that the colours are estimated."""
    side_output: Callable[[], Savable] | None = None
    """Gives what else came of the decision, such as the fitted map, without deciding again."""


@dataclass(frozen=True)
class Preview:
    """A small upright copy."""

    lab: Floats
    """(height, width, 3) CIELAB, always finite."""
    alpha: Floats | None
    """(height, width) in 0..1, and 0 where the source was NaN. None if all is opaque."""


@dataclass(frozen=True)
class Page:
    raster: Raster
    render_plans: tuple[RenderPlan, ...] = ()

    @cached_property
    def encoding(self) -> Encoding:
        return encoding_of(self.raster)

    @property
    def size(self) -> tuple[int, int]:
        """(height, width) when upright."""
        stored = self.raster.height, self.raster.width
        return stored[::-1] if is_sideways(self.raster.metadata.orientation) else stored

    def preview(self, long_side: int) -> Preview:
        raster = self.raster
        # Painters need upright rows at full size. Without them, it is cheaper to shrink first and turn after.
        full = self.size if self.render_plans else (raster.height, raster.width)
        scale = min(1, long_side / max(full))
        size = max(1, round(full[0] * scale)), max(1, round(full[1] * scale))
        reduction = min(full[0] // size[0], full[1] // size[1])
        shrink = 1 if self.render_plans else max(n for n in raster.shrinks if n == 1 or 2 * n <= reduction)
        rows = self._rows(full[1] // shrink, converts=False)
        strips = upright_strips(raster, rows) if self.render_plans else raster.read(rows, shrink)
        colors = 1 if raster.model == "grey" and not self.render_plans else 3
        weighted = ALPHA in raster.extras or raster.dtype.kind == "f"
        downsampler = AreaDownsampler(size, full, shrink, colors + weighted)

        def reduce(strip: Pixels, top: int) -> tuple[int, Floats]:
            painted = self._paint(strip, top)
            return downsampler.reduce(self._weighted(painted, strip) if weighted else painted, top)

        stream(strips, -(-(full[0] // shrink) // rows), reduce, downsampler.add)
        mean = turned(downsampler.mean, 1 if self.render_plans else raster.metadata.orientation)
        if not weighted:
            return Preview(self.encoding.space.rgb_to_lab(np.ascontiguousarray(mean)), None)
        alpha = np.ascontiguousarray(mean[..., -1].clip(0, 1))
        straight = np.ascontiguousarray(mean[..., :-1] / np.maximum(mean[..., -1:], np.float32(1e-12)))
        return Preview(self.encoding.space.rgb_to_lab(straight), alpha if alpha.min() < _OPAQUE else None)

    def output(self, profile: bytes | None = None, dtype: np.dtype[Any] | None = None) -> OutputPage:
        """The page as it is written, in its own profile and depth unless others are given."""
        raster, working = self.raster, self.encoding.profile
        target, depth = profile or self.encoding.result_profile, dtype or raster.dtype
        converts = target != working and not (is_srgb(target) and is_srgb(working))
        # Ink is never as dark as a screen, so shadows would clog unless black is mapped to black.
        fit_black = profile_model(target) == "cmyk" and raster.model != "cmyk"
        height, width = self.size
        rows = self._rows(width, converts=converts)

        def finish(strip: Pixels, top: int) -> Pixels:
            colors = self._paint(strip, top)
            if colors.shape[2] == 1:
                colors = np.repeat(colors, 3, axis=2)
            if converts:
                colors = convert(colors, working, target, depth, fit_black=fit_black)
            colors = to_dtype(colors, depth)
            if not raster.extras:
                return colors
            return np.concatenate([colors, to_dtype(strip[..., CHANNELS[raster.model] :], depth)], axis=2)

        def render(encode: Callable[[Pixels, int], Any], write: Callable[[Any], object]) -> None:
            strips = upright_strips(raster, rows)
            stream(strips, -(-height // rows), lambda strip, top: encode(finish(strip, top), top), write)

        metadata = raster.metadata.upright(raster.width, raster.height)
        for render_plan in self.render_plans:
            metadata = metadata.noting(estimated=render_plan.estimated)
        tags = exif.describing_result(metadata.tags, width, height, is_srgb=is_srgb(target))
        return OutputPage(
            width=width,
            height=height,
            model=profile_model(target) or "rgb",
            dtype=depth,
            extras=raster.extras,
            metadata=replace(metadata, profile=target, tags=tags),
            rows=rows,
            render=render,
            masks=tuple(map(_unpainted, raster.masks)),
        )

    def _rows(self, width: int, *, converts: bool) -> int:
        # For 8 bits, Little CMS builds its tables anew for each strip, which only pays for large ones.
        is_converted = (converts or self.encoding.stored_profile is not None) and self.raster.dtype == np.uint8
        return strip_rows(width, STRIP_PIXELS * (8 if is_converted else 1))

    def _paint(self, strip: Pixels, top: int) -> Pixels:
        # Always writeable, or Numba would compile each kernel a second time.
        colors = np.require(strip[..., : CHANNELS[self.raster.model]], self.raster.dtype, ["C", "A", "W"])
        colors = self.encoding.decode(colors)
        for render_plan in self.render_plans:
            colors = render_plan.paint(colors, top)
        return colors

    def _weighted(self, colors: Pixels, strip: Pixels) -> Floats:
        """Colours times their opacity, then the opacity, so that hidden pixels do not tint the rest."""
        first_extra = CHANNELS[self.raster.model]
        opacity = (~np.isnan(strip[..., :first_extra]).any(axis=2, keepdims=True)).astype(_FLOAT)
        if ALPHA in self.raster.extras:
            alpha = strip[..., first_extra + self.raster.extras.index(ALPHA), None]
            opacity *= np.fmin(np.fmax(to_dtype(alpha, _FLOAT), 0), 1)
        return np.concatenate([np.fmin(np.fmax(to_dtype(colors, _FLOAT), 0), 1) * opacity, opacity], axis=2)


def _unpainted(mask: Raster) -> OutputPage:
    """A mask keeps its values, and is only turned upright."""
    height, width = Page(mask).size
    rows = strip_rows(width)

    def render(encode: Callable[[Pixels, int], Any], write: Callable[[Any], object]) -> None:
        strips = (strip.astype(mask.dtype, copy=False) for strip in upright_strips(mask, rows))
        stream(strips, -(-height // rows), encode, write)

    return OutputPage(
        width=width,
        height=height,
        model=mask.model,
        dtype=mask.dtype,
        extras=mask.extras,
        metadata=mask.metadata.upright(mask.width, mask.height),
        bilevel_mask=mask.bilevel_mask,
        rows=rows,
        render=render,
    )

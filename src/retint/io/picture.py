"""A picture as users hold it: lazy pixels with their profile and metadata."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from retint.color.space import RgbSpace
from retint.core.arrays import Array, Pixels
from retint.core.errors import SkippedError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.io.icc import built_in, named_profile
from retint.io.outputs import guard_output
from retint.io.page import Page, Painter, Preview, RenderPlan
from retint.io.reading import read_array, read_file
from retint.io.writing import SaveOptions, without_spares, write_pages

__all__ = ["Painter", "Picture", "Preview", "RenderPlan", "Source"]

Plan: TypeAlias = Callable[["Picture"], RenderPlan]


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Get one from `Picture.open`. No pixel is read until it is saved, previewed or made an array.

    Size, space, facts, preview and array are those of the first page; `save` writes all pages.
    """

    name: str
    path: Path | None
    pages: tuple[Page, ...]
    reads: tuple[Path, ...] = ()
    """The files that it is made from, which `save` never replaces."""

    @classmethod
    def open(cls, source: "Source") -> "Picture":
        """A file, or an sRGB array: (height, width[, 1 to 4 channels]) of uint8, uint16, or float in 0..1."""
        if isinstance(source, Picture):
            return source
        if isinstance(source, np.ndarray):
            return cls("array", None, (Page(read_array(source)),))
        if not isinstance(source, str | os.PathLike):
            way_out = " Pass np.asarray(image)." if hasattr(type(source), "__array_interface__") else ""
            raise UsageError(f"A picture is a path, a Picture or a NumPy array, not {type(source).__name__}.{way_out}")
        path = Path(source)
        return cls(str(path), path, tuple(map(Page, read_file(path))), (path.absolute(),))

    @property
    def width(self) -> int:
        return self.pages[0].size[1]

    @property
    def height(self) -> int:
        return self.pages[0].size[0]

    @property
    def space(self) -> RgbSpace:
        """The space in which painters get its pixels."""
        return self.pages[0].encoding.space

    @property
    def facts(self) -> Mapping[str, Any]:
        """What the operations that repainted it have to say."""
        return {key: fact for done in self.pages[0].repaintings for key, fact in done.facts.items()}

    def preview(self, long_side: int) -> Preview:
        """The whole frame, upright and area-averaged, never enlarged."""
        return self.pages[0].preview(long_side)

    def repaint(self, plan: Plan) -> "Picture":
        """A picture whose pixels pass through the painter that `plan` returns for each page.

        A page that `plan` skips stays as it is. If it skips all of them, its SkippedError is raised.
        """
        pages, skips = [], []
        for number, page in enumerate(self.pages, 1):
            name = f"{self.name} (page {number})" if len(self.pages) > 1 else self.name
            try:
                render_plan = plan(replace(self, name=name, pages=(page,)))
            except SkippedError as skip:
                skips.append(skip)
                pages.append(page)
            else:
                pages.append(replace(page, repaintings=(*page.repaintings, render_plan)))
        if len(skips) == len(pages):
            raise skips[0]
        for skipped in skips:
            notice(str(skipped))
        return replace(self, pages=tuple(pages))

    def save(
        self,
        path: PathLike,
        *,
        overwrite: bool = False,
        quality: int | None = None,
        strip: bool = False,
        output_profile: PathLike | None = None,
    ) -> None:
        """Write it in the format that the suffix names, with its profile, depth, alpha and metadata.

        `quality` (1 to 100) is for lossy formats. `strip` drops captions, dates and the like.
        `output_profile` is an ICC file, or "srgb", "p3", "adobe-rgb" or "prophoto".
        """
        save_options = SaveOptions(quality, strip, None if output_profile is None else named_profile(output_profile))
        self.write(guard_output(path, reads=self.reads, overwrite=overwrite), save_options)

    def write(self, path: Path, save_options: SaveOptions, job: str | None = None) -> None:
        """`save`, for a caller that has checked the path itself."""
        caveats = [page.raster.caveat for page in self.pages]
        caveats += [page.encoding.caveat for page in self.pages if not save_options.profile]
        write_pages(self.pages, path, save_options, job)
        for caveat in filter(None, dict.fromkeys(caveats)):
            notice(f"{self.name}: {caveat}")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Pixels:
        """Upright sRGB at the picture's own depth: (height, width, 3), or 4 channels with alpha."""
        sheet = self.pages[0].sheet(built_in("srgb"))
        return np.asarray(without_spares(sheet, keep_alpha=True).gather(), dtype)

    def __repr__(self) -> str:
        return f"<Picture {self.name!r}, {self.width} x {self.height}>"


Source: TypeAlias = PathLike | Picture | Array

"""A picture as users hold it: lazy pixels with their profile and metadata."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from retint.color.space import RgbSpace
from retint.core.arrays import Pixels
from retint.core.errors import SkippedError, UsageError
from retint.core.files import Destination, PathLike
from retint.core.progress import notice
from retint.io.display import NOTEBOOK_SIDE, mime_bundle, preview_bytes
from retint.io.formats.catalog import Format, writable_format
from retint.io.icc import built_in, named_profile
from retint.io.in_memory import InMemory, file_behind, read_in_memory, to_pillow
from retint.io.outputs import guard_output
from retint.io.page import Page, Painter, Preview, RenderPlan
from retint.io.reading import read_file
from retint.io.writing import SaveOptions, encode_pages, without_extra_samples, write_pages

if TYPE_CHECKING:
    from PIL.Image import Image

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
    encoded_as: Format | None = None
    """The format of the bytes or the file object that it was opened from."""

    @classmethod
    def open(cls, source: "Source") -> "Picture":
        """Open one picture.

        Parameters
        ----------
        source : path, Picture, array, Pillow image, bytes or binary file
            An array, or anything with `__array__`, is sRGB of uint8, uint16, or float in 0..1. Its shape is
            (height, width), (height, width, channels) or (channels, height, width), with 1 to 4 channels.
            The others bring their own profile, orientation and metadata.

        Examples
        --------
        >>> Picture.open(np.zeros((30, 40, 3), np.uint8))
        <Picture 'array', 40 x 30>
        """
        if isinstance(source, Picture):
            return source
        if not isinstance(source, str | os.PathLike):
            name, rasters, encoded_as = read_in_memory(source)
            file = file_behind(source)
            return cls(name, None, tuple(map(Page, rasters)), (file.absolute(),) if file else (), encoded_as)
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
        return {key: fact for done in self.pages[0].render_plans for key, fact in done.facts.items()}

    def preview(self, long_side: int) -> Preview:
        """A small copy of the first page: upright, area-averaged, and never enlarged.

        Parameters
        ----------
        long_side : int
            The most pixels along its longer side.

        Returns
        -------
        Preview
            `lab` is (height, width, 3) CIELAB. `alpha` is (height, width) in 0..1, or None if all is opaque.

        Examples
        --------
        >>> Picture.open(np.zeros((30, 40, 3), np.uint8)).preview(20).lab.shape
        (15, 20, 3)
        """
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
                pages.append(replace(page, render_plans=(*page.render_plans, render_plan)))
        if len(skips) == len(pages):
            raise skips[0]
        for skipped in skips:
            notice(str(skipped))
        return replace(self, pages=tuple(pages))

    def save(
        self,
        path: PathLike | IO[bytes],
        *,
        format: str | None = None,
        overwrite: bool = False,
        quality: int | None = None,
        strip: bool = False,
        output_profile: PathLike | None = None,
    ) -> None:
        """Write it in the format that the suffix names, with its profile, depth, alpha and metadata.

        Parameters
        ----------
        path : path or binary file
            Written whole or not at all. A file that the picture was made from is never replaced.
        format : {"jpeg", "png", "tiff", "webp", "avif", "jp2"}, optional
            Needed for a file object whose name has no suffix.
        overwrite : bool
            Whether another existing file may be replaced.
        quality : int, optional
            From 1 to 100, for lossy formats.
        strip : bool
            Drop captions, dates, GPS and the like.
        output_profile : path or {"srgb", "p3", "adobe-rgb", "prophoto"}, optional
            The ICC profile to convert to.

        Examples
        --------
        >>> Picture.open(np.zeros((30, 40, 3), np.uint8)).save(BytesIO(), format="jpeg", quality=85)
        """
        save_options = SaveOptions(quality, strip, None if output_profile is None else named_profile(output_profile))
        if not isinstance(path, str | os.PathLike) and hasattr(path, "write"):
            self._write_into(path, format, save_options)
            return
        source = self.reads[0] if self.path and self.reads else None
        target = guard_output(cast(PathLike, path), reads=self.reads, overwrite=overwrite, source=source)
        if format and writable_format(format) is not writable_format(target.suffix or target.path.name):
            raise UsageError(f"{path}: the suffix names another format than {format!r}. Give only one of them.")
        self.write(target, save_options)

    def _write_into(self, file: IO[bytes], format: str | None, save_options: SaveOptions) -> None:
        name = Path(str(getattr(file, "name", "file")))
        if not (format or name.suffix):
            raise UsageError(f'A {type(file).__name__} has no suffix to go by. Name a format, such as format="png".')
        encoded = BytesIO()  # so that the file gets all or nothing, and need not be able to seek
        encode_pages(self.pages, encoded, writable_format(format or name.suffix), name, save_options)
        try:
            file.write(encoded.getvalue())
        except (TypeError, ValueError) as error:
            raise UsageError("The file object takes no bytes. Give one that is open in mode 'wb'.") from error
        self._tell_caveats(save_options)

    def write(self, path: Destination, save_options: SaveOptions, job: str | None = None) -> None:
        """`save`, for a caller that has checked the path itself."""
        write_pages(self.pages, path, save_options, job)
        self._tell_caveats(save_options)

    def _tell_caveats(self, save_options: SaveOptions) -> None:
        caveats = [page.raster.caveat for page in self.pages]
        caveats += [page.encoding.caveat for page in self.pages if not save_options.profile]
        for caveat in filter(None, dict.fromkeys(caveats)):
            notice(f"{self.name}: {caveat}")

    def to_pil(self) -> "Image":
        """The first page as an upright Pillow image of mode RGB, or RGBA if it has alpha.

        An RGB picture keeps its profile, and any other becomes sRGB. The image's `info` holds "icc_profile",
        "exif", "xmp" and "dpi", which `image.save(path, **image.info)` writes.
        """
        return to_pillow(self.pages[0])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Pixels:
        """Upright sRGB at the picture's own depth: (height, width, 3), or 4 channels with alpha."""
        output = self.pages[0].output(built_in("srgb"))
        return np.asarray(without_extra_samples(output, keep_alpha=True).gather(), dtype)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return mime_bundle(preview_bytes(self.preview(NOTEBOOK_SIDE)))

    def __repr__(self) -> str:
        return f"<Picture {self.name!r}, {self.width} x {self.height}>"


Source: TypeAlias = PathLike | Picture | InMemory

"""What a caller gives as one or several pictures, and giving results back as the same kind of thing.

Every public function takes its pictures through this module or `Picture.open`.
"""

import os
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeAlias, overload

import numpy as np

from retint.core.arrays import Array
from retint.core.errors import FileError, SkippedError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.io.finding import files_in, without_clutter
from retint.io.formats.catalog import PNG, recognize_content
from retint.io.in_memory import (
    Encoded,
    HasArray,
    Readable,
    as_array,
    content_of,
    has_channels_first,
    is_array_like,
)
from retint.io.picture import Picture, Source

if TYPE_CHECKING:
    from PIL.Image import Image

Sources: TypeAlias = Source | Iterable[Source]
"""One picture, or several: a list, a batch (n, height, width, channels), or for references a folder."""

Options = ParamSpec("Options")


def listed(sources: Sources) -> list[Source]:
    """The items of a list or a batch, or else the one source. Folders are not opened."""
    if is_array_like(sources) and not isinstance(sources, Picture):
        array = as_array(sources)
        return list(array) if array.ndim == 4 else [array]
    if isinstance(sources, str | Encoded | Readable) or not isinstance(sources, Iterable):
        return [sources]
    return list(sources)


def open_pictures(sources: Sources) -> list[Picture]:
    """Open any sources, and folders with their subfolders, sorted. Finding none is an error."""
    given = listed(sources)
    wanted = set(without_clutter([Path(source) for source in given if isinstance(source, str | os.PathLike)]))
    pictures: list[Picture] = []
    for source in given:
        if not isinstance(source, str | os.PathLike):
            pictures.append(Picture.open(source))
        elif Path(source) in wanted:
            pictures += map(Picture.open, files_in(Path(source)))
    if not pictures:
        raise FileError("No pictures were given. Name at least one file or folder.")
    return pictures


def transform(source: Sources, work: Callable[[Picture], Picture]) -> Any:
    """Do `work` to one picture, or on all cores to each of a list or a batch, and give back the kind that came in."""
    if isinstance(source, list | tuple):
        return _transform_each(source, work)
    if is_array_like(source) and not isinstance(source, Picture) and (array := as_array(source)).ndim == 4:
        if not len(array):
            raise UsageError(f"The batch of {array.shape} holds no picture.")
        return np.stack(_transform_each(array, work))
    return _transform_one(source, work)


def _transform_one(source: Any, work: Callable[[Picture], Picture]) -> Any:
    if isinstance(source, str | os.PathLike | Picture):
        return work(Picture.open(source))
    if is_array_like(source):
        array = as_array(source)
        return _like_array(work(Picture.open(array)), array)
    if isinstance(source, Encoded | Readable):
        content, file = content_of(source), BytesIO()
        result, found = work(Picture.open(content)), recognize_content(content)
        result.save(file, format=(found if found and found.bits else PNG).name)
        file.seek(0)
        return file if isinstance(source, Readable) else file.getvalue()
    return work(Picture.open(source)).to_pil()


def _transform_each(sources: Iterable[Source], work: Callable[[Picture], Picture]) -> list[Any]:
    """As with the pages of a file, a picture that needs no work stays as it is, unless none needs any."""
    skips: list[SkippedError] = []

    def work_or_keep(picture: Picture) -> Picture:
        try:
            return work(picture)
        except SkippedError as skip:
            skips.append(skip)
            return picture

    results = parallel_map(lambda source: _transform_one(source, work_or_keep), sources, "Processing")
    if skips and len(skips) == len(results):
        raise skips[0]
    for skipped in skips:
        notice(str(skipped))
    return results


def _like_array(result: Picture, array: Array) -> Array:
    if has_channels_first(array):
        return np.moveaxis(_like_array(result, np.moveaxis(array, -3, -1)), -1, -3)
    pixels = np.asarray(result, array.dtype)
    if pixels.shape[2] == 4 and pixels.itemsize > 4:  # painting is done in float32
        pixels[..., 3] = array[..., -1]
    return pixels.reshape(*array.shape[:-3], *pixels.shape)


class KeepsKind(Protocol[Options]):
    """How a type checker sees a function that is built on `transform`."""

    @overload
    def __call__(self, source: PathLike | Picture, *args: Options.args, **options: Options.kwargs) -> Picture: ...
    @overload
    def __call__(self, source: "Image", *args: Options.args, **options: Options.kwargs) -> "Image": ...
    @overload
    def __call__(self, source: HasArray, *args: Options.args, **options: Options.kwargs) -> Array: ...
    @overload
    def __call__(self, source: Encoded, *args: Options.args, **options: Options.kwargs) -> bytes: ...
    @overload
    def __call__(self, source: Readable, *args: Options.args, **options: Options.kwargs) -> BytesIO: ...
    @overload
    def __call__(self, source: Sources, *args: Options.args, **options: Options.kwargs) -> Any: ...


@overload
def keeps_kind(function: Callable[Concatenate[Sources, Options], Any]) -> KeepsKind[Options]: ...
@overload
def keeps_kind(function: Callable[Concatenate[Any, Sources, Options], Any]) -> KeepsKind[Options]: ...
def keeps_kind(function: Any) -> Any:
    """Tells type checkers what a function or method gives for each kind of `source`. It changes nothing."""
    return function

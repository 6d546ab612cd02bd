"""What a caller gives as one or several pictures, and giving results back as the same kind of thing.

Every public function takes its pictures through this module or `Picture.open`.
"""

import os
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeAlias, cast, overload

import numpy as np

from retint.core.arrays import Array
from retint.core.errors import FileError, SkippedError, UsageError
from retint.core.files import PathLike
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.io.finding import files_in, without_clutter
from retint.io.formats.catalog import PNG
from retint.io.in_memory import (
    Encoded,
    HasArray,
    Readable,
    as_array,
    has_channels_first,
    is_array_like,
    is_pillow_image,
)
from retint.io.picture import Picture, Source

if TYPE_CHECKING:
    from PIL.Image import Image

Sources: TypeAlias = Source | Iterable[Source]
"""One picture, or several: a list, a batch (n, height, width, channels), or for references a folder."""

Options = ParamSpec("Options")


def listed(sources: Sources) -> list[Source]:
    """The items of a list or a batch, or else the one source. Folders are not opened."""
    if _is_batch(sources):
        return list(as_array(sources))
    if is_array_like(sources) or isinstance(sources, str | Encoded | Readable) or not isinstance(sources, Iterable):
        return [cast(Source, sources)]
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
    if isinstance(source, list | tuple) or _is_batch(source):
        return joined_as(source, _transform_each(listed(source), work))
    return _transform_one(source, work)


def joined_as(sources: Sources, results: list[Any]) -> Any:
    """The results for the items of a batch as a batch, and any others as a list."""
    if not _is_batch(sources):
        return results
    if not results:
        raise UsageError("The batch holds no picture. Its first axis must be 1 or longer.")
    return np.stack(results)


def in_kind_of(source: Source, result: Picture) -> Any:
    """The result as the kind of thing that its source is. A path stands for a Picture, and a tensor for an array."""
    if isinstance(source, str | os.PathLike | Picture):
        return result
    if is_array_like(source):
        return _like_array(result, as_array(source))
    if is_pillow_image(source):
        return result.to_pil()
    found, file = result.encoded_as, BytesIO()
    result.save(file, format=(found if found and found.bits else PNG).name)
    file.seek(0)
    return file if isinstance(source, Readable) else file.getvalue()


def _is_batch(sources: Sources) -> bool:
    return is_array_like(sources) and not isinstance(sources, Picture) and as_array(sources).ndim == 4


def _transform_one(source: Any, work: Callable[[Picture], Picture]) -> Any:
    return in_kind_of(source, work(Picture.open(source)))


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

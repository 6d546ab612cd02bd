"""Decoding in strips with libvips."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyvips as pyvips

from retint.core.arrays import Pixels
from retint.io.metadata.record import Metadata
from retint.io.raster import SEVERAL_FRAMES, Raster, UnsupportedError, plain_layout

pyvips.cache_set_max(0)  # or a file that was rewritten is read stale
logging.getLogger("pyvips").addHandler(logging.NullHandler())

DTYPES = {"uchar": "u1", "ushort": "u2", "short": "i2", "float": "f4", "double": "f8"}


def load(file: Path | bytes, loader: str, options: Mapping[str, Any]) -> Any:
    settings = {"access": "sequential", "fail_on": "error", **options}
    if isinstance(file, bytes):
        return pyvips.Operation.call(f"{loader}load_buffer", file, **settings)
    # Through a source, because libvips reads "name[1]" as a name with options.
    source = pyvips.Source.new_from_file(os.fsencode(file))
    return pyvips.Operation.call(f"{loader}load_source", source, **settings)


def read_strips(
    file: Path | bytes, loader: str, options: Mapping[str, Any], rows: int, shrink: int
) -> Iterator[Pixels]:
    image = load(file, loader, {**options, "shrink": shrink} if shrink > 1 else options)
    width, height, bands, dtype = image.width, image.height, image.bands, DTYPES[image.format]
    for top in range(0, height, rows):
        # A region belongs to one thread, and the next strip may be asked for by another.
        data = pyvips.Region.new(image).fetch(0, top, width, min(rows, height - top))
        yield np.frombuffer(data, dtype).reshape(-1, width, bands)


def attached(image: Any, name: str) -> Any:
    """A header field, or empty bytes."""
    return image.get(name) if image.get_typeof(name) else b""


def read_single(path: Path, loader: str, **options: Any) -> tuple[Any, Raster]:
    """The image and its raster, for a format whose metadata libvips finds."""
    image = load(path, loader, options)
    if (attached(image, "n-pages") or 1) > 1:
        raise UnsupportedError(SEVERAL_FRAMES)
    metadata = Metadata(profile=attached(image, "icc-profile-data"), xmp=attached(image, "xmp-data"))
    raster = to_raster(image, path, loader, options, metadata.with_exif(attached(image, "exif-data")))
    return image, replace(raster, streams=False)


def to_raster(image: Any, path: Path, loader: str, options: Mapping[str, Any], metadata: Metadata) -> Raster:
    model, extras = ("cmyk", ()) if image.interpretation == "cmyk" else plain_layout(image.bands)
    return Raster(
        width=image.width,
        height=image.height,
        model=model,
        dtype=np.dtype(DTYPES[image.format]),
        extras=extras,
        metadata=metadata,
        read=partial(read_strips, path, loader, options),
    )

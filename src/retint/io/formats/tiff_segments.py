"""Decoding with tifffile: the layouts and codings that libvips cannot read, and Deflate, which it does not verify."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from retint.core.arrays import Pixels
from retint.io.raster import UnsupportedError, to_dtype, to_full_range

_READ_AHEAD_BYTES = 1 << 22

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_strips(path: Path, index: int, rows: int) -> Iterator[Pixels]:
    with TiffFile(path) as file:
        page = file.pages[index].aspage()
        if page.compression not in TIFF.DECOMPRESSORS or page.photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.YCBCR):
            name = getattr(page.compression, "name", page.compression)
            raise UnsupportedError(f"has a compression that Retint does not read ({name}). Save it with LZW.")
        held: list[Pixels] = []
        for band in _bands(page):
            held.append(band)
            if sum(map(len, held)) >= rows:
                joined = np.concatenate(held) if len(held) > 1 else band
                whole = len(joined) // rows * rows
                yield from (_plain(joined[top : top + rows], page) for top in range(0, whole, rows))
                held = [joined[whole:]] if whole < len(joined) else []
        if held:
            yield _plain(np.concatenate(held), page)


def _bands(page: Any) -> Iterator[Pixels]:
    """Runs of whole rows, as the file's strips or tiles give them."""
    planes, _, height, width, _ = page.shaped
    if planes > 1:
        yield np.moveaxis(page.asarray(squeeze=False)[:, 0, ..., 0], 0, 2)
        return
    tiles = []
    for tile, (_, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=_READ_AHEAD_BYTES, sort=False):
        tiles.append(tile[0, : height - top, : width - left])
        if left + tile.shape[2] >= width:
            yield np.concatenate(tiles, axis=1) if len(tiles) > 1 else tiles[0]
            tiles = []


def _plain(stored: Pixels, page: Any) -> Pixels:
    """Over the full range of its type, with white at the top, Lab as in ICC, and alpha apart."""
    is_float = stored.dtype.kind == "f"
    pixels = np.require(stored if is_float else to_full_range(stored, page.bitspersample), None, ["W"])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = 1 - pixels[..., 0] if is_float else ~pixels[..., 0]
    if page.photometric == PHOTOMETRIC.CIELAB:
        pixels[..., 1:3] ^= 1 << 8 * pixels.itemsize - 1
        if pixels.itemsize == 2:  # TIFF counts 256 to the unit, and ICC 257
            pixels[..., 1:3] = np.minimum(pixels[..., 1:3], 0xFF00)
            pixels[..., 1:3] += pixels[..., 1:3] >> 8
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        colors = pixels.shape[2] - len(page.extrasamples)
        cover = np.maximum(pixels[..., colors, None], np.float32(1e-6))
        pixels[..., :colors] = to_dtype(pixels[..., :colors] / cover, pixels.dtype)
    return pixels

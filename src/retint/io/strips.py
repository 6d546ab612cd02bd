"""Moving a picture through memory a strip at a time."""

import threading
from collections.abc import Callable, Iterator
from itertools import count
from tempfile import SpooledTemporaryFile
from typing import TypeVar

import numpy as np

from retint.core.arrays import Pixels
from retint.core.errors import FileError
from retint.core.stopping import check_stop
from retint.core.threads import parallel_map
from retint.io.orientation import is_sideways, turned
from retint.io.raster import Raster

Result = TypeVar("Result")

STRIP_PIXELS = 1 << 18
"""Few enough that a strip stays in the processor's cache from decoding to encoding."""
TURN_IN_MEMORY_BYTES = 96 << 20


def strip_rows(width: int, pixels: int = STRIP_PIXELS) -> int:
    """A multiple of 16, so that a strip is a whole number of JPEG blocks."""
    return 16 * min(max(pixels // width // 16, 1), 256)


def stream(
    strips: Iterator[Pixels],
    total: int,
    work: Callable[[Pixels, int], Result],
    finish: Callable[[Result], object],
) -> None:
    """Call `work(strip, top row)` on all cores, and `finish` on its results in order, for `total` strips.

    Each thread decodes its own strip in turn, so that decoding overlaps with the others' work.
    """
    reading, finishing = threading.Lock(), threading.Lock()
    tickets = count()
    waiting: dict[int, Result] = {}
    next_top = finished = 0

    def take_one(_: int) -> None:
        nonlocal next_top, finished
        check_stop()
        with reading:
            if (strip := next(strips, None)) is None:
                return  # another thread met an error, and raises it
            ticket, top = next(tickets), next_top
            next_top += len(strip)
        waiting[ticket] = work(strip, top)
        with finishing:
            while finished in waiting:
                finish(waiting.pop(finished))
                finished += 1

    parallel_map(take_one, range(total))
    next(strips, None)  # lets the reader make its last checks and close its file


def upright_strips(raster: Raster, rows: int) -> Iterator[Pixels]:
    if raster.metadata.orientation == 1:
        return raster.read(rows, 1)
    return _turned_strips(raster, rows)


def _turned_strips(raster: Raster, rows: int) -> Iterator[Pixels]:
    """Turn each stored strip into a block of the upright picture, then cut the blocks anew.

    The first upright row needs the last stored one, so the blocks of a large picture wait on disk.
    """
    orientation = raster.metadata.orientation
    sideways, last_first = is_sideways(orientation), orientation in (3, 4, 6, 7)
    height, width = (raster.width, raster.height) if sideways else (raster.height, raster.width)
    pixel = np.dtype((np.void, raster.channels * raster.dtype.itemsize))  # moves as one, which is faster
    blocks, stored_top = [], 0
    try:
        with SpooledTemporaryFile(TURN_IN_MEMORY_BYTES) as spool:
            for strip in raster.read(max(64, strip_rows(raster.width)), 1):
                block = turned(np.ascontiguousarray(strip, raster.dtype).view(pixel)[..., 0], orientation)
                start = raster.height - stored_top - len(strip) if last_first else stored_top
                blocks.append((spool.tell(), *((0, start) if sideways else (start, 0)), *block.shape))
                spool.write(np.ascontiguousarray(block).view(np.uint8).data)
                stored_top += len(strip)
            for top in range(0, height, rows):
                upright = np.empty((min(rows, height - top), width), pixel)
                for offset, y, x, block_height, block_width in blocks:
                    first, last = max(top, y), min(top + rows, y + block_height)
                    if first < last:
                        spool.seek(offset + (first - y) * block_width * pixel.itemsize)
                        data = spool.read((last - first) * block_width * pixel.itemsize)
                        part = np.frombuffer(data, pixel).reshape(-1, block_width)
                        upright[first - top : last - top, x : x + block_width] = part
                yield upright.view(raster.dtype).reshape(-1, width, raster.channels)
    except OSError as error:
        raise FileError(f"No room to turn a large picture upright ({error}). Set TMPDIR.") from error

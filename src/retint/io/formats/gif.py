"""GIF, which is only read: 256 colours cannot hold a result."""

from pathlib import Path

from retint.io.formats import vips
from retint.io.raster import Raster


def read(path: Path) -> list[Raster]:
    return [vips.read_single(path, "gif", fail_on="warning")[1]]  # lost data is only a warning

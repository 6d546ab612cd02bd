"""HaldCLUT: a table of level² points a side, laid out row by row as a square picture of level³ pixels."""

from pathlib import Path

import numpy as np

from retint.color.lut import Lut
from retint.core.arrays import full_scale
from retint.core.errors import FileError
from retint.io.formats.vips import pyvips
from retint.io.luts.cube import TITLE

_LEVEL = 12
_LEVEL_OF_SIDE = {level**3: level for level in range(2, 17)}


def hald_bytes(lut: Lut) -> bytes:
    """A 16-bit PNG. No level has our tables' nodes, so a fine one is taken, which follows their bends."""
    pixels = (lut.resampled(_LEVEL**2).clip(0, 1) * 65535).round().astype(np.uint16)
    image = pyvips.Image.new_from_array(pixels.reshape(_LEVEL**3, _LEVEL**3, 3), interpretation="rgb16").copy()
    image.set_type(pyvips.GValue.gstr_type, "png-comment-0-Title", TITLE)
    return bytes(image.pngsave_buffer(filter="sub", compression=3))


def read_hald(path: Path) -> Lut:
    """The picture's numbers are the table's: a profile in it is ignored, as other readers do."""
    try:
        image = pyvips.Image.new_from_buffer(path.read_bytes(), "", fail_on="error")
        if image.width != image.height or image.width not in _LEVEL_OF_SIDE:
            raise _not_hald(path, f"{image.width}×{image.height} is not one of its sizes, like 512×512")
        pixels = np.atleast_3d(image.numpy())
    except pyvips.Error as error:
        raise FileError(f"{path}: damaged or cut short. Export or download the HaldCLUT again.") from error
    size = _LEVEL_OF_SIDE[image.width] ** 2
    colors = pixels[..., [0, 1, 2] if image.bands >= 3 else [0, 0, 0]]
    table = np.divide(colors, full_scale(pixels), dtype=np.float32).reshape(size, size, size, 3)
    # A table changes little from one green to the next, and jumps where red starts again. A photo does not.
    green_step = np.abs(table[:, 1:, 0] - table[:, :-1, 0]).mean()
    red_restart = np.abs(table[:, 1:, 0] - table[:, :-1, -1]).mean()
    if not green_step <= max(2 / size, red_restart) or not np.isfinite(table).all():
        raise _not_hald(path, "it looks like an ordinary picture")
    return Lut(table)


def _not_hald(path: Path, reason: str) -> FileError:
    return FileError(f"{path}: not a HaldCLUT, {reason}. Name the map first, then the pictures.")

"""Lookup tables as files, by their suffix."""

from math import isqrt
from pathlib import Path

from retint.color.lut import Lut
from retint.core.errors import FileError, UsageError
from retint.core.files import Destination, PathLike, whole_file
from retint.core.wording import option
from retint.io.luts.cube import cube_bytes, read_cube
from retint.io.luts.device_link import device_link_bytes, read_device_link
from retint.io.luts.pictures import hald_bytes, read_lut_picture
from retint.io.luts.title import space_in_title

READERS = {
    ".cube": read_cube,
    ".png": read_lut_picture,
    ".tif": read_lut_picture,
    ".tiff": read_lut_picture,
    ".icc": read_device_link,
    ".icm": read_device_link,
}
ENCODERS = {".cube": cube_bytes, ".png": hald_bytes, ".icc": device_link_bytes}
_LARGEST_SIZE = 144
"""Points a side. A .cube of this size has 80 MB."""


def read_lut(path: Path) -> Lut:
    try:
        return READERS[path.suffix.lower()](path)
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name of the map.") from error


def check_lut_size(path: PathLike, size: int) -> None:
    if not isinstance(size, int) or not 2 <= size <= _LARGEST_SIZE:
        raise UsageError(f"{option('lut_size')} takes a whole number from 2 to {_LARGEST_SIZE}, not {size!r}.")
    if Path(path).suffix.lower() == ".png" and isqrt(size) ** 2 != size:
        raise UsageError(f"{path}: a HaldCLUT's size is a square, such as 16, 64 or 144, not {size}.")


def write_lut(path: Destination, lut: Lut, profile: PathLike | None = None, size: int | None = None) -> None:
    """`profile` names the space that `lut` acts on, and `size` the points along each side."""
    with whole_file(path) as partial:
        partial.write_bytes(ENCODERS[path.suffix.lower()](lut, space_in_title(profile), size))

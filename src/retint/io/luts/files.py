"""Lookup tables as files, by their suffix."""

from pathlib import Path

from retint.color.lut import Lut
from retint.core.errors import FileError
from retint.core.files import whole_file
from retint.io.luts.cube import cube_bytes, read_cube
from retint.io.luts.device_link import device_link_bytes, read_device_link
from retint.io.luts.pictures import hald_bytes, read_lut_picture

READERS = {
    ".cube": read_cube,
    ".png": read_lut_picture,
    ".tif": read_lut_picture,
    ".tiff": read_lut_picture,
    ".icc": read_device_link,
    ".icm": read_device_link,
}
ENCODERS = {".cube": cube_bytes, ".png": hald_bytes, ".icc": device_link_bytes}


def read_lut(path: Path) -> Lut:
    try:
        return READERS[path.suffix.lower()](path)
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name of the map.") from error


def write_lut(path: Path, lut: Lut) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(ENCODERS[path.suffix.lower()](lut))

"""Finding lost data in a TIFF's strips or tiles, where libtiff would decode on."""

from collections.abc import Iterator
from pathlib import Path

from retint.io.formats.jpeg_integrity import END_OF_IMAGE, check_stream
from retint.io.metadata.ifd import Directory, Tag, numbers
from retint.io.raster import DamagedError

_ZERO_RUN = bytes(256)
"""Half a disk sector, and twice the longest run of bytes that PackBits stores as they are."""


def segments(tags: Directory, file_size: int) -> list[tuple[int, int]]:
    """The offset and length of each strip or tile. They must lie in the file."""
    offsets = numbers(tags, Tag.TILE_OFFSETS) or numbers(tags, Tag.STRIP_OFFSETS) or numbers(tags, Tag.OLD_JPEG_OFFSET)
    sizes = numbers(tags, Tag.TILE_SIZES) or numbers(tags, Tag.STRIP_SIZES) or numbers(tags, Tag.OLD_JPEG_SIZE)
    listed = list(zip(offsets, sizes, strict=False))
    if not offsets or 0 in offsets or max(map(sum, listed), default=0) > file_size:
        raise DamagedError("strips are missing")
    return listed


def check_jpeg(path: Path, listed: list[tuple[int, int]], shared_tables: bytes) -> None:
    """Each strip is a JPEG stream, whose tables may be kept once for all."""
    for data in _contents(path, listed):
        check_stream(shared_tables.rstrip(b"\0").removesuffix(END_OF_IMAGE) + data)


def check_old_jpeg(path: Path, listed: list[tuple[int, int]]) -> None:
    """Writers of this kind spread a stream's parts over tags in many ways, so only its coded data is looked at."""
    for data in _contents(path, listed):
        coded = data.rpartition(b"\xff\xda")[2].partition(END_OF_IMAGE)[0]
        if _ZERO_RUN in coded:
            raise DamagedError("zeros in place of coded pixels")


def has_zero_run(path: Path, listed: list[tuple[int, int]]) -> bool:
    return any(_ZERO_RUN in data or not data.strip(b"\0") for data in _contents(path, listed))


def _contents(path: Path, listed: list[tuple[int, int]]) -> Iterator[bytes]:
    with path.open("rb") as file:
        for offset, size in listed:
            file.seek(offset)
            yield file.read(size)

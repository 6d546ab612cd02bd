"""The stamp in a batch's result, which says what it was made from and proves whether it has changed since.

A stamp is `INPUT-COMMAND-SETTINGS-SEAL`. The seal is a checksum of the whole file. The file is written with a
seal of zeros, which is then filled in where it stands, so a format must store the stamp as plain text.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from retint.core.cache import file_digest
from retint.core.errors import FileError
from retint.io.formats.catalog import is_video
from retint.io.metadata.record import JOB
from retint.io.metadata.xmp import read_property
from retint.io.reading import read_file
from retint.io.video import codecs
from retint.io.video.optional import require_pyav

_HASH_BITS = 64
_CRC32_POLYNOMIAL = 0x1_04C1_1DB7
_BLANK = "0" * (_HASH_BITS + 32)
_STAMP = re.compile(rf"(\w+)-(\w+)-(\w+)-([01]{{{len(_BLANK)}}})")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Stamp:
    input: str
    """The input's `content_name`."""
    command: str
    """The operation's word."""
    settings: str
    """The digest of the model and the options."""
    seal: str = _BLANK

    def __str__(self) -> str:
        return f"{self.input}-{self.command}-{self.settings}-{self.seal}"

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if there is no such file, or it is not a result. One from version 0.1 has only empty parts."""
        if not (text := _stamp_text(path)):
            return None
        parts = _STAMP.fullmatch(text)
        return cls(*parts.groups()) if parts else cls("", "", "", "")

    def has_origin_of(self, other: "Stamp") -> bool:
        """Whether both come from the same input and command."""
        return (self.input, self.command) == (other.input, other.command)

    def has_recipe_of(self, other: "Stamp") -> bool:
        """Whether the model and the options are the same too."""
        return self.has_origin_of(other) and self.settings == other.settings

    def seal_file(self, path: Path) -> None:
        """Fill in the seal of a file that was just written with this stamp."""
        places, seal = self._places_and_seal(path)
        with path.open("r+b") as file:
            for place in places:
                file.seek(place)
                file.write(seal.encode())

    def is_intact(self, path: Path) -> bool:
        """Whether the file from which this stamp was read is, byte for byte, as Retint wrote it."""
        with suppress(OSError):
            return self._places_and_seal(path)[1] == self.seal
        return False

    def _places_and_seal(self, path: Path) -> tuple[list[int], str]:
        """Where the seal stands (in a TIFF, on each page), and what it must be for the rest of the file."""
        text, hasher, places = str(self).encode(), hashlib.sha256(), []
        blank = text[: len(text) - len(self.seal)] + _BLANK.encode()
        for start, block in _blocks(path, text):
            places += [start + found.end() - len(self.seal) for found in re.finditer(re.escape(text), block)]
            hasher.update(block.replace(text, blank))
        return places, _crc_neutral(int.from_bytes(hasher.digest()[: _HASH_BITS // 8]))


def content_name(path: Path) -> str:
    """The same for every copy of a file. It starts with the size, which rules most files out unread."""
    digest = file_digest(path)
    return f"{path.stat().st_size}_{digest}"


def inputs_among(paths: Iterable[Path], stamps: Collection[Stamp]) -> dict[str, list[Path]]:
    """For the `input` of each stamp, the files that have that content."""
    sizes = {stamp.input.partition("_")[0] for stamp in stamps}
    found: dict[str, list[Path]] = {stamp.input: [] for stamp in stamps}
    for path in paths if stamps else ():
        with suppress(OSError, FileError):
            if path.is_file() and str(path.stat().st_size) in sizes:
                found.get(content_name(path), []).append(path)
    return found


def _blocks(path: Path, text: bytes) -> Iterator[tuple[int, bytes]]:
    """The file in blocks, each with its offset, cut so that `text` never lies across two."""
    with path.open("rb") as file:
        start, held = 0, b""
        while fresh := file.read(_BLOCK_BYTES):
            block = held + fresh
            cut = max(0, len(block) - len(text))
            if (last := block.find(text, max(0, cut - len(text)))) >= 0:
                cut = last + len(text)
            yield start, block[:cut]
            start, held = start + cut, block[cut:]
        yield start, held


def _crc_neutral(number: int) -> str:
    """The number as binary digits that have the same CRC-32 as the blank seal, wherever they stand.

    PNG and Matroska keep a CRC-32 over the stamp, which must stay true when the seal is filled in. A multiple of
    the CRC's polynomial over GF(2) does not change it, and is still one when it is spread to one bit a byte.
    """
    product = 0
    for bit in range(_HASH_BITS):
        product ^= (number >> bit & 1) * (_CRC32_POLYNOMIAL << bit)
    return f"{product:0{len(_BLANK)}b}"


def _stamp_text(path: Path) -> str | None:
    if not os.path.isfile(path):  # noqa: PTH113  (never raises)
        return None
    with suppress(Exception):  # as an input, it fails in its turn
        if is_video(path):
            require_pyav(path)
            from retint.io.video.opening import read_tag

            return read_tag(path, codecs.JOB)
        return read_property(read_file(path)[0].metadata.xmp, JOB)
    return None

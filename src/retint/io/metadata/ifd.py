"""TIFF's tag directories (TIFF 6.0 and BigTIFF), which are also the body of an EXIF block.

Values are carried as they were stored, so that captions keep their encoding and numbers their type.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from io import SEEK_END
from typing import BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from retint.core.arrays import Array


class Tag(IntEnum):
    INTEROPERABILITY_INDEX = 1
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    DESCRIPTION = 270
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    SAMPLES = 277
    ROWS_PER_STRIP = 278
    STRIP_SIZES = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    PLANAR = 284
    RESOLUTION_UNIT = 296
    PREDICTOR = 317
    TILE_OFFSETS = 324
    TILE_SIZES = 325
    SUB_PAGES = 330
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    JPEG_TABLES = 347
    OLD_JPEG_OFFSET = 513
    OLD_JPEG_SIZE = 514
    LUMA_WEIGHTS = 529
    CHROMA_SUBSAMPLING = 530
    CHROMA_POSITION = 531
    BLACK_AND_WHITE = 532
    XMP = 700
    IPTC = 33723
    PHOTOSHOP = 34377
    EXIF = 34665
    PROFILE = 34675
    GPS = 34853
    SUBJECT_AREA = 37396
    MAKER_NOTE = 37500
    LAYERS = 37724
    COLOR_SPACE = 40961
    EXIF_WIDTH = 40962
    EXIF_HEIGHT = 40963
    INTEROPERABILITY = 40965
    SUBJECT_LOCATION = 41492
    DNG_VERSION = 50706


BYTE, TEXT, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 1, 2, 3, 4, 5, 7, 16
# A field type's number type, and how many of those make one value.
_TYPES = {
    1: ("u1", 1), 2: ("u1", 1), 3: ("u2", 1), 4: ("u4", 1), 5: ("u4", 2), 6: ("i1", 1), 7: ("u1", 1),
    8: ("i2", 1), 9: ("i4", 1), 10: ("i4", 2), 11: ("f4", 1), 12: ("f8", 1), 13: ("u4", 1), 16: ("u8", 1),
    17: ("i8", 1), 18: ("u8", 1), 129: ("u1", 1),
}  # fmt: skip
_CHILDREN = {None: (Tag.EXIF, Tag.GPS), Tag.EXIF: (Tag.INTEROPERABILITY,)}


@dataclass(frozen=True, eq=False)
class Field:
    type: int
    values: Array
    pinned_at: int | None = None
    """Where the values already lie in the file being written, if they are not to follow their directory."""

    @classmethod
    def of(cls, field_type: int, values: bytes | ArrayLike) -> "Field":
        dtype = _TYPES[field_type][0]
        if isinstance(values, bytes):
            return cls(field_type, np.frombuffer(values, dtype))
        return cls(field_type, np.array(values, dtype, ndmin=1))


Directory: TypeAlias = dict[int, "Field | Directory"]


def numbers(directory: Directory, tag: int) -> list[int]:
    found = directory.get(tag)
    return list(found.values.tolist()) if isinstance(found, Field) else []


def number(directory: Directory, tag: int, default: int = 0) -> int:
    return (numbers(directory, tag) or [default])[0]


def blob(directory: Directory, tag: int) -> bytes:
    found = directory.get(tag)
    return found.values.tobytes() if isinstance(found, Field) else b""


def child(directory: Directory, tag: int) -> Directory:
    found = directory.get(tag)
    return found if isinstance(found, dict) else {}


@dataclass(frozen=True)
class Layout:
    order: str = "<"
    big: bool = False

    @property
    def offset(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.big else "I"))

    @property
    def count(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.big else "H"))

    @property
    def entry(self) -> struct.Struct:
        return struct.Struct(self.order + ("HHQ8s" if self.big else "HHI4s"))

    def header(self, first_directory: int) -> bytes:
        version = struct.pack(self.order + "3H", 43, 8, 0) if self.big else struct.pack(self.order + "H", 42)
        return (b"II" if self.order == "<" else b"MM") + version + self.offset.pack(first_directory)

    def pack(self, directory: Directory, start: int, following: int = 0) -> tuple[bytes, int]:
        """The bytes that belong at the even offset `start`, and the offset of the directory among them."""
        body, entries = bytearray(), []
        for tag, field in sorted(directory.items()):
            if isinstance(field, dict):
                packed, at = self.pack(field, start + len(body))
                body += packed
                field = Field.of(LONG8 if self.big else LONG, at)
            dtype, parts = _TYPES[field.type]
            data = field.values.astype(self.order + dtype).tobytes()
            if len(data) > self.offset.size:
                at = field.pinned_at or start + len(body)
                body += b"" if field.pinned_at else data + bytes(len(data) % 2)
                data = self.offset.pack(at)
            entries.append(self.entry.pack(tag, field.type, len(field.values) // parts, data))
        table = self.count.pack(len(entries)) + b"".join(entries) + self.offset.pack(following)
        return bytes(body) + table, start + len(body)


class Reader:
    """Reads the directories of a file or block. Raises ValueError where their structure is broken."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, SEEK_END)
        head = self._read(0, 8)
        if head[:2] not in (b"II", b"MM"):
            raise ValueError("no TIFF header")
        self.layout = Layout("<" if head[:2] == b"II" else ">", big=43 in head[2:4])

    def directories(self) -> Iterator[Directory]:
        offset = self.layout.offset
        (at,) = offset.unpack(self._read(offset.size, offset.size))
        seen = {0}
        while at not in seen:
            seen.add(at)
            directory, end = self._directory(at, None)
            yield directory
            (at,) = offset.unpack(self._read(end, offset.size))

    def _read(self, at: int, size: int) -> bytes:
        if not 0 <= at <= self.size - size:
            raise ValueError("points past the end")
        self._file.seek(at)
        return self._file.read(size)

    def _directory(self, at: int, parent: Tag | None) -> tuple[Directory, int]:
        layout = self.layout
        (count,) = layout.count.unpack(self._read(at, layout.count.size))
        table = self._read(at + layout.count.size, count * layout.entry.size)
        directory: Directory = {}
        for tag, field_type, length, inline in layout.entry.iter_unpack(table):
            try:
                # Layers can be larger than the picture, and only their presence matters.
                field = self._field(tag, field_type, 0 if tag == Tag.LAYERS else length, inline)
                is_child = tag in _CHILDREN.get(parent, ())
                directory[tag] = self._directory(int(field.values[0]), Tag(tag))[0] if is_child else field
            except (ValueError, LookupError):
                continue  # one broken tag is no reason to lose the others
        return directory, at + layout.count.size + len(table)

    def _field(self, tag: int, field_type: int, length: int, inline: bytes) -> Field:
        code, parts = _TYPES[field_type]
        dtype = np.dtype(self.layout.order + code)
        size = length * parts * dtype.itemsize
        if size <= len(inline):
            return Field(field_type, np.frombuffer(inline[:size], dtype))
        (at,) = self.layout.offset.unpack(inline)
        # A maker note points into itself with offsets from the start of the block, so it must not move.
        pinned_at = at if tag == Tag.MAKER_NOTE else None
        return Field(field_type, np.frombuffer(self._read(at, size), dtype), pinned_at)

"""The container of HEIC and AVIF (ISO/IEC 23008-12): what its boxes say that the decoders do not pass on."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np

from retint.io.formats.boxes import boxes
from retint.io.orientation import turned
from retint.io.raster import DamagedError

_IN_FILE = 0
"""The construction method of an item whose offsets count from the start of the file."""
_ZERO_RUN = bytes(16)
"""HEVC's coding forbids three zero bytes in a row. Some encoders leave a few between its units."""
_AV1_ZERO_RUN = bytes(256)
"""Half a disk sector. A wholly flat AV1 tile takes fewer bytes than that."""


@dataclass(frozen=True)
class Container:
    color_codes: bytes
    """The primary picture's `nclx` primaries and transfer function, as in ITU-T H.273. Empty if it has none."""
    orientation: int
    """The rotation and mirroring that decoders apply to it, as an EXIF orientation."""
    tiled: bool
    coded: list[tuple[bytes, list[tuple[int, int]]]]
    """Each HEVC or AV1 item's type, and the offsets and lengths of its extents."""


def read_container(file: BinaryIO) -> Container:
    size = file.seek(0, SEEK_END)
    meta = next((file.read(length) for name, length in boxes(file) if name == b"meta"), b"")
    parts = dict(_children(meta[4:]))
    if b"pitm" not in parts:
        raise DamagedError("no primary item")
    types, extents = _item_types(parts[b"iinf"]), _extents(parts[b"iloc"])
    coded = [(types[item], extents[item]) for item in extents if types.get(item) in (b"hvc1", b"av01")]
    if any(offset + length > size for _, listed in coded for offset, length in listed):
        raise DamagedError("an item runs past the end")

    primary, properties = int.from_bytes(parts[b"pitm"][4:]), _properties(parts[b"iprp"])
    own = properties.get(primary, [])
    of_tile = properties.get(first_tile := _first_tile(parts.get(b"iref", b""), primary), [])
    colors = [body for name, body in own + of_tile if name == b"colr" and body.startswith(b"nclx")]
    return Container(colors[0][5:8:2] if colors else b"", _orientation(own), bool(first_tile), coded)


def check_coded_items(path: Path) -> None:
    """Raise DamagedError if a tile's data is lost. libheif would leave such a tile green, and report nothing."""
    with path.open("rb") as file:
        container = read_container(file)
        for kind, extents in container.coded:
            data = b""
            for offset, length in extents:
                file.seek(offset)
                data += file.read(length or -1)
            # The AV1 decoder does report damage, which libheif passes on unless it is in a tile.
            if not _is_whole_hevc(data) if kind == b"hvc1" else container.tiled and _AV1_ZERO_RUN in data:
                raise DamagedError("a tile is lost")


def _is_whole_hevc(data: bytes) -> bool:
    """Whether the data is a series of NAL units, each after its length in 4, 2 or 1 bytes."""

    def adds_up(prefix: int) -> bool:
        at = 0
        while at < len(data):
            at += prefix + int.from_bytes(data[at : at + prefix])
        return at == len(data)

    return _ZERO_RUN not in data and any(map(adds_up, (4, 2) if len(data) > 0xFF else (4, 2, 1)))


def _children(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    stream = BytesIO(body)
    return ((name, stream.read(length)) for name, length in boxes(stream))


def _number(stream: BinaryIO, size: int) -> int:
    if len(data := stream.read(size)) < size:
        raise DamagedError("a box is too short")
    return int.from_bytes(data)


def _item_types(iinf: bytes) -> dict[int, bytes]:
    types = {}
    for _, entry in _children(iinf[8 if iinf[0] else 6 :]):
        end = 8 if entry[0] > 2 else 6
        types[int.from_bytes(entry[4:end])] = entry[end + 2 : end + 6]
    return types


def _extents(iloc: bytes) -> dict[int, list[tuple[int, int]]]:
    version, stream = iloc[0], BytesIO(iloc[6:])
    (offset_size, length_size), (base_size, index_size) = divmod(iloc[4], 16), divmod(iloc[5], 16)
    id_size, extents = 4 if version > 1 else 2, {}
    for _ in range(_number(stream, id_size)):
        item, method = _number(stream, id_size), _number(stream, 2 if version else 0)
        _number(stream, 2)  # the data reference
        base, listed = _number(stream, base_size), []
        for _ in range(_number(stream, 2)):
            _number(stream, index_size if version else 0)
            listed.append((base + _number(stream, offset_size), _number(stream, length_size)))
        if method == _IN_FILE:
            extents[item] = listed
    return extents


def _properties(iprp: bytes) -> dict[int, list[tuple[bytes, bytes]]]:
    """Each item's property boxes, in the order in which they apply."""
    listed, found = list(_children(dict(_children(iprp))[b"ipco"])), {}
    for ipma in (body for name, body in _children(iprp) if name == b"ipma"):
        stream, index_size = BytesIO(ipma[4:]), 1 + ipma[3] % 2
        essential_flag = 1 << 8 * index_size - 1
        for _ in range(_number(stream, 4)):
            item = _number(stream, 4 if ipma[0] else 2)
            indices = [_number(stream, index_size) % essential_flag for _ in range(_number(stream, 1))]
            found[item] = [listed[index - 1] for index in indices if index]
    return found


def _first_tile(iref: bytes, item: int) -> int:
    """The first item from which `item` is derived, or 0."""
    size = 4 if any(iref[:1]) else 2
    derived = (body for name, body in _children(iref[4:]) if name == b"dimg" and int.from_bytes(body[:size]) == item)
    return int.from_bytes(next(derived, b"")[size + 2 : 2 * size + 2])


def _orientation(properties: list[tuple[bytes, bytes]]) -> int:
    shown = corners = np.arange(4).reshape(2, 2)
    for name, body in properties:
        if name == b"irot":
            shown = np.rot90(shown, body[0] % 4)
        elif name == b"imir":
            shown = np.flip(shown, body[0] % 2)
    return next(n for n in range(1, 9) if np.array_equal(turned(corners, n), shown))

"""ICC device links from RGB to RGB (ICC.1:2001-04): written as version 2, read through LittleCMS."""

import struct
from pathlib import Path

import numpy as np

from retint.color.lut import Lut, identity_table
from retint.core.errors import FileError
from retint.io.luts.title import title_for

_D50 = (0xF6D6, 0x10000, 0xD32D)
_READ_SIZE = 65
"""Has every node of the usual tables of 17, 33 and 65 points."""


def device_link_bytes(lut: Lut, space: str = "sRGB", size: int | None = None) -> bytes:
    size = size or (lut.size if lut.size <= _READ_SIZE and lut.shaper is None else _READ_SIZE)
    nodes = lut.resampled(size).transpose(2, 1, 0, 3)  # in ICC tables, blue runs fastest
    straight_curves = struct.pack(">6H", *(0, 65535) * 3)
    unit_matrix = (np.eye(3) * 65536).astype(">i4").tobytes()
    table = struct.pack(">4s4x3Bx36s2H", b"mft2", 3, 3, size, unit_matrix, 2, 2) + straight_curves
    table += (nodes.clip(0, 1) * 65535).round().astype(">u2").tobytes() + straight_curves
    end = bytes(20) + _description("") + _description(space)
    tags = {
        b"desc": _description(title_for(space)),
        b"cprt": b"text" + bytes(4) + b"No copyright\0",
        b"pseq": struct.pack(">4s4xI", b"pseq", 2) + 2 * end,
        b"A2B0": table,
    }
    directory, body = struct.pack(">I", len(tags)), b""
    start = 132 + 12 * len(tags)
    for signature, content in tags.items():
        directory += struct.pack(">4sII", signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(">I4xI4s4s4s", start + len(body), 0x02400000, b"link", b"RGB ", b"RGB ")
    date = 2000, 1, 1, 0, 0, 0  # fixed, so that the same map gives the same file
    header += struct.pack(">6H4s28x3i48x", *date, b"acsp", *_D50)
    return header + directory + body


def read_device_link(path: Path) -> Lut:
    import imagecodecs

    profile = path.read_bytes()
    if profile[36:40] != b"acsp" or len(profile) < int.from_bytes(profile[:4]):
        raise FileError(f"{path}: not an ICC profile, or cut short. Export or download it again.")
    if profile[12:24] != b"linkRGB RGB ":
        raise FileError(
            f"{path}: this ICC profile is no device link from RGB to RGB. "
            "To convert pictures to a profile, use --output-profile."
        )
    # The wrapper insists on a second profile, so the link is chained to one that changes nothing.
    unchanged = device_link_bytes(Lut(identity_table(2)))
    nodes = identity_table(_READ_SIZE).reshape(_READ_SIZE, -1, 3)
    try:
        table = imagecodecs.cms_transform(nodes, profile, unchanged, colorspace="rgb", outcolorspace="rgb")
    except imagecodecs.CmsError as error:
        raise FileError(f"{path}: the device link is damaged. Export or download it again.") from error
    return Lut(table.reshape(_READ_SIZE, _READ_SIZE, _READ_SIZE, 3))


def _description(text: str) -> bytes:
    return struct.pack(">4s4xI", b"desc", len(text) + 1) + text.encode() + bytes(1 + 78)

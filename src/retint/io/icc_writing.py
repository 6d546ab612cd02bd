"""The parts of an ICC profile of version 2 (ICC.1:2001-04), as bytes."""

import struct
from collections.abc import Mapping

import numpy as np

from retint.core.arrays import Floats

_D50 = struct.pack(">3i", 0xF6D6, 0x10000, 0xD32D)
_DATE = 2000, 1, 1, 0, 0, 0
"""Fixed, so that the same content gives the same file."""

D50_TAG = b"XYZ " + bytes(4) + _D50
NO_COPYRIGHT_TAG = b"text" + bytes(4) + b"No copyright\0"


def profile_bytes(device_class: bytes, space: bytes, connection_space: bytes, tags: Mapping[bytes, bytes]) -> bytes:
    """The header, the table of tags, and their contents. Equal contents are stored once."""
    start, body = 132 + 12 * len(tags), b""
    offsets: dict[bytes, int] = {}
    for content in dict.fromkeys(tags.values()):
        offsets[content] = start + len(body)
        body += content + bytes(-len(content) % 4)
    entries = (struct.pack(">4sII", name, offsets[content], len(content)) for name, content in tags.items())
    header = struct.pack(">I4xI4s4s4s", start + len(body), 0x02400000, device_class, space, connection_space)
    header += struct.pack(">6H4s28x12s48xI", *_DATE, b"acsp", _D50, len(tags))
    return header + b"".join(entries) + body


def description_tag(text: str) -> bytes:
    plain, wide = text.encode("ascii", "replace") + b"\0", text.encode("utf-16-be", "replace") + b"\0\0"
    return struct.pack(">4s4xI", b"desc", len(plain)) + plain + struct.pack(">4xI", len(wide) // 2) + wide + bytes(70)


def table_tag(nodes: Floats, input_curves: Floats | None = None) -> bytes:
    """A lut16Type. `nodes` is (n, n, n, outputs) with the first input slowest, and `input_curves` (3, points); 0..1."""
    straight = np.array([0.0, 1.0])
    curves = np.tile(straight, (3, 1)) if input_curves is None else input_curves
    outputs, unit_matrix = nodes.shape[3], (np.eye(3) * 65536).astype(">i4").tobytes()
    head = struct.pack(">4s4x3Bx36s2H", b"mft2", 3, outputs, len(nodes), unit_matrix, curves.shape[1], 2)
    values = np.concatenate([curves.ravel(), nodes.ravel(), np.tile(straight, outputs)])
    return head + np.asarray((values.clip(0, 1) * 65535).round(), ">u2").tobytes()

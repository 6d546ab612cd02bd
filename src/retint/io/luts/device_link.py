"""ICC device links from RGB to RGB (ICC.1:2001-04): written as version 2, read through LittleCMS."""

import struct
from pathlib import Path

from retint.color.lut import Lut, identity_table
from retint.core.errors import FileError
from retint.core.wording import option
from retint.io.icc_writing import NO_COPYRIGHT_TAG, description_tag, profile_bytes, table_tag
from retint.io.luts.title import title_for

_READ_SIZE = 65
"""Has every node of the usual tables of 17, 33 and 65 points."""


def device_link_bytes(lut: Lut, space: str = "sRGB", size: int | None = None) -> bytes:
    size = size or (lut.size if lut.size <= _READ_SIZE and lut.shaper is None else _READ_SIZE)
    nodes = lut.resampled(size).transpose(2, 1, 0, 3)  # in ICC tables, blue runs fastest
    end = bytes(20) + description_tag("") + description_tag(space)
    tags = {
        b"desc": description_tag(title_for(space)),
        b"cprt": NO_COPYRIGHT_TAG,
        b"pseq": struct.pack(">4s4xI", b"pseq", 2) + 2 * end,
        b"A2B0": table_tag(nodes),
    }
    return profile_bytes(b"link", b"RGB ", b"RGB ", tags)


def read_device_link(path: Path) -> Lut:
    import imagecodecs

    profile = path.read_bytes()
    if profile[36:40] != b"acsp" or len(profile) < int.from_bytes(profile[:4]):
        raise FileError(f"{path}: not an ICC profile, or cut short. Export or download it again.")
    if profile[12:24] != b"linkRGB RGB ":
        raise FileError(
            f"{path}: this ICC profile is no device link from RGB to RGB. "
            f"To convert pictures to a profile, use {option('output_profile')}."
        )
    # The wrapper insists on a second profile, so the link is chained to one that changes nothing.
    unchanged = device_link_bytes(Lut(identity_table(2)))
    nodes = identity_table(_READ_SIZE).reshape(_READ_SIZE, -1, 3)
    try:
        table = imagecodecs.cms_transform(nodes, profile, unchanged, colorspace="rgb", outcolorspace="rgb")
    except imagecodecs.CmsError as error:
        raise FileError(f"{path}: the device link is damaged. Export or download it again.") from error
    return Lut(table.reshape(_READ_SIZE, _READ_SIZE, _READ_SIZE, 3))

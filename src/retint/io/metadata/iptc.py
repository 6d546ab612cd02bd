"""IPTC's captions and credits as XMP, for formats that have no place for the record itself."""

import re
import struct
from collections import defaultdict

from retint.io.metadata.xmp import Packet

# A data set's number, its XMP property, and the kind of list that the property is.
_PROPERTIES = {
    5: ("dc:title", "Alt"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    55: ("photoshop:DateCreated", ""),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""),
    95: ("photoshop:State", ""),
    101: ("photoshop:Country", ""),
    105: ("photoshop:Headline", ""),
    110: ("photoshop:Credit", ""),
    115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", ""),
}
_CHARACTER_SET, _UTF8 = (1, 90), b"\x1b%G"
_DATE = 55


def merged_into(xmp: bytes, record: bytes) -> bytes:
    """The XMP packet, with those of the record's fields that it lacks."""
    if not record:
        return xmp
    fields, at = defaultdict(list), 0
    while record.startswith(b"\x1c", at) and at + 5 <= len(record):
        group, number, size = struct.unpack_from(">xBBH", record, at)
        fields[group, number].append(record[at + 5 : at + 5 + size])
        at += 5 + size
    encoding = "utf-8" if _UTF8 in fields[_CHARACTER_SET] else "cp1252"

    packet = Packet(xmp)
    for number, (name, kind) in _PROPERTIES.items():
        texts = [raw.decode(encoding, "replace") for raw in fields[2, number]]
        if not texts:
            continue
        if packet.get(name) is not None:
            packet.add_default_language(name, texts[0])
        elif kind:
            packet.set_list(name, kind, texts)
        else:
            packet.set(name, re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", texts[0]) if number == _DATE else texts[0])
    return bytes(packet)

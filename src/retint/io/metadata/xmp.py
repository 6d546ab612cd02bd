"""Editing an XMP packet as text, so that everything Retint does not touch stays as its author wrote it."""

import re
from html import escape

NAMESPACE = "urn:retint:xmp:1"

_CLOSE = b"</rdf:Description>"
_END = b"</rdf:RDF>"
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF>'
    '</x:xmpmeta><?xpacket end="w"?>'
).encode()
# What is no longer true of a result: its rotation, thumbnails, layout, colour space and HDR gain map.
_STALE = (
    rb"tiff:(?:Orientation|ImageWidth|ImageLength|PhotometricInterpretation|SamplesPerPixel|BitsPerSample)"
    rb"|(?:xmp|xap):Thumbnails|exif:(?:Pixel[XY]Dimension|ColorSpace)|photoshop:(?:ICCProfile|ColorMode)"
    rb"|hdrgm:Version|Container:Directory|retint:Job"
)


def without(packet: bytes, names: bytes) -> bytes:
    """The packet less the properties that match a pattern, be they attributes or elements."""
    packet = re.sub(rb"""\s(?:%s)\s*=\s*(?:"[^"]*"|'[^']*')""" % names, b"", packet)
    packet = re.sub(rb"(?s)<(%s)(?:\s[^>]*?)?(?:/>|(?<!/)>.*?</\1\s*>)" % names, b"", packet)
    return re.sub(rb'<rdf:Description rdf:about="[^"]*" xmlns:\w+="[^"]*">' + _CLOSE, b"", packet)


def refreshed(packet: bytes) -> bytes:
    return re.sub(rb"(?<=>)\s+(?=<\?xpacket end)", b"", without(packet, _STALE))


def with_property(packet: bytes, name: str, value: str, namespace: str = NAMESPACE) -> bytes:
    """The packet, or a new one, with `prefix:Name` set."""
    declaration = f'xmlns:{name.partition(":")[0]}="{namespace}"'
    return with_description(without(packet, name.encode()), declaration, f"<{name}>{escape(value)}</{name}>")


def with_description(packet: bytes, declarations: str, elements: str) -> bytes:
    about = re.search(rb"""rdf:about=("[^"]*"|'[^']*')""", packet)  # all descriptions must agree on it
    content = f"{declarations}>{elements}".encode()
    return _appended(packet, b"<rdf:Description rdf:about=%s %s%s" % (about[1] if about else b'""', content, _CLOSE))


def with_default_language(packet: bytes, name: str, text: str) -> bytes:
    """If the property is a list of translations with no default, `text` becomes that."""
    found = re.search(rb"(?s)(<%s(?:\s[^>]*)?>\s*<rdf:Alt\s*)(?:/>|>(.*?)</rdf:Alt>)" % name.encode(), packet)
    if not found or re.search(rb"""lang\s*=\s*["']x-default""", others := found[2] or b""):
        return packet
    default = f'<rdf:li xml:lang="x-default">{escape(text)}</rdf:li>'.encode()
    return b"%s>%s%s</rdf:Alt>%s" % (packet[: found.end(1)], default, others, packet[found.end() :])


def read_property(packet: bytes, name: str) -> str | None:
    found = re.search(rb"""%s(?:=["']|>)([^"'<]*)""" % name.encode(), packet)
    return found[1].decode(errors="replace") if found else None


def merged(packet: bytes, extension: bytes) -> bytes:
    """One packet from the two parts into which JPEG splits a long one."""
    descriptions = re.search(rb"(?s)<rdf:RDF[^>]*>(.*)</rdf:RDF>", extension)
    if not descriptions:
        return packet
    return _appended(without(packet, b"xmpNote:HasExtendedXMP"), descriptions[1])


def _appended(packet: bytes, descriptions: bytes) -> bytes:
    before, _, after = (packet if _END in packet else _EMPTY).rpartition(_END)
    return before + descriptions + _END + after

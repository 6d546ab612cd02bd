"""Reading and editing XMP packets (ISO 16684-1). Properties are known by their namespace, whatever its prefix."""

import re
from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = Any

NAMESPACES = {
    "Container": "http://ns.google.com/photos/1.0/container/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "Device": "http://ns.google.com/photos/dd/1.0/device/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "retint": "urn:retint:xmp:1",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
}
"""The prefixes by which this package names properties, such as "dc:title"."""

_PREFIXES = {namespace: prefix for prefix, namespace in NAMESPACES.items()}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'
_WRAPPER = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>%s<?xpacket end="w"?>'
_BARE_AMPERSAND = re.compile(r"(?s)(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x\w+);)")
_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]")


class Packet:
    """A parsed packet. A property may be an attribute or an element, and `bytes(packet)` writes it back."""

    def __init__(self, data: bytes = b"") -> None:
        # Cameras and scripts write sloppy XML, and one flaw should not cost the captions around it.
        text = _NOT_IN_XML.sub("", data[max(data.find(b"<"), 0) :].decode(errors="replace"))
        text = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text)
        parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False, huge_tree=True)
        try:
            root = etree.fromstring(text.encode() or _EMPTY, parser)
        except etree.XMLSyntaxError:
            root = None
        if root is None or next(root.iter(_tag("rdf:RDF")), None) is None:
            root = etree.fromstring(_EMPTY)
        self._root, self._rdf = root, next(root.iter(_tag("rdf:RDF")))

    def __bytes__(self) -> bytes:
        """Empty if it has no properties."""
        for description in list(self._rdf):
            if len(description) == 0 and not set(description.keys()) - {_tag("rdf:about"), "about"}:
                self._rdf.remove(description)
        return (_WRAPPER % etree.tostring(self._root, encoding="unicode")).encode() if len(self._rdf) else b""

    def get(self, name: str) -> str | None:
        """The text of a simple property."""
        return next((text for owner in self._rdf if (text := field(owner, name)) is not None), None)

    def find_all(self, name: str) -> list[str | None]:
        """The texts of this property or field, at any depth."""
        return [field(owner, name) for owner in self.holders(name)]

    def holders(self, name: str) -> list[Element]:
        """The elements, at any depth, that have this property or field."""
        return [element for element in self._rdf.iter(etree.Element) if field(element, name) is not None]

    def elements(self, name: str) -> list[Element]:
        return list(self._rdf.iter(_tag(name)))

    def remove(self, pattern: str) -> None:
        """Remove the top-level properties whose names match a regular expression."""
        for description in self._rdf.iterchildren(etree.Element):
            for key in [key for key in description.attrib if re.fullmatch(pattern, _name(key))]:
                del description.attrib[key]
            for child in list(description.iterchildren(etree.Element)):
                if re.fullmatch(pattern, _name(child.tag)):
                    description.remove(child)

    def set(self, name: str, text: str) -> None:
        self._new_property(name).text = _NOT_IN_XML.sub("", text)

    def set_list(self, name: str, kind: str, texts: list[str]) -> None:
        """`kind` is "Bag", "Seq", or "Alt" for one text in the default language."""
        listing = etree.SubElement(self._new_property(name), _tag(f"rdf:{kind}"))
        if kind == "Alt":
            self.add_default_language(name, texts[0])
        else:
            for text in texts:
                etree.SubElement(listing, _tag("rdf:li")).text = _NOT_IN_XML.sub("", text)

    def add_default_language(self, name: str, text: str) -> None:
        """If the property is a list of translations with no default, `text` becomes that."""
        for listing in self._rdf.iterfind(f"*/{name}/rdf:Alt", NAMESPACES):
            if all(item.get(_tag("xml:lang")) != "x-default" for item in listing):
                item = etree.SubElement(listing, _tag("rdf:li"), {_tag("xml:lang"): "x-default"})
                item.text = _NOT_IN_XML.sub("", text)
                listing.insert(0, item)

    def extend(self, other: "Packet") -> None:
        self._rdf.extend(list(other._rdf))

    def _new_property(self, name: str) -> Element:
        self.remove(re.escape(name))
        prefix, about = name.partition(":")[0], _tag("rdf:about")
        subject = next((each.get(about) for each in self._rdf if each.get(about)), "")  # all must agree on it
        description = etree.SubElement(
            self._rdf, _tag("rdf:Description"), {about: subject}, {prefix: NAMESPACES[prefix]}
        )
        return etree.SubElement(description, _tag(name))


def field(owner: Element, name: str) -> str | None:
    """The text of an element's property or field."""
    text: str | None = owner.get(_tag(name), owner.findtext(_tag(name)))
    return text


def set_field(owner: Element, name: str, text: str) -> None:
    """Change a field that `owner` has."""
    if (child := owner.find(_tag(name))) is None:
        owner.set(_tag(name), text)
    else:
        child.text = text


def read_property(data: bytes, name: str) -> str | None:
    return Packet(data).get(name) if data else None


def merged(data: bytes, extension: bytes) -> bytes:
    """One packet from the two parts into which JPEG splits a long one."""
    if not extension:
        return data
    packet = Packet(data)
    packet.remove("xmpNote:HasExtendedXMP")
    packet.extend(Packet(extension))
    return bytes(packet)


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _name(tag: str) -> str:
    namespace, _, local = tag.removeprefix("{").rpartition("}")
    return f"{_PREFIXES.get(namespace, namespace)}:{local}" if namespace else local

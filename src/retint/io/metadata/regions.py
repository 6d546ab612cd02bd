"""Faces and other regions that XMP marks in the stored pixels, moved to where they lie in the upright picture."""

from math import isfinite

from retint.io.metadata.xmp import Element, Packet, field, set_field
from retint.io.orientation import Turn, is_sideways


def turn_regions(packet: Packet, turn: Turn) -> None:
    """`turn` has the picture's stored size in pixels."""
    if _describes_upright_picture(packet, turn):
        return
    relative = Turn(turn.orientation)
    _turn_mwg(packet, turn, relative)
    _turn_microsoft(packet, relative)
    _turn_iptc(packet, turn, relative)


def _describes_upright_picture(packet: Packet, turn: Turn) -> bool:
    """Some programs tag faces in the picture as shown, and then give its shown size as the one that applies."""
    sizes = (_numbers(owner, "stDim:w", "stDim:h") for owner in _structures(packet, "mwg-rs:AppliedToDimensions"))
    width, height = next(filter(None, sizes), (0, 0))
    return is_sideways(turn.orientation) and (width - height) * (turn.width - turn.height) < 0


def _turn_mwg(packet: Packet, in_pixels: Turn, relative: Turn) -> None:
    """The Metadata Working Group's areas have a centre, and may have a size."""
    for owner in _structures(packet, "mwg-rs:AppliedToDimensions"):
        if size := _numbers(owner, "stDim:w", "stDim:h"):
            in_pixels = Turn(relative.orientation, *size)
            _write(owner, ("stDim:w", "stDim:h"), relative.size(*size))
    for area in _structures(packet, "mwg-rs:Area"):
        turn = in_pixels if field(area, "stArea:unit") == "pixel" else relative
        if centre := _numbers(area, "stArea:x", "stArea:y"):
            _write(area, ("stArea:x", "stArea:y"), turn.point(*centre))
        if size := _numbers(area, "stArea:w", "stArea:h"):
            _write(area, ("stArea:w", "stArea:h"), turn.size(*size))


def _turn_microsoft(packet: Packet, relative: Turn) -> None:
    """Microsoft's rectangle is one text: left, top, width, height."""
    for region in packet.holders("MPReg:Rectangle"):
        if len(values := _parsed((field(region, "MPReg:Rectangle") or "").split(","))) == 4:
            set_field(region, "MPReg:Rectangle", ", ".join(map(_text, relative.rectangle(*values))))


def _turn_iptc(packet: Packet, in_pixels: Turn, relative: Turn) -> None:
    """IPTC's boundaries are rectangles, circles whose radius counts along x, or polygons."""
    names = x, y, _, _ = tuple(f"Iptc4xmpExt:rb{letter}" for letter in "XYWH")
    for boundary in packet.holders("Iptc4xmpExt:rbUnit"):
        turn = in_pixels if field(boundary, "Iptc4xmpExt:rbUnit") == "pixel" else relative
        for shape in boundary.iter("{*}*"):
            if rectangle := _numbers(shape, *names):
                _write(shape, names, turn.rectangle(*rectangle))
            elif point := _numbers(shape, x, y):
                _write(shape, (x, y), turn.point(*point))
        if turn is relative and (radius := _numbers(boundary, "Iptc4xmpExt:rbRx")):
            upright_width = in_pixels.size(in_pixels.width, in_pixels.height)[0]
            _write(boundary, ("Iptc4xmpExt:rbRx",), (radius[0] * in_pixels.width / upright_width,))


def _structures(packet: Packet, name: str) -> list[Element]:
    """The elements that can hold a structure's fields: its own, and an rdf:Description inside it."""
    return [owner for element in packet.elements(name) for owner in (element, *element.iterchildren("{*}Description"))]


def _numbers(owner: Element, *names: str) -> tuple[float, ...]:
    return _parsed([field(owner, name) or "" for name in names])


def _parsed(texts: list[str]) -> tuple[float, ...]:
    """Empty unless all are numbers."""
    try:
        values = tuple(map(float, texts))
    except ValueError:
        return ()
    return values if all(map(isfinite, values)) else ()


def _write(owner: Element, names: tuple[str, ...], values: tuple[float, ...]) -> None:
    for name, value in zip(names, values, strict=True):
        set_field(owner, name, _text(value))


def _text(value: float) -> str:
    return f"{value:.7f}".rstrip("0").rstrip(".")

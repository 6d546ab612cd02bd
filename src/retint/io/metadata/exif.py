"""EXIF and TIFF tags that describe a picture, as opposed to those that lay out its pixels."""

from dataclasses import replace
from io import BytesIO

import numpy as np

from retint.io.metadata.ifd import LONG, RATIONAL, SHORT, Directory, Field, Layout, Reader, Tag, child, number, numbers
from retint.io.orientation import Turn

PREFIX = b"Exif\0\0"

# Document and page name, description, make, model, page number, software, date, artist, host, ratings,
# picture ID, copyright, date taken, Windows' title to subject, and the two child directories.
_DESCRIPTIVE = {
    269, 285, 270, 271, 272, 297, 305, 306, 315, 316, 18246, 18249, 32781, 33432, 36867,
    *range(40091, 40096), Tag.EXIF, Tag.GPS,
}  # fmt: skip
_SRGB, _UNCALIBRATED = 1, 0xFFFF
_FARTHEST_PIN = 0xFFFF


def parse_block(block: bytes) -> tuple[Directory, str]:
    """The main directory of an EXIF block and its byte order. The thumbnail's directory is left behind."""
    try:
        reader = Reader(BytesIO(block.removeprefix(PREFIX)))
        return next(reader.directories(), {}), reader.layout.order
    except ValueError:
        return {}, "<"


def descriptive(tags: Directory) -> Directory:
    return {tag: field for tag, field in tags.items() if tag in _DESCRIPTIVE}


def orientation(tags: Directory) -> int:
    stated = number(tags, Tag.ORIENTATION)
    return int(stated) if stated in range(1, 9) else 1


def resolution(tags: Directory) -> tuple[float, float] | None:
    """Dots per inch across and down."""
    across, down = numbers(tags, Tag.X_RESOLUTION), numbers(tags, Tag.Y_RESOLUTION)
    per_inch = {2: 1.0, 3: 2.54}.get(number(tags, Tag.RESOLUTION_UNIT, 2))
    if not per_inch or len(across) != 2 or len(down) != 2 or min(across + down) <= 0:
        return None
    return per_inch * across[0] / across[1], per_inch * down[0] / down[1]


def resolution_tags(dpi: tuple[float, float] | None) -> Directory:
    if dpi is None:
        return {}
    across, down = (Field.of(RATIONAL, [round(min(dots, 4e6) * 1000), 1000]) for dots in dpi)
    return {Tag.X_RESOLUTION: across, Tag.Y_RESOLUTION: down, Tag.RESOLUTION_UNIT: Field.of(SHORT, 2)}


def says_adobe_rgb(tags: Directory) -> bool:
    """Cameras set to Adobe RGB embed no profile, and say so only by this index."""
    exif = child(tags, Tag.EXIF)
    index = numbers(child(exif, Tag.INTEROPERABILITY), Tag.INTEROPERABILITY_INDEX)
    return index[:3] == list(b"R03") and number(exif, Tag.COLOR_SPACE) != _SRGB


def describing_result(tags: Directory, width: int, height: int, *, is_srgb: bool) -> Directory:
    """The tags, with what they say of size and colour space brought up to date."""
    if not (exif := dict(child(tags, Tag.EXIF))):
        return tags
    if says_adobe_rgb(tags):
        del exif[Tag.INTEROPERABILITY]
    current = {
        Tag.EXIF_WIDTH: Field.of(LONG, width),
        Tag.EXIF_HEIGHT: Field.of(LONG, height),
        Tag.COLOR_SPACE: Field.of(SHORT, _SRGB if is_srgb else _UNCALIBRATED),
    }
    return tags | {Tag.EXIF: exif | {tag: field for tag, field in current.items() if tag in exif}}


def with_subject_turned(tags: Directory, turn: Turn) -> Directory:
    """The camera gives its subject's centre in stored pixels, and may add a diameter, or a width and a height."""
    exif = dict(child(tags, Tag.EXIF))
    for tag in (Tag.SUBJECT_AREA, Tag.SUBJECT_LOCATION):
        if len(values := numbers(exif, tag)) >= 2:
            size = turn.size(*values[2:]) if len(values) == 4 else values[2:]
            exif[tag] = Field.of(SHORT, np.nan_to_num([*turn.point(*values[:2]), *size]).clip(0, 0xFFFF))
    return tags | {Tag.EXIF: exif} if exif else tags


def place_maker_note(tags: Directory, start: int) -> tuple[Directory, bytes]:
    """The tags, and the bytes to write at `start` so that their maker note lies where it did."""
    exif = child(tags, Tag.EXIF)
    note = exif.get(Tag.MAKER_NOTE)
    if not isinstance(note, Field) or note.pinned_at is None:
        return tags, b""
    if not start <= note.pinned_at <= _FARTHEST_PIN:
        return tags | {Tag.EXIF: exif | {Tag.MAKER_NOTE: replace(note, pinned_at=None)}}, b""
    placed = bytes(note.pinned_at - start) + note.values.tobytes()
    return tags, placed + bytes(len(placed) % 2)


def without_maker_note(tags: Directory) -> Directory:
    exif = {tag: field for tag, field in child(tags, Tag.EXIF).items() if tag != Tag.MAKER_NOTE}
    return tags | {Tag.EXIF: exif} if exif else tags


def pack_block(tags: Directory, order: str, dpi: tuple[float, float] | None) -> bytes:
    """An EXIF block for upright pixels, without its prefix."""
    layout, start = Layout(order), 8
    required: Directory = {Tag.ORIENTATION: Field.of(SHORT, 1), Tag.CHROMA_POSITION: Field.of(SHORT, 1)}
    tags, note = place_maker_note(tags | resolution_tags(dpi) | required, start)
    packed, first = layout.pack(tags, start + len(note))
    return layout.header(first) + note + packed

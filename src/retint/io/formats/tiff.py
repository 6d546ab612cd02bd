"""TIFF: every page, with its tags. Written with Deflate, and as BigTIFF only past 4 GB."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from retint.core.arrays import Pixels
from retint.io.formats import tiff_integrity, vips, ycbcr
from retint.io.metadata import exif
from retint.io.metadata.ifd import (
    BYTE,
    LONG,
    LONG8,
    SHORT,
    TEXT,
    UNDEFINED,
    Directory,
    Field,
    Layout,
    Reader,
    Tag,
    blob,
    number,
    numbers,
)
from retint.io.metadata.record import IPTC, Metadata, parse_resources
from retint.io.orientation import turned
from retint.io.raster import (
    ALPHA,
    CHANNELS,
    UNSPECIFIED,
    DamagedError,
    Model,
    OutputPage,
    Raster,
    UnsupportedError,
    check_size,
    checked_reader,
    dtype_for,
    whole_reader,
)

CLASSIC_LIMIT = 2**32

_WHITE_IS_ZERO, _PALETTE, _TRANSPARENCY_MASK, _YCBCR, _CIELAB = 0, 3, 4, 6, 8
_MODELS: dict[int, Model] = {0: "grey", 1: "grey", 2: "rgb", 3: "rgb", 4: "grey", 5: "cmyk", 6: "rgb", 8: "lab"}
_PHOTOMETRICS = {"grey": 1, "rgb": 2, "cmyk": 5}
_UNSIGNED, _FLOAT = 1, 3
_THUMBNAIL, _MASK = 1, 4
"""Flags of the subfile type. Film scanners mark their infrared page as a mask."""
_UNCOMPRESSED, _OLD_JPEG, _JPEG, _DEFLATE, _PACKBITS, _OLD_DEFLATE = 1, 6, 7, 8, 32773, 32946
_RUN_LENGTH_CODINGS = (2, 3, 4, 32771, _PACKBITS)
"""CCITT's fax codings and PackBits. libtiff only warns where their data is lost."""
_LIBVIPS_CODINGS = (_UNCOMPRESSED, 5, _JPEG, _DEFLATE, _OLD_DEFLATE, 32766, 32809, 50001, *_RUN_LENGTH_CODINGS)
"""Among them LZW, NeXT, ThunderScan and WebP. tifffile decodes the others."""
_LARGE_STRIP_BYTES = 32 << 20
_HEADER_ROOM = 16


def read(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        reader = Reader(file)
        pages = list(enumerate(reader.directories()))
        file.seek(8)
        if Tag.DNG_VERSION in pages[0][1] or file.read(3) == b"CR\2" or _is_preview_of_raw(pages):
            raise UnsupportedError("is a camera's raw file. Develop it to a TIFF first.")
    full = [(index, tags) for index, tags in pages if not number(tags, Tag.SUBFILE_TYPE) & _THUMBNAIL]
    masks = [(index, tags) for index, tags in full if number(tags, Tag.SUBFILE_TYPE) & _MASK]
    pictures = {index: _raster(path, index, tags, reader) for index, tags in full if index not in dict(masks)}
    if not pictures:
        return [_raster(path, index, tags, reader) for index, tags in full or pages]
    for index, tags in masks:
        owner = max((each for each in pictures if each < index), default=min(pictures))
        orientation: Directory = {Tag.ORIENTATION: Field.of(SHORT, pictures[owner].metadata.orientation)}
        mask = _raster(path, index, orientation | tags, reader)
        pictures[owner] = replace(pictures[owner], masks=(*pictures[owner].masks, mask))
    return list(pictures.values())


def _is_preview_of_raw(pages: list[tuple[int, Directory]]) -> bool:
    return all(number(tags, Tag.SUBFILE_TYPE) & _THUMBNAIL and Tag.SUB_PAGES in tags for _, tags in pages)


def _raster(path: Path, index: int, tags: Directory, reader: Reader) -> Raster:
    width, height = number(tags, Tag.WIDTH), number(tags, Tag.HEIGHT)
    check_size(width, height)
    segments = tiff_integrity.segments(tags, reader.size)
    photometric, bits = number(tags, Tag.PHOTOMETRIC, 1), number(tags, Tag.BITS, 1)
    is_float = (sample_format := number(tags, Tag.SAMPLE_FORMAT, _UNSIGNED)) == _FLOAT
    if photometric not in _MODELS or not (is_float or (sample_format == _UNSIGNED and bits <= 16)):
        raise UnsupportedError("holds measurements or raw sensor data. Save it as 8 or 16 bits of grey or RGB.")
    model, samples = _MODELS[photometric], number(tags, Tag.SAMPLES, 1)
    dtype = np.dtype(np.float32) if is_float else dtype_for(bits)
    extra_count = samples - (1 if photometric == _PALETTE else CHANNELS[model])
    if extra_count < 0:
        raise DamagedError("too few channels")
    kinds = numbers(tags, Tag.EXTRA_SAMPLES) + [UNSPECIFIED] * extra_count

    compression = number(tags, Tag.COMPRESSION)
    if compression == _OLD_JPEG:
        strips = whole_reader(partial(_decode_old_jpeg, path, index, exif.orientation(tags), samples))
        strips = checked_reader(partial(tiff_integrity.check_old_jpeg, path, segments), strips)
    elif _needs_tifffile(tags):
        strips = partial(_read_with_tifffile, path, index)
    else:
        options = {"page": index, "unlimited": True}  # or one strip of over 50 MB is refused
        strips = partial(vips.read_strips, path, "tiff", options)
        if compression in _RUN_LENGTH_CODINGS:
            strips = partial(_read_run_lengths, path, segments, options)
        if photometric == _YCBCR:
            strips = partial(ycbcr.read_as_rgb, strips, tags)
        if photometric == _PALETTE:  # libvips narrows a palette to grey or to 8 bits where it can
            image = vips.load(path, "tiff", options)
            model, dtype = "grey" if image.bands < 3 else "rgb", np.dtype(vips.DTYPES[image.format])
    if compression == _JPEG:
        strips = checked_reader(partial(tiff_integrity.check_jpeg, path, segments, blob(tags, Tag.JPEG_TABLES)), strips)
    return Raster(
        width=width,
        height=height,
        model=model,
        dtype=dtype,
        extras=tuple(ALPHA if kind else UNSPECIFIED for kind in kinds[:extra_count]),
        metadata=_metadata(tags, reader.layout.order),
        bilevel_mask=photometric == _TRANSPARENCY_MASK,
        read=strips,
        streams=compression != _OLD_JPEG and len(segments) > samples and number(tags, Tag.PLANAR) != 2,
        caveat="has Photoshop layers; the result is flat." if Tag.LAYERS in tags else "",
    )


def _metadata(tags: Directory, order: str) -> Metadata:
    resources = parse_resources(blob(tags, Tag.PHOTOSHOP)) | parse_resources(blob(tags, Tag.IPTC))
    if blob(tags, Tag.DESCRIPTION).startswith((b'{"shape":', b"ImageJ=")):  # a layout, not a caption
        tags = {tag: field for tag, field in tags.items() if tag != Tag.DESCRIPTION}
    found = Metadata(profile=blob(tags, Tag.PROFILE), xmp=blob(tags, Tag.XMP), resources=resources)
    return found.with_tags(tags, order)


def _needs_tifffile(tags: Directory) -> bool:
    photometric, bits, samples = (number(tags, tag, 1) for tag in (Tag.PHOTOMETRIC, Tag.BITS, Tag.SAMPLES))
    if photometric == _TRANSPARENCY_MASK or number(tags, Tag.COMPRESSION, _UNCOMPRESSED) not in _LIBVIPS_CODINGS:
        return True
    if photometric in (_PALETTE, _YCBCR):
        return False
    if photometric == _CIELAB or (photometric == _WHITE_IS_ZERO and bits > 16):
        return True
    if bits not in (8, 16, 32) and not (bits in (1, 2, 4) and samples == 1):
        return True
    if number(tags, Tag.PLANAR, 1) == 2 and samples > 1:
        return Tag.TILE_OFFSETS in tags
    # tifffile holds a whole strip in memory, and some programs write just one.
    small_strips = number(tags, Tag.STRIP_SIZES) < _LARGE_STRIP_BYTES
    return number(tags, Tag.COMPRESSION) in (_DEFLATE, _OLD_DEFLATE) and small_strips


def _read_with_tifffile(path: Path, index: int, rows: int, shrink: int) -> Iterator[Pixels]:
    from retint.io.formats.tiff_segments import read_strips

    return read_strips(path, index, rows)


def _read_run_lengths(
    path: Path, segments: list[tuple[int, int]], options: dict[str, int], rows: int, shrink: int
) -> Iterator[Pixels]:
    """Healthy scans draw warnings too, so these only count where zeros suggest a lost sector."""
    fail_on = "warning" if tiff_integrity.has_zero_run(path, segments) else "error"
    return vips.read_strips(path, "tiff", {**options, "fail_on": fail_on}, rows, shrink)


def _decode_old_jpeg(path: Path, index: int, orientation: int, samples: int) -> Pixels:
    """libtiff decodes it through its RGBA interface, which applies an orientation's mirroring but not its turn."""
    from imagecodecs import tiff_decode

    mirrored = np.atleast_3d(tiff_decode(path.read_bytes(), index))
    return turned(mirrored, (orientation - 1) % 4 + 1)[..., :samples]


def write(file: BinaryIO, outputs: Sequence[OutputPage], quality: int | None) -> None:
    """The directories go last, when it is known whether their offsets fit in 32 bits."""
    file.write(bytes(_HEADER_ROOM))
    pages = []
    for output in outputs:
        pages.append(_write_page(file, output))
        pages += [_write_page(file, mask) | {Tag.SUBFILE_TYPE: Field.of(LONG, _MASK)} for mask in output.masks]
    file.write(bytes(file.tell() % 2))
    start = file.tell()
    room = sum(len(Layout(big=True).pack(tags, start)[0]) for tags in pages)
    layout = Layout(big=start + room >= CLASSIC_LIMIT)
    following = 0
    for tags in reversed(pages):
        if not layout.big:
            tags |= {tag: Field.of(LONG, numbers(tags, tag)) for tag in (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES)}
        packed, following = layout.pack(tags, file.tell(), following)
        file.write(packed)
    file.seek(0)
    file.write(layout.header(following))


def _write_page(file: BinaryIO, output: OutputPage) -> Directory:
    from imagecodecs import deflate_encode

    tags, note = exif.place_maker_note(output.metadata.tags, file.tell())
    file.write(note)
    is_float = output.dtype.kind == "f"
    offsets: list[int] = []
    sizes: list[int] = []

    def encode(strip: Pixels, top: int) -> bytes:
        stored = strip.astype(strip.dtype.newbyteorder("<"), order="C")
        if output.bilevel_mask:
            stored = np.packbits(strip[..., 0] > 0, axis=1)
        elif not is_float:
            np.subtract(strip[:, 1:], strip[:, :-1], out=stored[:, 1:])
        return bytes(deflate_encode(stored.tobytes(), 2))  # higher levels gain little on grain

    def append(packed: bytes) -> None:
        offsets.append(file.tell())
        sizes.append(file.write(packed))

    output.render(encode, append)
    shorts = {
        Tag.BITS: [1 if output.bilevel_mask else 8 * output.dtype.itemsize] * output.channels,
        Tag.COMPRESSION: [_DEFLATE],
        Tag.PHOTOMETRIC: [_TRANSPARENCY_MASK if output.bilevel_mask else _PHOTOMETRICS[output.model]],
        Tag.ORIENTATION: [1],
        Tag.SAMPLES: [output.channels],
        Tag.PLANAR: [1],
        Tag.PREDICTOR: [1 if is_float or output.bilevel_mask else 2],
        Tag.EXTRA_SAMPLES: list(output.extras),
        Tag.SAMPLE_FORMAT: [_FLOAT if is_float else _UNSIGNED] * output.channels,
    }
    layout: Directory = {tag: Field.of(SHORT, values) for tag, values in shorts.items() if values}
    layout |= {
        Tag.WIDTH: Field.of(LONG, output.width),
        Tag.HEIGHT: Field.of(LONG, output.height),
        Tag.ROWS_PER_STRIP: Field.of(LONG, min(output.rows, output.height)),
        Tag.STRIP_OFFSETS: Field.of(LONG8, offsets),
        Tag.STRIP_SIZES: Field.of(LONG8, sizes),
    }
    return _metadata_tags(output.metadata) | tags | layout


def _metadata_tags(metadata: Metadata) -> Directory:
    comments = b"\n".join(metadata.comments())
    blobs = {
        Tag.DESCRIPTION: (TEXT, comments and comments + b"\0"),
        Tag.XMP: (BYTE, metadata.xmp),
        Tag.IPTC: (UNDEFINED, metadata.iptc),
        Tag.PHOTOSHOP: (BYTE, metadata.photoshop_block() if set(metadata.resources) - {IPTC} else b""),
        Tag.PROFILE: (UNDEFINED, metadata.profile),
    }
    tags: Directory = {tag: Field.of(field_type, data) for tag, (field_type, data) in blobs.items() if data}
    return tags | exif.resolution_tags(metadata.dpi)

"""Everything in a picture file but its pixels, in one form for all formats."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from retint.io.metadata import exif, iptc, xmp
from retint.io.metadata.ifd import Directory
from retint.io.metadata.regions import turn_regions
from retint.io.orientation import Turn, is_sideways

METRES_PER_INCH = 0.0254
IPTC = 1028
# Photoshop's resources that stay true: caption, IPTC, copyright flag, URL, IPTC digest.
_LASTING_RESOURCES = {1008, IPTC, 1034, 1035, 1061}
_PATH_RESOURCES = range(2000, 3000)
ESTIMATED, METHOD, JOB = "retint:ColorsEstimated", "retint:Method", "retint:Job"
SOURCE_TYPE = "Iptc4xmpExt:DigitalSourceType"
_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
_EDITED_BY_MODEL, _MADE_BY_MODEL = "compositeWithTrainedAlgorithmicMedia", "trainedAlgorithmicMedia"

# XMP properties that are not true of a result, as regular expressions.
_STALE = "|".join(
    [
        # The old file's identity, layout and colour space.
        "xmpMM:InstanceID|retint:Job|dc:format|xmp:Thumbnails|(tiff|exif):NativeDigest",
        "tiff:(Orientation|ImageWidth|ImageLength|PhotometricInterpretation|SamplesPerPixel|BitsPerSample)",
        "tiff:(Compression|PlanarConfiguration|YCbCr.*|ReferenceBlackWhite)",
        "exif:(Pixel[XY]Dimension|ColorSpace)|photoshop:(ICCProfile|ColorMode)",
        # Gain maps, depth maps and the clip of a motion photo.
        "(hdrgm|Container|Device|GDepth):.*|GCamera:(MotionPhoto|MicroVideo).*",
    ]
)
_STALE_WHEN_TURNED = "crs:(HasCrop|Crop.*)|exif:Subject(Area|Location)"
_STALE_WHEN_SIDEWAYS = "tiff:[XY]Resolution"
_STALE_WHEN_COLORIZED = "crs:(ConvertToGrayscale|GrayMixer.*|AutoGrayscaleMix|Treatment)"
"""Camera Raw and Lightroom would show the result in grey again."""


@dataclass(frozen=True)
class Metadata:
    profile: bytes = b""
    orientation: int = 1
    dpi: tuple[float, float] | None = None
    tags: Directory = field(default_factory=dict)
    byte_order: str = "<"
    xmp: bytes = b""
    resources: Mapping[int, tuple[bytes, bytes]] = field(default_factory=dict)
    """Photoshop's image resources, each with its name. One of them is the IPTC record."""
    texts: tuple[tuple[bytes, bytes], ...] = ()
    """PNG's keywords with their UTF-8 texts, and JPEG's comments under the keyword "Comment"."""
    subsampled: bool = False
    """The source was a JPEG with colour at half resolution."""
    lossless: bool = False
    """The source was a lossless WebP."""
    ten_bit: bool = False
    """The source was an AVIF or HEIC of 10 bits, which more programs read than 12."""
    trailing_clip: bool = False
    """The source was a JPEG whose trailer lists a motion photo's clip."""

    def with_tags(self, tags: Directory, byte_order: str) -> "Metadata":
        return replace(
            self,
            orientation=exif.orientation(tags),
            dpi=self.dpi or exif.resolution(tags),
            tags=exif.descriptive(tags),
            byte_order=byte_order,
        )

    def with_exif(self, block: bytes) -> "Metadata":
        return self.with_tags(*exif.parse_block(block))

    @property
    def iptc(self) -> bytes:
        return self.resources.get(IPTC, (b"", b""))[1]

    def comments(self) -> list[bytes]:
        """The texts, for a format that has no keywords."""
        return [text if keyword == b"Comment" else keyword + b": " + text for keyword, text in self.texts]

    def exif_block(self, *, always: bool = False) -> bytes:
        """Empty if there are no tags, unless the format `always` needs EXIF to state a resolution."""
        needed = self.tags or (always and self.dpi)
        return exif.pack_block(self.tags, self.byte_order, self.dpi) if needed else b""

    def xmp_with_iptc(self) -> bytes:
        return iptc.merged_into(self.xmp, self.iptc)

    def photoshop_block(self) -> bytes:
        return b"".join(
            b"8BIM%s%s%s%s" % (key.to_bytes(2), _even(bytes([len(name)]) + name), len(data).to_bytes(4), _even(data))
            for key, (name, data) in self.resources.items()
        )

    def has_motion_clip(self) -> bool:
        packet = xmp.Packet(self.xmp)
        flagged = "1" in (packet.get("GCamera:MotionPhoto"), packet.get("GCamera:MicroVideo"))
        return flagged or "MotionPhoto" in packet.find_all("Item:Semantic") or self.trailing_clip

    def with_positions_turned(self, turn: Turn) -> "Metadata":
        """With faces and other marked places moved as the pixels are."""
        if turn.orientation == 1:
            return self
        packet = xmp.Packet(self.xmp)
        turn_regions(packet, turn)
        packet.remove(_STALE_WHEN_TURNED)
        if is_sideways(turn.orientation):
            packet.remove(_STALE_WHEN_SIDEWAYS)
        return replace(self, xmp=bytes(packet), tags=exif.with_subject_turned(self.tags, turn))

    def upright(self, width: int, height: int) -> "Metadata":
        """As it applies once the pixels, stored at this size, have been turned and given new colours."""
        moved = self.with_positions_turned(Turn(self.orientation, width, height))
        packet = xmp.Packet(moved.xmp)
        packet.remove(_STALE)
        kept = _LASTING_RESOURCES.union(_PATH_RESOURCES if self.orientation == 1 else ())
        return replace(
            moved,
            orientation=1,
            dpi=self.dpi[::-1] if self.dpi and is_sideways(self.orientation) else self.dpi,
            xmp=bytes(packet),
            resources={key: resource for key, resource in self.resources.items() if key in kept},
        )

    def stripped(self) -> "Metadata":
        """Only what is needed to show and print the picture, and the warning that its colours are a guess."""
        bare = replace(self, tags={}, xmp=b"", resources={}, texts=())
        return bare.noting(estimated=xmp.read_property(self.xmp, METHOD))

    def noting(self, *, estimated: str | None = None, job: str | None = None) -> "Metadata":
        """With the method that estimated the colours, or the stamp of the batch that made the file."""
        if not estimated and not job:
            return self
        packet = xmp.Packet(self.xmp)
        if estimated:
            packet.remove(_STALE_WHEN_COLORIZED)
            if "True" in packet.find_all("crs:ConvertToGrayscale"):
                packet.remove("crs:Look")  # a monochrome profile has the setting among its own
            packet.set(ESTIMATED, "True")
            packet.set(METHOD, estimated)
            if packet.get(SOURCE_TYPE) != _SOURCE_TYPES + _MADE_BY_MODEL:
                packet.set(SOURCE_TYPE, _SOURCE_TYPES + _EDITED_BY_MODEL)
        if job:
            packet.set(JOB, job)
        return replace(self, xmp=bytes(packet))


def metric_dpi(dots_per_metre: float) -> float:
    """Whole dots per metre cannot say 300 dpi exactly, but that is what they mean."""
    dpi = dots_per_metre * METRES_PER_INCH
    return round(dpi) if dpi > 1 and abs(dpi - round(dpi)) < METRES_PER_INCH else dpi


def parse_resources(block: bytes) -> dict[int, tuple[bytes, bytes]]:
    """Photoshop's resource block, or a bare IPTC record."""
    if block.startswith(b"\x1c"):
        return {IPTC: (b"", block)}
    resources, at = {}, 0
    while block.startswith(b"8BIM", at) and at + 12 <= len(block):
        key, name_length = struct.unpack_from(">HB", block, at + 4)
        start = at + 12 + name_length // 2 * 2
        size = int.from_bytes(block[start - 4 : start])
        resources[key] = block[at + 7 : at + 7 + name_length], block[start : start + size]
        at = start + size + size % 2
    return resources


def _even(data: bytes) -> bytes:
    return data + bytes(len(data) % 2)

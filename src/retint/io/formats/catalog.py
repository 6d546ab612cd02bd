"""The picture formats: how each is recognised, and what it can hold."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from retint.core.errors import UsageError


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    magic: bytes
    """A pattern for the first bytes."""
    bits: int = 0
    """The deepest samples that Retint writes in it: 32 is float, and 0 means that it is only read."""
    longest_side: int = 2**31 - 1
    models: tuple[str, ...] = ("rgb",)
    alpha: bool = True

    @property
    def codec(self) -> ModuleType:
        """The module with its `read` and `write`."""
        return import_module(f"retint.io.formats.{self.name}")


JPEG = Format("jpeg", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", 8, 65_500, ("rgb", "grey", "cmyk"), False)
PNG = Format("png", (".png",), rb"\x89PNG", 16, models=("rgb", "grey"))
TIFF = Format("tiff", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", 32, models=("rgb", "grey", "cmyk"))
FORMATS = (
    JPEG,
    PNG,
    TIFF,
    Format("webp", (".webp",), rb"RIFF....WEBP", 8, 16_383),
    Format("avif", (".avif",), rb"....ftyp(....){0,8}?avi[fs]", 16, 16_384),
    Format("jp2", (".jp2", ".jpf", ".jpx", ".j2k", ".j2c"), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", 16),
    Format("heic", (".heic", ".heif", ".hif"), rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)"),
    Format("gif", (".gif",), rb"GIF8[79]a"),
    Format("bmp", (".bmp", ".dib"), rb"BM"),
)
BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes}
WRITTEN = tuple(known.name for known in FORMATS if known.bits)
UNREAD_SUFFIXES = frozenset(
    (".dng", ".crw", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2", ".rwl", ".pef",
     ".srw", ".x3f", ".3fr", ".fff", ".iiq", ".erf", ".kdc", ".dcr", ".mrw", ".mef", ".mos",
     ".dpx", ".cin", ".exr", ".hdr", ".sgi", ".psd", ".psb", ".xcf", ".jxl", ".jxr", ".qoi", ".dcm", ".fits",
     ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm", ".tga", ".pcx", ".pcd", ".pct", ".pict", ".mpo", ".jps")
)  # fmt: skip
"""Pictures in other formats. A user should hear that these were passed over."""
VIDEO_SUFFIXES = frozenset(
    (
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".mpg",
        ".mpeg",
        ".mts",
        ".m2ts",
        ".wmv",
        ".mxf",
        ".ogv",
        ".ts",
        ".vob",
        ".dv",
        ".3gp",
        ".flv",
    )
)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def recognize(path: Path) -> Format | None:
    """A file's format, by its content: suffixes are sometimes wrong."""
    with path.open("rb") as file:
        return recognize_content(file.read(64))


def recognize_content(content: bytes) -> Format | None:
    return next((known for known in FORMATS if re.match(known.magic, content[:64], re.DOTALL)), None)


def writable_format(name: str) -> Format:
    """The format with this name or suffix."""
    found = BY_SUFFIX.get("." + name.lower().removeprefix("."))
    if found is None or not found.bits:
        raise UsageError(f"Pictures cannot be written as {name!r}. Use one of {', '.join(WRITTEN)}.")
    return found

"""ICC profiles as bytes: the built-in ones, and converting pixels between two of them with Little CMS."""

import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Pixels
from retint.core.errors import FileError
from retint.core.files import PathLike
from retint.io.raster import Model, to_dtype

NAMES = ("srgb", "p3", "adobe-rgb", "prophoto")
D65 = (0.3127, 0.3290)
BT2020_PRIMARIES = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)

_MODELS: dict[bytes, Model] = {b"GRAY": "grey", b"RGB ": "rgb", b"CMYK": "cmyk", b"Lab ": "lab"}
_CMS_NAMES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk", b"Lab ": "lab", b"XYZ ": "xyz"}
_RELATIVE_COLORIMETRIC = 1
_FINE_TABLES, _BLACK_POINT_COMPENSATION = 0x0400, 0x2000
_LARGEST_PROFILE = 16_000_000  # what JPEG's 255 segments hold


def profile_model(profile: bytes) -> Model | None:
    return _MODELS.get(profile[16:20]) if profile[36:40] == b"acsp" else None


@cache
def built_in(name: str) -> bytes:
    """One of NAMES, "cmyk" for files that name no press, or the connection spaces "xyz" and "lab4"."""
    if name in ("srgb", "p3", "cmyk"):
        import pyvips

        return bytes(pyvips.Image.profile_load(name))
    if name == "prophoto":
        return matrix_profile(
            [0.3457, 0.3585],
            [0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001],
            1.8,
            "ProPhoto RGB (compatible)",
        )
    from imagecodecs import cms_profile

    return _undated(cms_profile(name.replace("-", "")))


def matrix_profile(white: Sequence[float], primaries: Sequence[float], gamma: float | None, name: str) -> bytes:
    """From the x and y of white, and of red, green and blue. With no `gamma`, it has sRGB's curve."""
    from imagecodecs import cms_profile

    points = [value for at in (0, 2, 4) for value in (*primaries[at : at + 2], 1.0)]
    curve = np.rint(SRGB.curves[0] * 65535).astype(np.uint16) if gamma is None else None
    profile = cms_profile("rgb", whitepoint=[*white, 1.0], primaries=points, gamma=gamma, transferfunction=curve)
    return _renamed(_undated(profile), name)


@cache
def bt2020() -> bytes:
    return matrix_profile(D65, BT2020_PRIMARIES, 2.2, "BT.2020, gamma 2.2")


def _renamed(profile: bytes, name: str) -> bytes:
    """A version 4 profile with a new description at its end, to which the table of tags points."""
    text = name.encode("utf-16-be")
    tag = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
    renamed = bytearray(profile + tag + bytes(-len(tag) % 4))
    struct.pack_into(">II", renamed, profile.index(b"desc", 128) + 4, len(profile), len(tag))
    struct.pack_into(">I", renamed, 0, len(renamed))
    return bytes(renamed)


def _undated(profile: bytes) -> bytes:
    """With a fixed date, so that the same call writes the same file."""
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def named_profile(profile: PathLike) -> bytes:
    """An ICC file, or one of NAMES."""
    if isinstance(profile, str) and profile.lower() in NAMES:
        return built_in(profile.lower())
    way_out = f"Name an ICC file, or one of {', '.join(NAMES)}."
    try:
        with Path(profile).open("rb") as file:
            data = file.read(_LARGEST_PROFILE)
    except OSError as error:
        raise FileError(f"{profile}: cannot be read ({error.strerror}). {way_out}") from error
    if profile_model(data) in (None, "lab") or not can_convert(built_in("srgb"), data):
        raise FileError(f"{profile}: not an RGB, CMYK or grey profile that colours can be put in. {way_out}")
    return data


def can_convert(source: bytes, target: bytes) -> bool:
    """False for a damaged profile, and for a scanner's as the target: those only lead one way."""
    from imagecodecs import CmsError

    try:
        transform(np.zeros((1, 1, _channels(source)), np.float32), source, target)
    except (CmsError, ValueError):
        return False
    return True


def _channels(profile: bytes) -> int:
    return {b"GRAY": 1, b"CMYK": 4}.get(profile[16:20], 3)


def transform(pixels: Pixels, source: bytes, target: bytes, *, fit_black: bool = False) -> Pixels:
    """Little CMS's own conversion: floats are exact, with inks in percent and Lab and XYZ in their units."""
    from imagecodecs import cms_transform

    converted = cms_transform(
        np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels),
        source,
        target,
        colorspace=_CMS_NAMES[source[16:20]],
        outcolorspace=_CMS_NAMES[target[16:20]],
        outdtype=pixels.dtype,
        intent=_RELATIVE_COLORIMETRIC,
        flags=_FINE_TABLES | (_BLACK_POINT_COMPENSATION if fit_black else 0),
    )
    return converted.reshape(*pixels.shape[:2], -1)


def convert(pixels: Pixels, source: bytes, target: bytes, dtype: np.dtype[Any], *, fit_black: bool = False) -> Pixels:
    """(rows, width, channels) in one profile to `dtype` in another. Floats are in 0..1."""
    if pixels.dtype == dtype == np.uint8:
        return transform(pixels, source, target, fit_black=fit_black)
    values = to_dtype(pixels, np.dtype(np.float32))  # the 16-bit path is off by whole 8-bit levels
    if profile_model(source) == "lab":
        values = values * np.array([100, 255, 255], np.float32) - np.array([0, 128, 128], np.float32)
    elif profile_model(source) == "cmyk":
        values = values * np.float32(100)
    values = transform(values, source, target, fit_black=fit_black)
    return to_dtype(values / np.float32(100) if profile_model(target) == "cmyk" else values, dtype)

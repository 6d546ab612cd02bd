"""From a file's profile to the RGB space in which it is painted."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from retint.color.space import CURVE_POINTS, SRGB, RgbSpace
from retint.core.arrays import Floats, Pixels
from retint.core.errors import FileError
from retint.core.files import PathLike
from retint.core.wording import option
from retint.io.icc import built_in, can_convert, convert, named_profile, profile_model, transform
from retint.io.metadata import exif
from retint.io.raster import Model, Raster, to_dtype

_FLOAT = np.dtype(np.float32)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_D65 = np.array([0.3127, 0.3290, 0.3583]) / 0.3290

# Recognising a profile as curves and a matrix, and as sRGB.
_SMALLEST_DETERMINANT = 1e-3
"""Below this, the primaries span no colour space."""
_PROBES_PER_AXIS = 6
_XYZ_RTOL, _XYZ_ATOL = 2e-3, 3e-4
"""How closely curves and matrix must give the profile's XYZ: about the rounding of its 16-bit tables."""
_SRGB_MATRIX_ATOL, _SRGB_CURVE_RTOL, _SRGB_CURVE_ATOL = 1e-3, 3e-3, 1e-4
"""How far the many profiles of sRGB differ from each other."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """How a page's stored values reach a painter."""

    space: RgbSpace
    profile: bytes
    """Of the values that painters see."""
    result_profile: bytes
    stored_profile: bytes | None = None
    """Of the stored values, if they must be converted first."""
    grey_tones: Floats | None = None
    """The sRGB value of evenly spaced stored greys, if they differ."""
    caveat: str = ""

    def decode(self, colors: Pixels) -> Pixels:
        if self.grey_tones is not None:
            if colors.dtype.kind == "f":
                return np.interp(colors, np.linspace(0, 1, len(self.grey_tones)), self.grey_tones).astype(_FLOAT)
            return _tone_table(self, colors.dtype).take(colors)
        if self.stored_profile is None:
            return colors
        round_trips = self.result_profile != self.profile  # then rounding on the way would show
        return convert(colors, self.stored_profile, self.profile, _FLOAT if round_trips else colors.dtype)


@lru_cache(16)
def _tone_table(encoding: Encoding, dtype: np.dtype[Any]) -> Pixels:
    return to_dtype(encoding.decode(np.linspace(0, 1, np.iinfo(dtype).max + 1)), dtype)


def named_space(profile: PathLike) -> RgbSpace:
    """The space of an ICC file, or of "srgb", "p3", "adobe-rgb" or "prophoto"."""
    if isinstance(profile, str) and profile.lower() == "srgb":
        return SRGB
    data = named_profile(profile)
    if profile_model(data) != "rgb" or (space := _matrix_space(data)) is None:
        raise FileError(f"{profile}: not an RGB working space. Name one such as srgb, p3 or adobe-rgb.")
    return space


def encoding_of(raster: Raster) -> Encoding:
    profile = raster.metadata.profile
    if not profile and raster.model == "rgb" and exif.says_adobe_rgb(raster.metadata.tags):
        profile = built_in("adobe-rgb")
    return _encoding(profile, raster.model, deep=raster.dtype != np.uint8)


def is_srgb(profile: bytes) -> bool:
    return profile == built_in("srgb") or (profile_model(profile) == "rgb" and _matrix_space(profile) is SRGB)


@lru_cache(32)
def _encoding(profile: bytes, model: Model, *, deep: bool) -> Encoding:
    caveat = ""
    fitting = (model, "rgb") if model == "grey" else (model,)
    if profile and not (profile_model(profile) in fitting and can_convert(profile, built_in("xyz"))):
        profile, caveat = b"", "its colour profile is damaged or does not fit it, and is ignored."
    if model in ("grey", "rgb") and not profile:
        return Encoding(SRGB, built_in("srgb"), built_in("srgb"), caveat=caveat)
    if model == "grey":
        return Encoding(SRGB, built_in("srgb"), built_in("srgb"), grey_tones=_grey_tones(profile))
    if model == "rgb" and (space := _matrix_space(profile)):
        return Encoding(space, profile, profile)

    # ProPhoto holds every colour, but shows bands at 8 bits.
    round_trips = model == "rgb" and can_convert(built_in("srgb"), profile)
    name = "prophoto" if round_trips or (deep and model != "cmyk") else "adobe-rgb"
    working = built_in(name)
    if round_trips:
        return Encoding(named_space(name), working, profile, stored_profile=profile)
    stored = built_in("lab4") if model == "lab" else profile or built_in("cmyk")
    kind = {"lab": "is Lab", "rgb": "has a scanner's profile"}.get(model, "is CMYK")
    kind += " with no usable profile, so a common press is assumed" if model == "cmyk" and not profile else ""
    caveat = f"{kind}; the result is RGB ({name}). Use {option('output_profile')} for another space."
    return Encoding(named_space(name), working, working, stored_profile=stored, caveat=caveat)


def _to_xyz(colors: Floats, profile: bytes) -> Floats:
    return np.asarray(transform(colors.astype(_FLOAT)[None], profile, built_in("xyz"))[0], np.float64)


def _grey_tones(profile: bytes) -> Floats:
    ramp = np.linspace(0, 1, CURVE_POINTS)
    luminance = _to_xyz(np.tile(ramp[:, None], 1 if profile_model(profile) == "grey" else 3), profile)[:, 1]
    return np.asarray(np.interp(luminance, SRGB.curves[0], ramp))


@lru_cache(32)
def _matrix_space(profile: bytes) -> RgbSpace | None:
    """Three curves and a matrix that do what the profile does, if there are such."""
    ramp = np.linspace(0, 1, CURVE_POINTS)
    ramps = _to_xyz((np.eye(3)[:, None] * ramp[:, None]).reshape(-1, 3), profile).reshape(3, -1, 3)
    primaries = ramps[:, -1].T
    if not abs(np.linalg.det(primaries)) > _SMALLEST_DETERMINANT:
        return None
    curves = np.einsum("cx,cnx->cn", np.linalg.inv(primaries), ramps)
    curves = np.maximum.accumulate(curves.clip(0, 1), axis=1)

    probes = np.indices((_PROBES_PER_AXIS,) * 3).reshape(3, -1) * ((CURVE_POINTS - 1) // (_PROBES_PER_AXIS - 1))
    predicted = (primaries @ np.take_along_axis(curves, probes, axis=1)).T
    if not np.allclose(predicted, _to_xyz(ramp[probes.T], profile), rtol=_XYZ_RTOL, atol=_XYZ_ATOL):
        return None
    gains = (_BRADFORD @ _D65) / (_BRADFORD @ primaries.sum(axis=1))
    to_xyz = np.linalg.solve(_BRADFORD, gains[:, None] * (_BRADFORD @ primaries)) / _D65[:, None]
    has_srgb_curves = np.allclose(curves, SRGB.curves, rtol=_SRGB_CURVE_RTOL, atol=_SRGB_CURVE_ATOL)
    if has_srgb_curves and np.allclose(to_xyz, SRGB.to_xyz, atol=_SRGB_MATRIX_ATOL):
        return SRGB
    return RgbSpace(np.ascontiguousarray(to_xyz, _FLOAT), np.ascontiguousarray(curves, _FLOAT))

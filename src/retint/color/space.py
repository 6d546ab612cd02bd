"""RGB spaces, and conversion between them and CIELAB (D65, CIE 15:2004)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.core.arrays import Floats, Pixels, full_scale
from retint.core.kernels import inlined, kernel
from retint.core.threads import parallel_slices

CURVE_POINTS = 4096
RUN = 512
"""Kernels convert this many pixels at a time, which keeps their scratch rows in the fastest cache."""

f32 = np.float32
LAB_KNEE = 6 / 29
"""Where CIELAB's f changes from a line to a cube root."""
_GAMUT_SLACK = 2e-5
"""Rounding in float32 puts colours of the gamut's surface this far outside."""
_BISECTIONS = 10
"""Finds the chroma that fits to a thousandth."""
_PIXELS_PER_TASK = 100_000


@dataclass(frozen=True, eq=False)
class RgbSpace:
    """Three tone curves and a matrix."""

    to_xyz: Floats
    """(3, 3): linear RGB to XYZ adapted to D65 and divided by its white, so that each row sums to 1."""
    curves: Floats
    """(3, CURVE_POINTS): the linear value of evenly spaced encoded values, rising."""

    @cached_property
    def from_xyz(self) -> Floats:
        return np.linalg.inv(self.to_xyz.astype(np.float64)).astype(f32)

    @cached_property
    def inverse_curves(self) -> Floats:
        """The encoded value of evenly spaced square roots of linear values: dense where curves are steep."""
        even = np.linspace(0, 1, CURVE_POINTS)
        return np.array([np.interp(even, np.sqrt(curve), even) for curve in self.curves], f32)

    def luminances(self, levels: int) -> Floats:
        """(4, levels): what each whole-number level of red, green and blue adds to Y, and the Y of that grey."""
        if levels not in self._luminances:
            at, even = np.linspace(0, 1, levels), np.linspace(0, 1, CURVE_POINTS)
            parts = np.array([np.interp(at, even, curve) for curve in self.curves]) * self.to_xyz[1, :, None]
            self._luminances[levels] = np.vstack([parts, parts.sum(0)]).astype(f32)
        return self._luminances[levels]

    @cached_property
    def _luminances(self) -> dict[int, Floats]:
        return {}

    def rgb_to_lab(self, pixels: Pixels) -> Floats:
        """(..., 3) or grey (..., 1) pixels to (..., 3) L*a*b*. Floats outside 0..1 are clipped."""
        flat = pixels.reshape(-1, pixels.shape[-1]).astype(f32)
        flat *= f32(1 / full_scale(pixels))
        lab = np.empty((len(flat), 3), f32)
        parallel_slices(
            lambda part: _rgb_to_lab(flat[part], self.curves, self.to_xyz, lab[part]), len(flat), _PIXELS_PER_TASK
        )
        return lab.reshape(*pixels.shape[:-1], 3)

    def lab_to_rgb(self, lab: Floats) -> Floats:
        """(..., 3) L*a*b* to encoded values in 0..1. Outside the gamut, chroma gives way; L* and hue stay."""
        flat = np.ascontiguousarray(lab, f32).reshape(-1, 3)
        rgb = np.empty_like(flat)
        tables = self.from_xyz, self.inverse_curves
        parallel_slices(lambda part: _lab_to_rgb(flat[part], *tables, rgb[part]), len(flat), _PIXELS_PER_TASK)
        return rgb.reshape(lab.shape)


def _srgb() -> RgbSpace:
    """IEC 61966-2-1, from its chromaticities."""
    x, y = np.array([[0.64, 0.30, 0.15, 0.3127], [0.33, 0.60, 0.06, 0.3290]])
    xyz = np.array([x, y, 1 - x - y]) / y
    primaries, white = xyz[:, :3], xyz[:, 3]
    to_xyz = primaries * np.linalg.solve(primaries, white) / white[:, None]
    encoded = np.linspace(0, 1, CURVE_POINTS)
    curve = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return RgbSpace(to_xyz.astype(f32), np.array([curve] * 3, f32))


SRGB = _srgb()


@inlined
def _read_curve(curves: Floats, channel: int, unit: np.float32) -> np.float32:
    """Interpolate a curve at a position in 0..1. NaN reads as 0."""
    at = (min(unit, f32(1)) if unit > 0 else f32(0)) * f32(CURVE_POINTS - 1)
    below = np.uint32(min(np.int32(at), np.int32(CURVE_POINTS - 2)))
    low = curves[channel, below]
    return f32(low + (at - f32(below)) * (curves[channel, below + np.uint32(1)] - low))


@inlined
def compress(ratio: np.float32) -> np.float32:
    """CIELAB's f. The cube root is two Halley steps from a guess at the exponent, which vectorises."""
    root = np.int32(f32(f32(ratio).view(np.int32)) * f32(1 / 3) + f32(709921077)).view(f32)
    for _ in range(2):
        cube = root * root * root
        root *= (cube + ratio + ratio) / (cube + cube + ratio)
    return f32(root if ratio > f32(LAB_KNEE**3) else ratio * f32(1 / (3 * LAB_KNEE**2)) + f32(4 / 29))


@inlined
def _expand(f: np.float32) -> np.float32:
    return f * f * f if f > f32(LAB_KNEE) else (f - f32(4 / 29)) * f32(3 * LAB_KNEE**2)


@inlined
def _times(matrix: Floats, row: int, x: np.float32, y: np.float32, z: np.float32) -> np.float32:
    return f32(matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z)


@inlined
def _linear_rgb(
    from_xyz: Floats, lightness: np.float32, a: np.float32, b: np.float32
) -> tuple[np.float32, np.float32, np.float32, bool]:
    """Linear red, green and blue, and whether they are inside the gamut."""
    fy = (min(max(lightness, f32(0)), f32(100)) + f32(16)) * f32(1 / 116)
    x, y, z = _expand(fy + a * f32(1 / 500)), _expand(fy), _expand(fy - b * f32(1 / 200))
    red, green, blue = (
        _times(from_xyz, 0, x, y, z),
        _times(from_xyz, 1, x, y, z),
        _times(from_xyz, 2, x, y, z),
    )
    low, high = min(red, min(green, blue)), max(red, max(green, blue))
    return red, green, blue, bool((low >= f32(-_GAMUT_SLACK)) & (high <= f32(1 + _GAMUT_SLACK)))


@inlined
def new_run() -> Floats:
    """Scratch rows for `encode_run`: the caller fills rows 0-2 with L*, a*, b* and reads rows 3-5."""
    return np.empty((12, RUN), f32)


@kernel
def encode_run(run: Floats, count: int, from_xyz: Floats, inverse_curves: Floats) -> None:
    """Turn the first `count` colours of a run into encoded RGB in 0..1, reducing chroma to fit the gamut."""
    matrix = from_xyz.copy()  # a private copy cannot alias the run, so its entries stay in registers
    lightness, a, b, red, green, blue, fits = run[0], run[1], run[2], run[3], run[4], run[5], run[6]
    out_of_gamut = 0
    for i in range(count):
        red[i], green[i], blue[i], inside = _linear_rgb(matrix, lightness[i], a[i], b[i])
        fits[i] = f32(inside)
        out_of_gamut += not inside

    # The colours that do not fit are packed together, so that the bisection vectorises too.
    origin, packed_l, packed_a, packed_b, share = run[7], run[8], run[9], run[10], run[11]
    outside = 0
    for i in range(count if out_of_gamut else 0):
        if fits[i] == 0:
            origin[outside], share[outside] = i, 0
            packed_l[outside], packed_a[outside], packed_b[outside] = lightness[i], a[i], b[i]
            outside += 1
    step = f32(1)
    for _ in range(_BISECTIONS):
        step *= f32(0.5)
        for i in range(outside):
            trial = share[i] + step
            share[i] += step * f32(_linear_rgb(matrix, packed_l[i], packed_a[i] * trial, packed_b[i] * trial)[3])
    for i in range(outside):
        at = np.uint32(origin[i])
        red[at], green[at], blue[at], _ = _linear_rgb(
            matrix, packed_l[i], packed_a[i] * share[i], packed_b[i] * share[i]
        )

    cells = run[6].view(np.uint32)
    for channel in range(3):
        values, curve = run[3 + channel], inverse_curves[channel]
        for i in range(count):  # apart from the lookups, so that it vectorises
            at = np.sqrt(min(values[i], f32(1)) if values[i] > 0 else f32(0)) * f32(CURVE_POINTS - 1)
            cell = np.int32(min(at, f32(CURVE_POINTS - 2)))
            cells[i], values[i] = cell, at - f32(cell)
        for i in range(count):
            low = curve[cells[i]]
            values[i] = low + values[i] * (curve[np.uint64(cells[i]) + np.uint64(1)] - low)


@kernel
def _lab_to_rgb(lab: Floats, from_xyz: Floats, inverse_curves: Floats, rgb: Floats) -> None:
    run = new_run()
    for start in range(0, len(lab), RUN):
        count = min(RUN, len(lab) - start)
        for i in range(count):
            for channel in range(3):
                run[channel, i] = lab[start + i, channel]
        encode_run(run, count, from_xyz, inverse_curves)
        for i in range(count):
            for channel in range(3):
                rgb[start + i, channel] = run[3 + channel, i]


@kernel
def _rgb_to_lab(rgb: Floats, curves: Floats, to_xyz: Floats, lab: Floats) -> None:
    step = rgb.shape[1] // 3
    for i in range(len(rgb)):
        red = _read_curve(curves, 0, rgb[i, 0])
        green = _read_curve(curves, 1, rgb[i, step])
        blue = _read_curve(curves, 2, rgb[i, 2 * step])
        for row in range(3):
            lab[i, row] = _times(to_xyz, row, red, green, blue)
    flat = lab.reshape(-1)
    for i in range(len(flat)):
        flat[i] = compress(flat[i])
    for i in range(len(lab)):
        fx, fy, fz = lab[i, 0], lab[i, 1], lab[i, 2]
        lab[i, 0], lab[i, 1], lab[i, 2] = f32(116) * fy - f32(16), f32(500) * (fx - fy), f32(200) * (fy - fz)


def lab_to_bytes(lab: Floats) -> Pixels:
    """(..., 3) CIELAB as uint8 sRGB."""
    return np.asarray(SRGB.lab_to_rgb(lab) * 255 + 0.5, np.uint8)

"""From a function on CIELAB to a lookup table in an RGB space, and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from retint.color.lut import Lut, identity_table
from retint.color.space import CURVE_POINTS, LAB_KNEE, SRGB, RgbSpace
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.threads import parallel_map

LabMap: TypeAlias = Callable[[Floats], Floats]
"""(count, 3) L*a*b* to (count, 3) L*a*b*. Thread-safe."""

f32 = np.float32
_EVEN = np.linspace(0, 1, CURVE_POINTS)
_TO_F = np.array([[1 / 116, 1 / 116, 1 / 116], [1 / 500, 0, 0], [0, 0, -1 / 200]], f32)
_NODES_AT_ONCE = 4096
_NEAR_LINEAR = 0.35
"""A curve that is above this at mid-grey leaves too few even nodes in the shadows. sRGB's is at 0.21."""
_SHAPED_SIZE = 65
"""Nodes a side for such a space, whose table is read through a shaper."""
_ALIKE_MATRIX_ATOL, _ALIKE_CURVE_RTOL, _ALIKE_CURVE_ATOL = 2e-3, 0.01, 1e-4


def lab_to_linear(lab: Floats, space: RgbSpace = SRGB) -> Floats:
    """Linear RGB, beyond 0..1 for colours outside the gamut."""
    f = lab @ _TO_F + f32(16 / 116)
    linear: Floats = np.where(f > LAB_KNEE, f * f * f, (f - 4 / 29) * (3 * LAB_KNEE**2)) @ space.from_xyz.T
    return linear


def linear_to_lab(linear: Floats, space: RgbSpace = SRGB) -> Floats:
    ratios = linear @ space.to_xyz.T
    f = np.where(ratios > LAB_KNEE**3, np.cbrt(ratios), ratios / (3 * LAB_KNEE**2) + 4 / 29)
    lab: Floats = (f - f32(16 / 116)) @ np.linalg.inv(_TO_F)
    return lab


def nearest_rgb(lab: Floats, space: RgbSpace = SRGB) -> Floats:
    """The nearest encoded colour of the RGB cube.

    A table needs this to be continuous. Giving up chroma at constant L* is not, around the yellow corner.
    """
    linear = lab_to_linear(lab, space)
    return np.stack([np.interp(linear[..., c], space.curves[c], _EVEN) for c in range(3)], -1, dtype=f32)


def nearest_lab(lab: Floats, space: RgbSpace) -> Floats:
    """The colours as a table for `space` renders them."""
    return space.rgb_to_lab(nearest_rgb(lab, space))


def weakened(lab_map: LabMap, strength: float) -> LabMap:
    """The map that moves each colour only `strength` of the way."""
    return lambda lab: lab + (lab_map(lab) - lab) * strength


def alike(one: RgbSpace, other: RgbSpace) -> bool:
    """Whether two spaces differ by no more than two makers' profiles of one standard do."""
    same_matrix = np.allclose(one.to_xyz, other.to_xyz, atol=_ALIKE_MATRIX_ATOL)
    return same_matrix and np.allclose(one.curves, other.curves, rtol=_ALIKE_CURVE_RTOL, atol=_ALIKE_CURVE_ATOL)


@serial_blas()
def bake(lab_map: LabMap, space: RgbSpace, size: int) -> Lut:
    """The table that does `lab_map` to pixels encoded in `space`."""
    shaper, node_space = None, space
    if space.curves[:, CURVE_POINTS // 2].max() > _NEAR_LINEAR:
        shaper = np.interp(space.curves, SRGB.curves[0], _EVEN).astype(f32)
        node_space, size = RgbSpace(space.to_xyz, SRGB.curves), _SHAPED_SIZE
    nodes = node_space.rgb_to_lab(identity_table(size)).reshape(-1, 3)
    parts = np.array_split(nodes, -(-len(nodes) // _NODES_AT_ONCE))
    table = np.concatenate(parallel_map(lambda part: nearest_rgb(lab_map(part), space), parts))
    return Lut(table.reshape(size, size, size, 3), shaper)


@dataclass(frozen=True, eq=False)
class TableMap:
    """A table and the space whose numbers it acts on, as a function on CIELAB."""

    lut: Lut
    space: RgbSpace

    def __call__(self, lab: Floats) -> Floats:
        """A colour outside the space moves as its nearest neighbour inside does."""
        inside = nearest_rgb(lab, self.space)
        moved: Floats = lab + self.space.rgb_to_lab(self.lut.apply(inside)) - self.space.rgb_to_lab(inside)
        return moved

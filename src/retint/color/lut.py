"""Three-dimensional lookup tables, and the kernel that renders them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from retint.color.space import RUN
from retint.core.arrays import Floats, Pixels, full_scale
from retint.core.kernels import kernel

f32 = np.float32
i32 = np.int32


def identity_table(size: int) -> Floats:
    """The nodes' own colours: the table that changes nothing."""
    steps = np.linspace(0, 1, size, dtype=f32)
    return np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], -1)


@dataclass(frozen=True, eq=False)
class Lut:
    """Encoded RGB to encoded RGB, by tetrahedral interpolation."""

    table: Floats
    """(size, size, size, 3), indexed [blue, green, red, channel], with white at 1."""
    shaper: Floats | None = None
    """(3, points): for evenly spaced inputs, the place in 0..1 at which to read the table."""

    @property
    def size(self) -> int:
        return len(self.table)

    @cached_property
    def _padded(self) -> Floats:
        padded = np.zeros((self.size**3, 4), f32)
        padded[:, :3] = self.table.reshape(-1, 3)
        return padded.reshape(-1)

    def apply(self, pixels: Pixels) -> Pixels:
        """(..., 3) or grey (..., 1) pixels to (..., 3) of the same type. Serial, and free of the GIL.

        A float outside 0..1 moves with its nearest neighbour inside, and NaN stays NaN.
        """
        pixels = np.broadcast_to(pixels, (*pixels.shape[:-1], 3))
        white = full_scale(pixels)
        is_float = pixels.dtype.kind == "f"
        inside = np.fmin(np.fmax(pixels, 0), 1, dtype=f32) if is_float else pixels
        places = inside if self.shaper is None else _shaped(inside / f32(white), self.shaper)
        places = np.ascontiguousarray(places).reshape(-1)
        places.flags.writeable = False  # one signature for Numba, whatever the caller's array allows
        result = np.empty(pixels.shape, inside.dtype)
        scales = f32((self.size - 1) / full_scale(places)), f32(white), f32(0 if is_float else 0.5)
        _look_up(places, self._padded, self.size, *scales, result.reshape(-1))
        if is_float:
            result += pixels - inside
        return result

    def resampled(self, size: int) -> Floats:
        """The plain table of that size that does the same."""
        if size == self.size and self.shaper is None:
            return self.table
        return self.apply(identity_table(size))


def _shaped(unit: Floats, shaper: Floats) -> Floats:
    even = np.linspace(0, 1, shaper.shape[1])
    places = [np.interp(unit[..., channel], even, shaper[channel]) for channel in range(3)]
    return np.stack(places, -1, dtype=f32).clip(0, 1)


@intrinsic  # type: ignore[untyped-decorator]
def _mix_nodes(_: Any, table: Any, nodes: Any, weights: Any, out: Any, at: Any) -> Any:
    """out[at:at + 4] = Σ weight · table[node:node + 4], in vector registers: Numba would use scalars."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        quad = ir.VectorType(ir.FloatType(), 4)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), 4), [0] * 4)

        def address(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            return builder.bitcast(builder.gep(array.data, [index]), quad.as_pointer())

        total = ir.Constant(quad, [0.0] * 4)
        for corner in range(4):
            node = builder.load(address(0, builder.extract_value(values[1], corner)), align=4, typ=quad)
            weight = builder.insert_element(
                ir.Constant(quad, None), builder.extract_value(values[2], corner), ir.IntType(32)(0)
            )
            term = builder.fmul(node, builder.shuffle_vector(weight, weight, first_lane), flags=["fast"])
            total = builder.fadd(total, term, flags=["fast"])
        builder.store(total, address(3, values[4]), align=4)

    return types.void(table, nodes, weights, out, at), generate


@kernel
def _look_up(
    pixels: Pixels,
    table: Floats,
    size: int,
    to_node: np.float32,
    white: np.float32,
    rounding: np.float32,
    result: Pixels,
) -> None:
    """Three short loops for each run of pixels, because each of them vectorises and their union does not."""
    last = i32(size - 2)
    by_red, by_green, by_blue = i32(4), i32(4 * size), i32(4 * size * size)
    across = i32(by_red + by_green + by_blue)
    places, mixed = np.empty(3 * RUN, f32), np.empty(3 * RUN + 1, f32)
    nodes, weights = np.empty(3 * RUN, i32), np.empty(4 * RUN, f32)
    for start in range(0, len(pixels), 3 * RUN):
        given, out = pixels[start : start + 3 * RUN], result[start : start + 3 * RUN]
        for i in range(len(given)):
            places[i] = f32(given[i]) * to_node
        for i in range(len(given) // 3):
            x, y, z = places[3 * i], places[3 * i + 1], places[3 * i + 2]
            red, green, blue = min(i32(x), last), min(i32(y), last), min(i32(z), last)
            x, y, z = x - f32(red), y - f32(green), z - f32(blue)
            high, low = max(x, max(y, z)), min(x, min(y, z))
            middle = max(min(x, y), min(max(x, y), z))
            origin = i32(red * by_red + green * by_green + blue * by_blue)
            nodes[i] = origin
            nodes[RUN + i] = origin + (by_red if x == high else by_green if y == high else by_blue)
            nodes[2 * RUN + i] = origin + across - (by_blue if z == low else by_green if y == low else by_red)
            weights[i], weights[RUN + i] = f32(1) - high, high - middle
            weights[2 * RUN + i], weights[3 * RUN + i] = middle - low, low
        for i in range(len(given) // 3):
            corners = nodes[i], nodes[RUN + i], nodes[2 * RUN + i], i32(nodes[i] + across)
            shares = weights[i], weights[RUN + i], weights[2 * RUN + i], weights[3 * RUN + i]
            _mix_nodes(table, corners, shares, mixed, 3 * i)
        for i in range(len(given)):
            out[i] = min(max(mixed[i], f32(0)), f32(1)) * white + rounding

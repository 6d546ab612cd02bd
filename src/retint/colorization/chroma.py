"""A picture's colours as a few coefficients on a small grid, and rendering them at full size."""

from dataclasses import dataclass

import numpy as np

from retint.color.space import RUN, RgbSpace, compress, encode_run, new_run
from retint.core.arrays import Array, Floats, Pixels, full_scale
from retint.core.kernels import kernel

f32 = np.float32


@dataclass(frozen=True)
class Chroma:
    """Near each cell, a* and b* are straight lines in L*, so colour follows edges finer than the grid."""

    lines: Floats
    """(rows, columns, 4): the slopes of a* and b* over L*/100, then their intercepts."""

    def at(self, lightness: Floats) -> Floats:
        """(rows, columns, 2) the a*b* for L* on the grid itself."""
        return np.asarray(self.lines[..., :2] * (lightness[..., None] / f32(100)) + self.lines[..., 2:])


class ChromaPainter:
    """Paints strips of a picture of this size and space. It keeps each pixel's L*."""

    def __init__(self, chroma: Chroma, space: RgbSpace, height: int, width: int) -> None:
        self._lines, self._space, self._height = np.ascontiguousarray(chroma.lines, f32), space, height
        columns = self._lines.shape[1]
        across = ((np.arange(width) + 0.5) * (columns / width) - 0.5).clip(0, columns - 1)
        self._cells, self._shares = across.astype(np.uint32), (across % 1).astype(f32)

    def __call__(self, strip: Pixels, top: int) -> Pixels:
        space, white = self._space, full_scale(strip)
        levels = strip
        if strip.dtype.kind == "f":  # tables need whole numbers, and 16 bits are finer than any eye
            levels = (np.nan_to_num(strip).clip(0, 1) * 65535 + 0.5).astype(np.uint16)
        painted = np.empty((*strip.shape[:2], 3), strip.dtype)
        down = ((np.arange(top, top + len(strip)) + 0.5) * (len(self._lines) / self._height) - 0.5).astype(
            f32
        )
        _paint(
            levels,
            space.luminances(int(full_scale(levels)) + 1),
            self._lines.reshape(len(self._lines), -1),
            down.clip(0, len(self._lines) - 1),
            self._cells,
            self._shares,
            space.from_xyz,
            space.inverse_curves,
            f32(white),
            f32(0 if white == 1 else 0.5),
            painted,
        )
        return painted


@kernel
def _paint(
    strip: Array,
    luminances: Floats,
    lines: Floats,
    down: Floats,
    cells: Array,
    shares: Floats,
    from_xyz: Floats,
    inverse_curves: Floats,
    white: np.float32,
    rounding: np.float32,
    painted: Pixels,
) -> None:
    run, line = new_run(), np.zeros(lines.shape[1] + 4, f32)
    lightness, a, b, red, green, blue = run[0], run[1], run[2], run[3], run[4], run[5]
    width, channels = strip.shape[1], strip.shape[2]
    for y in range(len(strip)):
        upper, lower, share = (
            lines[int(down[y])],
            lines[min(int(down[y]) + 1, len(lines) - 1)],
            down[y] % f32(1),
        )
        for i in range(len(upper)):
            line[i] = upper[i] + share * (lower[i] - upper[i])
        for start in range(0, width, RUN):
            count = min(RUN, width - start)
            source, out = strip[y].reshape(-1)[start * channels :], painted[y].reshape(-1)[start * 3 :]
            if channels == 1:
                for i in range(count):
                    lightness[i] = luminances[3, source[i]]
            else:
                for i in range(count):
                    lightness[i] = (
                        luminances[0, source[3 * i]]
                        + luminances[1, source[3 * i + 1]]
                        + luminances[2, source[3 * i + 2]]
                    )
            for i in range(count):
                lightness[i] = f32(116) * compress(lightness[i]) - f32(16)
            own_cells, own_shares = cells[start:], shares[start:]
            for i in range(count):
                at, right, tone = np.int64(own_cells[i]) * 4, own_shares[i], lightness[i] * f32(0.01)
                left_a, right_a = line[at] * tone + line[at + 2], line[at + 4] * tone + line[at + 6]
                left_b, right_b = line[at + 1] * tone + line[at + 3], line[at + 5] * tone + line[at + 7]
                a[i], b[i] = left_a + right * (right_a - left_a), left_b + right * (right_b - left_b)
            encode_run(run, count, from_xyz, inverse_curves)
            for i in range(count):
                out[3 * i] = red[i] * white + rounding
                out[3 * i + 1] = green[i] * white + rounding
                out[3 * i + 2] = blue[i] * white + rounding

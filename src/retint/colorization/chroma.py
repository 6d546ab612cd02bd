"""A picture's colours as a few coefficients on a small grid, and rendering them at full size."""

from dataclasses import dataclass

import numpy as np

from retint.color.space import RUN, RgbSpace, compress, encode_run, new_run
from retint.colormap.levels import Levels
from retint.core.arrays import Array, Floats, Pixels, full_scale
from retint.core.kernels import inlined, kernel

f32 = np.float32


@dataclass(frozen=True)
class Chroma:
    """Near each cell, a* and b* are straight lines in L*, so colour follows edges finer than the grid."""

    lines: Floats
    """(rows, columns, 4): the slopes of a* and b* over L*/100, then their intercepts."""

    def at(self, lightness: Floats) -> Floats:
        """(rows, columns, 2) the a*b* for L* on the grid itself."""
        tone = lightness / f32(100)  # NumPy broadcasts slowly along a short last axis
        return np.dstack([self.lines[..., axis] * tone + self.lines[..., axis + 2] for axis in (0, 1)])


class ChromaPainter:
    """Paints strips of a picture of this size and space. It keeps each pixel's L*, unless `levels` are given."""

    def __init__(self, chroma: Chroma, space: RgbSpace, height: int, width: int, levels: Levels | None = None) -> None:
        self._tone_curve = _hinges(levels)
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
        down = ((np.arange(top, top + len(strip)) + 0.5) * (len(self._lines) / self._height) - 0.5).astype(f32)
        _paint(
            levels,
            space.luminances(int(full_scale(levels)) + 1),
            self._tone_curve,
            self._lines,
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


def _hinges(levels: Levels | None) -> Floats:
    """(n, 2): the L* at which the tone curve bends, and how much its slope changes there."""
    if levels is None:
        return np.zeros((0, 2), f32)
    before, after = (np.array([0, *knots, 100]) for knots in (levels.before, levels.after))
    slopes = np.diff(after) / np.maximum(np.diff(before), 1e-3)
    return np.column_stack([before[:-1], np.diff(slopes, prepend=0)]).astype(f32)


@inlined
def _apply_hinges(hinges: Floats, lightness: Floats, count: int) -> None:
    for i in range(count):
        total = f32(0)
        for n in range(len(hinges)):
            total += hinges[n, 1] * max(lightness[i] - hinges[n, 0], f32(0))
        lightness[i] = total


@kernel
def _paint(
    strip: Array,
    luminances: Floats,
    tone_curve: Floats,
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
    run, widened = new_run(), np.empty((8, RUN), f32)
    lightness, a, b, red, green, blue = run[0], run[1], run[2], run[3], run[4], run[5]
    width, channels = strip.shape[1], strip.shape[2]
    for start in range(0, width, RUN):
        count, widened_row = min(RUN, width - start), -1
        for y in range(len(strip)):
            if int(down[y]) != widened_row:  # many rows of a large picture lie between the same two of the grid
                widened_row = int(down[y])
                _widen(lines[widened_row], cells[start:], shares[start:], count, widened[:4])
                _widen(lines[min(widened_row + 1, len(lines) - 1)], cells[start:], shares[start:], count, widened[4:])
            source, out = strip[y].reshape(-1)[start * channels :], painted[y].reshape(-1)[start * 3 :]
            if channels == 1:
                for i in range(count):
                    lightness[i] = luminances[3, source[i]]
            else:
                for i in range(count):
                    from_red, from_green = luminances[0, source[3 * i]], luminances[1, source[3 * i + 1]]
                    lightness[i] = from_red + from_green + luminances[2, source[3 * i + 2]]
            for i in range(count):
                lightness[i] = f32(116) * compress(lightness[i]) - f32(16)
            _evaluate(widened, 0, down[y] % f32(1), lightness, count, a)
            _evaluate(widened, 1, down[y] % f32(1), lightness, count, b)
            if len(tone_curve):
                _apply_hinges(tone_curve, lightness, count)
            encode_run(run, count, from_xyz, inverse_curves)
            for i in range(count):
                out[3 * i] = red[i] * white + rounding
                out[3 * i + 1] = green[i] * white + rounding
                out[3 * i + 2] = blue[i] * white + rounding


@inlined
def _widen(row: Floats, cells: Array, shares: Floats, count: int, widened: Floats) -> None:
    for i in range(count):
        left, right = cells[i], min(cells[i] + np.uint32(1), np.uint32(len(row) - 1))
        for n in range(4):
            widened[n, i] = row[left, n] + shares[i] * (row[right, n] - row[left, n])


@inlined
def _evaluate(widened: Floats, axis: int, share: np.float32, lightness: Floats, count: int, out: Floats) -> None:
    for i in range(count):
        tone = lightness[i] * f32(0.01)
        upper = widened[axis, i] * tone + widened[axis + 2, i]
        out[i] = upper + share * (widened[axis + 4, i] * tone + widened[axis + 6, i] - upper)

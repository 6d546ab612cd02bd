"""Carrying values between a coarse grid and pixels without crossing edges.

Each cell holds one value for each of a few tones, and a pixel reads the tones near its own grey: a bilateral
grid (Chen et al., 2007).
"""

import numpy as np

from retint.core.arrays import Floats
from retint.core.kernels import kernel
from retint.vision.filters import resize

f32 = np.float32
TONES = 6
_TONE_WIDTH = 0.6
TONE_FLOOR = f32(0.003)
"""Lets a pixel whose tone is absent nearby read the others."""


def tone_weights(grey: Floats) -> Floats:
    """(..., TONES): how greys in 0..1 are shared among the tones."""
    distances = grey[..., None] * f32(TONES - 1) - np.arange(TONES, dtype=f32)
    weights = np.exp(distances * distances * f32(-0.5 / _TONE_WIDTH**2))
    return np.asarray(weights / (weights @ np.ones((TONES, 1), f32)))


class BilateralGrid:
    """How the pixels of a grey picture in 0..1 belong to the tones."""

    def __init__(self, grey: Floats) -> None:
        self._weights = tone_weights(grey)

    def gather(self, planes: Floats, cells: tuple[int, ...]) -> Floats:
        """(*cells, TONES, n): each tone's part of each cell's mean of `planes` (height, width, n)."""
        parts = [resize(self._weights * planes[..., n, None], cells) for n in range(planes.shape[2])]
        return np.stack(parts, -1)

    def read(self, grid: Floats) -> Floats:
        """(height, width, n - 1) from a grid (rows, columns, TONES, n) whose last plane weighs the others."""
        planes = np.empty((*self._weights.shape[:2], grid.shape[3] - 1), f32)
        _slice(np.ascontiguousarray(grid, f32), self._weights + TONE_FLOOR, planes)
        return planes

    def enlarge(self, cells: Floats) -> Floats:
        """(height, width, n) from (rows, columns, n): each pixel draws on the nearby cells that have its tone."""
        shares = resize(self._weights, cells.shape) + TONE_FLOOR
        values = np.zeros((*self._weights.shape[:2], cells.shape[2]), f32)
        _draw(np.ascontiguousarray(cells, f32), shares, self._weights, values.reshape(-1, cells.shape[2]))
        return values


@kernel
def _draw(cells: Floats, shares: Floats, weights: Floats, values: Floats) -> None:
    rows, columns, depth = cells.shape
    height, width, _ = weights.shape
    for number in range(len(values)):
        y, x = divmod(number, width)
        down, across = (y + 0.5) * rows / height - 0.5, (x + 0.5) * columns / width - 0.5
        value, total = values[number], f32(0)
        for row in range(max(int(down + 1) - 2, 0), min(int(down + 1) + 2, rows)):
            for column in range(max(int(across + 1) - 2, 0), min(int(across + 1) + 2, columns)):
                # A bell like a Gaussian of 0.7 cells, which ends two cells away.
                nearness = f32(max(1 - ((row - down) ** 2 + (column - across) ** 2) / 4, 0.0))
                overlap = f32(0)
                for tone in range(TONES):
                    overlap += (weights[y, x, tone] + TONE_FLOOR) * shares[row, column, tone]
                weight, cell = nearness * nearness * nearness * overlap, cells[row, column]
                total += weight
                for n in range(depth):
                    value[n] += weight * cell[n]
        for n in range(depth):
            value[n] /= total


@kernel
def _slice(grid: Floats, weights: Floats, planes: Floats) -> None:
    rows, columns, _, depth = grid.shape
    height, width, _ = planes.shape
    line, total = np.empty((columns, TONES, depth), f32), np.empty(depth, f32)
    flat_grid, flat_line = grid.reshape(rows, -1), line.reshape(-1)
    for y in range(height):
        down = min(max((y + 0.5) * rows / height - 0.5, 0.0), rows - 1.0)
        upper, lower, share = flat_grid[int(down)], flat_grid[min(int(down) + 1, rows - 1)], f32(down % 1)
        for i in range(len(flat_line)):
            flat_line[i] = upper[i] + share * (lower[i] - upper[i])
        for x in range(width):
            across = min(max((x + 0.5) * columns / width - 0.5, 0.0), columns - 1.0)
            left, right, share = np.uint32(across), np.uint32(min(across + 1, columns - 1)), f32(across % 1)
            for n in range(depth):
                value = f32(0)
                for tone in range(TONES):
                    value += weights[y, x, tone] * (
                        line[left, tone, n] + share * (line[right, tone, n] - line[left, tone, n])
                    )
                total[n] = value
            scale = f32(1) / max(total[depth - 1], f32(1e-20))
            for n in range(depth - 1):
                planes[y, x, n] = total[n] * scale

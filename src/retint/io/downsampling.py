"""Reducing a picture by area averaging, a strip at a time."""

import numpy as np

from retint.core.arrays import Array, Floats, Pixels, full_scale
from retint.core.kernels import kernel


class AreaDownsampler:
    """Sums strips into a small picture. `reduce` may run on any thread; `add` takes its results in order."""

    def __init__(self, size: tuple[int, int], full_size: tuple[int, int], shrink: int, channels: int) -> None:
        """Sizes are (height, width). The strips were already reduced by `shrink`, less any partial pixel."""
        self._rows, self._columns = (_shares(small, full, shrink) for small, full in zip(size, full_size, strict=True))
        self.mean = np.zeros((*size, channels), np.float32)

    def reduce(self, strip: Pixels, top: int) -> tuple[int, Floats]:
        cells, shares = (part[top : top + len(strip)] for part in self._rows)
        sums = np.zeros((cells[-1] - cells[0] + 2, self.mean.shape[1] + 1, strip.shape[2]), np.float32)
        lines = np.require(strip, requirements=["C", "W"]).reshape(len(strip), -1)
        _accumulate(lines, cells - cells[0], shares / np.float32(full_scale(strip)), *self._columns, sums)
        return int(cells[0]), sums[: len(self.mean) - cells[0], :-1]

    def add(self, reduced: tuple[int, Floats]) -> None:
        top, sums = reduced
        self.mean[top : top + len(sums)] += sums


def _shares(small: int, full: int, shrink: int) -> tuple[Array, Floats]:
    """For each source pixel: the cell in which it starts, and its weight there and in the next cell."""
    edges = np.arange(full // shrink + 1) * (shrink * small)
    cells = edges[:-1] // full
    first = np.minimum(edges[1:], (cells + 1) * full) - edges[:-1]
    parts = np.stack([first, shrink * small - first], axis=1)
    targets = cells[:, None] + np.arange(2)
    covered = np.bincount(targets.ravel(), parts.ravel())
    return cells, (parts / np.maximum(covered[targets], 1)).astype(np.float32)


@kernel
def _accumulate(
    lines: Pixels, rows: Array, row_shares: Floats, columns: Array, column_shares: Floats, sums: Floats
) -> None:
    """Sum down first, which vectorises, so that the sum across runs only once for each small row."""
    channels = sums.shape[2]
    tall = np.zeros((len(sums), lines.shape[1]), np.float32)
    for y in range(len(lines)):
        for side in range(2):
            share, line, target = row_shares[y, side], lines[y], tall[rows[y] + side]
            if share > 0:
                for i in range(len(line)):
                    target[i] += share * np.float32(line[i])
    for y in range(len(sums)):
        for x in range(len(columns)):
            cell = np.uint32(columns[x])
            for channel in range(channels):
                value = tall[y, np.uint64(x * channels + channel)]
                sums[y, cell, channel] += value * column_shares[x, 0]
                sums[y, cell + np.uint32(1), channel] += value * column_shares[x, 1]

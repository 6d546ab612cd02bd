"""A picture as the forest sees it."""

from collections.abc import Sequence

import numpy as np

from retint.core.arrays import Array


class Stack:
    """Byte planes of one size. Each pixel is a sample that reads every plane in a patch, then its position."""

    def __init__(self, planes: Sequence[Array], patch: int = 1) -> None:
        """Each of `planes` is uint8, (height, width) or (height, width, count). `patch` is odd."""
        self.shape: tuple[int, int] = planes[0].shape[:2]
        height, width = self.shape
        x, y = np.meshgrid(*(((np.arange(n) + 0.5) * 256 / n).astype(np.uint8) for n in (width, height)))
        pixels = np.dstack([*planes, x, y])
        if margin := patch // 2:
            pixels = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), "edge")
        self.data = pixels.reshape(-1)

        row_step, depth = pixels.shape[1] * pixels.shape[2], pixels.shape[2]
        spots = (np.arange(patch)[:, None] * row_step + np.arange(patch) * depth).ravel()
        position = spots[len(spots) // 2] + depth - np.array([2, 1])
        self.offsets = np.append(spots[:, None] + np.arange(depth - 2), position).astype(np.uint64)
        self.starts = (np.arange(height)[:, None] * row_step + np.arange(width) * depth).ravel().astype(np.uint64)

    def reads(self, pixels: Array) -> Array:
        """(len(pixels), reads) for pixels numbered row by row."""
        rows: Array = self.data.take((self.starts[pixels, None] + self.offsets).view(np.int64))
        return rows

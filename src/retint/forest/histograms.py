"""What the leaves know: a sparse histogram of classes for each (Mohn et al., 2018, section 2.3)."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.kernels import kernel


class LeafCounts:
    """Counts pixels batch by batch, so that memory follows the number of used bins and not of pixels."""

    def __init__(self, leaf_count: int, class_count: int) -> None:
        self._leaf_count, self._class_count = leaf_count, class_count
        self._key_type = np.min_scalar_type(max(leaf_count * class_count, 2**16))
        self._keys, self._counts = np.zeros(0, self._key_type), np.zeros(0)

    def tally(self, leaves: Array, classes: Array) -> tuple[Array, Array]:
        """Condense a batch for `add`. Thread-safe. `leaves` is (trees, pixels), `classes` (pixels,)."""
        keys = leaves.astype(self._key_type) * self._class_count + classes.astype(self._key_type)
        return np.unique(keys, return_counts=True)

    def add(self, tallies: list[tuple[Array, Array]]) -> None:
        keys = np.concatenate([self._keys, *(keys for keys, _ in tallies)])
        counts = np.concatenate([self._counts, *(counts for _, counts in tallies)])
        order = np.argsort(keys, kind="stable")  # merges the sorted runs
        keys = keys[order]
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._keys, self._counts = keys[firsts], np.add.reduceat(counts[order], firsts)

    def histograms(self, class_weights: Floats) -> "Histograms":
        """Weigh each class, then scale each leaf's histogram to a sum of 1."""
        leaves, classes = np.divmod(self._keys.astype(np.int64), self._class_count)
        weighted = self._counts * class_weights[classes]
        shares = weighted / np.bincount(leaves, weighted, self._leaf_count)[leaves]
        bounds = np.searchsorted(leaves, np.arange(self._leaf_count + 1))
        return Histograms(bounds.astype(np.uint32), classes.astype(np.uint16), shares.astype(np.float32))


@dataclass(frozen=True, eq=False)
class Histograms:
    bounds: Array
    """uint32: leaf `n` owns the entries from `bounds[n]` up to `bounds[n + 1]`."""
    classes: Array
    shares: Floats

    def is_sound(self, leaf_count: int, class_count: int) -> bool:
        return bool(
            len(self.bounds) == leaf_count + 1
            and self.bounds[0] == 0
            and (self.bounds[1:] >= self.bounds[:-1]).all()
            and self.bounds[-1] == len(self.classes) == len(self.shares)
            and (self.classes < class_count).all()
            and ((self.shares >= 0) & (self.shares <= 1)).all()
        )

    @property
    def owners(self) -> Array:
        """The leaf of each entry."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def average(self, leaves: Array, class_count: int) -> Floats:
        """Eq. 6: (pixels, class_count), each pixel's histograms averaged over its `leaves` (trees, pixels)."""
        averaged = np.zeros((leaves.shape[1], class_count), np.float32)
        _average(self.bounds, self.classes, self.shares, leaves, averaged)
        return averaged


@kernel
def _average(bounds: Array, classes: Array, shares: Floats, leaves: Array, averaged: Floats) -> None:
    weight = np.float32(1 / len(leaves))
    for pixel in range(leaves.shape[1]):
        for tree in range(len(leaves)):
            leaf = leaves[tree, pixel]
            for entry in range(bounds[leaf], bounds[leaf + np.uint32(1)]):
                averaged[pixel, classes[np.uint32(entry)]] += weight * shares[np.uint32(entry)]

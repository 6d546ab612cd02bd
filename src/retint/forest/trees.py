"""The trees of a forest as flat arrays, and sending pixels down them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from retint.core.arrays import Array
from retint.core.kernels import inlined, kernel
from retint.core.threads import parallel_slices
from retint.forest.nodes import NEVER, TEST_BITS, TEST_MASK, Test, children_of, measure, tests_of
from retint.forest.stack import Stack

_LOCKSTEP = 512
_FIRST_STRIDE, _STRIDE = 12, 4


@dataclass(frozen=True, eq=False)
class Trees:
    nodes: Array
    """All trees' nodes. Leaves are numbered in this order."""
    roots: Array
    """uint32: where each tree starts."""

    @classmethod
    def join(cls, trees: Sequence[Array]) -> Self:
        sizes = np.array([len(tree) for tree in trees])
        roots = (np.cumsum(sizes) - sizes).astype(np.uint32)
        nodes = np.concatenate(trees)
        nodes["link"] += np.repeat(roots, sizes) << TEST_BITS
        return cls(nodes, roots)

    @cached_property
    def is_leaf(self) -> Array:
        return np.asarray(tests_of(self.nodes) == Test.LEAF)

    @cached_property
    def leaf_count(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @cached_property
    def _leaf_numbers(self) -> Array:
        return np.asarray(np.cumsum(self.is_leaf) - 1, np.uint32)

    def is_sound(self, read_count: int) -> bool:
        """Whether every path stays inside the arrays and ends, for samples with this many reads."""
        nodes, tests, children, own = (
            self.nodes,
            tests_of(self.nodes),
            children_of(self.nodes),
            np.arange(len(self.nodes)),
        )
        stays = (children == own) & (nodes["threshold"] == NEVER)
        descends = (children > own) & (children + 1 < len(nodes)) & (tests <= max(Test))
        readable = (tests == Test.CIRCLE) | (np.maximum(nodes["first"], nodes["second"]) < read_count)
        sound = readable & np.where(self.is_leaf, stays, descends)
        return bool(sound.all() and len(self.roots) and self.roots.max() < len(nodes))

    def leaf_depths(self) -> Array:
        children, depths = children_of(self.nodes), np.zeros(len(self.nodes), np.int64)
        level = self.roots.astype(np.int64)
        while len(level := level[~self.is_leaf[level]]):
            depth = depths[level[0]] + 1
            level = np.unique([children[level], children[level] + 1])
            depths[level] = depth
        return np.asarray(depths[self.is_leaf])

    def leaves(self, stack: Stack, pixels: Array | slice = slice(None)) -> Array:
        """uint32 (trees, pixels): the leaf that each pixel reaches in each tree."""
        starts = np.ascontiguousarray(stack.starts[pixels])
        found = np.empty((len(self.roots), len(starts)), np.uint32)
        forest = self.nodes, self.roots, self._leaf_numbers

        def route(part: slice) -> None:
            _route(*forest, stack.data, stack.offsets, starts, part.start, part.stop, found)

        parallel_slices(route, len(starts), 4096)
        return found


@inlined
def _descend(nodes: Array, data: Array, offsets: Array, starts: Array, places: Array, count: int) -> None:
    for i in range(count):
        node = nodes[places[i]]
        value = measure(data, starts[i], offsets, node["link"] & TEST_MASK, node["first"], node["second"])
        places[i] = (node["link"] >> TEST_BITS) + (value >= node["threshold"])


@kernel
def _route(
    nodes: Array,
    roots: Array,
    leaf_numbers: Array,
    data: Array,
    offsets: Array,
    all_starts: Array,
    first: int,
    stop: int,
    found: Array,
) -> None:
    """Many pixels descend in lockstep, so that their loads overlap. Every few levels, those in a leaf drop out."""
    pixels, places, starts = (
        np.empty(_LOCKSTEP, np.uint32),
        np.empty(_LOCKSTEP, np.uint32),
        np.empty(_LOCKSTEP, np.uint64),
    )
    for tree in range(len(roots)):
        reached = found[tree]
        for block in range(first, stop, _LOCKSTEP):
            walking, stride = min(_LOCKSTEP, stop - block), _FIRST_STRIDE
            for i in range(walking):
                pixels[i], places[i], starts[i] = block + i, roots[tree], all_starts[np.uint64(block + i)]
            while walking:
                for _ in range(stride):
                    _descend(nodes, data, offsets, starts, places, walking)
                kept = np.uint64(0)
                for i in range(walking):
                    pixel, place = pixels[i], places[i]
                    reached[pixel] = leaf_numbers[place]
                    pixels[kept], places[kept], starts[kept] = pixel, place, starts[i]
                    kept += np.uint64(nodes[place]["link"] & TEST_MASK != 0)
                walking, stride = int(np.int64(kept)), _STRIDE

"""A forest whose leaves hold histograms of a*b*. Each method that learns from references has one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from retint.colorization.settings import ForestSettings
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.threads import parallel_map
from retint.forest.growing import Growth, grow_tree
from retint.forest.histograms import Histograms, LeafCounts
from retint.forest.nodes import NODE, Test
from retint.forest.stack import Stack
from retint.forest.trees import Trees

_BATCH = 16
"""Examples that are held at once while the leaves are filled."""
_MOST_BAGS = 16
"""The trees draw from a pool of at most this many trees' worth of samples, which bounds the memory."""


class Stored(Protocol):
    """Arrays from a file, checked as they are taken."""

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array: ...
    def require(self, condition: object, fault: str) -> None: ...


@dataclass(frozen=True)
class Example:
    """A training picture."""

    stack: Stack
    pixels: Array
    """The numbers of the pixels to learn from."""
    colors: Floats
    """(len(pixels), 2) their a*b*."""
    classes: Array
    """(len(pixels),) their places in the palette."""


@dataclass(frozen=True, eq=False)
class ColorForest:
    trees: Trees
    histograms: Histograms
    palette: Floats
    """(classes, 2) the a*b* of each histogram bin."""

    @classmethod
    def fit(
        cls,
        examples: Sequence[Callable[[], Example]],
        palette: Floats,
        settings: ForestSettings,
        seed: int,
        *,
        tests: tuple[Test, ...],
        as_in_paper: bool = False,
        weigh: Callable[[Floats], Floats] = np.ones_like,
    ) -> Self:
        """Grow on a sample, then fill the leaves with all pixels. Each example is made twice, and never kept.

        The paper splits at the median and judges by Gini impurity; otherwise splits are random and judged by
        variance. `weigh` turns the classes' frequencies into their weights.
        """
        chosen = settings.chosen()
        growth = Growth(
            tests,
            chosen["candidates"],
            chosen["max_depth"],
            chosen["min_samples"],
            chosen["min_gain"],
            as_in_paper,
        )
        share = -(-min(chosen["trees"], _MOST_BAGS) * chosen["samples"] // len(examples))

        def draw(number: int) -> tuple[Array, Array, Array]:
            example = examples[number]()
            at = np.random.default_rng([seed, 0, number]).permutation(len(example.pixels))[:share]
            targets = example.classes if as_in_paper else example.colors
            frequencies = np.bincount(example.classes, minlength=len(palette))
            return example.stack.reads(example.pixels[at]), targets[at], frequencies

        drawn = parallel_map(draw, range(len(examples)))
        reads, targets = (np.concatenate([each[part] for each in drawn]) for part in (0, 1))

        def grow(number: int) -> Array:
            rng = np.random.default_rng([seed, 1, number])
            bag = rng.integers(0, len(reads), chosen["samples"])
            return grow_tree(reads.take(bag, 0), targets.take(bag, 0), growth, rng)

        trees = Trees.join(parallel_map(grow, range(chosen["trees"]), "Growing trees"))
        counts = LeafCounts(trees.leaf_count, len(palette))
        for first in range(0, len(examples), _BATCH):
            counts.add(parallel_map(partial(_tally, trees, counts), examples[first : first + _BATCH]))
        frequencies = np.sum([each[2] for each in drawn], 0)
        return cls(trees, counts.histograms(weigh(frequencies / frequencies.sum())), palette)

    def probabilities(self, stack: Stack, pixels: slice = slice(None)) -> Floats:
        """(pixels, classes)"""
        return self.histograms.average(self.trees.leaves(stack, pixels), len(self.palette))

    def arrays(self) -> Arrays:
        return {
            "nodes": self.trees.nodes.view("<u8"),
            "roots": self.trees.roots,
            "leaf_bounds": self.histograms.bounds,
            "leaf_classes": self.histograms.classes,
            "leaf_shares": self.histograms.shares,
            "palette": self.palette,
        }

    @classmethod
    def restore(cls, stored: Stored, read_count: int) -> Self:
        nodes = stored.array("nodes", np.uint64, None).view(NODE)
        trees = Trees(nodes, stored.array("roots", np.uint32, None))
        histograms = Histograms(
            stored.array("leaf_bounds", np.uint32, None),
            stored.array("leaf_classes", np.uint16, None),
            stored.array("leaf_shares", np.float32, None),
        )
        palette = stored.array("palette", np.float32, None, 2)
        stored.require(trees.is_sound(read_count), "bad trees")
        stored.require(0 < len(palette) <= 1024 and np.abs(palette).max() < 200, "bad palette")
        stored.require(histograms.is_sound(trees.leaf_count, len(palette)), "bad leaves")
        return cls(trees, histograms, palette)


def ranges_of(planes: Floats) -> Floats:
    """(2, planes): the values that the forest is to read as 0 and 255, from a sample (pixels, planes)."""
    return np.percentile(planes, [0.1, 99.9], 0).astype(np.float32)


def quantized(planes: Floats, ranges: Floats) -> Stack:
    scaled = planes - ranges[0]
    scaled *= 255 / np.maximum(ranges[1] - ranges[0], np.float32(1e-6))
    return Stack([np.clip(scaled, 0, 255, out=scaled).astype(np.uint8)])


def _tally(trees: Trees, counts: LeafCounts, make_example: Callable[[], Example]) -> tuple[Array, Array]:
    example = make_example()
    return counts.tally(trees.leaves(example.stack, example.pixels), example.classes)

"""A tree node packed into 64 bits, and the value that its test compares with its threshold.

A sample is a row of bytes, its *reads*. The last two reads are its x and y position.
"""

from enum import IntEnum

import numpy as np

from retint.core.arrays import Array
from retint.core.kernels import inlined


class Test(IntEnum):
    """What a node compares with its threshold."""

    LEAF = 0
    READ = 1
    X = 2
    Y = 3
    DIFFERENCE = 4
    CIRCLE = 5


NODE = np.dtype([("link", "<u4"), ("threshold", "<i2"), ("first", "u1"), ("second", "u1")], align=True)
"""`link` holds the test in its low 3 bits, and above them the index of the lower child, which the upper child
follows. `first` and `second` are read numbers, or a circle's centre. A leaf is its own lower child and has a
threshold that nothing reaches, so a sample may stay there while others still descend."""

TEST_BITS = 3
TEST_MASK = 2**TEST_BITS - 1
NEVER = 2**15 - 1


def tests_of(nodes: Array) -> Array:
    tests: Array = nodes["link"] & TEST_MASK
    return tests


def children_of(nodes: Array) -> Array:
    """Each node's lower child."""
    return np.asarray(nodes["link"] >> TEST_BITS, np.int64)


@inlined
def measure(data: Array, at: np.uint64, offsets: Array, test: int, first: np.uint8, second: np.uint8) -> np.int32:
    """A test's value for the sample whose read `r` is `data[at + offsets[r]]` (eq. 1 and 2, and position)."""
    if test < Test.DIFFERENCE.value:
        return np.int32(data[at + offsets[first]])
    if test == Test.DIFFERENCE.value:
        return np.int32(np.int32(data[at + offsets[first]]) - np.int32(data[at + offsets[second]]))
    dx = np.int32(data[at + offsets[len(offsets) - 2]]) - np.int32(first)
    dy = np.int32(data[at + offsets[len(offsets) - 1]]) - np.int32(second)
    return np.int32((dx * dx + dy * dy) >> 7)  # within 0..1016

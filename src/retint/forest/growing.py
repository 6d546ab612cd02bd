"""Growing one tree's tests on a sample (Mohn et al., 2018, section 2.2). Its leaves are filled later."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.kernels import inlined, kernel
from retint.forest.nodes import NEVER, NODE, TEST_BITS, Test, measure

f32 = np.float32
_LOWEST_VALUE, _VALUE_COUNT = -255, 1280


@dataclass(frozen=True)
class Growth:
    """How a tree grows."""

    tests: tuple[Test, ...]
    """Each candidate is one of these, drawn evenly."""
    candidates: int
    max_depth: int
    min_samples: int
    """A node with fewer samples is a leaf."""
    min_gain: float = 0.0
    """A node whose best candidate lowers the impurity by less is a leaf."""
    median: bool = False
    """Split at the median, or else at random, as extremely randomised trees do (Geurts et al., 2006)."""


def grow_tree(reads: Array, targets: Array, growth: Growth, rng: np.random.Generator) -> Array:
    """The nodes of a tree for uint8 `reads` (samples, reads), root first, children after their parents.

    Integer `targets` (samples,) are classes, judged by Gini impurity; float ones (samples, 2) by variance.
    """
    by_class = targets.ndim == 1
    classes = targets.astype(np.uint32) if by_class else np.zeros(len(reads), np.uint32)
    points = np.zeros((2, len(reads)), f32) if by_class else np.array(targets.T, f32, order="C")
    nodes = np.zeros(2 * len(reads) + 1, NODE)
    count = _grow(
        np.ascontiguousarray(reads.T).reshape(-1),
        np.arange(reads.shape[1], dtype=np.uint64) * np.uint64(len(reads)),
        np.arange(len(reads), dtype=np.uint32),
        classes,
        points,
        np.zeros((2, int(classes.max()) + 1 if by_class else 0), np.int64),
        np.array(growth.tests, np.int64),
        (
            growth.candidates,
            growth.max_depth,
            max(growth.min_samples, 2),
            float(growth.min_gain),
            growth.median,
        ),
        rng.integers(1, 2**63, 1, np.uint64),
        nodes,
        np.zeros((len(nodes), 3), np.int64),
        np.zeros((3, max(len(reads), _VALUE_COUNT)), np.int32),
    )
    return nodes[:count].copy()


@inlined
def _below(state: Array, limit: int) -> int:
    """A random number in 0..limit-1, from a 64-bit linear congruential generator (Knuth's MMIX)."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64((state[0] >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)))


@inlined
def _median(values: Array, tally: Array) -> int:
    """The threshold that halves the values most evenly."""
    low, high = values[0], values[0]
    for value in values:
        tally[value - _LOWEST_VALUE] += 1
        low, high = min(low, value), max(high, value)
    best, best_gap, below = low, len(values), 0
    for value in range(low, high + 1):
        if abs(2 * below - len(values)) < best_gap:
            best, best_gap = value, abs(2 * below - len(values))
        below += tally[value - _LOWEST_VALUE]
        tally[value - _LOWEST_VALUE] = 0
    return int(best)


@inlined
def _gini_gain(values: Array, threshold: np.int32, classes: Array, counts: Array) -> float:
    """Eq. 3 and 4. Sums of squared counts grow sample by sample, so empty bins cost nothing."""
    upper, whole_squares, upper_squares, all_side_squares = 0, 0, 0, 0
    for i in range(len(values)):
        side, label = int(values[i] >= threshold), classes[i]
        growth = 2 * counts[side, label] + 1
        whole_squares += 2 * (counts[0, label] + counts[1, label]) + 1
        all_side_squares += growth
        upper_squares += growth * side
        upper += side
        counts[side, label] += 1
    for label in classes:
        counts[0, label] = counts[1, label] = 0
    total = len(values)
    if upper == 0 or upper == total:
        return 0.0
    purity = upper_squares / upper + (all_side_squares - upper_squares) / (total - upper)
    return float((purity - whole_squares / total) / total)


@inlined
def _variance_gain(values: Array, threshold: np.int32, a: Floats, b: Floats) -> float:
    upper, upper_a, upper_b, all_a, all_b = f32(0), f32(0), f32(0), f32(0), f32(0)
    for i in range(len(values)):
        side = f32(values[i] >= threshold)
        upper += side
        upper_a += side * a[i]
        upper_b += side * b[i]
        all_a += a[i]
        all_b += b[i]
    total = len(values)
    if upper == 0 or upper == total:
        return 0.0
    gap = (upper_a - all_a * upper / total) ** 2 + (upper_b - all_b * upper / total) ** 2
    return float(gap / (upper * (total - upper)))


@kernel
def _grow(
    data: Array,
    offsets: Array,
    order: Array,
    classes: Array,
    points: Floats,
    counts: Array,
    tests: Array,
    limits: tuple[int, int, int, float, bool],
    state: Array,
    nodes: Array,
    spans: Array,
    scratch: Array,
) -> int:
    """Each node owns a span of `order`, and of the targets, which are kept sorted alike."""
    candidates, max_depth, min_samples, min_gain, median = limits
    spans[0, 1] = len(order)
    index, node_count = 0, 1
    while index < node_count:
        start, stop, depth = spans[index, 0], spans[index, 1], spans[index, 2]
        samples, labels, a, b = (
            order[start:stop],
            classes[start:stop],
            points[0][start:stop],
            points[1][start:stop],
        )
        size = stop - start
        values, best_values = scratch[0][:size], scratch[1][:size]
        best_gain, best_test, node = max(min_gain, 1e-12), Test.LEAF.value, nodes[index]

        for _ in range(candidates if size >= min_samples and depth < max_depth else 0):
            test = tests[_below(state, len(tests))]
            choices = 256 if test == Test.CIRCLE.value else len(offsets) - 2
            first, second = np.uint8(_below(state, choices)), np.uint8(_below(state, choices))
            if Test.X.value <= test <= Test.Y.value:
                first = np.uint8(len(offsets) - 2 + test - Test.X.value)
            for i in range(size):
                values[i] = measure(data, np.uint64(samples[i]), offsets, test, first, second)
            if median:
                threshold = np.int32(_median(values, scratch[2]))
            else:
                threshold = np.int32((values[_below(state, size)] + values[_below(state, size)] + 1) >> 1)
            if counts.size:
                gain = _gini_gain(values, threshold, labels, counts)
            else:
                gain = _variance_gain(values, threshold, a, b)
            if gain > best_gain:
                best_gain, best_test, values, best_values = gain, test, best_values, values
                node["threshold"], node["first"], node["second"] = threshold, first, second

        if best_test == Test.LEAF.value:
            node["link"], node["threshold"] = index << TEST_BITS, NEVER
        else:
            lower = np.uint64(0)
            for i in range(size):  # swaps every time, because a branch here could not be predicted
                samples[i], samples[lower] = samples[lower], samples[i]
                labels[i], labels[lower] = labels[lower], labels[i]
                a[i], a[lower], b[i], b[lower] = a[lower], a[i], b[lower], b[i]
                lower += np.uint64(best_values[i] < node["threshold"])
            node["link"] = node_count << TEST_BITS | best_test
            spans[node_count, 0], spans[node_count + 1, 1] = start, stop
            spans[node_count, 1] = spans[node_count + 1, 0] = start + np.int64(lower)
            spans[node_count, 2] = spans[node_count + 1, 2] = depth + 1
            node_count += 2
        index += 1
    return node_count

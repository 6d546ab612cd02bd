import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from retint.forest import nodes
from retint.forest.growing import Growth, grow_tree
from retint.forest.histograms import LeafCounts
from retint.forest.stack import Stack
from retint.forest.trees import Trees

Kind = nodes.Test
ALL_TESTS = (Kind.READ, Kind.DIFFERENCE, Kind.CIRCLE, Kind.X, Kind.Y)


def grown(stack, targets, growth, count=1):
    reads, rng = stack.reads(np.arange(len(targets))), np.random.default_rng(0)
    return Trees.join([grow_tree(reads, targets, growth, rng) for _ in range(count)])


def gini(classes):
    return 1 - np.sum((np.bincount(classes) / len(classes)) ** 2)


def test_a_sample_reads_its_patch_and_position():
    plane = np.arange(20, dtype=np.uint8).reshape(4, 5)
    assert Stack([plane], 3).reads(np.array([7, 0])).tolist() == [
        [1, 2, 3, 6, 7, 8, 11, 12, 13, 128, 96],
        [0, 0, 1, 0, 0, 1, 5, 5, 6, 25, 32],
    ]


def test_routing_follows_the_five_tests_as_the_paper_defines_them():
    rng = np.random.default_rng(1)
    stack = Stack([rng.integers(0, 256, (40, 50), np.uint8)], 5)
    trees = grown(stack, rng.integers(0, 9, 2000), Growth(ALL_TESTS, 3, 30, 2, median=True), 2)
    kinds, children, found = nodes.tests_of(trees.nodes), nodes.children_of(trees.nodes), trees.leaves(stack)
    assert set(kinds) == {Kind.LEAF, *ALL_TESTS}
    assert trees.is_sound(27)
    for pixel in range(0, 2000, 7):
        reads = stack.reads(np.array([pixel]))[0].astype(int)
        for tree, at in enumerate(trees.roots):
            while kinds[at] != Kind.LEAF:
                first, second = int(trees.nodes[at]["first"]), int(trees.nodes[at]["second"])
                if kinds[at] == Kind.CIRCLE:
                    value = ((reads[-2] - first) ** 2 + (reads[-1] - second) ** 2) / 128
                elif kinds[at] == Kind.DIFFERENCE:
                    value = reads[first] - reads[second]
                else:
                    value = reads[{Kind.READ: first, Kind.X: -2, Kind.Y: -1}[kinds[at]]]
                at = children[at] + (value >= trees.nodes[at]["threshold"])
            assert found[tree, pixel] == np.count_nonzero(trees.is_leaf[:at])


def test_the_split_is_at_the_median_with_the_greatest_drop_of_gini_impurity():
    rng = np.random.default_rng(2)
    planes = rng.integers(0, 256, (30, 30, 4), np.uint8)
    reads = planes.reshape(-1, 4)
    classes = (reads[:, 2] // 64 + rng.integers(0, 2, 900)).astype(int)
    upper = reads[:, 2] >= np.median(reads[:, 2])
    drop = gini(classes) - upper.mean() * gini(classes[upper]) - (1 - upper.mean()) * gini(classes[~upper])
    root = grown(Stack([planes]), classes, Growth((Kind.READ,), 50, 1, 2, drop - 0.005, median=True)).nodes[0]
    assert root["first"] == 2
    assert root["threshold"] == pytest.approx(np.median(reads[:, 2]), abs=1)
    assert grown(Stack([planes]), classes, Growth((Kind.READ,), 50, 1, 2, drop + 0.005, median=True)).leaf_count == 1


def test_height_and_sample_count_stop_growth():
    rng = np.random.default_rng(3)
    stack, classes = Stack([rng.integers(0, 256, (32, 32), np.uint8)], 3), rng.integers(0, 50, 1024)
    assert set(grown(stack, classes, Growth(ALL_TESTS, 9, 4, 2, median=True)).leaf_depths()) == {4}
    sizes = np.bincount(grown(stack, classes, Growth(ALL_TESTS, 9, 64, 100, median=True)).leaves(stack)[0])
    assert 30 < sizes.min() <= sizes.max() < 100


def test_as_accurate_as_scikit_learn():
    rng = np.random.default_rng(4)
    train, test = rng.integers(0, 256, (2, 60, 60, 6), np.uint8)
    wanted, truth = (np.dstack([np.sin(p[..., 0] / 30), p[..., 1] / 128]).reshape(-1, 2) for p in (train, test))
    trees = grown(Stack([train]), wanted, Growth((Kind.READ,), 6, 32, 8), 10)
    leaves = trees.leaves(Stack([train])).ravel()
    means = np.array([np.bincount(leaves, np.tile(wanted[:, n], 10)) / np.bincount(leaves) for n in (0, 1)]).T
    ours = means[trees.leaves(Stack([test]))].mean(0)
    peer = ExtraTreesRegressor(10, min_samples_split=8, max_features=4, random_state=0).fit(
        train.reshape(-1, 6), wanted
    )
    assert np.abs(ours - truth).mean() < 1.1 * np.abs(peer.predict(test.reshape(-1, 6)) - truth).mean()


def test_sparse_histograms_filled_in_batches_equal_dense_ones():
    rng = np.random.default_rng(5)
    leaves, classes, weights = (
        rng.integers(0, 40, (3, 900), np.uint32),
        rng.integers(0, 7, 900),
        rng.uniform(1, 2, 7),
    )
    counts, dense = LeafCounts(40, 7), np.zeros((40, 7))
    for batch in np.array_split(np.arange(900), 4):
        counts.add([counts.tally(leaves[:, batch], classes[batch])])
    np.add.at(dense, (leaves, classes), weights[classes])
    dense /= dense.sum(1, keepdims=True)
    assert counts.histograms(weights).average(leaves, 7) == pytest.approx(dense[leaves].mean(0), abs=1e-6)

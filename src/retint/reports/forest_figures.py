"""Figures 4 to 7 of Mohn et al. (2018), for any of Retint's forests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retint.colorization.color_forest import ColorForest
from retint.core.arrays import Array, Pixels
from retint.forest.nodes import Test, tests_of
from retint.reports.drawing import BLUE, FAINT, GRID, Box, Canvas, Plot, lab_to_color

_PURITY_STEP = 4
_WIDTH, _HEIGHT = 560, 240


class ForestFigures:
    def __init__(self, forest: ColorForest) -> None:
        self._forest, leaves = forest, forest.histograms
        owners, colors = leaves.owners, forest.palette[leaves.classes]
        count = forest.trees.leaf_count
        means = np.column_stack([np.bincount(owners, leaves.shares * colors[:, n], count) for n in range(2)])
        self._spreads = np.bincount(owners, leaves.shares * np.linalg.norm(colors - means[owners], axis=1), count)
        self._depths = np.bincount(forest.trees.leaf_depths())
        uses = np.bincount(tests_of(forest.trees.nodes), minlength=len(Test))
        self._tests = {test.name.lower(): int(uses[test]) for test in Test if test != Test.LEAF}

    def facts(self) -> dict[str, Any]:
        return {
            "leaves": self._forest.trees.leaf_count,
            "leaves_by_depth": self._depths.tolist(),
            "mean_leaf_spread": float(self._spreads.mean()),
            "tests": self._tests,
        }

    def draw(self) -> dict[str, Pixels]:
        purity = np.bincount((self._spreads / _PURITY_STEP).astype(int))
        return {
            "Leaves at each depth": _bars(self._depths, range(len(self._depths))),
            "Leaves by the mean a*b* distance of their colours to their mean": _bars(
                purity, range(0, _PURITY_STEP * len(purity), _PURITY_STEP)
            ),
            "The histograms of a pure, a typical and a mixed leaf": self._leaves(),
            "How often each test is used": _bars(np.array(list(self._tests.values())), list(self._tests)),
        }

    def _leaves(self) -> Pixels:
        canvas, leaves = Canvas(_WIDTH, _HEIGHT), self._forest.histograms
        order, reach = np.argsort(self._spreads), 80
        for place, rank in enumerate((0.1, 0.5, 0.99)):
            leaf, box = order[int(rank * len(order))], Box(32 + place * 184, 40, 150, 150)
            Plot(canvas, box, np.full(2, -reach), np.full(2, reach), ("a*", "b*"))
            canvas.text(box.left, 20, f"spread {self._spreads[leaf]:.1f}", size=12)
            for entry in range(leaves.bounds[leaf], leaves.bounds[leaf + 1]):
                color, side = (
                    self._forest.palette[leaves.classes[entry]],
                    2 + 22 * leaves.shares[entry] ** 0.5,
                )
                x, y = (color.clip(-reach, reach) * (1, -1) / reach + 1) * box.width / 2 - side / 2
                canvas.rectangle(Box(box.left + x, box.top + y, side, side), lab_to_color(np.array([60, *color])))
        return canvas.pixels()


def _bars(counts: Array, labels: Sequence[object]) -> Pixels:
    canvas, top, floor, left = Canvas(_WIDTH, _HEIGHT), 16, _HEIGHT - 24, 52
    step, most = (_WIDTH - left - 8) / len(counts), max(counts.max(), 1)
    for y, value in (top, most), (floor, 0):
        canvas.line(np.array([[left, y], [_WIDTH - 8, y]]), GRID)
        canvas.text(left - 4, y, str(value), size=11, color=FAINT, anchor="rm")
    for number, (count, label) in enumerate(zip(counts, labels, strict=True)):
        height = (floor - top) * count / most
        if count:
            canvas.rectangle(Box(left + (number + 0.1) * step, floor - height, 0.8 * step, height), BLUE)
        if number % -(-len(counts) // 16) == 0:
            canvas.text(left + (number + 0.5) * step, floor + 4, str(label), size=11, color=FAINT, anchor="ma")
    return canvas.pixels()

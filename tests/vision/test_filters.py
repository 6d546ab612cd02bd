import numpy as np
import pytest

from retint.vision.bilateral_grid import BilateralGrid
from retint.vision.filters import guided_filter, smooth_within_edges


def test_one_row_is_the_solution_of_its_linear_systems():
    rng = np.random.default_rng(0)
    values, ties = rng.random((1, 9, 2), np.float32), rng.uniform(0, 30, (1, 8))
    steps = np.diff(np.eye(9), axis=0)
    expected = values[0]
    for share in (16, 4, 1):
        expected = np.linalg.solve(np.eye(9) + steps.T @ np.diag(ties[0] * share / 42) @ steps, expected)
    assert smooth_within_edges(values, ties, np.zeros((0, 9)))[0] == pytest.approx(expected, abs=1e-5)


def test_guided_filter_keeps_what_is_linear_in_the_guide():
    guide = np.random.default_rng(1).random((20, 30), np.float32)
    planes = np.dstack([3 * guide + 1, -guide])
    assert guided_filter(guide, planes, 2, 1e-6) == pytest.approx(planes, abs=1e-3)


def test_cells_are_enlarged_up_to_an_edge_inside_a_cell():
    grey = np.zeros((32, 64), np.float32)
    grey[:, 29:] = 1
    tones = BilateralGrid(grey)
    colors = np.dstack([grey * 50, np.ones_like(grey)])
    assert tones.read(tones.gather(colors, (4, 8)))[..., 0] == pytest.approx(grey * 50, abs=2)


def test_a_pixel_draws_on_the_cells_of_its_own_tone():
    grey = np.zeros((32, 64), np.float32)
    grey[:, 32:] = 1
    cells = np.zeros((4, 8, 1), np.float32)
    cells[:, 4:] = 50
    assert BilateralGrid(grey).enlarge(cells)[..., 0] == pytest.approx(grey * 50, abs=1)
    assert BilateralGrid(grey * 0).enlarge(cells)[5, 31:33, 0] == pytest.approx([25, 25], abs=3)

import numpy as np
import pytest

from retint.vision.motion import warp_cubic


@pytest.mark.parametrize("step", [0.1, 0.3, -0.2, 1.75])
def test_many_small_steps_move_a_soft_edge_as_far_as_their_sum(step):
    def edge(shift):
        return np.tile(np.tanh((np.arange(200, dtype=np.float32) - 100 + shift) / 6), (8, 1))

    moved, steps = edge(0), np.tile(np.float32([step, 0]), (8, 200, 1))
    for _ in range(20):
        moved = warp_cubic(moved, steps)
    assert np.abs(moved - edge(20 * step)).max() < 0.06

import numpy as np
import pytest

from retint.colorization.patch_index import Patches, PatchIndex
from retint.vision.bilateral_grid import TONES


def picture(seed):
    """Patches whose colours have nothing to do with their features, so only a leak can predict them."""
    rng = np.random.default_rng(seed)
    colors = np.zeros((12, 12, TONES, 3), np.float32)
    colors[:, :, 0] = np.dstack([rng.normal(0, 20, (12, 12, 2)), np.ones((12, 12))])
    return Patches(rng.normal(0, 0.03, (12, 12, 1152)).astype(np.float32), np.zeros((12, 12), np.float32)), colors


def agreement(guessed, colors):
    return np.corrcoef(guessed.ravel(), colors[:, :, 0, :2].ravel())[0, 1]


@pytest.mark.parametrize("seeds", [(0, 1, 2), (0, 0, 1), (0,), (0, 0)])
def test_no_picture_or_duplicate_votes_for_itself_in_training(seeds):
    patches, colors = zip(*map(picture, seeds), strict=True)
    memory, recalls = PatchIndex.fit(patches, colors, 0)
    assert abs(agreement(recalls[0].votes[:, :, 0, 0, :2], colors[0])) < 0.25
    assert abs(agreement(recalls[0].regressed, colors[0])) < 0.25
    assert agreement(memory.recall(patches[0]).votes[:, :, 0, 0, :2], colors[0]) > 0.99

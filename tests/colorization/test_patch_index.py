import numpy as np
import pytest

from retint.colorization.patch_index import PatchIndex
from retint.colorization.patches import DIMENSIONS, Patches
from retint.colorization.semantic import fold_numbers
from retint.vision.bilateral_grid import TONES

COUNT = 160


def picture(seed):
    """Patches whose colours have nothing to do with their features, so only a leak can predict them."""
    rng = np.random.default_rng(seed)
    tones = np.zeros((COUNT, TONES, 8), np.float16)
    tones[:, 0, :2], tones[:, 0, -1] = rng.normal(0, 20, (COUNT, 2)), 1
    return Patches(rng.normal(0, 10, (COUNT, DIMENSIONS)).astype(np.int8), tones, np.arange(COUNT, dtype=np.uint8) % 16)


@pytest.mark.parametrize("seeds", [(0, 1, 2), (0, 0, 1), (0,), (0, 0)])
def test_no_picture_or_duplicate_votes_for_itself_in_training(seeds):
    def agreement(guessed):
        return np.corrcoef(guessed.ravel(), pictures[0].tones[:, 0, :2].ravel())[0, 1]

    pictures = list(map(picture, seeds))
    index = PatchIndex(Patches.join(pictures))
    votes = index.ask_out_of_fold(np.arange(COUNT), fold_numbers(pictures))
    assert abs(agreement(votes.by_tone[:, 0, 0, :2])) < 0.25
    assert abs(agreement(votes.residual)) < 0.25
    known = index.ask(pictures[0].features.astype(np.float32), np.zeros(COUNT, np.float32))
    assert agreement(known.by_tone[:, 0, 0, :2]) > 0.99
    assert known.novelty.max() < 1e-6 < votes.novelty.min()

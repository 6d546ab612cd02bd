import numpy as np
import pytest
from looks import photo
from skimage.color import rgb2lab

from retint.color.lut import Lut, identity_table
from retint.restoration.grain import without_speckle

BLACK, SPAN = np.array([[0.45, 0.15, 0.2], [0.4, 0.7, 0.55]], np.float32)
UNFADE = Lut(((identity_table(33) - BLACK) / SPAN).clip(0, 1))


def refitted(scan):
    return without_speckle(UNFADE, [(scan, np.ones(scan.shape[:2], bool))])


@pytest.mark.parametrize("name", ["peaks", "ridge"])
@pytest.mark.parametrize("noise", [0.005, 0.015])
def test_a_noisy_scan_comes_nearer_to_its_true_tints_and_no_further_from_its_tones(name, noise):
    truth = photo(name, 448) / 255
    scan = (BLACK + SPAN * truth + np.random.default_rng(0).normal(0, noise, truth.shape)).astype(np.float32)
    plain, calm, truth = map(rgb2lab, (UNFADE.apply(scan), refitted(scan).apply(scan), truth))
    before, after = (np.linalg.norm((each - truth)[..., 1:], axis=2).mean() for each in (plain, calm))
    assert after < 0.9 * before
    assert np.abs(calm - truth)[..., 0].mean() < 1.05 * np.abs(plain - truth)[..., 0].mean()


def test_a_thin_coloured_line_in_a_clean_scan_stays():
    truth = np.full((60, 60, 3), 0.5, np.float32)
    truth[::6] = 0.6, 0.45, 0.45
    scan = BLACK + SPAN * truth
    assert np.abs(refitted(scan).apply(scan) - truth).max() < 0.002


def test_pure_white_stays_white_beside_noisy_highlights():
    scan = np.random.default_rng(0).normal((0.99, 0.99, 0.96), 0.02, (80, 80, 3)).clip(0, 1).astype(np.float32)
    table = without_speckle(Lut(identity_table(33)), [(scan, np.ones((80, 80), bool))]).table
    assert table[-1, -1, -1].tolist() == [1, 1, 1]

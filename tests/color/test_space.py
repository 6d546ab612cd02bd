import numpy as np
import pytest
from skimage.color import rgb2lab

from retint.color.space import SRGB


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_lab_agrees_with_scikit_image(dtype, white):
    pixels = (np.random.default_rng(0).random((50, 60, 3)) ** 2 * white).astype(dtype)
    assert np.abs(SRGB.rgb_to_lab(pixels) - rgb2lab(pixels)).max() < 0.03


def test_grey_is_neutral():
    lab = SRGB.rgb_to_lab(np.array([[0], [119], [255]], np.uint8))
    assert lab == pytest.approx(np.array([[0, 0, 0], [50.03, 0, 0], [100, 0, 0]]), abs=0.01)


def test_round_trip_keeps_sixteen_bits():
    pixels = np.random.default_rng(1).integers(0, 65536, (20_000, 3), np.uint16)
    error = np.abs(SRGB.lab_to_rgb(SRGB.rgb_to_lab(pixels)) * 65535 - pixels)
    assert error.mean() < 0.1
    assert error.max() < 6


def test_outside_the_gamut_only_chroma_gives_way():
    rng = np.random.default_rng(2)
    hue = rng.uniform(-3, 3, 5000)
    lab = np.stack([rng.uniform(10, 90, 5000), 150 * np.cos(hue), 150 * np.sin(hue)], -1)
    rgb = SRGB.lab_to_rgb(lab)
    got = rgb2lab(rgb)
    assert np.abs(got[:, 0] - lab[:, 0]).max() < 0.02
    assert np.abs(np.arctan2(got[:, 2], got[:, 1]) - hue).max() < 0.002
    assert np.minimum(rgb, 1 - rgb).min(1).max() < 0.03
